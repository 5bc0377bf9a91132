"""The decoder protocol, which is public: other packages implement it too."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from tfr_cli.limits import Limits

if TYPE_CHECKING:
    from tfr_cli.model.forms import Formed
    from tfr_cli.model.inference import Shape
    from tfr_cli.model.schema import Schema
    from tfr_cli.model.values import Row
    from tfr_cli.native.columns.column import Column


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


class ColumnDecoder:
    """The fast paths of a built-in decoder. They serve whole payloads and `--decode` alike.

    `payloads` is a column of bytes with no null. Each method gives None unless `decode` would take
    every payload, and the rows then do the work.
    """

    def decode(self, payload: bytes, /) -> Any:
        raise NotImplementedError

    def formed(self, payloads: Column) -> Formed | None:
        """The decoded values, for `--decode` and `--explode`. By default they stay as they are,
        and the methods below serve them when they are needed."""
        from tfr_cli.decoders.encoded import Encoded
        from tfr_cli.model.forms import Formed

        shape = self.shape(payloads)
        return Formed(payloads, Encoded(self, shape)) if shape else None

    def shape(self, payloads: Column) -> Shape | None:
        """What `Shape.add` would find in the decoded values."""
        return None

    def accepts(self, payloads: Column) -> bool:
        """Whether `decode` would surely take them all."""
        return self.shape(payloads) is not None

    def rows(self, payloads: Column) -> list[Row] | None:
        """What `decode` gives for each. They weigh no more than a few times their bytes."""
        return None

    def column(
        self, payloads: Column, schema: Schema, as_is: bool, ignore_others: bool
    ) -> Column | None:
        """The decoded values as `conformer(schema)` would make them, without a warning.

        With `as_is` they must also print as before: see `Batch.own_columns`. With
        `ignore_others`, the outermost fields that `schema` lacks are left out.
        """
        return None

    def json_lines(self, payloads: Column, quote_ints: bool) -> tuple[bytes, bytes] | None:
        """Each decoded value as `json_line` writes it, and the lines' bounds as uint64."""
        return None
