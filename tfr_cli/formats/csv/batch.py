"""Records as rows of CSV text, which are split and parsed only as far as their use needs."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property, partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Self

from tfr_cli.errors import Problem, TfrError
from tfr_cli.formats.base import ReadOptions
from tfr_cli.formats.batch import CellParsers, PackedBatch, RowBatch
from tfr_cli.formats.csv.cells import NumberParser, Parse, cell_parser, gives_doubles, parsed_column
from tfr_cli.formats.csv.dialect import NumberStyle
from tfr_cli.formats.csv.numbers import EITHER_DECIMAL, plain_number
from tfr_cli.formats.csv.rows import Syntax
from tfr_cli.formats.doubles import double_changes, double_loss
from tfr_cli.formats.lines import LineNumber
from tfr_cli.formats.row_mapping import map_rows
from tfr_cli.model.scalars import Misfit, spelled
from tfr_cli.model.schema import Schema
from tfr_cli.model.types import columns_of, record_of
from tfr_cli.model.values import Row
from tfr_cli.native.text.csv_rows import COMMA, POINT, POINT_OR_COMMA, Signs, csv_to_columns

if TYPE_CHECKING:
    from tfr_cli.formats.column_batch import ColumnBatch
    from tfr_cli.formats.csv.inference import CsvColumns

Cells = list[list[str]]
_UNGROUPED = re.compile(r"[0-9.eE+-]*")


class CsvFile:
    """What all the batches of a file share."""

    def __init__(
        self,
        names: Sequence[str],
        syntax: Syntax,
        options: ReadOptions,
        shown: Mapping[str, NumberStyle],
    ) -> None:
        """`shown` has the styles of the numbers in its first rows."""
        self.names, self.syntax, self.options, self.shown = names, syntax, options, shown
        codes = (ord(sign) if sign else -1 for sign in syntax[:3])
        nulls = tuple(word.encode(errors="surrogatepass") for word in options.dialect.nulls)
        self.signs = Signs(next(codes), next(codes), next(codes), syntax.spaced, nulls)
        self._typed: CsvFile | None = None

    def typed_as(self, schema: Schema) -> CsvFile:
        """The last is kept, with its parsers, since each batch asks for the same."""
        typed = self._typed
        if typed is None or typed.options.schema is not schema:
            options = self.options._replace(schema=schema)
            typed = self._typed = CsvFile(self.names, self.syntax, options, self.shown)
        return typed

    @cached_property
    def schema(self) -> Schema | None:
        """Of its columns in their order, if each has a type."""
        types = columns_of(self.options.schema or "null")
        if list(types) == list(self.names):
            return self.options.schema
        known = types.keys() >= set(self.names)
        return record_of({name: types[name] for name in self.names}) if known else None

    @cached_property
    def styles(self) -> dict[str, NumberStyle]:
        dialect = self.options.dialect
        styles = dict.fromkeys(self.names, dialect.numbers)
        if not any(dialect.numbers):
            usual = EITHER_DECIMAL if self.syntax.delimiter == ";" else NumberStyle()
            styles = {name: self.shown.get(name, usual) for name in self.names}
        return styles | dict(dialect.column_numbers)

    def parser(self, name: str, schema: Schema | None) -> Parse:
        return cell_parser(schema, self.styles[name], self.options.limits)

    @cached_property
    def parsers(self) -> list[Parse]:
        types = columns_of(self.options.schema or "null")
        return [self.parser(name, types.get(name)) for name in self.names]

    @cached_property
    def decimal_signs(self) -> bytes:
        """For each column, as `csv_to_columns` takes them."""
        signs = (p.style.decimal if isinstance(p, NumberParser) else "" for p in self.parsers)
        return bytes({",": COMMA, ".,": POINT_OR_COMMA}.get(sign, POINT) for sign in signs)


class CsvBatch(PackedBatch):
    """Sound rows, each with its line ending. They are typed by `options.schema`, or by looks."""

    file: CsvFile
    # For a batch that is a reader's, or was taken from one: where the reader began, and the line
    # on which each row starts, counted from there.
    origin: LineNumber
    lines: Sequence[int]

    @property
    def names(self) -> Sequence[str]:
        return self.file.names

    def line_number(self, row: int) -> LineNumber:
        return self.origin._replace(number=self.lines[row])

    def take(self, rows: Sequence[int]) -> Self:
        taken = super().take(rows)
        if taken is not self and len(self.lines) == self.count:
            taken.lines = [self.lines[row] for row in rows]
        return taken

    def _rebased(self, rows: range) -> Sequence[int]:
        bounds = self.offsets()[rows.start : rows.stop + 1]
        return array("Q", map(bounds[0].__rsub__, bounds))

    def find_offsets(self) -> Sequence[int]:
        raise TypeError("rows of CSV always come with their offsets")

    def same_form(self, other: PackedBatch) -> bool:
        if not isinstance(other, CsvBatch):
            return False
        ours, theirs = self.file, other.file
        alike = ours.signs == theirs.signs and ours.options.schema == theirs.options.schema
        return alike and ours.names == theirs.names and ours.styles == theirs.styles

    @property
    def cell_names(self) -> Sequence[str]:
        return self.names

    def infer_cells(self, found: CsvColumns | None) -> CsvColumns:
        from tfr_cli.formats.csv.inference import CsvColumns

        found = found or CsvColumns()
        found.add(self)
        return found

    def decode_leniently(self, parser_of: CellParsers) -> Iterator[RowBatch | Problem]:
        parsers = {name: parser_of(name, partial(self.file.parser, name)) for name in self.names}

        def value(name: str, cell: str) -> Row:
            try:
                return parsers[name](cell) if cell else None
            except Misfit:
                return None if cell.isspace() else self.file.parser(name, None)(cell)

        rows = [
            dict(zip(self.names, map(value, self.names, row), strict=True)) for row in self.cells()
        ]
        yield RowBatch(rows, self.places, self.size)

    def typed_as(self, schema: Schema) -> Self:
        other = copy(self)
        other.file = self.file.typed_as(schema)
        return other

    def packed_with(self, fields: dict[str, Row], schema: Schema) -> Self:
        """The rows stay text, so that they can still be written as they were spelled."""
        file = self.file
        cells = {name: "" if v is None else spelled(v).decode() for name, v in fields.items()}
        schema = record_of(columns_of(file.options.schema or "null") | columns_of(schema))
        added = list(cells.values())
        syntax = Syntax(file.syntax.delimiter, '"', "", spaced=False)
        rows = [syntax.line(row + added).encode() for row in self.cells()]
        offsets = array("Q", accumulate(map(len, rows), initial=0))
        other = self.repacked(b"".join(rows), self.count, self.places, offsets)
        styles = {**file.styles, **dict.fromkeys(cells, NumberStyle())}
        dialect = file.options.dialect._replace(
            quote=None, escape="", nulls=frozenset(), column_numbers=tuple(styles.items())
        )
        options = file.options._replace(schema=schema, dialect=dialect)
        other.file = CsvFile([*file.names, *cells], syntax, options, {})
        return other

    def cells(self) -> Cells:
        """A null is an empty cell."""
        lines = map(bytes.decode, bytes(self.data).splitlines(keepends=True))
        width, nulls = len(self.names), self.file.options.dialect.nulls
        rows = [row[:width] or [""] for row in self.file.syntax.rows(lines) if row or width == 1]
        return [["" if cell in nulls else cell for cell in row] for row in rows] if nulls else rows

    def stored_bounds(self) -> tuple[array[int], int]:
        texts = map(str.encode, map(self.file.syntax.delimiter.join, self.cells()))
        return array("Q", accumulate(map(len, texts), initial=0)), 0

    def check(self) -> Iterator[Problem]:
        """A cell that goes by its looks cannot be wrong."""
        return super().check() if self.file.options.schema else iter(())

    def columns(self, schema: Schema, ignore_others: bool = False) -> ColumnBatch | None:
        own = self._columns(as_is=False)
        return own and own.columns(schema, ignore_others)

    def own_columns(
        self, untyped_as: Schema | None = None, ignore_others: bool = False
    ) -> ColumnBatch | None:
        return self._columns(as_is=True)

    def _columns(self, as_is: bool) -> ColumnBatch | None:
        from tfr_cli.formats.column_batch import ColumnBatch
        from tfr_cli.formats.text_columns import TextTable

        file = self.file
        if not file.schema or not (wanted := TextTable.of(file.schema)):
            return None
        depth = file.options.limits.depth
        table = csv_to_columns(
            self.data,
            file.signs,
            file.decimal_signs,
            wanted.type,
            as_is,
            wanted.has_defaults,
            depth,
        )
        return table and ColumnBatch(table, self.places, self.size, file.schema)

    def decode(self, exact: bool = False) -> Iterator[RowBatch | Problem]:
        parsers, cells = self.file.parsers, self.cells()
        try:
            columns = list(map(parsed_column, parsers, zip(*cells, strict=True)))
        except (Misfit, TfrError):
            return self._row_by_row(parsers, cells)
        rows = [dict(zip(self.names, row)) for row in zip(*columns, strict=True)]  # noqa: B905
        losses = self._losses(parsers, cells, columns)
        return iter([*losses, RowBatch(rows, self.places, self.size)])

    def _losses(
        self, parsers: list[Parse], cells: Cells, columns: list[list[Any]]
    ) -> Iterator[Problem]:
        for at, (name, parse) in enumerate(zip(self.names, parsers, strict=True)):
            if not gives_doubles(parse):
                continue
            texts = [row[at] for row in cells]
            if parse.style.decimal == "," or not _UNGROUPED.fullmatch("".join(texts)):
                texts = [plain_number(text, parse.style) or text for text in texts]
            changed = [
                row
                for row, number in enumerate(columns[at])
                if number is not None and double_changes(texts[row], number)
            ]
            if changed:
                hint = f"To keep every digit, use --cast {name}=bytes."
                first = changed[0]
                yield double_loss(name, texts[first], self.places[first], len(changed), hint)

    def _row_by_row(self, parsers: list[Parse], cells: Cells) -> Iterator[RowBatch | Problem]:
        columns: list[list[Row]] = [[] for _ in parsers]
        texts = RowBatch(list(cells), self.places, self.size)
        items = list(map_rows(texts, lambda row: self._row(parsers, row)))
        for item in items:
            rows = [{}] if isinstance(item, Problem) else item.rows
            for name, column in zip(self.names, columns, strict=True):
                column += [row.get(name) for row in rows]
        yield from self._losses(parsers, cells, columns)
        yield from items

    def _row(self, parsers: list[Parse], cells: list[str]) -> Row:
        row = {}
        for name, parse, cell in zip(self.names, parsers, cells, strict=True):
            try:
                row[name] = parse(cell) if cell else None
            except Misfit as misfit:
                if not cell.isspace():
                    raise misfit.within(name) from None
                row[name] = None
        return row
