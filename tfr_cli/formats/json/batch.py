"""Records as lines of JSON, which are parsed only as far as their use needs."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Self

from tfr_cli.errors import Problem
from tfr_cli.formats.base import ReadOptions
from tfr_cli.formats.batch import LineBatch, PackedBatch, Places, RowBatch, UntypedBatch
from tfr_cli.formats.json import parsing
from tfr_cli.model.schema import Schema
from tfr_cli.model.values import JsonStyle, Opaque, Row, json_line
from tfr_cli.native.text.json_lines import Tally, check_json_lines, json_lines_to_columns
from tfr_cli.storage.base import Buffer

if TYPE_CHECKING:
    from tfr_cli.formats.column_batch import ColumnBatch
    from tfr_cli.model.forms import Formed
    from tfr_cli.model.inference import Shape


class JsonBatch(UntypedBatch, PackedBatch):
    """Lines that are known to be sound, stripped, and with a line feed each."""

    options: ReadOptions
    tally: Tally | None = None  # If the core has found that they are all plain.

    @classmethod
    def of(cls, texts: Sequence[bytes], places: Places, options: ReadOptions) -> Self:
        lines = [text.strip() + b"\n" for text in texts]
        offsets = array("Q", accumulate(map(len, lines), initial=0))
        batch = cls(b"".join(lines), len(lines), places, offsets)
        batch.options = options
        return batch

    def repacked(
        self, data: Buffer, count: int, places: Places, offsets: Sequence[int] | None = None
    ) -> Self:
        other = super().repacked(data, count, places, offsets)
        other.tally = None
        return other

    def find_offsets(self) -> Sequence[int]:
        return LineBatch(self.data, self.count, self.places).find_offsets()

    def stored_bounds(self) -> tuple[array[int], int]:
        return array("Q", self.offsets()), 1

    def _plain_tally(self) -> Tally | None:
        if self.tally:
            return self.tally
        checked = check_json_lines(self.data, 0, self.options.limits.depth)
        return checked[-1] if checked else None

    def _texts(self) -> list[bytes]:
        return bytes(self.data).split(b"\n")[:-1]

    def _rows(self, texts: list[bytes], is_plain: bool, blob: type[bytes] = Opaque) -> list[Row]:
        import orjson

        options = self.options
        if is_plain:
            rows = list(map(orjson.loads, texts))
        else:
            rows = parsing.quick_rows(texts, options.limits.depth) or [
                parsing.careful_row(text, options, lambda: "a line") for text in texts
            ]
        pairs = zip(rows, texts, strict=True)
        return [
            parsing.with_bytes(row, blob) if b'"base64"' in text else row for row, text in pairs
        ]

    def decode(self, exact: bool = False) -> Iterator[RowBatch | Problem]:
        texts, is_plain = self._texts(), bool(self._plain_tally())
        rows = self._rows(texts, is_plain, bytes if exact else Opaque)
        decimals = self.options.decimals
        if decimals:
            from tfr_cli.formats.json.decimals import with_decimals

            rows = [with_decimals(*pair, decimals) for pair in zip(rows, texts, strict=True)]
        if not is_plain:
            losses = parsing.double_losses(texts, self.places)
            yield from (loss for loss in losses if loss.topic not in decimals)
        yield RowBatch(rows, self.places, self.size)

    def check(self) -> Iterator[Problem]:
        return iter(())

    def json_lines(self, style: JsonStyle) -> Iterator[LineBatch | Problem]:
        """The lines as they are, unless they are to have another style or are not strict JSON."""
        if style != JsonStyle():
            yield from super().json_lines(style)
        elif self._plain_tally():
            yield LineBatch(self.data, self.count, self.places, self._offsets)
        else:
            yield LineBatch.of(list(map(self._strict_line, self._texts())), self.places)

    def _strict_line(self, text: bytes) -> bytes:
        if parsing.has_bare_specials(text):
            return json_line(self._rows([text], is_plain=False)[0], JsonStyle())
        return text + b"\n"

    def formed(self) -> Formed | None:
        from tfr_cli.formats.json.line_values import formed_lines

        if self.options.decimals or not self._plain_tally():
            return None
        return formed_lines(self.data, array("Q", self.offsets()), self.options.limits)

    def shape(self) -> Shape | None:
        from tfr_cli.model.inference import shape_of

        return shape_of(tally) if (tally := self._plain_tally()) else None

    def _columns(self, schema: Schema, as_is: bool, ignore_others: bool) -> ColumnBatch | None:
        from tfr_cli.formats.column_batch import ColumnBatch
        from tfr_cli.formats.text_columns import TextTable

        if not (wanted := TextTable.of(schema)):
            return None
        depth = self.options.limits.depth
        table = json_lines_to_columns(
            self.data, wanted.type, as_is, wanted.has_defaults, ignore_others, depth
        )
        return table and ColumnBatch(table, self.places, self.size, schema)
