"""`elwc`: TF-Ranking's ExampleListWithContext, which is a query and the documents to rank."""

from __future__ import annotations

from typing import Any

from tfr_cli.decoders import wire
from tfr_cli.decoders.example import ROW_TYPES, UNKNOWN_FIELDS
from tfr_cli.decoders.proto_columns import ProtoColumns
from tfr_cli.errors import DataError
from tfr_cli.native import Buffer
from tfr_cli.native.columns.payloads import frames_to_column
from tfr_cli.native.example.views import decode_examples
from tfr_cli.native.example.wire import FOREIGN, MALFORMED, SEQUENCE, inspect_example
from tfr_cli.native.frames.framing import pack_frames
from tfr_cli.native.proto import decoder as core

_EXAMPLES, _CONTEXT = 1, 2
_NOT_AN_EXAMPLE = MALFORMED | FOREIGN | SEQUENCE | UNKNOWN_FIELDS


class ElwcDecoder(ProtoColumns):
    layout = core.RANKING_LIST

    def decode(self, payload: bytes, /) -> dict[str, Any]:
        context, *examples = decode_examples(pack_frames(_parts(payload)), 0, False, ROW_TYPES)[0]
        return {"context": context, "examples": examples}

    def python_rows(self, frames: Buffer) -> list[Any] | None:
        """The rows of TFRecord frames in Python's own classes, with each float32 widened."""
        from tfr_cli.model.column_types import column_type

        payloads = (type_ := column_type("bytes")) and frames_to_column(frames, type_)
        return core.protos_to_rows(self._program, payloads, None) if payloads else None


def looks_like_elwc(payload: bytes) -> bool:
    """Whether `-d elwc` is worth suggesting."""
    try:
        return inspect_example(payload) not in (0, SEQUENCE) and any(_parts(payload)[1:])
    except DataError:
        return False


def _parts(payload: bytes) -> list[bytes]:
    """The context, and then the examples."""
    try:
        fields = wire.split_fields(payload)
    except ValueError as error:
        raise _not_a_list(str(error)) from None
    for number, wire_type, _ in fields:
        if number not in (_EXAMPLES, _CONTEXT) or wire_type != wire.DELIMITED:
            raise _not_a_list(f"its field {number} is not an Example")
    # Protobuf merges a message that comes in several pieces.
    parts = [b"".join(field.data for field in fields if field.number == _CONTEXT)]
    parts += [bytes(field.data) for field in fields if field.number == _EXAMPLES]
    for index, part in enumerate(parts):
        if inspect_example(part) & _NOT_AN_EXAMPLE:
            name = f"examples[{index - 1}]" if index else "its context"
            raise _not_a_list(f"{name} is not an Example")
    return parts


def _not_a_list(cause: str) -> DataError:
    return DataError(
        f"the payload is not an ExampleListWithContext: {cause}",
        "See what it is with --decoder auto, or its fields with --decoder proto.",
    )
