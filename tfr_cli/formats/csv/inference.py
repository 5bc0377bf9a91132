"""Inferring the types of CSV columns from all their cells."""

from __future__ import annotations

import re
import shlex
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from tfr_cli.errors import Place, Problem
from tfr_cli.formats.csv.cells import cell_kind, json_cell
from tfr_cli.formats.csv.dialect import NumberStyle
from tfr_cli.formats.csv.footer import is_total_label
from tfr_cli.formats.csv.numbers import doubtful_sign, in_ascii, is_missing, style_of
from tfr_cli.formats.lines import LineNumber
from tfr_cli.model.inference import Shape, shape_of
from tfr_cli.model.scalars import EXACT_IN_DOUBLE, Misfit
from tfr_cli.model.schema import Schema
from tfr_cli.model.types import optional, record_of
from tfr_cli.native.text.csv_rows import Sample, sample_csv_cells
from tfr_cli.native.text.json_lines import Tally

if TYPE_CHECKING:
    from tfr_cli.formats.csv.batch import CsvBatch, CsvFile

# A whole column of small integers at once, joined by line feeds.
_ALIKE = re.compile(r"(?:(?:0|-?[1-9][0-9]{0,14})\n)++")
_FRACTION = re.compile(r"-?[0-9]+[.,]([0-9]{1,15})")
_BARE_EXPONENT = re.compile(r" *-?([0-9]+)([eE])([0-9]+) *")
_FORMATTED = re.compile(  # With a currency, a percent sign, grouped or wide digits, or brackets.
    r"\s*[-−+(]?\s?[$€£¥₹]?\s?[-−]?"
    r"(?:(?!0)\d{1,3}(?:,\d\d)*([.,'’\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?|\d+(?:[.,]\d+)?)"
    r"\s?[%$€£¥₹]?[)-]?\s*"
)
# Digits that are rightly text: 02134, or the list 1,4,7.
_CODE = re.compile(r"\s*[+-]?[0-9]+(?:\.[0-9]+|(?:,[0-9]+){2,})?\s*")
_FEW_WORDS = 2  # So many distinct texts among numbers are likely a slip, such as a row of totals.
_FIRST_ROWS = 64  # Enough to tell most columns of text, whose other cells then need no look.
_HIVE_NULL = "\\N"  # Unlike NA or None, it is seldom meant as text.
_MOST_GROUPED_SIGNS = 19  # Of a whole number with grouped digits that a double surely holds.

# A number's look is its type, or else an example of its spelling.
_POINTS = frozenset({"double", "1,234.5", "1,234,567"})
_COMMAS = frozenset({"1,5", "1.234,5"})
_WHOLE = frozenset({"long", "inexact", "1,234,567", "1.234.567", "1'234"})
_EXPONENTS = frozenset({"1e5", "12E3"})
_NUMBERS = _POINTS | _COMMAS | _WHOLE | _EXPONENTS | {"special", "1.234", "1,234", '"1,5"'}
_PLAIN = _EXPONENTS | {"long", "inexact", "double", "special", "1.234"}
_NULLS = frozenset({"blank", "missing", "hive-null"})

_GIVE_DECIMAL = "For numbers, name the decimal sign with --decimal, or the other with --thousands."
_SAVE_PLAINLY = "For numbers, save them plainly (1234.5)."
_DOUBTS = {  # What is in doubt about a cell of this look, and what would make it a number.
    "formatted": ("a number with a currency, unit or sign that varies by country", _SAVE_PLAINLY),
    "1 234": ("whose space may separate thousands", "If it does, give --thousands ' '."),
    "hive-null": ("which may mean a missing value", "If it does, give --null {cell}."),
    "string": ("among cells that are mostly numbers", "If it means none, give --null {cell}."),
    "inexact": ("an integer that a double would round, beside fractions", ""),
    "1e5": ("which may be a code or a number", "For numbers, give --cast {name}=float."),
    "1.234": ("whose point may separate thousands or decimals", _GIVE_DECIMAL),
    "1,234": ("whose comma may separate thousands or decimals", _GIVE_DECIMAL),
    "1.234.567": ("whose points may separate thousands", _GIVE_DECIMAL),
    '"1,5"': ("which may be one number or two", "For a number, give --decimal ','."),
    **dict.fromkeys(_POINTS | _COMMAS, ("though the decimal sign is another", _SAVE_PLAINLY)),
}


