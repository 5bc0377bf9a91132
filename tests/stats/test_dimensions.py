"""A tensor's figures for each dimension, with numpy as the oracle."""

import json
import pickle

import numpy as np
import pytest

import tfr_cli
from tests.support import example, tfr, write_records
from tfr_cli.formats.batch import BATCH_BYTES
from tfr_cli.model import column_types
from tfr_cli.stats.dimensions import MOST_DIMENSIONS, DimensionTally

ACTIONS = (np.random.default_rng(0).normal(size=(60, 3)) * [1, 10, 100]).astype("f4")


def features(path, section="features"):
    return tfr("stats", path, "--json").json[section]


def check(feature, vectors):
    assert len(feature["dimensions"]) == vectors.shape[1]
    for found, values in zip(feature["dimensions"], vectors.astype("f8").T, strict=True):
        values = values[np.isfinite(values)]
        wanted = [len(values), values.mean(), values.std(), values.min(), values.max()]
        assert [found[key] for key in ("count", "mean", "std", "min", "max")] == pytest.approx(
            wanted
        )
        shares = list(map(float, found["quantiles"]))
        assert list(found["quantiles"].values()) == pytest.approx(np.quantile(values, shares))


@pytest.mark.parametrize("by_columns", [True, False])
@pytest.mark.parametrize("suffix", ["tfrecord", "jsonl", "avro", "npz"])
def test_every_format_and_shard_counts(tmp_path, monkeypatch, suffix, by_columns):
    monkeypatch.setattr(column_types, "use_columns", column_types.use_columns and by_columns)
    actions, joints = ACTIONS.copy(), np.arange(120).reshape(60, 2) ** 2
    actions[5, 1] = np.nan
    np.savez(tmp_path / "in.npz", action=actions, joints=joints, id=np.arange(60))
    tfr("split", tmp_path / "in.npz", "--shards", 3, "-o", tmp_path / "d" / f"p.{suffix}")
    found = features(tmp_path / "d" / "*")
    check(found["action"], actions)
    check(found["joints"], joints)
    assert "dimensions" not in found["id"]


def test_the_steps_of_episodes_are_pooled(tmp_path):
    episodes = [part.tolist() for part in np.split(ACTIONS, [7, 7, 30])]
    tfr_cli.write(
        [{"steps": [{"action": a} for a in one]} for one in episodes], tmp_path / "a.avro"
    )
    check(features(tmp_path / "a.avro")["steps/action"], ACTIONS)
    rows = [{"context": {}, "feature_lists": {"action": one}} for one in episodes]
    tfr_cli.write(rows, tmp_path / "a.tfrecord")
    check(features(tmp_path / "a.tfrecord", "feature_lists")["action"], ACTIONS)


def test_a_tensor_may_be_missing_or_come_late(tmp_path):
    write_records(tmp_path / "0.tfrecord", [example(id=[1])])
    records = [example(id=[1]), *(example(action=row) for row in ACTIONS.tolist())]
    write_records(tmp_path / "1.tfrecord", records)
    check(features(tmp_path)["action"], ACTIONS)


@pytest.mark.parametrize("suffix", ["tfrecord", "jsonl"])
def test_batches_with_no_values_hide_nothing(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(column_types, "use_columns", False)
    padded = {"x": [], "padding": ["a" * BATCH_BYTES]}
    tfr_cli.write([padded] * 3 + [{"x": [1, 2]}], tmp_path / f"a.{suffix}")
    check(features(tmp_path / f"a.{suffix}")["x"], np.array([[1, 2]]))


def test_integers_among_floats(tmp_path):
    (tmp_path / "0.jsonl").write_text('{"x": [1, 2]}\n')
    (tmp_path / "1.jsonl").write_text('{"x": [0.5, 4]}\n')
    check(features(tmp_path / "*.jsonl")["x"], np.array([[1, 2], [0.5, 4]]))


@pytest.mark.parametrize("other", [[1, 2, 3], [1, None], 7, ["a", "b"], [True, False]])
def test_one_unlike_record_makes_it_no_tensor(tmp_path, other):
    for name, value in (("0", [1, 2]), ("1", other), ("2", [3, 4])):
        row = {"x": value, "long": [1] * (MOST_DIMENSIONS + 1), "one": [1]}
        (tmp_path / f"{name}.jsonl").write_text(json.dumps(row) + "\n")
    assert not any("dimensions" in one for one in features(tmp_path / "*.jsonl").values())


@pytest.mark.parametrize("other", [[1, 2, 3], [7], [b"a", b"b"], [0.5, 1.5]])
def test_one_unlike_example_makes_it_no_tensor(tmp_path, other):
    records = [example(x=x, y=[at, 5]) for at, x in enumerate([[1, 2], other, [3, 4]])]
    write_records(tmp_path / "a.tfrecord", records)
    found = features(tmp_path / "a.tfrecord")
    assert "dimensions" not in found["x"]
    check(found["y"], np.array([[0, 5], [1, 5], [2, 5]]))


def test_the_tally_pickles():
    tally = DimensionTally()
    tally.add_rows([{"x": row} for row in ACTIONS.tolist()])
    assert pickle.loads(pickle.dumps(tally)).figures() == tally.figures() != {}


def test_the_page_has_them_and_drift_opens_the_json(tmp_path):
    np.save(data := tmp_path / "a.npy", [[1, np.nan], [1234, np.nan]] * 200)
    page = tfr("stats", data, "--html", "-").out
    assert "2 dimensions" in page and "<td>617.5</td>" in page and "none is finite" in page
    (tmp_path / "saved.json").write_text(tfr("stats", data, "--json").out)
    tfr("drift", tmp_path / "saved.json", data)
