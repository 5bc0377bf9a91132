"""No option that names a file to write replaces data unasked, or an input at all."""

import json
import os
from pathlib import Path

import pytest

import tfr_cli
from tests.command_reference import contexts
from tests.support import example, frames, tfr

DATA = frames(example(id=[n], word=["w"]) for n in range(50))
# For each such option, a command in which it names {}.
WRITERS = {
    ("cat", "--output"): "cat a.tfrecord -o {}",
    ("convert", "--output"): "convert a.tfrecord -o {}",
    ("merge", "--output"): "merge a.tfrecord -o {}",
    ("split", "--output"): "split a.tfrecord --shards 1 --template= -o {}",
    ("repair", "--output"): "repair a.tfrecord -o {}",
    ("index", "--output"): "index a.tfrecord -o {}",
    ("manifest", "--output"): "manifest a.tfrecord -o {}",
    ("cat", "--name"): "cat a.tfrecord -n 1 --raw word -o . --name {}",
    ("cat", "--rejects"): "cat a.tfrecord --where id>3 --rejects {}",
    ("convert", "--rejects"): "convert a.tfrecord --where id>3 -o new.avro --rejects {}",
    ("merge", "--rejects"): "merge a.tfrecord --where id>3 -o new.avro --rejects {}",
    ("split", "--rejects"): "split a.tfrecord --where id>3 --shards 2 -o new.avro --rejects {}",
    ("validate", "--junit"): "validate a.tfrecord --junit {}",
    ("sql", "--output"): "sql from/**/data a.tfrecord -o {}",
    ("compat", "--junit"): "compat a.avsc a.avsc --junit {}",
    ("drift", "--junit"): "drift a.tfrecord a.tfrecord --junit {}",
    ("drift", "--html"): "drift a.tfrecord a.tfrecord --html {}",
    ("validate", "--markdown"): "validate a.tfrecord --markdown {}",
    ("diff", "--markdown"): "diff a.tfrecord a.tfrecord --markdown {}",
    ("drift", "--markdown"): "drift a.tfrecord a.tfrecord --markdown {}",
    ("compat", "--markdown"): "compat a.avsc a.avsc --markdown {}",
    ("stats", "--html"): "stats a.tfrecord --html {}",
}
READ_ONLY = {
    *("--files-from", "--descriptor", "--load-from", "--schema", "--output-schema", "--manifest"),
    "--schema-path",
    "--features",
}


@pytest.fixture(autouse=True)
def files(here):
    for name in "a.tfrecord", "old.tfrecord":
        Path(name).write_bytes(DATA)
    Path("a.avsc").write_text('"long"')


def test_every_option_that_takes_a_path_is_tried():
    taking = {
        (context.info_name, max(param.opts, key=len))
        for context in contexts()
        for param in context.command.params
        if param.type.name == "path" and param.opts[0].startswith("-")
    }
    assert {pair for pair in taking if pair[1] not in READ_ONLY} <= WRITERS.keys()


@pytest.mark.parametrize("line", WRITERS.values())
def test_a_data_file_survives_without_force(line):
    assert "old.tfrecord" in tfr(*line.format("old.tfrecord").split(), code=2).err
    assert Path("old.tfrecord").read_bytes() == DATA
    assert sorted(os.listdir()) == ["a.avsc", "a.tfrecord", "old.tfrecord"]


@pytest.mark.parametrize("name", ["a.tfrecord", "link.tfrecord"])
@pytest.mark.parametrize("line", WRITERS.values())
def test_an_input_survives_with_force(line, name):
    os.symlink("a.tfrecord", "link.tfrecord")
    force = [] if line.startswith(("validate", "diff", "compat")) else ["--force"]
    refusal = tfr(*line.format(name).split(), *force, code=2).err
    assert "input" in refusal or line.startswith("compat")  # Its input is a schema.
    assert Path("a.tfrecord").read_bytes() == DATA


@pytest.mark.parametrize(
    "line",
    [
        "convert a.tfrecord --schema kept.json -o kept.json -f",
        "convert a.tfrecord --output-schema kept.json -o kept.json -f",
        "cat kept.json --watch 0.01 --idle-timeout 0.05 -o kept.json -f",
        "manifest kept.json a.tfrecord -o kept.json -f --allow stray-file",
    ],
)
def test_whatever_else_a_job_reads_survives_with_force(line):
    kept = json.dumps(tfr("schema", "a.tfrecord", "--json").json) + "\n"
    Path("kept.json").write_text(kept)
    assert "input" in tfr(*line.split(), code=2).err
    assert Path("kept.json").read_text() == kept


