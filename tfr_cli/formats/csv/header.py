"""The names of a CSV file's columns, and the signs that its first line is not what it seems."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from tfr_cli.errors import DataError, Problem
from tfr_cli.formats.csv.cells import NUMBER
from tfr_cli.formats.csv.dialect import DELIMITERS, Dialect
from tfr_cli.formats.csv.rows import Syntax

TITLE_HINT = "If a title or notes stand above the header, pass over them with --skip-lines N."
_NO_HEADER_HINT = "If the file has no header, give --columns a,b,c or --no-header."
# A number, date, time or truth value, or a hash: what is seldom the name of a column.
_VALUE = re.compile(
    r"\s*(?:[-+]?[0-9][-+0-9.,:/ ]*(?:[eT][-+0-9:.]+Z?)?|true|false|(?=.*\d)[0-9a-f-]{8,})\s*",
    re.IGNORECASE,
)


class SampleRow(NamedTuple):
    line: int
    cells: list[str]

    @property
    def width(self) -> int:
        """Without the empty cells that a spreadsheet pads a row with."""
        return max((at for at, cell in enumerate(self.cells, 1) if cell.strip()), default=0)


def sample_rows(lines: Sequence[str], first_line: int, syntax: Syntax) -> list[SampleRow]:
    """The rows that have values, up to any that is broken or cut off."""
    rest, rows, line = iter(lines), [], first_line
    with suppress(csv.Error):
        for cells in syntax.rows(rest):
            rows.append(SampleRow(line, cells))
            line += 1 + len(re.findall("\r\n?|\n", ",".join(cells)))
    return [row for row in rows if row.width]


def refuse_title(lines: Sequence[str], first_line: int, syntaxes: Sequence[Syntax]) -> None:
    """Raise if a table starts further down, wider than all the lines above it.

    `syntaxes` has the first line's own, and then the others that the table might have.
    """
    for syntax in syntaxes:
        rows = sample_rows(lines, first_line, syntax)
        widest = max(rows, key=lambda row: row.width, default=None)
        if not widest or widest is rows[0]:
            continue
        below = [row for row in rows if row.line > widest.line]
        is_table = below and all(len(row.cells) >= widest.width for row in below[:3])
        if is_table and all(widest.cells[1 : widest.width]) and not _has_values(widest.cells):
            own = sample_rows(lines, first_line, syntaxes[0])
            if syntax != syntaxes[0] and len({len(row.cells) for row in own}) == 1:
                if own[0].width > 1:
                    continue  # A sound table, in which one column's text holds that sign.
                if not all(syntax.delimiter in "".join(row.cells) for row in own[-2:]):
                    continue
            alone = (
                " If there is only one column, give --delimiter ,"
                if syntax.delimiter != ","
                else ""
            )
            raise DataError(
                f"line {widest.line} looks like the header of {widest.width} columns, "
                "and what stands above it like a title",
                f"Pass over it with --skip-lines {widest.line - 1}.{alone}",
            )


def refuse_other_delimiter(rows: Sequence[SampleRow]) -> None:
    """For a header of one column, above rows that all hold a separator."""
    last = ["".join(row.cells) for row in rows[1:21][-3:]]
    for delimiter in DELIMITERS[1:]:
        if len(last) > 1 and all(delimiter in text for text in last):
            message = f"the header names one column, but the rows hold {delimiter!r}"
            hint = f"If that separates the cells, give --delimiter {delimiter!r}. {TITLE_HINT}"
            raise DataError(message, f"{hint} If there is only one column, give --delimiter ,")


def doubt_of_tabs(header: SampleRow) -> Iterator[Problem]:
    """For a file that is split at tabs only because of its name."""
    if len(header.cells) == 1 and "," in header.cells[0]:
        message = f"the header on line {header.line} has commas and no tab, and names one column"
        hint = "If commas separate the cells, give --delimiter , and if not, --delimiter tab."
        yield Problem("header", message, hint, topic="delimiter")


def header_names(header: SampleRow, text: str, warnings: list[Problem]) -> list[str]:
    """`text` is the header's line. A column whose name is blank gets Spark's: `_c0`."""
    names = [cell.strip() for cell in header.cells]
    where = f"the header on line {header.line}"
    # A name that is written as "" is meant: it is how a column of that name is saved.
    meant = names.count("") == len(re.findall(f'(?<![^{DELIMITERS}])""(?!")', text))
    names = names if meant and header.width else names[: header.width]
    for at in (at for at, name in enumerate(names) if not name):
        if at and not meant:
            hint = f"Name it. {_NO_HEADER_HINT} {TITLE_HINT}"
            raise DataError(f"column {at + 1} has no name in {where}", hint)
        names[at] = f"_c{at}"  # The first is an index column, as pandas and R write it.
        which = f"column {at + 1}" if at else "the first column"
        message = f"{which} has no name in {where}, and is read as '{names[at]}'"
        warnings.append(Problem("header", message, "Use --rename or --drop on it."))
    if len(set(names)) < len(names):
        [(name, _)] = Counter(names).most_common(1)
        hint = f"Give each column a name of its own. {_NO_HEADER_HINT}"
        raise DataError(f"{where} names '{name}' twice", hint)
    return names


def doubts(rows: Sequence[SampleRow], names: list[str], dialect: Dialect) -> Iterator[Problem]:
    """Warnings for a header that looks like data, and for data that looks like a header."""
    if not rows:
        return
    first, *below = (
        row._replace(cells=["" if cell in dialect.nulls else cell.strip() for cell in row.cells])
        for row in rows
    )
    if dialect.no_header:
        if first.cells == names or _looks_like_names(first, below):
            message = f"line {first.line} looks like a header, and is read as a record"
            hint = f"Pass over it with --skip-lines {first.line}."
            yield Problem("header", message, hint, topic="first row")
    elif _looks_like_data(first, [row for row in below if row.cells != first.cells]):
        message = f"the header on line {first.line} looks like data, and is not read as a record"
        hint = f"{_NO_HEADER_HINT} If it is the header, add --skip-lines {first.line} to --columns."
        yield Problem("header", message, hint, topic="first row")
    elif below and len(names) > 1 and below[0].cells != first.cells:
        second, *rest = below
        if all(second.cells[: len(names)]) and _looks_like_names(second, rest):
            message = f"line {second.line} looks like a header, and is read as a record"
            hint = (
                f"If a title stands above it, give --skip-lines {second.line - 1}. "
                f"If it holds units, give --skip-lines {second.line} and --columns a,b,c."
            )
            yield Problem("header", message, hint, topic="first row")


def _has_values(cells: Sequence[str]) -> bool:
    return any(map(_VALUE.fullmatch, cells)) and not _counts_up(cells)


def _counts_up(cells: Sequence[str]) -> bool:
    """Whether the values are like the names in `country,2019,2020` or `shop,2024-01,2024-02`."""
    values = [cell for cell in cells if _VALUE.fullmatch(cell)]
    periods = all(re.fullmatch(r"(?:19|20)\d\d(?:-\d\d){0,2}", cell) for cell in values)
    return periods and len(values) > 1 and values == sorted(set(values))


def _columns(top: SampleRow, below: Sequence[SampleRow]) -> Iterator[tuple[str, list[str]]]:
    """Each cell of `top` that is not empty, with those under it."""
    for at, cell in enumerate(top.cells):
        if cell:
            yield cell, [row.cells[at] for row in below if any(row.cells[at : at + 1])]


def _over_values(top: SampleRow, below: Sequence[SampleRow]) -> list[str]:
    """The cells of `top` whose columns hold only values."""
    columns = _columns(top, below)
    return [cell for cell, under in columns if under and all(map(_VALUE.fullmatch, under))]


def _is_word(cell: str) -> bool:
    missing = re.fullmatch(r"na|n/a|nan|null|none|-?inf(inity)?|\\n|\W+", cell, re.IGNORECASE)
    return not (missing or _VALUE.fullmatch(cell) or NUMBER.fullmatch(cell))


def _looks_like_names(top: SampleRow, below: Sequence[SampleRow]) -> bool:
    over_numbers = [
        cell for cell, under in _columns(top, below) if under and all(map(NUMBER.fullmatch, under))
    ]
    return bool(over_numbers) and all(map(_is_word, filter(None, top.cells)))


def _looks_like_data(top: SampleRow, below: Sequence[SampleRow]) -> bool:
    if all(map(NUMBER.fullmatch, top.cells[: top.width])):
        return True
    if over_values := _over_values(top, below):
        return not any(map(_is_word, over_values)) and not _counts_up(top.cells)
    # Among columns of text, a name seldom comes again as a value.
    return top.width > 1 and any(cell in under for cell, under in _columns(top, below))
