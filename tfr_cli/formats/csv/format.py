"""CSV: a header, then a row for each record."""

from __future__ import annotations

import csv
import re
import sys
from collections import Counter, deque
from collections.abc import Iterator

from tfr_cli.errors import DataError, Place, Problem, TfrError, UsageError
from tfr_cli.formats.base import Reader, ReadOptions, Source, Span
from tfr_cli.formats.batch import Item, Places
from tfr_cli.formats.csv.cells import NUMBER, CsvBatch
from tfr_cli.formats.csv.writer import CsvWriter, checked_delimiter
from tfr_cli.formats.lines import TEXT_BATCH_BYTES, line_blocks, wrong_encoding

_DELIMITERS = ",;\t|"
_TITLE_HINT = "If a title or notes stand above the header, remove them."


class _Feed:
    """The lines that `csv.reader` asks for, and what is known of the row they make."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self._blocks, self._options = line_blocks(source, options), options
        self.waiting: deque[bytes] = deque()
        self.number = self.offset = self.row_offset = 0
        self.last = ""

    def __iter__(self) -> _Feed:
        return self

    def __next__(self) -> str:
        self.last = self.peek()
        if not self.waiting:
            raise StopIteration
        self.number += 1
        self.offset += len(self.waiting.popleft())
        if self.offset - self.row_offset > self._options.limits.record:
            raise self._options.limits.exceeded("record", "the length of a row")
        return self.last

    def peek(self) -> str:
        if not self.waiting:
            self.waiting.extend(next(self._blocks, b"").splitlines(keepends=True))
        try:
            line = self.waiting[0] if self.waiting else b""
            return line.decode("utf-8" if self.number else "utf-8-sig")
        except UnicodeDecodeError:
            raise wrong_encoding(self._options.encoding, f"line {self.number + 1}") from None


class CsvReader(Reader):
    def __init__(self, source: Source, options: ReadOptions) -> None:
        super().__init__(source, options)
        self._feed = _Feed(source, options)
        self._delimiter = ","
        self._header: list[str] = []
        self._header_line = self._line = 0
        self.names: list[str] = []
        self._warnings: list[Problem] = []

    def batches(self, span: Span) -> Iterator[Item]:
        csv.field_size_limit(min(sys.maxsize, 2**31 - 1))
        rows: list[list[str]] = []
        lines: list[int] = []
        offsets: list[int] = []
        for item in self._rows():
            if isinstance(item, list):
                rows.append(item)
                lines.append(self._line)
                offsets.append(self._feed.row_offset)
                if self._feed.waiting and self._feed.offset - offsets[0] < TEXT_BATCH_BYTES:
                    continue
            if rows:
                places = Places(self.source.input.path, self.next_record, offsets)
                size, self.position = self._feed.offset - offsets[0], self._feed.offset
                self.next_record += len(rows)
                yield CsvBatch(self.names, rows, lines, places, size, self._delimiter, self.options)
                rows, lines, offsets = [], [], []
            if isinstance(item, Problem):
                record = self.next_record if self.names else None
                self.next_record += item.severity == "error"
                yield item._replace(
                    place=Place(self.source.input.path, record, self._feed.row_offset)
                )

    def _rows(self) -> Iterator[list[str] | Problem | None]:
        """Each row's cells, or its problem. None: nothing more has come for now."""
        feed = self._feed
        try:
            reader = self._read_header()
            yield from self._warnings
            while self.names:
                self._line, feed.row_offset = feed.number + 1, feed.offset
                if (cells := next(reader, None)) is None:
                    break
                usual = len(cells) == len(self.names) and cells[0].strip() and cells != self._header
                item = cells if usual else self._unusual(cells)
                if item is not None or not feed.waiting:
                    yield item
        except csv.Error as error:
            cause = "is never closed" if "end of data" in str(error) else "has more text after it"
            message = f"a quoted cell in the row at line {self._line} {cause}"
            yield Problem("decode", message, 'Inside quotes, a quote is written twice: "".')
        except UsageError:
            raise
        except TfrError as error:
            yield error.problem
        yield None

    def _unusual(self, cells: list[str]) -> list[str] | Problem | None:
        width, line = len(self.names), self._line
        if not "".join(cells).strip() and '"' not in self._feed.last:
            if len(cells) < 2:
                return None
            hint = 'To keep it as a record of nulls, write its first cell as "".'
            return Problem("empty-row", f"line {line} has no values, and is passed over", hint)
        if cells == self._header and width > 1:
            hint = "Remove it. To join CSV files, give them as separate inputs."
            return Problem("decode", f"line {line} repeats the header", hint)
        if len(cells) >= width and not "".join(cells[width:]).strip():
            return cells[:width]
        counts = f"{len(cells)} cell{'s' * (len(cells) != 1)}, but the header"
        return Problem(
            "decode",
            f"line {line} has {counts} on line {self._header_line} names {width}",
            f"Give every row a cell for each column, and quote any that holds {self._delimiter!r}. "
            f"{_TITLE_HINT} For another separator, use --delimiter.",
        )

    def _read_header(self) -> Iterator[list[str]]:
        feed = self._feed
        stated = re.fullmatch(r'"?sep=(.)"?\s*', feed.peek(), re.IGNORECASE)
        if stated:
            next(feed)
        while not feed.peek().strip(f"{_DELIMITERS} \r\n") and feed.waiting:
            next(feed)
        line = feed.peek()
        if "\0" in line:
            raise wrong_encoding(self.options.encoding)
        given = self.options.delimiter or (stated and stated[1])
        self._delimiter = checked_delimiter(given or self._guess_delimiter(line))
        spaced = line.count(self._delimiter) == line.count(f"{self._delimiter} ") > 0
        reader = csv.reader(feed, delimiter=self._delimiter, skipinitialspace=spaced, strict=True)
        self._line = self._header_line = feed.number + 1
        self._header = next(reader, [])
        self.names = self._column_names()
        if not given and len(self._header) == 1:
            self._suspect_title()
        return reader

    def _guess_delimiter(self, header: str) -> str:
        if re.search(r"\.tsv(\.\w+)?$", self.source.input.path, re.IGNORECASE):
            return "\t"
        bare = re.sub('"[^"]*"', "", header)
        return "\t" if "\t" in bare else max(_DELIMITERS, key=bare.count)

    def _suspect_title(self) -> None:
        sample = [line for line, _ in zip(self._feed.waiting, range(20), strict=False)][-3:]
        for delimiter in _DELIMITERS[1:]:
            if len(sample) > 1 and all(delimiter.encode() in line for line in sample):
                message = f"the header names one column, but the rows hold {delimiter!r}"
                hint = f"{_TITLE_HINT} If there is only one column, give --delimiter ,"
                raise DataError(message, hint)

    def _column_names(self) -> list[str]:
        names = [cell.strip() for cell in self._header]
        where = f"the header on line {self._header_line}"
        while names and not names[-1]:
            names.pop()
        if len(names) > self.options.limits.features:
            raise self.options.limits.exceeded("features", f"a header of {len(names):,} columns")
        if "" in names[1:]:
            message = f"column {names.index('', 1) + 1} has no name in {where}"
            raise DataError(message, f"Name it. {_TITLE_HINT}")
        if names and not names[0]:
            names[0] = "_c0"  # An index column, as pandas and R write it, under Spark's name.
            message = f"the first column has no name in {where}, and is read as '_c0'"
            self._warnings.append(Problem("header", message, "Use --rename or --drop on it."))
        if len(set(names)) < len(names):
            [(name, _)] = Counter(names).most_common(1)
            hint = "Give each column a name of its own. If the file has no header, add one."
            raise DataError(f"{where} names '{name}' twice", hint)
        if names and all(map(NUMBER.fullmatch, names)):
            hint = "If the file has no header, add one: this row is not read as a record."
            self._warnings.append(Problem("header", f"{where} holds only numbers", hint))
        return names


READER, WRITER = CsvReader, CsvWriter
