"""Distances against scipy and plain counting, and the chance test in seeded trials."""

import json
from collections import Counter

import numpy as np
import pytest

import tfr_cli
from tests.drift.trials import trials
from tests.support import example, needs_core, sequence_example, tfr, write_records

SHAPES = {
    "normal": lambda random, n, shift: random.normal(shift, 1, n).astype("f"),
    "skewed": lambda random, n, shift: random.lognormal(shift, 3, n).astype("f"),
    "offset": lambda random, n, shift: 2**60 + (1e6 * random.normal(shift, 1, n)).astype(int),
    "few": lambda random, n, shift: random.poisson(1 + shift, n),
    "spiked": lambda random, n, shift: np.where(
        random.random(n) < 0.3 + shift, 1, random.normal(1, 1, n)
    ).astype("f"),
}


def save(path, sketches=True):
    """Without sketches, it is the document that the first release wrote."""
    document = tfr("stats", path, "--json").json
    if not sketches:
        del document["sketches"]
    saved = path.with_suffix(f".{sketches}.json")
    saved.write_text(json.dumps(document))
    return saved


def write_lists(path, columns):
    """A hundred records, which share each column's values evenly."""
    parts = {name: np.reshape(values, (100, -1)).tolist() for name, values in columns.items()}
    return write_records(path, [example({n: parts[n][at] for n in parts}) for at in range(100)])


@pytest.mark.parametrize(
    ("size", "most_error"), [(1000, 0), pytest.param(40_000, 0.01, marks=needs_core)]
)
def test_numbers_agree_with_scipy_within_the_stated_error(tmp_path, size, most_error):
    from scipy.stats import ks_2samp  # It takes a second, which each worker would spend.

    random = np.random.default_rng(size)
    old, new = ({n: draw(random, size, shift) for n, draw in SHAPES.items()} for shift in (0, 0.3))
    a, b = write_lists(tmp_path / "a", old), write_lists(tmp_path / "b", new)
    report = tfr_cli.drift(a, b)
    assert tfr_cli.drift(save(a), b) == tfr_cli.drift(save(a), save(b)) == report
    coarse = [tfr_cli.drift(save(a, False), side) for side in (b, save(b, False))]
    for name in SHAPES:
        true = ks_2samp(old[name], new[name], method="asymp").statistic
        assert report["features"][name]["error"] <= most_error
        for found in (one["features"][name] for one in (report, *coarse)):
            assert found["distance"] - 1e-9 <= true <= found["distance"] + found["error"] + 1e-9
            assert found["distance"] > true / 2 or name != "normal"


@pytest.mark.parametrize(
    ("vocabulary", "most_error"), [(100, 0), pytest.param(10**9, 0.01, marks=needs_core)]
)
def test_categories_agree_with_counting(tmp_path, vocabulary, most_error):
    random = np.random.default_rng(1)
    size = 100_000 if most_error else 3000
    drawn = ((random.zipf(a, size) % vocabulary).astype(str) for a in (1.1, 1.2))
    old, new = (np.char.zfill(values, 9) for values in drawn)  # Their sizes say nothing.
    a, b = write_lists(tmp_path / "a", {"x": old}), write_lists(tmp_path / "b", {"x": new})
    before, after = Counter(old), Counter(new)
    true = max(abs(before[value] - after[value]) for value in before | after) / size
    for baseline, bound in ((a, most_error), (save(a), most_error), (save(a, False), 0.1)):
        found = tfr_cli.drift(baseline, b)["features"]["x"]
        assert found["distance"] - 1e-9 <= true <= found["distance"] + found["error"] + 1e-9
        assert found["error"] <= bound


def test_features_that_are_met_late_have_less_room_and_say_so(tmp_path):
    early = {f"a{number}": [0] for number in range(140)}
    old, new = (
        [f"{n:02}" for n in range(100)] * 2 + [f"{n:02}" for n in more]
        for more in (range(50), range(50, 100))
    )
    a, b = (
        write_records(tmp_path / name, [example(early, x=values)] * 20)
        for name, values in (("a", old), ("b", new))
    )
    found = tfr_cli.drift(save(a), b)["features"]["x"]
    assert found["distance"] <= 1 / 250 <= found["distance"] + found["error"] < 1 / 32


