"""Batches: the runs of records that pass from one stage to the next."""

from __future__ import annotations

from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Self, TypeVar

from tfr_cli.decoders.example import EXAMPLE_DECODERS
from tfr_cli.errors import Place, Problem, error_for
from tfr_cli.model.values import JsonStyle, Row, json_line
from tfr_cli.native.frames.records import gather
from tfr_cli.storage.base import Buffer

if TYPE_CHECKING:
    from tfr_cli.formats.column_batch import ColumnBatch
    from tfr_cli.formats.csv.cells import Parse
    from tfr_cli.formats.csv.inference import CsvColumns
    from tfr_cli.formats.tfrecord.batch import FrameBatch
    from tfr_cli.model.forms import Formed
    from tfr_cli.model.inference import Shape
    from tfr_cli.model.schema import Schema

BATCH_BYTES = 1 << 20
# Gives a column's parser, from its name and the function that makes the parser of a type.
CellParsers = Callable[[str, Callable[["Schema | None"], "Parse"]], "Parse"]
_In = TypeVar("_In")
_Out = TypeVar("_Out")


class Places:
    """Where each record of a batch came from. Nothing is computed until someone asks."""

    def __init__(self, path: str, first: int, offsets: Sequence[int] | int | None = None) -> None:
        """Records `first` onwards of a file. One offset stands for all: an Avro block's."""
        self._path, self._first, self._offsets = path, first, offsets

    def __getitem__(self, row: int) -> Place:
        offsets = self._offsets
        offset = offsets if offsets is None or isinstance(offsets, int) else offsets[row]
        return Place(self._path, self._first + row, offset)

    def take(self, rows: Sequence[int]) -> Places:
        return _Taken(self, rows)

    def columns(self, rows: Sequence[int]) -> tuple[array[int], array[int]]:
        """The record numbers and offsets of some rows, with -1 for none."""
        if type(self) is Places and isinstance(self._offsets, Sequence):
            offsets = list(self._offsets)
            numbers = map(self._first.__add__, rows)
            return array("q", numbers), array("q", map(offsets.__getitem__, rows))
        if type(self) is Places and not isinstance(self._offsets, Sequence):
            shared = array("q", [-1 if self._offsets is None else self._offsets])
            return array("q", map(self._first.__add__, rows)), shared * len(rows)
        places = [self[row] for row in rows]
        return (
            array("q", (-1 if place.record is None else place.record for place in places)),
            array("q", (-1 if place.offset is None else place.offset for place in places)),
        )


class _Taken(Places):
    def __init__(self, whole: Places, rows: Sequence[int]) -> None:
        self._whole, self._rows = whole, rows

    def __getitem__(self, row: int) -> Place:
        return self._whole[self._rows[row]]

    def columns(self, rows: Sequence[int]) -> tuple[array[int], array[int]]:
        return self._whole.columns(array("q", map(self._rows.__getitem__, rows)))


