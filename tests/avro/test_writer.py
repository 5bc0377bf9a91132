"""Writing: strict encoding, union branches, and files that repeat."""

import io
import math
import struct
from decimal import Decimal

import fastavro
import pytest

from tests.avro.kit import (
    Generator,
    Read,
    array,
    fastavro_file,
    fastavro_rows,
    header,
    logical,
    long,
    needs_core,
    random_table,
    raw_file,
    record,
    sized,
    write,
    write_batches,
)
from tfr_cli.errors import UsageError
from tfr_cli.formats.avro.batch import CompiledSchema
from tfr_cli.formats.avro.encode import row_encoder
from tfr_cli.formats.avro.format import CODECS
from tfr_cli.limits import Limits
from tfr_cli.model.avro_schema.documents import to_avro
from tfr_cli.model.avro_schema.json_values import when_absent
from tfr_cli.model.conform import conformer
from tfr_cli.model.scalars import Changes
from tfr_cli.model.values import BytesList, Int64List
from tfr_cli.native.avro.rows import avro_encode

ENUM = {"type": "enum", "name": "E", "symbols": ["a", "b"]}
MAP = {"type": "map", "values": "string"}
DATE, MILLIS = logical("date", "int"), logical("timestamp-millis")
DECIMAL = logical("decimal", "bytes", precision=4, scale=2)


def stored(schema, value):
    data, problems = write(record(v=schema), [{"v": value}])
    assert not problems
    return bytes(Read(data).batches[0].data)


@pytest.mark.parametrize("seed", range(60))
def test_fastavro_reads_random_tables(seed):
    schema, rows = random_table(seed)
    data, problems = write(schema, rows)
    assert (fastavro_rows(data), problems) == (rows, [])
    read = Read(data)
    again, problems = write(schema, read.json())
    assert (Read(again).text(), problems) == (read.text(), [])


@pytest.mark.parametrize("codec", CODECS)
def test_codecs(codec):
    rows = [f"row {i}" * 9 for i in range(2500)]
    data, _ = write("string", rows, codec=codec.upper())
    read = Read(data)
    assert (read.rows(), read.reader.codec) == (rows, codec)
    assert read.reader.checksummed == (codec not in ("null", "deflate"))
    if codec != "zstandard":  # fastavro needs another package for it.
        assert fastavro_rows(data) == rows


@pytest.mark.parametrize(
    "options", [{"codec": "gzip"}, {"codec": "lz4"}, {"level": 10}, {"codec": "snappy", "level": 1}]
)
def test_bad_options(options):
    with pytest.raises(UsageError):
        write("int", [], **options)


def test_bytes_depend_on_neither_batches_nor_jobs():
    rows = [bytes(i % 700) for i in range(1500)]
    whole, _ = write("bytes", rows)
    batch = Read(whole).batches[0]
    pieces = [batch.take(range(at, min(at + 77, 1500))) for at in range(0, 1500, 77)]
    assert write_batches("bytes", pieces, jobs=3)[0] == whole
    assert len(list(fastavro.block_reader(io.BytesIO(whole)))) == 8


def test_empty_files_and_empty_rows():
    assert fastavro_rows(write("int", [])[0]) == []
    assert fastavro_rows(write("null", [None] * 70_000)[0]) == [None] * 70_000


def test_a_copy_keeps_branches_names_and_metadata():
    schema = record("not-legal", v=["int", "long"])
    read = Read(
        header(schema, metadata={b"\xfe": b"\xff"})
        + raw_file(schema, b"\2\2")[len(header(schema)) :]
    )
    copy = Read(write_batches(read.reader.schema, read.batches, metadata=read.reader.metadata)[0])
    assert (copy.batches[0].data, to_avro(copy.reader.schema)) == (b"\2\2", schema)
    assert list(copy.reader.metadata.values()) == [b"\xff"]


def test_a_batch_of_another_schema_is_encoded_again():
    batches = Read(fastavro_file(record(a="int", b="string"), [{"a": 1, "b": "x"}])).batches
    data, _ = write_batches(record(b="bytes", a="double"), batches)
    assert fastavro_rows(data) == [{"a": 1.0, "b": b"x"}]


