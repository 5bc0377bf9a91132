"""What CSV and JSON lines share on their way to columns."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from tfr_cli.model.column_types import column_type
from tfr_cli.model.schema import Schema
from tfr_cli.model.types import has_defaults, is_sequence
from tfr_cli.native.columns.column import ColumnType

_has_defaults = lru_cache(64)(has_defaults)  # It is asked for each batch.


class TextTable(NamedTuple):
    """A table type, as the core's parsers need it."""

    type: ColumnType
    has_defaults: bool  # Some field, at any depth, has a default other than null.

    @classmethod
    def of(cls, schema: Schema) -> TextTable | None:
        type_ = column_type(schema)
        if not type_ or type_.kind != "record" or type_.nullable:
            return None
        if "feature_lists" in type_.names and is_sequence(schema):
            return None
        return cls(type_, _has_defaults(schema))
