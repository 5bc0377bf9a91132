"""What the items of a parsed pattern mean to Python's `re`, which is asked wherever it can be.

An item is an operator and its value, as `re._parser` gives them.
"""

from __future__ import annotations

import re
from array import array
from collections.abc import Callable
from functools import cache
from typing import Any

CHARACTERS = ("LITERAL", "NOT_LITERAL", "IN")  # The operators that take one of some characters.
REPEATS = {"MAX_REPEAT": "", "MIN_REPEAT": "?", "POSSESSIVE_REPEAT": "+"}
_ALPHABETS = re.ASCII | re.LOCALE | re.UNICODE
_LAST_CASED = 0x1F000
_LAST_LETTER = 0x40000  # No later plane has a letter, a digit or a space.


def flags_within(flags: int, added: int, removed: int) -> int:
    """Those of a group such as `(?a-i:...)`."""
    return ((flags & ~_ALPHABETS if added & _ALPHABETS else flags) | added) & ~removed


def escaped(code: int) -> str:
    return rf"\x{code:02x}" if code < 256 else rf"\U{code:08x}"


def members_of(op: Any, value: Any) -> list[tuple[str, Any]]:
    """One of CHARACTERS as a class: of NEGATE, RANGE and CATEGORY, with their values."""
    if op.name != "IN":
        return [("NEGATE", None)] * (op.name == "NOT_LITERAL") + [("RANGE", (value, value))]
    return [
        ("RANGE", (one, one)) if kind.name == "LITERAL" else (kind.name, one) for kind, one in value
    ]


def spelled_class(op: Any, value: Any, category: Callable[[str], str]) -> str:
    """`category` spells a member such as CATEGORY_NOT_WORD, from its name."""

    def member(kind: str, one: Any) -> str:
        if kind == "RANGE":
            return "-".join(map(escaped, dict.fromkeys(one)))
        return "^" if kind == "NEGATE" else category(one.name)

    return f"[{''.join(member(*pair) for pair in members_of(op, value))}]"


def case_changes(op: Any, value: Any, flags: int, is_bytes: bool) -> tuple[set[int], set[int]]:
    """The characters that `(?i)` adds to an item, and those that it takes away."""
    if not flags & re.IGNORECASE:
        return set(), set()
    item = spelled_class(op, value, _python_category)
    source: Any = item.encode() if is_bytes else item
    letters: Any = bytes(range(128)) if is_bytes else _cased_letters()
    folded, exact = (
        set(map(ord, re.findall(source, letters, flags & _ALPHABETS | case)))
        for case in (re.IGNORECASE, 0)
    )
    return folded - exact, exact - folded


def code_ranges(op: Any, value: Any, flags: int, is_bytes: bool) -> list[tuple[int, int]]:
    """The first and the last code of each run of characters that an item takes."""
    members, end = members_of(op, value), 0x100 if is_bytes else 0x110000
    spans: list[tuple[int, int]] = []
    for kind, one in members:
        if kind == "RANGE":
            spans.append((one[0], one[1] + 1))
        elif kind == "CATEGORY":
            spans += _category_spans(one.name, bool(flags & re.UNICODE), end)
    # Where the runs start and stop. Toggling the edges of a span turns all of it over.
    edges, reached = set[int](), 0
    for start, stop in sorted(spans):
        if stop > reached:
            edges ^= {max(start, reached), stop}
            reached = stop
    if members[0][0] == "NEGATE":
        edges ^= {0, end}
    for code in set().union(*case_changes(op, value, flags, is_bytes)):
        edges ^= {code, code + 1}
    ordered = sorted(edges)
    return [(start, stop - 1) for start, stop in zip(ordered[::2], ordered[1::2], strict=True)]


def _python_category(name: str) -> str:
    sign = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}[name.rpartition("_")[2]]
    return sign.upper() if "NOT" in name else sign


@cache
def _category_spans(name: str, is_unicode: bool, end: int) -> list[tuple[int, int]]:
    alphabet = _characters(_LAST_LETTER if is_unicode else 0x100)
    runs = re.finditer(f"{_python_category(name)}+", alphabet, 0 if is_unicode else re.ASCII)
    return [(run.start(), end if run.end() == len(alphabet) else run.end()) for run in runs]


@cache
def _characters(count: int) -> str:
    return array("I", range(count)).tobytes().decode("utf-32-le", "surrogatepass")


@cache
def _cased_letters() -> str:
    alphabet = _characters(_LAST_CASED)
    blocks = (alphabet[at : at + 256] for at in range(0, len(alphabet), 256))
    return "".join(c for block in filter(_has_case, blocks) for c in block if _has_case(c))


def _has_case(text: str) -> bool:
    return text.lower() != text or text.upper() != text
