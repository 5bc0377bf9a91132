"""The stages that give records a type: the source's, or the one that the output needs."""

from typing import NamedTuple

from tfr_cli.conversion.column_work import ColumnWork, Likeness, UseRows, or_use_rows
from tfr_cli.model.conform_columns import conformed, has_defaults
from tfr_cli.model.scalars import Changes, Convert
from tfr_cli.model.values import Schema
from tfr_cli.native.columns.column import Column


class Conform(NamedTuple):
    schema: Schema
    lenient: bool

    def changer(self, changes: Changes) -> Convert:
        from tfr_cli.model.conform import conformer

        return conformer(self.schema, changes, self.lenient)

    def on_columns(self, table: Column, work: ColumnWork) -> Column:
        if work.likeness < Likeness.EXACT and has_defaults(self.schema):
            raise UseRows  # A null may stand for a missing field, which would take its default.
        work.are_examples = False
        return or_use_rows(conformed(table, self.schema))


class Decode:
    """Changes nothing, but keeps Examples from being copied with kinds that are not the type's."""

    def changer(self, changes: Changes) -> Convert:
        return lambda row: row

    def on_columns(self, table: Column, work: ColumnWork) -> Column:
        raise UseRows


class Wrap(NamedTuple):
    """Puts a record that is not an object into a column."""

    column: str

    def changer(self, changes: Changes) -> Convert:
        return lambda row: {self.column: row}

    def on_columns(self, table: Column, work: ColumnWork) -> Column:
        raise UseRows
