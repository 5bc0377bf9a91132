"""JSON payloads and raw arrays as columns, whole and taken apart, against their decoders."""

from contextlib import suppress
from random import Random

from tests.fuzz.kit import Choices, assert_same
from tests.support import frames
from tests.unpacking.random_payloads import DTYPES, Maker
from tfr_cli.decoders.arrays import NUMBER_DTYPES
from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.decoders.json_text import JsonDecoder
from tfr_cli.decoders.raw_arrays import RawArray
from tfr_cli.limits import Limits
from tfr_cli.model.column_types import UseRows, column_type, values_of
from tfr_cli.model.conform import conformer
from tfr_cli.model.forms import BYTES, Fields, Formed
from tfr_cli.model.inference import Shape
from tfr_cli.model.scalars import Changes
from tfr_cli.model.values import JsonStyle, json_line
from tfr_cli.native.columns.payloads import frames_to_column

_LIMITS = Limits(expansion=2000, depth=8)
_JSON = JsonDecoder(DecoderOptions(_LIMITS))
_CHOICES = 6  # Bytes of decisions, before the payloads.
_BETWEEN = b"\x1e"


def seeds(random):
    for _ in range(60):
        maker = Maker(Random(random.random()), random.choice([0, 0.1]), 0.05)
        _, make = maker.decoder(random.choice(["json", "json", "array"]), None)
        payloads = [maker.damaged(make()) for _ in range(random.randint(1, 4))]
        yield random.randbytes(_CHOICES) + _BETWEEN.join(payloads)


def check(data):
    choices, payloads = Choices(data[:_CHOICES]), data[_CHOICES:].split(_BETWEEN)
    column = frames_to_column(frames(payloads), BYTES)
    shape = tuple(choices.pick([1, 2, 3, 10**6]) for _ in range(choices.below(3)))
    shape = choices.pick([shape, (*shape, -1), (-1, *shape)])
    for decoder in _JSON, RawArray(NUMBER_DTYPES[choices.pick(list(DTYPES))], shape, _LIMITS):
        with suppress(UseRows):
            if formed := decoder.formed(column):
                _assert_stands_for(formed, list(map(decoder.decode, payloads)))
    # Whole payloads come to these two unchecked.
    if lines := _JSON.json_lines(column, False):
        assert_same(lines[0], _lines(map(_JSON.decode, payloads)), "respelled, then decoded")
    for schema in "long", "double", "string":
        if made := _JSON.column(column, schema, True, choices.one_in(2)):
            assert_same(values_of(made), list(map(_JSON.decode, payloads)), "typed, then decoded")


def _lines(rows, quote_ints=False):
    return b"".join(json_line(row, JsonStyle(quote_ints)) for row in rows)


def _assert_stands_for(formed, rows):
    column, form = formed
    assert_same(_lines(form.rows(column)), _lines(rows), "a form's rows, then the decoder's")
    for quote_ints in False, True:
        assert_same(formed.json_lines(quote_ints)[0], _lines(rows, quote_ints), "JSON")
    shape = Shape()
    shape.add(rows)
    schema = shape.schema()
    assert formed.shape().schema() == schema
    with suppress(UseRows):
        if column_type(schema) and column_type(schema).kind == "record":
            fitted = map(conformer(schema, Changes()), rows)
            assert_same(
                _lines(values_of(formed.table(schema, False, False))), _lines(fitted), "fit"
            )
    with suppress(UseRows):
        if (parts := form.parts(column)).form is not form:
            _assert_stands_for(parts, rows)
        elif isinstance(form, Fields):
            for name in form.forms.keys() - form.omitted:
                _assert_stands_for(form.field(column, name), [row and row[name] for row in rows])
        else:
            items = [item for row in rows for item in row or ()]
            _assert_stands_for(Formed(column.children[0], form.items), items)
