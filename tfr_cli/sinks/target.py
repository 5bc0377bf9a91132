"""Chooses an output's format and compression: by option, then by suffix, then as the input."""

import os
import re
from collections.abc import Callable, Collection

from tfr_cli.errors import Place, UsageError, check_choice, near_miss
from tfr_cli.formats import DEFAULT_FORMAT, FORMATS, titles_of
from tfr_cli.formats.base import WriteOptions
from tfr_cli.formats.detect import claimed_format, format_by_name
from tfr_cli.model.values import JsonStyle
from tfr_cli.options.settings import Settings
from tfr_cli.source.dataset import Dataset, Job
from tfr_cli.storage.base import STDIO
from tfr_cli.storage.compression.kinds import TENSORFLOW_TYPES, canonical, split_suffix
from tfr_cli.storage.terminal import is_terminal
from tfr_cli.threads import available_cores

_FOREIGN_SUFFIXES = frozenset((
    ".7z", ".db", ".h5", ".hdf5", ".html", ".lmdb", ".mat",
    ".msgpack", ".orc", ".pickle", ".pkl", ".pt", ".safetensors", ".sqlite",
    ".tar", ".tgz", ".xls", ".xlsx", ".xml", ".yaml", ".zarr", ".zip",
))  # fmt: skip


def choose_target(
    output: str,
    settings: Settings,
    job: Job,
    usual_format: Callable[[], str],
    known_suffixes: Collection[str] = (),
) -> WriteOptions:
    """`usual_format` is asked only if nothing else names the format."""
    name = settings.to or claimed_format(output) or usual_format()
    check_choice("output format", name, list(FORMATS))
    form = FORMATS[name]
    if not settings.to and _suffix(output) not in known_suffixes:
        advice = "Token files are .npy: end the name in that." if settings.flat else ""
        check_suffix(output, name, advice)
    if form.has_codec and (settings.compression or split_suffix(output)[1]):
        raise UsageError(
            f"{name} is compressed inside the file, not around it",
            "Use --codec, and leave out --compression and any suffix such as .gz.",
        )
    compression = _compression(output, settings)
    if settings.codec and not form.has_codec:
        message = f"--codec is for {titles_of(lambda other: other.has_codec)}, not {name}"
        raise UsageError(message, "Use --compression.")
    if settings.dtype is not None and not form.takes_dtype:
        message = f"--dtype is for {titles_of(lambda other: other.takes_dtype)}, not {name}"
        raise UsageError(message, "Change a field's type with --cast.")
    if settings.flat and not form.holds_one_array:
        message = f"--flat is for {titles_of(lambda other: other.holds_one_array)}, not {name}"
        raise UsageError(message, "For a record of each item, use --explode.")
    if not form.has_codec and settings.level is not None:
        from tfr_cli.storage.compression.compress import check_level

        check_level(compression, settings.level)
    if output == STDIO and (form.binary or compression != "none") and is_terminal(1):
        raise UsageError(
            f"{name if form.binary else compression} is binary, and stdout is a terminal",
            "Pipe or redirect it, or name a file with -o.",
            Place("stdout"),
        )
    if form.is_framed and compression not in TENSORFLOW_TYPES:
        job.notices.note(f"TensorFlow cannot read {compression}; it reads gzip and zlib")
    tabs = name == format_by_name(output) and split_suffix(output)[0].lower().endswith(".tsv")
    return WriteOptions(
        format=name,
        compression=compression,
        level=settings.level,
        codec=settings.codec,
        encoder=settings.encoder,
        decoding=settings.decoding(),
        style=JsonStyle(quote_ints=settings.int64_as_string),
        delimiter="\t" if tabs else settings.delimiter,
        encoding=settings.encoding,
        keep_formulas=settings.keep_formulas,
        dtype=settings.dtype,
        flat=settings.flat,
        jobs=settings.jobs or available_cores(),
        as_stream=output == STDIO or output.lower().endswith(".arrows"),
        on_terminal=output == STDIO and is_terminal(1),
    )


def target_like_input(output: str, settings: Settings, dataset: Dataset) -> WriteOptions:
    """Where nothing names the format, it is the input's. So is any suffix that the input has."""
    if dataset.has_tfds_info and not settings.to and re.search(r"/\d+\.\d+\.\d+/?$", output):
        hint = "Give --to tfds, or name a format with --to for one file."
        raise UsageError(
            "this names a TFDS folder, and one file would be written", hint, Place(output)
        )
    suffixes = {_suffix(input.path) for input in dataset.inputs[:1]}
    return choose_target(
        output,
        settings,
        dataset.job,
        lambda: next(iter(dataset.formats()), DEFAULT_FORMAT),
        suffixes,
    )


def check_suffix(output: str, chosen: str, advice: str = "", is_printed: bool = False) -> None:
    """Refuses a name that promises another format than the one that tfr would choose.

    What `is_printed` may be saved as .txt. Of a conversion, that name would ask for plain text.
    """
    suffix, form = _suffix(output), FORMATS[chosen]
    known = [known for other in FORMATS.values() for known in other.suffixes]
    if suffix in known or (suffix == ".txt" and is_printed):
        return
    names_a_type = re.fullmatch(r"\.(?!v[0-9])[a-z][a-z0-9]*", suffix)  # Unlike .00001 or .v2.
    takes_any = form.is_message or claimed_format(output)  # Messages have no suffix of their own.
    if suffix in _FOREIGN_SUFFIXES or (names_a_type and not takes_any):
        meant = None if suffix in _FOREIGN_SUFFIXES else near_miss(suffix, known)
        guess = f"Did you mean {meant}? " if meant else ""
        advice = advice or f"To write {form.title} under this name, give --to {chosen}."
        raise UsageError(f"tfr has no format for {suffix}", guess + advice, Place(output))


def _suffix(path: str) -> str:
    return os.path.splitext(split_suffix(path)[0])[1].lower()


def _compression(output: str, settings: Settings) -> str:
    asked = canonical(settings.compression, writing=True) if settings.compression else None
    claimed = split_suffix(output)[1]
    return asked or (claimed and canonical(claimed, writing=True)) or "none"
