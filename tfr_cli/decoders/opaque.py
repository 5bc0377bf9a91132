"""`bytes`: the payload as it is."""

from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.decoders.json_forms import as_bytes
from tfr_cli.model.values import Opaque, Row


class BytesDecoder:
    def __init__(self, options: DecoderOptions) -> None:
        pass

    def decode(self, payload: bytes, /) -> Opaque:
        return Opaque(payload)

    def encode(self, row: Row, /) -> bytes:
        return as_bytes(row)
