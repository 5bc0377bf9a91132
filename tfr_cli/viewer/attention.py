"""Background work that goes on only while a page is waiting for it.

So a filter is cancelled by asking no more, and a closed tab reads nothing further from a bucket.
"""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from tfr_cli.errors import Notices
from tfr_cli.source.dataset import Dataset, Progress
from tfr_cli.steps.base import Flow, Pass, Step

_Answer = TypeVar("_Answer")
PATIENCE = 0.3  # Seconds that a request waits for work, before it answers with what there is.
_LINGERING = 0.5  # Seconds that the work goes on after that, while the page asks again.


class Abandoned(Exception):
    """Ends the threads of work whose result nobody can ask for any more."""


class NotYet(Exception):
    """The answer takes longer than a request waits. The page is to ask again."""


def next_deadline() -> float:
    return time.monotonic() + PATIENCE


def patiently(ask: Callable[[], _Answer], seconds: float = math.inf) -> _Answer:
    """Asks again and again, as the page does."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        with suppress(NotYet):
            return ask()
    raise NotYet


class Attention:
    """Joins some work to the requests that wait for it. Its condition guards what they share."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self._wanted_until = 0.0
        self._is_abandoned = False

    def wait_for(self, is_ready: Callable[[], object], deadline: float) -> None:
        """For a request: lets the work go on, and raises NotYet if it is not ready in time."""
        with self.changed:
            self._wanted_until = max(self._wanted_until, deadline + _LINGERING)
            self.changed.notify_all()
            if not self.changed.wait_for(is_ready, deadline - time.monotonic()):
                raise NotYet

    def check_in(self, has_work: Callable[[], bool] = lambda: True) -> None:
        """For the work: returns when it is wanted, and raises Abandoned if it never will be."""

        def may_go_on() -> bool:
            return self._is_abandoned or (has_work() and time.monotonic() < self._wanted_until)

        with self.changed:
            self.changed.wait_for(may_go_on)
            if self._is_abandoned:
                raise Abandoned

    def abandon(self) -> None:
        with self.changed:
            self._is_abandoned = True
            self.changed.notify_all()


class CheckIn(Step):
    """The step at which a pass waits until it is wanted."""

    flag = ""
    drops_records = False

    def __init__(self, attention: Attention) -> None:
        self._attention = attention

    def run(self, flow: Flow, state: Pass) -> Flow:
        for item in flow:
            self._attention.check_in()
            yield item


def attended(dataset: Dataset, attention: Attention, notices: Notices) -> Dataset:
    """A copy whose reading waits too. Making a plan may take passes, and those have no steps."""
    other = dataset.narrowed(dataset.inputs)
    notices.allowed, notices.lacking = dataset.job.notices.allowed, dataset.job.notices.lacking
    other.job = dataset.job._replace(notices=notices, progress=_AttendedProgress(attention))
    return other


class _AttendedProgress(Progress):
    def __init__(self, attention: Attention) -> None:
        super().__init__()
        self._attention = attention

    def advance(self, size: int) -> None:
        self._attention.check_in()
        super().advance(size)
