"""Splitting the lines of a CSV file into rows of cells."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple


class Syntax(NamedTuple):
    """The signs of one file, once its first lines have settled what the options left open."""

    delimiter: str
    quote: str  # Empty if there is none, as is the next.
    escape: str
    spaced: bool  # Spaces follow each delimiter, and are not part of the cell.

    def rows(self, lines: Iterator[str]) -> Iterator[list[str]]:
        """Takes no line before it is needed. Raises csv.Error where quotes are misplaced."""
        csv.field_size_limit(2**31 - 1)
        return csv.reader(
            self._with_doubled_quotes(lines) if self.escape else lines,
            delimiter=self.delimiter,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
            strict=True,
        )

    def line(self, cells: list[str]) -> str:
        """A row with every cell in quotes, for a syntax that doubles them."""
        quote = self.quote
        return (
            self.delimiter.join(quote + c.replace(quote, 2 * quote) + quote for c in cells) + "\n"
        )

    def _with_doubled_quotes(self, lines: Iterator[str]) -> Iterator[str]:
        r"""Spark escapes only the quote and the escape itself, and only inside quotes.

        The csv module's own escape would also take the backslashes out of C:\temp and \N.
        """
        delimiter, quote, escape = map(re.escape, self[:3])
        opening = re.compile(f"(?<![^{delimiter}]){' *' if self.spaced else ''}{quote}")
        inside = re.compile(
            f"(?:[^{quote}{escape}]++|{escape}[{quote}{escape}]?+|{quote}{quote})*+({quote})?"
        )
        escaped = re.compile(f"{escape}([{quote}{escape}])")
        plain = {self.quote: 2 * self.quote, self.escape: self.escape}
        is_open = False
        for line in lines:
            pieces, done = [], 0
            while done < len(line):
                start = done
                if not is_open:
                    if not (found := opening.search(line, done)):
                        break
                    start = found.end()
                body = inside.match(line, start)
                assert body
                pieces += [line[done:start], escaped.sub(lambda sign: plain[sign[1]], body[0])]
                done, is_open = body.end(), not body[1]
            yield "".join(pieces) + line[done:]
