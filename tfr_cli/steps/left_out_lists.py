"""Finds the lists that stand beside those of --keep-items, and would fall out of step with them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from tfr_cli.errors import Place, Problem
from tfr_cli.formats.batch import Item
from tfr_cli.model.name_patterns import WILDCARD, matches
from tfr_cli.model.parallel_lists import lists_in
from tfr_cli.model.paths import row_parts

_RECORDS_LOOKED_AT = 100
_BYTES_LOOKED_AT = 64 << 20
_NAMES_SHOWN = 3


def refusal_of_left_out(
    items: Iterable[Item], patterns: Sequence[str], is_left_alone: Callable[[str], bool]
) -> Problem | None:
    """A list stands beside the matched ones if its length rises and falls with theirs.

    Lengths that never vary may be equal by chance.
    """
    beside: list[str] | None = None
    matched: dict[str, None] = {}
    seen: set[int] = set()
    unlike: set[str] = set()
    path = ""
    for place, fields in _first_records(items):
        own = _lengths(fields, patterns)
        if len(set(own.values())) != 1:
            continue
        length, every = max(own.values()), _lengths(fields, [WILDCARD])
        matched |= dict.fromkeys(own)
        if length:  # A record with no items may lack the other lists, and so shows nothing.
            seen.add(length)
            path = path or place.path
            unlike.update(name for name in every if every[name] != length)
            others = filter(is_left_alone, every) if beside is None else beside
            beside = [name for name in others if name not in own and every.get(name) == length]
            if not beside:
                return None
    if not beside or len(seen) < 2:
        return None
    shown = ", ".join(f"'{name}'" for name in beside[:_NAMES_SHOWN])
    shown += " and more" * (len(beside) > _NAMES_SHOWN)
    message = (
        f"--keep-items leaves out {shown}, whose items stand beside those of "
        f"'{next(iter(matched))}' and would fall out of step"
    )
    parent = _shared_parent([*matched, *beside])
    whole = f"{parent}/{WILDCARD}"
    if not parent or any(matches(whole, name) for name in unlike):
        whole = ",".join([*patterns, *beside])
    hint = f"Filter them together: --keep-items '{whole}: …'."
    return Problem("parallel-list", message, hint, Place(path), topic=",".join(patterns))


def _shared_parent(names: list[str]) -> str:
    parent = names[0]
    while parent and not all(name.startswith(f"{parent}/") for name in names):
        parent = parent.rpartition("/")[0]
    return parent


def _lengths(fields: dict[str, Any], patterns: Sequence[str]) -> dict[str, int]:
    return {"/".join(path): len(items) for path, items in lists_in(fields, patterns).items()}


def _first_records(items: Iterable[Item]) -> Iterator[tuple[Place, dict[str, Any]]]:
    """A SequenceExample's context and feature lists are taken as one."""
    records, size = _RECORDS_LOOKED_AT, _BYTES_LOOKED_AT
    for batch in items:
        if isinstance(batch, Problem):
            continue
        for rows in batch.take(range(min(batch.count, records))).decode():
            if isinstance(rows, Problem):
                continue
            for at, row in enumerate(rows.rows):
                parts = [part for part in row_parts(row) if isinstance(part, dict)]
                yield rows.places[at], {k: v for part in parts[::-1] for k, v in part.items()}
        records, size = records - batch.count, size - batch.size
        if records <= 0 or size <= 0:
            return
