"""--where, as the commands and the Python API offer it."""

import json
from unittest import mock

import pytest

import tfr_cli
from tests.support import example, frames, payloads_of, rows_only, tfr, write_records
from tfr_cli.source import units

ODD_AND_HIGH = "id % 2 == 1 and score >= 4.3 and not contains(text, 'm')"
EXPECTED = [n for n in range(43, 100) if n % 2 and n % 3]


def record(n):
    # The names are not in sorted order, so a record that was encoded anew would differ.
    return example(text=[b"spam" if n % 3 == 0 else b"egg"], score=[n / 10], id=[n], all=[n, 1])


@pytest.fixture
def data(tmp_path):
    write_records(tmp_path / "data" / "a.tfrecord", map(record, range(60)))
    write_records(tmp_path / "data" / "b.tfrecord", map(record, range(60, 100)))
    return tmp_path / "data"


def ids(*args, **how):
    rows = map(json.loads, tfr("cat", *args, **how).out.splitlines())
    return [row["id"][0] if isinstance(row["id"], list) else row["id"] for row in rows]


def test_chosen_records_are_copied_and_accounted_for(data, tmp_path):
    out = tmp_path / "out.tfrecord"
    done = tfr("convert", data, "--where", ODD_AND_HIGH, "-o", out)
    assert payloads_of(out.read_bytes()) == list(map(record, EXPECTED))
    assert "Read 100, kept 19, dropped 81 by --where" in done.err
    done = tfr("merge", data, "--where", "id < 60", "--shuffle", "-n", 5, "-o", out, "-f")
    assert "Read 100, kept 5, dropped 95 (40 by --where, 55 by -n)" in done.err


@pytest.mark.parametrize("suffix", ["tfrecord.gz", "avro", "parquet", "arrow", "jsonl", "csv"])
def test_every_format_and_command(data, tmp_path, suffix):
    path, where = tmp_path / f"in.{suffix}", ["--where", ODD_AND_HIGH]
    tfr("convert", data, "--unwrap" if "tfrecord" not in suffix else "-f", "-o", path)
    assert ids(path, *where) == ids(path, *where, "--fields", "id") == EXPECTED
    assert ids(path, *where, "--drop", "score,text") == EXPECTED
    with rows_only():
        assert ids(path, *where) == EXPECTED
    assert tfr("count", path, *where).out == "19\n"
    assert json.loads(tfr("stats", path, *where, "--json").out)["records"] == 19
    assert "19 " in tfr("schema", path, *where).out
    wrong = tfr("count", path, "--where", "scroe > 1", code=2)
    assert "'scroe', which no record has" in wrong.err
    assert "Did you mean score?" in wrong.err


def test_the_order_of_effect(data):
    assert ids(data, "--skip", 50, "--where", "id % 10 == 0", "--where", "id > 0", "-n", 2) == [
        50,
        60,
    ]
    assert ids(data, "--where", "score == 4.3", "--rename", "score=s") == [43]
    chosen = tfr("cat", data, "--where", "id > 30", "--to", "tfrecord").raw
    sample = ["--sample", 0.5]
    assert ids(data, "--where", "id > 30", *sample) == ids(*sample, stdin=chosen)


def test_even_shards_are_of_the_chosen_records(data, tmp_path):
    done = tfr("split", data, "--where", "id < 40", "--shards", 4, "-o", tmp_path / "o/a.tfrecord")
    assert [len(payloads_of(p.read_bytes())) for p in (tmp_path / "o").iterdir()] == [10] * 4
    assert "Read 100, kept 40" in done.err


@pytest.mark.parametrize("command", ["convert", "count", "schema", "stats"])
@pytest.mark.parametrize(
    ("text", "said"),
    [("id < 70 or all > 0", "any(…) or all(…)"), ("id < 70 or text > 1", "beside the number 1")],
)
def test_a_failure_names_the_record(data, tmp_path, command, text, said):
    out = tmp_path / "out.tfrecord"
    done = tfr(command, data, "--where", text, *["-o", out] * (command == "convert"), code=1)
    assert "b.tfrecord: record 10" in done.err
    assert said in done.err
    assert not out.exists()


def test_records_past_the_limit_do_not_fail(data):
    assert ids(data, "--where", "id < 2 or text > 1", "-n", 2) == [0, 1]


def test_a_mistake_is_shown_in_its_place(data):
    lines = tfr("cat", data, "--where", "id > 1 and text.x", code=2).err.splitlines()
    assert lines[1:3] == ["| id > 1 and text.x", "|            ^^^^^^"]
    assert "'depth' limit" in tfr("cat", data, "--where", "not " * 200 + "id", code=1).err


