"""`json`: the payload as one JSON value."""

from __future__ import annotations

import json
import math
from collections import Counter

from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.decoders.utf8 import payload_text
from tfr_cli.errors import DataError
from tfr_cli.limits import Limits
from tfr_cli.model.values import JsonStyle, Row, json_line


class JsonDecoder:
    def __init__(self, options: DecoderOptions) -> None:
        self._limits = options.limits

    def decode(self, payload: bytes, /) -> Row:
        try:
            return parse_json(payload_text(payload), self._limits)
        except ValueError as error:
            raise DataError(
                f"the payload is not valid JSON: {error}",
                "Try -d auto, or -d bytes to see the payload as it is.",
            ) from None

    def encode(self, row: Row, /) -> bytes:
        return json_line(row, JsonStyle())[:-1]


def parse_json(text: str, limits: Limits) -> Row:
    """One JSON value, or ValueError. orjson would round big integers and drop repeated keys."""
    try:
        value: Row = _PARSER.decode(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise ValueError(f"{cause[0].lower()}{cause[1:]} at character {error.pos + 1}") from None
    except RecursionError:
        raise limits.exceeded("depth", "the nesting of a JSON value") from None
    if text.count("[") + text.count("{") > limits.depth and _depth(value) > limits.depth:
        raise limits.exceeded("depth", "the nesting of a JSON value")
    return value


def _depth(value: Row) -> int:
    depth, level = 0, [value]
    while containers := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [
            item
            for container in containers
            for item in (container.values() if isinstance(container, dict) else container)
        ]
    return depth


def _object(pairs: list[tuple[str, Row]]) -> dict[str, Row]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key[:80]!r} appears twice in one object")
    return members


def _finite(spelling: str) -> float:
    number = float(spelling)
    if math.isinf(number):
        raise ValueError(f"the number {spelling[:40]} is too large for a double")
    return number


_PARSER = json.JSONDecoder(object_pairs_hook=_object, parse_float=_finite)
