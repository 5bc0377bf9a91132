"""What the rows are measured with: the datasets, and checked runs of tfr and its peers.

A contender is a function that does some work once, and returns the seconds it took.
"""

import json
import os
import shutil
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

import measure
from measure import expect, race

HERE = Path(__file__).resolve().parent
_RESOLUTION = 0.001  # The difference of two times means nothing below this.


class Data(NamedTuple):
    path: Path | str  # The file, a folder of several, or a URL.
    records: int
    size: int
    largest: int = 0


class Bench:
    def __init__(self, tfr_env, envs, data, scale, scratch):
        self.tfr_env, self.envs, self.scale, self.scratch = tfr_env, envs, scale, scratch
        self.command = tfr_env / "bin" / "tfr"
        self._data = data / f"scale-{scale:g}"

    def python(self, env=None):
        return (self.envs / env if env else self.tfr_env) / "bin" / "python"

    def data(self, name):
        """A dataset of datasets.py, in the page cache. It is written on first use."""
        folder, manifest = self._data / name, self._data / f"{name}.json"
        if not manifest.exists():
            print(f"Writing {folder}", file=sys.stderr)
            made = measure.run(
                self.python("tf"), HERE / "datasets.py", name, _emptied(folder), self.scale
            )
            manifest.write_bytes(made.out)
            os.sync()
        files = sorted(folder.iterdir())
        measure.warm(files)
        path = folder if files[1:] else files[0]
        return Data(path, size=size_of(path), **json.loads(manifest.read_text()))

    def folder(self, name):
        """An empty folder, which lasts until the end of the case."""
        return _emptied(self.scratch / name)

    def run(self, *arguments, **options):
        return measure.run(self.command, *arguments, **options)

    def peak(self, *arguments):
        return measure.peak(self.command, *arguments)

    def expect_records(self, path, wanted):
        expect(int(self.run("count", path).out), wanted, f"records in {path}")

    def reporting(self, verb, data, *options, **how):
        """A contender for a command that has `records` in its JSON report."""

        def contender():
            done = self.run(verb, data.path, "--json", *options, **how)
            expect(json.loads(done.out)["records"], data.records, f"records by {verb}")
            return done.seconds

        return contender

    def cat(self, data, *options, **how):
        """A contender that prints to /dev/null. One run beforehand counts the lines."""
        command = self.command, "cat", data.path, *options
        expect(measure.lines(*command, **how), data.records, "lines from cat")
        return partial(measure.seconds, *command, **how)

    def schema(self, data, **how):
        """A contender for `schema`. One run beforehand sees that it reads every record."""
        told = self.run("schema", data.path, **how).out.decode()
        expect(f"{data.records:,} " in told, True, f"schema tells of {data.records:,} records")
        return partial(measure.seconds, self.command, "schema", data.path, "--json", **how)

    def checking(self, data, **how):
        """A contender for `validate --schema`, with the contract that `schema` infers."""
        contract = self.scratch / f"{data.path.name}.json"
        contract.write_bytes(self.run("schema", data.path, "--json").out)
        return self.reporting("validate", data, "--schema", contract, **how)

    def writing(self, verb, data, output, *options):
        """A contender that writes `output` in a new folder, and counts what is there."""

        def contender():
            folder = self.folder("written")
            done = self.run(verb, data.path, "-o", folder / output, *options)
            one_file = folder / output  # A folder is not searched for CSV or JSONL.
            self.expect_records(one_file if one_file.exists() else folder, data.records)
            return done.seconds

        return contender

    def cp(self, data):
        """A contender that copies the file into a new folder."""
        return lambda: measure.seconds("cp", "--reflink=never", data.path, self.folder("written"))

    def peer(self, env, job, data, prefix=None):
        """A contender for a job of peers.py. The time for a prefix is scaled to the whole."""
        count = min(prefix or data.records, data.records)

        def contender():
            limit = [count] if prefix else []
            done = measure.run(self.python(env), HERE / "peers.py", job, data.path, *limit)
            result = json.loads(done.out)
            expect(result["count"], count, f"the count by {job}")
            return result["seconds"] * data.records / count

        return contender


def beyond_start_up(*pairs, peers=(), rounds=3):
    """A race in which each pair is a contender, and the same on a tiny input to subtract."""
    times = race(*(contender for pair in pairs for contender in pair), *peers, rounds=rounds)
    ours = [max(times[2 * n] - times[2 * n + 1], _RESOLUTION) for n in range(len(pairs))]
    return ours + times[2 * len(pairs) :]


def scaled_from(peer, prefix, data):
    """A peer's name, with the prefix that it ran on."""
    return peer if prefix >= data.records else f"{peer} (scaled from {prefix:,} records)"


def size_of(path):
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))


def _emptied(folder):
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    return folder
