"""Whether all of a dataset's files are there."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from tfr_cli.errors import Place, Problem, StorageError, TfrError
from tfr_cli.formats.detect import claimed_format
from tfr_cli.source.dataset import Dataset
from tfr_cli.storage.base import Input
from tfr_cli.storage.compression.kinds import split_suffix
from tfr_cli.storage.find.walking import glob_base
from tfr_cli.storage.paths import base_name

_Run = dict[int, list[str]]  # The paths of each shard number, for one total.
_OF_A_SUBSET = ("missing-shard", "unfinished-job")  # What --partial accepts.
_HUB_HASH = r"^-[0-9a-f]{16}(?=\.)"  # Hugging Face's Hub gave each shard one of its own.
_MEDIA = r"(?i)\.(jpe?g|png|gif|webp|bmp|tiff?|wav|flac|mp3|ogg|mp4)$"
_LOAD_HINT = (
    "Images and sounds come in through a table that names them: "
    "`tfr convert files.csv --load data=COLUMN --load-from DIR -o out.tfrecord`."
)
_LATER_RUN = 60  # Seconds by which a run must be newer to count as the later one.


def check_as_a_set(dataset: Dataset, partial: bool, counts: bool, wants_few: bool = False) -> None:
    """Adds to the dataset's problems: what is missing from its inputs, and what does not belong.

    `counts` is for a job that does not itself hold each file against its stated length.
    """
    found = list(_unfinished_jobs(dataset))
    if len(dataset.inputs) > 1:
        from tfr_cli.source.strays import stray_files

        found += stray_files(dataset)
    inputs = dataset.inputs
    is_one_file = is_one_named_file(inputs)
    is_gap_told = any(problem.code == "missing-shard" for problem in dataset.problems)
    for problem, is_chosen in () if is_one_file else shard_problems(inputs, dataset.specs):
        if problem.code != "missing-shard" or not is_gap_told:
            (dataset.chosen_gaps if is_chosen else found).append(problem)
    if dataset.has_tfds_info or any(re.search(r"-\d{5}", base_name(one.path)) for one in inputs):
        from tfr_cli.source import tfds_checks

        splits = tfds_checks.found_splits(inputs, dataset.has_tfds_info)
        found += tfds_checks.several_versions(splits)
        gaps = dataset.chosen_gaps if all(input.named for input in inputs) else found
        if not is_one_file:
            gaps += tfds_checks.absent_shards(splits, dataset.specs)
        if counts:
            for problem in tfds_checks.wrong_lengths(splits, dataset, wants_few):
                (gaps if problem.code == "missing-shard" else found).append(problem)
    dataset.problems = [*dataset.problems, *found]
    if partial:
        dataset.problems = [one for one in dataset.problems if one.code not in _OF_A_SUBSET]
        dataset.chosen_gaps = []


def require_inputs(dataset: Dataset, allow_missing: bool) -> None:
    """For commands that only read: stop if something is missing, or does not belong."""
    notices = dataset.job.notices
    for problem in [*dataset.problems, *mixed_formats(dataset)]:
        notices.report(problem)
    for problem in dataset.chosen_gaps:
        notices.warn_of(problem._replace(repeats=1))
    if not (dataset.inputs or allow_missing or dataset.options.allow_empty):
        has_media = any(re.search(_MEDIA, one.path) for one in dataset.skipped)
        hint = "Check the path, or name the format with --from. To go on, give --allow-empty."
        raise StorageError(
            "there is no data file to read",
            _LOAD_HINT if has_media else hint,
            Place(dataset.specs[0]) if len(dataset.specs) == 1 else None,
        )


def _unfinished_jobs(dataset: Dataset) -> Iterator[Problem]:
    for path in dataset.unfinished:
        yield Problem(
            "unfinished-job",
            "a job or a copy is still writing here, or was stopped, so records may be missing",
            "Wait for it, or run it again. To read what is there, give --partial.",
            Place(path),
        ).redacted()


def mixed_formats(dataset: Dataset) -> list[Problem]:
    """Only files whose names differ in kind are opened for this, so most datasets pay nothing."""
    unnumbered = str.maketrans("", "", "0123456789")
    alike = {one.path.translate(unnumbered): one for one in dataset.inputs[::-1] if one.size}
    samples = {claimed_format(input.path): input for input in alike.values()}
    if len(samples) < 2:
        return []
    found: dict[str, str] = {}
    for input in samples.values():
        with suppress(TfrError):  # Reading it will tell.
            source = dataset.open(input, dataset.options, last=False)
            source.stream.close()
            found[source.format] = input.path
    if len(found) < 2:
        return []
    mix = ", ".join(f"{path} is {name}" for name, path in sorted(found.items()))
    hint = "If some of them are not meant as records, narrow the inputs."
    return [Problem("mixed-formats", f"the inputs' formats differ: {mix}", hint)]


def is_one_named_file(inputs: Sequence[Input]) -> bool:
    return len(inputs) == 1 and inputs[0].named


def shard_problems(inputs: Sequence[Input], specs: Sequence[str]) -> Iterator[tuple[Problem, bool]]:
    """Gaps in `-NNNNN-of-MMMMM`, and shards that another run left behind.

    Each comes with whether the user chose it, by naming the shards or by a narrow pattern.
    """
    from tfr_cli.storage.find.shards import MOST_SHARDS, gap_in_shards, parse_shard

    groups: dict[tuple[str, str], dict[int, _Run]] = {}
    for path in dict.fromkeys(input.path for input in inputs):
        shard = parse_shard(split_suffix(path)[0])
        if shard and shard.total <= MOST_SHARDS:
            group = shard.group[0], re.sub(_HUB_HASH, "", shard.group[1])
            run = groups.setdefault(group, {}).setdefault(shard.total, {})
            run.setdefault(shard.number, []).append(path)
    named = {input.path for input in inputs if input.named}
    for (prefix, _), runs in groups.items():
        total = _current_total(runs)
        run = runs[total]
        expected = _expected_numbers(run, total)
        if absent := [number for number in expected if number not in run]:
            present = [paths[0] for paths in run.values()]
            is_chosen = named.issuperset(present) or _are_unmatched(absent, present[0], specs)
            yield gap_in_shards(f"{prefix}-*-of-{total:05}", absent, total), is_chosen
        strays = [
            path
            for other in runs.values()
            for number, paths in other.items()
            for path in (paths[1:] if other is run and number in expected else paths)
        ]
        if strays:
            yield _stale_shards(sorted(strays), total), False


def _are_unmatched(absent: list[int], fellow: str, specs: Sequence[str]) -> bool:
    """Whether the patterns that found the shard `fellow` would pass over all of these."""
    name = base_name(fellow)
    patterns = [base_name(spec) for spec in specs if glob_base(spec) is not None]
    patterns = [pattern for pattern in patterns if fnmatchcase(name, pattern)]
    before, digits, after = re.split(r"(\d+)(?=-of-\d+(?!.*-of-\d))", name, maxsplit=1)
    names = (f"{before}{number:0{len(digits)}}{after}" for number in absent)
    return bool(patterns) and not any(fnmatchcase(n, one) for n in names for one in patterns)


def _stale_shards(paths: list[str], total: int) -> Problem:
    which = "this shard does" if len(paths) == 1 else f"this shard and {len(paths) - 1:,} more do"
    return Problem(
        "stale-shard",
        f"{which} not belong to the set of {total:,} beside it, and would be read with it",
        "Remove what is left from the earlier run.",
        Place(paths[0]),
        topic=paths[0],
        repeats=len(paths),
    )


def _expected_numbers(run: _Run, total: int) -> range:
    """Some writers count from one."""
    return range(1, total + 1) if total in run and 0 not in run else range(total)


def _current_total(runs: dict[int, _Run]) -> int:
    """The run that was written clearly later than the others, or else the most complete."""
    if len(runs) == 1:
        return next(iter(runs))
    from tfr_cli.storage.find.locate import stat_input

    def written(run: _Run) -> float:
        return max((stat_input(paths[0]) or (0, 0.0))[1] for paths in run.values())

    times = {total: written(run) for total, run in runs.items()}
    recent = [total for total in runs if times[total] > max(times.values()) - _LATER_RUN]
    return max(recent, key=lambda total: (min(len(runs[total]) / max(total, 1), 1), times[total]))
