"""`json`: the payload as one JSON value."""

from __future__ import annotations

import json
import math
from collections import Counter
from typing import TYPE_CHECKING, Any

from tfr_cli.decoders.base import ColumnDecoder, DecoderOptions
from tfr_cli.decoders.utf8 import payload_text
from tfr_cli.errors import DataError
from tfr_cli.limits import Limits
from tfr_cli.model.values import JsonStyle, Row, json_line
from tfr_cli.native.text import json_values

if TYPE_CHECKING:
    from tfr_cli.model.forms import Formed
    from tfr_cli.model.inference import Shape
    from tfr_cli.model.schema import Schema
    from tfr_cli.native.columns.column import Column


class JsonDecoder(ColumnDecoder):
    has_blobs = False  # Whether {"base64": ...} stands for bytes.

    def __init__(self, options: DecoderOptions) -> None:
        self._limits, self._rules = options.limits, (options.limits.depth, self.has_blobs)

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

    def formed(self, payloads: Column) -> Formed | None:
        from tfr_cli.decoders.json_columns import JsonTexts
        from tfr_cli.model.forms import Formed

        shape = self.shape(payloads)
        return Formed(payloads, JsonTexts(self, shape)) if shape else None

    def shape(self, payloads: Column) -> Shape | None:
        from tfr_cli.model.inference import shape_of

        tally = json_values.tally_json(payloads, self._rules)
        return tally and shape_of(tally)

    def accepts(self, payloads: Column) -> bool:
        return json_values.tally_json(payloads, self._rules) is not None

    def rows(self, payloads: Column) -> list[Row] | None:
        import orjson

        from tfr_cli.model.column_types import values_of

        texts: list[Any] | None = values_of(payloads) if self.accepts(payloads) else None
        return texts and list(map(orjson.loads, texts))

    def column(
        self, payloads: Column, schema: Schema, as_is: bool, ignore_others: bool
    ) -> Column | None:
        from tfr_cli.model.column_types import column_type
        from tfr_cli.model.types import has_defaults

        type_ = column_type(schema)
        return type_ and json_values.json_to_column(
            payloads, self._rules, type_, as_is, has_defaults(schema), ignore_others
        )

    def json_lines(self, payloads: Column, quote_ints: bool) -> tuple[bytes, bytes] | None:
        return json_values.respell_json(payloads, self._rules, quote_ints)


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
