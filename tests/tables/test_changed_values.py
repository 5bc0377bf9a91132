"""Values that a conversion could change unseen: each arrives whole, or is named."""

from decimal import Decimal

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

import tfr_cli
from tests.avro.kit import logical, record
from tests.support import rows_only


def avro(path, schema, *rows):
    with open(path, "wb") as file:
        fastavro.writer(file, schema, rows)


def parquet(path, **columns):
    pq.write_table(pa.table(columns), path)


@pytest.fixture
def events(here):
    schema = record(event=[record("Created", id="long"), record("Deleted", id="long")], x="long")
    for name in ("Created", "Deleted"):
        avro(here / f"{name}.avro", schema, {"event": (name, {"id": 7}), "x": 1})


@pytest.mark.usefixtures("events")
def test_the_branch_of_a_union_is_kept_and_compared(here):
    here("convert Deleted.avro --drop x -o out.avro")
    with open(here / "out.avro", "rb") as file:
        rows = list(fastavro.reader(file, return_record_name=True))
    assert rows == [{"event": ("Deleted", {"id": 7})}]
    assert "event/Deleted/id" in here("diff Deleted.avro Created.avro", code=1).out


@pytest.mark.usefixtures("events")
def test_a_format_without_branches_is_refused(here):
    for option in ("", "--drop x"):
        here.refused(f"convert Deleted.avro {option} -o refused.tfrecord", "Created or Deleted")
    here("convert Deleted.avro --drop event --strict -o out.tfrecord")


def test_an_unknown_logical_type_is_kept(here):
    moment = logical("datetime", "string")
    avro(here / "in.avro", record(at=moment, x="long"), {"at": "2024-01-02T03:04:05", "x": 1})
    here("convert in.avro --drop x -o out.avro")
    with open(here / "out.avro", "rb") as file:
        assert fastavro.reader(file).writer_schema["fields"] == [{"name": "at", "type": moment}]


@pytest.fixture
def durations(here):
    for unit in ("s", "ms"):
        parquet(here / f"{unit}.parquet", d=pa.array([5], pa.duration(unit)))


@pytest.mark.usefixtures("durations")
@pytest.mark.parametrize("step", [1, -1])
def test_durations_are_read_in_the_finest_unit(here, step):
    inputs, counts = " ".join(["s.parquet", "ms.parquet"][::step]), [5000, 5][::step]
    here(f"merge {inputs} -o out.parquet")
    assert pq.read_table(here / "out.parquet")["d"].chunk(0) == pa.array(counts, pa.duration("ms"))
    for option in ("", "-n 2"):
        assert here(f"cat {inputs} {option}").rows == [{"d": count} for count in counts]
    assert '"max":5000' in here(f"stats {inputs} --json").out


@pytest.mark.usefixtures("durations")
def test_durations_are_compared_by_their_length(here):
    here("diff s.parquet ms.parquet", code=1)
    parquet(here / "same.parquet", d=pa.array([5000], pa.duration("ms")))
    here("diff s.parquet same.parquet")
    here("convert s.parquet -o s.avro")
    here("diff s.parquet s.avro")
    here.refused("diff s.avro ms.parquet", "'d' is a duration in ms and in s")


@pytest.mark.usefixtures("durations")
def test_a_duration_too_long_for_the_finest_unit_is_no_damage(here):
    parquet(here / "long.parquet", d=pa.array([2**62], pa.duration("s")))
    here.refused("merge long.parquet ms.parquet -o refused.parquet", "long.parquet", "too long")


def test_an_interval_is_refused_by_name(here):
    column = pa.array([(1, 2, 3)], pa.month_day_nano_interval())
    feather.write_feather(pa.table({"t": column}), here / "in.arrow")
    here.refused("cat in.arrow", "month_day_nano_interval, which tfr cannot read")


def test_a_typed_struct_is_not_the_json_form_of_bytes(here):
    parquet(here / "in.parquet", img=[{"base64": "YQ=="}])
    assert here.examples("in.parquet") == [{"img/base64": ["YQ=="]}]


def test_unwrapping_an_empty_list_is_noted(here):
    tfr_cli.write([{"t": [], "u": [1]}, {"t": [5], "u": [2]}], here / "in.tfrecord")
    assert "in 't'. " in here("convert in.tfrecord --unwrap -o out.parquet").err
    assert pq.read_table(here / "out.parquet")["t"].to_pylist() == [None, 5]


