"""Every name that tfr offers. `make generate` runs this to pin new ones; it removes none."""

import json
import shutil
import tempfile
from pathlib import Path

import tfr_cli
from tests.command_reference import contexts
from tests.support import ROOT, example, frames, tfr
from tfr_cli.cli import exits
from tfr_cli.decoders import BUILT_IN
from tfr_cli.engine.settings import Settings
from tfr_cli.errors import ERROR_CODES, WARNING_CODES
from tfr_cli.formats import FORMATS
from tfr_cli.limits import Limits

FIXTURES = ROOT / "tests" / "fixtures"
PINNED = FIXTURES / "surface.json"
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


def key_paths(value, path=""):
    if isinstance(value, list):
        return {found for item in value for found in key_paths(item, f"{path}[]")}
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in key_paths(item, f"{path}.{key}")}
    return {path}


def offered(folder):
    """The names by area. `folder` is an empty one to work in."""
    shutil.copytree(FIXTURES, folder, dirs_exist_ok=True, copy_function=shutil.copy)
    data = (folder / "v1.tfrecord").read_bytes()
    (folder / "damaged.tfrecord").write_bytes((data[:20] + b"?" + data[21:]) * 2)
    (folder / "other.tfrecord").write_bytes(frames([example(label=[9])]))
    (folder / "narrow.json").write_text('{"features":{"label":{"type":"float"}}}')
    return {
        **{c.command_path: [f for p in c.command.params for f in p.opts] for c in contexts()},
        **{run: key_paths(tfr(*run.split(), code=None, cwd=folder).json) for run in JSON_RUNS},
        "exit codes": [f"{name}={code}" for name, code in vars(exits).items() if name.isupper()],
        "error codes": ERROR_CODES,
        "warning codes": WARNING_CODES,
        "decoders": BUILT_IN,
        "formats": FORMATS,
        "limits": Limits._fields,
        "python": [name for name in tfr_cli.__all__ if getattr(tfr_cli, name)],
        "python keywords": Settings._fields,
    }


def pinned():
    return {area: set(names) for area, names in json.loads(PINNED.read_text()).items()}


if __name__ == "__main__":
    areas = pinned()
    with tempfile.TemporaryDirectory() as scratch:
        for area, names in offered(Path(scratch)).items():
            areas.setdefault(area, set()).update(names)
    document = {area: sorted(names) for area, names in areas.items()}
    PINNED.write_text(json.dumps(document, indent=1) + "\n")
