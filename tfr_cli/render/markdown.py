"""A report as Markdown: a heading in tfr's own words, over the lines that a terminal would show.

The lines stand in a code block, the one place where GitHub makes nothing of a pipe, a tag, a link,
a mention or a formula.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from tfr_cli.redaction import redacted
from tfr_cli.render.style import Style
from tfr_cli.render.text import plural, safe

_FIRST_LINES, _LAST_LINES, _LONGEST_LINE = 45, 15, 240
MOST_LINES = _FIRST_LINES + _LAST_LINES
# A value that was cut before its @ no longer shows which part is a password.
_CUT_IN_A_HOST = r"(?<=://)[^\s/…]*(?=…)"


class BlockStyle(Style):
    """No colours, and as wide as the page of a CI job."""

    def __init__(self) -> None:
        self.color, self.width = False, 120


def markdown(heading: str, lines: Iterable[str]) -> str:
    """A long report loses its middle, since the worst comes first and the verdict last."""
    shown = "\n".join(lines).split("\n")
    if len(shown) > MOST_LINES:
        gap = f"… {plural(len(shown) - MOST_LINES, 'line')} left out …"
        shown = [*shown[:_FIRST_LINES], gap, *shown[-_LAST_LINES:]]
    body = "\n".join(map(_line, shown))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"### {heading}\n\n{fence}text\n{body}\n{fence}\n\n"


def _line(text: str) -> str:
    text = safe(redacted(re.sub(_CUT_IN_A_HOST, "", text)))
    return text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…"
