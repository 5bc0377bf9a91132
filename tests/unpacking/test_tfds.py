import json
import random
import struct
import threading
import zlib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfr_cli
from tests.support import SAMPLES, needs_core, needs_samples, rows_only, tfr
from tests.unpacking.kit import TEXT, group, label, sequence, tensor, tfds_folder
from tfr_cli.formats.tfds.folder import tfds_folders
from tfr_cli.storage.base import Input

STEP = group(act=tensor("float32", 2), last=tensor("bool"), words=sequence(TEXT))
FEATURES = group(id=tensor("uint8"), kind=label(2), steps=sequence(STEP))
EPISODE = {
    "id": [7],
    "kind": [1],
    "steps/act": [0.1, 2.0, 3.0, 4.0],
    "steps/last": [0, 1],
    "steps/words/ragged_flat_values": ["a", "b"],
    "steps/words/ragged_row_lengths_0": [2, 0],
}
STEPS = [
    {"act": [0.1, 2.0], "last": False, "words": ["a", "b"]},
    {"act": [3.0, 4.0], "last": True, "words": []},
]
NESTED = {"id": 7, "kind": 1, "steps": STEPS}


@pytest.fixture
def folder(here):
    return tfds_folder(here / "made", FEATURES, train=[EPISODE] * 2, val=[EPISODE | {"id": [8]}])


def test_records_are_nested_and_shaped(folder):
    assert tfr("cat", folder, "--split", "train", "-d", "tfds").rows == [NESTED] * 2
    assert tfr("cat", folder, "-n", 1).rows == [EPISODE]


@pytest.mark.parametrize("output", ["o.parquet", "o.avro", "o.jsonl"])
def test_a_row_for_each_step(folder, output):
    tfr("convert", folder, "--split", "val", "-d", "tfds", "--explode", "steps", "-o", output)
    assert tfr("cat", output).rows == [{"id": 8, "kind": 1, "steps": step} for step in STEPS]


def test_python_gets_float32_exactly_by_rows_too(folder):
    options = {"split": "val", "explode": "steps"}
    rows = list(tfr_cli.read(folder, "tfds", **options))
    assert rows[0]["steps"]["act"] == [*struct.unpack("f", struct.pack("f", 0.1)), 2.0]
    with rows_only():
        assert list(tfr_cli.read(folder, "tfds", **options)) == rows


@needs_core
@pytest.mark.parametrize("command", [["stats", "--json"], ["schema", "--json"], ["cat"]])
@pytest.mark.parametrize("explode", [[], ["--explode", "steps"]])
def test_columns_give_what_the_rows_do(folder, command, explode):
    found = tfr(*command, folder, "-d", "tfds", "--split", "all", *explode).out
    with rows_only():
        assert tfr(*command, folder, "-d", "tfds", "--split", "all", *explode).out == found


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"steps/act": [1.0] * 3}, "'steps/act': 3 values do not make the shape [-1, 2]"),
        ({"steps/last": [0]}, "'steps/last': it has 1 elements, where 'steps/act' has 2"),
        ({"steps/last": [0, 2]}, "'steps/last': 2 is not a bool"),
        ({"id": [256]}, "'id': 256 is not a uint8"),
        ({"id": [1, 2]}, "'id': 2 values do not make one value"),
        ({"id": [1.5]}, "'id': it holds float, where int64 is expected"),
        ({"kind": [2]}, "'kind': 2 is not one of 2 labels"),
        ({"kind": ...}, "'kind': it is missing"),
        ({"steps/words/ragged_row_lengths_0": [3, -1]}, "do not fit together"),
        ({"steps/words/ragged_row_lengths_0": [2**62, 2]}, "'steps/words': 2 values do not"),
        ({"steps/words/ragged_flat_values": [b"\xff", b""]}, "is not UTF-8"),
    ],
)
def test_a_record_that_does_not_fit(here, change, message):
    odd = {key: value for key, value in (EPISODE | change).items() if value is not ...}
    tfds_folder(here, FEATURES, train=[EPISODE, odd, EPISODE])
    run = tfr("cat", ".", "-d", "tfds", code=1)
    assert run.rows == [NESTED] and "record 1" in run.err and message in run.err
    assert tfr("cat", ".", "-d", "tfds", "--skip-corrupt", code=3).rows == [NESTED] * 2
    (problem,) = tfr("validate", ".", "-d", "tfds", "--json", code=1).json["files"][0]["problems"]
    assert problem["index"] == 1 and message in problem["message"]
    assert not tfr("validate", ".", "-d", "tfds", "--json", code=1).json["problems"]


def test_a_feature_that_is_not_declared_is_refused(here):
    tfds_folder(here, FEATURES, train=[EPISODE | {"more": [1]}])
    assert "'more'" in tfr("cat", ".", "-d", "tfds", code=1).err
    run = tfr("cat", ".", "-d", "tfds", "--allow", "unknown-fields")
    assert run.rows == [NESTED] and "'more' is not in features.json" in run.err


