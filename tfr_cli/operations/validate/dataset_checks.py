"""What `validate` checks beyond the records: each file's name, and the files as a set."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from tfr_cli.errors import Code, Place, Problem
from tfr_cli.formats import FORMATS
from tfr_cli.formats.detect import claimed_format
from tfr_cli.plan.summaries import FileSummary
from tfr_cli.source.tfds_checks import found_splits, wrong_length
from tfr_cli.storage.compression.kinds import TENSORFLOW_TYPES, split_suffix
from tfr_cli.storage.paths import base_name

_SUFFIX_OF = {"gzip": ".gz", "zlib": ".deflate", "bzip2": ".bz2", "xz": ".xz", "zstd": ".zst"}


def tensorflow_advice(compression: str) -> str:
    if compression not in TENSORFLOW_TYPES:
        return f"TensorFlow cannot read {compression}."
    return f'TensorFlow needs compression_type="{TENSORFLOW_TYPES[compression]}".'


def name_problems(file: FileSummary, is_format_given: bool) -> Iterator[Problem]:
    """Beam and Spark go by the name alone, so one that belies the content breaks them."""
    if not file.format or not file.compression or file.input.size == 0:
        return
    if not file.intact and file.problems.first_error():
        return  # What the content is, is not known.
    place, form = Place(file.path), claimed_format(file.path)
    if form and form != (FORMATS[file.format].named_like or file.format):
        message = f"the name says {form}, but the content is {file.format}"
        # A reader of cells takes any text, where the others fail aloud.
        is_silent = FORMATS[form].holds_text_cells and not FORMATS[file.format].binary
        code: Code = "misread" if is_silent and not is_format_given else "name-mismatch"
        yield Problem(code, message, "Rename it.", place, topic="format")
    # Beam puts the shard's number after a prefix such as `x.gz`.
    claimed = split_suffix(file.path)[1] or split_suffix(_before_shard_number(file.path))[1]
    actual = file.compression.replace("tf-snappy", "hadoop-snappy")
    if (claimed or form) and (claimed or "none") != actual:
        says = f"says {claimed}" if claimed else "has no suffix for compression"
        content = "not compressed" if actual == "none" else file.compression
        rename = f" to end in {_SUFFIX_OF[actual]}" if actual in _SUFFIX_OF else ""
        advice = tensorflow_advice(file.compression) if FORMATS[file.format].is_framed else ""
        hint = f"Rename it{rename}: Beam and Spark go by the name. {advice}".strip()
        message = f"the name {says}, but the content is {content}"
        yield Problem("name-mismatch", message, hint, place, topic="compression")


def _before_shard_number(path: str) -> str:
    return base_name(path).rpartition("-of-")[0].rpartition("-")[0]


def for_tensorflow(files: Sequence[FileSummary]) -> list[FileSummary]:
    """The files in which a TFRecordDataset would find records."""
    return [f for f in files if f.intact and f.format and FORMATS[f.format].is_framed]


def mixed_compression(files: Sequence[FileSummary]) -> Iterator[Problem]:
    """One TFRecordDataset takes one compression_type."""
    files = for_tensorflow(files)
    counts = Counter(file.compression for file in files).most_common()
    if len(counts) > 1:
        odd = next(file for file in files if file.compression == counts[-1][0])
        mix = ", ".join(f"{count:,} {name}" for name, count in counts)
        yield Problem(
            "mixed-compression",
            f"the files' compressions differ ({mix}); one of the fewest is {odd.path}",
            "TensorFlow reads a dataset with one compression_type. Recompress with `tfr convert`.",
        )


def wrong_counts(files: Sequence[FileSummary], has_tfds_info: bool) -> Iterator[Problem]:
    """Shards whose counts are not those of TFDS's metadata."""
    by_path = {file.path: file for file in files}
    stored = [file.input for file in files if file.input.size is not None]
    for _, split, shards in found_splits(stored, has_tfds_info):
        for name, input in shards.items():
            file = by_path[input.path]
            if file.stored_records != split.shards[name] and not file.problems.first_error():
                yield wrong_length(file.path, file.stored_records, split.shards[name])
