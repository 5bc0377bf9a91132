"""A table of the digests seen so far, which tells those that come again."""

from __future__ import annotations

from array import array
from typing import Any

from tfr_cli.native import Buffer, compiled
from tfr_cli.native.example.diff import DIGEST


@compiled
def new_digest_table(room: int, /) -> Any:
    """It takes in the first `room` distinct hashes, and no more."""
    return room, {}


@compiled
def sift_digests(table: Any, digests: Buffer, shift: int, /) -> tuple[bytes, bytes]:
    """The repeats, and the digests that are new but that the table has no room for.

    `shift` is added to each digest's number. A repeat is its number and that of the first digest
    with its hash, in the bytes of an array("Q").
    """
    room, firsts = table
    repeats, left = array("Q"), []
    for a, b, number, count in DIGEST.iter_unpack(digests):
        if (a, b) in firsts:
            repeats.extend((number + shift, firsts[a, b]))
        elif len(firsts) < room:
            firsts[a, b] = number + shift
        else:
            left.append(DIGEST.pack(a, b, number + shift, count))
    return repeats.tobytes(), b"".join(left)


@compiled
def deal_digests(digests: Buffer, low_bit: int, parts: int, /) -> list[bytes]:
    """The digests in `parts` runs, by the bits of their hashes from `low_bit` up."""
    runs: list[list[bytes]] = [[] for _ in range(parts)]
    for digest in DIGEST.iter_unpack(digests):
        runs[(digest[0] >> low_bit % 64) % parts].append(DIGEST.pack(*digest))
    return [b"".join(run) for run in runs]
