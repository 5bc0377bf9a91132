"""Writes a plan to shards, to parts by ratio, or both."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, cast

from tfr_cli.errors import Problem, UsageError, error_for
from tfr_cli.formats.base import ReadOptions
from tfr_cli.formats.batch import Batch
from tfr_cli.options.settings import Settings
from tfr_cli.options.table import For
from tfr_cli.plan.plan import Needs
from tfr_cli.plan.runner import Runner
from tfr_cli.plan.scan import UnitScan, scan_units
from tfr_cli.sinks.files import Outputs, Written
from tfr_cli.sinks.shard_writer import Quota, ShardWriter
from tfr_cli.sinks.target import target_like_input
from tfr_cli.source.dataset import Dataset, is_data
from tfr_cli.steps.base import Chunk, Scope
from tfr_cli.storage.base import Input
from tfr_cli.storage.compression.kinds import split_suffix
from tfr_cli.storage.find.shards import MOST_SHARDS, ShardNames
from tfr_cli.storage.output.transaction import Draft, Transaction

if TYPE_CHECKING:
    from tfr_cli.plan.guess import TypeGuess
    from tfr_cli.steps.ratio import Ratio

_SHARDINGS = ("shards", "shard_records", "size", "window")


def asks_for_split(settings: Settings) -> bool:
    return any(option.purpose is For.SPLITTING for option in settings.given())


def check_split(settings: Settings) -> None:
    """Refuses options that say nothing of how to split, or too much."""
    given = [option.flag for option in settings.given() if option.keyword in _SHARDINGS]
    if settings.window and settings.ratio:
        given.append("--ratio")
    if len(given) > 1:
        raise UsageError(f"{given[0]} and {given[1]} do not go together", "Choose one.")
    if not (given or settings.ratio):
        hint = "Give --shards, --records, --size or --ratio, or --window for a live input."
        raise UsageError("nothing says how to split", hint)
    if settings.by and not settings.ratio:
        raise UsageError("--by places records in the parts of a --ratio", "Add --ratio.")
    if settings.stratify is not None and not settings.ratio:
        raise UsageError("--stratify deals each value in a --ratio", "Add --ratio.")
    if settings.stratify is not None and settings.by:
        message = "--by keeps a value in one part, and --stratify spreads it over all"
        raise UsageError(message, "Choose one.")
    if (settings.shards or 0) > MOST_SHARDS:
        raise UsageError(f"there can be at most {MOST_SHARDS:,} shards", "Ask for fewer.")


def shard_names(settings: Settings, output: str, part: str = "") -> ShardNames:
    is_sharded = any(getattr(settings, name) for name in _SHARDINGS)
    template = settings.template if is_sharded or settings.template else ""
    return ShardNames.for_output(output, template, settings.suffix, part, bool(settings.window))


def write_shards(
    dataset: Dataset, settings: Settings, output: str, guess: TypeGuess | None
) -> Written:
    """What `split` does."""
    check_split(settings)
    parts = [""]
    if settings.ratio:
        from tfr_cli.steps.ratio import parse_ratio

        parts = list(parse_ratio(settings.ratio))
    names = [shard_names(settings, output, part) for part in parts]
    quota = Quota(settings.shard_records, settings.size, settings.shards)
    if names[0].single and any(quota) and quota.shards != 1:
        dataset.job.notices.note("an empty --template means one file, as it does in Beam")
        quota = Quota()
    target = target_like_input(names[0].prefix + names[0].suffix, settings, dataset)
    with Outputs(dataset, settings) as outputs:
        whole = ShardNames.for_output(output, "", settings.suffix) if settings.ratio else names[0]
        claim_split(outputs.transaction, dataset, whole, names)
        if (quota.shards or 0) > 1 or settings.stratify:
            dataset.rewindable()
        runner = outputs.start(Needs(target, guess=guess))
        writers = write_parts(outputs, [partial(_likely_name, one, quota) for one in names], quota)
        shares = {part: sum(one.counts) for part, one in zip(parts, writers, strict=True) if part}
        _warn_of_empty_parts(dataset, shares, settings.by)
        runner.finish()
        named: list[tuple[Draft, str]] = []
        for part, writer in zip(names, writers, strict=True):
            writer.close()
            total = len(writer.drafts)
            named += ((draft, part.name(at, total)) for at, draft in enumerate(writer.drafts))
        counts = [count for writer in writers for count in writer.counts]
        return outputs.commit(named, counts)._replace(parts=shares)


def _likely_name(names: ShardNames, quota: Quota, number: int) -> str:
    return names.name(number, quota.shards or number + 1)


def claim_split(
    outputs: Transaction, dataset: Dataset, whole: ShardNames, parts: list[ShardNames]
) -> list[str]:
    """Claim, and give, all that an earlier split left: it would share records with the new one."""
    relatives = outputs.relatives(whole)
    if any(map(outputs.is_input, relatives)):  # One part is split again, and its fellows stay.
        relatives = [path for part in parts if part != whole for path in outputs.relatives(part)]
    own = [path for part in parts for path in outputs.found(part)]
    others = [path for path in relatives if path not in own and not outputs.is_input(path)]
    if not split_suffix(whole.suffix)[0]:  # With no suffix, a name says too little.
        others = [path for path in others if is_data(Input(path), ReadOptions())]
    outputs.claim(others)
    outputs.claim_shards(parts)
    if others:
        more = f" and {len(others) - 1:,} more" if len(others) > 1 else ""
        dataset.job.notices.note(f"--force also removes {others[0]}{more}, of an earlier split")
    return own + others


def _warn_of_empty_parts(dataset: Dataset, shares: dict[str, int], by: str | None) -> None:
    if empty := [f"'{name}'" for name, records in shares.items() if not records]:
        cause = f"distinct values of '{by}'" if by else "records"
        dataset.job.notices.warn(
            f"no record went to {' or '.join(empty)}. There may be too few {cause} for this ratio."
        )


def write_parts(
    outputs: Outputs, likely_names: Sequence[Callable[[int], str]], quota: Quota
) -> list[ShardWriter]:
    """Runs the job's pass, with a writer for each part. The writers are left open."""
    is_even = (quota.shards or 0) > 1
    results, totals = _encoded_parts(outputs.runner, len(likely_names), is_even)
    writers = [
        outputs.writer(likely_name, quota._replace(total=total))
        for likely_name, total in zip(likely_names, totals, strict=True)
    ]
    for part, batch in results:
        writers[part].write(batch)
    return writers


