"""Checks --codec and --level, for formats that name their codecs as Parquet does."""

from collections.abc import Callable

from tfr_cli.errors import UsageError
from tfr_cli.formats import FORMATS
from tfr_cli.formats.base import WriteOptions

_SPELLINGS = {"null": "none", "uncompressed": "none", "deflate": "gzip", "zstandard": "zstd"}


def chosen_codec(
    options: WriteOptions, codecs: tuple[str, ...], levels_of: Callable[[str], range]
) -> str:
    """The first of `codecs` is the default."""
    codec, level = (options.codec or codecs[0]).lower(), options.level
    codec = _SPELLINGS.get(codec, codec)
    if codec not in codecs:
        hint = f"Choose {', '.join(codecs[:-1])} or {codecs[-1]}."
        raise UsageError(f"{FORMATS[options.format].title} has no codec '{options.codec}'", hint)
    if level is not None and level not in (levels := levels_of(codec)):
        if not levels:
            raise UsageError(f"{codec} has no levels", "Leave out --level, or use --codec zstd.")
        hint = f"Choose from {levels[0]} to {levels[-1]}."
        raise UsageError(f"{codec} has no level {level}", hint)
    return codec
