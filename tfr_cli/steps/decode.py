"""`--decode NAME=TYPE`: each value of a bytes feature, decoded."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, Protocol, Self

from tfr_cli.decoders import BUILT_IN, decoder_names, load_decoder
from tfr_cli.decoders.arrays import NUMBER_DTYPES, UNKNOWN, Expansion
from tfr_cli.decoders.base import ColumnDecoder, DecoderOptions
from tfr_cli.decoders.encoded import nulls_put_back
from tfr_cli.decoders.raw_arrays import RawArray
from tfr_cli.errors import DataError, UsageError, did_you_mean, in_feature
from tfr_cli.formats.batch import Batch, Item
from tfr_cli.formats.formed_batch import FormedBatch
from tfr_cli.model import form_paths, types
from tfr_cli.model.column_types import UseRows, or_use_rows
from tfr_cli.model.forms import PLAIN, Fields, Formed
from tfr_cli.model.paths import changed_at, retyped_at
from tfr_cli.model.scalars import Misfit, to_bytes
from tfr_cli.model.schema import Schema
from tfr_cli.model.values import Example, Row, weight
from tfr_cli.native.columns.column import Column
from tfr_cli.native.columns.forms import without_nulls
from tfr_cli.options.settings import Settings
from tfr_cli.steps.unpack import Unpack, unpack_rows

_FORMS = (
    "Give a decoder's name, proto:MESSAGE, avro:FILE.avsc, avro-single:DIR, confluent:DIR, or an "
    "array such as uint8 or float32[-1,3]."
)
_MESSAGES = r"(.+?)=(avro|avro-datum|avro-single|confluent)(?::(.*))?"
_VALUES_IN_A_BYTE = 4  # No decoder makes more of what is really stored.


class _TypedDecoder(Protocol):
    def decode(self, data: bytes) -> Any: ...

    def formed(self, payloads: Column) -> Formed | None:
        """As `ColumnDecoder.formed`. It may raise UseRows too."""

    def type(self) -> Schema | None:
        """That of all its results, if it is known."""


class Decode(Unpack):
    def __init__(self, name: str, decoder: str | _TypedDecoder, options: DecoderOptions) -> None:
        self.name, self.decoder, self.options = name, decoder, options
        if isinstance(decoder, RawArray):
            self.growth = 8 // decoder.dtype.width

    @classmethod
    def build(cls, settings: Settings) -> Sequence[Self]:
        options = settings.decoding()
        is_latin1 = codecs.lookup(settings.encoding).name == "iso8859-1"
        return [
            cls.parse(text, options, settings.schema_path, is_latin1) for text in settings.decode
        ]

    @classmethod
    def parse(
        cls,
        text: str,
        options: DecoderOptions,
        schema_path: Sequence[str] = (),
        is_latin1: bool = False,
    ) -> Self:
        if found := re.fullmatch(_MESSAGES, text):
            return cls(
                found[1], _messages(found[2], found[3], schema_path, options, is_latin1), options
            )
        name, _, type_ = text.rpartition("=")
        if not (name and type_):
            raise UsageError(f"--decode takes NAME=TYPE, not '{text}'", _FORMS)
        word, colon, message = type_.partition(":")
        if word.partition("[")[0] in NUMBER_DTYPES:
            return cls(name, _array(type_, options), options)
        if (colon and word != "proto") or (word not in BUILT_IN and word not in decoder_names()):
            guess = did_you_mean(word.partition("[")[0], [*BUILT_IN, *NUMBER_DTYPES])
            hint = f"{guess} {_FORMS}".lstrip()
            raise UsageError(f"--decode has no type '{type_}'", hint)
        if colon and not options.descriptor:
            raise UsageError(
                f"--decode {text} needs the message's type", "Add --descriptor SET.pb."
            )
        if colon:
            options = options._replace(message=message)
        elif not options.message:
            options = options._replace(descriptor=None)
        load_decoder(word, options)
        return cls(name, word, options)

    def gives_type(self, has_type: bool) -> bool:
        return has_type and self._value_type() is not None

    def _value_type(self) -> Schema | None:
        return None if isinstance(self.decoder, str) else self.decoder.type()

    def message_type(self) -> Schema | None:
        """The Avro schema of its values, if it has one."""
        return None if isinstance(self.decoder, RawArray) else self._value_type()

    def type_after(self, schema: Schema | None) -> Schema | None:
        changed = schema and retyped_at(schema, self.name, self._decoded_type, "--decode")
        return changed if self.gives_type(True) else None

    def _decoded_type(self, schema: Schema) -> Schema:
        return types.with_values(schema, self._decoded_value_type)

    def _decoded_value_type(self, schema: Schema) -> Schema:
        kind = types.kind_of(schema)
        if kind not in ("bytes", "string", "fixed", "null"):
            message = f"--decode is for bytes, and '{self.name}' holds {types.described(schema)}"
            raise UsageError(message, "See the features with `tfr schema`.")
        return schema if kind == "null" else self._value_type() or schema

    def _loaded(self) -> Any:
        decoder = self.decoder
        return load_decoder(decoder, self.options) if isinstance(decoder, str) else decoder

    def on_columns(self, batch: Batch, schema: Schema | None) -> Iterator[Batch] | None:
        is_plugin = isinstance(self.decoder, str) and not isinstance(self._loaded(), ColumnDecoder)
        if is_plugin or not (stored := batch.formed()):
            return None
        try:
            if isinstance(stored.form, Fields) and stored.form.row_class is Example:
                stored = stored._replace(form=Fields(stored.form.forms, stored.form.omitted))
            records = form_paths.changed_at(stored, self.name, self._decoded_values, in_lists=True)
        except UseRows:
            return None
        return iter([FormedBatch(records, batch.places).with_type(schema)])

    def _decoded_values(self, values: Formed) -> Formed:
        column, form = values
        if column.null_count == column.length:
            return values
        if not (payloads := form.payloads(column)):
            lists, items = form_paths.lists(values)
            return form_paths.with_items(lists, self._decoded_values(items))
        if payloads.null_count == payloads.length:  # JSON's nulls show only now.
            return Formed(payloads, PLAIN)
        # Even an empty payload stands for a few values.
        if payloads.length * _VALUES_IN_A_BYTE > self.options.limits.expansion:
            raise UseRows
        made = or_use_rows(self._loaded().formed(or_use_rows(without_nulls(payloads))))
        return Formed(nulls_put_back(made.column, payloads), made.form)

    def on_rows(self, batch: Batch, schema: Schema | None) -> Iterator[Item]:
        return unpack_rows(batch, self._decoded_row, schema)

    def _decoded_row(self, row: Row) -> list[Row]:
        decoder = self._loaded()
        decode, bytes_of = decoder.decode, getattr(decoder, "bytes_of", to_bytes)
        if isinstance(row, Example):
            row = dict(row)  # One that lacks the feature is no more an Example than the others.
        expansion = Expansion(self.options.limits)

        def decoded(value: Row) -> Any:
            if value is None:
                return None
            if isinstance(value, list):
                return list(map(decoded, value))
            try:
                data = bytes_of(value)
            except Misfit as misfit:
                raise DataError(f"it {misfit.cause}") from None
            result = decode(data)
            expansion.add(weight(result) - _VALUES_IN_A_BYTE * len(data), "what its values hold")
            return result

        try:
            return [changed_at(row, self.name, decoded)]
        except DataError as error:
            hint = "Check the type that --decode gives it. Without that, `tfr cat` shows the value."
            has_own_hint = not isinstance(self.decoder, str | RawArray)
            if error.problem.code != "limit" and not has_own_hint:  # A decoder's speaks of -d.
                error = DataError(error.problem.message.replace("the payload", "a value", 1))
            raise in_feature(self.name, error, hint) from None


def _messages(
    word: str,
    path: str | None,
    schema_path: Sequence[str],
    options: DecoderOptions,
    is_latin1: bool,
) -> _TypedDecoder:
    from tfr_cli.formats.avro.messages.framing import BARE, FRAMINGS
    from tfr_cli.formats.avro.messages.values import MessageValues
    from tfr_cli.formats.avro.messages.writer_schemas import WriterSchemas

    if not path:
        message = f"--decode needs the schema that the {word} values were written with"
        raise UsageError(message, f"Give NAME={word}:FILE.avsc.")
    writers = WriterSchemas(os.path.expanduser(path), schema_path, options.limits)
    return MessageValues(FRAMINGS.get(word, BARE), writers, is_latin1)


def _array(text: str, options: DecoderOptions) -> RawArray:
    size = r"\s*(?:-1|[1-9]\d{0,17})\s*"
    found = re.fullmatch(rf"(\w+)(?:\[((?:{size},)*{size}|)\])?", text)
    sizes = "-1" if not found or found[2] is None else found[2]
    shape = tuple(int(size) for size in sizes.split(",") if size)
    if not found or shape.count(UNKNOWN) > 1:
        hint = "Write sizes above 0 between brackets. One of them may be -1: float32[-1,3]."
        raise UsageError(f"--decode cannot use the shape in '{text}'", hint)
    if len(shape) > options.limits.depth:
        raise options.limits.exceeded("depth", f"an array of {len(shape)} dimensions")
    return RawArray(NUMBER_DTYPES[found[1]], shape, options.limits)