def test_an_unknown_kind_stays_flat(here):
    own = {"pythonClassName": "mine.Mesh", "jsonFeature": {"json": "{}"}}
    features = group(mesh=own, name=TEXT, x=tensor("float32"))
    tfds_folder(here, features, train=[{"mesh/faces": [1, 2], "name": ["a"], "x": [0.1]}])
    run = tfr("convert", ".", "-d", "tfds", "-o", "_o.parquet")
    assert "'mesh' stays flat: tfr does not know its kind, Mesh" in run.err
    assert tfr("cat", "_o.parquet").rows == [{"mesh/faces": [1, 2], "name": "a", "x": 0.1}]
    assert pq.read_schema("_o.parquet").field("x").type == "float"


def test_the_older_form_of_features_json(here):
    def node(kind, content):
        return {"type": f"tensorflow_datasets.core.features.module.{kind}", "content": content}

    boxes = node("Sequence", {"feature": node("BBoxFeature", {}), "length": None})
    wave = node("Tensor", {"shape": [None, 2], "dtype": "int32"})
    features = {"boxes": boxes, "label": node("ClassLabel", {"num_classes": 3}), "wave": wave}
    row = {"boxes": [0.0, 0.0, 1.0, 1.0], "label": [2], "wave": [1, 2]}
    tfds_folder(here, node("FeaturesDict", features), train=[row])
    wanted = {"boxes": [[0.0, 0.0, 1.0, 1.0]], "label": 2, "wave": [[1, 2]]}
    assert tfr("cat", ".", "-d", "tfds").rows == [wanted]


def test_a_compressed_tensor_keeps_to_the_limit(here):
    features = group(masks=sequence(tensor("uint8", -1, encoding="zlib")))
    tfds_folder(here, features, train=[{"masks": [zlib.compress(bytes(1000))] * 3}])
    assert tfr("cat", ".", "-d", "tfds").rows == [{"masks": [[0] * 1000] * 3}]
    run = tfr("cat", ".", "-d", "tfds", "--max", "expansion=2000", code=1)
    assert "record 0" in run.err and "'masks'" in run.err and "'expansion' limit" in run.err


@pytest.mark.parametrize(
    ("value", "shape", "message"),
    [
        (b"", [2**31 - 1, 0], "'expansion' limit"),
        (b"abc", [2, 2], "3 values do not make the shape [2, 2]"),
        (b"ab", [-1, 2], "its shape is [-1, 2]"),
    ],
)
def test_a_stored_shape_is_not_trusted(here, value, shape, message):
    features = group(x=tensor("uint8", -1, -1, encoding="bytes"))
    tfds_folder(here, features, train=[{"x/value": [value], "x/shape": shape}])
    assert message in tfr("cat", ".", "-d", "tfds", code=1).err


@pytest.mark.parametrize("stream", [b"no zlib", zlib.compress(b"ab")[:-1]])
def test_a_damaged_zlib_stream(here, stream):
    tfds_folder(here, group(x=tensor("uint8", 2, encoding="zlib")), train=[{"x": [stream]}])
    assert "'x': its zlib stream is" in tfr("cat", ".", "-d", "tfds", code=1).err


@pytest.mark.parametrize("text", ["{", "[]", json.dumps(group(x={"tensor": {}}))])
def test_a_damaged_features_json(folder, text):
    (folder / "features.json").write_text(text)
    assert "features.json: it is not" in tfr("cat", folder, "-d", "tfds", code=1).err
    assert tfr("cat", folder, "--to", "pretty").out


def test_features_json_is_needed_and_must_agree(folder, here):
    tfds_folder(here / "other", group(id=tensor("int64")), train=[{"id": [1]}])
    assert "features differ" in tfr("cat", ".", "-d", "tfds", code=2).err
    (folder / "features.json").unlink()
    assert "needs the features.json" in tfr("cat", folder, "-d", "tfds", code=2).err


def test_choosing_a_split(folder):
    assert tfr("count", folder, "--split", "train").out == "2\n"
    assert tfr("validate", folder, "--split", "val", "--strict", "--json").json["records"] == 1
    assert "Did you mean train?" in tfr("count", folder, "--split", "trian", code=2).err
    (folder / "dataset_info.json").unlink()
    assert "is for a TFDS or" in tfr("count", folder, "--split", "train", code=2).err


def test_splits_in_folders_of_their_own(here):
    template = "{SPLIT}/{DATASET}.{FILEFORMAT}-{SHARD_X_OF_Y}"
    tfds_folder(here, FEATURES, template, train=[EPISODE], train_extra=[EPISODE] * 2)
    assert tfr("cat", ".", "--split", "train", "-d", "tfds").rows == [NESTED]


