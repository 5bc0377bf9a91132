"""Message types with every kind of field, and payloads for any type, drawn on the wire."""

import struct

from google.protobuf import descriptor_pb2 as pb
from google.protobuf import duration_pb2, struct_pb2, timestamp_pb2, wrappers_pb2

from tests.support import feature, field, varint
from tfr_cli.decoders.dtypes import DTYPES
from tfr_cli.decoders.messages import is_repeated

Field = pb.FieldDescriptorProto
ROOTS = ("two.All", "three.All")
_KNOWN = {
    timestamp_pb2: "Timestamp",
    duration_pb2: "Duration",
    struct_pb2: "Value",
    wrappers_pb2: "FloatValue",
}
_WIDTHS = {1: 8, 2: 4, 6: 8, 7: 4, 15: 4, 16: 8}
_KEY_TYPES = (3, 4, 5, 6, 7, 8, 9, 13, 15, 16, 17, 18)
_INTEGERS = (0, 1, 2, 7, -1, -5, 300, 2**31, 2**32, 2**32 + 1, 2**53 + 1, 2**63, 2**63 - 1)
_REALS = (0.0, -0.0, 0.1, 4.3, -1.5, 1e-30, 1e25, 2.0**24 + 2, float("nan"), float("-inf"))


def descriptor_set():
    known = [pb.FileDescriptorProto.FromString(one.DESCRIPTOR.serialized_pb) for one in _KNOWN]
    files = [*known, _file("two", "proto2", known), _file("three", "proto3", known)]
    return pb.FileDescriptorSet(file=files).SerializeToString()


def _file(package, syntax, known):
    file = pb.FileDescriptorProto(name=f"{package}.proto", package=package, syntax=syntax)
    file.dependency.extend(one.name for one in known)
    enum = file.enum_type.add(name="Colour", options={"allow_alias": True})
    for name, number in {"NONE": 0, "RED": 1, "CRIMSON": 1, "NaN": 2, "DARK": -1}.items():
        enum.value.add(name=name, number=number)
    message, is_old = file.message_type.add(name="All"), syntax == "proto2"
    message.oneof_decl.extend(pb.OneofDescriptorProto(name=name) for name in ("even", "odd"))
    type_names = {10: f".{package}.All.Part", 11: f".{package}.All", 14: f".{package}.Colour"}

    def add(fields, name, number, type_, repeated=False, **more):
        more = {"type_name": type_names.get(type_), **more}
        return fields.add(name=name, number=number, type=type_, label=3 if repeated else 1, **more)

    types = [type_ for type_ in range(1, 19) if is_old or type_ != Field.TYPE_GROUP]
    part = message.nested_type.add(name="Part")
    add(part.field, "count", 1, Field.TYPE_INT32)
    add(part.field, "inner", 2, Field.TYPE_MESSAGE)
    for type_ in types:
        add(message.field, f"one_{type_}", type_, type_)
        add(message.field, f"many_{type_}", 20 + type_, type_, repeated=True)
    for type_ in sorted(types, key=lambda type_: type_ % 2):
        add(message.field, f"choice_{type_}", 300 + type_, type_, oneof_index=type_ % 2)
    for number, (key, value) in enumerate(zip(_KEY_TYPES, (1, 2, 9, 11, 12, 14) * 2, strict=True)):
        entry = message.nested_type.add(name=f"Map{key}Entry", options={"map_entry": True})
        add(entry.field, "key", 1, key)
        add(entry.field, "value", 2, value)
        name = f".{package}.All.{entry.name}"
        add(message.field, f"map{key}", 50 + number, 11, repeated=True, type_name=name)
    for number, name in enumerate(_KNOWN.values()):
        add(message.field, name.lower(), 70 + number, 11, type_name=f".google.protobuf.{name}")
    if is_old:
        add(message.field, "preset", 80, Field.TYPE_INT32, default_value="7")
        add(message.field, "preset_colour", 81, Field.TYPE_ENUM, default_value="RED")
        add(message.field, "needed", 2**29 - 1, Field.TYPE_BOOL).label = Field.LABEL_REQUIRED
        message.extension_range.add(start=100, end=200)
        for type_ in (2, 9, 11, 14, 17):
            for number, name in ((100, "extra"), (150, "extras")):
                more = {"repeated": name == "extras", "extendee": ".two.All"}
                add(file.extension, f"{name}_{type_}", number + type_, type_, **more)
    else:
        message.oneof_decl.add(name="_maybe")
        add(message.field, "maybe", 80, Field.TYPE_INT32, proto3_optional=True, oneof_index=2)
    return file


def tagged(number, wire_type, data):
    if wire_type == 2:
        return field(number, data)
    return varint(number << 3 | wire_type) + data + (varint(number << 3 | 4) * (wire_type == 3))


def _varint(choices):
    data = varint(choices.integer(64) if choices.one_in(4) else choices.pick(_INTEGERS))
    is_padded = len(data) < 9 and choices.one_in(24)
    return data[:-1] + bytes([data[-1] | 0x80, 0]) if is_padded else data


def _fixed(choices, width):
    if choices.one_in(3):
        return choices.exactly(width)
    return struct.pack("<f" if width == 4 else "<d", choices.pick(_REALS))


def _text(choices):
    return choices.blob(4) if choices.one_in(16) else choices.text(9).encode()


