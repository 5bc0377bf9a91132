"""The last records of a flow. Only they are held."""

from __future__ import annotations

from collections import deque

from tfr_cli.engine.selection.entries import detached
from tfr_cli.engine.selection.positions import Flow, Sourced, skip
from tfr_cli.errors import Problem
from tfr_cli.formats.batch import BATCH_BYTES


def tail(flow: Flow, count: int) -> Flow:
    held: deque[Sourced] = deque()
    surplus = -count
    for item in flow:
        if isinstance(item, Problem):
            yield item
            continue
        # What is left of a batch would keep all of it in memory.
        held.append(detached(item) if item.batch.size < BATCH_BYTES // 2 else item)
        surplus += item.batch.count
        while held and held[0].batch.count <= surplus:
            surplus -= held.popleft().batch.count
    yield from skip(iter(held), max(surplus, 0))
