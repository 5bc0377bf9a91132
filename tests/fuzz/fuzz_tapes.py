"""Tapes: any Python value gives the row, the JSON, the type and the columns that `as_row` does."""

import math
from array import array
from collections import OrderedDict
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from itertools import accumulate

import numpy as np

from tests.fuzz.kit import Choices, assert_same
from tfr_cli.decoders.plain import as_row
from tfr_cli.errors import TfrError
from tfr_cli.formats.batch import Places
from tfr_cli.formats.tape_batch import Recorder, TapeBatch
from tfr_cli.limits import Limits
from tfr_cli.model.column_types import values_of
from tfr_cli.model.conform import conformer
from tfr_cli.model.inference import Shape
from tfr_cli.model.scalars import Changes
from tfr_cli.model.values import FloatList, JsonStyle, json_line

NAMES = ["a", "b", "c", "é", "a/b", "base64", "feature_lists", "context", ""]
REALS = [0.0, -0.0, 1.0, 0.1, 1 / 3, 2.0**24 + 1, 1e-40, 1e16, 3e38, 1e300, math.inf, math.nan]
DTYPES = ["f4", "f4", "f8", "i8", "i8", "i4", "i2", "i1", "u1", "u2", "u4", "u8", "?", "f2", ">f4"]
MOMENTS = [datetime(2024, 1, 31, 12), datetime(1969, 12, 31, 1, 2, 3, 4000), datetime.max]
ODD = [
    *(2**63, -(2**70), "\ud800", Decimal("1.50"), {1: 2}, {"base64": "YQ=="}, {3, 1}, range(2)),
    *(bytearray(b"a"), FloatList([0.5]), OrderedDict(a=1), object(), timedelta(1)),
    datetime(2024, 1, 31, tzinfo=timezone(timedelta(hours=1))),
    *(np.datetime64("2024-01-31"), np.timedelta64(1, "s"), np.array(["2024"], "M8[ns]")),
    *(np.ma.array([1, 2], mask=[0, 1]), np.zeros(1, [("x", "f4")]), np.complex64(0.1j)),
    *(np.str_("a\0"), np.bytes_(b"a\0"), np.array(["é", ""]), np.array([b"a"]), np.longdouble(1)),
    *(np.array([1, "a", None], object), np.broadcast_to(np.float32(0.1), (2, 2))),
]


def maker(choices, depth=2):
    """What makes the values of one field. They are mostly alike, as a real field's are."""

    def numbers(dtype, shape):
        if "f" in dtype:
            with np.errstate(over="ignore"):
                flat = np.array([choices.pick(REALS) for _ in range(math.prod(shape))], dtype)
        else:
            flat = np.array([choices.integer(64) for _ in range(math.prod(shape))], "i8")
        return flat.astype(dtype).reshape(shape)

    def numpy_array(dtype, rank):
        whole = numbers(dtype, [choices.below(4) for _ in range(rank)])
        return choices.pick([whole, whole.T, whole[::-2]]) if rank else whole

    dtype, rank = choices.pick(DTYPES), choices.pick([1, 1, 1, 0, 2])
    makers = [
        lambda: choices.below(100),
        lambda: choices.integer(64),
        lambda: choices.pick(REALS[:5]),
        lambda: choices.pick([*REALS, 1, 2**24 + 1]),
        lambda: choices.text(12),
        lambda: choices.pick(["NaN", "Infinity", "=1", "2024-01-31"]),
        lambda: choices.pick([b"", b"text", b"\xff"]),
        lambda: choices.one_in(2),
        lambda: choices.pick([date.min, date(2024, 1, 31), date.max]),
        lambda: choices.pick(MOMENTS),
        lambda: choices.pick(MOMENTS).replace(tzinfo=UTC),
        lambda: numbers(dtype, [1])[0],
        lambda: numpy_array(dtype, rank),
        lambda: numpy_array(dtype, rank),
    ]
    if depth and choices.one_in(4):
        item, container = maker(choices, depth - 1), choices.pick([list, list, tuple])
        return lambda: container(item() for _ in choices.some(3))
    if depth and choices.one_in(6):
        return record_maker(choices, depth - 1)
    return choices.pick(makers)


def record_maker(choices, depth=2):
    names = NAMES if choices.one_in(8) else NAMES[:4]
    fields = {choices.pick(names): maker(choices, depth) for _ in range(1 + choices.below(4))}
    odds = choices.pick([250, 250, 30])

    def record():
        members = {name: make() for name, make in fields.items()}
        for name in fields:
            if choices.one_in(odds):
                members[name] = choices.pick([maker(choices, 1)(), choices.pick(ODD)])
            elif choices.one_in(odds // 2):
                members[name] = None
            elif choices.one_in(odds // 2):
                del members[name]
        return dict(reversed(members.items())) if choices.one_in(odds) else members

    return record


def seeds(random):
    return (random.randbytes(random.randrange(50, 600)) for _ in range(60))


def check(data):
    """Gives whether the records became columns."""
    choices = Choices(data)
    limits = Limits(depth=choices.pick([100, 100, 2]), expansion=choices.pick([10**7, 10**7, 4]))
    make, recorder, rows, tapes = record_maker(choices), Recorder(limits), [], []
    for _ in range(1 + choices.below(8)):
        value = [make()] * 3 if choices.one_in(64) else make()
        row, tape = attempt(as_row, value, limits), attempt(recorder.record, value)
        if isinstance(row, TfrError) or isinstance(tape, TfrError):
            assert repr(row) == repr(tape)
        else:
            rows.append(row)
            tapes.append(tape)
    bounds = array("Q", accumulate(map(len, tapes), initial=0))
    batch = TapeBatch(b"".join(tapes), len(tapes), Places("given", 0), bounds)
    assert_same(next(batch.decode()).rows, rows, "rows")
    style = JsonStyle(quote_ints=choices.one_in(2))
    lines = b"".join(part.data for part in batch.json_lines(style))
    assert_same(lines, b"".join(json_line(row, style) for row in rows), "JSON")
    if not (rows and (shape := batch.shape())):
        return False
    expected = Shape()
    expected.add(rows)
    assert_same(facts(shape), facts(expected), "shape")
    if columns := batch.columns(shape.schema()):
        changes = Changes()
        conformed = list(map(conformer(shape.schema(), changes), rows))
        assert not changes.losses
        assert_same(spelled(values_of(columns.table)), spelled(conformed), "columns")
    return bool(columns)


def attempt(work, *arguments):
    try:
        return work(*arguments)
    except TfrError as error:
        return error


def facts(shape):
    inner = {name: facts(field) for name, field in shape.fields.items()}
    own = shape.count, shape.objects, list(shape.kinds), shape.digits
    return (
        own,
        sorted(shape.traits),
        sorted(shape.lengths),
        inner,
        shape.items and facts(shape.items),
    )


def spelled(rows):
    return [json_line(row, JsonStyle()) for row in rows]
