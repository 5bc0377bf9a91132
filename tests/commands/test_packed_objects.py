"""Steps that are packed by column give the folder, or the refusal, that packing each does."""

import random
import threading
from unittest import mock

import numpy as np
import pytest

from tfr_cli import read, write
from tfr_cli.errors import TfrError
from tfr_cli.formats.tfds import flattening
from tfr_cli.formats.tfds.given_values import PackedArray, Packer, encoded_images
from tfr_cli.source import given_rows

PNG = encoded_images(PackedArray("uint8", (1, 2, 3), bytes(6)))
ODD = [None, "text", 1.5, 1e300, [1], {"z": 1}, np.zeros(3, "i2"), np.float64(2), object]


def field_maker(rng, depth):
    dtype = rng.choice(["f4", "f4", ">f4", "f8", "f2", "i8", "u1", "u8", "?"])
    shape = rng.choice([(), (2,), (2, 3), (0,)])
    if depth and rng.random() < 0.2:
        return step_maker(rng, depth - 1)
    return rng.choice(
        [
            *[lambda: np.full(shape, rng.random() * 9).astype(dtype).T[()]] * 4,
            lambda: np.arange(rng.randrange(3)).astype(dtype),
            lambda: rng.randrange(5),
            lambda: rng.choice([0.5, 2]),
            lambda: rng.choice(["cat", "dog"]),
            lambda: [rng.randrange(5) for _ in range(rng.randint(1, 2))],
            lambda: rng.random() < 0.5,
            lambda: PNG,
        ]
    )


def step_maker(rng, depth=1):
    fields = {name: field_maker(rng, depth) for name in rng.sample("abcd", rng.randint(1, 3))}
    return lambda: {n: rng.choice(ODD) if rng.random() < 0.01 else f() for n, f in fields.items()}


def outcome(records, folder, options):
    try:
        write(records, folder, **{"to": "tfds", **options})
    except TfrError as error:
        return error.problem
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def compare(seed, here):
    """Gives whether the records were written."""
    rng = random.Random(seed)
    step, other = step_maker(rng), step_maker(rng)
    records = [{"steps": [step() for _ in range(rng.randrange(1, 5))]} for _ in range(4)]
    options = rng.choice([{}, {}, {}, {"label": "steps/a"}, {"image": "steps/a"}, {"skip": 1}])
    if rng.random() < 0.3:  # Features that are given, and may not fit.
        like = [{"steps": [rng.choice([step, other])()] * 2}]
        if isinstance(outcome(like, here / f"like{seed}/d/1.0.0", {}), dict):
            options = {"features": here / f"like{seed}/d/1.0.0/features.json"}
    quick = outcome(records, here / f"quick{seed}/d/1.0.0", options)
    with (
        mock.patch.object(Packer, "_objects", return_value=None),
        mock.patch.object(flattening, "framed_rows", return_value=[]),
    ):
        slow = outcome(records, here / f"slow{seed}/d/1.0.0", options)
    assert quick == slow, (seed, options, records)
    return isinstance(quick, dict)


def test_columns_of_steps_give_what_each_step_does(tmp_path, monkeypatch):
    monkeypatch.setattr(given_rows, "_MOST_RECORDS", 3)
    assert sum(compare(seed, tmp_path) for seed in range(20)) > 8


def test_float32_memory_beside_a_float_that_does_not_fit_is_refused(tmp_path):
    like = {"x": np.ones(2, "f4"), "y": np.float32(1)}
    write([like], first := tmp_path / "a/1.0.0", to="tfds")
    with pytest.raises(TfrError, match="'y'"):
        features = first / "features.json"
        write([like | {"y": 1e300}], tmp_path / "b/1.0.0", to="tfds", features=features)


@pytest.mark.parametrize(
    ("name", "options"), [("d/1.0.0", {"to": "tfds"}), ("a.avro", {}), ("a.jsonl", {})]
)
def test_records_are_drawn_on_the_callers_thread(tmp_path, monkeypatch, name, options):
    monkeypatch.setattr(given_rows, "_MOST_RECORDS", 3)
    records = ({"thread": threading.get_ident(), "n": n} for n in range(20))
    write(records, tmp_path / name, jobs=3, **options)
    rows = read(tmp_path / name, *options.values())
    assert list(rows) == [{"thread": threading.get_ident(), "n": n} for n in range(20)]


def test_two_fields_that_would_share_a_key_are_refused(tmp_path):
    record = {"a/b": np.ones(2, "f4"), "a": {"b": np.zeros(2, "f4")}}
    with pytest.raises(TfrError, match="both be stored as 'a/b'"):
        write([record], tmp_path / "d/1.0.0", to="tfds")
