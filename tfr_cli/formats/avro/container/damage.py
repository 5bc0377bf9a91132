"""What is wrong where an Avro block should begin or end, in words."""

from typing import NamedTuple

from tfr_cli.errors import Problem
from tfr_cli.formats.avro.container.header import SYNC_BYTES
from tfr_cli.formats.avro.container.opener import REPAIR_HINT, block_of

_USUAL_PREFIX = 8  # A block's two numbers.


class BlockClaim(NamedTuple):
    """What a block claims: so many rows, stored from `start` to `end`, before a sync marker."""

    rows: int
    start: int
    end: int


def only_marker_damaged(found: bytes, sync: bytes) -> bool:
    """Whether the damage evidently begins within the marker, and so has spared the data."""
    if found[:2] == sync[:2]:
        return True
    flipped = int.from_bytes(found) ^ int.from_bytes(sync)
    return len(found) == SYNC_BYTES and flipped.bit_count() == 1 and found[0] != 0


def not_a_block(claim: BlockClaim | None, zeros: bool) -> Problem:
    if zeros:
        message = "a zero-filled region lies where a block and its sync marker should be"
    elif claim:
        message = f"no sync marker follows what claims to be {block_of(claim.rows)}"
    else:
        message = "these bytes are not the start of a block"
    return Problem("avro-block", message, REPAIR_HINT)


def bad_ending(claim: BlockClaim | None, start: int, end: int, zeros: bool) -> Problem:
    """What is wrong with the last bytes of a file, which hold no sync marker."""
    size = f"{end - start:,} stray byte{' follows' if end - start == 1 else 's follow'}"
    if zeros:
        return not_a_block(claim, zeros)
    if claim and claim.end + SYNC_BYTES > end:
        missing = claim.end + SYNC_BYTES - end
        message = f"the file ends inside {block_of(claim.rows)}: {missing:,} more bytes are due"
        return Problem("truncated", message, REPAIR_HINT)
    if claim:
        return not_a_block(claim, zeros)
    if end - start < _USUAL_PREFIX:
        message = f"{size} the last whole block, or the file was cut as the next one began"
        return Problem("truncated", message, REPAIR_HINT)
    return Problem("avro-block", f"{size} the last whole block", REPAIR_HINT)
