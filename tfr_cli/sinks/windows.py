"""`split --window`: closes a shard of a live input at the end of each interval."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import ExitStack, closing

from tfr_cli.errors import DataError, UsageError
from tfr_cli.formats.batch import Batch
from tfr_cli.options.settings import Settings
from tfr_cli.plan.plan import Needs
from tfr_cli.plan.runner import Runner
from tfr_cli.plan.writing import make_writing_plan
from tfr_cli.sinks.files import Written
from tfr_cli.sinks.shard_writer import Quota, ShardWriter
from tfr_cli.sinks.shards import check_split, claim_split, shard_names
from tfr_cli.sinks.target import target_like_input
from tfr_cli.source.dataset import Dataset
from tfr_cli.steps.base import Scope
from tfr_cli.steps.registry import first_option
from tfr_cli.storage.find.shards import ShardNames
from tfr_cli.storage.output.signals import signals_deferred
from tfr_cli.storage.output.transaction import Transaction
from tfr_cli.threads import with_pauses


def write_windows(
    dataset: Dataset, settings: Settings, output: str, on_shard: Callable[[Written], object]
) -> Written:
    """Windows lie on multiples of their length since 1970, and an empty one has no shard."""
    check_split(settings)
    if option := first_option(settings, lambda step: step.scope is Scope.WHOLE or step.has_output):
        message = f"{option.flag} needs the whole input, and --window never waits for that"
        raise UsageError(message, "Leave out one of them.")
    assert settings.window
    names = shard_names(settings, output)
    with Transaction(dataset.files_read, settings.force) as outputs:
        old = claim_split(outputs, dataset, names, [names])
    target = target_like_input(names.prefix + names.suffix, settings, dataset)
    plan = make_writing_plan(dataset, settings, Needs(target, is_live=True))
    with Runner(plan, dataset) as runner:
        shards = _Windows(runner, names, settings.window, old, on_shard)
        batches = with_pauses(runner.batches(runner.shaper.encode), shards.seconds_left)
        with closing(batches), shards.cleanup:
            try:
                for made in batches:
                    shards.advance(made and made[1])
            except (KeyboardInterrupt, DataError):
                shards.close()  # It holds whole records, which a live input will not send again.
                raise
            shards.close()
        runner.finish()
    return Written(shards.counts, runner.policy.dropped)


class _Windows:
    def __init__(
        self,
        runner: Runner,
        names: ShardNames,
        length: float,
        old: list[str],
        on_shard: Callable[[Written], object],
    ) -> None:
        self._runner, self._names, self._length = runner, names, length
        self._old, self._on_shard = old, on_shard
        self._open: tuple[Transaction, ShardWriter, str] | None = None
        self._number = -1  # Of the latest window that had a shard.
        self.cleanup = ExitStack()
        self.counts: dict[str, int] = {}

    def seconds_left(self) -> float | None:
        return max(0, (self._number + 1) * self._length - time.time()) if self._open else None

    def advance(self, batch: Batch | None) -> None:
        if self.seconds_left() == 0:
            self.close()
        if batch:
            with signals_deferred():
                (self._open or self._begin())[1].write(batch)

    def _begin(self) -> tuple[Transaction, ShardWriter, str]:
        # The clock can step back, and a window's name must not come twice.
        self._number = max(int(time.time() // self._length), self._number + 1)
        start, end = (round(n * self._length, 6) for n in (self._number, self._number + 1))
        path = self._names.name(0, 1, (start, end))
        runner = self._runner
        outputs = Transaction(runner.dataset.files_read, runner.plan.settings.force)
        self.cleanup.enter_context(outputs)
        outputs.claim([*self._old, path])
        self._old = []
        writer = ShardWriter(outputs, lambda _: path, runner.shaper.open, Quota())
        self._open = outputs, writer, path
        return self._open

    def close(self) -> None:
        if not self._open:
            return
        with signals_deferred():
            (outputs, writer, path), self._open = self._open, None
            writer.close()
            outputs.commit([(writer.drafts[0], path)])
            self.cleanup.close()
        self.counts[path] = writer.counts[0]
        form = self._runner.shaper.target.format
        self._on_shard(Written({path: writer.counts[0]}, format=form))
