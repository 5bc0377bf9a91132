"""Reads the blocks of an Avro file, and finds its way back to them after damage."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tfr_cli.errors import DataError, Place, Problem
from tfr_cli.formats.avro.container.codecs import READABLE, has_checksum
from tfr_cli.formats.avro.container.header import MAGIC, SYNC_BYTES, Header, read_header
from tfr_cli.formats.avro.container.rows import REPAIR_HINT, BlockOpener, Rows, block_of
from tfr_cli.formats.avro.container.window import AvroWindow
from tfr_cli.native.avro.rows import avro_blocks

_LONGEST_PREFIX = 20  # A block's two numbers.
_USUAL_PREFIX = 8
_LARGE_BLOCK = 1 << 24
_MOST_ROWS = 2**31  # A damaged block that claims more is not counted in record numbers.
_ZEROS = bytes(SYNC_BYTES)
_JOINED = "a second Avro file starts here, as when files are joined with `cat`"


class BlockStarts(NamedTuple):
    """Where each of some consecutive blocks begins."""

    records: Sequence[int]
    offsets: Sequence[int]


class Blocks(NamedTuple):
    starts: BlockStarts
    rows: Rows


class Frame(NamedTuple):
    """What a block claims: so many rows, stored from `start` to `end`, before a sync marker."""

    rows: int
    start: int
    end: int


class BlockReader:
    """Every byte that it passes is in a block that it yields, or in a problem's range."""

    def __init__(
        self,
        window: AvroWindow,
        header: Header,
        place: Place,
        opener: BlockOpener,
        same_schema: Callable[[bytes], bool],
        marker_at: Callable[[int], bytes] | None,
    ) -> None:
        """`place` is a boundary. `marker_at` reads 16 bytes anywhere, if the stream allows it."""
        self.position, self.record = place.offset or 0, place.record or 0
        self.finished = False
        self._window, self._path, self._opener = window, place.path, opener
        self._header = self._first_header = header
        self._overruled: bytes | None = None  # The header's marker, while the blocks' is in use.
        self._same_schema, self._marker_at = same_schema, marker_at
        self._run_length = 1  # Starts again after damage, so that little work is done twice.

    @property
    def resumable(self) -> bool:
        """Whether a new reader at `position` would go on just as this one will."""
        now, first = self._header, self._first_header
        return now.sync == first.sync and now.codec == first.codec

    def may_wait(self) -> bool:
        """Whether the next block has yet to arrive."""
        if self._window.end < self.position + _LONGEST_PREFIX:
            return True
        frame = self._frame(self.position)
        return frame is None or self._window.end < frame.end + SYNC_BYTES

    def step(self, stop: int) -> Iterator[Blocks | Problem]:
        """Move on to a later boundary: at most to the first one from `stop` on."""
        window, start = self._window, self.position
        window.drop(start)
        if not window.reach(start + 1):
            self.finished = True
            if window.failure:
                yield self._lose(window.failure, start)
        elif self._opener.too_compressed:
            self.finished = True
            yield self._lose(self._opener.limits.exceeded("ratio", "the compression").problem, None)
        elif run := self._sound_run(stop):
            yield run
        elif (frame := self._frame(start)) is None and window.get(start, start + 4) == MAGIC:
            yield self._join()
        elif frame is None or not self._load(frame):
            yield self._resynchronise(frame)
        elif self._marker(frame) == self._header.sync:
            rows = self._open(frame)
            if isinstance(rows, Problem) and (inner := self._swallowed(frame)):
                yield self._lose(_unframed(frame, zeros=False), inner)
            else:
                yield self._take(frame, rows, frame.end + SYNC_BYTES)
        else:
            yield from self._without_marker(frame)

    def _sound_run(self, stop: int) -> Blocks | None:
        """Many blocks at once, from among those that have arrived whole."""
        _, codec, _, sync, _ = self._header
        largest = min(self._opener.limits.block, _LARGE_BLOCK)
        with self._window.view(self.position) as data:
            found = avro_blocks(
                data, sync, self.record, self.position, stop, self._run_length, largest
            )
        if not found or not found[0]:
            return None
        records, offsets = array("Q", found[1]), array("Q", found[2])
        if not (opened := self._opener.open_run(codec, found[0], records)):
            self._run_length = 1
            return None
        rows, count = opened
        if count == self._run_length or count < len(found[0]):
            self._run_length = 2 * count
        self.record, self.position = records[count], offsets[count]
        return Blocks(BlockStarts(records[:count], offsets[:count]), rows)

    def _frame(self, at: int) -> Frame | None:
        try:
            rows, at = self._window.long(at)
            size, at = self._window.long(at)
        except (EOFError, ValueError):
            return None
        return Frame(rows, at, at + size) if rows >= 0 and size >= 0 else None

    def _load(self, frame: Frame) -> bool:
        """Bring in a block's data, unless its size is past the limit or plainly damaged."""
        size = frame.end - frame.start
        if size > self._opener.limits.block:
            return False
        if size > _LARGE_BLOCK and self._marker_at:
            marker = self._marker_at(frame.end)
            if marker != self._header.sync and not _hit_only(marker, self._header.sync):
                return False
        return self._window.reach(frame.end)

    def _marker(self, frame: Frame) -> bytes:
        return bytes(self._window.get(frame.end, frame.end + SYNC_BYTES))

    def _open(self, frame: Frame) -> Rows | Problem:
        stored = self._window.get(frame.start, frame.end)
        return self._opener.open(self._header.codec, stored, frame.rows)

    def _swallowed(self, frame: Frame) -> int | None:
        """Where whole blocks start inside `frame`, if a wrong size has landed on their marker.

        The blocks of a file nested in a value do not lead up to that marker.
        """
        find, sync, end = self._window.find, self._header.sync, frame.end + SYNC_BYTES
        first = found = find(sync, self.position, end)
        while found is not None and found < frame.end:
            inner = self._frame(found + SYNC_BYTES)
            found = find(sync, found + SYNC_BYTES, end)
            if inner is None or inner.end != found:
                return None
        return None if first is None or first == frame.end else first + SYNC_BYTES

    def _take(self, frame: Frame, rows: Rows | Problem, end: int) -> Blocks | Problem:
        place = Place(self._path, self.record, self.position)
        self.position = end
        self._window.drop(end)  # A huge block is not held twice while its rows are used.
        if isinstance(rows, Problem):
            self.record += frame.rows if frame.rows < _MOST_ROWS else 0
            return rows._replace(place=place, end=end)
        self.record += frame.rows
        return Blocks(BlockStarts([self.record - frame.rows], [place.offset or 0]), rows)

    def _lose(self, problem: Problem, end: int | None) -> Problem:
        """Give up the bytes as far as `end`, or all that are left."""
        while end is None:
            self._window.drop(self._window.end)
            end = None if self._window.reach(self._window.end + 1) else self._window.end
        place, self.position = Place(self._path, self.record, self.position), end
        return problem._replace(place=place, end=end)

    def _without_marker(self, frame: Frame) -> Iterator[Blocks | Problem]:
        """No sync marker follows the block: either it or the block is damaged."""
        window, sync, marker = self._window, self._header.sync, self._marker(frame)
        after = frame.end + len(marker)
        if marker == self._overruled:  # The header was right after all.
            self._header, self._overruled = self._header._replace(sync=marker), None
            return
        if not frame.rows or window.find(sync, self.position, after) is not None:
            yield self._resynchronise(frame)
            return
        following = self._frame(after)
        next_marker = self._marker(following) if following and self._load(following) else b""
        if self.position == self._header.end and next_marker == marker and any(marker):
            yield self._adopt(marker)
            return
        rows = self._open(frame)
        start = window.get(frame.start, min(frame.start + 8, frame.end))
        checksummed = has_checksum(self._header.codec, start)
        if isinstance(rows, Rows) and (checksummed or _hit_only(marker, sync)):
            yield self._take(frame, rows, frame.end)
            yield self._lose_marker(marker)
            return
        # The next block can be had without its marker, if nothing suggests that bytes have moved.
        unmoved = checksummed or isinstance(rows, Rows) or marker[-2:] == sync[-2:]
        nearest = window.find(sync, frame.end, window.end)
        if unmoved and following and next_marker == sync and nearest == following.end:
            yield self._take(frame, _unframed(frame, marker == _ZEROS), after)
        else:
            yield self._resynchronise(frame)

    def _adopt(self, marker: bytes) -> Problem:
        """The first two blocks agree on a marker, so it is the header's copy that is wrong."""
        self._header, self._overruled = self._header._replace(sync=marker), self._header.sync
        place = Place(self._path, self.record, self.position - SYNC_BYTES)
        message = "the header's sync marker is not the one that the blocks have"
        return Problem("avro-block", message, REPAIR_HINT, place, self.position)

    def _lose_marker(self, marker: bytes) -> Problem:
        window, end = self._window, self.position + len(marker)
        if len(marker) < SYNC_BYTES:
            self.finished = True
            message = "the file ends inside the sync marker of its last block"
            return self._lose(window.failure or Problem("truncated", message, REPAIR_HINT), end)
        window.reach(end + SYNC_BYTES)
        if (moved := window.find(self._header.sync, self.position, end + SYNC_BYTES)) is not None:
            end = moved + SYNC_BYTES
        message = "the sync marker after a block is damaged; the block itself is sound"
        return self._lose(Problem("avro-block", message, REPAIR_HINT), end)

    def _resynchronise(self, frame: Frame | None) -> Problem:
        """Give up all before the next sync marker."""
        window, start = self._window, self.position
        zeros = window.get(start, start + SYNC_BYTES) == _ZEROS
        if frame and frame.end + SYNC_BYTES <= window.end:
            zeros |= self._marker(frame) == _ZEROS
        end = window.skip_past(self._header.sync, start)
        if end is None:
            self.finished = True
            return self._lose(window.failure or _tail(frame, start, window.end, zeros), window.end)
        if frame and end == frame.end + SYNC_BYTES:
            what = f"a block of {frame.end - frame.start:,} bytes"
            return self._lose(self._opener.limits.exceeded("block", what).problem, end)
        return self._lose(_unframed(frame, zeros), end)

    def _join(self) -> Problem:
        """Go on under a second file's header, or pass over that file if its rows differ."""
        window = self._window
        try:
            header = read_header(window, Place(self._path, None, self.position))
        except DataError:
            return self._resynchronise(None)
        if header.codec in READABLE and self._same_schema(header.schema):
            self._header, self._overruled = header, None
            hint = "Join Avro files with `tfr merge`. `tfr repair` keeps the rows of both."
            return self._lose(Problem("avro-block", _JOINED, hint, topic="joined"), header.end)
        hint = f"Cut the file at byte {self.position:,}, and read the two parts separately."
        message = f"{_JOINED}, and it has another schema or an unknown codec"
        end: int | None = header.end
        while end is not None and window.get(end, end + len(MAGIC)) != MAGIC:
            end = window.skip_past(header.sync, end)
        return self._lose(Problem("avro-block", message, hint, topic="foreign"), end)


