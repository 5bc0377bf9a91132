"""`tensor`: a TensorProto as its dtype, shape and nested values."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable
from typing import Any, NamedTuple

from tfr_cli.decoders.declarations import declared_dtypes, declared_messages
from tfr_cli.decoders.dtypes import BY_NAME, BY_NUMBER, STRING, Dtype
from tfr_cli.decoders.json_forms import as_bytes, as_int, as_str, misfit, within
from tfr_cli.decoders.messages import Message, has_unknown_fields, message_class, parse, wrong_type
from tfr_cli.decoders.proto_columns import ProtoColumns
from tfr_cli.decoders.shapes import lists_in, nested
from tfr_cli.errors import DataError
from tfr_cli.limits import Limits
from tfr_cli.model.values import Row
from tfr_cli.native.proto import decoder as core

_KEYS = frozenset({"dtype", "shape", "values"})
_RARE_KEYS = frozenset({"dim_names", "version_number"})
_HIGHEST_RANK = 254  # TensorFlow's own.


class PackedTensor(NamedTuple):
    """A tensor that is known to be sound, with its values still packed."""

    dtype: Dtype
    shape: list[int]
    content: bytes | list[bytes]
    extras: dict[str, Row]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def stored(self) -> int:
        """How many values the payload holds. The last of them, or zero, fills the rest."""
        return len(self.content) // (1 if isinstance(self.content, list) else self.dtype.width)

    def first(self, count: int) -> list[Any]:
        """The first `count` values, in row-major order."""
        count = min(count, self.size)
        if isinstance(self.content, list):
            values: list[Any] = self.content[:count] or [b""][:count]
        else:
            width = self.dtype.width
            values = self.dtype.unpack((self.content or bytes(width))[: count * width])
        return values + values[-1:] * (count - len(values))

    def row(self) -> dict[str, Row]:
        values = nested(self.first(self.size), self.shape)
        return {"dtype": self.dtype.name, "shape": self.shape, "values": values, **self.extras}


class TensorDecoder(ProtoColumns):
    layout = core.TENSOR

    def message_types(self) -> list[core.Fields]:
        return declared_messages(message_class("TensorProto"), defaults=False)

    def tensor_types(self) -> list[core.TensorType]:
        return declared_dtypes()

    def decode(self, payload: bytes, /) -> dict[str, Row]:
        tensor = parse_tensor(payload)
        check_limits([tensor], self._limits)
        return tensor.row()

    def encode(self, row: Row, /) -> bytes:
        return bytes(tensor_message(row).SerializeToString())


def parse_tensor(payload: bytes) -> PackedTensor:
    return read_tensor(parse(message_class("TensorProto"), payload))


def read_tensor(message: Message) -> PackedTensor:
    dtype = BY_NUMBER.get(message.dtype)
    if not message.dtype:
        raise _unsound("it has no dtype")
    if dtype is None:
        raise _unsound(f"its dtype, number {message.dtype}, is not one of numbers or strings")
    if has_unknown_fields(message):
        raise _unsound("it has fields that a tensor does not")
    dims = message.tensor_shape.dim
    shape = [dim.size for dim in dims]
    if message.tensor_shape.unknown_rank or min(shape, default=0) < 0:
        raise _unsound("its shape is not fully known")
    if len(shape) > _HIGHEST_RANK:
        raise _unsound(f"it has {len(shape):,} dimensions")
    extras: dict[str, Row] = {}
    if any(dim.name for dim in dims):
        extras["dim_names"] = [dim.name for dim in dims]
    if message.version_number:
        extras["version_number"] = message.version_number
    return PackedTensor(dtype, shape, _content(message, dtype, shape), extras)


def _content(message: Message, dtype: Dtype, shape: list[int]) -> bytes | list[bytes]:
    size = math.prod(shape)
    used = [field.name for field, _ in message.ListFields() if field.number > 3]
    if used == ["tensor_content"] and dtype is not STRING:
        content: bytes = message.tensor_content
        if len(content) != size * dtype.width:
            raise _unsound(f"{len(content):,} bytes do not make {dtype.name} of shape {shape}")
        return content
    if used not in ([], [dtype.field]):
        raise _unsound(f"its {dtype.name} values are in {' and '.join(used)}")
    typed = list(getattr(message, dtype.field))
    if len(typed) > size * dtype.parts or len(typed) % dtype.parts:
        raise _unsound(f"{len(typed):,} values do not make {dtype.name} of shape {shape}")
    try:
        return typed if dtype is STRING else dtype.content(typed)
    except struct.error:
        raise _unsound(f"it has a value that does not fit {dtype.name}") from None


def _unsound(cause: str) -> DataError:
    return wrong_type(message_class("TensorProto"), cause)


def check_limits(tensors: Iterable[PackedTensor], limits: Limits) -> None:
    """Refuse the tensors of one record if their rows would be too deep or too inflated."""
    unstored = 0
    for tensor in tensors:
        if len(tensor.shape) > limits.depth:
            raise limits.exceeded("depth", f"a tensor of {len(tensor.shape)} dimensions")
        filler = tensor.content[-1] if tensor.dtype is STRING and tensor.content else b""
        assert isinstance(filler, bytes)
        unstored += (tensor.size - tensor.stored) * (1 + len(filler) // 16)
        unstored += max(0, lists_in(tensor.shape) - tensor.size * 4 - 1)
        if unstored > limits.expansion:
            raise limits.exceeded("expansion", f"filling a tensor of shape {tensor.shape}")


def is_tensor_row(row: Row) -> bool:
    return isinstance(row, dict) and _KEYS <= row.keys() <= _KEYS | _RARE_KEYS


def tensor_message(row: Any) -> Message:
    """The TensorProto for a row, laid out as `tf.io.serialize_tensor` does."""
    if not is_tensor_row(row):
        raise misfit('an object with the keys "dtype", "shape" and "values"', row)
    dtype = BY_NAME.get(as_str(row["dtype"]))
    if dtype is None:
        raise misfit(f"a dtype ({', '.join(BY_NAME)})", row["dtype"])
    if not isinstance(row["shape"], list):
        raise misfit("a list for the shape", row["shape"])
    shape = [as_int(length, 63, signed=False) for length in row["shape"]]
    names = row.get("dim_names") or [""] * len(shape)
    if not isinstance(names, list) or len(names) != len(shape):
        raise misfit("a name for each dimension", names)
    dims = [{"size": size, "name": as_str(name)} for size, name in zip(shape, names, strict=True)]
    message = message_class("TensorProto")(
        dtype=dtype.number,
        tensor_shape={"dim": dims},
        version_number=as_int(row.get("version_number") or 0, 32),
    )
    try:
        values = _flattened(row["values"], [*shape, 2] if dtype.parts == 2 else shape)
        if dtype is STRING:
            message.string_val.extend(map(as_bytes, values))
        else:
            message.tensor_content = dtype.pack(values)
    except DataError as error:
        raise within("values", error) from None
    return message


def _flattened(values: Any, shape: list[int]) -> list[Row]:
    level = [values]
    for length in shape:
        for item in level:
            if not isinstance(item, list) or len(item) != length:
                raise misfit(f"a list of {length:,} for shape {shape}", item)
        level = [inner for item in level for inner in item]
    return level
