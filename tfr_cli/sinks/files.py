"""The files of a job, which appear together or not at all; and writing a plan to one file."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from tfr_cli.errors import UsageError
from tfr_cli.formats import FORMATS
from tfr_cli.formats.batch import Batch, Item
from tfr_cli.options.settings import Settings
from tfr_cli.options.table import For
from tfr_cli.plan.plan import Needs, Plan
from tfr_cli.plan.runner import Runner
from tfr_cli.plan.writing import make_writing_plan
from tfr_cli.sinks.shard_writer import Quota, ShardWriter
from tfr_cli.sinks.target import target_like_input
from tfr_cli.source.dataset import Dataset
from tfr_cli.source.suggestions import suggest_decoder
from tfr_cli.steps.base import Scope
from tfr_cli.storage.output.transaction import Draft, Transaction

if TYPE_CHECKING:
    from tfr_cli.plan.guess import TypeGuess
    from tfr_cli.sinks.rejects import RejectsFile

Encode = Callable[[Batch], Iterator[Item]]
# Writes a batch in a form that cannot be read back. It is given the format's own way to encode.
View = Callable[[Encode, Batch], Iterator[Item]]


class Account(NamedTuple):
    """How many records a job read, and which option dropped how many."""

    read: int
    dropped: dict[str, int]


class Written(NamedTuple):
    """What a job wrote, and what it left out."""

    files: dict[str, int]  # Each path, with its count of records.
    damaged: int = 0  # Stretches of damage that were left out.
    format: str = ""
    parts: dict[str, int] | None = None  # Of a split by ratio, with their counts of records.
    account: Account | None = None  # Unless the options alone say what was kept.
    rejects: tuple[str, int] | None = None  # Its path, and its count of records.


class Outputs:
    """A job that writes: its transaction, its runner, and its file of --rejects."""

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self._dataset, self._settings = dataset, settings
        self.transaction = Transaction(dataset.files_read, settings.force)
        self._rejects: RejectsFile | None = None
        self._reject: Callable[[Batch], None] | None = None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        self._cleanup.enter_context(self.transaction)
        return self

    def __exit__(self, *details: Any) -> None:
        self._cleanup.__exit__(*details)

    def start(self, needs: Needs) -> Runner:
        """Plan the job. Its outputs are best claimed first, since planning may take a pass."""
        self._claim_rejects()
        for option in self._settings.given():
            if option.purpose is For.FOLDER:
                message = f"{option.flag} is for a dataset's folder"
                raise UsageError(message, "Add --to tfds or --to hf.")
        return self.run(make_writing_plan(self._dataset, self._settings, needs), self._dataset)

    def run(self, plan: Plan, dataset: Dataset) -> Runner:
        """Begin a pass, over the job's dataset or one of its splits."""
        self._claim_rejects()
        self.runner = self._cleanup.enter_context(Runner(plan, dataset))
        if self._rejects:
            self.runner.reject = self._reject = self._reject or self._rejects.open(plan)
        return self.runner

    def _claim_rejects(self) -> None:
        if self._settings.rejects is not None and not self._rejects:
            from tfr_cli.sinks.rejects import RejectsFile

            self._rejects = RejectsFile(self.transaction, self._dataset, self._settings)

    def writer(self, near: Callable[[int], str], quota: Quota = Quota()) -> ShardWriter:  # noqa: B008
        return ShardWriter(self.transaction, near, self.runner.shaper.open, quota)

    def commit(
        self,
        named: Sequence[tuple[Draft, str]],
        counts: Sequence[int],
        metadata: Sequence[tuple[Draft, str]] = (),
    ) -> Written:
        """Name the drafts, which hold so many records each, and last those of `metadata`."""
        runner, rejects = self.runner, self._rejects
        self.transaction.commit([*named, *([rejects.close()] if rejects else []), *metadata])
        return Written(
            {path: count for (_, path), count in zip(named, counts, strict=True)},
            runner.policy.dropped,
            runner.shaper.target.format,
            None,
            Account(runner.state.tally.read, runner.dropped())
            if _chooses_by_value(runner.plan)
            else None,
            (rejects.path, rejects.records) if rejects else None,
        )


def _chooses_by_value(plan: Plan) -> bool:
    by_value = (Scope.RECORD, Scope.PREFIX)
    return any(step.drops_records and step.scope in by_value for step in plan.steps)


def write_file(
    dataset: Dataset,
    settings: Settings,
    output: str,
    guess: TypeGuess | None,
    view: View | None = None,
) -> Written:
    """What `convert`, `merge` and `cat` do."""
    target = target_like_input(output, settings, dataset)
    if not FORMATS[target.format].holds_payloads:
        suggest_decoder(dataset)
    with Outputs(dataset, settings) as outputs:
        outputs.transaction.claim([output])
        runner = outputs.start(Needs(target, guess=guess))
        writer, encode = outputs.writer(lambda _: output), runner.shaper.encode
        results = runner.batches(partial(view, encode) if view else encode)
        writer.write_all(batch for _, batch in results)
        runner.finish()
        writer.close()
        return outputs.commit([(writer.drafts[0], output)], writer.counts)
