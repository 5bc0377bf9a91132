"""What the viewer makes of values: conditions for clicks, trees, downloads, boxes and episodes."""

import io
import json
import random
import shlex
import struct
import wave
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest
from PIL import Image

import tfr_cli
from tests.bench.viewer_client import Refused
from tests.demo_data import SHAPES, drawing, png
from tests.support import SAMPLES, example, needs_samples, tfr, write_records
from tests.viewing import viewing
from tfr_cli.model.pictures import boxes_in
from tfr_cli.viewer.tensors import pixels_of

IMAGE = png(drawing(SHAPES["disc"], 24, 24, 12), (200, 0, 0))


def odd_row(rng):
    return {
        "n": rng.randrange(-50, 900),
        "large": 2**62 + rng.randrange(3),
        "x": rng.choice([0.1 * rng.randrange(10), rng.random()]),
        "class": rng.choice(['a "b"', "it's", "back\\slash", "two\nlines", "é\u202e", "z" * 200]),
        "a b": rng.choice([b"\xff\x00", b"'", None]),
        "flag": rng.random() < 0.3,
        "price": Decimal(rng.randrange(2000)) / 100,
        "day": date(2024, 1, 1) + timedelta(rng.randrange(90)),
        "at": datetime(2024, 1, 1, tzinfo=UTC) + timedelta(seconds=rng.randrange(10**6)),
        "inner": {"text": "w" * rng.randrange(60)},
    }


@pytest.mark.parametrize("suffix", ["avro", "tfrecord"])
def test_a_click_keeps_the_value_and_as_many_records_as_the_bar_shows(here, suffix):
    rng, path = random.Random(1), f"a.{suffix}"
    rows = [odd_row(rng) for _ in range(120)]
    dropped = None if suffix == "avro" else "price,day,at"
    tfr_cli.write(rows, path, drop=dropped, allow=["float32-loss"])
    with viewing(path) as viewer:
        bars = [bar for column in viewer.finished()["columns"] for bar in column["bars"]]
        page, _ = viewer.page(0, 6)
    bars = [bar for bar in bars if bar["condition"]]
    assert len(bars) > 50
    for bar in bars:
        assert tfr_cli.count(path, where=bar["condition"]) == bar["count"], bar
    for row in page:
        conditions = [value["condition"] for _, cell in row["cells"] for value in cell["values"]]
        assert len(conditions) >= 6
        assert tfr_cli.count(path, where=[f"position() == {row['position']}", *conditions]) == 1


def leaf(record, name):
    return next(node for node in record["tree"]["children"] if node["key"] == name)


def test_a_record_is_whole_and_each_value_can_be_had(here):
    raw, text = struct.pack("<300f", *range(300)), "line\n" * 3000
    record = example(big=[2**63 - 1], raw=[raw], text=[text], meta=['{"a": [1, 2]}'], image=[IMAGE])
    with viewing(write_records(here / "a.tfrecord", [example(big=[0]), record])) as viewer:
        found = viewer.record(1)
        assert (found["record"], found["offset"]) == (1, len(example(big=[0])) + 16)
        assert leaf(found, "big")["values"][0]["text"] == str(2**63 - 1)
        first = leaf(found, "text")
        rest = viewer.ask("node", row=1, path=first["path"], start=first["more"])
        assert (first["text"] + rest["text"], "more" in rest) == (text, False)
        assert leaf(found, "meta")["decodings"] == ["json"]
        assert "float32" in leaf(found, "raw")["decodings"]
        decoded = viewer.response("value", row=1, path=["raw", 0, {"as": "float32"}])
        assert json.loads(decoded.body) == list(range(300))
        assert viewer.response("value", row=1, path=["raw", 0]).body == raw
        image = viewer.response("value", row=1, path=leaf(found, "image")["path"])
        assert (image.body, image.headers["Content-Type"]) == (IMAGE, "image/png")
        for path in (["nothing"], ["raw", 0, {"as": "avro:a.avsc"}], [None], ["raw", {"as": 1}]):
            with pytest.raises(Refused, match="no such value"):
                viewer.ask("node", row=1, path=path)


