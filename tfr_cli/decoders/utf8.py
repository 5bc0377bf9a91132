"""`utf-8`: the payload as one string."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tfr_cli.decoders.base import ColumnDecoder, DecoderOptions
from tfr_cli.decoders.json_forms import as_str
from tfr_cli.errors import DataError
from tfr_cli.model.values import Row

if TYPE_CHECKING:
    from tfr_cli.model.forms import Formed
    from tfr_cli.native.columns.column import Column


class Utf8Decoder(ColumnDecoder):
    def __init__(self, options: DecoderOptions) -> None:
        pass

    def decode(self, payload: bytes, /) -> str:
        return payload_text(payload)

    def encode(self, row: Row, /) -> bytes:
        return as_str(row).encode()

    def accepts(self, payloads: Column) -> bool:
        from tfr_cli.native.columns.forms import is_text

        return bool(is_text(payloads))

    def formed(self, payloads: Column) -> Formed | None:
        from tfr_cli.model.forms import PLAIN, Formed

        return Formed(_as_text(payloads), PLAIN) if self.accepts(payloads) else None

    def json_lines(self, payloads: Column, quote_ints: bool) -> tuple[bytes, bytes] | None:
        from tfr_cli.native.text.writers import columns_to_json

        return columns_to_json(_as_text(payloads), quote_ints) if self.accepts(payloads) else None


def _as_text(payloads: Column) -> Column:
    return payloads._replace(type=payloads.type._replace(kind="string"))


def payload_text(payload: bytes) -> str:
    try:
        return str(payload, "utf-8")
    except UnicodeDecodeError as error:
        raise DataError(
            f"the payload is not UTF-8: byte {error.start} is 0x{payload[error.start]:02x}",
            "Try -d auto, or -d bytes to see the payload as it is.",
        ) from None
