"""`--to tfds` and `--to hf`. The real libraries load such folders in tests/interop."""

import json
import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfr_cli
from tests.support import PicklingCluster, payloads_of, tfr
from tfr_cli.errors import DataError, UsageError
from tfr_cli.formats.tfds.given_values import encoded_images

PNG = encoded_images([[[1, 2, 3]]])
FORMS = pytest.mark.parametrize("to", ["tfds", "hf"])


def pets(count=6):
    return [{"id": n, "image": PNG, "kind": ["dog", "cat"][n % 2]} for n in range(count)]


def read(folder, to, **options):
    return list(tfr_cli.read(folder, "tfds" if to == "tfds" else None, **options))


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def names_of(folder, feature, *options):
    run = tfr("count", folder, "--by", feature, "--json", *options)
    return {one["name"]: one["records"] for one in run.json["values"]}


def features_of(folder):
    return json.loads((folder / "features.json").read_text())["featuresDict"]["features"]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "pets/1.0.0"


@pytest.fixture
def robot(tmp_path):
    def step(at):
        return {"grid": np.full((2, 2), at, np.int8), "at": at + 0.1, "say": "go", "eye": PNG}

    episodes = [{"id": n, "steps": [step(at) for at in range(n + 1)]} for n in range(4)]
    for split in ("train", "val"):
        tfr_cli.write(episodes, tmp_path / "robot/1.0.0", to="tfds", as_split=split)
    return tmp_path / "robot/1.0.0"


@FORMS
@pytest.mark.parametrize("other", ["tfds", "hf"])
def test_splits_and_names_survive_a_conversion(folder, tmp_path, to, other):
    tfr_cli.write(pets(), folder, to=to, label="kind", shards=2)
    tfr_cli.write(pets(1), folder, to=to, label="kind", as_split="test")
    copy = tmp_path / "copy/1.0.0"
    tfr("convert", folder, "--rename", "kind=animal", "-n", 3, "--to", other, "-o", copy)
    assert names_of(copy, "animal", "--split", "train") == {"dog": 2, "cat": 1}
    image = PNG if other == "tfds" else {"bytes": PNG, "path": None}
    assert read(copy, other, split="test") == [{"id": 0, "image": image, "animal": 1}]
    assert tfr_cli.validate(copy, split="all", strict=True).ok


@FORMS
def test_a_split_is_replaced_only_by_force_and_the_others_stay(folder, to):
    tfr_cli.write(pets(40), folder, to=to, ratio="train=1,test=1", shards=2)
    test = read(folder, to, split="test")
    with pytest.raises(UsageError, match="exists"):
        tfr_cli.write(pets(2), folder, to=to)
    tfr_cli.write(pets(2), folder, to=to, force=True)
    assert len(read(folder, to, split="train")) == 2 and read(folder, to, split="test") == test


@FORMS
@pytest.mark.parametrize("change", [{"kind": "eel"}, {"id": "one"}, {"more": 1}])
def test_a_split_of_other_features_is_refused(folder, to, change):
    tfr_cli.write(pets(), folder, to=to, label="kind")
    before = files_in(folder)
    with pytest.raises(DataError, match=f"features differ.*'{min(change)}'"):
        tfr_cli.write(
            [pets()[0] | change], folder, to=to, label="kind", as_split="test", force=True
        )
    assert files_in(folder) == before


@FORMS
@pytest.mark.parametrize(
    "change", [{"id": None}, {"id": 0.5}, {"id": [1]}, {"kind": "eel"}, {"more": 1}, {"image": "a"}]
)
def test_a_misfit_names_its_record_and_feature(folder, tmp_path, to, change):
    tfr_cli.write(pets(), folder, to="tfds", label="kind")
    rows, output = [*pets(3), pets()[0] | change], tmp_path / "other/1.0.0"
    with pytest.raises(DataError, match=f"'{min(change)}'") as caught:
        tfr_cli.write(rows, output, to=to, features=folder / "features.json")
    assert caught.value.problem.place.record == 3 and not output.parent.exists()


