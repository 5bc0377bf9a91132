"""Whether a pattern is in a text, by RE2, which never backtracks and lets other threads run.

RE2 is told each item's characters one by one, so its own ideas of case and of letters have no
say. Where it could still differ from Python, the answer is None.
"""

from __future__ import annotations

import re
from array import array
from bisect import bisect_right
from contextlib import nullcontext
from importlib.util import find_spec
from itertools import pairwise
from re import _parser  # type: ignore[attr-defined]
from threading import Lock
from typing import Any

from tfr_cli.expressions.pattern_items import CHARACTERS, REPEATS, code_ranges, flags_within
from tfr_cli.native.columns.expression import ASK

_MOST_MEMORY = 32 << 20  # For a program and its cache of states.
_MOST_RANGES = 100_000  # In a pattern. `\w` has 700, and RE2 would refuse more than these anyway.
_FEW_IN_A_ROW = 4
_TRUTHS = {False: 0, True: 1, None: ASK}
# Each search lets go of the GIL. On short texts, threads would spend their time handing it over.
_SHORT_SEARCHES, _SHORT_TEXT = Lock(), 1000
_ANCHORS = {
    "AT_BEGINNING_STRING": r"\A",
    "AT_END_STRING": r"\z",
    "AT_BEGINNING": r"\A",
    "AT_END": r"\z",
    "AT_BOUNDARY": r"\b",
    "AT_NON_BOUNDARY": r"\B",
}
_LINE_ANCHORS = {"AT_BEGINNING": "(?m:^)", "AT_END": "(?m:$)"}


class LinearSearch:
    """One pattern, compiled for RE2. Threads can share it."""

    def __init__(self, tree: Any, is_bytes: bool) -> None:
        """`tree` is what Python's parser made of the pattern."""
        self._is_bytes = is_bytes
        speller = _Speller(is_bytes, keeps_anchors=True)
        self._program = speller.program(tree)
        self._anchors, self._is_loose = speller.anchors, speller.is_loose
        # The sieve is the pattern without anchors: a text that it does not match can be ruled out.
        self._sieve = _Speller(is_bytes, False).program(tree) if self._anchors else self._program

    def is_found_in(self, text: bytes) -> bool | None:
        return self._search(text) if self._is_bytes or text.isascii() or _is_utf8(text) else None

    def truths(self, joined: bytes, bounds: bytes) -> bytes:
        """For the core: 0, 1 or ASK for each of some texts of UTF-8, which each end with 0xFF.

        `bounds` has where each starts, and where the last one ends, as uint64.
        """
        starts = array("Q", bounds)
        truths, at, streak = bytearray(len(starts) - 1), 0, 0
        is_exact = self._program and not (self._anchors or self._is_loose or self._is_bytes)
        while (first := self._first_candidate(joined, starts, at)) < len(truths):
            streak = streak + 1 if first == at else 0
            if is_exact and streak < _FEW_IN_A_ROW:  # The sieve is the pattern, and has matched.
                truths[first], at = 1, first + 1
                continue
            # While the sieve rules out no text, ever longer runs are searched without it.
            at = min(first + 2**streak, len(truths))
            texts = [joined[a : b - 1] for a, b in pairwise(starts[first : at + 1])]
            is_short = sum(map(len, texts)) < _SHORT_TEXT * len(texts)
            with _SHORT_SEARCHES if is_short else nullcontext():
                truths[first:at] = [_TRUTHS[self._search(text)] for text in texts]
        return bytes(truths)

    def _first_candidate(self, joined: bytes, starts: array[int], at: int) -> int:
        """The next text that may match. No match spans a 0xFF, so one search covers them all."""
        if self._is_bytes or not self._sieve or at == len(starts) - 1:
            return at
        match = self._sieve.search(joined, starts[at])
        return bisect_right(starts, match.start() if match else len(joined), at) - 1

    def _search(self, text: bytes) -> bool | None:
        if self._program and (not self._anchors or self._agrees_on_anchors(text)):
            if not self._program.search(text):
                return False
            return None if self._is_loose else True
        return False if self._sieve and not self._sieve.search(text) else None

    def _agrees_on_anchors(self, text: bytes) -> bool:
        if "AT_END" in self._anchors and text.endswith(b"\n"):
            return False  # Python's `$` is also before a last line feed.
        if "AT_NON_BOUNDARY" in self._anchors:
            return bool(text) and text.isascii()  # Python's versions differ on an empty text.
        return "AT_BOUNDARY" not in self._anchors or text.isascii()


