"""`utf-8`: the payload as one string."""

from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.decoders.json_forms import as_str
from tfr_cli.errors import DataError
from tfr_cli.model.values import Row


class Utf8Decoder:
    def __init__(self, options: DecoderOptions) -> None:
        pass

    def decode(self, payload: bytes, /) -> str:
        return payload_text(payload)

    def encode(self, row: Row, /) -> bytes:
        return as_str(row).encode()


def payload_text(payload: bytes) -> str:
    try:
        return str(payload, "utf-8")
    except UnicodeDecodeError as error:
        raise DataError(
            f"the payload is not UTF-8: byte {error.start} is 0x{payload[error.start]:02x}",
            "Try -d auto, or -d bytes to see the payload as it is.",
        ) from None