def test_illegal_names_come_back():
    row = {"image/encoded": 1, "image_encoded": 2, "image.encoded": 3, "": 4, "1é": 5}
    data, _ = write(record("a row", **dict.fromkeys(row, "int")), [row])
    read = Read(data)
    assert read.rows() == read.json() == [row]
    assert read.reader.portability() == []
    names = ["image_encoded_2", "image_encoded", "image_encoded_3", "_", "_1_"]
    assert list(fastavro_rows(data)[0]) == names


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        ("long", "9007199254740993", long(2**53 + 1)),
        ("long", 2.0, long(2)),
        ("long", True, long(1)),
        ("boolean", 1, b"\1"),
        ("long", Int64List([7]), long(7)),
        ("boolean", Int64List([1]), b"\1"),
        (array("boolean"), Int64List([1, 0]), b"\4\1\0\0"),
        ("double", 1, struct.pack("<d", 1)),
        ("double", "-Infinity", struct.pack("<d", -math.inf)),
        ("float", 4.3, struct.pack("<f", 4.3)),
        ("string", BytesList([b"caf\xc3\xa9"]), sized("café".encode())),
        ("bytes", {"base64": "/w=="}, sized(b"\xff")),
        (array("int"), 1, b"\2\2\0"),
        (ENUM, b"b", long(1)),
        (DATE, "1970-01-03", long(2)),
        (DATE, "19700103", long(2)),
        (MILLIS, "1970-01-01T01:00:00.5+01:00", long(500)),
        (MILLIS, "1970-01-01 00:00:01Z", long(1000)),
        (logical("timestamp-nanos"), "1969-12-31T23:59:59.999999999+00:00", long(-1)),
        (logical("time-micros"), "00:00:01.000002", long(1_000_002)),
        (DECIMAL, "-1.280", sized(b"\x80")),
        (DECIMAL, 0.1, sized(b"\x0a")),
        (logical("decimal", "fixed", size=3, precision=4), -1, b"\xff\xff\xff"),
        (logical("big-decimal", "bytes"), Decimal("1.23"), sized(sized(b"\x7b") + long(2))),
        (logical("duration", "fixed", size=12), "P1M2DT3.04S", struct.pack("<3I", 1, 2, 3040)),
        (
            logical("uuid", "fixed", size=16),
            "00010203-0405-0607-0809-0a0b0c0d0e0f",
            bytes(range(16)),
        ),
    ],
)
def test_accepted_forms(schema, value, expected):
    assert stored(schema, value) == expected


@pytest.mark.parametrize(
    ("union", "value", "branch"),
    [
        (["double", "long"], 2**53 + 1, 1),
        (["double", "long"], 1, 1),
        (["long", "double"], 2.0, 1),
        (["float", "double"], 4.3, 1),
        (["int", "long"], 2**40, 1),
        (["long", "boolean"], True, 1),
        (["long", "string"], "12", 1),
        (["string", "bytes"], b"a", 1),
        ([MAP, "bytes"], {"base64": "/w=="}, 1),
        ([ENUM, "string"], "c", 1),
        (["int", array("int")], [1], 1),
        ([DATE, "long"], 5, 1),
        (["null", "boolean", DATE], "2020-01-01", 2),
        ([record("A", x="long"), record("B", x="string")], {"x": "12"}, 1),
        ([record("A", x="float"), record("B", x="double")], {"x": 0.1 + 0.2}, 1),
    ],
)
def test_the_branch_that_loses_nothing(union, value, branch):
    assert stored(union, value)[0] == 2 * branch


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ("long", 1.5),
        ("long", 2**63),
        ("long", 2.0**60),
        ("long", [1, 2]),
        ("long", []),
        ("int", 2**40),
        ("boolean", "false"),
        ("boolean", None),
        ("boolean", 2),
        ("float", 1e300),
        ("double", "1.5x"),
        ("double", 10**400),
        ("string", 1),
        ("string", b"\xff"),
        ("string", "\ud800"),
        ("bytes", {"base64": "!"}),
        ({"type": "fixed", "name": "F", "size": 2}, b"a"),
        (ENUM, "c"),
        (array("int"), None),
        (MAP, {1: "a"}),
        (["null", "int", "boolean"], "a"),
        (DATE, "2020-02-30"),
        (DATE, "2020-01-01T01:00:00"),
        (DATE, True),
        (MILLIS, "2020-01-01T00:00:00.0001Z"),
        (logical("timestamp-micros"), "2020-01-01T00:00:00.0000001Z"),
        (logical("local-timestamp-millis"), "2020-01-01T00:00:00+01:00"),
        (DECIMAL, "1.234"),
        (DECIMAL, "100"),
        (DECIMAL, "1e999999999"),
        (DECIMAL, math.nan),
        (logical("uuid", "string"), 5),
        (logical("duration", "fixed", size=12), "P"),
    ],
)
def test_misfits_name_their_row_and_field(schema, value):
    data, (problem,) = write(record(a="int", v=schema), [{"a": 1, "v": value}])
    assert (problem.code, problem.place.record, problem.topic) == ("schema", 0, "v")
    assert fastavro_rows(data) == []


