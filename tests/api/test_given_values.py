"""`write` makes columns of Python's values in the core, with the results of the rows."""

import logging
import random
import warnings
from contextlib import ExitStack
from unittest import mock

import numpy as np
import pytest

from tests.fuzz import fuzz_tapes
from tests.fuzz.kit import Choices
from tests.support import rows_only
from tfr_cli import read, write
from tfr_cli.errors import LimitError, TfrError
from tfr_cli.formats import tape_batch
from tfr_cli.native import CORE
from tfr_cli.source import given_rows

SUFFIXES = ["tfrecord", "tfrecord", "avro", "parquet", "jsonl", "csv"]
OPTIONS = [
    *({}, {}, {}, {"allow": "float32-loss"}, {"drop": "a"}, {"fields": "b"}, {"rename": "a=z"}),
    *({"where": "a is not None"}, {"where": "a > 1"}, {"cast": "a=float"}, {"unwrap": True}),
    *({"shuffle": True, "seed": 1}, {"skip": 2, "limit": 5}, {"set": "n = len(a)"}),
]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(given_rows, "_MOST_RECORDS", 5)


def outcome(records, path, options, caplog, by_rows):
    caplog.clear()
    with ExitStack() as stack:
        if by_rows:
            stack.enter_context(rows_only())
            stack.enter_context(mock.patch.object(tape_batch, "to_tape", lambda *_: None))
        stack.enter_context(caplog.at_level(logging.DEBUG, "tfr_cli"))
        warned = stack.enter_context(warnings.catch_warnings(record=True, action="always"))
        try:
            write(records, path, force=True, **options)
        except TfrError as error:
            return error.problem, caplog.messages
    said = [*caplog.messages, *(str(warning.message) for warning in warned)]
    if path.suffix in (".avro", ".parquet"):  # Their blocks need not be cut alike.
        return repr(list(read(path))), said
    return path.read_bytes(), said


def compare(seed, folder, caplog):
    """Gives whether the records were written."""
    rng = random.Random(seed)
    make = fuzz_tapes.record_maker(Choices(rng.randbytes(3000)))
    records = [make() for _ in range(12)]
    path, options = folder / f"out.{rng.choice(SUFFIXES)}", rng.choice(OPTIONS)
    quick, slow = (outcome(records, path, options, caplog, by_rows) for by_rows in (False, True))
    assert quick == slow, (seed, path.name, options, records)
    return isinstance(quick[0], str | bytes)


def test_tapes_say_what_the_rows_do():
    rng = random.Random(0)
    made_columns = sum(fuzz_tapes.check(rng.randbytes(500)) for _ in range(200))
    assert made_columns > 75 or not CORE


def test_files_refusals_and_messages_are_those_of_the_rows(tmp_path, caplog):
    assert sum(compare(seed, tmp_path, caplog) for seed in range(30)) > 12


def test_a_late_record_changes_the_type_of_all(tmp_path):
    records = [*({"x": np.int64(n), "y": n} for n in range(100)), {"x": 0.5, "y": [1, 2], "z": ""}]
    write(records, path := tmp_path / "out.avro")
    first, *_, last = read(path)
    assert repr(first) == repr({"x": 0.0, "y": [0], "z": None}) and last == records[-1]


def test_a_generator_may_reuse_its_dict_and_its_array(tmp_path):
    def records():
        record = {"x": np.zeros(2, "f4")}
        for n in range(3):
            record["x"][:] = record["n"] = n
            yield record

    write(records(), path := tmp_path / "out.tfrecord")
    assert list(read(path)) == [{"n": [n], "x": [n, n]} for n in range(3)]


def test_a_cycle_and_a_bomb_are_refused(tmp_path):
    cycle, bomb = {}, [0]
    cycle["again"] = cycle
    for _ in range(60):
        bomb = [bomb, bomb]
    with pytest.raises(TfrError, match="contains itself"):
        write([cycle], tmp_path / "out.jsonl")
    with pytest.raises(LimitError, match="'expansion' limit"):
        write([{"x": bomb}], tmp_path / "out.jsonl", max="expansion=1000")


def test_a_generators_own_failure_to_open_a_file_stays_its_own(tmp_path):
    records = ({"x": (tmp_path / name).read_bytes()} for name in ["missing.png"])
    with pytest.raises(FileNotFoundError, match=r"missing\.png"):
        write(records, tmp_path / "out.tfrecord")
