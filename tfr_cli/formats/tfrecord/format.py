"""The TFRecord format."""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from io import BytesIO
from typing import Any

from tfr_cli.decoders.example import UNKNOWN_FIELDS
from tfr_cli.errors import Place, Problem, error_for
from tfr_cli.formats.base import Contents, Reader, ReadOptions, Span, Writer
from tfr_cli.formats.batch import Batch, Item, Places
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.formats.tfrecord.frames import Damage, FrameReader, Frames
from tfr_cli.formats.tfrecord.window import CHUNK, Window
from tfr_cli.native.example.views import decode_examples, scan_examples
from tfr_cli.native.example.wire import SEQUENCE, inspect_example
from tfr_cli.native.frames.framing import FRAMING, HEADER, frame_offsets, scan_frames
from tfr_cli.storage.compression.kinds import TENSORFLOW_TYPES
from tfr_cli.storage.peekable import Peekable
from tfr_cli.storage.streams import open_stream

_LOOK_AHEAD = 1 << 20
_LARGEST_FOR_SPARK = 2**31 - 1


class TfrecordReader(Reader):
    splittable = True
    decoder: str | None = None  # What `auto` made of the file's first payload that is not empty.
    _oversized: Place | None = None

    def batches(self, span: Span) -> Iterator[Item]:
        source, options = self.source, self.options
        if options.decoder != "auto":
            self.decoder = options.decoder
        with ExitStack() as stack:
            stream = source.stream
            if span.start:
                stop = span.stop and span.stop + CHUNK  # The last record runs past the span.
                stream = stack.enter_context(closing(open_stream(source.input, span.start, stop)))
            chunks = 2 if options.is_wide else 1
            frames = self._frames(Window(stream, span.start, source.size, chunks))
            start = span.start if span.aligned else frames.search.next_frame(span.start, span.stop)
            self.began, self.next_record = start, span.first
            if start is None:
                return
            if self.decoder is None and options.keep and span.start:
                self._judge_from_start()
            self.position = start
            for piece in frames.read(start, span.stop):
                first, self.position = self.next_record, piece.end
                if isinstance(piece, Frames):
                    self.next_record += piece.records
                    yield self._batch(piece, first)
                else:
                    self.next_record += 1
                    yield self._explained(piece, first)

    def _explained(self, damage: Damage, record: int) -> Problem:
        from tfr_cli.formats.tfrecord.damage import explain

        return explain(damage, Place(self.source.input.path, record, damage.start), self)

    def contents(self) -> Contents:
        offsets, window = array("Q", [0]), Window(self.source.stream, 0, self.source.size)
        for piece in FrameReader(window, largest=None, verify=False, recover=False).read(0, None):
            if isinstance(piece, Damage):
                raise error_for(self._explained(piece, len(offsets) - 1))
            within = array("Q", frame_offsets(piece.data))[1:-1]
            offsets.extend(map(piece.start.__add__, within))
            offsets.append(piece.end)
        return Contents(offsets, range(len(offsets)))

    def prepare_blocks(self) -> None:
        if self.options.decoder == "auto":
            self._judge_from_start()
        else:
            self.decoder = self.options.decoder

    def read_block(self, data: bytes, place: Place) -> Iterator[Item]:
        start, record, size = place.offset or 0, place.record or 0, len(data)
        if self._is_one_frame(data):
            yield self._batch(Frames(start, start + size, 1, memoryview(data)), record)
            return
        for piece in self._frames(Window(BytesIO(data), start, start + size)).read(start, None):
            if isinstance(piece, Frames):
                yield self._batch(piece, record)
            else:
                yield self._explained(piece, record)

    def only_row(self, data: bytes) -> dict[str, Any] | None:
        if self.decoder != "example" or not self._is_one_frame(data):
            return None
        rows, _, _ = decode_examples(data, UNKNOWN_FIELDS | SEQUENCE, False, None)
        return rows[0] if rows else None

    @cached_property
    def _largest_record(self) -> int:
        return self.options.limits.record

    def _is_one_frame(self, data: bytes) -> bool:
        size = len(data)
        return size <= self._largest_record and scan_frames(data, size, True) == (1, size)

    def portability(self) -> list[Problem]:
        source, reasons, silent = self.source, [], []
        if source.compression not in TENSORFLOW_TYPES:
            reasons.append(f"TensorFlow cannot read {source.compression} compression")
        if source.compression != "none":
            from tfr_cli.storage.compression.decompress import Decompressed

            assert isinstance(source.stream, Peekable)
            assert isinstance(source.stream.stream, Decompressed)
            reasons += source.stream.stream.portability()
            silent = source.stream.stream.misreadings()
        hint, place = (
            "Rewrite it with `tfr convert FILE -o NEW.tfrecord.gz`.",
            Place(source.input.path),
        )
        problems = [Problem("portability", why, hint, place, topic=why) for why in reasons]
        problems += (Problem("misread", why, hint, place, topic=why) for why in silent)
        if self._oversized:
            why = "a record is 2 GiB or more, which protobuf and Spark's connectors refuse"
            hint = "Store so large a value in several records."
            problems.append(Problem("portability", why, hint, self._oversized, topic=why))
        return problems

    def _frames(self, window: Window) -> FrameReader:
        options = self.options
        largest = options.limits.record if options.keep else None
        return FrameReader(window, largest, options.verify, options.recover)

    def _batch(self, frames: Frames, first: int) -> FrameBatch:
        path, options = self.source.input.path, self.options
        if self.decoder is None and options.keep:
            self.decoder = guess_decoder(frames.data, options)
        places = Places(path, first, _Offsets(frames))
        decoder = self.decoder or "example"
        batch = FrameBatch.framed(frames.data, frames.records, places, decoder, options.decoding)
        batch.size, batch.guessed = frames.end - frames.start, options.decoder == "auto"
        if batch.size - FRAMING > _LARGEST_FOR_SPARK and not self._oversized:
            self._oversized = Place(path, offset=frames.start)
        return batch

    def _judge_from_start(self) -> None:
        """So that every span of a file is read as one pass would read it."""
        for piece in self._frames(Window(self.source.stream, 0, self.source.size)).read(0, None):
            if isinstance(piece, Frames) and (decoder := guess_decoder(piece.data, self.options)):
                self.decoder = decoder
                return


