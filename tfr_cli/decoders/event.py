"""`event`: a TensorBoard Event, with a summary's tag and value brought to the top."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.decoders.declarations import declared_dtypes, declared_messages
from tfr_cli.decoders.dtypes import STRING
from tfr_cli.decoders.fields import is_field_number
from tfr_cli.decoders.json_forms import misfit
from tfr_cli.decoders.message_rows import encode_message, message_row
from tfr_cli.decoders.messages import Message, message_class, parse, wrong_type
from tfr_cli.decoders.proto_columns import ProtoColumns
from tfr_cli.decoders.tensor import (
    PackedTensor,
    check_limits,
    is_tensor_row,
    read_tensor,
    tensor_message,
)
from tfr_cli.errors import DataError
from tfr_cli.model.values import Row
from tfr_cli.native.proto import decoder as core


class EventDecoder(ProtoColumns):
    layout = core.EVENT

    def __init__(self, options: DecoderOptions) -> None:
        super().__init__(options)
        self._event = message_class("Event")
        names = message_class("Summary.Value").DESCRIPTOR.fields_by_name
        self._value_keys = frozenset({"value", "dtype", *names})

    def message_types(self) -> list[core.Fields]:
        return declared_messages(self._event, defaults=False)

    def tensor_types(self) -> list[core.TensorType]:
        return declared_dtypes()

    def decode(self, payload: bytes, /) -> dict[str, Any]:
        event = parse(self._event, payload)
        if payload and not event.ListFields():
            raise wrong_type(self._event, "it has none of an event's fields")
        row: dict[str, Any] = {"step": 0, "wall_time": 0.0}
        row |= message_row(event, self._limits, defaults=False)
        if row.get("summary", {}).keys() != {"value"}:
            return row
        tensors = [_sound_tensor(value) for value in event.summary.value]
        check_limits(filter(None, tensors), self._limits)
        values = list(map(_value_row, row.pop("summary")["value"], tensors))
        # At the top, a value's unknown fields would pass for the event's.
        if len(values) == 1 and not any(map(is_field_number, values[0])):
            return row | values[0]
        return row | {"values": values}

    def encode(self, row: Row, /) -> bytes:
        if not isinstance(row, dict):
            raise misfit("an object for an event", row)
        event = {key: item for key, item in row.items() if item is not None}
        lone = {key: event.pop(key) for key in self._value_keys & event.keys()}
        values = event.pop("values", [])
        if not isinstance(values, list) or not all(isinstance(value, dict) for value in values):
            raise misfit('a list of objects for "values"', values)
        if lone or values:
            if "summary" in event:
                raise misfit('either "summary" or a tag and value', row)
            values = [lone, *values] if lone else values
            event["summary"] = {"value": list(map(self._value_fields, values))}
        return encode_message(self._event, event)

    def _value_fields(self, row: dict[str, Any]) -> dict[str, Any]:
        """The inverse of `_value_row`."""
        fields = {key: item for key, item in row.items() if item is not None}
        if "value" in fields and fields.keys().isdisjoint({"tensor", "simple_value"}):
            if dtype := fields.pop("dtype", None):
                fields["tensor"] = {"dtype": dtype, "shape": [], "values": fields.pop("value")}
            else:
                fields["simple_value"] = fields.pop("value")
        if is_tensor_row(fields.get("tensor")):
            tensor = tensor_message(fields["tensor"])
            fields["tensor"] = message_row(tensor, self._limits, defaults=False)
        return fields


def _sound_tensor(value: Message) -> PackedTensor | None:
    """The value's tensor. One that cannot be read is left as the message that it is."""
    if value.HasField("tensor"):
        with suppress(DataError):
            return read_tensor(value.tensor)
    return None


def _value_row(fields: dict[str, Any], tensor: PackedTensor | None) -> dict[str, Any]:
    row: dict[str, Any] = {"tag": fields.pop("tag", "")}
    if "simple_value" in fields:
        row["value"] = fields.pop("simple_value")
    elif tensor and (tensor.shape or tensor.extras or tensor.dtype is STRING):
        fields["tensor"] = tensor.row()
    elif tensor:
        del fields["tensor"]
        row.update(value=tensor.first(1)[0], dtype=tensor.dtype.name)
    return row | fields
