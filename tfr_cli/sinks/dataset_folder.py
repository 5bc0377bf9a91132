"""`--to tfds` and `--to hf`: a folder of splits, committed together with its metadata."""

from __future__ import annotations

import re
from collections import Counter
from functools import partial

from tfr_cli.errors import Place, UsageError
from tfr_cli.options.settings import Settings
from tfr_cli.plan.output_features import NoRecords
from tfr_cli.plan.runner import Runner
from tfr_cli.sinks.files import Account, Outputs, Written
from tfr_cli.sinks.folder_forms import FORMS, Form, Shards
from tfr_cli.sinks.shard_writer import Quota
from tfr_cli.sinks.shards import asks_for_split, check_split, write_parts
from tfr_cli.source.dataset import Dataset
from tfr_cli.source.splits import ALL, check_one_split, splits_by_name, splits_of
from tfr_cli.storage.base import STDIO, Input
from tfr_cli.storage.find.locate import stat_input
from tfr_cli.storage.output.transaction import Draft
from tfr_cli.storage.paths import plain

_USUAL_SPLIT = "train"
_SHARD_BYTES = 256 << 20
_NOT_FOR_FOLDERS = ("partition_by", "window", "template", "suffix", "encoder")
_Drafts = list[tuple[Draft, int]]  # Each with its count of records.


def write_folder(dataset: Dataset, settings: Settings, output: str) -> Written:
    """The splits that it writes replace those of their names, and the others stay."""
    _check(settings, output)
    if settings.features:
        dataset.other_files.append(Input(settings.features))
    form = FORMS[settings.to or ""](plain(output).rstrip("/") + "/", dataset, settings)
    passes = _passes(dataset, settings)
    form.features.parts = [part for part, _ in passes]
    names = [name for _, own in passes for name in own]
    for name in names:
        if name.lower() == ALL or not re.fullmatch(r"\w+", name, re.ASCII):
            hint = "Use letters, digits and _, and any name but all."
            raise UsageError(f"a split cannot be named '{name}'", hint)
    with Outputs(dataset, settings) as outputs:
        old = form.old_shards()
        kept = [name for name in old if name not in names]
        outputs.transaction.claim(form.old_metadata(), amends=bool(kept))
        outputs.transaction.claim(path for name in names for path in old.get(name, ()))
        dataset.rewindable()  # The features and even shards may each take a pass.
        plan_for = form.planner(kept)
        splits: dict[str, _Drafts] = {}
        read, damaged, dropped = 0, 0, Counter[str]()
        for part, own in passes:
            runner = outputs.run(plan_for(part), part)
            splits |= zip(own, _write_splits(outputs, runner, form, own), strict=True)
            read, damaged = read + runner.state.tally.read, damaged + runner.policy.dropped
            dropped.update(runner.dropped())
        written = _commit(outputs, form, _with_records(splits, dataset), kept)
    account = written.account and Account(read, dict(dropped))
    return written._replace(account=account, damaged=damaged, format=form.format)


def _check(settings: Settings, output: str) -> None:
    for option in settings.given():
        if option.keyword in _NOT_FOR_FOLDERS:
            message = f"{option.flag} does not go with --to {settings.to}, which has its own layout"
            raise UsageError(message, f"Leave out {option.flag}.")
    if settings.ratio and settings.as_split:
        raise UsageError("--ratio and --as-split both name the splits", "Choose one.")
    if asks_for_split(settings):
        check_split(settings)
    if output in (STDIO, ""):
        message = f"--to {settings.to} writes a folder"
        raise UsageError(message, "Name it with -o.", Place("stdout"))


def _passes(dataset: Dataset, settings: Settings) -> list[tuple[Dataset, list[str]]]:
    """The inputs of each pass, with the splits that it writes."""
    splits = splits_of(dataset.inputs, asked=dataset.has_tfds_info) or splits_by_name(
        dataset.inputs
    )
    if settings.ratio or settings.as_split or dataset.split == ALL or not splits:
        check_one_split(dataset)
        if settings.ratio:
            from tfr_cli.steps.ratio import parse_ratio

            return [(dataset, list(parse_ratio(settings.ratio)))]
        named = None if dataset.split == ALL else dataset.split
        return [(dataset, [settings.as_split or named or _USUAL_SPLIT])]
    members: dict[str, list[Input]] = {}
    for input in dataset.inputs:
        if input.path not in splits:
            message = "it is in no split, and the other inputs are"
            raise UsageError(message, "Name one for all with --as-split.", Place(input.path))
        members.setdefault(splits[input.path], []).append(input)
    return [(dataset.narrowed(inputs), [name]) for name, inputs in members.items()]


def _write_splits(outputs: Outputs, runner: Runner, form: Form, names: list[str]) -> list[_Drafts]:
    settings = form.settings
    if runner.dataset.job.cluster:
        from tfr_cli.sinks.distributed import write_units

        drafts, counts = write_units(outputs, runner, partial(form.shard_path, names[0]))
        return [list(zip(drafts, counts, strict=True))]
    quota = Quota(settings.shard_records, settings.size, settings.shards)
    quota = quota if any(quota) else Quota(size=_SHARD_BYTES)
    writers = write_parts(outputs, [partial(_likely_path, form, name) for name in names], quota)
    runner.finish()
    for writer in writers:
        writer.close()
    return [list(zip(writer.drafts, writer.counts, strict=True)) for writer in writers]


def _likely_path(form: Form, split: str, number: int) -> str:
    return form.shard_path(split, number, form.settings.shards or number + 1)


def _with_records(splits: dict[str, _Drafts], dataset: Dataset) -> dict[str, _Drafts]:
    """Neither library loads a split that has no record."""
    filled = {name: [one for one in drafts if one[1]] for name, drafts in splits.items()}
    if not any(filled.values()):
        raise NoRecords
    for name in splits:
        if not filled[name]:
            dataset.job.notices.warn(f"no record went to '{name}', so there is no such split")
            del filled[name]
    return filled


def _commit(outputs: Outputs, form: Form, splits: dict[str, _Drafts], kept: list[str]) -> Written:
    named, counts = [], []
    shards: dict[str, Shards] = {}
    for name, drafts in splits.items():
        for number, (draft, records) in enumerate(drafts):
            named.append((draft, form.shard_path(name, number, len(drafts))))
            counts.append(records)
            size = draft.size or (stat_input(draft.temporary or "") or [0])[0]
            shards.setdefault(name, []).append((records, size))
    metadata = []
    for name, content in form.metadata(shards, kept).items():
        outputs.transaction.claim([form.folder + name], amends=bool(kept))
        draft = outputs.transaction.create(form.folder + name)
        draft.write(content)
        metadata.append((draft, form.folder + name))
    parts = {name: sum(records for records, _ in own) for name, own in shards.items()}
    return outputs.commit(named, counts, metadata)._replace(parts=parts)
