"""Checks shards against the `dataset_info.json` that TensorFlow Datasets writes beside them."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from tfr_cli.engine.combine import FileSummary
from tfr_cli.engine.presence import missing_shards
from tfr_cli.errors import Place, Problem
from tfr_cli.storage.paths import base_name, folder_of, plain

_TEMPLATE = "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"


def tfds_problems(
    text: bytes, files: Sequence[FileSummary], specs: Sequence[str], partial: bool
) -> Iterator[Problem]:
    """`files` share the folder of the metadata, whose bytes are `text`."""
    folder = folder_of(files[0].path)
    try:
        splits = _shard_lengths(json.loads(text))
    except (ValueError, KeyError, TypeError, AttributeError):
        return  # Other tools, such as Hugging Face's, use the same name for other content.
    by_name = {base_name(file.path): file for file in files}
    whole_folder = any(_is_within(folder, spec) for spec in specs)
    for split, lengths in splits.items():
        for name, expected in lengths.items():
            file = by_name.get(name)
            if file and file.records != expected and not file.problems.first_error():
                yield Problem(
                    "count-mismatch",
                    f"it has {file.records:,} records, but dataset_info.json says {expected:,}",
                    "Copy the shard again, or generate the dataset again.",
                    Place(file.path),
                    topic=file.path,
                )
        absent = [number for number, name in enumerate(lengths) if name not in by_name]
        # A gap among names that state their total has been found without the metadata.
        seen_elsewhere = len(absent) < len(lengths) and "-of-" in next(iter(lengths))
        asked_for = whole_folder or len(absent) < len(lengths)
        if absent and asked_for and not (partial or seen_elsewhere):
            yield missing_shards(f"{folder}dataset_info.json, split {split}", absent, len(lengths))


def _is_within(folder: str, spec: str) -> bool:
    if "://" not in spec:
        folder, spec = plain(os.path.abspath(folder)) + "/", plain(os.path.abspath(spec))
    return folder.startswith(spec.rstrip("/") + "/")


def _shard_lengths(info: dict[str, Any]) -> dict[str, dict[str, int]]:
    """For each split, its shards' names with their counts."""

    def name(split: dict[str, Any], number: int) -> str:
        total = len(split["shardLengths"])
        index, count = (str(n).zfill(max(5, len(str(total)))) for n in (number, total))
        values = {
            "DATASET": info["name"],
            "SPLIT": split["name"],
            "FILEFORMAT": info.get("fileFormat", "tfrecord"),
            "SHARD_INDEX": index,
            "NUM_SHARDS": count,
            "SHARD_X_OF_Y": f"{index}-of-{count}",
        }
        template = split.get("filepathTemplate", _TEMPLATE)
        return re.sub(r"\{(\w+)\}", lambda match: values[match[1]], template)

    return {
        split["name"]: {
            name(split, number): int(length)
            for number, length in enumerate(split.get("shardLengths", ()))
        }
        for split in info["splits"]
        if "/" not in split.get("filepathTemplate", "")
    }
