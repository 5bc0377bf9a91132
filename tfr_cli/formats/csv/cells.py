"""Reading the text of CSV cells as values."""

from __future__ import annotations

import math
import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from itertools import accumulate
from typing import Any, Self

from tfr_cli.errors import Problem, TfrError
from tfr_cli.formats.base import ReadOptions
from tfr_cli.formats.batch import Batch, Places, RowBatch
from tfr_cli.formats.doubles import double_changes, double_loss
from tfr_cli.formats.row_mapping import map_rows
from tfr_cli.limits import Limits
from tfr_cli.model.scalars import Misfit, base64_bytes, not_a
from tfr_cli.model.types import branches, columns_of, kind_of
from tfr_cli.model.values import Row, Schema

# A leading zero or a plus sign makes an integer text: a postcode, or a phone number.
INTEGER = re.compile(r" *(?:0|-?[1-9][0-9]{0,18}) *")
NUMBER = re.compile(
    r" *(?:-?|\+(?=[0-9]*\.))(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)? *"
)
SPECIAL = re.compile(r" *[+-]?(?:nan|inf|infinity) *", re.IGNORECASE)
DECIMAL_COMMA = re.compile(r" *-?(?:0|[1-9][0-9]*),[0-9]+(?:[eE][+-]?[0-9]+)? *")
BOOLEANS = {"true": True, "false": False}
_LOOSE_INTEGER = re.compile(r"\s*[+-]?[0-9]{1,400}\s*")
_PLAIN_DIGITS = re.compile(r"(?:[0-9.-]++|e-)*+")
_HINT = "Correct the cell, or give the column another type in the schema."
Parse = Callable[[str], Row]


def cell_kind(cell: str) -> str:
    """What a cell that is not empty looks like: a type, or `special` for NaN and infinity."""
    if INTEGER.fullmatch(cell):
        return "long" if -(2**63) <= int(cell) < 2**63 else "string"
    if NUMBER.fullmatch(cell):
        is_long_id = len(cell) > 19 and _LOOSE_INTEGER.fullmatch(cell)
        return "string" if is_long_id or math.isinf(float(cell)) else "double"
    if SPECIAL.fullmatch(cell):
        return "special"
    if cell.strip().lower() in BOOLEANS:
        return "boolean"
    return "string" if isinstance(_blob(cell), str) else "bytes"


def json_cell(cell: str, limits: Limits) -> Row:
    from tfr_cli.decoders.json_text import parse_json

    def with_bytes(value: Row) -> Row:
        if isinstance(value, list):
            return [with_bytes(item) for item in value]
        return value if (data := base64_bytes(value)) is None else data

    try:
        return with_bytes(parse_json(cell, limits))
    except ValueError:
        raise not_a("a JSON list or object", cell, _HINT) from None


def _integer(cell: str) -> Row:
    if _LOOSE_INTEGER.fullmatch(cell):
        return int(cell)
    if NUMBER.fullmatch(cell) and float(cell).is_integer() and abs(float(cell)) < 2**53:
        return int(float(cell))
    if cell.strip().lower() in BOOLEANS:
        return int(_boolean(cell))
    raise not_a("an integer", cell, _HINT)


def _float(cell: str) -> float:
    try:
        number = float(cell)
    except ValueError:
        raise not_a("a number", cell, _HINT) from None
    if "_" in cell or (math.isinf(number) and not SPECIAL.fullmatch(cell)):
        raise not_a("a number that fits a float", cell, _HINT)
    return number


def _float_with_comma(cell: str) -> float:
    return _float(cell.replace(",", ".") if DECIMAL_COMMA.fullmatch(cell) else cell)


def _boolean(cell: str) -> bool:
    value = {**BOOLEANS, "1": True, "0": False}.get(cell.strip().lower())
    if value is None:
        raise not_a("true or false", cell, _HINT)
    return value


def _blob(cell: str) -> str | bytes:
    if cell.startswith('{"base64":"') and cell.endswith('"}'):
        data = base64_bytes({"base64": cell[11:-2]})
        return cell if data is None else data
    return cell


