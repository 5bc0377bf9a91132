"""Reads figures from the sketches, each with its error where it is an estimate."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from itertools import accumulate, pairwise
from typing import NamedTuple

from tfr_cli.native.stats.sketches import stats_count_ranks
from tfr_cli.native.stats.spread import Spread, float_key, key_float

PERCENTS = (1, 5, 25, 50, 75, 95, 99)
BINS = 20
Range = tuple[float, float, int]  # So many numbers lie from the first to the second, both included.


class Histogram(NamedTuple):
    edges: list[float]  # As numpy's: a bin holds its lower edge, and the last its upper one too.
    counts: list[int]
    tails: tuple[bool, bool]  # Whether the first and the last bin are wider, to gather outliers.
    error: int  # The most by which a count can be wrong.


class Distribution(NamedTuple):
    values: int
    least: float
    most: float
    mean: float
    deviation: float  # Of the population, as numpy's `std` is.
    quantiles: dict[int, float]  # By percent, interpolated as numpy's `quantile` does.
    errors: dict[int, float]  # The most by which a quantile can be wrong; empty if all are exact.
    histogram: Histogram
    ranges: Sequence[Range] = ()  # All the numbers, far more finely than the histogram has them.


def distribution(
    spread: Spread,
    counts: Mapping[int, int] | None = None,
    exact: bool = False,
    with_ranges: bool = False,
    rounded: Callable[[float], float] | None = None,
) -> Distribution | None:
    """`counts` are those of common keys, in order: of every key if `exact`, or else too low.

    With `rounded`, the bins of floats have short edges, each as that function stores it.
    """
    if not spread.buckets:
        return None
    ranks = _Ranks(spread, counts if exact else None)
    estimates = {percent: ranks.quantile(percent) for percent in PERCENTS}
    quantiles = {percent: value for percent, (value, _) in estimates.items()}
    errors = {percent: error for percent, (_, error) in estimates.items()}
    least, most = ranks.number(spread.lowest), ranks.number(spread.highest)
    edges, tails = bin_edges(least, most, quantiles[1], quantiles[99], spread.floats)
    if rounded and spread.floats:
        edges = _short_edges(edges, tails, rounded)
    below = [(0, 0), *map(ranks.below, edges[1:-1]), (ranks.total, 0)]
    bins = [upper - lower for (lower, _), (upper, _) in pairwise(below)]
    doubt = max(lower + upper for (_, lower), (_, upper) in pairwise(below))
    return Distribution(
        ranks.total,
        least,
        most,
        *_mean_and_deviation(spread, ranks.total),
        quantiles,
        errors if any(errors.values()) else {},
        Histogram(edges, bins, tails, doubt),
        ranks.ranges(counts or {}) if with_ranges else (),
    )


def _mean_and_deviation(spread: Spread, count: int) -> tuple[float, float]:
    """All in integers until the last division, so no offset is too large."""
    exponents = {
        scale: max(scale // 2, 1) - 1075 if spread.floats else 0 for scale in spread.moments
    }
    unit = min(0, *exponents.values())
    total = squares = 0
    for scale, (digits, squared) in spread.moments.items():
        shift = exponents[scale] - unit
        total += (-digits if scale % 2 else digits) << shift
        squares += squared << 2 * shift
    root = math.isqrt((count * squares - total * total) << 128)
    return total / (count << -unit), root / (count << 64 - unit)


def bin_edges(
    least: float, most: float, low: float, high: float, floats: bool
) -> tuple[list[float], tuple[bool, bool]]:
    """Even bins. They stop at `low` or `high` where outliers would squeeze the rest together."""
    bulk = high - low
    tails = (0 < bulk < low - least, 0 < bulk < most - high)
    start, stop = low if tails[0] else least, high if tails[1] else most
    if floats:
        inner = (start * (1 - step / BINS) + stop * (step / BINS) for step in range(1, BINS))
        edges = [start, *sorted({edge for edge in inner if start < edge < stop}), stop]
    else:
        start, stop, most = math.floor(start), math.ceil(stop) + 1, most + 1
        width = -((start - stop) // BINS)
        edges = [*range(start, stop + width, width)]
        tails = (least < start, edges[-1] < most)
    return [least] * tails[0] + edges + [most] * tails[1], tails


def _short_edges(
    edges: list[float], tails: tuple[bool, bool], rounded: Callable[[float], float]
) -> list[float]:
    """Edges over the same range, a round step apart, that a person might type."""
    start, stop = edges[tails[0]], edges[-1 - tails[1]]
    least_step = stop / BINS - start / BINS
    if not least_step > 1e-300:
        return edges
    unit = Decimal(10) ** math.floor(math.log10(least_step))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= least_step)
    multiples = range(math.ceil(Decimal(start) / step), math.floor(Decimal(stop) / step) + 1)
    inner = {rounded(float(step * multiple)) for multiple in multiples}
    return [edges[0], *sorted(edge for edge in inner if edges[0] < edge < edges[-1]), edges[-1]]


class _Ranks:
    """The numbers in order, each known to lie within its bucket."""

    def __init__(self, spread: Spread, exact: Mapping[int, int] | None) -> None:
        self._spread, self._exact = spread, exact is not None
        counts = spread.buckets if exact is None else exact
        self._keys = list(counts)
        self._before = list(accumulate(counts.values(), initial=0))
        self.total = self._before[-1]

    def number(self, key: int) -> float:
        return key_float(key) if self._spread.floats else key

    def quantile(self, percent: int) -> tuple[float, float]:
        rank, part = divmod((self.total - 1) * percent, 100)
        lower, lower_error = self._at(rank)
        upper, upper_error = self._at(rank + 1) if part else (lower, lower_error)
        error = max(lower_error, upper_error)
        if lower == upper:
            return lower, error
        if self._spread.floats:
            return min(max(lower * (1 - part / 100) + upper * (part / 100), lower), upper), error
        hundredths = lower * (100 - part) + upper * part
        return hundredths / 100 if hundredths % 100 else hundredths // 100, error

    def below(self, edge: float) -> tuple[int, int]:
        """How many numbers are less than `edge`, and the most by which that can be wrong."""
        key = float_key(edge) if self._spread.floats else int(edge)
        after = bisect_left(self._keys, key)
        for index in range(max(after - 1, 0), min(after + 1, len(self._keys))):
            low, high = self._bounds(index)
            if low < key <= high:
                count = self._before[index + 1] - self._before[index]
                share = count * (key - low) // (high - low + 1)
                return self._before[index] + share, max(share, count - share)
        return self._before[after], 0

    def ranges(self, common: Mapping[int, int]) -> list[Range]:
        """A range for each number if all fit. Else neighbours are joined, to even counts."""
        before, room = self._before, self._spread.room
        all_fit = len(self._keys) <= room // 2 and (self._exact or self._spread.bits == 64)
        step = 0 if all_fit else self.total // max(room // 16, 64)
        heavy = [key for key, count in common.items() if count > step]
        ranges, start = [], 0
        while start < len(self._keys):
            stop = max(bisect_right(before, before[start] + step) - 1, start + 1)
            low, high = self._bounds(start)[0], self._bounds(stop - 1)[1]
            # A value that is known to be common is not left to blur with its bucket.
            inside = heavy[bisect_left(heavy, low) : bisect_right(heavy, high)]
            ranges += [(key, key, common[key]) for key in inside]
            if rest := before[stop] - before[start] - sum(map(common.__getitem__, inside)):
                ranges.append((low, high, rest))
            start = stop
        return [(self.number(low), self.number(high), count) for low, high, count in ranges]

    def _at(self, rank: int) -> tuple[float, float]:
        low, high = self._bounds(bisect_right(self._before, rank) - 1)
        middle = self.number((low + high) // 2)
        return middle, self.number(high) - middle

    def _bounds(self, index: int) -> tuple[int, int]:
        key, spread = self._keys[index], self._spread
        reach = 0 if self._exact else spread.width(key) - 1
        low, high = key - reach * (key <= 0), key + reach * (key >= 0)
        return max(low, spread.lowest), min(high, spread.highest)


def estimate_distinct(registers: bytearray) -> tuple[float, float]:
    """A HyperLogLog's count, by Ertl's improved estimator, and three standard errors of it."""
    size = len(registers)
    ranks = stats_count_ranks(registers)
    weight = sum(count * 0.5**rank for rank, count in enumerate(ranks) if rank)
    power = sigma = ranks[0] / size
    for step in range(40):
        power *= power
        sigma += power * 2**step
    return size * size / (2 * math.log(2) * (weight + size * sigma)), 3 * 1.04 / math.sqrt(size)