class _Cell(NamedTuple):
    path: str
    line: LineNumber
    text: str


class _Reading(NamedTuple):
    """How a column of numbers is read; or the look of the cell that keeps it as text."""

    kind: Schema | None = None
    style: NumberStyle = NumberStyle()
    doubt: str | None = None


def _look(cell: str, file: CsvFile) -> str:
    """A finer `cell_kind`, which tells apart the ways in which text can resemble a number."""
    if (plain := in_ascii(cell)) != cell and style_of(plain):
        return _look(plain, file)
    kind = cell_kind(cell)
    if kind == "long":
        return "inexact" if abs(int(cell)) > EXACT_IN_DOUBLE else kind
    if sign := doubtful_sign(cell):
        return f"1{sign}234"
    if kind in ("double", "string") and (parts := _BARE_EXPONENT.fullmatch(cell)):
        is_scientific = len(parts[1]) == 1 and not parts[3].startswith("0")
        return "code" if kind == "string" else "1e5" if is_scientific or parts[2] == "e" else "12E3"
    if kind != "string":
        return kind
    if (style := style_of(cell)) and any(style) and len(cell) < 100:
        return _styled_look(cell, style, file)
    if cell.isspace():
        return "blank"
    if is_missing(cell):
        return "hive-null" if cell == _HIVE_NULL else "missing"
    if _CODE.fullmatch(cell):
        return "code"
    return "formatted" if len(cell) < 40 and _FORMATTED.fullmatch(cell) else "string"


def _styled_look(cell: str, style: NumberStyle, file: CsvFile) -> str:
    stated = file.options.dialect.numbers
    if style.thousands == "_" != stated.thousands:
        return "code"
    if style.decimal and style.decimal in cell:
        if style.thousands:
            return "1,234.5" if style.decimal == "." else "1.234,5"
        # Whoever separates cells by commas seldom writes decimals with them.
        return '"1,5"' if file.syntax.delimiter == "," and not stated.decimal else "1,5"
    if len(cell.strip()) > _MOST_GROUPED_SIGNS:
        return "formatted"
    if style.thousands == " " != stated.thousands:
        return "1 234"
    return {",": "1,234,567", ".": "1.234.567"}.get(style.thousands, "1'234")


