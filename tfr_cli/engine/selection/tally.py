"""How many records a job read, and which option dropped how many."""

from __future__ import annotations

from itertools import pairwise

from tfr_cli.engine.selection.positions import Flow, Sourced

READ, DAMAGE, WHERE, SAMPLE, LIMIT = "read", "--skip-corrupt", "--where", "--sample", "-n"


class Tally:
    """Counts the records that come out of each step. The rest of those before it, it dropped."""

    def __init__(self) -> None:
        self.passed: dict[str, int] = {}  # In order of effect.

    def counted(self, step: str, flow: Flow) -> Flow:
        self.passed[step] = 0
        return self._counting(step, flow)

    def _counting(self, step: str, flow: Flow) -> Flow:
        for item in flow:
            if isinstance(item, Sourced):
                self.passed[step] += item.batch.count
            yield item

    def merge(self, other: Tally) -> None:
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
        steps = pairwise(self.passed.items())
        return {step: before - after for (_, before), (step, after) in steps if before > after}

    @property
    def chose_by_value(self) -> bool:
        """Otherwise the options alone say what was kept."""
        return bool(self.passed.keys() - {READ, SAMPLE, LIMIT})
