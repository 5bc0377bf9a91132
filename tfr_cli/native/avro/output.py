"""The Python twins that turn Avro rows into JSON and into Examples."""

from __future__ import annotations

import math
import struct
from binascii import b2a_base64
from collections.abc import Iterator
from datetime import time
from decimal import Decimal
from typing import Any

from orjson import dumps

from tfr_cli.native import Buffer
from tfr_cli.native.avro import program as avro
from tfr_cli.native.avro.logical import logical_value
from tfr_cli.native.avro.program import Feature, Node, Program
from tfr_cli.native.avro.rows import Loss
from tfr_cli.native.avro.walk import Walker
from tfr_cli.native.floats import shortest
from tfr_cli.native.frames.framing import pack_frames
from tfr_cli.native.varints import varint

_BYTES_LIST, _FLOAT_LIST = 1, 2


def json_lines(program: Program, data: Buffer, count: int, quote_ints: bool) -> bytes | None:
    def spell(node: Node, value: Any) -> bytes:
        if node.op == avro.ARRAY:
            return b"[%b]" % b",".join(value)
        if node.op >= avro.RECORD:
            return b"{%b}" % b",".join([dumps(key) + b":" + item for key, item in value.items()])
        if node.logical:
            value = logical_value(node, value)
        return dumps(_plain(shortest(value) if node.op == avro.FLOAT else value, quote_ints))

    walker = Walker(program, data, spell)
    lines = b"".join([walker.row() + b"\n" for _ in range(count)])
    return None if walker.repeated_key else lines


def _plain(value: Any, quote_ints: bool) -> Any:
    """What orjson should print. Dates and UUIDs it spells as they should be."""
    kind = type(value)
    if kind is int and quote_ints:
        return str(value)
    if kind is float and not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if kind is Decimal:
        return format(value, "f") if abs(value.adjusted()) < 1000 else str(value)
    if kind is time:  # orjson drops a leading zero from some fractions.
        return value.isoformat()
    if kind is bytes:
        try:
            return value.decode()
        except UnicodeDecodeError:
            return {"base64": b2a_base64(value, newline=False).decode()}
    return value


def framed_examples(
    program: Program, data: Buffer, count: int, features: tuple[Feature, ...]
) -> tuple[bytes, list[Loss]] | None:
    walker = Walker(program, data, lambda node, value: value)
    payloads, losses = [], dict[str, Loss]()
    for row in range(count):
        flat, entries = dict(_flattened(walker.row(), "")), []
        for name, kind, _ in features:
            if (value := flat.get(name)) is None:
                continue
            values = value if isinstance(value, list) else [value]
            if (body := _list_body(kind, values)) is None:
                return None
            entries.append(_field(1, _field(1, name.encode()) + _field(2, _field(kind, body))))
            if kind == _FLOAT_LIST and (changed := _changed(values)):
                _, first_row, first, repeats = losses.get(name, (name, row, changed[0], 0))
                losses[name] = (name, first_row, first, repeats + len(changed))
        payloads.append(_field(1, b"".join(entries)))
    return pack_frames(payloads), sorted(losses.values())


def _flattened(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}/")
        elif value is not None:
            yield prefix + name, value


def _list_body(kind: int, values: list[Any]) -> bytes | None:
    if None in values:
        return None
    if kind == _BYTES_LIST:
        return b"".join([_field(1, v.encode() if isinstance(v, str) else v) for v in values])
    try:
        if kind == _FLOAT_LIST:
            packed = struct.pack(f"<{len(values)}f", *values)
        else:
            packed = b"".join([varint(value % 2**64) for value in values])
    except OverflowError:
        return None
    return packed and _field(1, packed)


def _changed(values: list[float]) -> list[float]:
    layout = f"<{len(values)}f"
    pairs = zip(values, struct.unpack(layout, struct.pack(layout, *values)), strict=True)
    return [x for x, narrow in pairs if narrow != x and math.isfinite(x) and shortest(x) != x]


def _field(number: int, body: bytes) -> bytes:
    return bytes([number << 3 | 2]) + varint(len(body)) + body
