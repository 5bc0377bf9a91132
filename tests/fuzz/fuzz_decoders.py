"""The pickle guard, and on the same bytes `auto`, fields by number, tensors and events.

Python's own unpickler sees only what its pickler has just written, never fuzzed bytes.
"""

import pickle
import warnings
from contextlib import suppress

from tests.fuzz import pickle_inputs
from tests.fuzz.kit import Choices, Wounds, assert_same, strict_json
from tests.fuzz.pickle_watch import watched
from tests.support import example, field, varint
from tfr_cli.decoders import load_decoder
from tfr_cli.decoders.auto import judge
from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.decoders.fields import encode_fields
from tfr_cli.decoders.plain import as_row
from tfr_cli.errors import DataError, LimitError
from tfr_cli.limits import Limits
from tfr_cli.model.values import JsonStyle, json_line

_LIMITS = Limits(expansion=2000)
_OPTIONS = DecoderOptions(_LIMITS)
_PICKLE = load_decoder("pickle", _OPTIONS)
_RAW = b"\0"
_REFUSED = object()

# What is imported on first use must be there before imports are watched.
for _specimen in pickle_inputs.SPECIMENS:
    _PICKLE.decode(pickle.dumps(_specimen, 0))


def seeds(random):
    plain = list(pickle_inputs.SPECIMENS)
    plain += [pickle_inputs.value(Choices(random.randbytes(40)))[0] for _ in range(12)]
    yield from (_RAW + pickle.dumps(value, random.randrange(6)) for value in plain)
    yield _RAW + b"ccanary\nsing\n(I1\ntR."
    yield _RAW + b"\x80\4\x8c\6canary\x8c\4sing\x93)\x81."
    yield _RAW + b"(icanary\nsing\n."
    shape = field(2, field(2, b"\x08\2") + field(2, b"\x08\1" + field(2, b"x")))
    tensors = [
        b"\x08" + varint(dtype) + shape + field(number, values)
        for dtype, number, values in [
            *((1, 4, bytes(8)), (1, 5, b"\0\0\x80?"), (7, 8, b"ab"), (9, 10, b"\1\2")),
            *((19, 13, b"\1"), (14, 4, b"abcd"), (10, 11, b"\1"), (8, 4, b"abcd" * 4)),
        ]
    ]
    values = [b"\x15\0\0\x80?", field(8, tensors[1]), field(8, b"\x08\3\x12\0\x38\5")]
    values += [field(4, b"\x08\1" + field(4, b"\x89PNG")), field(5, field(6, bytes(8)))]
    events = [field(5, field(1, field(1, b"loss") + value)) for value in values]
    events += [field(3, b"brain.Event:2"), events[0] + events[1]]
    stamped = [b"\x09\0\0\0\0\0\0\xd9A\x10\7" + event for event in events]
    others = [example(a=[1]), b'{"a":[1,2.5,"x",null]}', "café\n".encode(), b"\x0b\x08\1\x0c"]
    yield from (_RAW + payload for payload in tensors + stamped + others)
    yield from (bytes([1 + number % 2]) + random.randbytes(40) for number in range(30))


def check(data):
    choices = Choices(data)
    payload = choices.pick([Choices.rest, pickle_inputs.spliced, _pickled])(choices)
    most = 1_000_000 + 1000 * (len(payload) + _LIMITS.expansion)
    with watched(most if sum(payload) % 8 == 0 else None):
        row = _decode("pickle", payload)
    _assert_printable(row, payload)
    chosen = judge(payload) if payload else "bytes"
    assert chosen != "pickle"
    for name in dict.fromkeys([chosen, "proto", "tensor", "event"]):
        row = _decode(name, payload, must_fit=name == chosen)
        _assert_printable(row, payload)
        if row is not _REFUSED and name in ("proto", "tensor", "event"):
            _assert_nothing_hidden(name, row, payload, exact=name == chosen == "proto")


def _pickled(choices):
    """A pickle of generated data, which is read as Python reads it; then wounded."""
    protocol, wounds = choices.below(6), Wounds(choices, choices.below(3))
    if choices.one_in(2):
        value, expected = pickle_inputs.value(choices)
        payload = pickle.dumps(value, protocol)
        assert_same(_PICKLE.decode(payload), expected, f"ours, then the data, of {value!r}")
    else:
        payload = pickle.dumps(pickle_inputs.rarer_value(choices), protocol)
    with suppress(LimitError), warnings.catch_warnings(action="ignore"):
        expected = as_row(pickle.loads(payload), _LIMITS)
        assert_same(_PICKLE.decode(payload), expected, f"ours, then Python's, of {payload!r}")
    return wounds.hit(payload)


def _decode(name, payload, must_fit=False):
    try:
        return load_decoder(name, _OPTIONS).decode(payload)
    except DataError as error:
        assert not must_fit or isinstance(error, LimitError), f"auto chose {name}, but {error}"
        assert error.problem.hint
        return _REFUSED


def _assert_printable(row, payload):
    if row is not _REFUSED:
        line = json_line(row, JsonStyle())
        assert len(strict_json(line)) == 1
        assert len(line) < 400 * (len(payload) + _LIMITS.expansion), len(line)


def _assert_nothing_hidden(name, row, payload, exact):
    decoder = load_decoder(name, _OPTIONS)
    again = encode_fields(row) if name == "proto" else decoder.encode(row)
    if exact:  # But for the order of the fields, which `auto` lets pass.
        assert sorted(again) == sorted(payload), (payload, row, again)
    # A one-value tensor is written in full, so this is never nearer to a limit than the first.
    assert_same(decoder.decode(again), row, f"{name}, written and read again, of {payload!r}")