def test_pixels_are_drawn_and_samples_are_played(here):
    pixels, samples = random.Random(0).randbytes(10 * 12 * 3), [0.5, -0.5] * 600
    record = example(frame=[pixels], audio=samples, sample_rate=[8000])
    path = write_records(here / "a.tfrecord", [record])
    with viewing(path, "--decode", "frame=uint8[10,12,3]") as viewer:
        found = viewer.record(0)
        drawn = viewer.response("value", path=found["picture"]["path"]).body
        [(hertz, sound)] = leaf(found, "audio")["sounds"]
        played = viewer.response("value", path=sound).body
    image = Image.open(io.BytesIO(drawn))
    assert (image.size, image.tobytes(), found["picture"]["size"]) == ((12, 10), pixels, [12, 10])
    with wave.open(io.BytesIO(played)) as reader:
        assert (hertz, reader.getframerate(), reader.getnframes()) == (8000, 8000, 1200)
        assert struct.unpack("<2h", reader.readframes(2)) == (16384, -16384)


@pytest.mark.parametrize(
    ("sides", "fault"),
    [
        ((0.0, 0.2, 1.0, 0.9), ""),
        ((10, 20, 100, 50), ""),
        ((0.6, 0.2, 0.5, 0.9), "inverted"),
        ((10, 40, 90, 30), "inverted"),
        ((-0.1, 0.2, 0.5, 0.9), "outside the picture"),
        ((0.1, 0.2, 3.0, 0.9), "outside the picture"),
        ((10, 20, 90, 60), "outside the picture"),
        ((0.1, float("nan"), 0.5, 0.9), "not a number"),
    ],
)
def test_a_box_is_judged_in_shares_or_in_pixels(sides, fault):
    names = (f"image/object/bbox/{side}" for side in ("xmin", "ymin", "xmax", "ymax"))
    features = {name: [side] for name, side in zip(names, sides, strict=True)}
    assert [box.fault for box in boxes_in(features, (100, 50), {}, False)] == [fault]


def test_four_numbers_in_a_list_are_a_box_only_where_tfds_says_their_order():
    features = {"objects/bbox": [0.1, 0.2, 0.3, 0.4], "objects/label": [1]}
    labels = {"objects/label": ["cat", "dog"]}
    assert boxes_in(features, None, labels, True) == [(0.2, 0.1, 0.4, 0.3, "dog", 1)]
    assert boxes_in(features, None, labels, False) == []


@needs_samples
@pytest.mark.parametrize("options", [[], ["-d", "example"]])
def test_an_episode_has_its_cameras_instruction_and_dimensions(options):
    folder = SAMPLES / "tfds" / "bridge_dataset"
    (stored,) = tfr_cli.read(folder, "tfds", split="val", skip=2, limit=1)
    with viewing(folder, *options) as viewer:
        assert viewer.finished(split="val")["rows"] == 25
        episode = viewer.record(2, split="val")["episode"]
        frame = viewer.response(
            "value", split="val", row=2, path=episode["cameras"][1]["frames"][4]
        )
    steps = stored["steps"]
    assert frame.body == steps[4]["observation"]["image_1"]
    assert episode["texts"][0]["values"] == [step["language_instruction"] for step in steps]
    series = {one["name"]: one["dimensions"] for one in episode["series"]}
    assert list(series) == ["action", "observation/state", "discount", "reward"]
    assert series["action"][3] == pytest.approx([step["action"][3] for step in steps])


@needs_samples
@pytest.mark.parametrize(("split", "written"), [("val", ["val"]), ("all", ["train", "val"])])
def test_a_tfds_folder_is_filtered_by_its_features_and_written_as_a_folder(here, split, written):
    where = "len(steps) == 10 and `episode_metadata/episode_id` == 5"
    with viewing(SAMPLES / "tfds" / "bridge_dataset") as viewer:
        progress = viewer.finished(split=split, where=where)
    tfr(*shlex.split(progress["command"])[1:])
    counts = json.loads(tfr("count", "selection", "--split", "all", "--json").out)
    assert (counts["records"], list(counts["splits"])) == (progress["rows"], written)


@pytest.mark.parametrize(
    ("tensor", "name", "expected"),
    [
        ([[7] * 28] * 20, "x", (20, 28, 1, bytes([7]) * 560)),
        ([[[1.0] * 9] * 8, [[0.0] * 9] * 8, [[0.2] * 9] * 8], "x", (8, 9, 3, b"\xff\0\x33" * 72)),
        ([[0.5] * 28] * 20, "time", None),
        ([[7] * 9] * 9, "x", None),
        ([[300] * 28] * 28, "image", None),
    ],
)
def test_a_tensor_is_a_picture_by_its_shape_and_values(tensor, name, expected):
    assert pixels_of(tensor, (name,)) == expected
