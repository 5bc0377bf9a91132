"""Reading a column of JSON texts, which has no null.

Each function gives None unless every text is plain, as `json_lines.py` defines that. `Rules` are
the limit on depth, and whether `{"base64": ...}` stands for bytes. Where not, it is not plain.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from tfr_cli.native import fast_path

if TYPE_CHECKING:
    from tfr_cli.native.columns.column import Column, ColumnType
    from tfr_cli.native.text.json_lines import Tally

Rules = tuple[int, bool]


@fast_path
def tally_json(texts: Column, rules: Rules) -> Tally | None:
    return None


@fast_path
def json_to_column(
    texts: Column,
    rules: Rules,
    type_: ColumnType,
    as_is: bool,
    has_defaults: bool,
    ignore_others: bool,
) -> Column | None:
    """`Latitude` in typed.h explains the flags."""
    return None


@fast_path
def respell_json(texts: Column, rules: Rules, quote_ints: bool) -> tuple[bytes, bytes] | None:
    """A line for each, as `json_line` writes its value, and their bounds as uint64."""
    return None


@fast_path
def json_members(objects: Column) -> tuple[Column, list[tuple[str, Column, list[int]]]] | None:
    """For texts that were tallied, and are objects or null: a column that is null where they are.

    Then for each key: its values' texts, with a null where it is missing, and the numbers of the
    keys that came just before it in some object.
    """
    return None


@fast_path
def json_items(arrays: Column, type_: ColumnType, takes_bare: bool) -> Column | None:
    """For texts that were tallied, and are arrays or null: lists of their items' texts.

    With `takes_bare`, any other value is a list of one.
    """
    return None
