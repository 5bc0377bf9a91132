"""The column options. `columns_plan` parses them, and is loaded only when there are any."""

from typing import NamedTuple


class ColumnOptions(NamedTuple):
    """The options as they were typed, in their order of effect."""

    fill_null: tuple[str, ...] = ()
    pack: tuple[str, ...] = ()
    cast: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    rename: tuple[str, ...] = ()
