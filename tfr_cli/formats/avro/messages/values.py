"""Decodes values that each hold one message, as a Kafka table's `value` does."""

from __future__ import annotations

from array import array
from itertools import chain
from typing import Any

from tfr_cli.errors import DataError, Problem, error_for
from tfr_cli.formats.avro.batch import AvroBatch
from tfr_cli.formats.avro.messages.batch import AlikeBatch, rows_of
from tfr_cli.formats.avro.messages.framing import Framing, framing_of
from tfr_cli.formats.avro.messages.in_text import message_bytes
from tfr_cli.formats.avro.messages.kinds import Kinds, unsound
from tfr_cli.formats.avro.messages.writer_schemas import WriterSchemas
from tfr_cli.formats.batch import BATCH_BYTES, Batch, Places
from tfr_cli.model.column_types import UseRows, or_use_rows
from tfr_cli.model.form_paths import changed_at
from tfr_cli.model.forms import PLAIN, Formed
from tfr_cli.model.schema import Schema
from tfr_cli.model.types import table_type
from tfr_cli.model.values import Row
from tfr_cli.native.avro.rows import avro_scan, avro_scan_blocks
from tfr_cli.native.columns.column import Column
from tfr_cli.native.columns.forms import rows_by_value, without_nulls
from tfr_cli.native.columns.kernels import take
from tfr_cli.native.columns.payloads import cut_payloads

_NOWHERE = Places("", 0)  # The step gives each problem the place of its record.


class MessageValues:
    def __init__(self, framing: Framing, writers: WriterSchemas, is_latin1: bool = False) -> None:
        """`is_latin1` tells of the file that the values come from: see `message_bytes`."""
        self.framing, self.writers, self.is_latin1 = framing, writers, is_latin1
        first, *others = writers.files(framing).values()
        self._table = writers.table or (None if others else first.schema)
        self._kinds = Kinds(framing, writers, self._table)

    def __reduce__(self) -> tuple[Any, ...]:
        return MessageValues, (self.framing, self.writers, self.is_latin1)

    def bytes_of(self, value: Row) -> bytes:
        """Raises Misfit."""
        return message_bytes(value, self.framing, self.is_latin1)

    def type(self) -> Schema | None:
        """None while each value is read in its own schema."""
        return self._table and table_type(self._table, self.writers.limits)

    def decode(self, data: bytes) -> Any:
        """Raises DataError."""
        size = self.framing.header_size
        if len(data) < size:
            raise DataError(f"a value of {len(data)} bytes is too short for {self.framing.name}")
        kind = self._kinds.learn(data[:size])
        if isinstance(kind, Problem):
            raise self._failure(kind, data)
        row = data[size:]
        if fault := avro_scan(kind.compiled.program, row, 1, BATCH_BYTES)[0]:
            raise self._failure(unsound(fault, self.writers.limits), data)
        for item in self._kinds.resolved(AlikeBatch(kind, row, 1, _NOWHERE, (0, len(row)))):
            if isinstance(item, Problem):
                raise DataError(item.message, item.hint, code="schema")
            return rows_of(item)[0]
        raise AssertionError("a row resolves or fails")

    def formed(self, payloads: Column) -> Formed:
        """The messages of each kind are read together, and then put back in their order."""
        if self.is_latin1:
            raise UseRows
        headers, rows = or_use_rows(cut_payloads(payloads, self.framing.header_size))
        groups = {key: array("Q", at) for key, at in or_use_rows(rows_by_value(headers)).items()}
        if len(groups) > 1 and self._table is None:
            raise UseRows
        batches = [
            batch
            for header, members in groups.items()
            for batch in self._resolved(header, take(rows, members) if len(groups) > 1 else rows)
        ]
        data = b"".join(batch.data for batch in batches)
        joined = AvroBatch(batches[0].compiled, data, payloads.length, _NOWHERE)
        values = or_use_rows(joined.own_columns()).table
        if _weight(values) > self.writers.limits.expansion:
            raise UseRows
        if len(groups) > 1:
            order = list(chain.from_iterable(groups.values()))
            values = take(values, sorted(range(len(order)), key=order.__getitem__))
        return Formed(values, PLAIN)

    def _resolved(self, header: bytes, rows: Column) -> list[AvroBatch]:
        kind, data = self._kinds.learn(header), rows.values or b""
        if isinstance(kind, Problem):
            raise UseRows
        bounds = array("Q", array("i", bytes(rows.offsets or b"")))
        numbers = array("Q", range(rows.length + 1))
        or_use_rows(avro_scan_blocks(kind.compiled.program, data, numbers, bounds[1:], BATCH_BYTES))
        batches = []
        for item in self._kinds.resolved(AlikeBatch(kind, data, rows.length, _NOWHERE, bounds)):
            if isinstance(item, Problem):
                raise UseRows
            batches.append(item)
        return batches

    def _failure(self, problem: Problem, data: bytes) -> Exception:
        if (other := framing_of(data)) and other != self.framing:
            hint = f"It looks like {other.name}: give --decode NAME={other.name}:SCHEMA."
            problem = problem._replace(hint=hint)
        return error_for(problem)


def stored_headers(batch: Batch, field: str, size: int) -> set[bytes] | None:
    """The first `size` bytes of each value of a field of bytes. None if the rows must tell."""
    found: set[bytes] = set()

    def look(values: Formed) -> Formed:
        if values.form is not PLAIN or values.column.type.kind != "bytes":
            raise UseRows
        headers, _ = or_use_rows(cut_payloads(or_use_rows(without_nulls(values.column)), size))
        found.update(or_use_rows(rows_by_value(headers)))
        return values

    try:
        changed_at(or_use_rows(batch.formed()), field, look, in_lists=True)
    except UseRows:
        return None
    return found


def _weight(column: Column) -> int:
    """No less than the `weight` of all its values together."""
    has_text = column.offsets is not None and not column.children
    own = column.length + (len(column.values or b"") if has_text else 0)
    return own + sum(map(_weight, column.children))