@pytest.mark.parametrize("value", [None, "text", [1], {"a": 1}])
def test_values_that_no_one_feature_holds(folder, value):
    with pytest.raises(DataError, match="'x") as caught:
        tfr_cli.write([{"x": 1}, {"x": value}], folder, to="tfds")
    assert caught.value.problem.place.record == 1


def test_a_failure_at_any_rename_leaves_the_old_dataset(folder, monkeypatch):
    from tfr_cli.storage.output import commit

    tfr_cli.write(pets(), folder, to="tfds", label="kind")
    before, move_all, seen = files_in(folder), commit.move_all, []

    def failing(moves, **how):
        for move in moves:
            move_all([move], **how)
            seen.append((folder / "dataset_info.json").exists())
            if len(seen) == last:
                raise OSError("the disk is gone")

    monkeypatch.setattr(commit, "move_all", failing)
    for last in range(1, 9):
        seen.clear()
        with pytest.raises(OSError, match="gone"):
            tfr_cli.write(pets(2), folder, to="tfds", label="kind", force=True)
        assert files_in(folder) == before
        assert seen[:last] == [False] * min(last, 7) + [True] * (last == 8)  # Should it be killed.


def test_shards_without_their_metadata_are_not_forgotten(folder):
    tfr_cli.write(pets(), folder, to="tfds")
    os.remove(folder / "dataset_info.json")
    with pytest.raises(DataError, match="shards of 'train'"):
        tfr_cli.write(pets(), folder, to="tfds", as_split="test", force=True)


def test_unchanged_records_are_copied(robot, folder):
    run = tfr("merge", robot, "--where", "id > 1", "--to", "tfds", "-o", folder)
    assert "(train 2, val 2). Read 8, kept 4" in run.err
    (old,), (new,) = robot.glob("*-val.*"), folder.glob("*-val.*")
    payloads = payloads_of(old.read_bytes())[2:]
    assert payloads_of(new.read_bytes()) == payloads and features_of(folder) == features_of(robot)
    split = json.loads((folder / "dataset_info.json").read_text())["splits"][1]
    assert (split["shardLengths"], split["numBytes"]) == (["2"], str(sum(map(len, payloads))))


@pytest.mark.parametrize(
    "options",
    [
        {"drop": "steps/eye"},
        {"drop": "steps"},
        {"set": "steps/say='stop'"},
        {"set": "steps/at=`steps/at` * 2", "drop": "id"},
        {"rename": "steps=moves"},
        {"rename": "steps/grid=steps/cells"},
        {"decoder": "tfds", "explode": "steps"},
        {"cast": "id=string"},
    ],
)
def test_the_features_follow_the_options(robot, folder, options):
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    tfr("convert", robot, *flags, "--to", "tfds", "-o", folder)
    wanted = tfr_cli.read(robot, **options | {"decoder": "tfds", "split": "val"})
    assert read(folder, "tfds", split="val") == list(wanted)
    assert tfr_cli.validate(folder, decoder="tfds", split="all", strict=True).ok
    if options.get("drop") != "steps":
        assert '"int8"' in (folder / "features.json").read_text()


@pytest.mark.parametrize("more", [[], ["-d", "tfds"], ["--set", "id=1"]])
def test_chosen_fields_stay_in_their_steps(robot, folder, more):
    tfr("convert", robot, "--fields", "steps/g*", *more, "--to", "tfds", "-o", folder)
    assert read(folder, "tfds", split="val")[0] == {"steps": [{"grid": [[0, 0], [0, 0]]}]}


@pytest.mark.parametrize("name", ["flat.tfrecord", "flat.array_record"])
def test_nested_records_go_back_to_flat_examples(robot, tmp_path, name):
    tfr("convert", robot, "--split", "val", "-d", "tfds", "-o", tmp_path / name)
    assert list(tfr_cli.read(tmp_path / name)) == list(tfr_cli.read(robot, split="val"))