@needs_samples
def test_the_bridge_dataset(here):
    bridge = SAMPLES / "tfds" / "bridge_dataset"
    options = ("--split", "train", "-d", "tfds", "--explode", "steps")
    tfr("convert", bridge, *options, "-o", "steps.parquet")
    rows = pq.read_table("steps.parquet").to_pylist()
    flat = next(tfr_cli.read(bridge, split="train"))
    assert len(rows) == 250
    assert [x for row in rows[:10] for x in row["steps"]["action"]] == flat["steps/action"]
    assert list(tfr_cli.read(bridge, "tfds", split="train", explode="steps")) == rows


@pytest.mark.parametrize(
    "options", [{}, {"explode": "steps"}, {"explode": ["steps", "steps/words"]}]
)
def test_records_by_position(here, options):
    empty = EPISODE | {key: type(values[0]) for key, values in EPISODE.items() if "/" in key}
    tfds_folder(here, FEATURES, train=[empty, EPISODE, empty, EPISODE | {"id": [8]}, empty])
    rows = list(tfr_cli.read(".", "tfds", **options))
    records = tfr_cli.Records(".", "tfds", **options)
    assert len(records) == len(rows) and records[::-1] == rows[::-1]
    shards = [tfr_cli.read(".", "tfds", shard=(n, 3), **options) for n in range(3)]
    assert [row for shard in shards for row in shard] == rows


@pytest.mark.parametrize("options", [{}, {"explode": "steps"}])
def test_scan_gives_what_records_does(here, options):
    features = group(one=tensor("float32", 1), steps=sequence(STEP), wide=tensor("uint64"))
    steps = {key: values for key, values in EPISODE.items() if "/" in key}
    tfds_folder(here, features, train=[steps | {"one": [0.1], "wide": [-1]}] * 2)
    rows = pa.table(tfr_cli.scan(".", "tfds", **options)).to_pylist()
    assert rows == list(tfr_cli.Records(".", "tfds", **options))
    assert rows[0]["wide"] == 2**64 - 1


def test_where_sees_the_steps(folder):
    options = ("--split", "val", "-d", "tfds", "--explode", "steps", "--where", "`steps/last`")
    assert tfr("cat", folder, *options).rows == [{"id": 8, "kind": 1, "steps": STEPS[1]}]
    assert tfr("count", folder, *options).out == "1\n"


def test_metadata_counts_the_stored_records(folder):
    tfr("manifest", folder, "-o", "m.json")
    options = ("-d", "tfds", "--explode", "steps", "--manifest", "m.json", "--expect-count", 6)
    tfr("validate", folder, *options)


def test_work_units_and_damage(here, monkeypatch):
    monkeypatch.setattr("tfr_cli.source.units.UNIT_BYTES", 1000)
    tfds_folder(here, FEATURES, train=[EPISODE] * 30 + [EPISODE | {"id": [-1]}] + [EPISODE] * 9)
    report = tfr("validate", ".", "-d", "tfds", "--explode", "steps", "--json", code=1).json
    assert report["records"] == 78
    assert [problem["index"] for problem in report["files"][0]["problems"]] == [30]


@needs_core
def test_columns_judge_changed_records_as_the_rows_do(here):
    rng = random.Random(0)
    features = group(
        deep=sequence(sequence(sequence(tensor("int8", -1)))),
        grid=sequence(tensor("int16", -1, -1, encoding="bytes"), 1),
        steps=sequence(STEP),
    )
    sound = {key: values for key, values in EPISODE.items() if "/" in key} | {
        "deep/ragged_flat_values": [1, 2, 3, 4],
        "deep/ragged_row_lengths_0": [2, 0],
        "deep/ragged_row_lengths_1": [1, 1],
        "grid/shape": [1, 2],
        "grid/value": [b"abcd"],
    }

    def changed():
        key = rng.choice(list(sound))
        numbers = [rng.choice([0, 1, 2, -1, 2**31, 2**63 - 1]) for _ in range(rng.randint(1, 3))]
        return sound | {key: rng.choice([None, int, sound[key] * 2, numbers, numbers])}

    codes = set()
    for _ in range(30):
        tfds_folder(here, features, train=[sound, changed(), changed()][: rng.randint(2, 3)])
        run = tfr("cat", ".", "-d", "tfds", "--skip-corrupt", code=None)
        with rows_only():
            by_rows = tfr("cat", ".", "-d", "tfds", "--skip-corrupt", code=run.code)
        assert (run.out, run.err) == (by_rows.out, by_rows.err)
        codes.add(run.code)
    assert {0, 3} <= codes


def test_a_folder_on_a_server_that_has_no_ranges(folder):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/"
            assert tfr("cat", url, "--split", "train", "-d", "tfds").rows == [NESTED] * 2
        finally:
            server.shutdown()


def test_metadata_is_never_sought_above_a_server(monkeypatch):
    sought = []
    monkeypatch.setattr("tfr_cli.formats.tfds.folder.read_small", sought.append)
    assert tfds_folders([Input("gs://bucket/a.tfrecord", 1)], asked=True) == {}
    assert sought == ["gs://bucket/dataset_info.json"]