@pytest.mark.parametrize(
    "line", [line for line in WRITERS.values() if "ml" in line or "junit" in line]
)
def test_a_report_replaces_only_one_of_its_kind(line):
    Path("report").touch()
    for _ in range(2):
        tfr(*line.format("report").split())
    Path("notes").write_text("<html>mine</html>")
    assert "is not a" in tfr(*line.format("notes").split(), code=2).err
    if not line.startswith(("validate", "compat")):
        tfr(*line.format("old.tfrecord").split(), "-f", code=2)
        tfr(*line.format("notes").split(), "-f")
    assert Path("old.tfrecord").read_bytes() == DATA


@pytest.mark.parametrize(
    "again",
    [
        "--ratio train=80,test=20 -o out/d.tfrecord",
        "--ratio train=80,test=20 --shards 2 -o out/d.tfrecord",
        "--ratio a=1,b=1 -o out/d.tfrecord.gz",
        "--shards 2 -o out/d.tfrecord",
    ],
)
def test_the_parts_of_an_earlier_split_are_existing_output(again):
    tfr("split", "a.tfrecord", "--ratio", "train=60,val=20,test=20", "-o", "out/d.tfrecord")
    tfr("split", "a.tfrecord", *again.split(), code=2)
    strangers = ["out/d-val.avro", "out/other-val.tfrecord", "out/d.tfrecord"]
    for name in strangers:
        Path(name).touch()
    tfr("split", "a.tfrecord", *again.split(), "-f")
    assert sorted(row["id"][0] for row in tfr_cli.read("out/d-*.tfrecord*")) == list(range(50))
    assert all(map(os.path.exists, strangers))


def test_parts_with_no_prefix_or_suffix_are_known_by_their_content():
    tfr("split", "a.tfrecord", "--ratio", "x=1,y=1", "-o", "out/")
    Path("out/LICENSE").write_text("mine")
    tfr("split", "a.tfrecord", "--ratio", "x=1,z=1", "-o", "out/", "-f")
    assert sorted(os.listdir("out")) == ["LICENSE", "x", "z"]


def test_splitting_one_part_again_keeps_its_fellows():
    tfr("split", "a.tfrecord", "--ratio", "train=8,test=2", "-o", "out/d.tfrecord")
    tfr("split", "out/d-train.tfrecord", "--ratio", "fit=1,val=1", "-o", "out/d.tfrecord", "-f")
    assert len(os.listdir("out")) == 4


@pytest.mark.parametrize(
    "line", ["convert -o out/d.tfrecord", "split --shards 2 -o out/d.tfrecord"]
)
def test_only_a_replacement_syncs_and_it_does_so_before_the_old_files_go(monkeypatch, line):
    events, replace = [], os.replace
    monkeypatch.setattr(os, "fsync", lambda file: events.append(os.fstat(file).st_ino))
    monkeypatch.setattr(os, "replace", lambda *pair: (events.append("move"), replace(*pair)))
    tfr(*line.split(), "a.tfrecord")
    assert set(events) <= {"move"}
    events.clear()
    tfr(*line.split(), "a.tfrecord", "-f")
    new = {os.stat(path).st_ino for path in (Path("out"), *Path("out").iterdir())}
    assert new <= set(events[: events.index("move")])


@pytest.mark.parametrize("value", ["false", "", 2, [False]])
def test_a_switch_is_true_or_false(value):
    with pytest.raises(TypeError, match="force"):
        tfr_cli.write([{"id": 1}], "old.tfrecord", force=value)
    assert Path("old.tfrecord").read_bytes() == DATA


@pytest.mark.parametrize("start", ["file:", "file://", "file://localhost"])
def test_a_file_url_is_a_local_path(here, start):
    tfr("convert", f"{start}{here}/a.tfrecord", "-o", f"{start}{here}/new.tfrecord")
    assert Path("new.tfrecord").read_bytes() == DATA


@pytest.mark.parametrize("output", ["dbfs:/x.tfrecord", Path("s3://bucket/x.tfrecord")])
def test_a_scheme_with_one_slash_is_refused(output):
    with pytest.raises(tfr_cli.UsageError, match="neither a URL"):
        tfr_cli.write([{"id": 1}], output)
    assert sorted(os.listdir()) == ["a.avsc", "a.tfrecord", "old.tfrecord"]