def test_each_key_of_a_mixed_map_has_its_own_kind(here):
    values = {"type": "map", "values": ["long", "double", "string"]}
    avro(here / "in.avro", record(m=values), {"m": {"time": 1700000000000, "key": "k"}})
    assert here.examples("in.avro") == [{"m/key": ["k"], "m/time": [1700000000000]}]


def test_unsigned_integers_stay_integers_in_avro(here):
    parquet(here / "in.parquet", h=pa.array([1, 2**63], pa.uint64()))
    here("convert in.parquet -o out.avro")
    here("diff in.parquet out.avro")
    assert here("cat out.avro").rows == [{"h": 1}, {"h": 2**63}]


@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
def test_wide_integers_stay_integers_at_any_depth(here, suffix):
    rows = [{"n": 2**64, "list": [-(2**70), 1], "object": {"n": 2**63}, "x": 1}]
    here.write("in.jsonl", rows)
    here(f"convert in.jsonl -o out.{suffix}")
    here(f"convert out.{suffix} --rename x=y -o again.avro")
    assert here(f"cat out.{suffix}").rows == here("cat again.avro --rename y=x").rows == rows
    here(f"diff in.jsonl out.{suffix}")


@pytest.mark.parametrize("name", ["in.jsonl", "in.parquet"])
def test_a_list_of_null_records_is_not_dropped_unseen(here, name):
    here.write("in.jsonl", [{"a": [{"p": 1}]}, {"a": [None]}])
    here("convert in.jsonl -o in.parquet")
    here.refused(f"convert {name} -o refused.tfrecord", "'a' is a list of nulls")


def test_bytes_in_a_map_equal_their_csv(here):
    parquet(here / "in.parquet", m=pa.array([[("k", b"\xff")]], pa.map_(pa.string(), pa.binary())))
    here("convert in.parquet -o out.csv")
    here("diff in.parquet out.csv")


def test_a_null_struct_of_fixed_bytes_keeps_its_type(here):
    column = pa.array([{"id": b"abc"}, None], pa.struct({"id": pa.binary(3)}))
    parquet(here / "in.parquet", s=column, x=[1, 2])
    with rows_only():
        here("convert in.parquet --drop x -o out.parquet")
    assert pq.read_table(here / "out.parquet") == pa.table({"s": column})


def test_a_recursive_record_equals_its_csv(here):
    link = record("Link", n="int", next=["null", "Link"])
    avro(here / "in.avro", record(c=link), {"c": {"n": 1, "next": {"n": 2, "next": None}}})
    here("convert in.avro -o out.csv")
    here("diff in.avro out.csv")


@pytest.mark.parametrize(("name", "text"), [("in.csv", "label\n99\n"), ("in.jsonl", {"label": 99})])
def test_input_that_breaks_its_schema_is_refused(here, name, text):
    here.write(name, text)
    here.write("label.json", {"version": 1, "features": {"label": {"type": "int64", "max": 2}}})
    here.refused(f"convert {name} --schema label.json -o refused.tfrecord", "99", "--rejects")


def test_late_feature_lists_give_all_records_one_shape(here):
    late = {"context": {"id": [2]}, "feature_lists": {"rgb": [[1]]}}
    frames = b""
    for row in ({"id": 1}, late):
        here.write("one.jsonl", [row])
        here("convert one.jsonl -f -o one.tfrecord")
        frames += (here / "one.tfrecord").read_bytes()
    here.write("in.tfrecord", frames)
    assert here("cat in.tfrecord").rows == [{"context": {"id": [1]}, "feature_lists": {}}, late]


@pytest.mark.parametrize("other", [0.5, 3])
def test_a_packed_decimal_keeps_its_digits_in_an_example(here, other):
    parquet(here / "in.parquet", price=[Decimal("1234567.89")], other=[other])
    command = "convert in.parquet --pack all=price,other -o out.tfrecord"
    assert "float32 changes 'all': 1234567.89" in here(command, code=1).err
    here(command, "--cast", "all=float")
    assert here("cat out.tfrecord").rows == [{"all": [1234567.9, other]}]
