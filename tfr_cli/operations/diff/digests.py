"""Finds the records that two multisets do not share, in bounded memory."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import pairwise
from typing import NamedTuple

from tfr_cli.native.example.diff import DIGEST, fold_digests, unmatched_digests
from tfr_cli.storage.spill import Spill

_BITS = 4  # Of the hash, for each level of temporary files.
_COPIES = 4  # Of the digests in memory, while they are sorted.
_LEAST_HELD = 256 * DIGEST.size


class Unmatched(NamedTuple):
    """The records of one side that the other lacks."""

    total: int
    earliest: list[tuple[int, int]]  # A record's number, and by how many copies it is ahead.


class Digests:
    """What does not fit in memory is dealt by hash among files, which are then taken in turn."""

    def __init__(self, memory: int, cleanup: ExitStack, level: int = 0) -> None:
        self._memory, self._cleanup, self._level = memory, cleanup, level
        self._room = max(memory // _COPIES // DIGEST.size * DIGEST.size, _LEAST_HELD)
        self._held = bytearray()
        self._spills: list[Spill] = []

    def add(self, digests: bytes) -> None:
        self._held += digests
        if len(self._held) > self._room:
            folded = self._take()
            if 2 * len(folded) > self._room:
                self._spill(folded)
            else:  # They were mostly repeats, which no dealing would part.
                self._held += folded

    def unmatched(self, most: int) -> list[Unmatched]:
        sides = [Unmatched(0, []), Unmatched(0, [])]
        for folded in self._parts():
            for side, (total, earliest) in enumerate(sides):
                more, others = unmatched_digests(folded, side, most)
                sides[side] = Unmatched(total + more, sorted(earliest + others)[:most])
        return sides

    def _take(self) -> bytes:
        held, self._held = self._held, bytearray()
        return fold_digests(held)

    def _spill(self, folded: bytes) -> None:
        view, shift = memoryview(folded), max(64 - _BITS * (self._level + 1), 0)
        hashes, parts = view.cast("Q")[:: DIGEST.size // 8], 1 << _BITS
        starts = [
            DIGEST.size * bisect_left(hashes, part, key=lambda hash: (hash >> shift) % parts)
            for part in range(parts + 1)
        ]
        self._spills = self._spills or [self._cleanup.enter_context(Spill()) for _ in range(parts)]
        for spill, (start, stop) in zip(self._spills, pairwise(starts), strict=True):
            spill.put(view[start:stop])

    def _parts(self) -> Iterator[bytes]:
        """Folded digests, where all of one hash are in one part."""
        if not self._spills:
            yield self._take()
            return
        self._spill(self._take())
        for spill in self._spills:
            with spill, ExitStack() as cleanup:
                part = Digests(self._memory, cleanup, self._level + 1)
                for digests in spill.pieces(min(self._room, 1 << 20)):
                    part.add(digests)
                yield from part._parts()
