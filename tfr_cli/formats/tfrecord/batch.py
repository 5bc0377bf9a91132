"""A batch of verified TFRecord frames, and the ways to look inside them."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar

from tfr_cli.decoders import load_decoder
from tfr_cli.decoders.base import ColumnDecoder, DecoderOptions
from tfr_cli.decoders.example import (
    ROW_TYPES,
    TRAP_FLAGS,
    UNKNOWN_FIELDS,
    ExampleDecoder,
    refusal,
    tensorflow_traps,
)
from tfr_cli.errors import DataError, LimitError, Problem
from tfr_cli.formats.batch import (
    BATCH_BYTES,
    LineBatch,
    PackedBatch,
    Places,
    RowBatch,
    UntypedBatch,
)
from tfr_cli.model.values import JsonStyle, Row, weight
from tfr_cli.native.example import views as examples
from tfr_cli.native.example import wire
from tfr_cli.native.frames.framing import FRAMING, HEADER, frame_offsets, pack_frames, split_frames
from tfr_cli.storage.base import Buffer

if TYPE_CHECKING:
    from tfr_cli.formats.column_batch import ColumnBatch
    from tfr_cli.model.forms import Formed
    from tfr_cli.model.inference import Shape
    from tfr_cli.model.schema import Schema
    from tfr_cli.native.columns.column import Column

_Result = TypeVar("_Result")
# Takes frames and the flags to stop at; gives its result, and the count and size that it took.
ExampleWork = Callable[[Buffer, int], tuple[_Result, int, int]]
_LONG_LINE = 8 * BATCH_BYTES
_LITERAL_DECODERS = ("bytes", "utf-8", "json", "proto")


class FrameBatch(UntypedBatch, PackedBatch):
    """Verified TFRecord frames, back to back."""

    decoder: str
    decoding: DecoderOptions

    @classmethod
    def framed(
        cls, data: Buffer, count: int, places: Places, decoder: str, decoding: DecoderOptions
    ) -> Self:
        batch = cls(data, count, places)
        batch.decoder, batch.decoding = decoder, decoding
        return batch

    @classmethod
    def of(
        cls, payloads: list[bytes], places: Places, decoder: str, decoding: DecoderOptions
    ) -> Self:
        return cls.framed(pack_frames(payloads), len(payloads), places, decoder, decoding)

    def read_as(self, decoder: str | None) -> Self:
        decoder = decoder or self.decoder
        return self.framed(self.data, self.count, self.places, decoder, self.decoding)

    def frames(self) -> Self:
        return self

    def packed_with(self, fields: dict[str, Row], schema: Schema) -> Self | None:
        from tfr_cli.formats.tfrecord.added_fields import with_fields

        payloads = with_fields(self, fields)
        return (
            None
            if payloads is None
            else self.repacked(pack_frames(payloads), self.count, self.places)
        )

    def stored_bounds(self) -> tuple[array[int], int]:
        return array("Q", self.offsets()), FRAMING

    def payloads(self) -> list[bytes]:
        return split_frames(self.data)

    def find_offsets(self) -> Sequence[int]:
        return array("Q", frame_offsets(self.data))

    def same_form(self, other: PackedBatch) -> bool:
        return isinstance(other, FrameBatch) and other.decoder == self.decoder

    def decode(self, exact: bool = False) -> Iterator[RowBatch | Problem]:
        if not self.holds_examples:
            if (fast := self._for_fast_paths()) and (decoded := fast[0].rows(fast[1])):
                yield RowBatch(decoded, self.places, self.size)
            else:
                yield from self._decode_each()
            return
        sequence, types = self.decoder == "sequence-example", None if exact else ROW_TYPES
        for found in self.walk_examples(
            lambda frames, reject: examples.decode_examples(frames, reject, sequence, types)
        ):
            if isinstance(found, FrameBatch):
                yield from found._judged_anew()
            elif isinstance(found, Problem):
                yield found
            else:
                rows, run = found
                yield RowBatch(rows, run.places, run.size)

    def _columns(self, schema: Schema, as_is: bool, ignore_others: bool) -> ColumnBatch | None:
        if self.holds_examples:
            return self.example_columns(schema, ignore_others, kindless=True)
        from tfr_cli.formats.column_batch import ColumnBatch
        from tfr_cli.formats.text_columns import TextTable

        if not (TextTable.of(schema) and (found := self._for_fast_paths())):
            return None
        decoder, payloads = found
        table = decoder.column(payloads, schema, as_is, ignore_others)
        return table and ColumnBatch(table, self.places, self.size, schema)

    def formed(self) -> Formed | None:
        from tfr_cli.model.column_types import column_type

        decoder = load_decoder(self.decoder, self.decoding)
        if isinstance(decoder, ExampleDecoder) and column_type("bytes"):
            return decoder.tables.of(self.data, self.count, decoder.sequence, self.guessed)
        found = self._for_fast_paths()
        return found[0].formed(found[1]) if found else None

    def shape(self) -> Shape | None:
        found = self._for_fast_paths()
        return found[0].shape(found[1]) if found else None

    def _for_fast_paths(self) -> tuple[ColumnDecoder, Column] | None:
        """The decoder, if it has fast paths, and the payloads as it takes them."""
        decoder = load_decoder(self.decoder, self.decoding)
        if self.holds_examples or not isinstance(decoder, ColumnDecoder):
            return None
        from tfr_cli.native.columns.column import ColumnType
        from tfr_cli.native.columns.payloads import frames_to_column

        payloads = frames_to_column(self.data, ColumnType("bytes"))
        return (decoder, payloads) if payloads else None

    def example_columns(
        self, schema: Schema, ignore_others: bool, kindless: bool
    ) -> ColumnBatch | None:
        """As `columns`. Without `kindless`, it gives up at a feature that has no kind, which a
        column could not tell from a missing one."""
        from tfr_cli.formats.column_batch import ColumnBatch
        from tfr_cli.model.column_types import column_type
        from tfr_cli.model.types import is_sequence
        from tfr_cli.native.example.columns import ReadingRules, example_columns

        type_ = column_type(schema) if self.holds_examples else None
        if not type_ or type_.kind != "record":
            return None
        sequence = "feature_lists" in type_.names and is_sequence(schema)
        if _has_defaults(schema, sequence):
            return None
        as_sequence = self.decoder == "sequence-example"
        rules = ReadingRules(as_sequence, as_sequence or self.guessed, ignore_others, kindless)
        table = example_columns(self.data, type_, sequence, rules)
        return table and ColumnBatch(table, self.places, self.size, schema)

    def json_lines(self, style: JsonStyle) -> Iterator[LineBatch | Problem]:
        if not self.holds_examples:
            fast = None if style.unwrap else self._for_fast_paths()
            if fast and (made := fast[0].json_lines(fast[1], style.quote_ints)):
                yield LineBatch(made[0], self.count, self.places, array("Q", made[1]))
            else:
                yield from super().json_lines(style)
            return
        how = (self.decoder == "sequence-example", style.quote_ints, style.unwrap)

        def to_json(frames: Buffer, reject: int) -> tuple[bytes | None, int, int]:
            if len(frames) > _LONG_LINE:
                return None, *examples.scan_examples(frames, reject)
            return examples.examples_to_json(frames, reject, *how)

        for found in self.walk_examples(to_json):
            if isinstance(found, FrameBatch):
                yield from PackedBatch.json_lines(found, style)
            elif isinstance(found, Problem):
                yield found
            else:
                text, run = found
                yield (
                    _LongLines(run, how) if text is None else LineBatch(text, run.count, run.places)
                )

    def check(self) -> Iterator[Problem]:
        """Unlike decoding, this never falls back on another type."""
        if not self.holds_examples:
            if not ((found := self._for_fast_paths()) and found[0].accepts(found[1])):
                items = self.read_as(self.decoder)._decode_each()
                yield from (item for item in items if isinstance(item, Problem))
            return
        for result, run in self.runs(scan_only, TRAP_FLAGS):
            if not isinstance(result, _Odd):
                continue
            flags = run._flags()
            if error := self._refusal(flags):
                yield error.problem._replace(place=run.places[0])
            else:
                yield from (trap._replace(place=run.places[0]) for trap in tensorflow_traps(flags))

    def walk_examples(
        self, work: ExampleWork[_Result]
    ) -> Iterator[tuple[_Result, FrameBatch] | FrameBatch | Problem]:
        """Each run of Examples with what `work` made of it, in order.

        Any other record comes as a problem or, if the decoder was guessed, as a batch of one.
        """
        for result, run in self.runs(work):
            if not isinstance(result, _Odd):
                yield result, run
            elif self.guessed:
                yield run
            elif error := self._refusal(run._flags()):
                yield error.problem._replace(place=run.places[0])
            else:
                yield Problem(
                    "unknown-fields",
                    "the payload has fields that an Example does not define, which are left out",
                    "See them with --decoder proto.",
                    run.places[0],
                )
                yield work(run.data, 0)[0], run

    @property
    def _rejected(self) -> int:
        takes_sequences = self.guessed or self.decoder == "sequence-example"
        return UNKNOWN_FIELDS | (0 if takes_sequences else wire.SEQUENCE)

    def _flags(self) -> int:
        return wire.inspect_example(memoryview(self.data)[HEADER:-4])

    def _refusal(self, flags: int) -> DataError | None:
        if self.guessed:
            flags &= ~wire.SEQUENCE
        return refusal(flags, self.decoder == "sequence-example")

    def runs(
        self, work: ExampleWork[_Result], reject: int = 0
    ) -> Iterator[tuple[_Result | _Odd, Self]]:
        """The runs that `work` takes, and singly the records that it stops at."""
        rest, row = memoryview(self.data), 0
        while row < self.count:
            result: _Result | _Odd
            result, count, size = work(rest, self._rejected | reject)
            if not count:
                result, count, size = _Odd(), 1, int.from_bytes(rest[:8], "little") + FRAMING
            places = self.places.take(range(row, row + count))
            yield result, self.repacked(rest[:size], count, places)
            rest, row = rest[size:], row + count

    def _decode_each(self) -> Iterator[RowBatch | Problem]:
        decode = load_decoder(self.decoder, self.decoding).decode
        expands = self.decoder not in _LITERAL_DECODERS
        rows: list[Row] = []
        size = 0

        def finished(stop: int) -> Iterator[RowBatch]:
            nonlocal rows, size
            if rows:
                yield RowBatch(rows, self.places.take(range(stop - len(rows), stop)), size)
            rows, size = [], 0

        for at, payload in enumerate(self.payloads()):
            try:
                rows.append(decode(payload))
            except DataError as error:
                yield from finished(at)
                if self.guessed and not isinstance(error, LimitError):
                    yield from self.take(range(at, at + 1))._judged_anew()
                else:
                    yield error.problem._replace(place=self.places[at])
                continue
            # A few bytes of a tensor or a pickle can stand for millions of values.
            size += max(len(payload) + FRAMING, weight(rows[-1]) if expands else 0)
            if size > 2 * BATCH_BYTES:
                yield from finished(at + 1)
        yield from finished(self.count)

    def _judged_anew(self) -> Iterator[RowBatch | Problem]:
        """One record that is not of the type that its file began with."""
        from tfr_cli.decoders.auto import judge

        payload = self.payloads()[0]
        decoder = judge(payload) if payload else "bytes"
        if decoder == self.decoder:
            decoder = "bytes"
        yield Problem(
            "mixed-payloads",
            f"the file began with {self.decoder} payloads, but this one is read as {decoder}",
            "Name a --decoder to read all records as one type, or to make this an error.",
            self.places[0],
        )
        yield from self.read_as(decoder).decode()


def _has_defaults(schema: Schema, sequence: bool) -> bool:
    """Whether a missing feature would be something other than null."""
    from tfr_cli.model.types import columns_of, fields_of

    parts = [schema, *columns_of(schema).values()] if sequence else [schema]
    return any(field.default is not None for part in parts for field in fields_of(part))


class _Odd:
    """Stands for the result of a record that the work on Examples would not take."""


def scan_only(frames: Buffer, reject: int) -> tuple[None, int, int]:
    return None, *examples.scan_examples(frames, reject)


class _LongLines(LineBatch):
    """JSON that is made only as it is written, since it can be six times the record's size."""

    def __init__(self, records: FrameBatch, how: tuple[bool, bool, frozenset[str]]) -> None:
        super().__init__(b"", records.count, records.places, records.offsets())
        self.size, self._records, self._how = records.size, records, how

    def take(self, rows: Sequence[int]) -> Any:
        return _LongLines(self._records.take(rows), self._how)

    def write_to(self, write: Callable[[Buffer], object]) -> None:
        examples.stream_examples_json(self._records.data, *self._how, write)
