"""`proto`: any protobuf message, by name with a descriptor and otherwise by field number."""

from __future__ import annotations

from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.decoders.declarations import declared_messages
from tfr_cli.decoders.fields import decode_fields
from tfr_cli.decoders.message_rows import encode_message, message_row
from tfr_cli.decoders.messages import chosen_class, parse
from tfr_cli.decoders.proto_columns import ProtoColumns
from tfr_cli.model.values import Row
from tfr_cli.native.proto import decoder as core


class ProtoDecoder(ProtoColumns):
    def __init__(self, options: DecoderOptions) -> None:
        super().__init__(options)
        self._kind = chosen_class(options)

    def message_types(self) -> list[core.Fields]:
        if self._kind is None:
            return super().message_types()
        return declared_messages(self._kind, defaults=True)

    def decode(self, payload: bytes, /) -> dict[str, Row]:
        if self._kind is None:
            return decode_fields(payload, self._limits)
        return message_row(parse(self._kind, payload), self._limits, defaults=True)

    def encode(self, row: Row, /) -> bytes:
        return encode_message(self._kind, row)
