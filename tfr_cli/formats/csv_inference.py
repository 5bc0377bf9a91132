"""Inferring the types of CSV columns from all their cells."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from tfr_cli.errors import Place, Problem
from tfr_cli.formats.csv_cells import DECIMAL_COMMA, CsvBatch, cell_kind, json_cell
from tfr_cli.schema.inference import Shape
from tfr_cli.schema.scalars import EXACT_IN_DOUBLE, Misfit
from tfr_cli.schema.types import optional, record_of
from tfr_cli.schema.values import Schema

# Whole columns at once: cells joined by line feeds, which neither pattern lets into a cell.
_SMALL_INTEGERS = re.compile(r"(?:(?:0|-?[1-9][0-9]{0,14})\n)*+")
_PLAIN_FLOATS = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,14})\.[0-9]{4,}\n)*+")
_GROUPED = re.compile(r" *-?[1-9][0-9]{0,2}[.,][0-9]{3} *")  # 1.234, or 1,234.
_FORMATTED = re.compile(
    r"\s*[-−+(]?\s?[$€£¥₹]?\s?[-−]?(?:[1-9][0-9]{0,2}(?:[.,'’\s][0-9]{2,3})+|0|[1-9][0-9]*)"
    r"(?:[.,][0-9]+)?\s?[%$€£¥₹]?[)-]?\s*"
)
_MISSING = frozenset(
    {"na", "n/a", "#n/a", "<na>", "null", "none", "nil", "\\n", "-", "–", "—", "?"}
)
_NUMBERS = frozenset({"long", "inexact", "double", "special", "comma", "1.234", "1,234"})


class _Column:
    def __init__(self) -> None:
        self.count = 0  # Of cells that are not empty.
        self.looks: dict[str, tuple[str, int, str]] = {}  # Each with its first: path, line, cell.
        self.lists = Shape()

    def add(self, cells: Sequence[str], batch: CsvBatch) -> None:
        filled = list(filter(None, cells))
        self.count += len(filled)
        if not filled or {"string", "bytes"} <= self.looks.keys():
            return
        joined = "\n".join(filled) + "\n"
        if "string" in self.looks:
            filled = [cell for cell in filled if cell.startswith('{"base64"')]
        elif joined.count("\n") == len(filled) and (
            _SMALL_INTEGERS.fullmatch(joined) or _PLAIN_FLOATS.fullmatch(joined)
        ):
            filled = filled[:1]
        for cell in dict.fromkeys(filled):
            look = self._look(cell, batch)
            if look not in self.looks:
                self.looks[look] = (batch.places[0].path, batch.lines[cells.index(cell)], cell[:40])

    def _look(self, cell: str, batch: CsvBatch) -> str:
        kind = cell_kind(cell)
        if kind == "long" and abs(int(cell)) > EXACT_IN_DOUBLE:
            return "inexact"
        if batch.delimiter == ";" and _GROUPED.fullmatch(cell):
            return "1.234" if "." in cell else "1,234"
        if kind != "string":
            return kind
        if batch.delimiter == ";" and DECIMAL_COMMA.fullmatch(cell):
            return "comma"
        if cell[0] == "[":
            try:
                self.lists.add([json_cell(cell, batch.options.limits)])
                return "list"
            except Misfit:
                return "string"
        if cell.isspace():
            return "blank"
        if cell.strip().lower() in _MISSING:
            return "missing"
        return (
            "formatted"
            if len(cell) < 40 and _FORMATTED.fullmatch(cell) and not cell.strip().isdigit()
            else "string"
        )

    def merge(self, later: _Column) -> None:
        self.count += later.count
        self.looks = self.looks | {k: v for k, v in later.looks.items() if k not in self.looks}
        self.lists.merge(later.lists)

    def schema(self, name: str, decimal_commas: bool) -> Schema:
        looks = self.looks.keys() - {"blank"}
        if not self.looks:
            return "null"
        if looks == {"list"}:
            return self.lists.schema(f"Row_{name}")
        if looks == {"boolean"}:
            return "boolean"
        if not looks or looks == {"special"} or not looks <= _NUMBERS or self.doubt(decimal_commas):
            return "bytes" if "bytes" in looks else "string"
        return "long" if looks <= {"long", "inexact"} else "double"

    def doubt(self, decimal_commas: bool) -> tuple[str, str] | None:
        """The look of the cell that keeps a column of numbers as text, and what is wrong."""
        looks = self.looks.keys() - {"blank"}
        if not looks <= _NUMBERS | {"formatted", "missing"}:
            return None
        if "formatted" in looks:
            return "formatted", "a number with a sign, unit or separator that varies by country"
        if "missing" in looks:
            return (
                ("missing", "which may mean a missing value")
                if looks & _NUMBERS - {"special"}
                else None
            )
        if "inexact" in looks and looks - {"long", "inexact"}:
            return "inexact", "an integer that would be rounded, beside the column's floats"
        points, commas = looks & {"double", "1.234"}, looks & {"comma", "1,234"}
        if points and commas:
            return min(commas), "a number with a comma, beside others with a point"
        if points == {"1.234"} and decimal_commas:
            return "1.234", "whose point may separate thousands"
        if commas == {"1,234"} and not decimal_commas:
            return "1,234", "whose comma may separate thousands or decimals"
        return None


class CsvColumns:
    """What the columns of some CSV files hold."""

    def __init__(self) -> None:
        self.rows = 0
        self.columns: dict[str, _Column] = {}

    def add(self, batch: CsvBatch) -> None:
        self.rows += batch.count
        for name, cells in zip(batch.names, zip(*batch.cells, strict=True), strict=False):
            self.columns.setdefault(name, _Column()).add(cells, batch)

    def merge(self, later: CsvColumns) -> None:
        self.rows += later.rows
        for name, column in later.columns.items():
            self.columns.setdefault(name, _Column()).merge(column)

    def _decimal_commas(self) -> bool:
        looks = (column.looks.keys() for column in self.columns.values())
        return any("comma" in seen and "string" not in seen for seen in looks)

    def schema(self) -> Schema:
        commas, types = self._decimal_commas(), {}
        for name, column in self.columns.items():
            schema = column.schema(name, commas)
            complete = column.count == self.rows and "blank" not in column.looks
            types[name] = schema if complete else optional(schema)
        return record_of(types)

    def doubts(self) -> Iterator[Problem]:
        """A warning for each column that is text only because of how its numbers are spelled."""
        commas = self._decimal_commas()
        for name, column in self.columns.items():
            if doubt := column.doubt(commas):
                path, line, cell = column.looks[doubt[0]]
                yield Problem(
                    "text-column",
                    f"column '{name}' is read as text: line {line} has {cell!r}, {doubt[1]}",
                    "For numbers, save them plainly (1234.5) with missing ones empty. "
                    f"For text, --cast {name}=bytes ends this warning.",
                    Place(path),
                    topic=name,
                )
