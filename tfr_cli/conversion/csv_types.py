"""The types that a conversion reads CSV columns as."""

from __future__ import annotations

from tfr_cli.contracts.contract import AvroSchemaFile, Contract
from tfr_cli.contracts.fitting import cell_types
from tfr_cli.conversion.columns.plan import Columns
from tfr_cli.conversion.source_types import InputTypes
from tfr_cli.errors import Notices, UsageError
from tfr_cli.limits import Limits
from tfr_cli.model.types import columns_of, optional, record_of, table_type
from tfr_cli.model.values import Schema

SchemaFile = Contract | AvroSchemaFile | None


def _column_types(file: SchemaFile, limits: Limits) -> dict[str, Schema]:
    if isinstance(file, Contract):
        return cell_types(file)
    return columns_of(table_type(file.schema, limits)) if file else {}


class CsvTyping:
    """The input's schema decides, then a cast to bytes, then the output's, then inference."""

    def __init__(
        self, columns: Columns, given: SchemaFile, wanted: SchemaFile, limits: Limits
    ) -> None:
        self._columns, self._has_schema = columns, bool(given or wanted)
        self._given = _column_types(given, limits)
        before = {new: old for old, new in columns.renames.items()}
        output = {before.get(n, n): type_ for n, type_ in _column_types(wanted, limits).items()}
        made = {*columns.packs, *columns.casts}
        unread = [*columns.drops, *(n for n, kind in columns.casts.items() if kind == "bytes")]
        self._stated = (
            {name: type_ for name, type_ in output.items() if name not in made}
            | dict.fromkeys(unread, optional("bytes"))
            | self._given
        )

    def types_all(self, input: InputTypes) -> bool:
        """Whether no column is left to infer."""
        return self._has_schema and self._stated.keys() >= set(input.csv_names())

    def schema(self, input: InputTypes, notices: Notices) -> Schema:
        if "avro" in input.formats:
            raise UsageError("CSV and Avro cannot be read together", "Convert one of them first.")
        if not input.profile or not input.profile.csv.rows:
            names = dict.fromkeys([*input.csv_names(), *self._given])
            return record_of({name: self._stated.get(name, optional("string")) for name in names})
        for doubt in input.profile.csv.doubts():
            if doubt.topic not in self._stated and self._columns.uses(doubt.topic):
                notices.warn(f"{doubt}. {doubt.hint}")
        inferred = columns_of(input.profile.csv.schema())
        return record_of({name: self._stated.get(name, type_) for name, type_ in inferred.items()})
