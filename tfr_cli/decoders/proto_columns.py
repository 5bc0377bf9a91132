"""The fast paths that every decoder of protobuf messages has, through one decoder in the core."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from tfr_cli.decoders.base import ColumnDecoder, DecoderOptions
from tfr_cli.decoders.example import ROW_TYPES
from tfr_cli.native.proto import decoder as core

if TYPE_CHECKING:
    from tfr_cli.model.inference import Shape
    from tfr_cli.model.schema import Schema
    from tfr_cli.model.values import Row
    from tfr_cli.native.columns.column import Column

_LARGEST_LIMIT = 2**63 - 1


class ProtoColumns(ColumnDecoder):
    """A subclass states its layout and its types. Its own `decode` defines the results."""

    layout = core.MESSAGE

    def __init__(self, options: DecoderOptions) -> None:
        self._limits = options.limits

    def message_types(self) -> list[core.Fields]:
        """The payloads' own type comes first. Undeclared fields are named by their numbers."""
        return [[]]

    def tensor_types(self) -> Sequence[core.TensorType]:
        return []

    @cached_property
    def _program(self) -> object:
        limits = (min(n, _LARGEST_LIMIT) for n in (self._limits.depth, self._limits.expansion))
        return core.proto_program(self.layout, self.message_types(), self.tensor_types(), *limits)

    def accepts(self, payloads: Column) -> bool:
        return bool(core.check_protos(self._program, payloads))

    def rows(self, payloads: Column) -> list[Row] | None:
        return core.protos_to_rows(self._program, payloads, ROW_TYPES)

    def json_lines(self, payloads: Column, quote_ints: bool) -> tuple[bytes, bytes] | None:
        return core.protos_to_json(self._program, payloads, quote_ints)

    def shape(self, payloads: Column) -> Shape | None:
        from tfr_cli.model.inference import shape_of

        tally = core.tally_protos(self._program, payloads, ROW_TYPES)
        return tally and shape_of(tally)

    def column(
        self, payloads: Column, schema: Schema, as_is: bool, ignore_others: bool
    ) -> Column | None:
        from tfr_cli.model.column_types import column_type
        from tfr_cli.model.types import has_defaults

        if not (type_ := column_type(schema)):
            return None
        how = (as_is, has_defaults(schema), ignore_others)
        return core.protos_to_column(self._program, payloads, type_, *how)