_PARSERS: dict[str, Parse] = {
    **dict.fromkeys(("int", "long", "integer"), _integer),
    **dict.fromkeys(("float", "double"), _float),
    **dict.fromkeys(("bytes", "fixed"), _blob),
    "boolean": _boolean,
}


def _by_its_looks(cell: str) -> Row:
    return _PARSERS.get(cell_kind(cell), str)(cell)


def _column(parse: Parse, cells: Sequence[str]) -> list[Row]:
    """Where the cells are plain numbers, Python's own parsers need no checks around them."""
    quick = int if parse is _integer else float if parse is _float else None
    if quick and _PLAIN_DIGITS.fullmatch("".join(cells)) and max(map(len, cells)) < 100:
        with suppress(ValueError):
            return [quick(cell) if cell else None for cell in cells]
    return [parse(cell) if cell else None for cell in cells]


class CsvBatch(Batch):
    """Rows of text. They are typed by `options.schema`; without one, each cell by its looks."""

    def __init__(
        self,
        names: list[str],
        cells: list[list[str]],
        lines: list[int],
        places: Places,
        size: int,
        delimiter: str,
        options: ReadOptions,
    ) -> None:
        self.names, self.cells, self.lines, self.places = names, cells, lines, places
        self.size, self.count = size, len(cells)
        self.delimiter, self.options = delimiter, options

    def take(self, rows: Sequence[int]) -> Self:
        taken = copy(self)
        taken.cells = [self.cells[row] for row in rows]
        taken.lines = [self.lines[row] for row in rows]
        taken.places, taken.count = self.places.take(rows), len(rows)
        taken.size = self.size * len(rows) // max(self.count, 1)
        return taken

    def as_cells(self) -> Self:
        return self

    def stored_bounds(self) -> tuple[array[int], int]:
        texts = map(str.encode, map(self.delimiter.join, self.cells))
        return array("Q", accumulate(map(len, texts), initial=0)), 0

    def decode(self, exact: bool = False) -> Iterator[RowBatch | Problem]:
        types = columns_of(self.options.schema or "null")
        parsers = [self.parser(types.get(name)) for name in self.names]
        try:
            columns = list(map(_column, parsers, zip(*self.cells, strict=True)))
        except (Misfit, TfrError):
            return self._row_by_row(parsers)
        rows = [dict(zip(self.names, row)) for row in zip(*columns, strict=True)]  # noqa: B905
        return iter([RowBatch(rows, self.places, self.size), *self._losses(parsers, columns)])

    def _losses(self, parsers: list[Parse], columns: list[list[Any]]) -> Iterator[Problem]:
        for at, (name, parse) in enumerate(zip(self.names, parsers, strict=True)):
            if parse not in (_float, _float_with_comma):
                continue
            texts = [cells[at].replace(",", ".") for cells in self.cells]
            changed = [
                row
                for row, number in enumerate(columns[at])
                if number is not None and double_changes(texts[row], number)
            ]
            if changed:
                hint = f"To keep every digit, use --cast {name}=bytes."
                first = changed[0]
                yield double_loss(name, texts[first], self.places[first], len(changed), hint)

    def _row_by_row(self, parsers: list[Parse]) -> Iterator[RowBatch | Problem]:
        columns: list[list[Row]] = [[] for _ in parsers]
        cells = RowBatch(self.cells, self.places, self.size)
        for item in map_rows(cells, lambda row: self._row(parsers, row)):
            yield item
            rows = [{}] if isinstance(item, Problem) else item.rows
            for name, column in zip(self.names, columns, strict=True):
                column += [row.get(name) for row in rows]
        yield from self._losses(parsers, columns)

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

    def parser(self, schema: Schema | None) -> Parse:
        choices = branches(schema or "null")
        if len(choices) != 1:
            return _by_its_looks
        kind, limits = kind_of(choices[0]), self.options.limits
        if kind in ("record", "map"):
            return lambda cell: json_cell(cell, limits)
        if kind == "array":
            bare = self.parser(choices[0]["items"])
            return lambda cell: json_cell(cell, limits) if cell[0] == "[" else [bare(cell)]
        if kind in ("float", "double") and self.delimiter == ";":
            return _float_with_comma
        return _PARSERS.get(kind, str)
