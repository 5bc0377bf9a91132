"""Protobuf's own JSON mapping, one message a line."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.decoders.json_text import parse_json
from tfr_cli.errors import DataError, LimitError, Problem, UsageError
from tfr_cli.formats.base import Reader, Span, Writer
from tfr_cli.formats.batch import Batch, Item, LineBatch
from tfr_cli.formats.lines import Lines, read_lines, wrong_encoding
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.formats.tfrecord.format import TfrecordWriter
from tfr_cli.limits import Limits

if TYPE_CHECKING:
    from tfr_cli.decoders.messages import MessageClass

_MESSAGES = {
    "example": "Example",
    "sequence-example": "SequenceExample",
    "event": "Event",
    "tensor": "TensorProto",
}
_MAP_NAMES = {"feature", "featureList", "feature_list"}
_KINDS = {"bytesList", "floatList", "int64List", "bytes_list", "float_list", "int64_list"}
_NAME_THE_TYPE = (
    "proto-json holds Examples, SequenceExamples, events, tensors, or a message named with "
    "-d proto --descriptor SET.pb --message NAME. For other records, use jsonl."
)


class ProtoJsonReader(Reader):
    _decoder = "example"  # Of the latest line.

    def batches(self, span: Span) -> Iterator[Item]:
        if self.options.decoder != "auto":
            _require_message(self.options.decoder, self.options.decoding)
        for lines in read_lines(self.source, self.options):
            if isinstance(lines, Problem):
                yield lines
            else:
                self.next_record += len(lines.texts)
                self.position += lines.size
                yield from self._items(lines)

    def _items(self, lines: Lines) -> Iterator[Item]:
        parsed = [self._parsed(lines, row) for row in range(len(lines.texts))]
        for decoder, run in groupby(range(len(parsed)), lambda row: parsed[row][0]):
            rows = list(run)
            results = [parsed[row][1] for row in rows]
            if decoder is None:
                yield from results
            else:
                places = lines.places.take(rows)
                yield FrameBatch.of(results, places, decoder, self.options.decoding)

    def _parsed(self, lines: Lines, row: int) -> tuple[str | None, Any]:
        """A line's decoder and payload, or None and its problem."""
        try:
            payload = self._payload(lines.texts[row])
        except DataError as error:
            message = f"line {lines.numbers[row]}: {error.problem.message}"
            return None, error.problem._replace(message=message, place=lines.places[row])
        return self._decoder, payload

    def _payload(self, line: bytes) -> bytes:
        from tfr_cli.decoders.json_mapping import from_json

        try:
            value = parse_json(line.decode(), self.options.limits)
        except UnicodeDecodeError:
            raise wrong_encoding(self.options.encoding, "the text") from None
        except ValueError as error:
            hint = "Each line must hold one whole message; `jq -c .` joins pretty-printed ones."
            raise DataError(f"not valid JSON: {error}", hint) from None
        self._decoder = self._decoder_for(value)
        kind = _message_for(self._decoder, self.options.decoding)
        try:
            return from_json(kind, value)
        except ValueError as error:
            raise DataError(
                f"not a {kind.DESCRIPTOR.full_name} in protobuf's JSON mapping: {error}",
                "Mend the line, or use --from jsonl if the file is not in that mapping.",
            ) from None

    def _decoder_for(self, value: Any) -> str:
        """Under `auto`, the type that knows most of the keys; in a tie, that of the last line."""
        from tfr_cli.decoders.json_mapping import fields_by_key

        options = self.options
        if options.decoder != "auto":
            return options.decoder
        if options.decoding.descriptor:
            return "proto"

        def keys_known(decoder: str) -> int:
            known = fields_by_key(_message_for(decoder, options.decoding).DESCRIPTOR)
            return len(known.keys() & value) if isinstance(value, dict) else 0

        return max([self._decoder, *_MESSAGES], key=keys_known)


class ProtoJsonWriter(Writer):
    def encode(self, batch: Batch) -> Iterator[Item]:
        for item in TfrecordWriter(self.options).encode(batch):
            if isinstance(item, FrameBatch):
                yield from _as_lines(item)
            else:
                yield item


def _as_lines(batch: FrameBatch) -> Iterator[Item]:
    if not batch.guessed:
        _require_message(batch.decoder, batch.decoding)
    lines: list[bytes] = []
    for row, payload in enumerate(batch.payloads()):
        try:
            lines.append(_line(payload, batch))
        except DataError as error:
            if lines:
                yield LineBatch.of(lines, batch.places.take(range(row - len(lines), row)))
            yield error.problem._replace(place=batch.places[row])
            lines = []
    if lines:
        yield LineBatch.of(lines, batch.places.take(range(batch.count - len(lines), batch.count)))


def _line(payload: bytes, batch: FrameBatch) -> bytes:
    from tfr_cli.decoders.auto import judge
    from tfr_cli.decoders.json_mapping import to_json_line

    try:
        return to_json_line(_message_for(batch.decoder, batch.decoding), payload)
    except DataError:
        if not batch.guessed or not payload or (decoder := judge(payload)) not in _MESSAGES:
            raise
    return to_json_line(_message_for(decoder, batch.decoding), payload)


def _message_for(decoder: str, decoding: DecoderOptions) -> MessageClass:
    from tfr_cli.decoders.messages import chosen_class, message_class

    if decoder in _MESSAGES:
        return message_class(_MESSAGES[decoder])
    if decoder == "proto" and (kind := chosen_class(decoding)):
        return kind
    what = "a message of unknown type" if decoder == "proto" else f"a {decoder} payload"
    raise DataError(f"{what} has no form in proto-json", _NAME_THE_TYPE)


def _require_message(decoder: str, decoding: DecoderOptions) -> None:
    try:
        _message_for(decoder, decoding)
    except DataError as error:
        raise UsageError(error.problem.message, error.problem.hint) from None


def looks_like_proto_json(first_line: bytes) -> bool:
    """Whether the line is in the mapping, and cannot be one of the rows that `cat` prints."""
    try:
        row = parse_json(first_line.decode(), Limits())
    except (ValueError, LimitError):
        return False
    if not isinstance(row, dict):
        return False
    if "fileVersion" in row:
        return str(row["fileVersion"]).startswith("brain.Event:")
    if "tensorShape" in row:
        return str(row.get("dtype")).startswith("DT_")
    if row.keys() != {"features"} and row.keys() - {"context", "featureLists", "feature_lists"}:
        return False
    maps = [entries for part in row.values() for entries in _members(part, _MAP_NAMES)]
    features = [feature for entries in maps for feature in _members(entries)]
    return bool(features) and all(map(_is_feature, features))


def _members(value: Any, keys: set[str] | None = None) -> list[Any]:
    """An object's values. If it is no object, or has other keys, one value that fits nowhere."""
    fits = isinstance(value, dict) and (keys is None or value.keys() <= keys)
    return list(value.values()) if fits else [None]


def _is_feature(value: Any) -> bool:
    """Whether `value` has the outline of a Feature or a FeatureList."""
    if isinstance(value, dict) and isinstance(value.get("feature"), list):
        return all(map(_is_feature, value["feature"]))
    return all(isinstance(values, dict) for values in _members(value, _KINDS))


READER, WRITER = ProtoJsonReader, ProtoJsonWriter