@pytest.mark.parametrize("command", ["cat", "count", "schema", "stats"])
def test_matching_nothing_is_noted(data, command):
    assert "matches no record" in tfr(command, data, "--where", "id in [-1]").err
    assert "contains(text, 'pa')" in tfr(command, data, "--where", "'pa' in text", code=1).err


def test_a_name_may_come_late_or_never_in_a_pipe():
    piped = frames([example(id=[0]), example(id=[1], late=[1])])
    assert ids("--where", "late == 1", stdin=piped) == [1]
    for command in ("cat", "count"):
        assert "Did you mean late?" in tfr(command, "--where", "lat", stdin=piped, code=2).err


def test_a_record_that_does_not_decode_is_damage(tmp_path):
    path = write_records(tmp_path / "a.tfrecord", [record(1), b"\xff", record(2), record(3)])
    given = [path, "-d", "example", "--where", "id != 2"]
    assert "record 1" in tfr("count", *given, code=1).err
    done = tfr("convert", *given, "--skip-corrupt", "-o", tmp_path / "b.tfrecord", code=3)
    assert "dropped 2 (1 by --skip-corrupt, 1 by --where)" in done.err


def test_folders_are_names_too(tmp_path):
    for day in (1, 2):
        write_records(tmp_path / f"in/day={day}/a.tfrecord", [record(day), record(day + 10)])
    assert ids(tmp_path / "in", "--where", "day == 2") == [2, 12]
    assert tfr("count", tmp_path / "in", "--where", "day == 2 and id > 5").out == "1\n"
    mixed = tfr("merge", tmp_path / "in", "--interleave", "--where", "day == 2", "-o", "-")
    assert [(row["id"], row["day"]) for row in tfr("cat", stdin=mixed.raw).rows] == [
        ([2], [2]),
        ([12], [2]),
    ]


def test_json_is_read_as_it_is_written():
    lines = b'{"id":1,"a":{"b":2},"x":1}\n{"id":2,"x":"NaN"}\n{"id":18446744073709551617,"x":1.5}\n'
    assert ids("--where", "`a/b` == 2 or isnan(x)", stdin=lines) == [1, 2]
    assert ids("--where", "id == 18446744073709551617", stdin=lines) == [2**64 + 1]
    tfr("cat", "--where", "id == 2", stdin=b'{"id":1}\n{"id":"2"}\n', code=1)


def test_a_csv_column_has_one_type(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,zip\n1,12345\n2,02134\n")
    for command, shown in (("count", "1\n"), ("cat", '{"id":1,"zip":"12345"}\n')):
        assert tfr(command, path, "--where", "zip == '12345'").out == shown


def stats(*args):
    return json.loads(tfr("stats", *args, "--json").out)


@pytest.mark.parametrize(
    "options",
    [["--sample", 0.5, "--seed", 3], ["-n", 70], ["--where", "id % 3", "--sample", 0.9, "-n", 50]],
)
def test_stats_describes_what_cat_would_choose(data, options):
    found, expected = stats(data, *options), ids(data, *options)
    assert found["records"] == len(expected)
    assert found["features"]["id"]["mean"] == pytest.approx(sum(expected) / len(expected))


def test_stats_of_some_features(data, tmp_path):
    whole = stats(data)["features"]
    assert stats(data, "--fields", "s*,id")["features"] == {n: whole[n] for n in ("id", "score")}
    assert list(stats(data, "--drop", "all,text")["features"]) == ["id", "score"]
    assert "Did you mean 'score'?" in tfr("stats", data, "--fields", "scroe", code=2).err
    assert "no record has" in tfr("stats", data, "--drop", "late", "-n", 5, code=2).err
    page = tfr("stats", data, "--where", "id > 90", "--drop", "score", "--html", "-").out
    assert page.count("score") == page.count("--drop score") == 1  # The heading has the options.
    assert "a.tfrecord: record 0" not in page


def test_stats_places_a_sighting_in_its_file(tmp_path):
    payloads = [example(id=[n], x=[1.0] if n >= 775 else None) for n in range(1000)]
    path = write_records(tmp_path / "a.tfrecord", payloads)
    with mock.patch.object(units, "UNIT_BYTES", 5000):
        found = stats(path, "--where", "id % 7 == 0")
    assert found["features"]["x"]["first"]["index"] == 777


def test_python(data, tmp_path):
    assert [row["id"][0] for row in tfr_cli.read(data, where=ODD_AND_HIGH)] == EXPECTED
    assert tfr_cli.count(data, where=["id in [1, 2, 70]", "id > 1"]) == 2
    rows = [{"id": n} for n in range(5)]
    assert list(tfr_cli.write(rows, tmp_path / "a.avro", where="id > 2").values()) == [2]
