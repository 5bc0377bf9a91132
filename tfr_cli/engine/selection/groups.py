"""Choices within each group of records that share a key: --limit-per and --stratify."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise

from tfr_cli.engine.selection.positions import PARTING, ROUNDING, Sourced
from tfr_cli.engine.selection.sifting import Examined, Sifting
from tfr_cli.errors import Problem, StorageError, UsageError
from tfr_cli.native.frames.records import draw_keys

Keyed = Iterable[Examined[Sequence[bytes]]]


def parse_limit_per(text: str) -> tuple[str, int]:
    name, _, most = text.rpartition("=")
    if not (name and most.isdecimal()):
        hint = "Give FEATURE=N, as in label=100."
        raise UsageError(f"'{text}' in --limit-per is not a feature and a count", hint)
    return name, int(most)


def limit_per(flow: Keyed, most: int) -> Sifting:
    seen: dict[bytes, int] = {}
    for item in flow:
        if isinstance(item, Problem):
            yield item
            continue
        sifted, keys = item
        mask = bytearray(len(keys))
        for row, key in enumerate(keys):
            if (count := seen.get(key, 0)) < most:
                seen[key], mask[row] = count + 1, 1
        yield sifted.narrowed(mask)


class Strata:
    """Each group's places in each part are settled first. Its records then draw them by lot."""

    def __init__(self, sizes: Counter[bytes], weights: Mapping[str, float], seed: int) -> None:
        self._seed = seed
        exact = [Fraction(str(weight)) for weight in weights.values()]
        edges = [(edge / sum(exact)).as_integer_ratio() for edge in accumulate(exact)]
        draws = array("Q", draw_keys(seed + ROUNDING, 0, len(sizes)))
        self._free = {
            key: _rounded_shares(size, edges, draw)
            for (key, size), draw in zip(sorted(sizes.items()), draws, strict=True)
        }
        self.totals = [sum(free[p] for free in self._free.values()) for p in range(len(exact))]

    def deal(self, flow: Keyed) -> Iterator[tuple[int, Sourced | Problem]]:
        """Each part's share of each batch, with the part's number."""
        position = 0
        for item in flow:
            if isinstance(item, Problem):
                yield 0, item
                continue
            sifted, keys = item
            shares = [array("Q") for _ in self.totals]
            draws = array("Q", draw_keys(self._seed + PARTING, position, len(keys)))
            for row, key in enumerate(keys):
                shares[self._take_place(key, draws[row])].append(row)
            position += len(keys)
            yield from ((part, sifted.kept.take(rows)) for part, rows in enumerate(shares) if rows)

    def _take_place(self, key: bytes, draw: int) -> int:
        free = self._free.get(key, [])
        place = draw * sum(free) >> 64
        for part, places in enumerate(free):
            if place < places:
                free[part] -= 1
                return part
            place -= places
        hint = "Wait until nothing is writing to it, then try again."
        raise StorageError("the input changed after --stratify had counted it", hint)


def _rounded_shares(size: int, edges: list[tuple[int, int]], draw: int) -> list[int]:
    """Adding one random fraction to every edge rounds each share up or down, without bias."""
    bounds = (((size * above << 64) // below + draw) >> 64 for above, below in edges)
    return [stop - start for start, stop in pairwise([0, *bounds])]
