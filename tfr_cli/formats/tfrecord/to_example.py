"""Making TFRecord payloads out of records of any other form."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from tfr_cli.decoders import load_encoder
from tfr_cli.decoders.example import EXAMPLE_DECODERS
from tfr_cli.errors import DataError, Problem
from tfr_cli.formats.base import WriteOptions
from tfr_cli.formats.batch import Batch, RowBatch
from tfr_cli.formats.row_mapping import map_rows
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.formats.tfrecord.from_columns import Framed, framed_examples
from tfr_cli.model.column_types import kinds_in
from tfr_cli.model.features import Flattener, Layout
from tfr_cli.model.scalars import Changes, Misfit, base64_bytes, to_bytes
from tfr_cli.model.schema import Schema
from tfr_cli.model.types import PAYLOAD_FIELD, holds_payloads, kind_of, table_type
from tfr_cli.model.values import (
    BytesList,
    Example,
    FloatList,
    Int64List,
    Row,
    SequenceExample,
    unwrapped,
)
from tfr_cli.native.example.writer import frame_examples

_CLASSES = (BytesList, FloatList, Int64List, Example, SequenceExample)


def encode_payloads(batch: Batch, options: WriteOptions) -> Iterator[FrameBatch | Problem]:
    """By `options.encoder`; or else objects become Examples, text UTF-8 and bytes themselves."""
    if made := payloads_from_columns(batch, options):
        yield from made
        return
    schema = options.schema or batch.schema
    schema = schema and table_type(schema, options.decoding.limits)
    for item in batch.decode():
        if isinstance(item, Problem):
            yield item
        elif options.encoder in EXAMPLE_DECODERS:
            yield from _examples(item, schema, options)
        elif options.encoder:
            yield from _encoded(item, options.encoder, options)
        elif holds_payloads(schema):
            yield from _encoded(item, "bytes", options)
        elif schema and kind_of(schema) in ("record", "map"):
            yield from _examples(item, schema, options)
        else:
            yield from _by_their_own_type(item, schema, options)


def payloads_from_columns(batch: Batch, options: WriteOptions) -> list[FrameBatch | Problem]:
    """The frames, after any refusals; or nothing, if the rows must take the batch."""
    if batch.decoder or options.encoder not in (None, *EXAMPLE_DECODERS):
        return []
    columns = batch.columns(options.schema) if options.schema else batch.own_columns()
    if not columns or holds_payloads(columns.schema):
        return []
    made = framed_examples(columns, all_sequences=options.encoder == "sequence-example")
    if not made or (made.has_sequences and options.encoder == "example"):
        return []
    if made.losses and "decimal" in kinds_in(columns.table.type):
        return []  # The rows name every digit.
    return _with_losses(made, batch, options)


def _is_payload(row: Row) -> bool:
    return isinstance(row, str | bytes) or base64_bytes(row) is not None


def _by_their_own_type(
    batch: RowBatch, schema: Schema | None, options: WriteOptions
) -> Iterator[FrameBatch | Problem]:
    start = 0
    for is_payload, rows in groupby(batch.rows, _is_payload):
        run = batch.take(range(start, start := start + len(list(rows))))
        yield from (
            _encoded(run, "bytes", options) if is_payload else _examples(run, schema, options)
        )


def _encoded(batch: RowBatch, name: str, options: WriteOptions) -> Iterator[FrameBatch | Problem]:
    encoder = load_encoder(name, options.decoding)

    def encode(row: Row) -> bytes:
        if options.style.unwrap:
            row = unwrapped(row, options.style.unwrap)
        if name in ("bytes", "utf-8") and isinstance(row, dict) and list(row) == [PAYLOAD_FIELD]:
            row = to_bytes(row[PAYLOAD_FIELD])
        try:
            return encoder.encode(row)
        except ValueError as error:
            message = f"the {name} encoder refused the record: {error}"
            raise DataError(message, "Correct the record, or choose another --encoder.") from None

    for item in map_rows(batch, encode):
        if isinstance(item, Problem):
            yield item
        else:
            yield FrameBatch.of(item.rows, item.places, name, options.decoding)


def _examples(
    batch: RowBatch, schema: Schema | None, options: WriteOptions
) -> Iterator[FrameBatch | Problem]:
    layout = Layout(schema)
    sequences = any(type(row) is SequenceExample for row in batch.rows)
    as_asked = options.encoder is None or (options.encoder == "example" and not sequences)
    if as_asked and (framed := framed_rows(batch, layout.kinds(), options)):
        yield from framed
        return
    changes = Changes()
    flatten = Flattener(layout, changes)
    for item in map_rows(batch, lambda row: _as_asked(flatten(row), options.encoder), changes):
        yield from [item] if isinstance(item, Problem) else framed_rows(item, {}, options)


def _as_asked(row: Example | SequenceExample, encoder: str | None) -> Row:
    if encoder == "sequence-example" and isinstance(row, Example):
        return SequenceExample(context=row, feature_lists={})
    if encoder == "example" and isinstance(row, SequenceExample):
        for name in row["feature_lists"]:
            hint = "Use --encoder sequence-example, or leave it out with --drop."
            raise Misfit("is a list of lists, which an Example cannot hold", hint, name)
        return Example(row["context"])
    return row


def framed_rows(
    batch: RowBatch, kinds: dict[str, type], options: WriteOptions
) -> list[FrameBatch | Problem]:
    """The frames, after any refusals; or nothing, unless the rows are flat and plainly typed."""
    if not (made := frame_examples(batch.rows, kinds, _CLASSES)):
        return []
    sequences = any(type(row) is SequenceExample for row in batch.rows)
    return _with_losses(Framed(made[0], sequences, made[1]), batch, options)


def _with_losses(made: Framed, batch: Batch, options: WriteOptions) -> list[FrameBatch | Problem]:
    changes = Changes()
    changes.losses = made.losses
    decoder = "sequence-example" if made.has_sequences else "example"
    return [
        *changes.problems(batch.places.__getitem__),
        FrameBatch.framed(made.frames, batch.count, batch.places, decoder, options.decoding),
    ]
