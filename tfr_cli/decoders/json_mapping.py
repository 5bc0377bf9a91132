"""Protobuf's own JSON mapping, with the library's lossy corners closed."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

import orjson
from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message import DecodeError, EncodeError

from tfr_cli.decoders.messages import MessageClass, has_unknown_fields, is_map, is_repeated, parse
from tfr_cli.errors import DataError

_BASE64 = re.compile(r"[A-Za-z0-9+/_-]*={0,2}")
_LARGEST_FLOAT32 = 3.4028234663852886e38
_ROUNDS_TO_INFINITY = 2.0**128 - 2.0**103
_WIDE_INTEGERS = (Field.CPPTYPE_INT64, Field.CPPTYPE_UINT64)


def to_json_line(kind: MessageClass, payload: bytes) -> bytes:
    message = parse(kind, payload)
    hint = "Use --to jsonl, where -d proto shows every field."
    if has_unknown_fields(message):
        raise DataError(
            f"the payload has fields that {kind.DESCRIPTOR.full_name} lacks, and proto-json has "
            "no place for them",
            hint,
        )
    try:
        mapped = json_format.MessageToDict(message, descriptor_pool=kind.DESCRIPTOR.file.pool)
        return orjson.dumps(mapped, option=orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE)
    except (json_format.Error, DecodeError, ValueError, TypeError) as error:
        raise DataError(f"the payload has no form in proto-json: {error}", hint) from None


def from_json(kind: MessageClass, value: Any) -> bytes:
    """The payload for parsed JSON, which may be changed. Raises ValueError."""
    message = kind()
    try:
        _vet(kind.DESCRIPTOR, value)
        json_format.ParseDict(value, message, descriptor_pool=kind.DESCRIPTOR.file.pool)
        return bytes(message.SerializeToString(deterministic=True))
    except (json_format.Error, EncodeError, TypeError, OverflowError, RecursionError) as error:
        cause = re.sub(r"^(Failed to parse \w+ field: )+", "", str(error).partition("\n")[0])
        raise ValueError(cause[:1].lower() + cause[1:300].rstrip(".")) from None


@cache
def fields_by_key(descriptor: Any) -> dict[str, Any]:
    return {key: field for field in descriptor.fields for key in (field.name, field.json_name)}


def _vet(descriptor: Any, value: Any) -> None:
    """Refuse what the library would silently change, and mend what it would wrongly refuse."""
    if descriptor.file.package == "google.protobuf":  # These have mappings of their own.
        return
    if not isinstance(value, dict):
        raise ValueError(f"a {descriptor.name} must be an object")
    fields = fields_by_key(descriptor)
    for key, item in value.items():
        if (field := fields.get(key)) is None or item is None:
            continue
        if is_map(field):
            entry = field.message_type.fields_by_name["value"]
            if isinstance(item, dict):
                value[key] = {name: _vetted(entry, each) for name, each in item.items()}
        elif isinstance(item, list) and is_repeated(field):
            value[key] = [_vetted(field, each) for each in item]
        else:
            value[key] = _vetted(field, item)


def _vetted(field: Any, value: Any) -> Any:
    if field.message_type is not None:
        _vet(field.message_type, value)
    elif field.type == Field.TYPE_BYTES:
        if not isinstance(value, str) or not _BASE64.fullmatch(value):
            raise ValueError(f"{value!r:.40} is not base64")
    elif isinstance(value, bool) and field.type != Field.TYPE_BOOL:
        raise ValueError(f"{field.full_name} cannot be true or false")
    elif field.type == Field.TYPE_FLOAT and isinstance(value, int | float | str):
        number = float(value)
        if abs(number) >= _ROUNDS_TO_INFINITY and value not in ("Infinity", "-Infinity"):
            raise ValueError(f"{value!r:.40} does not fit a float32")
        if _LARGEST_FLOAT32 < abs(number) < _ROUNDS_TO_INFINITY:  # As the library itself prints.
            return _LARGEST_FLOAT32 if number > 0 else -_LARGEST_FLOAT32
    elif field.cpp_type in _WIDE_INTEGERS and isinstance(value, float | str):
        is_exact = isinstance(value, str) and value.lstrip("-").isdecimal()
        if not is_exact and abs(float(value)) >= 2**53:
            raise ValueError(f"{value!r:.40} may have been rounded; write all its digits")
    return value