def test_a_misfit_leaves_nothing_behind():
    schema = record(a="float", inner=record("I", name="string", note=["string", "null"]))
    schema["fields"].append({"name": "n", "type": "int", "default": 7})
    good = {"a": 1.0, "inner": {"name": "x"}}
    rows = [good, {"a": 0.1 + 0.2, "inner": {}}, good | {"inner": {"nme": "x"}}, good]
    data, problems = write(schema, rows)
    assert fastavro_rows(data) == [{"a": 1.0, "inner": {"name": "x", "note": None}, "n": 7}] * 2
    assert [str(problem) for problem in problems] == [
        "in: record 1: 'inner/name' is null or missing",
        "in: record 2: 'inner/nme' is not in the schema",
    ]
    assert "'name'" in problems[1].hint


def test_rounding_is_reported_once_for_a_field():
    rows = [{"f": 4.3, "d": 1}, {"f": 1700000001.0, "d": 2**53 + 1}, {"f": 2**24 + 1, "d": 0.1}]
    _, problems = write(record(f="float", d="double"), rows)
    assert [(p.code, p.message, p.place.record, p.repeats) for p in problems] == [
        ("float32-loss", "float32 changes 'f': 1700000001 becomes 1700000000.0", 1, 2),
        ("float64-loss", "a double changes 'd': 9007199254740993 becomes 9007199254740992.0", 1, 1),
    ]


@needs_core
def test_plain_rows_encode_alike_in_the_core_and_the_general_encoder():
    values = [None, True, 1, -(2**31) - 1, 2**63, 4.3, 0.1 + 0.2, 1e300, math.nan, -math.inf]
    values += ["é", "\ud800", b"a", b"\xff", [], {}]
    values += [[value] for value in values] + [[1, 2], Int64List([1])]
    rows = [{}, {"v": 1, "extra": 1}, *({"v": value} for value in values)]
    for kind in [*Generator.PLAIN, DATE, ENUM, MAP, record("Inner")]:
        for type_ in (kind, array(kind), ["null", kind], [kind, "null"], [kind, array("int")]):
            compiled, changes = CompiledSchema(record(v=type_), Limits()), Changes()
            defaults = tuple(tuple(map(when_absent, t.fields)) for t in compiled.parsed.types)
            plain = avro_encode(compiled.program, defaults, rows)
            assert any(plain) or type_ not in Generator.PLAIN[1:]
            fit = conformer(compiled.table_type, changes, lenient=True)
            general = row_encoder(compiled, changes)
            for row, encoded in zip(rows, plain, strict=True):
                assert encoded is None or encoded == general(fit(row))
            assert not list(changes.problems(str))


def test_unions_within_unions_are_not_tried_in_every_combination():
    schema = record("A", next=["null", "A", record("B", next=["null", "A", "B"])])
    row = "misfit"
    for _ in range(60):
        row = {"next": row}
    assert [problem.code for problem in write(schema, [row])[1]] == ["schema"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_huge_row_gets_a_block_to_itself(jobs, monkeypatch):
    monkeypatch.setattr("tfr_cli.formats.avro.container.block_writer._HUGE_ROW", 100_000)
    rows = [b"a", b"b", bytes(100_000), bytes(100_000), bytes(70_000), b"c"]
    data, _ = write("bytes", rows, jobs=jobs)
    blocks = list(fastavro.block_reader(io.BytesIO(data)))
    assert [list(block) for block in blocks] == [rows[:2], *([row] for row in rows[2:])]