def guess_decoder(frames: memoryview, options: ReadOptions) -> str | None:
    """What `auto` makes of the first payload that is not empty."""
    for at in range(0, len(frames), FRAMING):
        if length := int.from_bytes(frames[at : at + 8], "little"):
            payload = frames[at + HEADER : at + HEADER + length]
            if (flags := inspect_example(payload)) in (0, SEQUENCE):
                follow = options.one_shape and _lists_follow(frames)
                has_lists = flags or options.has_sequences or follow
                return "sequence-example" if has_lists else "example"
            from tfr_cli.decoders.auto import judge

            return judge(bytes(payload))
    return None


def _lists_follow(frames: memoryview) -> bool:
    """A writer may leave out `feature_lists` where there are none."""
    offsets = array("Q", frame_offsets(frames))
    start = frames[: offsets[bisect_right(offsets, _LOOK_AHEAD) - 1]]
    count, size = scan_examples(start, SEQUENCE)
    if size == len(start):
        return False
    return inspect_example(frames[size + HEADER : offsets[count + 1] - 4]) == SEQUENCE


class _Offsets(Sequence[int]):
    """Where each record of a run starts in its file, worked out on first use."""

    def __init__(self, frames: Frames) -> None:
        self._frames = frames

    @cached_property
    def _within(self) -> array[int]:
        return array("Q", frame_offsets(self._frames.data))

    def __getitem__(self, row: Any) -> Any:
        return self._frames.start + self._within[row]

    def __iter__(self) -> Iterator[int]:
        return map(self._frames.start.__add__, self._within[: len(self)])

    def __reduce__(self) -> tuple[Any, ...]:
        return array, ("Q", array("Q", self).tobytes())

    def __len__(self) -> int:
        return self._frames.records


class TfrecordWriter(Writer):
    def encode(self, batch: Batch) -> Iterator[Item]:
        if self.options.encoder is None and (frames := batch.frames()):
            yield frames
        else:
            from tfr_cli.formats.tfrecord.to_example import encode_payloads

            yield from encode_payloads(batch, self.options)


READER, WRITER = TfrecordReader, TfrecordWriter
