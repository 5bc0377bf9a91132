"""The patterns of `matches` and `sub`: Python's syntax and answers, in bounded time.

A search by `re` cannot be stopped. So RE2 answers where it can (`linear_search.py`), and the
package `regex`, which backtracks but can be stopped, does the rest. Each reads some patterns in its
own way, such as `\\w` and `[[:alpha:]]`. So `re` parses the pattern, and it is spelled anew.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from tfr_cli.expressions.linear_search import LinearSearch
from tfr_cli.expressions.pattern_items import (
    CHARACTERS,
    REPEATS,
    case_changes,
    escaped,
    flags_within,
    spelled_class,
)
from tfr_cli.expressions.tree import ExpressionFault
from tfr_cli.limits import Limits

_BYTES_IN_ONE_ALLOWANCE = 250_000
_UNICODE = {"DIGIT": r"\p{Nd}", "SPACE": r"\s\x1c-\x1f", "WORD": r"\p{L}\p{N}_"}
_ASCII = {"DIGIT": "0-9", "SPACE": r"\x20\t-\r", "WORD": "0-9A-Za-z_"}


class Pattern:
    """A compiled pattern. Threads can share it."""

    def __init__(self, source: str | bytes, limits: Limits) -> None:
        """Raises what `re.compile` raises."""
        self._source, self._limits = source, limits
        self._parsed = re.compile(source)
        tree, speller = _parser.parse(source), _Speller(isinstance(source, bytes))
        spelled = speller.sequence(tree, tree.state.flags, 1)
        if speller.steps > limits.expression:  # `regex` writes out each repeat that is required.
            raise limits.exceeded("expression", "the length of a pattern with its repeats")
        self._spelled: Any = spelled.encode() if isinstance(source, bytes) else spelled
        self.linear = LinearSearch(tree, isinstance(source, bytes))
        self._too_slow: bytes | None = None  # A failed batch is judged again, in parts.

    def __reduce__(self) -> tuple[Any, ...]:
        return Pattern, (self._source, self._limits)

    @cached_property
    def _compiled(self) -> Any:
        import regex  # RE2 often answers for every text.

        return regex.compile(self._spelled, regex.VERSION1)

    def is_found_in(self, value: bytes) -> bool:
        found = self.linear.is_found_in(value)
        return bool(self._in_time(self._compiled.search, value)) if found is None else found

    def replaced_in(self, value: bytes, new: bytes) -> bytes:
        """`new` may name the groups, as in Python."""
        pieces = self.check_replacement(new)

        def replacement(match: Any) -> Any:
            parts = ((match[one] if isinstance(one, int) else one) for one in pieces)
            return match[0][:0].join(filter(None, parts))

        made = self._in_time(partial(self._compiled.sub, replacement), value)
        return made.encode(errors="surrogateescape") if isinstance(made, str) else bytes(made)

    def check_replacement(self, new: Any) -> list[Any]:
        """Its texts and the numbers of its groups, in order. Raises ExpressionFault."""
        try:
            return _pieces(self._parsed, self._subject(new))
        except (re.error, IndexError, TypeError, AttributeError) as error:
            cause = error if isinstance(new, bytes) else "it is not text"
            hint = r"Write a group as r'\1', and a backslash as r'\\'."
            raise ExpressionFault(f"cannot use its replacement: {cause}", hint) from None

    def _subject(self, value: bytes) -> Any:
        return value.decode(errors="surrogateescape") if isinstance(self._source, str) else value

    def _in_time(self, work: Callable[..., Any], value: bytes) -> Any:
        if value != self._too_slow:
            seconds = self._limits.search / 1000 * (1 + len(value) / _BYTES_IN_ONE_ALLOWANCE)
            try:
                return work(self._subject(value), concurrent=False, timeout=seconds)
            except (TimeoutError, MemoryError):
                self._too_slow = value
        what = f"the time in milliseconds that a pattern takes to backtrack in {len(value):,} bytes"
        raise self._limits.exceeded("search", what)


@lru_cache(64)
def _pieces(pattern: re.Pattern[Any], replacement: Any) -> list[Any]:
    parsed = _parser.parse_template(replacement, pattern)
    if isinstance(parsed, list):
        return parsed
    groups, texts = parsed  # Before Python 3.12.
    return [dict(groups).get(at, text) for at, text in enumerate(texts)]


class _Speller:
    """Spells the tree of Python's parser for `regex`, with nothing left to its flags."""

    def __init__(self, is_bytes: bool) -> None:
        self._is_bytes = is_bytes
        self.steps = 0

    def sequence(self, items: Any, flags: int, times: int) -> str:
        self.steps += times * len(items)
        return "".join(self._item(op, value, flags, times) for op, value in items)

    def _item(self, op: Any, value: Any, flags: int, times: int) -> str:
        def inner(items: Any) -> str:
            return self.sequence(items or (), flags, times)

        if op.name in CHARACTERS:
            return self._character(op, value, flags)
        match op.name:
            case "ANY":
                return "(?s:.)" if flags & re.DOTALL else r"[^\n]"
            case "AT":
                return _anchor(value.name, flags)
            case "BRANCH":
                return f"(?:{'|'.join(map(inner, value[1]))})"
            case "SUBPATTERN":
                group, added, removed, items = value
                body = self.sequence(items, flags_within(flags, added, removed), times)
                return f"({body})" if group else f"(?:{body})"
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, items = value
                body = self.sequence(items, flags, times * max(least, 1))
                bound = "" if most is _parser.MAXREPEAT else most
                return f"(?:{body}){{{least},{bound}}}{REPEATS[op.name]}"
            case "ATOMIC_GROUP":
                return f"(?>{inner(value)})"
            case "ASSERT" | "ASSERT_NOT":
                sign = "<" * (value[0] < 0) + ("=" if op.name == "ASSERT" else "!")
                return f"(?{sign}{inner(value[1])})"
            case "GROUPREF":
                return rf"(?i-f:\g<{value}>)" if flags & re.IGNORECASE else rf"\g<{value}>"
            case "GROUPREF_EXISTS":
                return f"(?({value[0]}){inner(value[1])}|{inner(value[2])})"
            case "FAILURE":
                return "(?!)"
        raise ValueError(f"tfr does not know its {op.name.lower()}")

    def _character(self, op: Any, value: Any, flags: int) -> str:
        plain = spelled_class(op, value, partial(_category, flags))
        changes = case_changes(op, value, flags, self._is_bytes)
        more, fewer = ("".join(map(escaped, sorted(codes))) for codes in changes)
        widened = f"[{plain}{more}]" if more else plain
        return f"[{widened}--[{fewer}]]" if fewer else widened


def _category(flags: int, name: str) -> str:
    members = (_UNICODE if flags & re.UNICODE else _ASCII)[name.rpartition("_")[2]]
    return f"[^{members}]" if "NOT" in name else members


def _anchor(name: str, flags: int) -> str:
    word = f"[{(_UNICODE if flags & re.UNICODE else _ASCII)['WORD']}]"
    if name == "AT_BOUNDARY":
        return f"(?:(?<={word})(?!{word})|(?<!{word})(?={word}))"
    if name == "AT_NON_BOUNDARY":
        not_empty = "" if re.search(r"\B", "") else r"(?!\A\Z)"  # Python 3.14 changed this.
        return f"{not_empty}(?:(?<={word})(?={word})|(?<!{word})(?!{word}))"
    if name == "AT_BEGINNING" and flags & re.MULTILINE:
        return r"(?<![^\n])"
    if name == "AT_END":
        return r"(?![^\n])" if flags & re.MULTILINE else "$"
    return r"\Z" if name == "AT_END_STRING" else r"\A"
