"""The column options as they were typed. The code that parses them is loaded only if needed."""

from typing import NamedTuple

from tfr_cli.engine.settings import Settings


class ColumnOptions(NamedTuple):
    """In their order of effect."""

    fill_null: tuple[str, ...] = ()
    pack: tuple[str, ...] = ()
    cast: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    rename: tuple[str, ...] = ()

    @classmethod
    def of(cls, settings: Settings) -> "ColumnOptions":
        return cls(*(tuple(getattr(settings, name)) for name in cls._fields))
