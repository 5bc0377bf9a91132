"""Cumulative distributions that are known only between two bounds."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from tfr_cli.stats.figures import Range


class Lead(NamedTuple):
    """Where one cumulative share is furthest above another."""

    at: float
    ahead: float
    behind: float

    @property
    def size(self) -> float:
        return max(self.ahead - self.behind, 0.0)


class Steps:
    """The share of `total` that lies at or below each point."""

    def __init__(self, counted: Iterable[tuple[float, int]], total: int) -> None:
        ordered = sorted(counted)
        self.points = [point for point, _ in ordered]
        counts = accumulate(count for _, count in ordered)
        self.shares = [0.0, *(count / (total or 1) for count in counts)]

    def lead_over(self, other: Steps) -> Lead:
        """It can grow only where this one steps up."""
        theirs = [other.shares[bisect_right(other.points, point)] for point in self.points]
        leads = [ahead - behind for ahead, behind in zip(self.shares[1:], theirs, strict=True)]
        if not leads:
            return Lead(0, 0, 0)
        at = leads.index(max(leads))
        return Lead(self.points[at], self.shares[at + 1], theirs[at])


class Curve:
    """The true shares lie between `floor` and `ceiling`, which are equal if all is known."""

    def __init__(self, ranges: Sequence[Range], total: int) -> None:
        self.floor = Steps(((high, count) for _, high, count in ranges), total)
        self.ceiling = Steps(((low, count) for low, _, count in ranges), total)
        self.share = self.floor.shares[-1]  # The rest of `total` is missing, or no such number.

    def shares_between(self, edges: Sequence[float]) -> list[float]:
        """A guess at the histogram, for drawing."""
        below = [0, *map(self._share_below, edges[1:-1]), self.share]
        return [max(upper - lower, 0) for lower, upper in pairwise(below)]

    def _share_below(self, point: float) -> float:
        passed, begun = (bisect_left(steps.points, point) for steps in (self.floor, self.ceiling))
        least, most = self.floor.shares[passed], self.ceiling.shares[begun]
        if most <= least:
            return least
        start, stop = self.ceiling.points[begun - 1], self.floor.points[passed]
        # In halves, since the difference of two doubles can overflow.
        return least + (most - least) * (point / 2 - start / 2) / ((stop / 2 - start / 2) or 1)
