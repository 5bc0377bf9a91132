"""The Python twin that encodes plain rows, which need no judgement.

They are records, arrays and optional values of primitives, each in its own Python type or a list
of one, and nothing in them is rounded.
"""

from __future__ import annotations

import math
from struct import pack, unpack
from typing import Any

from tfr_cli.native.avro import program as avro
from tfr_cli.native.avro.program import Defaults, Program
from tfr_cli.native.floats import shortest

_DEEPEST = 100


class PlainEncoder:
    def __init__(self, program: Program, defaults: Defaults) -> None:
        self._nodes, self._defaults = program.nodes, defaults
        self._out = bytearray()

    def encode(self, row: Any) -> bytes | None:
        self._out.clear()
        try:
            return bytes(self._out) if self._put(-1, row, 0) else None
        except (UnicodeError, OverflowError):
            return None

    def _put(self, index: int, value: Any, depth: int) -> bool:
        node = self._nodes[index]
        if node.logical or depth > _DEEPEST:
            return False
        if node.op == avro.NULL:
            return value is None
        if node.op == avro.UNION:
            nulls = [self._nodes[child].op == avro.NULL for child in node.children]
            if sorted(nulls) != [False, True]:
                return False
            self._put_long(branch := nulls.index(value is None))
            return self._put(node.children[branch], value, depth + 1)
        if node.op == avro.RECORD:
            return isinstance(value, dict) and self._put_record(index, value, depth)
        if node.op == avro.ARRAY:
            return isinstance(value, list) and self._put_array(node.children[0], value, depth)
        is_one = isinstance(value, list) and len(value) == 1
        return self._put_scalar(node.op, value[0] if is_one else value)

    def _put_record(self, index: int, row: dict[str, Any], depth: int) -> bool:
        node, unseen = self._nodes[index], len(row)
        for name, child, absent in zip(
            node.names, node.children, self._defaults[index], strict=True
        ):
            if name in row:
                unseen -= 1
                if not self._put(child, row[name], depth + 1):
                    return False
            elif absent is None:
                return False
            else:
                self._out += absent
        return not unseen

    def _put_array(self, item: int, values: list[Any], depth: int) -> bool:
        if values:
            self._put_long(len(values))
        plain = all(self._put(item, value, depth + 1) for value in values)
        self._put_long(0)
        return plain

    def _put_scalar(self, op: int, value: Any) -> bool:
        if op in (avro.BYTES, avro.STRING) and isinstance(value, str | bytes):
            data = value.encode() if isinstance(value, str) else value
            if op == avro.STRING:
                data.decode()
            self._put_long(len(data))
            self._out += data
        elif op in (avro.INT, avro.LONG) and type(value) is int:
            if max(value, ~value).bit_length() > (31 if op == avro.INT else 63):
                return False
            self._put_long(value)
        elif op == avro.FLOAT and type(value) is float:
            self._out += (narrow := pack("<f", value))
            return unpack("<f", narrow)[0] == value or math.isnan(value) or shortest(value) == value
        elif (op, type(value)) in ((avro.DOUBLE, float), (avro.BOOLEAN, bool)):
            self._out += pack("<d" if op == avro.DOUBLE else "?", value)
        else:
            return False
        return True

    def _put_long(self, value: int) -> None:
        value = (value << 1) ^ (value >> 63)
        while value > 0x7F:
            self._out.append(value & 0x7F | 0x80)
            value >>= 7
        self._out.append(value)
