"""The figures equal numpy's, and estimates keep their stated error."""

import math

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.stats.figures import check_counts, check_distribution, document
from tests.support import example, sequence_example, write_records

DRAWS = {
    "normal": lambda rng, n: rng.normal(size=n).astype("f4"),
    "heavy tail": lambda rng, n: rng.lognormal(sigma=4, size=n).astype("f4"),
    "sentinel": lambda rng, n: np.where(rng.random(n) < 0.3, -999, rng.random(n)).astype("f4"),
    "any float": lambda rng, n: (rng.choice([-1, 1], n) * 10 ** rng.uniform(-44, 38, n)).astype(
        "f4"
    ),
    "labels": lambda rng, n: rng.integers(0, 10, n),
    "zipf": lambda rng, n: rng.zipf(1.05, n),
    "sorted ids": lambda rng, n: np.arange(n) - n // 3,
    "large offset": lambda rng, n: rng.integers(0, 10**6, n) + 2**62,
    "any int": lambda rng, n: rng.integers(-(2**63), 2**63 - 1, n),
    "constant": lambda rng, n: np.full(n, -7),
}


def shards_of(folder, values, rng):
    lists = np.split(values, np.sort(rng.integers(0, len(values), 50)))
    records = [example(x=part.tolist()) for part in lists if len(part)]
    for shard in range(3):
        write_records(folder / f"{shard}.tfrecord", records[shard::3])
    return folder


@pytest.mark.parametrize("count", [1, 2, 3000, 40_000])
@pytest.mark.parametrize("name", DRAWS)
def test_numbers_against_numpy(tmp_path, name, count):
    rng = np.random.default_rng(count)
    values = DRAWS[name](rng, count)
    found = document(shards_of(tmp_path, values, rng))["features"]["x"]
    assert found["count"] == count
    check_distribution(found, values)
    check_counts(found, values.tolist(), lambda value: values.dtype.type(value).item())
    assert bool(found["estimates"]) == (len(set(values.tolist())) >= 16_384)


@pytest.mark.parametrize("name", ["normal", "sentinel", "sorted ids", "large offset"])
def test_the_stated_errors_are_small(tmp_path, name):
    rng = np.random.default_rng(0)
    values = DRAWS[name](rng, 40_000)
    errors = document(shards_of(tmp_path, values, rng))["features"]["x"]["estimates"]
    assert max(errors["quantiles"].values()) < float(np.ptp(values[values != -999])) / 200
    assert errors["distinct"] < 0.025
    assert errors["top"] <= len(values) / 512


@pytest.mark.parametrize("count", [500, 60_000])
def test_text_against_a_counter(tmp_path, count):
    rng = np.random.default_rng(count)
    values = np.array([f"ключ-{number}" for number in rng.zipf(1.05, count)])
    found = document(shards_of(tmp_path, values, rng))["features"]["x"]
    check_counts(found, values.tolist())
    check_distribution(found["size"], np.array([len(text.encode()) for text in values]))
    assert found["top"][0]["value"] == "ключ-1"
    assert bool(found["estimates"]) == (count > 500)


@pytest.mark.parametrize(
    "values",
    [
        1e15 + np.random.default_rng(0).normal(size=5000),
        1.7e9 + np.random.default_rng(1).random(30_000),
        np.random.default_rng(2).uniform(-1, 1, 30_000) * 1.7e308,
        np.random.default_rng(3).integers(-9000, 9000, 60_000) * 5e-324,
        np.array([0.1, np.nextafter(0.1, 1)]),
    ],
)
def test_doubles_keep_all_their_digits(tmp_path, values):
    pq.write_table(pa.table({"x": values}), tmp_path / "a.parquet")
    found = document(tmp_path)["features"]["x"]
    assert found["type"] == "double"
    if np.abs(values).max() > 1e-300:  # Below that, a double cannot hold a mean's digits.
        check_distribution(found, values)
    check_counts(found, values.tolist())


def test_the_extremes_of_int64_are_exact(tmp_path):
    values = [-(2**63), 2**63 - 1, 2**63 - 1, 2**63 - 2]
    found = document(write_records(tmp_path / "a", [example(x=values)]))["features"]["x"]
    assert (found["min"], found["max"], found["distinct"]) == (-(2**63), 2**63 - 1, 3)
    assert found["mean"] == sum(values) / 4
    assert found["top"][0] == {"value": 2**63 - 1, "count": 2}


def test_nan_and_infinities_are_counted_and_kept_out_of_the_figures(tmp_path):
    values = [4.3, math.nan, math.inf, math.nan, -math.inf, -0.0, 0.0]
    records = [example(x=values, only_nan=[math.nan])]
    features = document(write_records(tmp_path / "a", records))["features"]
    found = features["x"]
    assert (found["nan"], found["positive_infinity"], found["negative_infinity"]) == (2, 1, 1)
    assert (found["count"], found["distinct"], found["min"], found["max"]) == (7, 2, 0, 4.3)
    assert (features["only_nan"]["nan"], features["only_nan"]["mean"]) == (1, None)


def test_missing_and_lengths(tmp_path):
    records = [example(x=[1, 2, 3], y=None), example(x=int), example(x=None), b"", example(x=[4])]
    found = document(write_records(tmp_path / "a", records))
    assert found["features"]["x"]["missing"] == 2
    check_distribution(found["features"]["x"]["length"], np.array([3, 0, 1]))
    assert (found["features"]["y"]["type"], found["features"]["y"]["missing"]) == (None, 5)
    check_distribution(found["record_sizes"], np.array(list(map(len, records))))
    assert found["bytes"] == (tmp_path / "a").stat().st_size


def test_feature_lists(tmp_path):
    records = [
        sequence_example({"x": [9]}, {"x": [[1.0, 2.0], [3.0], None]}),
        sequence_example({"x": [9]}, {"x": []}),
        example(x=[9]),
    ]
    found = document(write_records(tmp_path / "a", records))
    steps = found["feature_lists"]["x"]
    assert (steps["missing"], steps["count"], steps["mean"]) == (1, 3, 2)
    check_distribution(steps["steps"], np.array([3, 0]))
    check_distribution(steps["length"], np.array([2, 1, 0]))
    assert found["features"]["x"]["top"] == [{"value": 9, "count": 3}]


def test_late_features_have_less_room_and_keep_their_errors(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=6000).astype("f4")
    filler = {f"a{number}": [0] for number in range(1100)}
    write_records(tmp_path / "0.tfrecord", [example(filler, x=values[:3000].tolist())])
    write_records(tmp_path / "1.tfrecord", [example(x=values[3000:].tolist())])
    found = document(tmp_path)["features"]["x"]
    assert found["estimates"]["distinct"] > 0.05
    check_distribution(found, values)
    check_counts(found, values.tolist(), lambda value: np.float32(value).item())
