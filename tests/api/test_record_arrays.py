"""The quick way of `Records(arrays=True)` for plain fields gives what the general one does."""

import random

import pytest

import tfr_cli
from tests.support import example, needs_core, write_records
from tfr_cli.api import rectangles


@needs_core
@pytest.mark.parametrize("unwrap", [False, True])
def test_plain_fields_are_as_any_others(tmp_path, monkeypatch, unwrap):
    rng = random.Random(0)
    choices = {
        "id": [[1], [-(2**63)]],
        "word": [["é"], [""]],
        "rare": [[0.5], [2.0], [1.5], None],
        "numbers": [int, [1], [2, 300]],
        "blobs": [bytes, [b"\xff"], [b"", b"a"], None],
    }
    rows = [{name: rng.choice(values) for name, values in choices.items()} for _ in range(40)]
    path = write_records(tmp_path / "a.tfrecord", map(example, rows))
    records = tfr_cli.Records(path, arrays=True, unwrap=unwrap)
    quickly = records[:]
    assert all(record["numbers"].flags.writeable for record in quickly)
    monkeypatch.setattr(rectangles, "_plain_record", lambda _: None)
    assert repr(quickly) == repr(records[:])
