"""CSV: a header, then a row for each record."""

from __future__ import annotations

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from tfr_cli.errors import Place, Problem, TfrError, UsageError
from tfr_cli.formats.base import Reader, ReadOptions, Source, Span
from tfr_cli.formats.batch import Item, Places
from tfr_cli.formats.csv import header
from tfr_cli.formats.csv.cells import NUMBER, CsvBatch
from tfr_cli.formats.csv.dialect import DELIMITERS, checked_delimiter
from tfr_cli.formats.csv.rows import Syntax
from tfr_cli.formats.csv.writer import CsvWriter
from tfr_cli.formats.lines import TEXT_BATCH_BYTES, line_blocks, wrong_encoding

_NO_QUOTES_HINT = "If quotes are ordinary text in this file, give --quote none."


class _Feed:
    """The lines that `csv.reader` asks for, and what is known of the row they make."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self._blocks, self._options = line_blocks(source, options), options
        self.waiting: deque[bytes] = deque()
        self.number = self.offset = self.row_offset = 0
        self.row_lines: list[str] = []

    def __iter__(self) -> _Feed:
        return self

    def __next__(self) -> str:
        line = self.peek()
        if not self.waiting:
            raise StopIteration
        self.row_lines.append(line)
        self.skip()
        if self.offset - self.row_offset > self._options.limits.record:
            raise self._options.limits.exceeded("record", "the length of a row")
        return line

    def start_row(self) -> None:
        self.row_offset, self.row_lines = self.offset, []

    def has_more(self) -> bool:
        if not self.waiting:
            self.waiting.extend(next(self._blocks, b"").splitlines(keepends=True))
        return bool(self.waiting)

    def skip(self) -> None:
        self.number += 1
        self.offset += len(self.waiting.popleft())

    def peek(self) -> str:
        try:
            line = self.waiting[0] if self.has_more() else b""
            return line.decode("utf-8" if self.number else "utf-8-sig")
        except UnicodeDecodeError:
            raise wrong_encoding(self._options.encoding, f"line {self.number + 1}") from None

    def sample(self) -> list[str]:
        """The next lines, of those that have come."""
        lines = islice(self.waiting, header.SAMPLE_LINES)
        return [line.decode("utf-8-sig", errors="replace") for line in lines]


class CsvReader(Reader):
    def __init__(self, source: Source, options: ReadOptions) -> None:
        super().__init__(source, options)
        self._feed, self._dialect = _Feed(source, options), options.dialect
        self._syntax = Syntax(",", '"', "", False)
        self._header: list[str] = []
        self._first_line = self._line = 0
        self.names: list[str] = []
        self._warnings: list[Problem] = []

    def batches(self, span: Span) -> Iterator[Item]:
        rows: list[list[str]] = []
        lines: list[int] = []
        offsets: list[int] = []
        nulls = self._dialect.nulls
        for item in self._rows():
            if isinstance(item, list):
                rows.append(["" if cell in nulls else cell for cell in item] if nulls else item)
                lines.append(self._line)
                offsets.append(self._feed.row_offset)
                if self._feed.waiting and self._feed.offset - offsets[0] < TEXT_BATCH_BYTES:
                    continue
            if rows:
                places = Places(self.source.input.path, self.next_record, offsets)
                size, self.position = self._feed.offset - offsets[0], self._feed.offset
                self.next_record += len(rows)
                delimiter = self._syntax.delimiter
                yield CsvBatch(self.names, rows, lines, places, size, delimiter, self.options)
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
            for cells in self._after_header():
                if isinstance(cells, Problem):
                    yield cells
                    continue
                if len(feed.row_lines) > 1 and self._swallows_rows():
                    yield self._swallowed()
                usual = len(cells) == len(self.names) and cells[0].strip() and cells != self._header
                item = cells if usual else self._unusual(cells)
                if item is not None or not feed.waiting:
                    yield item
                self._start_row()
        except csv.Error as error:
            cause = "is never closed" if "end of data" in str(error) else "has more text after it"
            message = f"a quoted cell in the row at line {self._line} {cause}"
            twice = f"Inside quotes, a quote is written twice: {2 * self._syntax.quote}."
            yield Problem("decode", message, self._escape_hint() or f"{twice} {_NO_QUOTES_HINT}")
        except UsageError:
            raise
        except TfrError as error:
            yield error.problem
        yield None

    def _start_row(self) -> None:
        self._line = self._feed.number + 1
        self._feed.start_row()

    def _escape_hint(self) -> str:
        if self._syntax.escape or not any('\\"' in line for line in self._feed.row_lines):
            return ""
        return "The row has \\\", as Spark writes a quote inside quotes: give --escape '\\'."

    def _swallows_rows(self) -> bool:
        """Whether each line of a row with a quoted line break would be a whole row itself."""
        delimiter = self._syntax.delimiter
        lines = [line.rstrip("\r\n").split(delimiter) for line in self._feed.row_lines]
        if self._dialect.quote or {len(cells) for cells in lines} != {len(self.names)}:
            return False
        if delimiter not in ",;":
            return True
        # Prose has commas of its own, so the lines must also have their numbers in the same cells.
        numbers = {tuple(bool(NUMBER.fullmatch(cell)) for cell in cells) for cells in lines}
        return len(numbers) == 1 and (any(*numbers) or len(self.names) > 2)

    def _swallowed(self) -> Problem:
        return Problem(
            "swallowed-rows",
            f"a quoted cell runs from line {self._line} to line {self._feed.number}, "
            "and swallows what look like whole rows",
            self._escape_hint() or f"{_NO_QUOTES_HINT} If the cell is right, give --quote '\"'.",
        )

    def _unusual(self, cells: list[str]) -> list[str] | Problem | None:
        width, line, quote = len(self.names), self._line, self._syntax.quote
        if not "".join(cells).strip() and not (quote and quote in self._feed.row_lines[-1]):
            if len(cells) < 2:
                return None
            if not self._dialect.no_header:  # A program that writes no header means such a row.
                hint = 'To keep it as a record of nulls, write its first cell as "".'
                return Problem("empty-row", f"line {line} has no values, and is passed over", hint)
        if cells == self._header and width > 1:
            hint = "Remove it. To join CSV files, give them as separate inputs."
            return Problem("decode", f"line {line} repeats the header", hint)
        if len(cells) >= width and not "".join(cells[width:]).strip():
            return cells[:width]
        return self._wrong_width(len(cells))

    def _wrong_width(self, count: int) -> Problem:
        rule = f"the header on line {self._first_line} names"
        if self._dialect.no_header:
            rule = "--columns names" if self._dialect.columns else f"line {self._first_line} has"
        cells = "1 cell" if count == 1 else f"{count} cells"
        hint = (
            "Give every row a cell for each column, and quote any that holds "
            f"{self._syntax.delimiter!r}. {header.TITLE_HINT} "
            "For another separator, use --delimiter."
        )
        if self._syntax.quote and self._syntax.quote in self._feed.row_lines[0]:
            hint = f"{hint} {_NO_QUOTES_HINT}"
        message = f"line {self._line} has {cells}, but {rule} {len(self.names)}"
        return Problem("decode", message, self._escape_hint() or hint)

    def _after_header(self) -> Iterator[list[str] | Problem]:
        """The warnings about the header, and then the rows of data."""
        feed, dialect = self._feed, self._dialect
        syntaxes = self._find_syntax()
        sample = feed.sample()
        self._start_row()
        self._first_line = self._line
        if not dialect.columns:
            header.refuse_title(sample, self._line, syntaxes)
        first_rows = header.sample_rows(sample, self._line, self._syntax)
        rows = self._syntax.rows(feed)
        first = next(rows, [])
        if len(first) == 1 and len(syntaxes) > 1 and not dialect.columns:
            header.refuse_other_delimiter(first_rows)
        if dialect.no_header:
            names = list(dialect.columns) or [f"_c{at}" for at in range(len(first))]
        else:
            row = header.SampleRow(self._line, first)
            names = header.header_names(row, "".join(feed.row_lines), self._warnings)
            self._header = first
            self._start_row()
        if len(names) > self.options.limits.features:
            raise self.options.limits.exceeded("features", f"a header of {len(names):,} columns")
        self.names = names
        yield from self._warnings
        yield from header.doubts(first_rows, names, dialect)
        if first and dialect.no_header:
            yield first
        if names:
            yield from rows

    def _find_syntax(self) -> list[Syntax]:
        """Go to the first row. Gives its syntax, and the others that a table below might have."""
        feed, dialect = self._feed, self._dialect
        while feed.number < dialect.skip_lines and feed.has_more():
            feed.skip()
        stated = re.fullmatch(r'"?sep=(.)"?\s*', feed.peek(), re.IGNORECASE)
        if stated:
            feed.skip()
        padding = " \r\n" if dialect.no_header else f"{DELIMITERS} \r\n"
        while not feed.peek().strip(padding) and feed.waiting:
            feed.skip()
        line = feed.peek()
        if "\0" in line:
            raise wrong_encoding(self.options.encoding)
        given = self.options.delimiter or (stated and stated[1])
        delimiter = checked_delimiter(given or self._guess_delimiter(line), dialect)
        spaced = line.count(delimiter) == line.count(f"{delimiter} ") > 0
        self._syntax = Syntax(delimiter, dialect.quote_sign, dialect.escape, spaced)
        taken = (delimiter, dialect.quote_sign, dialect.escape)
        others = [] if given else [sign for sign in DELIMITERS if sign not in taken]
        return [self._syntax, *(self._syntax._replace(delimiter=sign) for sign in others)]

    def _guess_delimiter(self, line: str) -> str:
        if re.search(r"\.tsv(\.\w+)?$", self.source.input.path, re.IGNORECASE):
            return "\t"
        if "\x01" in line:
            return "\x01"
        quote = re.escape(self._dialect.quote_sign)
        bare = re.sub(f"{quote}[^{quote}]*{quote}", "", line) if quote else line
        return "\t" if "\t" in bare else max(DELIMITERS, key=bare.count)


READER, WRITER = CsvReader, CsvWriter
