"""An input that changes after it was found gives one whole version, or is unreadable."""

import os

import pytest

from tests.storage.streaming import drain, find
from tfr_cli.errors import StorageError
from tfr_cli.storage.streams import open_seekable, open_stream, read_exactly


def found(path, data):
    path.write_bytes(data)
    os.utime(path, (1, 1))
    return find(path)[0][0]


@pytest.mark.parametrize("later", [b"n\n123456\n", b"n\n456\n", b"n\n"])
@pytest.mark.parametrize("moved", [True, False])
def test_another_version_is_unreadable(tmp_path, later, moved):
    input = found(tmp_path / "a.csv", b"n\n123\n")
    (tmp_path / ("b" if moved else "a.csv")).write_bytes(later)
    if moved:
        os.replace(tmp_path / "b", input.path)
    data, problem = drain(open_stream(input))
    assert (data, problem.code, problem.place.path) == (b"", "unreadable", input.path)
    with pytest.raises(StorageError):
        open_seekable(input)


def test_a_change_in_the_middle_of_reading_is_noticed(tmp_path):
    stream = open_stream(found(tmp_path / "a.csv", b"n\n123\n"))
    assert read_exactly(stream, 3) == b"n\n1"
    (tmp_path / "a.csv").write_bytes(b"n\n456\n")
    assert "changed" in drain(stream)[1].message


@pytest.mark.parametrize(("name", "data"), [("a.jsonl", b"{}\n"), ("out.tfevents.1", b"abc")])
def test_a_log_that_has_grown_is_read_as_it_was(tmp_path, name, data):
    input = found(tmp_path / name, data)
    (tmp_path / name).write_bytes(data * 2)
    assert drain(open_stream(input)) == (data, None)
