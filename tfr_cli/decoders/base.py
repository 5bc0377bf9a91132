"""The decoder protocol, which is public: other packages implement it too."""

from typing import Any, NamedTuple, Protocol

from tfr_cli.limits import Limits


class DecoderOptions(NamedTuple):
    """What a decoder's class is called with."""

    limits: Limits = Limits()
    descriptor: str | None = None  # The path of a FileDescriptorSet, for `proto`.
    message: str | None = None
    unsafe_pickle: bool = False


class Decoder(Protocol):
    """Says what a TFRecord payload is. One instance serves several threads."""

    def decode(self, payload: bytes, /) -> Any:
        """The payload as plain data. Raises DataError or ValueError if it is not of this type."""


class Encoder(Protocol):
    """A decoder that can also make payloads, and so serve `--encoder`."""

    def encode(self, row: Any, /) -> bytes:
        """The payload for `row`. Raises DataError or ValueError if the row does not fit."""
