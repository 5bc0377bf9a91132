"""A descriptor's types, as the core's decoder is told of them."""

from __future__ import annotations

from functools import cache
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from tfr_cli.decoders.dtypes import DTYPES
from tfr_cli.decoders.messages import MessageClass, is_map, is_repeated, key_of, message_class
from tfr_cli.native.proto import decoder as core


def declared_messages(kind: MessageClass, defaults: bool) -> list[core.Fields]:
    """`kind`, and then every type inside it. `defaults` is as for `message_row`."""
    types, places = [kind.DESCRIPTOR], {kind.DESCRIPTOR: 0}

    def place_of(inner: Any) -> int:
        if inner is not None and inner not in places:
            places[inner] = len(types)
            types.append(inner)
        return places.get(inner, -1)

    def declared(message: Any, field: Any) -> core.Field:
        enum, oneof = field.enum_type, field.containing_oneof
        is_string = field.type == FieldDescriptor.TYPE_STRING
        return core.Field(
            field.number,
            key_of(field),
            field.type,
            _when_shown(message, field, defaults),
            is_repeated(field),
            is_map(field),
            list(message.oneofs).index(oneof) if oneof and len(oneof.fields) > 1 else -1,
            place_of(field.message_type),
            _symbols(enum) if enum else [],
            is_closed=bool(enum and enum.is_closed),
            may_be_bytes=is_string and not field.is_extension and _is_proto2(message.file),
        )

    messages: list[core.Fields] = []
    for message in types:  # It grows meanwhile.
        fields = [*message.fields, *message.file.pool.FindAllExtensions(message)]
        is_set = message.GetOptions().message_set_wire_format
        messages.append(None if is_set else sorted(declared(message, field) for field in fields))
    return messages


def _when_shown(message: Any, field: Any, defaults: bool) -> int:
    if message.GetOptions().map_entry:
        return core.ALWAYS
    if field.has_presence or field.is_extension:
        return core.IF_PRESENT
    return core.ALWAYS if defaults else core.UNLESS_ZERO


def _symbols(enum: Any) -> list[tuple[int, str]]:
    """Where a number has several names, a look-up says which of them rows show."""
    return [(value.number, enum.values_by_number[value.number].name) for value in enum.values]


@cache
def _is_proto2(file: Any) -> bool:
    return FileDescriptorProto.FromString(file.serialized_pb).syntax in ("", "proto2")


def declared_dtypes() -> list[core.TensorType]:
    field = message_class("TensorProto").DESCRIPTOR.fields_by_name["dtype"]
    symbols = field.enum_type.values_by_number
    return [
        core.TensorType(
            symbols[one.number].name, one.name, one.field, one.code, one.width, one.parts
        )
        for one in DTYPES
    ]
