"""The splits of a TFDS folder: choosing one, and warning where several are pooled."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from tfr_cli.errors import Notices, UsageError, near_miss
from tfr_cli.storage.base import Input


def in_split(inputs: Sequence[Input], name: str) -> list[Input]:
    from tfr_cli.formats.tfds.folder import splits_of

    splits = splits_of(inputs, asked=True)
    if not splits:
        raise UsageError(
            "--split is for a TFDS folder, and no dataset_info.json lists these files",
            "Name the split's files instead, as in 'data/train-*'.",
        )
    known = list(dict.fromkeys(splits.values()))
    if name not in known:
        meant = near_miss(name, known)
        hint = f"Did you mean {meant}? " if meant else ""
        raise UsageError(f"no input is in the split '{name}'", f"{hint}Choose {', '.join(known)}.")
    return [input for input in inputs if splits.get(input.path) == name]


def records_by_split(inputs: Sequence[Input], files: Iterable[tuple[str, int]]) -> dict[str, int]:
    """`files` has each path with its count of records."""
    from tfr_cli.formats.tfds.folder import splits_of

    splits, totals = splits_of(inputs), Counter[str]()
    for path, records in files:
        if path in splits:
            totals[splits[path]] += records
    return dict(totals)


def warn_of_pooled_splits(inputs: Sequence[Input], notices: Notices) -> None:
    if len(inputs) < 2:
        return
    from tfr_cli.formats.tfds.folder import splits_of

    *others, last = list(dict.fromkeys(splits_of(inputs).values())) or [""]
    if others:
        notices.warn(
            f"the splits {', '.join(others)} and {last} are pooled. Choose one with --split NAME."
        )