def test_plain_examples_get_features(folder, tmp_path):
    rows = [{"a/id": n, "box": [0.5, 1.5], "tags": ["x"] * n, "kind": "cat"} for n in range(3)]
    tfr_cli.write(rows, source := tmp_path / "plain.tfrecord")
    tfr("convert", source, "--label", "kind", "--to", "tfds", "-o", folder)
    assert read(folder, "tfds") == [row | {"kind": 0} for row in rows]
    assert features_of(folder)["box"]["tensor"]["dtype"] == "float32"
    given = "--features", folder / "features.json", "--to", "tfds", "-o", tmp_path / "b/1.0.0"
    assert "'kind'" in tfr("convert", source, *given, code=1).err
    tfr("convert", next(folder.glob("*-train.*")), *given)


@FORMS
def test_on_a_cluster(robot, folder, monkeypatch, to):
    from tfr_cli.plan.beam import runner

    monkeypatch.setattr(runner, "BeamRunner", lambda *_: PicklingCluster())
    options = "--set", "id=id+1", "--where", "id > 0", "--to", to
    tfr("convert", robot, *options, "--runner", "any", "-o", folder)
    tfr("convert", robot, *options, "-o", local := folder.parent / "2.0.0")
    assert read(folder, to, split="all") == read(local, to, split="all") != []
    assert tfr_cli.validate(folder, split="all", strict=True).ok


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--to tfds -o out", "version"),
        ("--to hf -o out --as-split all --split val", "cannot be named"),
        ("--to hf -o out --label idd", "Did you mean 'id'"),
        ("--to tfds -o a/1.0.0 --compression gzip", "compressed"),
        ("--split val --label id -o out.jsonl", "--to tfds"),
    ],
)
def test_mistakes(robot, tmp_path, options, said):
    assert said in tfr("convert", robot, *options.split(), cwd=tmp_path, code=2).err


def test_splits_of_any_name_are_read_back_from_hf(folder, tmp_path):
    tfr_cli.write(pets(20), folder, to="hf", ratio="seen=1,unseen=1")
    assert "seen and unseen" in tfr("convert", folder, "-o", tmp_path / "all.jsonl", code=1).err


@pytest.mark.parametrize("dtype", ["uint8", "uint64", "float16", "float32", "bool"])
def test_arrays_keep_their_dtype_in_hf(folder, dtype):
    values = np.array([[1.1, 0]]).astype(dtype)
    rows = [{"x": values, "in": {"x": values, "kind": "cat"}}]
    (shard,) = tfr_cli.write(rows, folder, to="hf", label="in/kind")
    table = pq.read_table(shard)
    assert table.schema.field("x").type.value_type.value_type == pa.type_for_alias(dtype)
    assert table.to_pylist() == [{"x": values.tolist(), "in": {"x": values.tolist(), "kind": 0}}]


def test_long_arrays_are_stored_as_lists_of_their_numbers_would_be(folder):
    floats = np.random.default_rng(0).random((4, 3, 300), np.float32)
    rows = [{"a": n, "m": [{"x": x} for x in floats[n, :n]], "z": floats[n]} for n in range(4)]
    (packed,) = tfr_cli.write(rows, folder, to="tfds")
    (listed,) = tfr_cli.write(rows, folder.parent / "2.0.0", to="tfds", where="a >= 0")
    assert Path(packed).read_bytes() == Path(listed).read_bytes()
    assert [row["z"] for row in read(folder, "tfds")] == floats.tolist()


def test_a_window_of_nested_records_holds_flat_examples_too(robot, tmp_path):
    tfr(
        "split", robot, "-d", "tfds", "--split", "all", "--window", "1h", "-o", tmp_path / "w/a.tfr"
    )
    assert tfr("cat", tmp_path / "w").out == tfr("cat", robot, "--split", "all").out
