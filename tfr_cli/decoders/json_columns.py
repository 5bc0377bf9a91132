"""The form of a column of JSON texts, which is taken apart only as far as a name leads."""

from __future__ import annotations

from graphlib import CycleError, TopologicalSorter

from tfr_cli.decoders.encoded import Encoded, between_nulls, nulls_put_back
from tfr_cli.model.column_types import UseRows, or_use_rows
from tfr_cli.model.forms import BYTES, Formed, Lists, sparse_fields
from tfr_cli.native.columns.column import Column, ColumnType
from tfr_cli.native.columns.forms import without_nulls
from tfr_cli.native.text.json_values import json_items, json_members

_LISTS = ColumnType("array", nullable=True, children=(BYTES,))


class JsonTexts(Encoded):
    def parts(self, column: Column) -> Formed:
        if not (found := json_members(or_use_rows(without_nulls(column)))):
            return self.elements(column, takes_bare=False)
        objects, members = found
        # Records are printed in the order of their columns, so one order must suit them all.
        keys = TopologicalSorter({at: before for at, (_, _, before) in enumerate(members)})
        try:
            fields = {members[at][0]: members[at][1] for at in keys.static_order()}
        except CycleError:
            raise UseRows from None
        records = Column(ColumnType("record", nullable=True), objects.length, objects.validity)
        records = nulls_put_back(records.with_fields(fields), column)
        return sparse_fields(records, dict.fromkeys(fields, self.for_other_rows()))

    def elements(self, column: Column, takes_bare: bool) -> Formed:
        lists = between_nulls(column, lambda texts: json_items(texts, _LISTS, takes_bare))
        return Formed(lists, Lists(self.for_other_rows()))

    def payloads(self, column: Column) -> Column | None:
        try:
            return self.decoded(column, "bytes", as_is=False)
        except UseRows:
            return None
