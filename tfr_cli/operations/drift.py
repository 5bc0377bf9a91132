"""Compares the distributions of two datasets, each of which may be saved statistics."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

from tfr_cli.contracts.contract import Contract, FeatureKey
from tfr_cli.errors import DataError, Notices, Place, StorageError, UsageError
from tfr_cli.formats import DEFAULT_FORMAT, FORMATS
from tfr_cli.model.name_patterns import matches
from tfr_cli.operations.saved_options import SavedOptions, left_out, spelled, unlike_treatment
from tfr_cli.operations.stats import plan_stats, stats
from tfr_cli.options.settings import Settings
from tfr_cli.options.table import OPTIONS, For
from tfr_cli.plan.field_steps import FieldSteps, field_steps_of
from tfr_cli.plan.opening import find_files, with_records_as_meant
from tfr_cli.plan.plan import Plan, require_shared_names
from tfr_cli.plan.problem_policy import check_strict
from tfr_cli.redaction import without_secrets
from tfr_cli.source.dataset import Dataset, Job
from tfr_cli.source.presence import require_inputs
from tfr_cli.stats.drift.chance import greatest_surprise
from tfr_cli.stats.drift.saved import SavedStatistics, looks_like_statistics, read_statistics
from tfr_cli.stats.drift.verdicts import DriftSide, FeatureDrift, compare
from tfr_cli.steps.registry import steps_of
from tfr_cli.steps.select import Rename
from tfr_cli.storage.base import STDIO
from tfr_cli.storage.streams import as_file, read_exactly

# Indented, so that no file of JSON lines begins like it.
_CONTRACT_START = rb'(?s)\W*\{\s*\n.*"(features|feature_lists)":\s*\{\s*"[^"]*":\s*\{[^{}]*"type"'
_HEAD = 1024
_FIELD_KEYWORDS = {option.keyword for option in OPTIONS if option.purpose is For.FIELDS}


class Drift(NamedTuple):
    """How each feature's distribution has moved."""

    baseline: DriftSide
    new: DriftSide
    features: list[FeatureDrift]  # The worst first.
    damaged: int = 0  # Stretches that --skip-corrupt passed over.
    no_verdict: str = ""  # Why the records are too few to tell whether anything has drifted.

    @property
    def drifted(self) -> list[FeatureDrift]:
        return [feature for feature in self.features if feature.drifted]


@contextmanager
def located(
    baseline: list[str], new: list[str], settings: Settings, job: Job
) -> Iterator[list[Dataset]]:
    """Both sides, so that a mistake in the second is found before the first is read."""
    if STDIO in baseline and STDIO in new:
        raise UsageError("stdin can be only one of the two sides", "Name a file for the other.")
    with ExitStack() as stack:
        sides = [stack.enter_context(find_files(specs, settings, job)) for specs in (baseline, new)]
        for side in sides:
            require_inputs(side, allow_missing=True)  # Its hint would offer --allow-empty.
            if not (side.inputs or settings.allow_missing or settings.allow_empty):
                hint = "Check the path, or name the format with --from."
                raise StorageError("there is no data file to read", hint, Place(_name(side)))
        yield sides


