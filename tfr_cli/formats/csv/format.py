"""CSV: a header, then a row for each record."""

from __future__ import annotations

import csv
import weakref
from array import array
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, chain
from typing import NamedTuple

from tfr_cli.errors import DataError, Place, Problem
from tfr_cli.formats.base import Span
from tfr_cli.formats.batch import BATCH_BYTES, Item, Places
from tfr_cli.formats.csv import footer, header
from tfr_cli.formats.csv.batch import CsvBatch, CsvFile
from tfr_cli.formats.csv.cells import NUMBER
from tfr_cli.formats.csv.feed import LONG_ROW_BYTES, Feed
from tfr_cli.formats.csv.start import Start
from tfr_cli.formats.csv.writer import CsvWriter
from tfr_cli.formats.lines import LineNumber, LineReader, line_blocks
from tfr_cli.native.text.csv_rows import find_csv_rows

_LONGEST_FOOTER = 4096
_NO_QUOTES_HINT = "If quotes are ordinary text in this file, give --quote none."


class _Row(NamedTuple):
    text: bytes
    offset: int
    line: int


class _PlainRows(NamedTuple):
    data: bytes
    bounds: Sequence[int]
    offsets: Sequence[int]
    lines: Sequence[int]


class CsvReader(LineReader):
    _feed: Feed
    _start: Start
    _file: CsvFile
    _header: list[str]
    _text_at = 0  # The offset of a line that is not empty, as far ahead as one has been seen.

    def batches_in(self, span: Span) -> Iterator[Item]:
        self.next_record = span.first
        rows: list[_Row] = []
        for item in chain(self._items(span), [None]):
            if isinstance(item, _Row):
                rows.append(item)
                if self._feed.waiting and item.offset - rows[0].offset < BATCH_BYTES:
                    continue
            if rows:
                texts, offsets, lines = zip(*rows, strict=True)
                bounds = array("Q", accumulate(map(len, texts), initial=0))
                yield self._batch(b"".join(texts), bounds, offsets, lines)
                rows = []
            if isinstance(item, Problem):
                place = Place(self.source.input.path, self.next_record, self._feed.row_offset)
                self.next_record += item.severity == "error"
                yield item._replace(place=place if self.names else place._replace(record=None))
            elif isinstance(item, _PlainRows):
                yield self._batch(*item)

    def _batch(
        self, data: bytes, bounds: Sequence[int], offsets: Sequence[int], lines: Sequence[int]
    ) -> CsvBatch:
        places = Places(self.source.input.path, self.next_record, offsets)
        batch = CsvBatch(data, len(lines), places, bounds)
        batch.file, batch.origin, batch.lines = self._file, self.line_number(0), lines
        self.next_record += batch.count
        return batch

    def _items(self, span: Span) -> Iterator[_Row | _PlainRows | Problem | None]:
        """None says that nothing more has come for now."""
        try:
            yield from self._first_items(span)
            feed, rows = self._feed, self._start.syntax.rows(self._feed)
            while self.names and self.began is not None:
                self.position = feed.offset
                feed.start_row()
                if span.stop is not None and feed.offset >= span.stop:
                    break
                if plain := self._plain_rows():
                    yield plain
                elif (cells := next(rows, None)) is not None:
                    yield from self._checked(cells)
                else:
                    self.give_up()  # The end, which may lie before a footer.
                    break
        except csv.Error as error:
            cause = "is never closed" if "end of data" in str(error) else "has more text after it"
            message = f"a quoted cell in the row at line {self._line} {cause}"
            twice = f"Inside quotes, a quote is written twice: {2 * self._start.syntax.quote}."
            yield Problem("decode", message, self._escape_hint() or f"{twice} {_NO_QUOTES_HINT}")
            self.give_up()
        except DataError as error:
            yield error.problem
            self.give_up()
        if not self.names:
            self.give_up()

    def _first_items(self, span: Span) -> Iterator[_Row | Problem | None]:
        """Reads the file's start, and leaves the feed at the span's first unread row."""
        options, input = self.options, self.source.input
        blocks = line_blocks(self.source, options) if span.start else self.blocks(span)
        self._use_feed(blocks, self.source.text_start)
        start = self._start = Start(self._feed, input.path, options)
        try:
            start.read()
        except (csv.Error, DataError):
            if span.start:  # The first unit tells of it.
                return
            raise
        self.names = start.names
        self._file = CsvFile(start.names, start.syntax, options, start.number_styles())
        self._header = [] if options.dialect.no_header else start.first_row
        if span.start:
            blocks = self.blocks(span)
            self._use_feed(blocks, self.position)
            return
        yield from start.doubts
        if options.dialect.no_header and start.first_row:
            yield from self._checked(start.first_row)
        else:
            self._pass_doubled_ending()

    def _use_feed(self, blocks: Iterator[bytes], offset: int) -> None:
        if count := self.options.dialect.skip_footer:
            blocks = footer.without_last_lines(blocks, count)
        self._feed = Feed(blocks, self.options, self.line_number(0))
        self._feed.offset = offset
        # In a cycle, each unit's reader would keep its blocks until Python next collects garbage.
        self._feed.check_long_row = partial(CsvReader._check_long_row, weakref.proxy(self))

    def _check_long_row(self) -> None:
        """Refuses a stray quote before the rest of the file is parsed as one cell."""
        lines, syntax = self._feed.row_lines[1:], self._start.syntax
        whole = sum(line.count(syntax.delimiter) + 1 >= len(self.names) for line in lines)
        if len(self.names) > 1 and whole > 0.9 * len(lines) > 0 and not self.options.dialect.quote:
            raise DataError(
                f"a quoted cell in the row at line {self._line} is never closed, or swallows "
                f"over {LONG_ROW_BYTES >> 20} MiB of what look like whole rows",
                self._quote_hint(),
            )
        quote = syntax.quote.encode()
        pair = b"" if syntax.escape else 2 * quote  # After an escape, the second quote closes.
        if not any(quote in text.replace(pair, b"") for text in self._feed.rest()):
            raise csv.Error("unexpected end of data")

    def _plain_rows(self) -> _PlainRows | None:
        """The core takes the rows at the start of a block, up to one that needs a closer look."""
        feed, options = self._feed, self.options
        block, found = feed.new_block(), None
        if 0 < len(block) <= options.limits.record:
            header = tuple(map(str.encode, self._header))
            layout = self._file.signs, len(self.names), header, bool(options.dialect.quote)
            found = find_csv_rows(block, *layout, feed.offset, feed.number)
        if not found or not found[1]:
            feed.put_back(block)
            return None
        bounds, offsets, lines = (array("Q", numbers) for numbers in found[:3])
        last_line = found[3]
        if self._may_be_footer(block[bounds[-2] : bounds[-1]]):
            del bounds[-1], offsets[-1]
            last_line = lines.pop() - 1
        if not lines:
            feed.put_back(block)
            return None
        feed.put_back(block[bounds[-1] :])
        feed.offset, feed.number = feed.offset + bounds[-1], last_line
        return _PlainRows(block[: bounds[-1]], bounds, offsets, lines)

    def _may_be_footer(self, row: bytes) -> bool:
        if len(row := row.rstrip(b"\r\n")) > _LONGEST_FOOTER:
            return False
        lines = map(bytes.decode, row.splitlines(keepends=True))
        return footer.is_footer(next(self._start.syntax.rows(lines), []), self._start.records)

    @property
    def _padding(self) -> bytes:
        """What an empty row consists of."""
        return f" \t\r\n{self._start.syntax.delimiter}".encode()

    def _has_later_record(self) -> bool:
        offset = self._feed.offset
        if 0 <= self._text_at < offset:
            self._text_at = -1  # Marks the end, so that no later row looks again.
            for text in self._feed.rest():
                if rest := text.lstrip(self._padding):
                    self._text_at = offset + len(text) - len(rest)
                    break
                offset += len(text)
        return self._text_at >= 0

    def _footer(self) -> Problem | None:
        feed = self._feed
        if feed.waiting and feed.waiting[0].lstrip(self._padding):
            return None
        if not self._may_be_footer("".join(feed.row_lines).encode()) or self._has_later_record():
            return None
        count = len(feed.row_lines) + sum(len(text.splitlines()) for text in feed.rest())
        return Problem(
            "footer",
            f"the last row, on line {self._line}, looks like totals or a note, and not a record",
            f"Pass over it with --skip-footer {count + self.options.dialect.skip_footer}.",
        )

    def _pass_doubled_ending(self) -> None:
        """Python's csv module may end lines with CR CR LF on Windows, which is no empty row."""
        feed = self._feed
        may_be_doubled = len(self.names) == 1 and feed.row_lines[-1].endswith("\r")
        if may_be_doubled and feed.has_more() and feed.waiting[0] == b"\r\n":
            feed.skip()

    def _checked(self, cells: list[str]) -> Iterator[_Row | Problem | None]:
        feed = self._feed
        if len(feed.row_lines) > 1 and self._swallows_rows():
            yield self._swallowed()
        usual = len(cells) == len(self.names) and cells[0].strip() and cells != self._header
        item = cells if usual else self._unusual(cells)
        if isinstance(item, list):
            if doubt := self._footer():
                yield doubt
            text = "".join(feed.row_lines).encode()
            # With one column, a lone CR and an empty row after it would read as one ending.
            endings = (b"\n", b"\r") if len(self.names) > 1 else b"\n"
            ending = b"" if text.endswith(endings) else b"\n"
            self._pass_doubled_ending()
            yield _Row(text + ending, feed.row_offset, feed.row_number)
        elif item or not feed.waiting:
            yield item

    @property
    def _line(self) -> LineNumber:
        return self.line_number(self._feed.row_number)

    def _escape_hint(self) -> str:
        if self._start.syntax.escape or not any('\\"' in line for line in self._feed.row_lines):
            return ""
        return "The row has \\\", as Spark writes a quote inside quotes: give --escape '\\'."

    def _swallows_rows(self) -> bool:
        """Whether each line of a row with a quoted line break would be a whole row itself."""
        delimiter, texts = self._start.syntax.delimiter, self._feed.row_lines
        widths = (text.rstrip("\r\n").count(delimiter) + 1 for text in texts)
        if self.options.dialect.quote or any(width != len(self.names) for width in widths):
            return False
        if delimiter not in ",;":
            return True
        # Prose has commas of its own, so the lines must also have their numbers in the same cells.
        lines = (text.rstrip("\r\n").split(delimiter) for text in texts)
        numbers = {tuple(bool(NUMBER.fullmatch(cell)) for cell in cells) for cells in lines}
        return len(numbers) == 1 and (any(*numbers) or len(self.names) > 2)

    def _swallowed(self) -> Problem:
        last = self.line_number(self._feed.number)
        return Problem(
            "swallowed-rows",
            f"a quoted cell runs from line {self._line} to line {last}, "
            "and swallows what look like whole rows",
            self._quote_hint(),
        )

    def _quote_hint(self) -> str:
        return self._escape_hint() or f"{_NO_QUOTES_HINT} If the cell is right, give --quote '\"'."

    def _unusual(self, cells: list[str]) -> list[str] | Problem | None:
        width, line, quote = len(self.names), self._line, self._start.syntax.quote
        if not "".join(cells).strip() and not (quote and quote in self._feed.row_lines[-1]):
            cells = cells or [""]
            # A program that writes no header means a row of separators, even as its last.
            is_meant = self.options.dialect.no_header and len(cells) > 1
            if not is_meant and (len(cells) < width or not self._has_later_record()):
                return None
        if cells == self._header and width > 1:
            hint = "Remove it. To join CSV files, give them as separate inputs."
            return Problem("decode", f"line {line} repeats the header", hint)
        if len(cells) >= width and not "".join(cells[width:]).strip():
            return cells[:width]
        return self._wrong_width(len(cells))

    def _wrong_width(self, count: int) -> Problem:
        rule = f"the header on line {self._start.line} names"
        if self.options.dialect.no_header:
            rule = (
                "--columns names"
                if self.options.dialect.columns
                else f"line {self._start.line} has"
            )
        cells = "1 cell" if count == 1 else f"{count} cells"
        hint = (
            "Give every row a cell for each column, and quote any that holds "
            f"{self._start.syntax.delimiter!r}. {header.TITLE_HINT} "
            "For notes at the end, give --skip-footer N, and for another separator --delimiter."
        )
        if self._start.syntax.quote and self._start.syntax.quote in self._feed.row_lines[0]:
            hint = f"{hint} {_NO_QUOTES_HINT}"
        message = f"line {self._line} has {cells}, but {rule} {len(self.names)}"
        if count < len(self.names) and not self._feed.row_lines[-1].endswith(("\n", "\r")):
            hint = (
                "The file ends inside this line, so it may have been cut short. Copy it again, "
                "or drop the line with --skip-corrupt. If it is a note, give --skip-footer 1."
            )
        return Problem("decode", message, self._escape_hint() or hint)


READER, WRITER = CsvReader, CsvWriter
