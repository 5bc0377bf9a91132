"""Choosing and reordering packed records of any format. Arrays are array("Q"), or its bytes."""

import struct
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from tfr_cli.native import Buffer, compiled

_MASK = 2**64 - 1
# An entry to be sorted: key, source, record number, file offset and size; then the record.
ENTRY = struct.Struct("=QQqqQ")


def _mix(x: int) -> int:
    """SplitMix64's finaliser: a bijection that spreads neighbouring numbers evenly."""
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & _MASK
    x = (x ^ x >> 27) * 0x94D049BB133111EB & _MASK
    return x ^ x >> 31


def _draws(seed: int, first: int, count: int) -> Iterator[int]:
    """A random number for each position, which no other position gets under that seed."""
    start = _mix(seed & _MASK)
    return (_mix(start + (first + row + 1) * 0x9E3779B97F4A7C15 & _MASK) for row in range(count))


@compiled
def gather(data: Buffer, offsets: "array[int]", rows: "array[int]", /) -> tuple[bytes, bytes]:
    """The chosen records, joined, and their boundaries."""
    view = memoryview(data)
    records = [view[offsets[row] : offsets[row + 1]] for row in rows]
    return b"".join(records), array("Q", accumulate(map(len, records), initial=0)).tobytes()


@compiled
def draw_rows(seed: int, first: int, count: int, bounds: "array[int]", /) -> list[bytes]:
    """Deal the rows at positions `first` onwards among `len(bounds) + 1` parts.

    A row goes to the first part whose bound is above its random 64-bit number.
    """
    parts = [array("Q") for _ in range(len(bounds) + 1)]
    for row, draw in enumerate(_draws(seed, first, count)):
        parts[bisect_right(bounds, draw)].append(row)
    return [part.tobytes() for part in parts]


@compiled
def draw_keys(seed: int, first: int, count: int, /) -> bytes:
    """The random 64-bit numbers of the positions `first` onwards."""
    return array("Q", _draws(seed, first, count)).tobytes()


@compiled
def make_entries(
    data: Buffer,
    offsets: "array[int]",
    keys: "array[int]",
    source: int,
    numbers: "array[int]",
    file_offsets: "array[int]",
    /,
) -> bytes:
    """An entry for each record. `numbers` and `file_offsets` are array("q")."""
    pieces: list[Buffer] = []
    for row, key in enumerate(keys):
        record = data[offsets[row] : offsets[row + 1]]
        pieces += (ENTRY.pack(key, source, numbers[row], file_offsets[row], len(record)), record)
    return b"".join(pieces)


def _entries(entries: Buffer) -> Iterator[tuple[int, memoryview]]:
    view, at = memoryview(entries), 0
    while at < len(view):
        key, *_, size = ENTRY.unpack_from(view, at)
        yield key, view[at : at + ENTRY.size + size]
        at += ENTRY.size + size


@compiled
def deal_entries(entries: Buffer, shift: int, /) -> list[bytes]:
    """256 buckets of entries, by the byte of their key that starts at bit `shift`."""
    buckets: list[list[memoryview]] = [[] for _ in range(256)]
    for key, entry in _entries(entries):
        buckets[key >> shift & 255].append(entry)
    return [b"".join(bucket) for bucket in buckets]


@compiled
def sort_entries(entries: Buffer, /) -> tuple[bytes, bytes, bytes, bytes, bytes]:
    """In the order of their keys: the records, their boundaries, sources, numbers and offsets."""
    ordered = [entry for _, entry in sorted(_entries(entries), key=lambda pair: pair[0])]
    heads = array("Q", b"".join(entry[: ENTRY.size] for entry in ordered))
    return (
        b"".join(entry[ENTRY.size :] for entry in ordered),
        array("Q", accumulate(heads[4::5], initial=0)).tobytes(),
        heads[1::5].tobytes(),
        heads[2::5].tobytes(),
        heads[3::5].tobytes(),
    )
