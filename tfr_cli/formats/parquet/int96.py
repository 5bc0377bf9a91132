"""INT96 timestamps, which have both nanoseconds and any year. 64 bits hold only one of those."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import count

import pyarrow as pa

from tfr_cli.errors import Place, Problem
from tfr_cli.formats.arrow.arrow_types import Arrow
from tfr_cli.formats.arrow.kernels import compute
from tfr_cli.formats.arrow.table_reader import FAULTS, MOST_ROWS
from tfr_cli.formats.parquet.leaves import with_leaves

_MOST_MICROS = 2**63 // 1000 - 1  # Nanoseconds reach no further from 1970.


class Int96Columns:
    """Those of one file."""

    def __init__(
        self, file: Arrow, leaves: list[Arrow], in_nanoseconds: Callable[[], Arrow]
    ) -> None:
        """`file` reads them in microseconds, and `in_nanoseconds` opens it again."""
        self._file, self._in_nanoseconds = file, in_nanoseconds
        self.names = {
            at: one.path.split(".")[0]
            for at, one in enumerate(leaves)
            if one.physical_type == "INT96"
        }

    @cached_property
    def unit(self) -> str:
        """`ns` if the first row group has nanoseconds, and every year of the file allows them."""
        groups = range(self._file.num_row_groups)
        if not any(self._has_nanoseconds(group, at) for group in groups[:1] for at in self.names):
            return "us"
        return "us" if any(self._is_far(g, at) for g in groups for at in self.names) else "ns"

    def as_instants(self, schema: Arrow) -> Arrow:
        """They are in UTC, though the file names no zone."""
        if not self.names:
            return schema
        instant = pa.timestamp(self.unit, "UTC")
        flags = (at in self.names for at in count())
        return with_leaves(schema, lambda one: one.with_type(instant) if next(flags) else one)

    def losses(self, group: int, only: list[str] | None, place: Place) -> Iterator[Problem]:
        """A refusal for each column that is read, and would lose nanoseconds in this group."""
        for at, name in self.names.items() if self.unit == "us" else ():
            if (not only or name in only) and self._has_nanoseconds(group, at):
                message = f"'{name}' has INT96 timestamps that are cut to whole microseconds"
                hint = "To keep the nanoseconds, write the file with INT64 timestamps."
                yield Problem("time-loss", message, hint, place, topic=name)

    def _has_nanoseconds(self, group: int, leaf: int) -> bool:
        with suppress(*FAULTS):  # Damage is met again.
            both = (_counts(file, group, leaf) for file in (self._file, self._in_nanoseconds()))
            # Past 2262, the product wraps round as the reader does.
            return any(
                compute(
                    "any", compute("not_equal", compute("multiply", micros, 1000), nanos)
                ).as_py()
                for micros, nanos in zip(*both, strict=True)
            )
        return False

    def _is_far(self, group: int, leaf: int) -> bool:
        with suppress(*FAULTS):
            largest = (
                compute("max", compute("abs", part)).as_py()
                for part in _counts(self._file, group, leaf)
            )
            return any((micros or 0) > _MOST_MICROS for micros in largest)
        return False


def _counts(file: Arrow, group: int, leaf: int) -> Iterator[Arrow]:
    for batch in file.reader.iter_batches(MOST_ROWS, [group], [leaf], use_threads=False):
        array = batch.column(0)
        while array.type.num_fields:
            array = array.flatten()[-1] if pa.types.is_struct(array.type) else array.values
        yield array.cast(pa.int64())