class Batch(ABC):
    """A run of records in the form that their file had. It never changes, so threads can share it.

    Every batch can give rows. It may also give columns, frames or bytes, which are quicker: None
    then means "use the rows". No code outside `formats` tests a batch's class.
    """

    count: int
    size: int  # About how many bytes the records take in their file, before compression.
    places: Places
    schema: Schema | None = None  # The records' type, if their file declares one.
    decoder: str | None = None  # What they are, if they are payloads. Never "auto".
    guessed = False  # `auto` chose that decoder, so a record that fails it is judged anew.
    is_decoded = False  # Its rows are settled: `decode` finds no problem, and ignores `exact`.

    @property
    def holds_examples(self) -> bool:
        """Whether the records are stored as Examples or SequenceExamples."""
        return self.decoder in EXAMPLE_DECODERS

    @property
    def cell_names(self) -> Sequence[str] | None:
        """The columns, if the records are cells of text, which take whatever type is asked for."""
        return None

    def schemas(self) -> Sequence[Schema]:
        """The types that its records declare. Messages may have several."""
        return [] if self.schema is None else [self.schema]

    @abstractmethod
    def take(self, rows: Sequence[int]) -> Self:
        """The batch of just these rows. A `range` copies nothing."""

    @abstractmethod
    def decode(self, exact: bool = False) -> Iterator[RowBatch | Problem]:
        """The records as rows, in order, with a problem in place of each one that fails.

        `exact` is for Python callers: plain lists and dicts, and float32 values widened exactly.
        """

    def check(self) -> Iterator[Problem]:
        """What is wrong inside the records, without building rows where that can be avoided."""
        return (item for item in self.decode() if isinstance(item, Problem))

    def json_lines(self, style: JsonStyle) -> Iterator[LineBatch | Problem]:
        if not style.unwrap and (columns := self.own_columns()):
            from tfr_cli.native.text.writers import columns_to_json

            if made := columns_to_json(columns.table, style.quote_ints):
                yield LineBatch(made[0], self.count, self.places, array("Q", made[1]))
                return
        for item in self.decode():
            if isinstance(item, Problem):
                yield item
            else:
                yield LineBatch.of([json_line(row, style) for row in item.rows], item.places)

    def offsets(self) -> Sequence[int]:
        """The `count + 1` byte boundaries of the records; evenly spread where they have none."""
        return [self.size * row // self.count for row in range(self.count + 1)]

    def columns(self, schema: Schema, ignore_others: bool = False) -> ColumnBatch | None:
        """The rows as `conformer(schema)` would make them, if it would neither warn nor fail.

        With `ignore_others`, the top-level fields that `schema` lacks are left out first.
        """
        return None

    def own_columns(
        self, untyped_as: Schema | None = None, ignore_others: bool = False
    ) -> ColumnBatch | None:
        """Columns whose values print as those of the rows, where `columns` may make 1 a float.

        Records that have no type of their own are given `untyped_as`.
        """
        return None if self.schema is None else self.columns(self.schema)

    def formed(self) -> Formed | None:
        """A column that stands for the rows exactly, whether or not they have a type."""
        from tfr_cli.model.forms import PLAIN, Formed

        columns = self.own_columns()
        return Formed(columns.table, PLAIN) if columns else None

    def shape(self) -> Shape | None:
        """What `Shape.add` would find in the rows."""
        return None

    def frames(self) -> FrameBatch | None:
        """The records as TFRecord frames, if they are payloads."""
        return None

    def examples(self) -> FrameBatch | None:
        """As `frames`, if the payloads are Examples or SequenceExamples."""
        return self.frames() if self.holds_examples else None

    def packed(self) -> PackedBatch | None:
        """The records as bytes that can be moved about without decoding."""
        return None

    def packed_with(self, fields: dict[str, Row], schema: Schema) -> PackedBatch | None:
        """As `packed`, with these fields wherever a record lacks them. `schema` has their types."""
        return None

    def read_as(self, decoder: str | None) -> Batch:
        """Payloads under a decoder that is no guess; None keeps theirs. Other records stay."""
        return self

    def typed_as(self, schema: Schema) -> Batch:
        """Cells of text as these types. Other records stay."""
        return self

    def infer_cells(self, found: CsvColumns | None) -> CsvColumns | None:
        """`found`, or a new tally, with what these cells of text look like. None for others."""
        return None

    def decode_leniently(self, parser_of: CellParsers) -> Iterator[RowBatch | Problem]:
        """As `decode`, but a cell of text goes by its looks where its parser refuses it."""
        return self.decode()

    def stored_bounds(self) -> tuple[array[int], int] | None:
        """The records' boundaries as they are stored, and the bytes of framing in each.

        Records that are stored by column have none.
        """
        return None


# What every stage yields. Damage is a value: the command decides to stop, skip or report.
Item = Batch | Problem


def map_batches(
    work: Callable[[_In], Iterable[_Out | Problem]], items: Iterable[_In | Problem]
) -> Iterator[_Out | Problem]:
    """All that `work` yields for each batch, in order. Problems pass along in their places."""
    for item in items:
        if isinstance(item, Problem):
            yield item
        else:
            yield from work(item)


def regular_columns(batch: Batch) -> ColumnBatch | None:
    """`own_columns`, also of untyped records that are all alike.

    The type is then this batch's alone, so these columns are to be looked at and not written.
    """
    shape = batch.shape()
    return batch.own_columns(shape.schema() if shape and shape.is_regular() else None)


def readable(items: Iterable[_Out | Problem]) -> Iterator[_Out]:
    """The batches. An error raises, and warnings are left to whoever writes the records."""
    for item in items:
        if not isinstance(item, Problem):
            yield item
        elif item.severity == "error":
            raise error_for(item)


class UntypedBatch(Batch):
    """Records of no declared type, which become columns of whatever type is asked for."""

    def columns(self, schema: Schema, ignore_others: bool = False) -> ColumnBatch | None:
        return self._columns(schema, False, ignore_others)

    def own_columns(
        self, untyped_as: Schema | None = None, ignore_others: bool = False
    ) -> ColumnBatch | None:
        return self._columns(untyped_as, True, ignore_others) if untyped_as else None

    @abstractmethod
    def _columns(self, schema: Schema, as_is: bool, ignore_others: bool) -> ColumnBatch | None:
        """With `as_is` it serves `own_columns`, and else `columns`."""


class RowBatch(Batch):
    """Decoded records, or what `map_rows` has made of each."""

    is_decoded = True

    def __init__(
        self, rows: list[Any], places: Places, size: int, schema: Schema | None = None
    ) -> None:
        self.rows, self.places, self.size, self.schema = rows, places, size, schema
        self.count = len(rows)

    def take(self, rows: Sequence[int]) -> Self:
        size = self.size * len(rows) // max(self.count, 1)
        taken = [self.rows[row] for row in rows]
        return type(self)(taken, self.places.take(rows), size, self.schema)

    def decode(self, exact: bool = False) -> Iterator[RowBatch | Problem]:
        yield self


class PackedBatch(Batch):
    """Encoded records, back to back in one buffer."""

    def __init__(
        self, data: Buffer, count: int, places: Places, offsets: Sequence[int] | None = None
    ) -> None:
        self.data, self.count, self.places, self._offsets = data, count, places, offsets
        self.size = len(data)

    @abstractmethod
    def find_offsets(self) -> Sequence[int]:
        """Walk the buffer for the boundaries, as an `array("Q")`."""

    def offsets(self) -> Sequence[int]:
        if self._offsets is None:
            self._offsets = self.find_offsets()
        return self._offsets

    def packed(self) -> Self:
        return self

    def stored_bounds(self) -> tuple[array[int], int]:
        return array("Q", self.offsets()), 0

    def repacked(
        self, data: Buffer, count: int, places: Places, offsets: Sequence[int] | None = None
    ) -> Self:
        """A batch of the same form that holds other records."""
        other = copy(self)
        PackedBatch.__init__(other, data, count, places, offsets)
        return other

    def write_to(self, write: Callable[[Buffer], object]) -> None:
        write(self.data)

    def same_form(self, other: PackedBatch) -> bool:
        """Whether the two batches' records could stand in one."""
        return type(other) is type(self) and other.schema == self.schema

    def take(self, rows: Sequence[int]) -> Self:
        if rows == range(self.count):
            return self
        offsets, places = self.offsets(), self.places.take(rows)
        if isinstance(rows, range) and rows.step == 1 and rows:
            data = memoryview(self.data)[offsets[rows.start] : offsets[rows.stop]]
            return self.repacked(data, len(rows), places, self._rebased(rows))
        packed, bounds = gather(self.data, array("Q", offsets), array("Q", rows))
        return self.repacked(packed, len(rows), places, array("Q", bounds))

    def _rebased(self, rows: range) -> Sequence[int] | None:
        """The boundaries of a slice, for forms that cannot find them again."""
        return None


class LineBatch(PackedBatch):
    """Records as text that is ready to write. Without `offsets`, each is one line."""

    @classmethod
    def of(cls, records: Sequence[bytes], places: Places) -> Self:
        offsets = array("Q", accumulate(map(len, records), initial=0))
        return cls(b"".join(records), len(records), places, offsets)

    def find_offsets(self) -> Sequence[int]:
        lines = bytes(self.data).split(b"\n")[:-1]
        return array("Q", accumulate((len(line) + 1 for line in lines), initial=0))

    def _rebased(self, rows: range) -> Sequence[int]:
        bounds = self.offsets()[rows.start : rows.stop + 1]
        return array("Q", (bound - bounds[0] for bound in bounds))

    def decode(self, exact: bool = False) -> Iterator[RowBatch | Problem]:
        raise TypeError("text for output is never decoded again")
