"""Reads the blocks of an Avro file, and finds its way back to them after damage."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tfr_cli.errors import DataError, Place, Problem
from tfr_cli.formats.avro.container.codecs import READABLE, has_checksum
from tfr_cli.formats.avro.container.damage import (
    BlockClaim,
    bad_ending,
    not_a_block,
    only_marker_damaged,
)
from tfr_cli.formats.avro.container.header import MAGIC, SYNC_BYTES, Header, read_header
from tfr_cli.formats.avro.container.opener import REPAIR_HINT, BlockOpener, CheckedRows
from tfr_cli.formats.avro.container.runs import LARGE_BLOCK, SoundRuns
from tfr_cli.formats.avro.container.window import AvroWindow

_LONGEST_PREFIX = 20  # A block's two numbers.
MOST_ROWS = 2**31  # A damaged block that claims more is not counted in record numbers.
_ZEROS = bytes(SYNC_BYTES)
_JOINED = "a second Avro file starts here, as when files are joined with `cat`"


class BlockStarts(NamedTuple):
    """Where each of some consecutive blocks begins."""

    records: Sequence[int]
    offsets: Sequence[int]


class Blocks(NamedTuple):
    starts: BlockStarts
    rows: CheckedRows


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
        jobs: int,
    ) -> None:
        """`place` is a boundary. `marker_at` reads 16 bytes anywhere, if the stream allows it."""
        self.position, self.record = place.offset or 0, place.record or 0
        self.finished = False
        self._window, self._path, self._opener = window, place.path, opener
        self._header = self._first_header = header
        self._headers_marker: bytes | None = None  # Kept while the blocks' own is in use.
        self._same_schema, self._marker_at = same_schema, marker_at
        self._runs = SoundRuns(window, opener, jobs)

    @property
    def resumable(self) -> bool:
        """Whether a new reader at `position` would go on just as this one will."""
        now, first = self._header, self._first_header
        return now.sync == first.sync and now.codec == first.codec

    def may_wait(self) -> bool:
        """Whether the next block has yet to arrive."""
        if self._window.end < self.position + _LONGEST_PREFIX:
            return True
        claim = self._claim_at(self.position)
        return claim is None or self._window.end < claim.end + SYNC_BYTES

    def step(self, stop: int) -> Iterator[Blocks | Problem]:
        """Move on to a later boundary: at most to the first one from `stop` on."""
        window, start = self._window, self.position
        window.drop(start)
        if not window.reach(start + 1):
            self.finished = True
            if window.failure:
                yield self._give_up(window.failure, start)
        elif self._opener.too_compressed:
            self.finished = True
            error = self._opener.limits.exceeded("ratio", "the compression")
            yield self._give_up(error.problem, None)
        elif run := self._sound_run(stop):
            yield run
        elif (claim := self._claim_at(start)) is None and window.get(start, start + 4) == MAGIC:
            yield self._second_file()
        elif claim is None or not self._load(claim):
            yield self._resynchronise(claim)
        elif self._marker(claim) == self._header.sync:
            rows = self._open(claim)
            if isinstance(rows, Problem) and (inner := self._first_block_inside(claim)):
                yield self._give_up(not_a_block(claim, zeros=False), inner)
            else:
                yield self._take(claim, rows, claim.end + SYNC_BYTES)
        else:
            yield from self._without_marker(claim)

    def _sound_run(self, stop: int) -> Blocks | None:
        """Many blocks at once, from among those that have arrived whole."""
        if not (opened := self._runs.take(self._header, self.record, self.position, stop)):
            return None
        rows, records, offsets = opened
        self.record, self.position = records[-1], offsets[-1]
        return Blocks(BlockStarts(records[:-1], offsets[:-1]), rows)

    def _claim_at(self, at: int) -> BlockClaim | None:
        try:
            rows, at = self._window.long(at)
            size, at = self._window.long(at)
        except (EOFError, ValueError):
            return None
        return BlockClaim(rows, at, at + size) if rows >= 0 and size >= 0 else None

    def _load(self, claim: BlockClaim) -> bool:
        """Bring in a block's data, unless its size is past the limit or plainly damaged."""
        size = claim.end - claim.start
        if size > self._opener.limits.block:
            return False
        if size > LARGE_BLOCK and self._marker_at:
            marker = self._marker_at(claim.end)
            if marker != self._header.sync and not only_marker_damaged(marker, self._header.sync):
                return False
        return self._window.reach(claim.end)

    def _marker(self, claim: BlockClaim) -> bytes:
        return bytes(self._window.get(claim.end, claim.end + SYNC_BYTES))

    def _open(self, claim: BlockClaim) -> CheckedRows | Problem:
        stored = self._window.get(claim.start, claim.end)
        return self._opener.open(self._header.codec, stored, claim.rows)

    def _first_block_inside(self, claim: BlockClaim) -> int | None:
        """Where whole blocks start inside `claim`, if a wrong size has landed on their marker.

        The blocks of a file nested in a value do not lead up to that marker.
        """
        find, sync, end = self._window.find, self._header.sync, claim.end + SYNC_BYTES
        first = found = find(sync, self.position, end)
        while found is not None and found < claim.end:
            inner = self._claim_at(found + SYNC_BYTES)
            found = find(sync, found + SYNC_BYTES, end)
            if inner is None or inner.end != found:
                return None
        return None if first is None or first == claim.end else first + SYNC_BYTES

    def _take(self, claim: BlockClaim, rows: CheckedRows | Problem, end: int) -> Blocks | Problem:
        place = Place(self._path, self.record, self.position)
        self.position = end
        self._window.drop(end)  # A huge block is not held twice while its rows are used.
        if isinstance(rows, Problem):
            self.record += claim.rows if claim.rows < MOST_ROWS else 0
            return rows._replace(place=place, end=end)
        self.record += claim.rows
        return Blocks(BlockStarts([self.record - claim.rows], [place.offset or 0]), rows)

    def _give_up(self, problem: Problem, end: int | None) -> Problem:
        """Give up the bytes as far as `end`, or all that are left."""
        while end is None:
            self._window.drop(self._window.end)
            end = None if self._window.reach(self._window.end + 1) else self._window.end
        place, self.position = Place(self._path, self.record, self.position), end
        return problem._replace(place=place, end=end)

    def _without_marker(self, claim: BlockClaim) -> Iterator[Blocks | Problem]:
        """No sync marker follows the block: either it or the block is damaged."""
        window, sync, marker = self._window, self._header.sync, self._marker(claim)
        after = claim.end + len(marker)
        if marker == self._headers_marker:  # The header was right after all.
            self._header, self._headers_marker = self._header._replace(sync=marker), None
            return
        if not claim.rows or window.find(sync, self.position, after) is not None:
            yield self._resynchronise(claim)
            return
        following = self._claim_at(after)
        next_marker = self._marker(following) if following and self._load(following) else b""
        if self.position == self._header.end and next_marker == marker and any(marker):
            yield self._adopt_marker(marker)
            return
        rows = self._open(claim)
        start = window.get(claim.start, min(claim.start + 8, claim.end))
        checksummed = has_checksum(self._header.codec, start)
        if isinstance(rows, CheckedRows) and (checksummed or only_marker_damaged(marker, sync)):
            yield self._take(claim, rows, claim.end)
            yield self._give_up_marker(marker)
            return
        # The next block can be had without its marker, if nothing suggests that bytes have moved.
        unmoved = checksummed or isinstance(rows, CheckedRows) or marker[-2:] == sync[-2:]
        nearest = window.find(sync, claim.end, window.end)
        if unmoved and following and next_marker == sync and nearest == following.end:
            yield self._take(claim, not_a_block(claim, marker == _ZEROS), after)
        else:
            yield self._resynchronise(claim)

    def _adopt_marker(self, marker: bytes) -> Problem:
        """The first two blocks agree on a marker, so it is the header's copy that is wrong."""
        self._header, self._headers_marker = self._header._replace(sync=marker), self._header.sync
        place = Place(self._path, self.record, self.position - SYNC_BYTES)
        message = "the header's sync marker is not the one that the blocks have"
        return Problem("avro-block", message, REPAIR_HINT, place, self.position)

    def _give_up_marker(self, marker: bytes) -> Problem:
        window, end = self._window, self.position + len(marker)
        if len(marker) < SYNC_BYTES:
            self.finished = True
            message = "the file ends inside the sync marker of its last block"
            return self._give_up(window.failure or Problem("truncated", message, REPAIR_HINT), end)
        window.reach(end + SYNC_BYTES)
        if (moved := window.find(self._header.sync, self.position, end + SYNC_BYTES)) is not None:
            end = moved + SYNC_BYTES
        message = "the sync marker after a block is damaged; the block itself is sound"
        return self._give_up(Problem("avro-block", message, REPAIR_HINT), end)

    def _resynchronise(self, claim: BlockClaim | None) -> Problem:
        """Give up all before the next sync marker."""
        window, start = self._window, self.position
        zeros = window.get(start, start + SYNC_BYTES) == _ZEROS
        if claim and claim.end + SYNC_BYTES <= window.end:
            zeros |= self._marker(claim) == _ZEROS
        end = window.skip_past(self._header.sync, start)
        if end is None:
            self.finished = True
            return self._give_up(
                window.failure or bad_ending(claim, start, window.end, zeros), window.end
            )
        if claim and end == claim.end + SYNC_BYTES:
            what = f"a block of {claim.end - claim.start:,} bytes"
            return self._give_up(self._opener.limits.exceeded("block", what).problem, end)
        return self._give_up(not_a_block(claim, zeros), end)

    def _second_file(self) -> Problem:
        """Go on under a second file's header, or pass over that file if its rows differ."""
        window = self._window
        try:
            header = read_header(window, Place(self._path, None, self.position))
        except DataError:
            return self._resynchronise(None)
        if header.codec in READABLE and self._same_schema(header.schema):
            self._header, self._headers_marker = header, None
            hint = "Join Avro files with `tfr merge`. `tfr repair` keeps the rows of both."
            return self._give_up(Problem("avro-block", _JOINED, hint, topic="joined"), header.end)
        hint = f"Cut the file at byte {self.position:,}, and read the two parts separately."
        message = f"{_JOINED}, and it has another schema or an unknown codec"
        end: int | None = header.end
        while end is not None and window.get(end, end + len(MAGIC)) != MAGIC:
            end = window.skip_past(header.sync, end)
        return self._give_up(Problem("avro-block", message, hint, topic="foreign"), end)