def drift(datasets: list[Dataset], settings: Settings) -> Drift:
    notices = datasets[0].job.notices
    own_limits = _own_limits(settings, notices)
    files = list(map(_saved, datasets))
    saved = [
        file and _as_side(file, one, settings) for file, one in zip(files, datasets, strict=True)
    ]
    fields = field_steps_of(settings)
    plans = [
        None if side else _plan(one, settings, saved)
        for side, one in zip(saved, datasets, strict=True)
    ]
    _check_options(files, datasets, settings)
    # A name that one side lacks is no mistake: that is how an added feature is left out.
    unknown = [
        _unknown_in(side, fields, file)
        for side, file in zip(saved, files, strict=True)
        if side and file
    ]
    require_shared_names([*(plan.unknown_names for plan in plans if plan), *unknown])
    sides, damaged = [], 0
    for side, plan, dataset in zip(saved, plans, datasets, strict=True):
        if side:
            sides.append(_with_field_steps(side, fields))
        elif plan:
            found = stats(dataset, plan, sketched=True)
            is_text = _is_text(shard.format for shard in found.shards)
            keys = dataset.partitions.kinds if dataset.partitions else ()
            sides.append(DriftSide(_name(dataset), found.records, found.features, is_text, keys))
            damaged += found.damaged
    baseline, new = sides
    if empty := [side.name for side in sides if not side.records]:
        return Drift(baseline, new, [], damaged, f"{empty[0]} has no records")
    for file, dataset, side, other in zip(files, datasets, sides, reversed(sides), strict=True):
        if file and file.options and (name := _never_seen(file.options, side, other, settings)):
            notices.report(left_out(_name(dataset), file.options, name))
    check_strict(notices, settings.strict)
    result = Drift(baseline, new, compare(baseline, new, settings.max_drift, own_limits), damaged)
    possible = greatest_surprise((baseline.records, new.records))
    if not result.drifted and any(possible <= feature.needed for feature in result.features):
        counts = f"{baseline.records:,} and {new.records:,}"
        cause = f"the sides have {counts} records, so chance could explain any distance"
        return result._replace(no_verdict=cause)
    return result


def _is_text(formats: Iterable[str | None]) -> bool:
    return any(name in FORMATS and not FORMATS[name].binary for name in filter(None, formats))


def _check_options(
    files: list[SavedStatistics | None], datasets: list[Dataset], settings: Settings
) -> None:
    for file, dataset, other in zip(files, datasets, reversed(datasets), strict=True):
        if file:
            own = _without_choice_of_folders(settings, file, other)
            for problem in unlike_treatment(_name(dataset), file.options, own, not all(files)):
                dataset.job.notices.report(problem)


def _saved_steps(options: SavedOptions | None, keywords: Container[str]) -> FieldSteps:
    given = {key: value for key, value in (options or {}).items() if key in keywords}
    return field_steps_of(Settings(**given))


def _as_side(saved: SavedStatistics, dataset: Dataset, settings: Settings) -> DriftSide:
    """Under the input's names if --rename is given again, since the options go by those."""
    name = f"{_name(dataset)} ({spelled(saved.options)})" if saved.options else _name(dataset)
    side = DriftSide(name, saved.records, saved.features, _is_text(saved.formats))
    if settings.rename and (renamed := (saved.options or {}).get("rename")):
        return _with_field_steps(side, _undoing(renamed))
    return side


def _undoing(rename: Sequence[str]) -> FieldSteps:
    step = Rename(Settings(rename=rename))
    step.flag, step.names = "--rename", {new: old for old, new in step.names.items()}
    return FieldSteps([step])


def _without_choice_of_folders(
    settings: Settings, saved: SavedStatistics, other: Dataset
) -> Settings:
    """A --where on keys that only the other side's folders have is like naming those folders."""
    if not (other.partitions and settings.where):
        return settings
    from tfr_cli.expressions.syntax import parse

    keys = set(other.partitions.kinds) - {feature.name for feature in saved.features}
    stored = (saved.options or {}).get("where", ())
    chooses_records = (
        text
        for text in settings.where
        if stored or not keys.issuperset(parse(text, settings.limits()).names)
    )
    return settings.replace(where=tuple(chooses_records))


def _never_seen(
    options: SavedOptions, side: DriftSide, other: DriftSide, settings: Settings
) -> str | None:
    """A feature of the other side that --fields or --drop kept out of these statistics."""
    known = {feature.name for feature in side.features}
    other = other._replace(features=[one for one in other.features if one.name not in known])
    other = _with_field_steps(other, _undoing(settings.rename))
    choice = _saved_steps(options, ("fields", "drop"))
    kept = {one.name for one in _with_field_steps(other, choice).features}
    return next((one.name for one in other.features if one.name not in kept), None)


