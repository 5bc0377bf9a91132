"""`proto`: any protobuf message, by name with a descriptor and otherwise by field number."""

from __future__ import annotations

from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.decoders.fields import decode_fields
from tfr_cli.decoders.message_rows import encode_message, message_row
from tfr_cli.decoders.messages import chosen_class, parse
from tfr_cli.model.values import Row


class ProtoDecoder:
    def __init__(self, options: DecoderOptions) -> None:
        self._limits = options.limits
        self._kind = chosen_class(options)

    def decode(self, payload: bytes, /) -> dict[str, Row]:
        if self._kind is None:
            return decode_fields(payload, self._limits)
        return message_row(parse(self._kind, payload), self._limits, defaults=True)

    def encode(self, row: Row, /) -> bytes:
        return encode_message(self._kind, row)
