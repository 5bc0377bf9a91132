"""The core's protobuf decoder against the decoders in Python, which the protobuf library drives."""

from array import array
from functools import cache
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.fuzz import proto_inputs
from tests.fuzz.kit import Choices, Wounds, assert_same
from tests.support import frames
from tfr_cli.decoders import load_decoder
from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.decoders.messages import chosen_class, message_class
from tfr_cli.errors import DataError
from tfr_cli.limits import Limits
from tfr_cli.model.column_types import values_of
from tfr_cli.model.conform import conformer
from tfr_cli.model.inference import Shape
from tfr_cli.model.scalars import Changes
from tfr_cli.model.values import JsonStyle, json_line, weight
from tfr_cli.native.columns.column import ColumnType
from tfr_cli.native.columns.payloads import frames_to_column

KINDS = (*proto_inputs.ROOTS, "event", "tensor", "elwc", "proto")
_LIMITS = (*[Limits(expansion=20_000)] * 6, Limits(depth=2, expansion=300), Limits(depth=8))
_FOLDER = TemporaryDirectory()


@cache
def options_for(kind, limits=_LIMITS[0]):
    """The decoder's name, and its options."""
    if kind not in proto_inputs.ROOTS:
        return kind, DecoderOptions(limits)
    if not (path := Path(_FOLDER.name, "set.pb")).exists():
        path.write_bytes(proto_inputs.descriptor_set())
    return "proto", DecoderOptions(limits, str(path), kind)


def payload(choices, kind):
    if kind in proto_inputs.ROOTS:
        return proto_inputs.message(choices, chosen_class(options_for(kind)[1]).DESCRIPTOR)
    if kind == "event":
        return proto_inputs.event(choices, message_class("Event").DESCRIPTOR)
    if kind == "proto":
        return b"".join(proto_inputs.unknown_field(choices) for _ in choices.some(4))
    return proto_inputs.tensor(choices) if kind == "tensor" else proto_inputs.ranking_list(choices)


def seeds(random):
    yield from (bytes([number]) + random.randbytes(300) for number in range(60))


def check(data):
    choices = Choices(data)
    kind, limits = choices.pick(KINDS), choices.pick(_LIMITS)
    wounds = Wounds(choices, choices.pick([0, 0, 0, 1, 2]))
    payloads = [payload(choices, kind) for _ in range(1 + choices.below(3))]
    payloads[-1] = wounds.hit(payloads[-1])
    return compare(*options_for(kind, limits), payloads)


def compare(name, options, payloads):
    """Says whether the core made rows, and whether it made a column."""
    decoder = load_decoder(name, options)
    column = frames_to_column(frames(payloads), ColumnType("bytes"))
    what = f"the core, then Python, on {options.message or name} {payloads}"
    found = decoder.rows(column)
    assert decoder.accepts(column) == (found is not None), what
    if found is None:
        return False, False
    try:
        rows = list(map(decoder.decode, payloads))
    except DataError as error:
        raise AssertionError(f"{what}: {error}") from None
    assert_same(found, rows, what)
    surplus = sum(max(0, weight(row) - 4 * len(p)) for row, p in zip(rows, payloads, strict=True))
    assert surplus <= options.limits.expansion, what
    for quote_ints in (False, True):
        lines = [json_line(row, JsonStyle(quote_ints)) for row in rows]
        bounds = array("Q", accumulate(map(len, lines), initial=0)).tobytes()
        assert_same(decoder.json_lines(column, quote_ints), (b"".join(lines), bounds), what)
    shape = Shape()
    shape.add(rows)
    assert _described(decoder.shape(column)) == _described(shape), what
    first = Shape()
    first.add(rows[:1])
    made = [_compare_column(decoder, column, rows, one.schema(), what) for one in (shape, first)]
    return True, made[0]


def _described(shape):
    fields = [(name, _described(one)) for name, one in shape.fields.items()]
    inner = {"fields": fields, "items": shape.items and _described(shape.items)}
    orders = {"kinds": list(shape.kinds), "features": list(map(list, shape.features))}
    return vars(shape) | inner | orders


def _compare_column(decoder, payloads, rows, schema, what):
    if not (column := decoder.column(payloads, schema, False, False)):
        return False
    changes = Changes()
    expected = list(map(conformer(schema, changes), rows))
    assert not list(changes.problems(lambda row: None)), what
    assert _lines(values_of(column)) == _lines(expected), what
    if as_is := decoder.column(payloads, schema, True, False):
        assert _lines(map(_without_nulls, values_of(as_is))) == _lines(map(_without_nulls, rows))
    return True


def _without_nulls(row):
    """A record that lies in no list is several columns, in which missing and null are alike."""
    if not isinstance(row, dict):
        return row
    return {key: _without_nulls(row[key]) for key in sorted(row) if row[key] is not None}


def _lines(rows):
    return [json_line(row, JsonStyle()) for row in rows]