def _plan(dataset: Dataset, settings: Settings, saved: list[DriftSide | None]) -> Plan:
    """--schema gives limits here, and no types."""
    with_records_as_meant(dataset, settings)
    for side in filter(None, saved):
        if dataset.partitions:  # Statistics that were saved without the folders' keys still serve.
            named = [name for step in steps_of(settings, For.CHOOSING) for name in step.reads]
            keys = {*named, *(feature.name for feature in side.features)}
            dataset.use_partitions(dataset.partitions.only(keys))
    return plan_stats(dataset, settings.replace(schema=None), shares_names=True)


def _paths_to(name: str) -> list[str]:
    """A nested field is flattened into several features, which all go with its name."""
    return [*(name[:at] for at, letter in enumerate(name) if letter == "/"), name]


def _unknown_in(
    side: DriftSide, fields: FieldSteps, saved: SavedStatistics
) -> dict[str, UsageError]:
    """A name that its own options used was there when it was saved."""
    named = _saved_steps(saved.options, _FIELD_KEYWORDS).input_names
    names = [feature.name for feature in side.features]
    paths = {path for name in names for path in _paths_to(name)}
    absent = (one for one in fields.input_names if not any(matches(one, path) for path in paths))
    return {name: fields.unknown(name, names) for name in absent if name not in named}


def _with_field_steps(side: DriftSide, fields: FieldSteps) -> DriftSide:
    """Saved statistics, as far as the steps keep, drop and rename."""
    features = side.features
    for step in (step for step in fields.steps if not step.changes_values):
        keeps_others, kept = step.name_after("\0") is not None, []
        for feature in features:
            fates = {path: step.name_after(path) for path in _paths_to(feature.name)}
            stays = all if keeps_others else any
            if stays(fate is not None for fate in fates.values()):
                old, new = next(((o, n) for o, n in fates.items() if n and n != o), ("", ""))
                kept.append(feature._replace(name=new + feature.name.removeprefix(old)))
        features = kept
    return side._replace(features=features)


def _own_limits(settings: Settings, notices: Notices) -> dict[FeatureKey, float]:
    if not settings.schema:
        return {}
    from tfr_cli.contracts.schema_file import load_schema

    contract = load_schema(settings.schema, settings)
    if not isinstance(contract, Contract):
        hint = "Give a contract with max_drift, or leave --schema out."
        raise UsageError("an Avro schema has no limits for drift", hint, Place(settings.schema))
    if problem := contract.unchecked_problem(about="drift_comparator"):
        notices.report(problem)
    rules = contract.rules()
    return {key: rule.max_drift for key, rule in rules if rule.max_drift is not None}


def _saved(dataset: Dataset) -> SavedStatistics | None:
    if len(dataset.inputs) != 1:
        return None
    # --from and --input-compression are meant for the side that has records.
    [input], options = (
        dataset.inputs,
        dataset.options._replace(format=DEFAULT_FORMAT, compression=None),
    )
    try:
        with closing(dataset.open(input, options, last=False).stream) as stream:
            head = read_exactly(stream, _HEAD)
    except DataError:  # Reading the records will tell.
        return None
    is_statistics = looks_like_statistics(head)
    if not is_statistics and re.match(_CONTRACT_START, head):
        raise UsageError(
            "this is a contract, which holds no distribution to compare",
            "Give a dataset, or a file saved by `tfr stats --json`. "
            "To check data against a contract, use `tfr validate DATA --schema CONTRACT`.",
            Place(input.path),
        )
    if not is_statistics:
        return None
    with closing(dataset.open(input, options).stream) as stream:
        saved = read_statistics(as_file(stream).read(), input.path)
    if not saved.has_sketches:
        dataset.job.notices.note(
            f"{input.path} has no sketches, so a small drift can pass unseen. "
            "Save it again with `tfr stats --json` if you can."
        )
    return saved


def _name(dataset: Dataset) -> str:
    return ", ".join("stdin" if spec == STDIO else without_secrets(spec) for spec in dataset.specs)