def _hit_only(found: bytes, sync: bytes) -> bool:
    """Whether the damage evidently begins within the marker, and so has spared the data."""
    if found[:2] == sync[:2]:
        return True
    flipped = int.from_bytes(found) ^ int.from_bytes(sync)
    return len(found) == SYNC_BYTES and flipped.bit_count() == 1 and found[0] != 0


def _unframed(frame: Frame | None, zeros: bool) -> Problem:
    if zeros:
        message = "a zero-filled region lies where a block and its sync marker should be"
    elif frame:
        message = f"no sync marker follows what claims to be {block_of(frame.rows)}"
    else:
        message = "these bytes are not the start of a block"
    return Problem("avro-block", message, REPAIR_HINT)


def _tail(frame: Frame | None, start: int, end: int, zeros: bool) -> Problem:
    """What is wrong with the last bytes of a file, which hold no sync marker."""
    size = f"{end - start:,} stray byte{' follows' if end - start == 1 else 's follow'}"
    if zeros:
        return _unframed(frame, zeros)
    if frame and frame.end + SYNC_BYTES > end:
        missing = frame.end + SYNC_BYTES - end
        message = f"the file ends inside {block_of(frame.rows)}: {missing:,} more bytes are due"
        return Problem("truncated", message, REPAIR_HINT)
    if frame:
        return _unframed(frame, zeros)
    if end - start < _USUAL_PREFIX:
        message = f"{size} the last whole block, or the file was cut as the next one began"
        return Problem("truncated", message, REPAIR_HINT)
    return Problem("avro-block", f"{size} the last whole block", REPAIR_HINT)
