"""Message classes, in private pools so that they never clash with TensorFlow's own."""

from __future__ import annotations

import os
from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.errors import DataError, Place, StorageError, UsageError, near_miss

# Classes built at run time have fields that no type checker knows.
Message = Any
MessageClass = Any

_MAKE_A_SET = "Make one with: protoc --include_imports --descriptor_set_out=SET.pb FILE.proto"


@cache
def message_class(name: str) -> MessageClass:
    """A message of `tensorflow.proto`, such as "Example" or "Summary.Value"."""
    pool, _ = _load(os.path.join(os.path.dirname(__file__), "tensorflow.binpb"))
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(f"tensorflow.{name}"))


@cache
def chosen_class(options: DecoderOptions) -> MessageClass | None:
    """The message that --descriptor and --message name, if they were given."""
    if not options.descriptor:
        if options.message:
            raise UsageError("--message needs --descriptor", _MAKE_A_SET)
        return None
    pool, names = _load(options.descriptor)
    name = (options.message or "").removeprefix(".")
    if name in names:
        return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))
    by_last_part = {known.rpartition(".")[2]: known for known in reversed(names)}
    last_part = name if name in by_last_part else near_miss(name, by_last_part)
    meant = by_last_part[last_part] if last_part else near_miss(name, names)
    listed = ", ".join(names[:12]) + (f" and {len(names) - 12:,} more" if len(names) > 12 else "")
    raise UsageError(
        f"it has no message '{name}'" if name else "--descriptor needs --message NAME",
        f"Did you mean --message {meant}?" if meant else f"Its messages are: {listed or 'none'}.",
        Place(options.descriptor),
    )


def parse(kind: MessageClass, payload: bytes) -> Message:
    try:
        return kind.FromString(payload)
    except (DecodeError, UnicodeDecodeError):
        raise wrong_type(kind, "its bytes do not parse as one") from None


def wrong_type(kind: MessageClass, cause: str) -> DataError:
    return DataError(
        f"the payload is not a {kind.DESCRIPTOR.full_name}: {cause}",
        "Try -d auto, or -d proto without --descriptor to see its fields by number.",
    )


def has_unknown_fields(message: Message) -> bool:
    """Whether any level of `message` holds a field that its type does not declare."""
    known = type(message)()
    known.CopyFrom(message)
    known.DiscardUnknownFields()
    return len(known.SerializePartialToString()) != len(message.SerializePartialToString())


def key_of(field: Any) -> str:
    """A field's name in a row."""
    return f"[{field.full_name}]" if field.is_extension else str(field.name)


def is_repeated(field: Any) -> bool:
    # protobuf 7 dropped `label`, and the releases that older TensorFlows pin have nothing else.
    return bool(field.is_repeated if hasattr(field, "is_repeated") else field.label == 3)


def is_map(field: Any) -> bool:
    return field.message_type is not None and bool(field.message_type.GetOptions().map_entry)


@cache
def _load(path: str) -> tuple[Any, list[str]]:
    """The pool of a descriptor set, and the names of its messages."""
    from graphlib import CycleError, TopologicalSorter

    files = _read_set(path)
    for file in files.values():
        if missing := [name for name in file.dependency if name not in files]:
            raise UsageError(
                f"{file.name} imports {missing[0]}, which the descriptor set lacks",
                "Run protoc again with --include_imports.",
                Place(path),
            )
    pool = descriptor_pool.DescriptorPool()
    imports = TopologicalSorter({name: file.dependency for name, file in files.items()})
    try:
        for name in imports.static_order():
            pool.AddSerializedFile(files[name].SerializeToString())
    except (TypeError, KeyError, CycleError) as error:
        cause = f"the descriptor set is not valid: {error.args[0]}"
        raise UsageError(cause, _MAKE_A_SET, Place(path)) from None
    # A set lists imports first, and the messages that people want are in its last files.
    last_first = reversed(files.values())
    return pool, [name for file in last_first for name in _names(file.package, file.message_type)]


def _read_set(path: str) -> dict[str, Any]:
    try:
        with open(path, "rb") as source:
            files = descriptor_pb2.FileDescriptorSet.FromString(source.read()).file
    except OSError as error:
        cause = f"cannot read the descriptor set: {(error.strerror or str(error)).lower()}"
        raise StorageError(cause, "Check the path given to --descriptor.", Place(path)) from None
    except DecodeError:
        files = descriptor_pb2.FileDescriptorSet().file
    if not files or not all(file.name for file in files):
        raise UsageError("this is not a compiled descriptor set", _MAKE_A_SET, Place(path))
    return {file.name: file for file in files}


def _names(scope: str, messages: Any) -> list[str]:
    names = []
    for message in messages:
        if not message.options.map_entry:
            name = f"{scope}.{message.name}".removeprefix(".")
            names += [name, *_names(name, message.nested_type)]
    return names
