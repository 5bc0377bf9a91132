"""The core's protobuf decoder: how it is told of message types, and what it makes of payloads.

`payloads` is a column of bytes. The decoders in Python define every result, and each function
here gives None unless they would take every payload.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tfr_cli.native import fast_path

if TYPE_CHECKING:
    from tfr_cli.native.columns.column import Column, ColumnType
    from tfr_cli.native.example.views import RowTypes
    from tfr_cli.native.text.json_lines import Tally

MESSAGE, EVENT, TENSOR, RANKING_LIST = range(4)  # How a message is laid out as a row.
IF_PRESENT, ALWAYS, UNLESS_ZERO = range(3)  # When a row has a field.


class Field(NamedTuple):
    number: int
    name: str
    type: int  # As descriptor.proto numbers it.
    shown: int
    is_repeated: bool
    is_map: bool
    oneof: int  # Its place among its message's oneofs, or -1.
    message: int  # Its type's place among the messages, or -1.
    symbols: Sequence[tuple[int, str]]  # Of an enum.
    is_closed: bool  # A number that the enum lacks is an unknown field.
    may_be_bytes: bool  # A string that is not UTF-8 is bytes, and no error.


class TensorType(NamedTuple):
    symbol: str  # In the enum DataType. The rest is as in `decoders.dtypes.Dtype`.
    name: str
    field: str
    code: str
    width: int
    parts: int


# A message's fields in order of number. None for a type that only the rows can read.
Fields = Sequence[Field] | None


@fast_path
def proto_program(
    layout: int, messages: list[Fields], dtypes: Sequence[TensorType], depth: int, expansion: int
) -> object | None:
    """What the other functions take. The first message is that of the payloads."""
    return None


@fast_path
def check_protos(program: object, payloads: Column) -> bool | None:
    return None


@fast_path
def protos_to_json(
    program: object, payloads: Column, quote_ints: bool
) -> tuple[bytes, bytes] | None:
    """The lines, and their bounds as uint64."""
    return None


@fast_path
def protos_to_rows(program: object, payloads: Column, types: RowTypes | None) -> list[Any] | None:
    """Without `types`, features are plain lists, and each float32 is widened exactly."""
    return None


@fast_path
def tally_protos(program: object, payloads: Column, types: RowTypes) -> Tally | None:
    return None


@fast_path
def protos_to_column(
    program: object,
    payloads: Column,
    type_: ColumnType,
    as_is: bool,
    has_defaults: bool,
    ignore_others: bool,
) -> Column | None:
    """`Latitude` in text/typed.h explains the flags."""
    return None
