"""A message of known type as a row, and back. Fields that the type lacks go by their numbers."""

from __future__ import annotations

from functools import cache
from typing import Any

from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message import DecodeError, EncodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from tfr_cli.decoders import wire
from tfr_cli.decoders.fields import decode_fields, encode_fields, is_field_number
from tfr_cli.decoders.json_forms import as_bool, as_bytes, as_float, as_int, as_str, misfit, within
from tfr_cli.decoders.messages import Message, MessageClass, is_map, is_repeated, key_of
from tfr_cli.errors import DataError, did_you_mean
from tfr_cli.limits import Limits
from tfr_cli.model.values import Row
from tfr_cli.native.floats import shortest
from tfr_cli.native.varints import varint

_INTEGERS = {
    Field.CPPTYPE_INT32: (32, True),
    Field.CPPTYPE_INT64: (64, True),
    Field.CPPTYPE_UINT32: (32, False),
    Field.CPPTYPE_UINT64: (64, False),
}


def message_row(message: Message, limits: Limits, defaults: bool, depth: int = 1) -> dict[str, Row]:
    """With `defaults`, a field that cannot tell zero from unset is shown even when it is zero."""
    if depth > limits.depth:
        raise limits.exceeded("depth", "the nesting of a message")

    def item(field: Any, value: Any) -> Any:
        if field.message_type is not None:
            return message_row(value, limits, defaults, depth + 1)
        if field.enum_type is not None and value in field.enum_type.values_by_number:
            return field.enum_type.values_by_number[value].name
        return shortest(value) if field.type == Field.TYPE_FLOAT else value

    present = dict(message.ListFields())
    if defaults and (absent := _always_shown(message.DESCRIPTOR) - present.keys()):
        present.update((field, getattr(message, field.name)) for field in absent)
    row: dict[str, Row] = {}
    for field in sorted(present, key=lambda field: field.number):
        name, value = key_of(field), present[field]
        if is_map(field):
            entry = field.message_type.fields_by_name["value"]
            row[name] = {_map_key(key): item(entry, value[key]) for key in sorted(value, key=_rank)}
        elif is_repeated(field):
            row[name] = [item(field, each) for each in value]
        else:
            row[name] = item(field, value)
    if unknown := UnknownFieldSet(message):
        row.update(decode_fields(_unknown_bytes(unknown), limits))
    return row


@cache
def _always_shown(descriptor: Any) -> frozenset[Any]:
    return frozenset(field for field in descriptor.fields if not field.has_presence)


def _rank(key: Any) -> Any:
    return key.encode() if isinstance(key, str) else key


def _map_key(key: Any) -> str:
    if isinstance(key, bytes):  # proto2 lets a string hold anything.
        return key.decode(errors="surrogateescape")
    return key if isinstance(key, str) else str(key).lower()


def _unknown_bytes(fields: Any) -> bytes:
    parts = []
    for field in fields:
        data = field.data
        if field.wire_type == wire.VARINT:
            data = varint(data)
        elif field.wire_type == wire.GROUP:
            data = _unknown_bytes(data)
        elif field.wire_type != wire.DELIMITED:
            data = data.to_bytes(4 if field.wire_type == wire.FIXED32 else 8, "little")
        parts.append(wire.field_bytes(field.field_number, field.wire_type, data))
    return b"".join(parts)


def encode_message(kind: MessageClass, row: Row) -> bytes:
    message = kind()
    try:
        _fill(message, row)
        return bytes(message.SerializeToString(deterministic=True))
    except (EncodeError, DecodeError, RecursionError) as error:
        raise DataError(
            f"the record is not a whole {kind.DESCRIPTOR.full_name}: {error}",
            "Give it every field that the message requires, in the form that `tfr cat` prints.",
        ) from None


def _fill(message: Message, row: Row) -> None:
    if not isinstance(row, dict):
        raise misfit(f"an object for {message.DESCRIPTOR.full_name}", row)
    message.SetInParent()
    for name, value in row.items():
        field = None if is_field_number(name) else _field_named(message.DESCRIPTOR, name)
        try:
            if field is None:
                message.MergeFromString(encode_fields({name: value}))
            elif value is not None:
                _set(message, field, value)
        except DataError as error:
            raise within(name, error) from None


@cache
def _field_named(descriptor: Any, name: str) -> Any:
    extensions = descriptor.file.pool.FindAllExtensions(descriptor)
    fields = {key_of(field): field for field in extensions}
    fields.update(descriptor.fields_by_name)
    if name in fields:
        return fields[name]
    raise DataError(
        f"{descriptor.full_name} has no field '{name}'",
        did_you_mean(name, fields) or "Leave it out with --drop, or use --rename.",
    )


def _set(message: Message, field: Any, value: Row) -> None:
    if field.containing_oneof and (other := message.WhichOneof(field.containing_oneof.name)):
        raise DataError(f"it cannot be set together with '{other}'", "Keep one of the two.")
    if field.message_type is None and not is_repeated(field):
        if field.is_extension:
            message.Extensions[field] = _scalar(field, value)
        else:
            setattr(message, field.name, _scalar(field, value))
        return
    target = message.Extensions[field] if field.is_extension else getattr(message, field.name)
    if is_map(field):
        _fill_map(target, field.message_type.fields_by_name, value)
    elif not is_repeated(field):
        _fill(target, value)
    else:
        for item in value if isinstance(value, list) else [value]:
            if field.message_type is None:
                target.append(_scalar(field, item))
            else:
                _fill(target.add(), item)


def _fill_map(target: Any, entry: Any, row: Row) -> None:
    if not isinstance(row, dict):
        raise misfit("an object", row)
    truths = {"true": True, "false": False} if entry["key"].type == Field.TYPE_BOOL else {}
    for spelling, value in row.items():
        key = _scalar(entry["key"], truths.get(spelling, spelling))
        if entry["value"].message_type is None:
            target[key] = _scalar(entry["value"], value)
        else:
            _fill(target[key], value)


def _scalar(field: Any, value: Row) -> Any:
    if isinstance(value, list) and len(value) == 1:  # An Example's feature.
        [value] = value
    if field.cpp_type in _INTEGERS:
        return as_int(value, *_INTEGERS[field.cpp_type])
    if field.type in (Field.TYPE_FLOAT, Field.TYPE_DOUBLE):
        return as_float(value, 32 if field.type == Field.TYPE_FLOAT else 64)
    if field.type == Field.TYPE_BOOL:
        return as_bool(value)
    if field.type == Field.TYPE_ENUM:
        return _enum_number(field.enum_type, value)
    return as_str(value) if field.type == Field.TYPE_STRING else as_bytes(value)


def _enum_number(enum: Any, value: Row) -> int:
    name = as_str(value) if isinstance(value, str | bytes) else ""
    if name in enum.values_by_name:
        return int(enum.values_by_name[name].number)
    if not name.isidentifier():
        number = as_int(value, 32)
        if number in enum.values_by_number or not enum.is_closed:
            return number
    raise misfit(f"one of {', '.join(list(enum.values_by_name)[:12])}", value)
