"""Keeps the first record that has each digest. The result is the same whatever fits in memory."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfr_cli.engine.selection.entries import Entries, packed
from tfr_cli.engine.selection.positions import Sourced
from tfr_cli.engine.selection.repeats import Repeats
from tfr_cli.engine.selection.sifting import Examined, Mask, Sifted, Sifting
from tfr_cli.errors import Problem, UsageError
from tfr_cli.formats.batch import readable
from tfr_cli.storage.base import Input
from tfr_cli.storage.spill import Spill

_Ticket = tuple[int, int]


def first_of_each(
    flow: Iterable[Examined[bytes]], memory: int, keep_dropped: bool, live: bool
) -> Sifting:
    """Each batch comes with digests that are numbered by its kept rows. A row with none stays.

    Records pass at once until the digests outgrow `memory`. The rest then wait on disk for the
    end of the input: with `keep_dropped`, even those that an earlier option dropped.
    """
    with Spill() as spill:
        repeats, waiting, position = Repeats(memory, spill), _Waiting(spill), 0
        for item in flow:
            if isinstance(item, Problem):
                yield from waiting.add_problem(item)
                continue
            sifted, digests = item
            is_first = bytearray(b"\1" * sifted.records)
            for number, _ in repeats.add(digests, position):
                is_first[number - position] = 0
            if not repeats.overflowed:
                yield sifted.narrowed(is_first)
            elif live:
                message = "the records that have been seen no longer fit in --memory"
                raise UsageError(message, "Raise it: live input has no end to wait for.")
            else:
                waiting.add(sifted if keep_dropped else Sifted.of(sifted.kept), is_first, position)
            position += len(is_first)
        yield from waiting.released(number for number, _ in repeats.late())


class _Held(NamedTuple):
    input: Input | None
    position: int  # Of its first kept record.
    entries: _Ticket
    mask: _Ticket
    is_first: _Ticket  # As far as is known.


class _Waiting:
    """Batches on disk, and the problems between them."""

    def __init__(self, spill: Spill) -> None:
        self._spill, self._entries = spill, Entries()
        self._items: list[_Held | Problem] = []

    def add_problem(self, problem: Problem) -> list[Problem]:
        """Gives it back, unless there are records that must come before it."""
        if not self._items:
            return [problem]
        self._items.append(problem)
        return []

    def add(self, item: Sifted, is_first: Mask, position: int) -> None:
        entries, row = [], 0
        for batch in readable(packed(item.whole.batch)) if item.mask else ():
            entries.append(self._entries.make(batch, array("Q", range(row, row + batch.count))))
            row += batch.count
        tickets = map(self._spill.put, (b"".join(entries), item.mask, is_first))
        self._items.append(_Held(item.whole.input, position, *tickets))

    def released(self, repeats: Iterator[int]) -> Sifting:
        """`repeats` are the positions of more records to drop, in order."""
        repeat = next(repeats, None)
        for item in self._items:
            if isinstance(item, Problem):
                yield item
                continue
            is_first = bytearray(self._spill.get(item.is_first))
            while repeat is not None and repeat < item.position + len(is_first):
                is_first[repeat - item.position], repeat = 0, next(repeats, None)
            mask = self._spill.get(item.mask)
            for batch in self._entries.in_order(self._spill.get(item.entries)):
                piece = Sifted.of(Sourced(batch, item.input), mask[: batch.count])
                yield piece.narrowed(is_first[: piece.records])
                mask, is_first = mask[batch.count :], is_first[piece.records :]
