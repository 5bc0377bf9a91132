"""Checks shards against the `dataset_info.json` that TensorFlow Datasets writes beside them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from tfr_cli.engine.combine import FileSummary
from tfr_cli.engine.presence import missing_shards
from tfr_cli.errors import Place, Problem
from tfr_cli.formats.tfds.folder import Folder
from tfr_cli.storage.paths import base_name, folder_of, plain


def tfds_problems(
    files: Sequence[FileSummary], specs: Sequence[str], partial: bool
) -> Iterator[Problem]:
    """`files` share a folder."""
    folder = folder_of(files[0].path)
    by_name = {base_name(file.path): file for file in files}
    whole_folder = any(_is_within(folder, spec) for spec in specs)
    for split, lengths, _ in Folder(folder).splits_in_format_of(files[0].path):
        if any("/" in name for name in lengths):
            continue
        for name, expected in lengths.items():
            file = by_name.get(name)
            if file and file.stored_records != expected and not file.problems.first_error():
                yield Problem(
                    "count-mismatch",
                    f"it has {file.stored_records:,} records, "
                    f"but dataset_info.json says {expected:,}",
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
