"""Tells why a long job is slow when there is no compiled core."""

from collections.abc import Sequence
from threading import Lock

from tfr_cli.engine.dataset import Progress
from tfr_cli.errors import Notices
from tfr_cli.native import TURNED_OFF
from tfr_cli.storage.base import Input

_LONG_JOB = 4_000_000


class ProgressWithoutCore(Progress):
    """Speaks before the work if the inputs' size tells that it will be long, else during it."""

    def __init__(self, notices: Notices, reads_all: bool) -> None:
        super().__init__()
        self._notices, self._reads_all = notices, reads_all
        self._said = Lock()  # The first thread to take it speaks.

    def start(self, inputs: Sequence[Input]) -> None:
        super().start(inputs)
        if self._reads_all:
            self._explain_if_long(self.total or 0)

    def advance(self, size: int) -> None:
        super().advance(size)
        self._explain_if_long(self.done)

    def _explain_if_long(self, size: int) -> None:
        if size > _LONG_JOB and self._said.acquire(blocking=False):
            if TURNED_OFF:
                why = "TFR_PURE turns off the compiled core"
            else:
                why = "tfr has no compiled core (install it again, with a C++17 compiler)"
            self._notices.note(f"this may be a hundred times slower than usual: {why}")
