"""`as_row`: any plain Python data in the vocabulary of rows."""

import enum
from array import array
from collections import OrderedDict, namedtuple
from dataclasses import make_dataclass
from datetime import date, timedelta
from fractions import Fraction

import numpy as np
import pytest

from tfr_cli.decoders.plain import as_row
from tfr_cli.errors import DataError, LimitError
from tfr_cli.limits import Limits
from tfr_cli.model.values import Example, FloatList, Opaque

LIMITS = Limits()


@pytest.mark.parametrize(
    "value, row",
    [
        ((1, (2, 3)), [1, [2, 3]]),
        ({10, 9, 2.5}, [2.5, 9, 10]),
        (frozenset({"b", "a", 1}), ["a", "b", 1]),
        (OrderedDict(b=bytearray(b"x"), a=range(2)), {"b": b"x", "a": [0, 1]}),
        (namedtuple("Point", "x y")(1, 2), {"x": 1, "y": 2}),
        (make_dataclass("Point", ["x"])(1), {"x": 1}),
        (enum.IntEnum("Level", "LOW").LOW, 1),
        (1 + 2j, [1.0, 2.0]),
        (Fraction(1, 3), "1/3"),
        ([timedelta(minutes=10), -timedelta(seconds=1.5)], ["PT600S", "-PT1.5S"]),
        (array("f", [4.3]), [4.3]),
        (np.array([[4.3]], "float32"), [[4.3]]),
        ([np.float64(0.1), np.int8(3), np.bool_(1), np.str_("a")], [0.1, 3, True, "a"]),
        (np.longdouble(1.5), 1.5),
        (np.array([(1, 2.5)], "i4,f8"), [{"f0": 1, "f1": 2.5}]),
        (np.datetime64("2020-01-02T03:04:05.000000006"), "2020-01-02T03:04:05.000000006"),
        ({1: 0, None: 0, (1, "a"): 0}, {"1": 0, "null": 0, '[1,"a"]': 0}),
        ({b"k": 0, date(2020, 1, 2): 0}, {"k": 0, "2020-01-02": 0}),
        ({1: "int", "1": "text"}, [[1, "int"], ["1", "text"]]),
    ],
)
def test_forms(value, row):
    assert repr(as_row(value, LIMITS)) == repr(row)


def test_members_that_print_alike_are_both_kept():
    assert len(as_row({"a", b"a"}, LIMITS)) == 2


def test_rows_keep_their_classes():
    row = as_row(Example(a=FloatList(), b=[Opaque(b"x")]), LIMITS)
    assert (type(row), type(row["a"]), type(row["b"][0])) == (Example, FloatList, Opaque)


@pytest.mark.parametrize("value", [object(), np.ndarray, [len], 10**5000], ids=range(4))
def test_other_things_are_refused(value):
    with pytest.raises(DataError):
        as_row(value, LIMITS)


def test_depth_counts_through_shared_values():
    shared = [[[]]]
    assert as_row([shared, [shared]], Limits(depth=5))
    with pytest.raises(LimitError):
        as_row([shared, [shared]], Limits(depth=4))


def test_only_repeats_count_as_expansion():
    assert len(as_row([[index] for index in range(1000)], Limits(expansion=0))) == 1000
    assert as_row([[0] * 10] * 11, Limits(expansion=100))
    for bomb in ([[0] * 10] * 12, ["x" * 1000] * 3, range(10**30)):
        with pytest.raises(LimitError):
            as_row(bomb, Limits(expansion=100))
