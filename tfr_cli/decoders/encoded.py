"""The form of values that are decoded only when it is known what they are to become."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tfr_cli.model.column_types import UseRows, or_use_rows, values_of
from tfr_cli.model.forms import BYTES, Form, Formed, presence
from tfr_cli.model.inference import Shape
from tfr_cli.model.schema import Schema
from tfr_cli.model.types import optional
from tfr_cli.model.values import Row
from tfr_cli.native.columns.column import Column
from tfr_cli.native.columns.forms import with_nulls, without_nulls
from tfr_cli.native.columns.payloads import lines_to_column
from tfr_cli.native.text.json_printing import Printing

if TYPE_CHECKING:
    from tfr_cli.decoders.base import ColumnDecoder


class Encoded(Form):
    """Bytes that `decoder` is known to take. `shape` is theirs, if it has been found."""

    def __init__(self, decoder: ColumnDecoder, shape: Shape | None = None) -> None:
        self.decoder, self._shape = decoder, shape

    def rows(self, column: Column) -> list[Row]:
        payloads = or_use_rows(without_nulls(column))
        stored: Callable[[Column], list[Any]] = values_of
        rows = iter(self.decoder.rows(payloads) or map(self.decoder.decode, stored(payloads)))
        return [next(rows) if is_there else None for is_there in presence(column)]

    def shape(self, column: Column) -> Shape:
        found = self._shape or self.decoder.shape(or_use_rows(without_nulls(column)))
        shape = Shape()
        shape.merge(or_use_rows(found))
        return shape

    def printable(self, column: Column, quote_ints: bool) -> tuple[Column, Printing]:
        def texts(payloads: Column) -> Column | None:
            lines = self.decoder.json_lines(payloads, quote_ints)
            return lines and lines_to_column(*lines, BYTES)

        return between_nulls(column, texts), Printing(is_json=True)

    def decoded(self, column: Column, schema: Schema, as_is: bool) -> Column:
        if column.null_count == column.length:
            return column
        nullable = optional(schema)
        return between_nulls(column, lambda each: self.decoder.column(each, nullable, as_is, False))

    def for_other_rows(self) -> Form:
        return type(self)(self.decoder)

    @property
    def is_plain(self) -> bool:
        return False

    def parts(self, column: Column) -> Formed:
        raise UseRows

    def payloads(self, column: Column) -> Column | None:
        return None


def between_nulls(column: Column, work: Callable[[Column], Column | None]) -> Column:
    """What `work` makes of the values that are not null, with the nulls back in their places."""
    return nulls_put_back(or_use_rows(work(or_use_rows(without_nulls(column)))), column)


def nulls_put_back(made: Column, like: Column) -> Column:
    if made.length == like.length:
        return made
    return or_use_rows(with_nulls(made.as_nullable(), like))
