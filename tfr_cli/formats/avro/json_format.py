"""avro-json: rows in Avro's own JSON encoding, one on each line, with no schema in the file.

fastavro's reader of this encoding takes 1.5 for a long, and fails on recursive types and on maps
of nested records. Its writer guesses each union's branch. So both ways go by the binary rows.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cached_property

from tfr_cli.decoders.json_text import parse_json
from tfr_cli.errors import DataError, Place, Problem, UsageError
from tfr_cli.formats.avro.batch import AvroBatch, CompiledSchema, encode_each
from tfr_cli.formats.avro.branches import with_wrapped_branches
from tfr_cli.formats.avro.writer import RowWriter
from tfr_cli.formats.base import OpenInput, Reader, ReadOptions, Span
from tfr_cli.formats.batch import BATCH_BYTES, Batch, Item, LineBatch, RowBatch
from tfr_cli.formats.lines import Lines, read_lines, wrong_encoding
from tfr_cli.formats.terminal import escaped_lines
from tfr_cli.model.avro_schema.documents import to_avro
from tfr_cli.model.avro_schema.graph import AvroType
from tfr_cli.model.avro_schema.json_values import binary_of
from tfr_cli.model.scalars import Changes
from tfr_cli.model.values import Row
from tfr_cli.native.avro import program as avro
from tfr_cli.native.avro.program import Program
from tfr_cli.native.avro.rows import avro_rows, avro_scan


class AvroJsonReader(Reader):
    def __init__(self, source: OpenInput, options: ReadOptions) -> None:
        super().__init__(source, options)
        if options.schema is None:
            raise UsageError(
                "avro-json can be read only with the Avro schema that it was written with",
                "Give --schema FILE.avsc.",
                Place(source.input.path),
            )
        self.schema = options.schema
        self._compiled = CompiledSchema(to_avro(options.schema), options.limits)

    def batches(self, span: Span) -> Iterator[Item]:
        for lines in read_lines(self.source, self.options):
            if isinstance(lines, Problem):
                yield lines
            else:
                self.position += lines.size
                self.next_record += len(lines.texts)
                yield from self._encoded(lines)

    def _encoded(self, lines: Lines) -> Iterator[Item]:
        changes, texts = Changes(), RowBatch(list(lines.texts), lines.places, lines.size)

        def encode(_: Row) -> bytes:
            return self._row(lines.texts[changes.row], f"line {lines.numbers[changes.row]}")

        return encode_each(texts, encode, changes, self._compiled)

    def _row(self, text: bytes, line: str) -> bytes:
        limits = self.options.limits
        try:  # The name of a union's branch adds a level.
            value = parse_json(text.decode(), limits._replace(depth=2 * limits.depth + 1))
        except UnicodeDecodeError:
            raise wrong_encoding(self.options.encoding, line) from None
        except ValueError as error:
            hint = "Put each record on one line, as avro-tools' tojson does without --pretty."
            raise DataError(f"{line} is not valid JSON: {error}", hint) from None
        try:
            row = binary_of(self._compiled.parsed.root, value)
        except RecursionError:
            raise limits.exceeded("depth", "the nesting of a row") from None
        except ValueError as error:
            hint = "Check that --schema is the writer's. For plain JSON, give --from jsonl."
            raise DataError(f"{line}: {error}", hint) from None
        fault = avro_scan(self._compiled.program, row, 1, BATCH_BYTES)[0]
        if fault == avro.TOO_DEEP:
            raise limits.exceeded("depth", "the nesting of a row")
        if fault:
            raise limits.exceeded("expansion", "the number of values that take no bytes")
        return row


class AvroJsonWriter(RowWriter):
    def encode(self, batch: Batch) -> Iterator[Item]:
        lines = (
            self._lines(item) if isinstance(item, AvroBatch) else item
            for item in super().encode(batch)
        )
        return escaped_lines(lines) if self.options.on_terminal else lines

    def _lines(self, batch: AvroBatch) -> Item:
        rows = avro_rows(self._program, batch.data, batch.count, False, lambda _, stored: stored)
        try:
            return LineBatch.of(list(map(_line, rows)), batch.places)
        except RecursionError:
            error = self.compiled.limits.exceeded("depth", "the nesting of a row", batch.places[0])
            return error.problem

    @cached_property
    def _program(self) -> Program:
        """Reads the binary rows as the values of their JSON: as stored, and under Avro's names."""
        parsed, program = self.compiled.parsed, self.compiled.program
        nodes = tuple(
            node._replace(
                logical=avro.PLAIN, names=tuple(field.name for field in type_.fields) or node.names
            )
            for node, type_ in zip(program.nodes, parsed.types, strict=True)
        )
        return with_wrapped_branches(parsed, program._replace(nodes=nodes), _not_null, avro.PLAIN)


def _not_null(union: AvroType) -> list[int]:
    return [at for at, branch in enumerate(union.children) if branch.kind != "null"]


def _line(value: Row) -> bytes:
    try:
        text = _STRICT.encode(value)
    except ValueError:  # NaN and the infinities are written as text.
        text = _STRICT.encode(json.loads(json.dumps(value, default=_as_text), parse_constant=str))
    return text.encode() + b"\n"


def _as_text(data: bytes) -> str:
    return data.decode("latin-1")


_STRICT = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_as_text
)
READER, WRITER = AvroJsonReader, AvroJsonWriter
