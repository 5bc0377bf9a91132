"""The core's protobuf decoder gives what the decoders in Python give, or leaves a batch to them."""

from random import Random

import pytest

import tfr_cli
from tests.fuzz import fuzz_protos
from tests.fuzz.fuzz_protos import KINDS, compare, options_for
from tests.fuzz.kit import Choices, assert_same
from tests.fuzz.proto_inputs import tagged
from tests.support import example, field, rows_only, tfr, varint, write_records
from tfr_cli.formats.tfrecord import window
from tfr_cli.limits import Limits
from tfr_cli.native import CORE
from tfr_cli.source import units

pytestmark = pytest.mark.skipif(not CORE, reason="only the core has these fast paths")
ONE, CHOICE = 11, 311  # The fields of `All` that hold another.


@pytest.mark.parametrize("kind", KINDS)
def test_random_payloads(kind):
    random, results = Random(kind), []
    for _ in range(30):
        payload = fuzz_protos.payload(Choices(random.randbytes(600)), kind)
        results.append(compare(*options_for(kind), [payload]))
    rows, columns = map(sum, zip(*results, strict=True))
    assert rows > 18
    assert columns > 10


def test_wounded_payloads_and_low_limits():
    random = Random(0)
    taken = [fuzz_protos.check(random.randbytes(400))[0] for _ in range(60)]
    assert 20 < sum(taken) < 55


def nested(levels):
    return field(ONE, nested(levels - 1)) if levels else b""


@pytest.mark.parametrize(
    ("kind", "payload", "is_taken"),
    [
        ("three.All", field(ONE, b"\x18\1") + field(ONE, b"\x28\2"), True),  # Merged.
        ("three.All", field(CHOICE, b"\x18\1") + field(309, b"x") + field(CHOICE, b"\x28\2"), True),
        ("three.All", field(309, b"\xff") + field(CHOICE, b""), False),  # Overridden, yet parsed.
        ("three.All", field(23, b"\1\2") + tagged(23, 0, b"\3") + field(23, b"\4"), True),
        ("three.All", field(23, b"\x80"), False),
        ("three.All", field(9, b"\xff"), False),
        ("two.All", field(9, b"\xff"), True),
        ("two.All", field(34, b"\1\x09\2") + tagged(14, 0, b"\x09"), True),  # A closed enum.
        ("two.All", tagged(10, 3, b"\x08\1") + tagged(19, 3, tagged(1, 3, b"")), True),
        ("two.All", varint(10 << 3 | 3) + varint(11 << 3 | 4), False),
        ("two.All", field(50, b"\x08\1") + field(50, b"\x08" + varint(-1)) * 2, True),  # A map.
        ("three.All", field(70, b"\x08\5") + field(72, field(6, field(1, b"\x20\1"))), True),
        ("three.All", nested(12), True),
        ("three.All", nested(101), False),
        ("event", b"", True),
        ("event", b"\x78\1", False),
        ("tensor", b"\x08\1", True),
        ("tensor", b"\x08\1" + field(2, field(2, b"\x08" + varint(10**6))), False),
        ("elwc", field(2, example(a=[1])) + field(2, example(b=[0.5])), True),
    ],
    ids=lambda value: value[:12].hex() if isinstance(value, bytes) else None,
)
def test_rare_forms(kind, payload, is_taken):
    assert compare(*options_for(kind), [payload])[0] == is_taken


def test_the_depth_limit_is_kept_to_the_level():
    options = options_for("three.All", Limits(depth=5))
    assert [compare(*options, [nested(levels)])[0] for levels in (4, 5)] == [True, False]


def _logged(random, step):
    values = [b"\x15" + random.randbytes(3) + b"\x3f", field(8, b"\x08\1\x12\0\x2d\0\0\x80\x3f")]
    return b"\x10" + varint(step) + field(5, field(1, field(1, b"loss") + random.choice(values)))


def _ranked(random, step):
    documents = (example(score=[random.random()], url=[f"u{n}"]) for n in range(step % 3))
    return field(2, example(step=[step])) + b"".join(field(1, one) for one in documents)


def _typed(random, step):
    inner = field(70, b"\x08" + varint(step)) * (step % 2) + field(22, b"\0\0\xc0\x3f" * 2)
    return b"\x18" + varint(step) + inner + field(12, random.randbytes(2))


@pytest.mark.parametrize(
    ("kind", "make", "where"),
    [
        ("event", _logged, "value < 1"),
        ("elwc", _ranked, "len(examples) > 0"),
        ("two.All", _typed, "one_3 > 7"),
    ],
)
def test_commands_give_what_the_rows_give(tmp_path, monkeypatch, kind, make, where):
    random, (decoder, options) = Random(kind), options_for(kind)
    payloads = [make(random, step) for step in range(30)]
    payloads[20] = b"\x0f"
    path = write_records(tmp_path / "in.tfrecord", payloads)
    monkeypatch.setattr(units, "UNIT_BYTES", path.stat().st_size // 3)
    monkeypatch.setattr(window, "CHUNK", 256)
    typed = {"descriptor": options.descriptor, "message": kind} if options.descriptor else {}
    source = [path, "-d", decoder, *(f"--{name}={value}" for name, value in typed.items())]

    def results():
        commands = [["cat"], ["cat", "--to=csv"], ["stats", "--json"], ["cat", "--where", where]]
        runs = [tfr(*command, *source, "--skip-corrupt", code=3) for command in commands]
        runs.append(tfr("validate", "--json", *source, code=1))
        with pytest.warns(UserWarning, match="record 20"):
            rows = list(tfr_cli.read(path, decoder, skip_corrupt=True, **typed))
        return [(run.out, run.err) for run in runs], rows

    with rows_only():
        expected = results()
    assert len(expected[1]) == 29
    assert_same(results(), expected, "the core, then the rows")
