"""Patterns in --fields and --drop, which stand for several names."""

from __future__ import annotations

from collections.abc import Sequence

WILDCARD = "*"


def matches(pattern: str, name: str) -> bool:
    """`*` stands for any characters, `/` too. No other sign is special."""
    if WILDCARD not in pattern:
        return pattern == name
    first, *middle, last = pattern.split(WILDCARD)
    at, end = len(first), len(name) - len(last)
    if at > end or not (name.startswith(first) and name.endswith(last)):
        return False
    for piece in middle:
        if (at := name.find(piece, at, end)) < 0:
            return False
        at += len(piece)
    return True


def expanded(names: Sequence[str], paths: Sequence[str], top: Sequence[str]) -> list[str]:
    """Each pattern as the paths that it matches, unless one is the pattern itself.

    `top` has the paths that are not nested. A nested one goes with a parent that matches.
    """
    result: list[str] = []
    for name in names:
        found = [] if name in paths else [path for path in paths if matches(name, path)]
        taken, plain = set(found), set(top)
        outermost = (p for p in found if p in plain or taken.isdisjoint(parents(p)))
        result += outermost if found else [name]
    return list(dict.fromkeys(result))


def parents(path: str) -> list[str]:
    return [path[:at] for at, letter in enumerate(path) if letter == "/"]
