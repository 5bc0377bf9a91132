"""Colour, for the few lines that do not repay the import of rich."""

import os
import sys

from tfr_cli.storage.terminal import is_terminal

_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}


def wants_color(descriptor: int, no_color: bool) -> bool:
    plain = no_color or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return not plain and is_terminal(descriptor)


def terminal_width(descriptor: int) -> int | None:
    """None if it is no terminal, where lines are left whole."""
    try:
        return os.get_terminal_size(descriptor).columns or 80
    except OSError:
        return None


class Style:
    """How to write to stdout or to stderr."""

    def __init__(self, descriptor: int, no_color: bool) -> None:
        self.color = wants_color(descriptor, no_color)
        self.width = terminal_width(descriptor)

    def __call__(self, text: str, *styles: str) -> str:
        codes = ";".join(_CODES[style] for style in styles)
        return f"\x1b[{codes}m{text}\x1b[0m" if self.color and text else text

    def wrapped(self, text: str, indent: int) -> str:
        """Indented, and broken between words if a terminal is too narrow for it."""
        if self.width is None:
            return " " * indent + text
        import textwrap

        lines = textwrap.wrap(
            text, max(self.width - indent, 20), break_long_words=False, break_on_hyphens=False
        )
        return "\n".join(" " * indent + line for line in lines)


def encoded(text: str) -> bytes:
    """For stdout. A file name that is not UTF-8 gets its own bytes back."""
    return text.encode(errors=sys.getfilesystemencodeerrors())
