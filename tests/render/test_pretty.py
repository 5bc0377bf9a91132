"""The `pretty` view, and the text helpers under it."""

import random
import re
import struct
from datetime import date

import pytest

from tfr_cli.model.values import BytesList, Example, FloatList, Int64List, Opaque, SequenceExample
from tfr_cli.render.pretty import pretty
from tfr_cli.render.text import cells, plural, safe, size

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 640, 480) + bytes(51_000)


def body(row, width=60):
    return pretty(row, "heading", width, color=False).splitlines()[1:]


def test_an_example():
    row = Example(
        empty=FloatList(),
        image=BytesList([PNG]),
        name=BytesList(["café".encode(), b"\xff\x00"]),
        none=None,
        score=FloatList([4.3, 1.0, float("nan")]),
        tensor=BytesList([bytes.fromhex("0801120022040000c03f")]),
        text=BytesList([b"word " * 100]),
        tokens=Int64List(range(500)),
    )
    assert pretty(row, "a.tfrecord, record 0", 60, color=False).splitlines() == [
        "── a.tfrecord, record 0 ────────────────────────────────────",
        "empty   float[0]    []",
        "image   bytes[1]    PNG 640×480, 51 kB",
        'name    bytes[2]    "café", binary, 2 B: ff 00',
        "none    no kind",
        "score   float[3]    4.3, 1.0, NaN",
        "tensor  bytes[1]    tensor float32 (1.5)",
        'text    bytes[1]    "word word word wor… 482 more characters',
        "tokens  int64[500]  0, 1, 2, 3, 4, 5, 6, 7, 8, 9 … 490 more",
    ]


def test_a_sequence_example():
    steps = [FloatList([0.25] * (step + 1)) for step in range(7)]
    row = SequenceExample(context=Example(id=Int64List([1])), feature_lists={"rgb": steps})
    assert body(row) == [
        "context",
        "  id     int64[1]       1",
        "feature_lists",
        "  rgb    float[7×1..7]",
        "    [0]                 0.25",
        "    [1]                 0.25, 0.25",
        "    [2]                 0.25, 0.25, 0.25",
        "    [3]                 0.25, 0.25, 0.25, 0.25",
        "    … 3 more",
    ]


def test_other_rows():
    assert body("one two three four five six", 20) == ['"one two three four ', 'five six"']
    assert body("x" * 1000)[-1] == "… 664 more characters"
    assert body({"a": {"b": {"c": 1}}}) == ["a.b.c  int  1"]
    assert body([[1] * 9] * 2) == ["int[2×9]", *(f"  [{at}]  1{', 1' * 8}" for at in (0, 1))]
    assert body({}) == ["object  {}"]
    assert body(Opaque(b"ab")) == ["bytes  text, 2 B: 61 62"]
    assert body({"dtype": "int8", "shape": [1, 2], "values": [[1, 2]]}) == ["int8[1×2]  [1, 2]"]
    assert body({"wall_time": 1.7e9}) == ["wall_time  float  1700000000.0  2023-11-14 22:13:20 UTC"]
    assert body({"user": {"born": date(2000, 1, 2), "pet": None}}) == [
        "user",
        "  born  date  2000-01-02",
        "  pet         null",
    ]


def test_wide_characters_keep_the_columns():
    lines = body({"名前": 1, "e\u0301": 2, "abc": 3})
    assert lines == ["名前  int  1", "e\u0301     int  2", "abc   int  3"]


def random_row(rng, depth=0):
    text = "".join(rng.choices('ab "\\\x1b\n\x9b\u202e日😀\u0301\ud800', k=rng.choice([0, 3, 150])))
    if depth > 3 or rng.random() < 0.4:
        blob = text.encode(errors="surrogatepass")
        return rng.choice([None, True, 10**90, -1.5, text, blob, PNG, Int64List(range(99))])
    items = [random_row(rng, depth + 1) for _ in range(rng.choice([0, 1, 2, 6]))]
    return rng.choice([items, {f"{text}{index}": item for index, item in enumerate(items)}])


@pytest.mark.parametrize("width", [20, 80, 160])
def test_any_row_fits_the_width_and_stays_text(width):
    rng = random.Random(width)
    for _ in range(40):
        row, heading = random_row(rng), "\x1b]0;title\a" * rng.randrange(30)
        plain = pretty(row, heading, width, color=False)
        assert re.sub(r"\x1b\[\d+m", "", pretty(row, heading, width, color=True)) == plain
        for line in plain.split("\n"):
            assert cells(line) <= width
            assert safe(line) == line


def test_deep_and_shared_rows_stay_short():
    row = 1
    for _ in range(99):
        row = {"next": row}
    assert len(body(row, 80)) < 20


def test_safe():
    assert safe("a\tb\n\x1b[0m\x7f\x85\u202e\udcff") == r"a\tb\n\x1b[0m\x7f\x85\u202e\udcff"
    assert safe("café 日本 👩\u200d🔬\xa0") == "café 日本 👩\u200d🔬\xa0"


def test_size_and_plural():
    assert [size(0), size(999), size(1000), size(1540)] == ["0 B", "999 B", "1.0 kB", "1.5 kB"]
    assert [size(51_200), size(999_600), size(3 * 10**9)] == ["51 kB", "1.0 MB", "3.0 GB"]
    counted = [plural(1, "record"), plural(1200, "record"), plural(0, "index"), plural(2, "entry")]
    assert counted == ["1 record", "1,200 records", "0 indexes", "2 entries"]
