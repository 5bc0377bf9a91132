"""One Parquet footer from those of row groups that were each written as a file of their own.

A footer is Thrift in the compact form. All of it stays as pyarrow wrote it, but for the numbers
that say where a group lies.
"""

from __future__ import annotations

from typing import Any

from tfr_cli.model.avro_schema.wire import long_bytes  # Thrift's integers are zigzag varints too.
from tfr_cli.native.varints import varint

MAGIC = b"PAR1"
# Thrift's types. A boolean field is all in its tag.
_FALSE, _BYTE, _I16, _I64, _DOUBLE, _BINARY, _LIST, _STRUCT = 2, 3, 4, 6, 7, 8, 9, 12
_LONG_LIST = 15  # In place of a list's length, which then follows.

# The integers to find in a struct, by their fields' numbers in parquet.thrift.
_Wanted = dict[int, Any]
_CHUNK: _Wanted = {2: "offset", 3: {9: "offset", 10: "offset", 11: "offset"}}
_FILE: _Wanted = {3: "rows"}
_GROUP: _Wanted = {1: _CHUNK, 3: "rows", 5: "offset", 7: "ordinal"}
_NOTHING: _Wanted = {}
_Found = list[tuple[str, int]]  # What each integer is, and where it starts.


class Footer:
    """The joined footer. It keeps the schema and the metadata of the first group's file."""

    def __init__(self, first: bytes) -> None:
        self._first = first
        self._groups: list[bytes] = []
        self._rows = self._rows_at = self._end_of_first = 0

    def add(self, footer: bytes, start: int) -> None:
        """The footer of a file of one group, whose pages now begin at `start`."""
        if not self._groups:
            found: _Found = []
            _struct_end(self._first, 0, _FILE, found)
            self._rows_at = found[0][1]
            self._end_of_first = self._add_group(self._first, 0)
        assert footer[: self._rows_at] == self._first[: self._rows_at]
        self._add_group(footer, start - len(MAGIC))

    def ending(self) -> list[bytes]:
        """All that follows the last group's pages."""
        first, count = self._first, len(self._groups)
        parts = [first]
        if count:
            length = bytes([min(count, _LONG_LIST) << 4 | _STRUCT])
            length += varint(count) if count >= _LONG_LIST else b""
            between = long_bytes(self._rows) + bytes([1 << 4 | _LIST]) + length
            parts = [first[: self._rows_at], between, *self._groups, first[self._end_of_first :]]
        return [*parts, sum(map(len, parts)).to_bytes(4, "little") + MAGIC]

    def _add_group(self, footer: bytes, shift: int) -> int:
        """Gives where the group's entry ends in `footer`."""
        done = _varint(footer, self._rows_at)[1] + 2
        assert footer[done - 2 : done] == bytes([1 << 4 | _LIST, 1 << 4 | _STRUCT])
        found: _Found = []
        end, moved = _struct_end(footer, done, _GROUP, found), bytearray()
        for meaning, at in found:
            zigzag, after = _varint(footer, at)
            number = zigzag // 2  # These numbers are never negative.
            if meaning == "rows":
                self._rows += number
            elif meaning == "ordinal":
                number = min(len(self._groups), 2**15 - 1)
            elif number:  # An offset of 0 is not in use.
                number += shift
            moved += footer[done:at] + long_bytes(number)
            done = after
        self._groups.append(bytes(moved + footer[done:end]))
        return end


def _struct_end(data: bytes, at: int, wanted: _Wanted, found: _Found) -> int:
    number = 0
    while tag := data[at]:
        at, number, type_ = at + 1, number + (tag >> 4), tag & 15
        if tag == type_:  # The field's number is too far from the last to fit in the tag.
            zigzag, at = _varint(data, at)
            number = zigzag // 2
        if _I16 <= type_ <= _I64:
            if number in wanted:
                found.append((wanted[number], at))
            while data[at] > 127:
                at += 1
            at += 1
        elif type_ > _FALSE:
            at = _value_end(data, at, type_, wanted.get(number, _NOTHING), found)
    return at + 1


def _value_end(data: bytes, at: int, type_: int, wanted: _Wanted, found: _Found) -> int:
    if type_ == _STRUCT:
        return _struct_end(data, at, wanted, found)
    if type_ == _LIST:
        count, item, at = data[at] >> 4, data[at] & 15, at + 1
        if count == _LONG_LIST:
            count, at = _varint(data, at)
        for _ in range(count):
            at = _value_end(data, at, item, wanted, found)
        return at
    if type_ <= _BYTE or type_ == _DOUBLE:
        return at + (8 if type_ == _DOUBLE else 1)
    assert type_ <= _BINARY, "Parquet's footer has no sets or maps"
    number, at = _varint(data, at)
    return at + number if type_ == _BINARY else at


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """The number, and where it ends."""
    number = shift = 0
    while (byte := data[at]) > 127:
        number |= (byte & 127) << shift
        at, shift = at + 1, shift + 7
    return number | byte << shift, at + 1
