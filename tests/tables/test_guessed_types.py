"""Examples become a table in one pass, with just the result that a whole first pass gives."""

import random
import shutil

import pytest

from tests.support import example, frames, sequence_example, write_records
from tfr_cli.formats.tfrecord import frames as frame_reader
from tfr_cli.formats.tfrecord import window
from tfr_cli.plan import guess, source_type
from tfr_cli.sinks import choice

USUAL = {"id": [1], "name": ["a"], "scores": [0.5, 1.5]}
SURPRISES = {
    "none": example(USUAL),
    "new feature": example(USUAL, late=[7]),
    "missing feature": example(id=[1], name=["a"]),
    "longer list": example(USUAL | {"id": [1, 2]}),
    "empty list": example(USUAL | {"id": int}),
    "no kind": example(USUAL | {"id": None}),
    "other kind": example(USUAL | {"id": [0.5]}),
    "not text": example(USUAL | {"name": [b"\xff"]}),
    "feature lists": sequence_example(USUAL, {"steps": [[1], [2]]}),
    "no Example": b'{"id": 1}',
}
JOBS = [
    "convert in -o out/a.avro",
    "convert in -o out/a.parquet --unwrap",
    "convert in -o out/a.csv --where size(name)>0 --fields id",
    "convert in -o out/a.avro -n 50",
    "convert in -o out/a.avro --fields late --skip-corrupt --allow mixed-payloads",
    "split in -o out/a.avro --records 70 --unwrap",
    "split in -o out/a.avro --shards 2",
    "split in -o out/a.avro --partition-by name",
]


@pytest.fixture
def first_passes(monkeypatch):
    """Makes batches and samples small, and lists the first passes that are taken."""
    monkeypatch.setattr(window, "CHUNK", 500)
    monkeypatch.setattr(frame_reader, "CHUNK", 500)
    monkeypatch.setattr(guess, "SAMPLE_BYTES", 600)
    monkeypatch.setattr(guess, "CHECK_BYTES", 3000)
    monkeypatch.setattr(choice, "LEAST_GUESSED_BYTES", 0)
    taken, first_pass = [], source_type.first_pass
    monkeypatch.setattr(source_type, "first_pass", lambda *a: taken.append(1) or first_pass(*a))
    return taken


def write_inputs(here, surprise, at):
    payloads = [example(USUAL | {"id": [number]}) for number in range(160)]
    payloads[at] = surprise
    write_records(here / "in/a.tfrecord", payloads[:100])
    write_records(here / "in/b.tfrecord", payloads[100:])


def outcome(here, job):
    run = here(job, code=None)
    files = {path: path.read_bytes() for path in (here / "out").rglob("*") if path.is_file()}
    shutil.rmtree(here / "out", ignore_errors=True)
    return run.code, run.err, files


def assert_as_after_first_pass(here, job, monkeypatch):
    guessed = outcome(here, job)
    with monkeypatch.context() as patch:
        patch.setattr(choice, "LEAST_GUESSED_BYTES", 2**60)
        assert guessed == outcome(here, job)


@pytest.mark.parametrize("surprise", SURPRISES)
def test_a_late_surprise_gives_the_files_and_messages_of_a_first_pass(
    here, first_passes, monkeypatch, surprise
):
    rng = random.Random(surprise)
    for at, job in (159, JOBS[1]), (60, rng.choice([JOBS[0], JOBS[0], *JOBS[2:]])):
        write_inputs(here, SURPRISES[surprise], at)
        assert_as_after_first_pass(here, job, monkeypatch)


@pytest.mark.parametrize("job", JOBS[2:])
def test_every_job_takes_in_a_feature_of_the_last_record(here, first_passes, monkeypatch, job):
    write_inputs(here, SURPRISES["new feature"], 159)
    assert_as_after_first_pass(here, job, monkeypatch)


@pytest.mark.parametrize("option", ["", "--skip-corrupt", "--skip-corrupt --strict"])
def test_damage_is_told_once(here, first_passes, monkeypatch, option):
    write_inputs(here, SURPRISES["new feature"], 159)
    with open(here / "in/a.tfrecord", "ab") as file:
        file.write(frames([example(USUAL)])[:-1] + b"?" + frames([example(USUAL)]))
    assert_as_after_first_pass(here, f"convert in -o out/a.avro {option}", monkeypatch)


def test_records_of_one_type_are_read_once(here, first_passes):
    write_inputs(here, SURPRISES["none"], 0)
    here("convert in -o a.avro")
    here("split in -o a.parquet --records 70")
    assert not first_passes
    assert here("count a.avro").out == "160\n"


def test_what_cannot_be_taken_back_waits_for_a_first_pass(here, first_passes):
    write_inputs(here, SURPRISES["new feature"], 159)
    lines = here("cat in --to csv").out.splitlines()
    assert (lines[0], len(lines), len(first_passes)) == ("id,late,name,scores", 161, 1)


def test_a_wrong_guess_leaves_the_old_file_until_the_new_one_is_whole(here, first_passes):
    write_inputs(here, SURPRISES["other kind"], 159)
    here.write("out/a.avro", "old")
    here("convert in -o out/a.avro -f", code=1)
    assert [path.read_text() for path in (here / "out").iterdir()] == ["old"]
