"""Plain JSON lines as a column with a form."""

from __future__ import annotations

from array import array
from typing import Any

from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.decoders.json_columns import JsonTexts
from tfr_cli.decoders.json_text import JsonDecoder
from tfr_cli.formats.json.parsing import with_bytes
from tfr_cli.limits import Limits
from tfr_cli.model.column_types import column_type
from tfr_cli.model.forms import Formed
from tfr_cli.model.values import Row
from tfr_cli.native.columns.column import Column
from tfr_cli.native.columns.payloads import lines_to_column
from tfr_cli.storage.base import Buffer


class _LineValues(JsonDecoder):
    has_blobs = True

    def rows(self, payloads: Column) -> list[Row] | None:
        rows: Any = super().rows(payloads)
        return list(map(with_bytes, rows)) if b'"base64"' in (payloads.values or b"") else rows


def formed_lines(data: Buffer, bounds: array[int], limits: Limits) -> Formed | None:
    texts = (type_ := column_type("bytes")) and lines_to_column(data, bounds.tobytes(), type_)
    return texts and Formed(texts, JsonTexts(_LineValues(DecoderOptions(limits))))
