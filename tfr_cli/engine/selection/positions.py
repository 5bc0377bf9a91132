"""Chooses records by their position in the stream, so that no choice depends on batching."""

from __future__ import annotations

from array import array
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from tfr_cli.errors import Problem
from tfr_cli.formats.batch import Batch, Item
from tfr_cli.native.frames.records import draw_rows
from tfr_cli.storage.base import Input

# Added to the seed, so that one use of it says nothing about another.
SAMPLING, SHUFFLING, PARTING, ROUNDING = (use << 56 for use in (1, 2, 3, 4))


class Sourced(NamedTuple):
    batch: Batch
    input: Input | None  # None once inputs are mixed; the batch then has its partition fields.

    @property
    def records(self) -> int:
        return self.batch.count

    def take(self, rows: Sequence[int]) -> Sourced:
        return Sourced(self.batch.take(rows), self.input)


# Problems pass through every stage untouched.
Flow = Iterator[Sourced | Problem]


def sourced(items: Iterable[Item], input: Input | None) -> Flow:
    return (item if isinstance(item, Problem) else Sourced(item, input) for item in items)


def unsourced(flow: Flow) -> Iterator[Item]:
    return (item if isinstance(item, Problem) else item.batch for item in flow)


def weigh(item: Sourced | Problem) -> int:
    """For `ordered_map`."""
    return item.batch.size if isinstance(item, Sourced) else 0


def bounds_of(shares: Iterable[float]) -> array[int]:
    """Cuts the 64-bit numbers in proportion to `shares`, which add up to at most one."""
    return array("Q", (min(int(total * 2**64), 2**64 - 1) for total in accumulate(shares)))


def skip(flow: Flow, count: int) -> Generator[Sourced | Problem, None, int]:
    """Returns how many more it would have skipped."""
    for item in flow:
        if isinstance(item, Problem) or not count:
            yield item
        elif item.batch.count <= count:
            count -= item.batch.count
        else:
            yield item.take(range(count, item.batch.count))
            count = 0
    return count


def sample(flow: Flow, fraction: float, seed: int, position: int = 0) -> Flow:
    bounds = bounds_of([fraction])
    for item in flow:
        if isinstance(item, Problem):
            yield item
            continue
        if rows := array("Q", draw_rows(seed + SAMPLING, position, item.batch.count, bounds)[0]):
            yield item.take(rows)
        position += item.batch.count


def limit(flow: Flow, count: int) -> Flow:
    """Reads nothing past the last record that it needs."""
    while count and (item := next(flow, None)) is not None:
        if isinstance(item, Sourced):
            item = item.take(range(count)) if item.batch.count > count else item
            count -= item.batch.count
        yield item
