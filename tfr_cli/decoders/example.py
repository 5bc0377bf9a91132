"""tf.train.Example and SequenceExample. Whole batches of them take a shorter way."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from tfr_cli.decoders.base import ColumnDecoder, DecoderOptions
from tfr_cli.errors import DataError, Problem
from tfr_cli.model.values import BytesList, Example, FloatList, Int64List, SequenceExample
from tfr_cli.native.example import wire
from tfr_cli.native.example.views import RowTypes, decode_examples
from tfr_cli.native.frames.framing import pack_frames

if TYPE_CHECKING:
    from tfr_cli.decoders.example_columns import ExampleTables
    from tfr_cli.model.forms import Formed
    from tfr_cli.native.columns.column import Column

ROW_TYPES: RowTypes = (Example, BytesList, FloatList, Int64List, SequenceExample)
EXAMPLE_DECODERS = ("example", "sequence-example")
NESTING_EXAMPLES = ("elwc",)  # The decoders whose rows have Examples inside.
UNKNOWN_FIELDS = wire.UNKNOWN_OUTER | wire.UNKNOWN_INNER

# Valid protobuf that tf.io.parse_example does not read as the protobuf library does.
_TENSORFLOW_TRAPS = {
    wire.SPLIT_LIST: "a list is stored in several runs: TensorFlow reads only the first, or fails",
    wire.TWO_KINDS: "a feature has two kinds: TensorFlow reads the first, and protobuf the last",
    wire.PARTIAL_ENTRY: "a feature's entry lacks its name or its value, which TensorFlow refuses",
    wire.KINDLESS_DUPLICATE: "a feature is repeated with no kind: TensorFlow reads the earlier one",
    wire.ODD_LAYOUT: "a feature's entry is laid out in an unusual way: TensorFlow may refuse it",
    wire.UNKNOWN_INNER: "the features hold an unknown field, which TensorFlow may refuse",
}
_SILENT_TRAPS = wire.SPLIT_LIST | wire.TWO_KINDS | wire.KINDLESS_DUPLICATE
TRAP_FLAGS = sum(_TENSORFLOW_TRAPS)


def refusal(flags: int, sequence: bool) -> DataError | None:
    """Why a payload with these flags is not an Example, or not a SequenceExample."""
    wanted = "a SequenceExample" if sequence else "an Example"
    look = "See what it is with --decoder auto, or its bytes with --decoder bytes."
    if flags & wire.MALFORMED:
        return DataError(f"the payload does not parse as {wanted}", look)
    if flags & wire.FOREIGN:
        return DataError(f"the payload is a protobuf message, but not {wanted}", look)
    if flags & wire.SEQUENCE and not sequence:
        return DataError(
            "the payload has feature lists, which an Example would leave out",
            "Read it with --decoder sequence-example.",
        )
    return None


def tensorflow_traps(flags: int) -> list[Problem]:
    hint = "Write the records again with one packed run per list, as tf.train.Example does."
    return [
        Problem("misread" if flag & _SILENT_TRAPS else "portability", message, hint, topic=message)
        for flag, message in _TENSORFLOW_TRAPS.items()
        if flags & flag
    ]


class ExampleDecoder(ColumnDecoder):
    sequence = False

    def __init__(self, options: DecoderOptions) -> None:
        self._limits = options.limits

    def decode(self, payload: bytes) -> Any:
        if error := refusal(wire.inspect_example(payload), self.sequence):
            raise error
        return decode_examples(pack_frames([payload]), 0, self.sequence, ROW_TYPES)[0][0]

    def formed(self, payloads: Column) -> Formed | None:
        from tfr_cli.native.columns.payloads import column_to_frames

        frames = column_to_frames(payloads)
        return self.tables.of(frames, payloads.length, self.sequence, False) if frames else None

    @cached_property
    def tables(self) -> ExampleTables:
        from tfr_cli.decoders.example_columns import ExampleTables

        return ExampleTables(self._limits.features)


class SequenceExampleDecoder(ExampleDecoder):
    sequence = True
