"""Reads messages that lie end to end. Only its schema tells where each one ends."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator
from io import BytesIO

from tfr_cli.errors import DataError, Place, Problem, UsageError, error_for
from tfr_cli.formats.avro.messages.batch import AlikeBatch, Found, Kind, MixedBatch, find_messages
from tfr_cli.formats.avro.messages.framing import (
    BARE,
    FRAMINGS,
    framing_of,
    length_prefixed,
    unstated_messages,
)
from tfr_cli.formats.avro.messages.kinds import OTHER_SCHEMA_HINT, Kinds, unsound
from tfr_cli.formats.avro.messages.writer_schemas import WriterSchemas
from tfr_cli.formats.base import Contents, OpenInput, Reader, ReadOptions, Span
from tfr_cli.formats.batch import BATCH_BYTES, Item, Places
from tfr_cli.formats.tfrecord.window import Window
from tfr_cli.model.schema import Schema
from tfr_cli.native.avro import program as avro
from tfr_cli.native.avro.messages import OTHER_HEADER
from tfr_cli.storage.peekable import Peekable

# Faults that more bytes may mend. A run that states its size is held to the bytes that are there.
_UNFINISHED = (avro.CUT, avro.BAD_RUN)
_LONG_MESSAGE = 4 << 20  # Kafka's default allows a quarter of this.
_MOST_FALSE_STARTS = 1000  # In one search past damage. Each may cost a walk of _LONG_MESSAGE.


class MessageReader(Reader):
    codec, checksummed = "null", False

    def __init__(self, source: OpenInput, options: ReadOptions) -> None:
        super().__init__(source, options)
        self._path, self._framing = source.input.path, FRAMINGS[source.format]
        self._writers = writers = options.writers or self._refuse_without_schema()
        self._files = writers.files(self._framing)
        self._table = options.schema or writers.table
        self._kinds = Kinds(self._framing, writers, self._table)
        self.schema = self._table or self._any_schema()
        self._spare_breaks = 0  # Line breaks beyond the one that kcat puts after each message.
        if self._framing == BARE:
            kind = self._kinds.learn(b"")
            if isinstance(kind, Kind) and kind.compiled.program.nodes[-1].zero_width_values:
                message = "its rows take no bytes, so bare ones cannot be told apart"
                raise UsageError(message, "Check the schema.", Place(writers.path))

    def _any_schema(self) -> Schema:
        """A type that has every field which a message may have, to check names against."""
        if len(self._files) == 1:
            return next(iter(self._files.values())).schema
        return self._writers.all_fields(self._framing)

    def _refuse_without_schema(self) -> WriterSchemas:
        place, name = Place(self._path), self._framing.name
        folder = "" if self._framing == BARE else ", or a folder of them"
        hint = f"Give --from {name} --schema FILE.avsc{folder}."
        cause = "can be read only with the Avro schema that it was written with"
        stream = self.source.stream
        head = stream.peek(12, wait=False) if isinstance(stream, Peekable) else b""
        if self.options.format or not (found := unstated_messages(head)):
            raise UsageError(f"{name} {cause}", hint, place)
        raise DataError(f"{found.message}, and {cause}", hint, place, "schema")

    def batches(self, span: Span) -> Iterator[Item]:
        yield from self._items(Window(self.source.stream, 0, self.source.size), 0)
        if self._spare_breaks > 0:
            yield Problem(
                "tombstone",
                "skipped a tombstone, so the values that it deletes are still read",
                "To apply tombstones, save the keys too, with `kcat -J`.",
                Place(self._path),
                repeats=self._spare_breaks,
            )

    def read_block(self, data: bytes, place: Place) -> Iterator[Item]:
        start = place.offset or 0
        return self._items(Window(BytesIO(data), start, start + len(data)), place.record or 0)

    def contents(self) -> Contents:
        offsets = array("Q")
        for piece in self._pieces(Window(self.source.stream, 0, self.source.size), 0):
            if isinstance(piece, Problem):
                raise error_for(piece)
            offsets.extend(piece[0].starts[:-1])
        offsets.append(self.position)
        return Contents(offsets, range(len(offsets)))

    def _items(self, window: Window, record: int) -> Iterator[Item]:
        for piece in self._pieces(window, record):
            if isinstance(piece, Problem):
                yield piece
                continue
            found, places = piece
            kinds, count = tuple(self._kinds.known.values()), len(found.kinds)
            if len(kinds) == 1 or found.kinds == found.kinds[:1] * count:
                alike = AlikeBatch(kinds[found.kinds[0]], found.rows, count, places, found.bounds)
                yield from self._kinds.resolved(alike)
            else:
                stored = bytes(window.view(found.starts[0], found.starts[-1]))
                mixed = MixedBatch(kinds, stored, count, places)
                yield from mixed.mapped(self._kinds.in_table_form) if self._table else [mixed]

    def _pieces(self, window: Window, record: int) -> Iterator[tuple[Found, Places] | Problem]:
        """Runs of sound messages, which the window still holds, and the damage between them."""
        at, size = window.base, self._framing.header_size
        while window.fill(at, at + 1):
            kinds = list(self._kinds.known.values())
            found = find_messages(kinds, size, window.view(at), at, BATCH_BYTES)
            between = found.starts[-1] - at - len(found.rows) - size * len(found.kinds)
            self._spare_breaks += between - len(found.kinds)
            first, record, at = record, record + len(found.kinds), found.starts[-1]
            self.position, self.next_record = at, record
            if found.kinds:
                yield found, Places(self._path, first, found.starts)
            if found.fault and (problem := self._obstacle(found.fault, window, at)):
                place = Place(self._path, record, at)
                searches = size and self.options.recover and problem.code != "limit"
                after = self._next_message(window, at + 1) if searches else None
                at = _end(window, self.options) if after is None else after
                self.position, self.next_record = at, (record := record + 1)
                if window.failure and problem.code == "truncated" and at == window.end:
                    problem, window.failure = window.failure.problem, None
                yield problem._replace(place=place, end=None if problem.code == "limit" else at)
                if after is None:
                    break
        self.stored_size = at
        if window.failure:
            yield window.failure.problem._replace(place=Place(self._path, record, at), end=at)

    def _obstacle(self, fault: int, window: Window, at: int) -> Problem | None:
        """What is wrong with the message at `at`. None if it is worth another try."""
        limits, held = self.options.limits, window.end - at
        header = bytes(window.view(at, at + self._framing.header_size))
        mark = self._framing.mark
        if fault == OTHER_HEADER or not mark.startswith(header[: len(mark)]):
            kind = self._kinds.learn(header)
            return self._with_true_framing(kind, window, at) if isinstance(kind, Problem) else None
        if fault not in _UNFINISHED:
            return self._with_true_framing(unsound(fault, limits), window, at)
        if held > limits.record:
            return limits.exceeded("record", "the size of a message").problem
        # Each try walks the message from its start, so a long one is given twice as much.
        window.fill(at, window.end + (held if held > _LONG_MESSAGE else 1))
        if window.end - at > held:
            return None
        if fault == avro.BAD_RUN:
            return unsound(fault, limits)
        message = f"the input ends inside a message, after {held:,} of its bytes"
        hint = f"A copy may have been cut short. {OTHER_SCHEMA_HINT}"
        return self._with_true_framing(Problem("truncated", message, hint), window, at)

    def _with_true_framing(self, problem: Problem, window: Window, at: int) -> Problem:
        """Where the very first message fails, --from may be at fault."""
        head = b"" if at else bytes(window.view(0, 12))
        if prefixed := length_prefixed(head):
            return problem._replace(message=prefixed.message, hint=prefixed.hint)
        other = framing_of(head)
        if other in (None, self._framing):
            return problem
        assert other
        return problem._replace(hint=f"It looks like {other.name}: give --from {other.name}.")

    def _next_message(self, window: Window, at: int) -> int | None:
        """Where the first message from `at` on begins that can be trusted."""
        size, false_starts = self._framing.header_size, 0
        headers = self._header_pattern()
        while false_starts < _MOST_FALSE_STARTS:
            if match := headers.search(window.view(at)):
                at += match.start()
                verdict = self._judge(window, at, headers)
                if verdict:
                    return at
                at, false_starts = at + 1, false_starts + (verdict is None)
            else:
                at = max(at, window.end - size + 1)
                if not window.fill(at, window.end + 1):
                    break
        return None

    def _header_pattern(self) -> re.Pattern[bytes]:
        takes_any = self._writers.takes_any_id(self._framing)
        headers = self._kinds.known if takes_any else self._files
        return re.compile(b"|".join(map(re.escape, headers)) or rb"(?s)\0\0(?!\0\0\0)...")

    def _judge(self, window: Window, at: int, headers: re.Pattern[bytes]) -> bool | None:
        """Whether a message begins here. None if it would end too far away to tell.

        A header's bytes also occur inside rows. So a sound row must follow, and after that a line
        break, another header, or the end.
        """
        size = self._framing.header_size
        header = bytes(window.view(at, at + size))
        file = self._writers.file_for(self._framing, header)
        assert file
        kinds, look = [Kind(header, self._writers.compiled(file))], 256
        while True:
            found = find_messages(kinds, size, window.view(at, at + look), at, 1)
            if found.kinds:
                end = at + size + found.bounds[1]
                if not window.fill(at, end + 1) or window.view(end)[0] == ord("\n"):
                    return True
                window.fill(at, end + size)
                return headers.match(window.view(end)) is not None
            if found.fault not in _UNFINISHED:
                return False
            if window.end >= at + look:
                look *= 4
            elif not window.fill(at, window.end + 1):
                return None
            if look > _LONG_MESSAGE:
                return None


def _end(window: Window, options: ReadOptions) -> int:
    """Where the input ends, if the job goes on after damage and so must account for the loss."""
    while options.recover and window.size is None and window.fill(window.end, window.end + 1):
        pass
    return window.size or window.end
