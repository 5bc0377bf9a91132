"""What the tests share: running the command, and building files without the code under test."""

import json
import os
import pickle
import struct
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest

from tests import in_process

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT.parent / "shared" / "samples"
REQUIRE_ALL = os.environ.get("TFR_REQUIRE_ALL") == "1"
TFR = os.environ.get("TFR_COMMAND") or str(Path(sys.executable).with_name("tfr"))
# Each run of the command in a process of its own would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["TFR_PAGER"] = ""  # On a test's terminal, nobody would quit it.

needs_samples = pytest.mark.skipif(
    not SAMPLES.is_dir() and not REQUIRE_ALL, reason="the public samples are absent"
)
# For tests of the core against its twins, or of a fast path against the rows. Without the core,
# they would compare a function with itself.
needs_core = pytest.mark.needs_core


class Run:
    def __init__(self, done):
        self.code, self.raw = done.returncode, done.stdout
        self.out = done.stdout.decode(errors="replace")
        self.err = done.stderr.decode(errors="replace")

    @property
    def json(self):
        return json.loads(self.raw)

    @property
    def rows(self):
        return [json.loads(line) for line in self.raw.splitlines()]


class PicklingCluster:
    """Does every task twice, on copies of everything, as a runner may."""

    def map(self, work, tasks):
        for task in tasks:
            for _ in range(2):
                its_work, its_task = pickle.loads(pickle.dumps((work, task)))
                result = pickle.dumps(its_work(its_task))
            yield pickle.loads(result)


def tfr(*args, stdin=None, code=0, cwd=None, env=None):
    """Run the command, and check its exit code unless `code` is None.

    It runs in this process, unless it is given an `env` (even an empty one) or TFR_COMMAND is set.
    """
    arguments = [str(arg) for arg in args]
    if env is None and "TFR_COMMAND" not in os.environ:
        done = in_process.run(arguments, stdin, cwd)
    else:
        done = subprocess.run(
            [TFR, *arguments],
            **({"stdin": subprocess.DEVNULL} if stdin is None else {"input": stdin}),
            capture_output=True,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            timeout=300,
        )
    run = Run(done)
    assert "Traceback" not in run.err, run.err
    assert code is None or run.code == code, f"exit {run.code}: {run.err}{run.out[:2000]}"
    return run


@contextmanager
def rows_only():
    """No batch becomes columns, so commands in this process give what the rows define."""
    from tfr_cli.formats.tfrecord.batch import FrameBatch
    from tfr_cli.model import column_types

    with (
        mock.patch.object(column_types, "use_columns", False),
        mock.patch.object(FrameBatch, "_for_fast_paths", lambda batch: None),
    ):
        yield


def expected_samples(kind):
    """The entries of expected.json under `kind`, "tfrecord" or "avro"."""
    if not SAMPLES.is_dir() and not REQUIRE_ALL:
        return []
    entries = json.loads((SAMPLES / "expected.json").read_text())
    return [entry for entry in entries if entry["file"].startswith(f"{kind}/")]


def masked_crc(data, crc_before=0):
    import google_crc32c

    crc = google_crc32c.extend(crc_before, bytes(data))
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def header(length):
    return struct.pack("<Q", length) + masked_crc(struct.pack("<Q", length))


def frame(payload):
    return header(len(payload)) + payload + masked_crc(payload)


def frames(payloads):
    return b"".join(map(frame, payloads))


def payloads_of(data):
    """The payloads of a plain file, which must be sound."""
    payloads, at = [], 0
    while at < len(data):
        payloads.append(data[at + 12 : at + 12 + int.from_bytes(data[at : at + 8], "little")])
        assert data.startswith(frame(payloads[-1]), at)
        at += len(payloads[-1]) + 16
    return payloads


def varint(value):
    value %= 2**64
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def field(number, body):
    return varint(number << 3 | 2) + varint(len(body)) + body


def feature(values):
    """None has no kind. An empty list is given as its type: bytes, float or int."""
    if values is None:
        return b""
    kind, values = (values, []) if isinstance(values, type) else (type(values[0]), values)
    if kind in (bytes, str):
        return field(1, b"".join(field(1, v.encode() if kind is str else v) for v in values))
    if kind is float:
        return field(2, field(1, struct.pack(f"<{len(values)}f", *values)) if values else b"")
    return field(3, field(1, b"".join(map(varint, values))) if values else b"")


def entry(name, body):
    return field(1, field(1, name.encode()) + field(2, body))


def example(features=None, /, **more):
    features = {**(features or {}), **more}
    return field(1, b"".join(entry(name, feature(values)) for name, values in features.items()))


def sequence_example(context, lists):
    entries = (
        entry(name, b"".join(field(1, feature(step)) for step in steps))
        for name, steps in lists.items()
    )
    return example(context) + field(2, b"".join(entries))


def write_records(path, payloads):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(frames(payloads))
    return path
