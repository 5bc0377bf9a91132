"""The shape of anything that summarises records in one parallel pass."""

from collections.abc import Iterable
from typing import Protocol, Self

from tfr_cli.errors import Problem
from tfr_cli.formats.batch import Batch


class Accumulator(Protocol):
    """Each work unit fills its own, which must pickle; they are then merged in the input's order.

    The result must not depend on where one batch ends and the next begins.
    """

    def add(self, batch: Batch) -> Iterable[Problem]:
        """Take in a batch, and give what is wrong with its records."""

    def merge(self, later: Self, shift: int) -> None:
        """Take in the next unit, whose record numbers start `shift` records into its file."""
