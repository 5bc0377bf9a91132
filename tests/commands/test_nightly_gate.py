"""What a gate in CI reports on a bad night, and when it checks only some records."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

import tfr_cli
from tests.support import example, tfr, write_records


@pytest.fixture(autouse=True)
def night(here):
    for folder in ("old", "new"):
        (here / folder).mkdir()
        for shard in range(2):
            path = here / folder / f"part-0000{shard}-of-00002.tfrecord"
            write_records(path, [example(n=[n]) for n in range(50)])
    (here / "none").mkdir()


def test_validate_counts_the_chosen_records_beside_all():
    out = tfr("validate", "new", "-n", "5").out
    assert "50 records, 5 chosen" in out
    assert "50 records, 0 chosen" in out
    assert "OK: 2 files, 100 records, 5 chosen" in out
    assert "chosen" not in tfr("validate", "new", "--where", "n >= 0").out
    assert "chose 0 of 100" in tfr("validate", "new", "--where", "n < 0", code=1).out
    assert "chose 5 of 100" in tfr("validate", "new", "-n", "5", "--expect-count", "9", code=1).out


def test_a_choice_of_records_hides_no_fault_of_the_files():
    tfr("convert", "new/part-00001-of-00002.tfrecord", "-o", "b.tfrecord.gz")
    run = tfr("validate", "b.tfrecord.gz", "old", "-n", "5", "--strict", code=1)
    assert "mixed-compression" in run.out


def test_a_sample_is_not_held_to_the_count_of_the_whole():
    contract = {"version": 1, "records": 100, "features": {"n": {"type": "int64", "max": 9}}}
    Path("c.json").write_text(json.dumps(contract))
    assert "without counts" in tfr("validate", "new", "--schema", "c.json", "-n", "10").out
    tfr("validate", "new", "--schema", "c.json", "-n", "11", code=1)
    Path("c.json").write_text(json.dumps({"version": 1, "checks": ["misspelt > 0"]}))
    tfr("validate", "new", "--schema", "c.json", "-n", "10", code=2)


@pytest.mark.parametrize("command", [["validate"], ["convert", "-o", "out.avro"]])
def test_a_partial_dataset_is_not_held_to_the_count_of_the_whole(command):
    Path("c.json").write_text(json.dumps({"version": 1, "records": 100}))
    shard = "new/part-00000-of-00002.tfrecord"
    tfr(*command, shard, "--schema", "c.json", code=1)
    tfr(*command, shard, "--schema", "c.json", "--partial")


@pytest.mark.parametrize(
    ("arguments", "code", "found"),
    [
        ("drift old cut", 1, ("failure", "truncated")),
        ("drift old new", 1, ("failure", "missing-shard")),
        ("drift old none", 4, ("error", "unreadable")),
        ("drift old old -n 2", 4, ("error", "unreadable")),
        ("validate old --schema gone.json", 4, ("error", "unreadable")),
        ("compat gone.avsc gone.avsc", 4, ("error", "unreadable")),
    ],
)
def test_an_error_replaces_the_junit_report_of_a_good_night(arguments, code, found):
    tfr("drift", "old", "new", "--junit", "j.xml")
    shard = Path("new/part-00001-of-00002.tfrecord")
    Path("cut").write_bytes(shard.read_bytes()[:-3])
    shard.unlink()
    tfr(*arguments.split(), "--junit", "j.xml", code=code)
    [[outcome]] = ElementTree.parse("j.xml").iter("testcase")
    assert (outcome.tag, outcome.get("type")) == found


def test_the_report_of_an_error_replaces_no_data():
    shard = Path("old/part-00000-of-00002.tfrecord")
    before = shard.read_bytes()
    tfr("drift", "old", "none", "--junit", shard, "--force", code=4)
    assert shard.read_bytes() == before


def test_drift_offers_no_option_that_leads_to_another_error():
    assert "--allow-empty" not in tfr("drift", "old", "none", code=4).err


@pytest.mark.parametrize(("limit", "cause"), [(0, "has no records"), (2, "chance could explain")])
def test_too_few_records_give_a_report_that_is_not_ok(limit, cause):
    report = tfr_cli.drift("old", "new", limit=limit)
    assert (report.ok, report["records"]) == (False, {"baseline": limit, "new": limit})
    assert cause in report["no_verdict"]
    assert json.loads(tfr("drift", "old", "new", "-n", limit, "--json", code=4).out) == report
    assert "no_verdict" not in tfr_cli.drift("old", "new")


def test_a_csv_file_that_ends_inside_a_row_is_said_to_be_cut():
    Path("cut.csv").write_text("a,b,c\n1,2,3\n4,5,6\n7,8")
    Path("short.csv").write_text("a,b,c\n1,2,3\n4,5,6\n7,8\n")
    assert "cut short" in tfr("count", "cut.csv", code=1).err
    assert "cut short" not in tfr("count", "short.csv", code=1).err
