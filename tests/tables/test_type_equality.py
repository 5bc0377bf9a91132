"""Types remember which other they were found to equal."""

import pickle

from tfr_cli.model.schema import Array, Field, Record


def _record(**attributes):
    return Record("Row", (Field("x", Array("long")),), attributes)


def test_equal_types_are_walked_once(monkeypatch):
    first, second = _record(), _record()
    assert first == second
    monkeypatch.setattr(Record, "_is_like", lambda *_: False)
    assert first == second
    assert first != _record()


def test_a_remembered_type_changes_no_other_answer():
    first, second = _record(), _record()
    assert first == second
    assert first != _record(doc="It has the same hash.")
    assert first.replace(name="Other") != second
    del second
    assert first != None  # noqa: E711
    assert pickle.loads(pickle.dumps(first)) == first
