"""On macOS, RE2 is an extra."""

import tfr_cli
from tests.support import example, write_records
from tfr_cli.expressions import linear_search


def test_matches_gives_the_same_answers_without_it(tmp_path, monkeypatch):
    texts = ["abc1", "xyz", "ABC2", "é abc", ""]
    path = write_records(tmp_path / "a.tfrecord", [example(t=[text]) for text in texts])
    monkeypatch.setattr(linear_search, "find_spec", lambda _: None)
    found = tfr_cli.read(path, where=r'matches(t, r"(?i)^abc\d$")')
    assert [row["t"] for row in found] == [[b"abc1"], [b"ABC2"]]