class _Column:
    def __init__(self) -> None:
        self.count = 0  # Of cells that are not empty.
        self.looks: dict[str, _Cell] = {}  # The first of each.
        self.fractions: dict[tuple[int, bool], _Cell] = {}  # By length, and whether it ends in 0.
        self.lists = Shape()
        self.words: Counter[str] = Counter()  # Cells of plain text, while there are few.

    @property
    def is_text(self) -> bool:
        return len(self.words) > _FEW_WORDS or "code" in self.looks

    @property
    def fraction_bits(self) -> int:
        return sum(1 << 2 * length + ends_in_zero for length, ends_in_zero in self.fractions)

    def add(self, cells: Sequence[str], batch: CsvBatch) -> None:
        filled = list(filter(None, cells))
        self.count += len(filled)
        joined = "\n".join(filled) + "\n"
        if joined.count("\n") == len(filled) and _ALIKE.fullmatch(joined):
            filled = filled[:1]
        for cell, count in Counter(filled).items():
            self._add_cell(cell, count, partial(cells.index, cell), batch)

    def add_samples(
        self, filled: int, samples: list[Sample], lists: Tally | None, batch: CsvBatch
    ) -> None:
        """As `add`, from the few cells that the core has picked."""
        self.count += filled
        for cell, count, row in samples:
            self._add_cell(cell, count, partial(int, row), batch)
        if lists:
            self.lists.merge(shape_of(lists))

    def _add_cell(self, cell: str, count: int, row: Callable[[], int], batch: CsvBatch) -> None:
        if self.is_text and not cell.startswith('{"base64"') and cell != _HIVE_NULL:
            return

        def placed() -> _Cell:
            return _Cell(batch.places[row()].path, batch.line_number(row()), cell[:40])

        look = "list" if self._add_list(cell, batch) else _look(cell, batch.file)
        if look == "string":
            self.words[cell[:40]] += count
        if look not in self.looks:
            self.looks[look] = placed()
        parts = _FRACTION.fullmatch(cell) if look in _NUMBERS else None
        if parts and (fraction := (len(parts[1]), cell.endswith("0"))) not in self.fractions:
            self.fractions[fraction] = placed()

    def _add_list(self, cell: str, batch: CsvBatch) -> bool:
        if cell[0] == "[":
            with suppress(Misfit):
                self.lists.add([json_cell(cell, batch.file.options.limits)])
                return True
        return False

    def merge(self, later: _Column) -> None:
        self.count += later.count
        self.looks = self.looks | {k: v for k, v in later.looks.items() if k not in self.looks}
        self.fractions = later.fractions | self.fractions
        self.lists.merge(later.lists)
        if not self.is_text:
            self.words += later.words

    def schema(self, name: str, reading: _Reading) -> Schema:
        if not self.looks:
            return "null"
        if self.looks.keys() - {"blank"} == {"list"}:
            return self.lists.schema(f"Row_{name}")
        return reading.kind or ("bytes" if "bytes" in self.looks else "string")

    def decimal_signs(self) -> set[str]:
        """Those that its numbers leave in no doubt."""
        looks = self.looks.keys() - _NULLS
        signs = {".": _POINTS, ",": _COMMAS} if looks <= _NUMBERS else {}
        return {sign for sign, sure in signs.items() if looks & sure}

    def reading(self, stated: NumberStyle, signs_of_all: set[str]) -> _Reading:
        """`signs_of_all` has the decimal signs of all the columns."""
        looks = self.looks.keys() - _NULLS
        if looks == {"boolean"}:
            return _Reading("boolean")
        if not self.is_text and looks - {"special"} and looks <= _NUMBERS | _DOUBTS.keys():
            reading = self._as_numbers(looks, stated, signs_of_all)
            if reading.kind or reading.doubt:
                return reading
        return _Reading(doubt="hive-null" if "hive-null" in self.looks else None)

    def _as_numbers(self, looks: set[str], stated: NumberStyle, signs: set[str]) -> _Reading:
        if "string" in looks:
            is_slip = looks & _NUMBERS - {"special"} and 2 * self.words.total() < self.count
            return _Reading(doubt="string" if is_slip else None)
        if unread := looks - _NUMBERS:
            return _Reading(doubt=min(unread))
        if looks & _EXPONENTS and not looks & (_POINTS | _COMMAS | {"1.234"}):
            return _Reading(doubt=None if "12E3" in looks else "1e5")
        decimal = stated.decimal or ("." if looks & _POINTS else "," if looks & _COMMAS else "")
        if not decimal and len(signs) == 1 and "1.234" not in looks:
            [decimal] = signs
        if '"1,5"' in looks and "1.234,5" not in looks:
            return _Reading(doubt='"1,5"')
        if others := looks & (_POINTS if decimal == "," else _COMMAS):
            return _Reading(doubt=min(others))
        has_grouping_points = decimal == "," and (
            stated.thousands == "." or bool(looks & {"1.234,5", "1.234.567"})
        )
        if "1.234.567" in looks and not has_grouping_points:
            return _Reading(doubt="1.234.567" if len(looks) > 1 else None)
        if "1,234" in looks and not decimal:
            return _Reading(doubt="1,234")
        may_have_commas = decimal == "," or (not decimal and "," in signs)
        if "1.234" in looks and may_have_commas and not has_grouping_points:
            return _Reading(doubt="1.234")
        is_whole = looks <= _WHOLE | {"1.234" if decimal == "," else "1,234"}
        if "inexact" in looks and not is_whole:
            return _Reading(doubt="inexact")
        style = NumberStyle(decimal, "." if has_grouping_points else stated.thousands)
        return _Reading("long" if is_whole else "double", style)

    def is_plainly_spelled(self) -> bool:
        return self.looks.keys().isdisjoint(_NUMBERS - _PLAIN)

    def padded_fraction(self) -> tuple[_Cell, _Cell] | None:
        """Cells such as 1.10 and 1.2, which no program that prints numbers would both write."""
        shortest = min(self.fractions, default=(0, False))
        padded = [key for key in self.fractions if key[1] and key[0] > shortest[0]]
        return (self.fractions[min(padded)], self.fractions[shortest]) if padded else None


