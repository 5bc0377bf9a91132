"""Which options of `sql` are for its inputs, for its other tables, and for its result."""

from __future__ import annotations

from collections.abc import Sequence

from tfr_cli.errors import UsageError
from tfr_cli.options.settings import Settings
from tfr_cli.options.table import For
from tfr_cli.storage.base import STDIO
from tfr_cli.storage.paths import with_slashes

DATA = "data"
_EVERYWHERE = ("jobs", "allow", "strict", "max", "memory")
_FOR_ANY_INPUT = ("allow_missing", "allow_empty", "partial", "skip_corrupt")
_ALSO_FOR_WRITING = ("delimiter", "encoding", "descriptor", "message", "environment")


def _only(settings: Settings, purposes: For, keywords: Sequence[str]) -> Settings:
    given = [o for o in settings.given() if o.purpose in purposes or o.keyword in keywords]
    return Settings(**{option.keyword: getattr(settings, option.keyword) for option in given})


def of_data(settings: Settings) -> Settings:
    own = _only(settings, For.LOOKING, _EVERYWHERE)
    return own.replace(unwrap=True, schema_folder=settings.schema_folder)


def of_other_table(settings: Settings) -> Settings:
    """Beside `data`, whose names and types are what the other options speak of."""
    return _only(settings, For.CSV, (*_EVERYWHERE, *_FOR_ANY_INPUT)).replace(unwrap=True)


def of_result(settings: Settings) -> Settings:
    writing = For.FORMAT | For.COMPRESSING | For.REPLACING | For.OUTPUT_TYPE
    own = _only(settings, writing, (*_EVERYWHERE, *_ALSO_FOR_WRITING))
    return own.replace(unwrap=False, environment=own.output_schema and own.environment)


def tables_in(texts: Sequence[str], has_inputs: bool) -> dict[str, list[str]]:
    """The inputs of each --table, by its name in lower case. A name may be given several."""
    tables: dict[str, list[str]] = {}
    for text in texts:
        name, _, spec = text.partition("=")
        if not (name and spec):
            raise UsageError(f"--table cannot read '{text}'", "Write it as --table NAME=INPUT.")
        tables.setdefault(name.encode(errors="replace").lower().decode(), []).append(
            with_slashes(spec)
        )
    if has_inputs and DATA in tables:
        raise UsageError("the inputs are the table `data`", "Give --table another name.")
    return tables


def check_one_stdin(tables: dict[str, list[str]]) -> None:
    if sum(STDIO in specs for specs in tables.values()) > 1:
        raise UsageError("stdin can be only one of the tables", "Name a file for the others.")
