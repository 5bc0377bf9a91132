"""Plain data, each value with the row that it should become."""

import pickle
import struct
from array import array
from collections import Counter, OrderedDict, defaultdict, deque
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from pickletools import genops
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy

_DTYPES = (
    "<i8",
    ">i2",
    "u1",
    ">u4",
    "?",
    "<f8",
    ">f8",
    "<f2",
    "S3",
    "<f4",
    "<c16",
    "M8[D]",
    "m8[s]",
)
# One of each class that the guard has a stand-in for.
SPECIMENS = (
    *(datetime(2024, 3, 1, tzinfo=ZoneInfo("UTC")), time(1, tzinfo=UTC), date.max, timedelta(1)),
    *(Fraction(1, 3), Decimal("1.5"), UUID(int=1), 1j, range(3), array("f", [1]), bytearray(b"a")),
    *(Counter("aab"), defaultdict(list), deque([1], 2), OrderedDict(a=1), [[[1] * 5] * 5] * 5),
    *({(2**70, "\ud800"): {1}}, frozenset([(1,)]), numpy.float32(1), numpy.array([None, "a"])),
    *(numpy.array(["é"], code) for code in ("<U1", ">U1")),
    *(numpy.array([1], code) for code in ("M8[ns]", "M8[Y]", "m8[s]", "c8")),
    *(numpy.zeros(1, [("a", "i1", (2,)), ("b", kind)]) for kind in ("S1", "O")),
    *(numpy.ones((2, 3), "u1", "F"), numpy.ones((2, 1, 2), "u1").transpose(1, 2, 0)),
)
_NAMES = (
    *("builtins.eval", "builtins.getattr", "builtins.bytes", "builtins.set", "builtins.range"),
    *("canary.sing", "array.array", "collections.Counter", "datetime.timezone", "pytz._p"),
    *("numpy.dtype", "numpy.ndarray", "uuid.UUID", "zoneinfo.ZoneInfo", "decimal.Decimal"),
)
_ARGUMENTS = (
    *(0, -1, 2, 2**31, 2**63, 2**2000, 1.5, float("inf"), float("nan"), None, True, (), (0,), {}),
    *([], set(), (2**40, 0), (1, 1), b"", b"\xff", "", "O8", "V0", "U0", "S0", "V2", "i1", "M8"),
    *(
        "F",
        "f",
        "Y",
        "ns",
        "../a",
        "Europe",
        "a\0",
        "sNaN",
        "1e999999999",
        "0e-999999999",
        "latin1",
    ),
)


def spliced(choices):
    """A pickle with whole opcodes changed, so that each stand-in meets arguments of every kind."""
    payload = pickle.dumps(choices.pick(SPECIMENS), choices.below(6))
    starts = [at for _, _, at in genops(payload)]
    opcodes = [payload[start:end] for start, end in pairwise([*starts, None])]
    for _ in range(1 + choices.below(3)):
        at, gone = choices.below(len(opcodes)), choices.pick([1, 1, 0, 2])
        opcodes[at : at + gone] = [_opcodes(choices, opcodes)]
    return b"".join(opcodes)


def _opcodes(choices, others):
    match choices.below(8):
        case 0:
            return choices.pick(others)
        case 1:
            return b"h" + bytes([choices.below(24)])  # A value from the memo.
        case 2:
            return b"c%s\n" % choices.pick(_NAMES).replace(".", "\n").encode()
        case 3:
            return choices.pick([b"", b"2", b"\x85", b"\x86", b"R", b")R", b"2\x86" * 20, b"b"])
    replacing = choices.pick([b"", b"0"])  # Either beside the last value, or in its place.
    return replacing + pickle.dumps(choices.pick(_ARGUMENTS), 3)[2:-1].removesuffix(b"q\0")


def scalar(choices):
    day = date.min + timedelta(choices.below(65536) * 55)
    zone = choices.pick([None, UTC, timezone(timedelta(minutes=-330))])
    clock = time(choices.below(24), 59, 1, choices.pick([0, 1, 999_999]), zone)
    return choices.pick(
        [
            lambda: choices.integer(128),
            lambda: choices.text(12),
            lambda: choices.blob(8),
            lambda: choices.pick([None, True, False, "\ud800", "x" * 300]),
            lambda: struct.unpack("d", choices.exactly(8))[0],
            lambda: Decimal(choices.integer(64)).scaleb(choices.integer(8)),
            lambda: UUID(bytes=choices.exactly(16)),
            lambda: choices.pick([day, clock, datetime.combine(day, clock)]),
        ]
    )()


def value(choices, depth=3):
    """Data whose row is plain to see, and that row."""
    kind = choices.below(8) if depth else 0
    if kind < 3:
        return (one := scalar(choices)), one
    pairs = [value(choices, depth - 1) for _ in choices.some(3)]
    if choices.one_in(4):
        pairs *= 2  # So that the memo is used.
    values, rows = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    if kind < 6:
        return choices.pick([list, tuple, deque])(values), rows
    keys, mapping = [choices.text(6) for _ in pairs], choices.pick([dict, OrderedDict])
    return mapping(zip(keys, values, strict=True)), dict(zip(keys, rows, strict=True))


def rarer_value(choices):
    """Data whose row takes rules to make."""
    numbers = [choices.integer(16) for _ in range(3)]
    if choices.one_in(3):
        keyed = {tuple(numbers): 1, numbers[0]: 2, "1": {scalar(choices)}}
        return choices.pick([set(numbers), keyed, 1.5j, range(numbers[0] % 9), timedelta(*numbers)])
    shape = [choices.below(4) for _ in choices.some(3)]
    fields = [(name, choices.pick(_DTYPES[:9])) for name in "ab"]
    dtype = numpy.dtype(fields if choices.one_in(5) else choices.pick(_DTYPES))
    stored = choices.exactly(dtype.itemsize * int(numpy.prod(shape)))
    values = numpy.frombuffer(stored, dtype).reshape(shape)
    return choices.pick(
        [values, values.T, values[()], numpy.rollaxis(values, -1) if shape else values]
    )
