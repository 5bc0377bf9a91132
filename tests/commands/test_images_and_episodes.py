"""The jobs on detection datasets and robot episodes."""

import io
import json
from pathlib import Path

import pytest

import tfr_cli
from tests.support import tfr
from tfr_cli.model.pictures import boxes_in

pytestmark = pytest.mark.usefixtures("here")
XMIN, LABEL = "image/object/bbox/xmin", "image/object/class/label"
ONLY_BOXES = ["--keep-items", f"image/object/bbox/*: `{XMIN}` > 0"]


def write_detections(path, counts=(0, 1, 3, 2), **more):
    rows = (
        {"image/width": [9], XMIN: [0.5 * at for at in range(n)], LABEL: list(range(n)), **more}
        for n in counts
    )
    return next(iter(tfr_cli.write(rows, path)))


@pytest.mark.parametrize("form", ["tfrecord", "jsonl", "parquet"])
def test_boxes_are_not_filtered_without_their_labels(form):
    path = write_detections(f"in.{form}")
    refused = tfr("convert", path, *ONLY_BOXES, "-o", "out.tfrecord", code=1)
    assert f"leaves out '{LABEL}', whose" in refused.err
    assert "--keep-items 'image/object/*: …'" in refused.err
    assert not Path("out.tfrecord").exists()
    together = tfr("cat", path, "--keep-items", f"image/object/*: `{XMIN}` > 0")
    assert [row[LABEL] for row in together.rows] == [[], [], [1, 2], [1]]
    allowed = tfr("cat", path, *ONLY_BOXES, "--allow", "parallel-list")
    assert allowed.rows[2][LABEL] == [0, 1, 2]


def test_a_left_out_list_is_found_across_files_in_a_pipe_and_in_an_object():
    paths = [write_detections(f"{n}.tfrecord", [n]) for n in (1, 2)]
    assert LABEL in tfr("cat", *paths, *ONLY_BOXES, code=1).err
    lines = b'{"o":{"x":[1],"y":[2],"z":[]}}\n{"o":{"x":[1,0],"y":[2,3],"z":[]}}\n'
    refused = tfr("cat", "--keep-items", "o/x: `o/x` > 0", stdin=lines, code=1)
    assert "--keep-items 'o/x,o/y: …'" in refused.err


@pytest.mark.parametrize(
    "given",
    [["--drop", LABEL], ["--fields", XMIN], ["--keep-items", f"{LABEL}: `{LABEL}` > 0"]],
    ids=lambda given: given[0],
)
def test_a_list_that_another_option_handles_is_not_left_out(given):
    rows = tfr("cat", write_detections("in.tfrecord"), *ONLY_BOXES, *given).rows
    assert [row[XMIN] for row in rows] == [[], [], [0.5, 1.0], [0.5]]


def test_lengths_that_never_vary_may_be_equal_by_chance():
    path = write_detections("in.tfrecord", [1, 0, 1])
    assert [row[LABEL] for row in tfr("cat", path, *ONLY_BOXES).rows] == [[0], [], [0]]


def boxes_with(classes, labels):
    sides = {f"o/bbox/{side}": [0.5, 0.5] for side in ("xmin", "ymin", "xmax", "ymax")}
    return boxes_in(sides | classes, None, labels, False)


@pytest.mark.parametrize("more", [{}, {"o/class/label": [1, 2]}])
def test_boxes_show_the_names_of_numbered_texts(more):
    classes = {"o/class/text": [0, 1], **more}
    boxes = boxes_with(classes, {"o/class/text": ["cat", "dog"]})
    assert [(box.label, box.fault) for box in boxes] == [("cat", ""), ("dog", "")]
    assert [box.label for box in boxes_with(classes, {})] == [0, 1]


@pytest.mark.parametrize("numbers", [[1], [1, 2, 3]])
def test_boxes_with_more_or_fewer_classes_are_marked(numbers):
    boxes = boxes_with({"o/class/label": numbers}, {})
    assert [box.fault for box in boxes] == ["out of step with the classes"] * 2


