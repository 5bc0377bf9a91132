"""What the rows are measured with: the datasets, and checked runs of tfr and its peers.

A contender is a function that does some work once, and returns the seconds it took.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

import measure
from measure import Contender, Failed, expect, race

HERE = Path(__file__).resolve().parent
_RESOLUTION = 0.001  # The difference of two times means nothing below this.
# These use the `tfrecord` package, whose definition of Example clashes with TensorFlow's.
_WITHOUT_TENSORFLOW = ("protobuf_orjson", "tfrecord_package")


class Data(NamedTuple):
    path: Path | str  # The file, a folder of several, or a URL.
    records: int
    size: int
    largest: int = 0


class Peers(ExitStack):
    """A process of peers.py in each environment, so that TensorFlow is imported only once."""

    def __init__(self, tfr_env, envs):
        super().__init__()
        self._tfr_env, self._envs, self._running = tfr_env, envs, {}

    def python(self, env=None):
        return (self._envs / env if env else self._tfr_env) / "bin" / "python"

    def job(self, env, name, source, limit, count):
        """A contender for a job that must give `count`."""
        key = env, name in _WITHOUT_TENSORFLOW

        def contender():
            if key not in self._running:
                self._running[key] = self._start(env)
            process, errors = self._running[key]
            print(json.dumps([name, str(source), limit]), file=process.stdin, flush=True)
            if not (line := process.stdout.readline()):
                del self._running[key]
                errors.seek(0)
                raise Failed(f"{name} failed\n{errors.read().decode(errors='replace')[-1000:]}")
            result = json.loads(line)
            expect(result["count"], count, f"the count by {name}")
            return result["seconds"]

        return contender

    def _start(self, env):
        errors, pipe = self.enter_context(tempfile.TemporaryFile()), subprocess.PIPE  # noqa: SIM115
        command = [self.python(env), HERE / "peers.py"]
        process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=errors, env=measure.ENVIRONMENT, text=True
        )
        return self.enter_context(process), errors


class Bench:
    def __init__(self, tfr_env, envs, data, scale, scratch, peers):
        self.peers, self.python = peers, peers.python
        self.tfr_env, self.envs, self.scale, self.scratch = tfr_env, envs, scale, scratch
        self.command = tfr_env / "bin" / "tfr"
        self._data = data / f"scale-{scale:g}"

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

        def run_once():
            done = self.run(verb, data.path, "--json", *options, **how)
            expect(json.loads(done.out)["records"], data.records, f"records by {verb}")
            return done

        return Contender(run_once)

    def cat(self, data, *options, **how):
        """A contender that prints to /dev/null. One run beforehand counts the lines."""
        command = self.command, "cat", data.path, *options
        expect(measure.lines(*command, **how), data.records, "lines from cat")
        return Contender(partial(measure.unheard, *command, **how))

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

        def run_once():
            folder = self.folder("written")
            done = self.run(verb, data.path, "-o", folder / output, *options)
            one_file = folder / output  # A folder is not searched for CSV or JSONL.
            self.expect_records(one_file if one_file.exists() else folder, data.records)
            return done

        return Contender(run_once)

    def cp(self, data):
        """A contender that copies the file into a new folder."""
        return lambda: measure.seconds("cp", "--reflink=never", data.path, self.folder("written"))

    def peer(self, env, job, data, prefix=None):
        """A contender for a job of peers.py. The time for a prefix is scaled to the whole."""
        count = min(prefix or data.records, data.records)
        job = self.peers.job(env, job, data.path, prefix and count, count)
        return lambda: job() * data.records / count

    def converting_peer(self, job, data):
        """A contender for a job of peers.py that writes a file. Its whole process is timed."""

        def run_once():
            folder = self.folder("written")
            done = measure.run(self.python("tf"), HERE / "peers.py", job, data.path, cwd=folder)
            (output,) = folder.iterdir()
            self.expect_records(output, data.records)
            return done

        return Contender(run_once)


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