def unknown_field(choices, number=None, levels=3):
    number = number or choices.pick([19, 19, 40, 99, 199, 5000])
    wire_type = choices.pick([0, 1, 2, 2, 5] + [2, 3] * (levels > 0))
    if wire_type == 0:
        return tagged(number, 0, _varint(choices))
    if wire_type in (1, 5):
        return tagged(number, wire_type, _fixed(choices, 8 if wire_type == 1 else 4))
    if wire_type == 2 and (levels <= 0 or choices.one_in(2)):
        return tagged(number, 2, _text(choices))
    inner = (unknown_field(choices, 1 + choices.below(3), levels - 1) for _ in choices.some(3))
    return tagged(number, wire_type, b"".join(inner))


def message(choices, descriptor, levels=3):
    """Its fields come in any order, and some again; a few are unknown or of another wire type."""
    fields = [*descriptor.fields, *descriptor.file.pool.FindAllExtensions(descriptor)]
    favourites = [choices.pick(fields) for _ in range(3)]
    favourites += [one for one in fields if one.message_type][:3] * choices.below(2)
    is_entry, parts = descriptor.GetOptions().map_entry, []
    for _ in choices.some(6 if levels > 0 else 0):
        one = choices.pick(favourites)
        if one.containing_oneof and choices.one_in(2):
            one = choices.pick(one.containing_oneof.fields)
        if choices.one_in(64 if is_entry else 12):
            parts.append(unknown_field(choices, one.number if choices.one_in(3) else None))
        elif is_repeated(one) and one.type not in (9, 10, 11, 12) and choices.one_in(2):
            run = b"".join(_value(choices, one, 0)[1] for _ in choices.some(4))
            parts.append(field(one.number, run))
        else:
            parts.append(tagged(one.number, *_value(choices, one, levels)))
    return b"".join(parts)


def _value(choices, one, levels):
    if one.message_type:
        is_tensor = one.message_type.name == "TensorProto"
        body = tensor(choices) if is_tensor else message(choices, one.message_type, levels - 1)
        return (3 if one.type == Field.TYPE_GROUP else 2), body
    if width := _WIDTHS.get(one.type):
        return (1 if width == 8 else 5), _fixed(choices, width)
    if one.type in (Field.TYPE_STRING, Field.TYPE_BYTES):
        return 2, _text(choices)
    if one.enum_type and not choices.one_in(8):
        return 0, varint(choices.pick([0, 1, 2, -1, 3, 10]))
    return 0, _varint(choices)


_TYPED_FIELDS = {"float_val": 5, "double_val": 6, "int_val": 7, "scomplex_val": 9, "int64_val": 10}
_TYPED_FIELDS |= {"bool_val": 11, "dcomplex_val": 12, "half_val": 13, "uint32_val": 16}
_TYPED_FIELDS |= {"uint64_val": 17}


def tensor(choices):
    """Mostly a sound one."""
    dtype, size, dims = choices.pick(DTYPES), 1, b""
    for _ in choices.some(3) if choices.below(2) else ():
        size *= (length := choices.pick([1, 2, 2, 3, 0]))
        dims += field(2, b"\x08" + varint(length) + b"\x12\1x" * choices.one_in(32))
    count = choices.below(size + 2) if choices.one_in(4) else size
    if dtype.name == "string":
        values = b"".join(field(8, _text(choices)) for _ in range(count))
    elif choices.one_in(2):
        values = field(4, choices.exactly(count * dtype.width))
    elif dtype.code in "fd":
        numbers = (_fixed(choices, dtype.width // dtype.parts) for _ in range(count * dtype.parts))
        values = field(_TYPED_FIELDS[dtype.field], b"".join(numbers))
    else:
        numbers = (varint(choices.integer(8 * dtype.width)) for _ in range(count))
        values = field(_TYPED_FIELDS[dtype.field], b"".join(numbers))
    rare = choices.pick([b"\x18\1", b"\x28\1", b"\x38\1", b"\x12\2\x18\1", b"\x08\x14"])
    return b"\x08" + varint(dtype.number) + field(2, dims) + values + rare * choices.one_in(16)


def event(choices, descriptor):
    value = descriptor.fields_by_name["summary"].message_type.fields_by_name["value"].message_type
    if choices.one_in(4):
        return message(choices, descriptor, 4)
    values = b""
    for _ in range(choices.pick([1, 1, 1, 2, 0])):
        body = field(8, tensor(choices)) if choices.one_in(2) else b"\x15" + _fixed(choices, 4)
        values += field(1, field(1, b"loss") + body + message(choices, value, choices.below(4) - 1))
    stamp = b"\x09" + _fixed(choices, 8) + b"\x10" + _varint(choices)
    return stamp + field(5, values) + message(choices, descriptor, choices.below(4) - 2)


def ranking_list(choices):
    def values(name):
        if name == b"c":
            return feature(choices.pick([None, int, float, bytes, [b"\xff"], [1]]))
        if name == b"a":  # Now and then in two runs.
            return b"".join(feature([choices.integer(64)]) for _ in range(1 + choices.one_in(4)))
        return feature([choices.pick(_REALS)] if name == b"b" else [_text(choices), b"x"])

    def example():
        names = (choices.pick([b"a", b"b", b"c", b"d"]) for _ in choices.some(4))
        entries = (field(1, field(1, name) + field(2, values(name))) for name in names)
        return field(1, b"".join(entries)) + b"\x18\1" * choices.one_in(64)

    return b"".join(field(choices.pick([1, 1, 2]), example()) for _ in choices.some(4))