def _is_utf8(text: bytes) -> bool:
    try:
        text.decode()
    except UnicodeDecodeError:
        return False
    return True


class _Speller:
    """Writes a parsed pattern in RE2's syntax. What RE2 lacks is replaced by a wider match."""

    def __init__(self, is_bytes: bool, keeps_anchors: bool) -> None:
        self._is_bytes, self._keeps_anchors, self._ranges = is_bytes, keeps_anchors, 0
        self.anchors: set[str] = set()
        self.is_loose = False  # The result may match texts that the pattern does not.

    def program(self, tree: Any) -> Any:
        """None if it is too large, as with a repeat of over 1,000, or if RE2 is not installed."""
        if not find_spec("re2"):  # On macOS it is an extra.
            return None
        import re2

        options = re2.Options()
        options.log_errors, options.never_capture, options.max_mem = False, True, _MOST_MEMORY
        if self._is_bytes:
            options.encoding = re2.Options.Encoding.LATIN1
        try:
            return re2.compile(self._sequence(tree, tree.state.flags).encode(), options)
        except (re2.error, OverflowError):
            return None

    def _sequence(self, items: Any, flags: int) -> str:
        return "".join(self._item(op, value, flags) for op, value in items or ())

    def _item(self, op: Any, value: Any, flags: int) -> str:
        if op.name in CHARACTERS:
            return self._character(code_ranges(op, value, flags, self._is_bytes))
        if op.name in REPEATS:
            least, most, items = value
            self.is_loose |= op.name == "POSSESSIVE_REPEAT"
            bound = "" if most is _parser.MAXREPEAT else most
            return f"(?:{self._sequence(items, flags)}){{{least},{bound}}}"
        match op.name:
            case "ANY":
                return "(?s:.)" if flags & re.DOTALL else r"[^\n]"
            case "AT":
                return self._anchor(value.name, flags)
            case "BRANCH":
                return self._either(value[1], flags)
            case "SUBPATTERN":
                return self._either([value[3]], flags_within(flags, *value[1:3]))
        self.is_loose = True
        match op.name:
            case "ATOMIC_GROUP":
                return self._either([value], flags)
            case "GROUPREF_EXISTS":
                return self._either(value[1:], flags)
            case "ASSERT" | "ASSERT_NOT" | "FAILURE":
                return ""
        return "(?s:.*)"

    def _either(self, branches: Any, flags: int) -> str:
        # RE2 merges branches of one character wrongly: `[Ss]|x` comes to take a long s. It leaves
        # alone those that end in a repeat, even one of nothing.
        end = "x{0}" if len(branches) > 1 else ""
        return f"(?:{'|'.join(self._sequence(items, flags) + end for items in branches)})"

    def _anchor(self, name: str, flags: int) -> str:
        is_of_lines = flags & re.MULTILINE and name in _LINE_ANCHORS
        self.anchors.add(f"{name}_LINE" if is_of_lines else name)
        return (_LINE_ANCHORS if is_of_lines else _ANCHORS)[name] if self._keeps_anchors else ""

    def _character(self, ranges: list[tuple[int, int]]) -> str:
        self._ranges += len(ranges)
        if self._ranges > _MOST_RANGES:
            raise OverflowError
        members = "".join(rf"\x{{{first:x}}}-\x{{{last:x}}}" for first, last in ranges)
        return f"[{members}]" if members else r"[^\s\S]"
