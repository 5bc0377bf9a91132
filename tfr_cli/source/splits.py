"""The splits of a TFDS or Hugging Face folder: choosing one, and reading one copy of each."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from tfr_cli.errors import Notices, Problem, UsageError, near_miss
from tfr_cli.formats.detect import claimed_format
from tfr_cli.storage.base import Input
from tfr_cli.storage.paths import base_name

if TYPE_CHECKING:
    from tfr_cli.source.dataset import Dataset

ALL = "all"  # Neither TFDS nor Hugging Face lets a split have this name.


def splits_of(inputs: Sequence[Input], asked: bool = False) -> dict[str, str]:
    """The split of each input that is in one, by the input's path."""
    from tfr_cli.formats.hugging_face import hugging_face_splits
    from tfr_cli.formats.tfds import folder

    return hugging_face_splits(inputs, asked) | folder.splits_of(inputs, asked)


def splits_by_name(inputs: Sequence[Input]) -> dict[str, str]:
    """Of files named as `split --ratio` names its parts. Empty unless they make several splits."""
    from tfr_cli.formats.hugging_face import USUAL_SPLIT

    part = re.compile(rf"(?:[^.]*[-_])?({USUAL_SPLIT})(?:-\d+-of-\d+)?\..+")
    found = {one.path: m[1] for one in inputs if (m := part.fullmatch(base_name(one.path)))}
    # In `train_0` and `train_1`, the number is a shard's.
    splits = {path: re.sub(r"(_\d+)+$", "", name) for path, name in found.items()}
    kinds = {name.partition("_")[0] for name in splits.values()}
    return splits if len(kinds) > 1 else {}


def choose_split(dataset: Dataset, name: str) -> None:
    """A dataset that has no splits is left as it is, with no `split`."""
    if name == ALL:
        dataset.split = name
    elif splits := splits_of(dataset.inputs, asked=True):
        known = list(dict.fromkeys(splits.values()))
        if name not in known:
            meant = near_miss(name, known)
            hint = f"Did you mean {meant}? " if meant else ""
            hint += f"Choose {', '.join(known)} or {ALL}."
            raise UsageError(f"no input is in the split '{name}'", hint)
        dataset.inputs = [input for input in dataset.inputs if splits.get(input.path) == name]
        dataset.specs, dataset.split = [input.path for input in dataset.inputs], name


def check_one_split(dataset: Dataset) -> None:
    """For a job whose result would mix the splits' records for good."""
    if len(dataset.inputs) < 2 or dataset.split:
        return
    splits = splits_of(dataset.inputs, dataset.has_tfds_info)
    *others, last = list(dict.fromkeys(splits.values())) or [""]
    if others:
        message = f"the splits {', '.join(others)} and {last} would be pooled"
        hint = f"Choose one with --split NAME, or pool them with --split {ALL}."
        dataset.job.notices.report(Problem("pooled-splits", message, hint))


def records_by_split(inputs: Sequence[Input], files: Iterable[tuple[str, int]]) -> dict[str, int]:
    """`files` has each path with its count of records."""
    splits, totals = splits_of(inputs), Counter[str]()
    for path, records in files:
        if path in splits:
            totals[splits[path]] += records
    return dict(totals)


def in_one_format(inputs: list[Input], asked: str | None, notices: Notices) -> list[Input]:
    """Keeps one copy of each split: that in the `asked` format, or else in the folder's own."""
    unnumbered = str.maketrans("", "", "0123456789")
    if len(set(map(claimed_format, {input.path.translate(unnumbered) for input in inputs}))) < 2:
        return inputs
    from tfr_cli.formats.tfds.folder import tfds_folders

    folders = tfds_folders(inputs)
    splits = {path: (folder, folder.split_of(path)) for path, folder in folders.items()}
    wanted = {
        path
        for path, folder in folders.items()
        if claimed_format(path) == (asked or claimed_format(f".{folder.file_format}"))
    }
    covered = {splits[path] for path in wanted}
    copies = {path for path in splits if splits[path] in covered} - wanted
    if copies and not asked:
        notices.note(
            f"skipped the shards that repeat the records in another format, such as {min(copies)}. "
            "Choose them with --from."
        )
    return [input for input in inputs if input.path not in copies]
