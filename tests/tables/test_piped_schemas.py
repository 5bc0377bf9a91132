"""A schema may come from a pipe, which can be read only once, however often a job is planned."""

import json
import os

import pytest

import tfr_cli
from tests.support import example, write_records
from tfr_cli.plan import guess
from tfr_cli.sinks import choice

pytestmark = pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="pipes have no paths here")
CONTRACT = {"version": 1, "extra_features": True, "features": {"id": {"type": "int64"}}}


@pytest.fixture
def pipe():
    reading, writing = os.pipe()
    os.write(writing, json.dumps(CONTRACT).encode())
    os.close(writing)
    yield f"/dev/fd/{reading}"
    os.close(reading)


@pytest.mark.parametrize("flag", ["--schema", "--output-schema"])
def test_a_job_that_guessed_its_types_wrongly(here, pipe, flag, monkeypatch):
    monkeypatch.setattr(guess, "SAMPLE_BYTES", 1)
    monkeypatch.setattr(choice, "LEAST_GUESSED_BYTES", 0)
    for name in "abd":
        write_records(here / f"in/{name}.tfrecord", [example(id=[1])])
    write_records(here / "in/c.tfrecord", [example(id=[2], late=[7])])
    here(f"convert in {flag} {pipe} -o out.avro")
    assert [row["late"] for row in tfr_cli.read(here / "out.avro")] == [None, None, [7], None]


def test_both_sides_of_a_diff(here, pipe):
    write_records(here / "a.tfrecord", [example(id=[1])])
    write_records(here / "b.tfrecord", [example(id=[2])])
    assert "error" not in here(f"diff a.tfrecord b.tfrecord --schema {pipe}", code=1).err


def test_a_dataset_folder(here, pipe):
    write_records(here / "a.tfrecord", [example(id=[1]), example(id=[2])])
    here(f"convert a.tfrecord --schema {pipe} --to hf -o folder")
    assert here("count folder").out == "2\n"


def test_the_next_job_reads_the_file_again(here):
    write_records(here / "a.tfrecord", [example(id=[1])])
    path = here / "contract.json"
    path.write_text(json.dumps(CONTRACT))
    assert len(list(tfr_cli.read(here / "a.tfrecord", schema=path))) == 1
    path.write_text(json.dumps(CONTRACT).replace("int64", "bytes"))
    with pytest.raises(tfr_cli.DataError):
        list(tfr_cli.read(here / "a.tfrecord", schema=path))
