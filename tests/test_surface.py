"""The two promises: what was offered keeps working, and what was stored still opens."""

import json
import shutil

import pytest

import tfr_cli
from tests.command_reference import contexts
from tests.support import ROOT, example, frames, tfr
from tfr_cli.cli import exits
from tfr_cli.decoders import BUILT_IN
from tfr_cli.engine.settings import Settings
from tfr_cli.errors import ERROR_CODES
from tfr_cli.formats import FORMATS
from tfr_cli.limits import Limits

FIXTURES = ROOT / "tests" / "fixtures"
JSON_RUNS = [
    "count --json v1.tfrecord",
    "cat --with-source v1.tfrecord -n 1",
    "validate --json damaged.tfrecord --expect-count 9",
    "validate --json v1.tfrecord --schema narrow.json",
    "schema --json v1.tfrecord",
    "stats --json v1.tfrecord",
    "repair --json damaged.tfrecord -o rescued.tfrecord",
    "diff --json v1.tfrecord other.tfrecord",
]


@pytest.fixture
def stored(here):
    shutil.copytree(FIXTURES, here, dirs_exist_ok=True, copy_function=shutil.copy)
    return here


def key_paths(value, path=""):
    if isinstance(value, list):
        return {found for item in value for found in key_paths(item, f"{path}[]")}
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in key_paths(item, f"{path}.{key}")}
    return {path}


def surface(folder):
    data = (folder / "v1.tfrecord").read_bytes()
    (folder / "damaged.tfrecord").write_bytes((data[:20] + b"?" + data[21:]) * 2)
    (folder / "other.tfrecord").write_bytes(frames([example(label=[9])]))
    (folder / "narrow.json").write_text('{"features":{"label":{"type":"float"}}}')
    return {
        **{c.command_path: [f for p in c.command.params for f in p.opts] for c in contexts()},
        **{run: key_paths(tfr(*run.split(), code=None, cwd=folder).json) for run in JSON_RUNS},
        "exit codes": [f"{name}={code}" for name, code in vars(exits).items() if name.isupper()],
        "error codes": ERROR_CODES,
        "decoders": BUILT_IN,
        "formats": FORMATS,
        "limits": Limits._fields,
        "python": [name for name in tfr_cli.__all__ if getattr(tfr_cli, name)],
        "python keywords": Settings._fields,
    }


def test_nothing_that_was_offered_has_gone(stored):
    now = surface(stored)
    for area, names in json.loads((FIXTURES / "surface.json").read_text()).items():
        assert set(names) - set(now[area]) == set(), area


def test_a_version_1_contract_and_index_still_open(stored):
    assert (
        tfr("validate", "v1.tfrecord", "--schema", "v1.contract.json", "--strict", "--json").json[
            "records"
        ]
        == 3
    )
    bad = frames([example(label=[10], tags=["c"], score=[float("inf")])])
    report = tfr("validate", "--schema", "v1.contract.json", "--json", stdin=bad, code=1).json
    assert {p["feature"] for p in report["files"][0]["problems"]} == {"label", "tags", "score"}
    tfr("index", "--check", "v1.tfrecord")
    assert tfr("index", "v1.tfrecord", "-o", "-").raw == (stored / "v1.tfrecord.idx").read_bytes()


def test_a_seed_picks_the_same_records(here):
    tfr_cli.write([{"id": number} for number in range(12)], "a.tfrecord")

    def ids(path, **options):
        return [row["id"][0] for row in tfr_cli.read(path, **options)]

    tfr("split", "a.tfrecord", "--ratio", "x=1,y=1", "-o", "dealt")
    tfr("split", "a.tfrecord", "--ratio", "x=1,y=1", "--by", "id", "-o", "hashed")
    assert ids("a.tfrecord", shuffle=True) == [6, 0, 10, 5, 9, 7, 8, 4, 3, 11, 2, 1]
    assert ids("a.tfrecord", sample=0.5) == [1, 2, 5, 6, 10, 11]
    assert ids("dealt-x") == [0, 1, 6, 7, 8, 10]
    assert ids("hashed-x") == [3, 4, 7, 9, 10]