def _encoded_parts(
    runner: Runner, parts: int, is_even: bool
) -> tuple[Iterator[tuple[int, Batch]], list[int]]:
    """The encoded batches with their parts. Even shards need each part's total before the first."""
    plan, dataset = runner.plan, runner.dataset
    results = runner.batches(runner.shaper.encode)
    if plan.settings.stratify is not None:
        ratio = cast("Ratio", plan.steps[-1])
        before = Runner(plan._replace(steps=plan.steps[:-1]).in_any_order(), dataset)
        list(_sound(ratio.count_strata(before.chunks(), dataset.jobs), runner))
        return results, ratio.stratified_totals()
    if not is_even:
        return results, [0] * parts
    if plan.steps and plan.steps[-1].scope is Scope.WHOLE and not plan.steps[-1].drops_records:
        # It gives its first record only when it has read the last.
        first, tally = list(islice(results, 1)), runner.state.tally
        return chain(first, results), [tally.read - tally.dropped.total()]
    if not plan.steps:
        return results, [_count_stored(runner)]
    totals = [0] * parts
    for chunk in _sound(Runner(plan.in_any_order(), dataset).chunks(), runner):
        totals[chunk.part] += chunk.batch.count
    return results, totals


def _count_stored(runner: Runner) -> int:
    """The payloads' checksums are left to the real pass, unless they decide the count."""
    verify = runner.plan.settings.skip_corrupt
    options, count = runner.plan.options._replace(keep=False, verify=verify, folders=None), 0
    for file in scan_units(runner.dataset, UnitScan(options)):
        list(_sound((problem for problem, _ in file.problems), runner))
        count += file.records
    return count


def _sound(flow: Iterable[Chunk | Problem], runner: Runner) -> Iterator[Chunk]:
    """For a first pass, which leaves it to the second to tell of what it goes past."""
    for item in flow:
        if not isinstance(item, Problem):
            yield item
        elif runner.policy.stops_at(item):
            raise error_for(runner.dataset.job.notices.judged(item))
