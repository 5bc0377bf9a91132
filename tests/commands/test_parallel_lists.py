"""--keep-items, and --explode with a pattern."""

import pytest

import tfr_cli
from tests.support import example, rows_only, sequence_example, tfr, write_records

pytestmark = pytest.mark.usefixtures("here")
FLAT = [
    {"id": [0], "box/x": [0.5, 0.25, 1.0], "box/label": [4, 1, 2], "box/name": ["a", "b", "c"]},
    {"id": [1], "box/x": [0.75], "box/label": [4], "box/name": ["d"]},
]
KEEP = ["--keep-items", "box/*: `box/label` != 4"]


@pytest.fixture(params=["tfrecord", "jsonl", "parquet"])
def flat(request, here):
    return next(iter(tfr_cli.write(FLAT, f"in.{request.param}")))


@pytest.mark.parametrize("form", ["tfrecord", "jsonl"])
def test_parallel_lists(flat, form):
    tfr("convert", flat, *KEEP, "-o", f"a.{form}")
    with rows_only():
        tfr("convert", flat, *KEEP, "-o", f"b.{form}")
    assert tfr("cat", f"a.{form}").rows == tfr("cat", f"b.{form}").rows == [
        {"id": [0], "box/x": [0.25, 1.0], "box/label": [1, 2], "box/name": ["b", "c"]},
        {"id": [1], "box/x": [], "box/label": [], "box/name": []},
    ]  # fmt: skip


@pytest.mark.parametrize("form", ["jsonl", "avro", "parquet"])
def test_is_none_asks_about_each_item(form):
    rows = [
        {"x": [1, None, 3], "y": [1, 2, 3], "boxes": [{"a": None}, {"a": "t"}]},
        {"x": None, "y": [4], "boxes": []},
    ]
    tfr_cli.write(rows, name := f"in.{form}")

    def kept(option, field):
        return [row[field] for row in tfr("cat", name, "--keep-items", option).rows]

    assert kept("x,y: x is not None", "y") == [[1, 3], []]
    assert kept("x,y: x is None or x > 2", "y") == [[2, 3], [4]]
    assert kept("y: x is None", "y") == [[], [4]]
    assert kept("boxes: `boxes/a` is not None", "boxes") == [[{"a": "t"}], []]


def test_it_follows_set_and_comes_before_the_rest(flat):
    given = [*KEEP, "--set", "box/label=map(`box/label`, {2: 4})", "--fields", "box/name"]
    assert tfr("cat", flat, *given).rows == [{"box/name": ["b"]}, {"box/name": []}]
    whole = tfr("cat", flat, "--keep-items", "box/x,box/name,box/label: id == 1")
    assert [row["box/name"] for row in whole.rows] == [[], ["d"]]


@pytest.mark.parametrize("form", ["jsonl", "avro"])
@pytest.mark.parametrize("pattern", ["boxes", "boxes/*"])
def test_a_list_of_records(form, pattern):
    tfr_cli.write([{"boxes": [{"x": 1, "y": 5}, {"x": 2, "y": 6}]}], name := f"in.{form}")
    given = [name, "--keep-items", f"{pattern}: `boxes/x` > 1"]
    assert tfr("cat", *given).rows == [{"boxes": [{"x": 2, "y": 6}]}]
    assert tfr("cat", *given, "--fields", "boxes/y").rows == [{"boxes/y": [6]}]
    assert tfr("cat", name, "--explode", pattern).rows[1] == {"boxes": {"x": 2, "y": 6}}


def test_feature_lists(here):
    write_records(
        here / "in.tfrecord", [sequence_example({}, {"s/a": [[1], [2]], "s/b": [[3], [4]]})]
    )
    (row,) = tfr("cat", "in.tfrecord", "--keep-items", "s/*: `s/a` > 1").rows
    assert row["feature_lists"] == {"s/a": [[2]], "s/b": [[4]]}


@pytest.mark.parametrize("option", [KEEP, ["--explode", "box/*"]])
@pytest.mark.parametrize("form", ["tfrecord", "parquet"])
def test_unequal_lengths_are_an_error(form, option):
    tfr_cli.write([*FLAT, FLAT[0] | {"box/x": [0.5]}], f"in.{form}")
    error = tfr("convert", f"in.{form}", *option, "-o", "out.jsonl", code=1).err
    assert all(part in error for part in ("record 2", "'box/x'", "items"))


@pytest.mark.parametrize(
    "option", [["--keep-items", "bx/*: id > 0"], ["--keep-items", "id > 0"], ["--explode", "bx/*"]]
)
def test_mistakes(flat, option):
    tfr("cat", flat, *option, code=2)


def test_one_record_for_each_box(flat):
    tfr("convert", flat, "--explode", "box/*", "--where", "`box/x` < 1", "-o", "out.parquet")
    assert tfr("cat", "out.parquet").rows == [
        {"id": [id_], "box/x": x, "box/label": label, "box/name": name}
        for id_, x, label, name in [(0, 0.5, 4, "a"), (0, 0.25, 1, "b"), (1, 0.75, 4, "d")]
    ]


@pytest.mark.parametrize("form", ["tfrecord", "parquet"])
def test_a_missing_list_is_passed_over(here, form):
    write_records(
        here / "a.tfrecord", [example(b1=[1], b2=[2]), example(b1=[3, 4]), example(c=[1])]
    )
    tfr("convert", "a.tfrecord", "-o", name := f"in.{form}")
    rows = tfr("cat", name, "--explode", "b*").rows
    assert [(row["b1"], row.get("b2")) for row in rows] == [(1, 2), (3, None), (4, None)]
    rows = tfr("cat", name, "--keep-items", "b*: b1 > 3").rows
    assert [(row.get("b1"), row.get("b2")) for row in rows] == [([], []), ([4], None), (None, None)]