def judged(tmp_path, old, new, **options):
    a, b = write_records(tmp_path / "a", old), write_records(tmp_path / "b", new)
    report = tfr_cli.drift(a, b, **options)
    assert tfr_cli.drift(save(a), save(b), **options) == report
    assert tfr_cli.drift(save(a, False), b, **options).ok == report.ok
    found = report["features"]["x"]
    return found["distance"], found["drifted"], found["reason"]


def records(*counted):
    """From pairs of a count and the values of x."""
    return [example({} if x is None else {"x": x}, y=[0]) for n, x in counted for _ in range(n)]


@pytest.mark.parametrize(
    ("old", "new", "distance", "reason"),
    [
        ([(200, [1])], [(170, [1]), (30, None)], 0.15, "more missing: 0% → 15%"),
        ([(200, [1.0])], [(140, [1.0]), (60, [float("nan")])], 0.3, "more NaN: 0% → 30%"),
        ([(200, [1.0])], [(140, [1.0]), (60, [-float("inf")])], 0.3, "more -Infinity: 0% → 30%"),
        ([(200, [1] * 50)], [(160, [1] * 50), (40, None)], 0.2, "more missing: 0% → 20%"),
        ([(200, ["a"])], [(200, ["a", "a"])], 1, "longer lists: median 1 → 2; length up to 1"),
        ([(200, ["a"])], [(100, ["a"]), (100, ["b"])], 0.5, 'fewer "a": 100% → 50%; more "b"'),
        ([(200, [0])], [(100, [0]), (100, [7])], 0.5, "fewer of 0: 100% → 50%; more of 7"),
        ([(200, [1])], [(140, [1]), (60, ["a"])], 0.3, 'fewer int64 values: 100% → 70%; more "a"'),
        ([(9, [1])], [(9, [1.0])], 1, "retyped: int64 → float"),
        ([(9, None)], [(4, None), (5, ["a"])], 1, "added: text"),
        ([(9, [1])], [(9, None)], 1, "removed: int64"),
    ],
)
def test_what_has_drifted(tmp_path, old, new, distance, reason):
    found = judged(tmp_path, records(*old), records(*new))
    assert (*found[:2], found[2][: len(reason)]) == (distance, True, reason)


def test_a_distance_must_pass_both_the_limit_and_chance(tmp_path):
    def pair(times, more):
        shares = ((3, 7), (3 + more, 7 - more))
        return [records((a * times, ["a"]), (b * times, ["b"])) for a, b in shares]

    assert judged(tmp_path, *pair(300, 1)) == (0.1, False, "within 0.1")
    assert judged(tmp_path, *pair(300, 1), max_drift=0.05)[1]
    assert judged(tmp_path, *pair(3, 3)) == (0.3, False, "chance can explain it")


def test_a_records_values_count_as_one_observation(tmp_path):
    old, new = records((3, [0] * 500), (7, [1] * 500)), records((7, [0] * 500), (3, [1] * 500))
    assert judged(tmp_path, old, new) == (0.4, False, "chance can explain it")


def test_long_values_that_begin_alike_are_told_apart(tmp_path):
    first, second = (b"\0" * 200 + end for end in (b"a", b"b"))
    a = write_records(tmp_path / "a", records((100, [first])))
    b = write_records(tmp_path / "b", records((100, [second])))
    assert [tfr_cli.drift(save(a), side).ok for side in (a, b)] == [True, False]
    found = tfr_cli.drift(save(a, False), a)["features"]["x"]
    assert (found["distance"], found["error"]) == (0, 1)
    assert found["reason"] == "may be as much as 1.00; sizes not compared"


def test_feature_lists_have_their_steps_compared(tmp_path):
    a, b = (
        write_records(tmp_path / f"{n}", [sequence_example({"x": [1]}, {"x": [[1]] * n})] * 50)
        for n in (2, 3)
    )
    features = tfr_cli.drift(save(a), b)["features"]
    assert not features["x"]["drifted"]
    assert features["x (feature list)"]["reason"].startswith("more steps: median 2 → 3")


@needs_core
@pytest.mark.parametrize(("size", "count", "features"), [(30, 10, 40), (1000, 3, 10)])
def test_seeded_trials_raise_no_false_alarm_and_miss_no_shift(size, count, features):
    outcomes = trials(size, count, mixed=True, features=features)
    assert len(outcomes) == (5 if size == 1000 else 2)
    assert not any(outcomes.values())