def test_episodes_that_were_read_as_arrays_are_written_as_they_were():
    np = pytest.importorskip("numpy")

    def step(at):
        seen = {"camera": np.full((4, 4, 3), at, np.uint8), "state": np.full(2, at, np.float32)}
        return {"seen": seen, "reward": np.float32(at), "is_first": at == 0, "task": "lift"}

    episodes = [{"steps": list(map(step, range(count)))} for count in (3, 1)]
    tfr_cli.write(episodes, "a/1.0.0", to="tfds", image="steps/seen/camera")
    records = tfr_cli.Records("a", decoder="tfds", arrays=True)
    assert records[0]["steps"]["seen"]["state"].shape == (3, 2)
    tfr_cli.write(records[[0, 1]], "b/1.0.0", to="tfds")
    first, second = (json.loads(Path(f"{n}/1.0.0/features.json").read_text()) for n in "ab")
    assert first == second
    assert tfr("cat", "a", "-d", "tfds").rows == tfr("cat", "b", "-d", "tfds").rows


def test_a_pil_image_is_written_to_any_format_as_png():
    pil = pytest.importorskip("PIL.Image")
    tfr_cli.write([{"image": pil.new("RGB", (3, 2), "red")}], "out.tfrecord")
    [record] = tfr_cli.read("out.tfrecord")
    assert pil.open(io.BytesIO(record["image"][0])).tobytes() == b"\xff\0\0" * 6
    with pytest.raises(tfr_cli.DataError, match="cannot be stored as PNG"):
        tfr_cli.write([{"image": pil.new("CMYK", (3, 2))}], "cmyk/1.0.0", to="tfds")


def test_an_image_of_hugging_face_is_written_as_its_file():
    pil = pytest.importorskip("PIL.Image")
    tfr_cli.write([{"image": pil.new("RGB", (3, 2))}], "hub", to="hf")
    tfr("cat", "hub", "--raw", "image", "-o", "one.png")
    with pil.open("one.png") as image:
        assert image.size == (3, 2)


def test_stats_names_its_page_in_place_of_an_output():
    assert "--html FILE" in tfr("stats", "in.tfrecord", "-o", "page.html", code=2).err


def test_a_folder_of_images_points_to_load():
    Path("photos").mkdir()
    Path("photos/a.JPG").write_bytes(b"\xff\xd8\xff\xe0" + bytes(40))
    run = tfr("cat", "photos", code=4)
    assert "--load-from DIR" in run.err
    assert "beside it" not in run.err


@pytest.mark.parametrize(
    ("given", "hint"),
    [
        (["--by", "label"], f"Did you mean '{LABEL}'?"),
        (["--where", "xmin > 0"], f"Did you mean `{XMIN}`?"),
        (["--by", f"{XMIN},{LABEL}"], "--by takes one name"),
        (["--unique-by", "image"], "It only begins names"),
        (["--where", "len(image) > 1"], "-d tfds nests them"),
    ],
)
def test_hints_for_long_names(given, hint):
    assert hint in tfr("count", write_detections("in.tfrecord"), *given, code=2).err


def write_numbered(*names):
    for number, name in enumerate(names):
        tfr_cli.write([{"id": number}], f"parts/{name}")


@pytest.mark.parametrize("form", ["tfds", "hf"])
def test_the_parts_of_a_split_stay_apart_in_a_folder(form):
    tfr_cli.write(({"id": n} for n in range(40)), "all.tfrecord")
    tfr("split", "all.tfrecord", "--ratio", "train=3,val=1", "--shards", 2, "-o", "parts/a.record")
    tfr("convert", "parts", "--to", form, "-o", "out/1.0.0")
    for name in ("train", "val"):
        written = tfr("cat", "out/1.0.0", "--split", name, "--unwrap").rows
        assert written == tfr("cat", f"parts/a-{name}-*", "--unwrap").rows


@pytest.mark.parametrize(
    ("names", "given", "counts"),
    [
        (["train_0.avro", "train_1.avro", "test_0.avro"], [], {"train": 2, "test": 1}),
        (["train_cats.avro", "train_dogs.avro"], [], {"train": 2}),
        (["latest.avro", "interval.avro"], [], {"train": 2}),
        (["train.avro", "test.avro"], ["--as-split", "both"], {"both": 2}),
    ],
)
def test_which_names_make_splits(names, given, counts):
    write_numbered(*names)
    tfr("convert", "parts", *given, "--to", "tfds", "-o", "out/1.0.0")
    splits = json.loads(Path("out/1.0.0/dataset_info.json").read_text())["splits"]
    assert {one["name"]: int(one["shardLengths"][0]) for one in splits} == counts


def test_a_version_in_the_output_is_not_taken_for_a_file():
    tfr_cli.write([{"id": 1}], "a/1.0.0", to="tfds")
    assert "--to tfds" in tfr("convert", "a", "-o", "b/1.0.0", code=2).err
    assert not Path("b").exists()
