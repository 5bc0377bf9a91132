"""Choosing records by what is in them: each option narrows a mask over the same batch.

The dropped records stay beside the kept until the last option has had its say, so that
--rejects gets them in the input's order.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, compress
from typing import NamedTuple, TypeVar

from tfr_cli.engine.selection.positions import Flow, Sourced
from tfr_cli.engine.threads import ordered_map
from tfr_cli.errors import DataError, Problem
from tfr_cli.native.columns.expression import rows_with

_Found = TypeVar("_Found")
Mask = bytes | bytearray  # A byte for each record: 1 to keep it, and 0 to drop it.
_INVERTED = bytes([1]) + bytes(255)


def masked(item: Sourced, mask: Mask) -> Sourced:
    return item.take(_rows_of(mask)) if 0 in mask else item


def _rows_of(mask: Mask) -> Sequence[int]:
    return array("Q", rows_with(mask, b"\1", 0, len(mask)))


class Sifted(NamedTuple):
    whole: Sourced
    mask: Mask
    kept: Sourced

    @classmethod
    def of(cls, whole: Sourced, mask: Mask | None = None) -> Sifted:
        mask = b"\1" * whole.batch.count if mask is None else mask
        return cls(whole, mask, masked(whole, mask))

    @property
    def records(self) -> int:
        return self.kept.batch.count

    def narrowed(self, mask: Mask) -> Sifted:
        """`mask` is over the records that are still kept."""
        if 0 not in mask:
            return self
        if self.kept is self.whole:
            return Sifted.of(self.whole, mask)
        both = bytearray(len(self.mask))
        for row in compress(_rows_of(self.mask), mask):
            both[row] = 1
        return Sifted(self.whole, both, masked(self.kept, mask))

    def halves(self) -> list[Sifted]:
        middle, end = len(self.mask) // 2, len(self.mask)
        spans = (0, middle), (middle, end)
        return [Sifted.of(self.whole.take(range(a, b)), self.mask[a:b]) for a, b in spans]


Sifting = Iterator[Sifted | Problem]
Examined = tuple[Sifted, _Found] | Problem


def begun(flow: Flow) -> Sifting:
    return (item if isinstance(item, Problem) else Sifted.of(item) for item in flow)


def ended(flow: Sifting, reject: Callable[[Sourced], None] | None = None) -> Flow:
    """The records that are kept. `reject` is given the others."""
    for item in flow:
        if isinstance(item, Problem):
            yield item
            continue
        if reject and 0 in item.mask:
            reject(masked(item.whole, item.mask.translate(_INVERTED)))
        if item.kept.batch.count:
            yield item.kept


def examined(
    flow: Sifting,
    look: Callable[[Sifted], _Found],
    jobs: int,
    lose: Callable[[], None] = lambda: None,
) -> Iterator[Examined[_Found]]:
    """What `look` finds in each batch, on `jobs` threads.

    Where it raises DataError, the batch is halved until the record is alone. The problem then
    takes that record's place, and `lose` is called.
    """

    def work(item: Sifted | Problem) -> Iterable[Examined[_Found]]:
        if isinstance(item, Problem):
            return [item]
        try:
            return [(item, look(item))]
        except DataError as error:
            return around_failure(item, error.problem)

    def around_failure(item: Sifted, problem: Problem) -> Iterator[Examined[_Found]]:
        """A generator, so that a job which stops at the first problem looks no further."""
        if len(item.mask) > 1:
            yield from chain.from_iterable(map(work, item.halves()))
        else:
            lose()
            yield problem

    with closing(ordered_map(work, flow, jobs, _weigh)) as results:
        yield from chain.from_iterable(results)


def _weigh(item: Sifted | Problem) -> int:
    return 0 if isinstance(item, Problem) else item.whole.batch.size
