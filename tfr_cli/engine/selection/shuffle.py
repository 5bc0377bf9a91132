"""A uniform shuffle in bounded memory.

Each record gets a random key from the seed and its position, and the records are sorted by it.
So the order is the same whether or not they fit in memory.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator

from tfr_cli.engine.selection.entries import Entries, packed
from tfr_cli.engine.selection.positions import SHUFFLING, Flow, Sourced
from tfr_cli.errors import Problem
from tfr_cli.native.frames.records import ENTRY, deal_entries, draw_keys
from tfr_cli.storage.spill import Spill

_COPIES = 4  # Sorting holds its input, its output twice, and an index.
_LEAST_ROOM = 1 << 16


def shuffle(flow: Flow, seed: int, memory: int) -> Flow:
    entries, position = Entries(), 0
    with Spill() as spill:
        pile = _Pile(spill, max(memory // _COPIES, _LEAST_ROOM), shift=56)
        for item in flow:
            for batch in [item] if isinstance(item, Problem) else packed(item.batch):
                if isinstance(batch, Problem):
                    yield batch
                elif batch.count:
                    keys = array("Q", draw_keys(seed + SHUFFLING, position, batch.count))
                    pile.add(entries.make(batch, keys))
                    position += batch.count
        for ordered in map(entries.in_order, pile.drain()):
            yield from (Sourced(batch, None) for batch in ordered)


class _Pile:
    """Entries, dealt by one byte of their keys into buckets on disk once there are too many."""

    def __init__(self, spill: Spill, room: int, shift: int) -> None:
        self._spill, self._room, self._shift = spill, room, shift
        self._held = bytearray()
        self._buckets: dict[int, list[tuple[int, int]]] = {}

    def add(self, entries: bytes) -> None:
        if len(self._held) + len(entries) > self._room and self._held:
            self._deal()
        self._held += entries

    def _deal(self) -> None:
        for number, bucket in enumerate(deal_entries(self._take_held(), self._shift)):
            if bucket:
                self._buckets.setdefault(number, []).append(self._spill.put(bucket))

    def _take_held(self) -> bytearray:
        held, self._held = self._held, bytearray()
        return held

    def drain(self) -> Iterator[bytearray]:
        """Lots that fit in memory, each with lower keys than the next."""
        if not self._buckets and self._fits():
            yield self._take_held()
            return
        self._deal()
        for _, tickets in sorted(self._buckets.items()):
            smaller = _Pile(self._spill, self._room, self._shift - 8)
            for ticket in tickets:
                smaller.add(self._spill.get(ticket))
            yield from smaller.drain()

    def _fits(self) -> bool:
        held = self._held
        return len(held) <= 2 * self._room or ENTRY.size + ENTRY.unpack_from(held)[-1] == len(held)