class CsvColumns:
    """What the columns of some CSV files hold."""

    def __init__(self) -> None:
        self.rows = 0
        self.stated = NumberStyle()
        self.columns: dict[str, _Column] = {}

    def add(self, batch: CsvBatch) -> None:
        if not self.rows and batch.count > _FIRST_ROWS:
            self.add(batch.take(range(_FIRST_ROWS)))
            batch = batch.take(range(_FIRST_ROWS, batch.count))
        self.rows += batch.count
        self.stated = batch.file.options.dialect.numbers
        for name in batch.names:
            if name not in self.columns:
                self.columns[name] = _Column()
        columns, file = [self.columns[name] for name in batch.names], batch.file
        is_text = bytes(column.is_text for column in columns)
        fractions = array("Q", (column.fraction_bits for column in columns))
        depth = file.options.limits.depth
        samples = sample_csv_cells(batch.data, file.signs, is_text, fractions, depth)
        cells = [] if samples and all(samples) else list(zip(*batch.cells(), strict=True))
        for at, column in enumerate(columns):
            if samples and (found := samples[at]):
                column.add_samples(*found, batch)
            else:
                column.add(cells[at], batch)

    def lists(self) -> list[tuple[str, Shape]]:
        """What the lists hold, of each column that is not plainly text."""
        return [(name, column.lists) for name, column in self.columns.items() if not column.is_text]

    def merge(self, later: CsvColumns) -> None:
        self.rows, self.stated = self.rows + later.rows, later.stated
        for name, column in later.columns.items():
            self.columns.setdefault(name, _Column()).merge(column)

    def _readings(self) -> dict[str, _Reading]:
        signs = {sign for column in self.columns.values() for sign in column.decimal_signs()}
        return {name: column.reading(self.stated, signs) for name, column in self.columns.items()}

    def number_styles(self) -> dict[str, NumberStyle]:
        """Of the columns whose numbers are not all spelled as 1234.5."""
        return {
            name: reading.style
            for name, reading in self._readings().items()
            if reading.kind in ("long", "double")
            and (any(self.stated) or not self.columns[name].is_plainly_spelled())
        }

    def schema(self) -> Schema:
        types = {}
        for name, reading in self._readings().items():
            column = self.columns[name]
            schema = column.schema(name, reading)
            nulls = column.looks.keys() & (_NULLS if reading.kind else {"blank"})
            types[name] = schema if column.count == self.rows and not nulls else optional(schema)
        return record_of(types)

    def doubts(self) -> Iterator[tuple[Problem, bool]]:
        """Each column that is text though it resembles numbers, and whether that may be wrong.

        A few words among integers, as X and Y are among the chromosomes, are plainly text.
        """
        for name, reading in self._readings().items():
            if reading.doubt:
                path, line, cell = self.columns[name].looks[reading.doubt]
                if is_total_label(cell):
                    message = (
                        f"line {line} has {cell!r} in '{name}', and looks like a row of totals"
                    )
                    hint = f"To leave out such rows, give --cast {name}=bytes and --where."
                    yield Problem("footer", message, hint, Place(path), topic=name), True
                    continue
                doubt, mend = _DOUBTS[reading.doubt]
                mend = mend.format(cell=shlex.quote(cell), name=name)
                message = f"column '{name}' is read as text: line {line} has {cell!r}, {doubt}"
                hint = f"For text, give --cast {name}=bytes. {mend}".strip()
                problem = Problem("text-column", message, hint, Place(path), topic=name)
                has_fractions = bool(self.columns[name].fractions)
                yield problem, reading.doubt != "string" or has_fractions or cell.startswith("#")

    def doubts_as_keys(self) -> Iterator[Problem]:
        """Each column of numbers in which two spellings may be two codes, as versions are."""
        for name, reading in self._readings().items():
            if reading.kind and (cells := self.columns[name].padded_fraction()):
                padded, short = cells
                yield Problem(
                    "text-column",
                    f"column '{name}' has {padded.text!r} on line {padded.line} and also "
                    f"{short.text!r}, so it may hold codes, which as numbers could be equal",
                    f"To compare them as text, give --cast {name}=bytes.",
                    Place(padded.path),
                    topic=name,
                )
