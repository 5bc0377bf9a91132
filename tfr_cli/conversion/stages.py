"""A stage changes records. It can do so to rows, and often to a whole batch of columns."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from tfr_cli.conversion.column_work import ColumnWork
from tfr_cli.conversion.list_lengths import ListLengths
from tfr_cli.model.scalars import Changes, Convert
from tfr_cli.model.values import Schema
from tfr_cli.native.columns.column import Column


class Stage(Protocol):
    def changer(self, changes: Changes) -> Convert:
        """The function for one batch's rows. It raises Misfit, and never changes its argument."""

    def on_columns(self, table: Column, work: ColumnWork) -> Column:
        """The same change to a table. It raises UseRows at anything that it cannot match."""


class Staged(NamedTuple):
    """The stages so far, and what is known of the records that come out of them."""

    schema: Schema | None = None  # None: unknown.
    stages: tuple[Stage, ...] = ()
    lengths: Mapping[str, ListLengths] = {}
    is_fitted: bool = False  # The first stage fits the source to its contract.

    def then(self, stage: Stage, schema: Schema | None) -> "Staged":
        return self._replace(schema=schema, stages=(*self.stages, stage))
