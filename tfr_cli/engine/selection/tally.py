"""How many records a job read, and which option dropped how many."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, TypeVar

from tfr_cli.engine.selection.positions import Sourced
from tfr_cli.errors import Problem

if TYPE_CHECKING:
    from tfr_cli.engine.selection.sifting import Sifted

READ, DAMAGE, CONTRACT, WHERE = "read", "--skip-corrupt", "the contract", "--where"
UNIQUE, UNIQUE_BY, SAMPLE, LIMIT_PER = "--unique", "--unique-by", "--sample", "--limit-per"
LIMIT, TAIL = "-n", "--tail"
_Records = TypeVar("_Records", Sourced, "Sifted")


class Tally:
    """Counts the records that come out of each step. The rest of those before it, it dropped."""

    def __init__(self) -> None:
        self.passed: dict[str, int] = {}  # In order of effect.
        self._lost: Counter[str] = Counter()

    def counted(
        self, step: str, flow: Iterator[_Records | Problem]
    ) -> Iterator[_Records | Problem]:
        self.passed[step] = 0
        return self._counting(step, flow)

    def _counting(
        self, step: str, flow: Iterator[_Records | Problem]
    ) -> Iterator[_Records | Problem]:
        for item in flow:
            if not isinstance(item, Problem):
                self.passed[step] += item.records
            yield item

    def lose(self, step: str) -> None:
        """The step could not read a record, and gave a problem in its place."""
        self._lost[step] += 1

    def merge(self, other: Tally) -> None:
        self._lost += other._lost
        for step, records in other.passed.items():
            self.passed[step] = self.passed.get(step, 0) + records

    @property
    def read(self) -> int:
        """From the first record after --skip."""
        return self.passed.get(READ, 0)

    @property
    def kept(self) -> int:
        return next(reversed(self.passed.values()), 0)

    @property
    def dropped(self) -> dict[str, int]:
        counts = {DAMAGE: self._lost.total()}
        for (_, before), (step, after) in pairwise(self.passed.items()):
            counts[step] = before - after - self._lost[step]
        return {step: count for step, count in counts.items() if count}

    @property
    def chose_by_value(self) -> bool:
        """Otherwise the options alone say what was kept."""
        return bool(self.passed.keys() - {READ, SAMPLE, LIMIT, TAIL})
