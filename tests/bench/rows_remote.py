"""On an S3 server: throughput on loopback, and the cost of waiting for a distant one."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from functools import cache, wraps
from itertools import count

from bench import HERE, beyond_start_up
from measure import ENVIRONMENT, Failed, expect, race, run
from table import Row, at_most, faster

_DELAY = 0.1
_DISTANT = f"on S3, {_DELAY * 1000:.0f} ms added to each request"


def _needs_server(case):
    @wraps(case)
    def rows(bench):
        if shutil.which("weed"):
            return case(bench)
        return [Row(case.__name__, "SeaweedFS's `weed` is not on PATH", result="skipped")]

    return rows


@_needs_server
def s3(bench):
    work = "`validate` images on S3 over loopback"
    sets = bench.data("images"), bench.data("tiny")
    with _served(bench, [data.path for data in sets]) as served:
        pair = [
            bench.reporting("validate", data._replace(path=url), env=served["environment"])
            for data, url in zip(sets, served["urls"], strict=True)
        ]
        signed = sets[0]._replace(path=served["signed"], records=sets[0].size)
        ours, theirs = beyond_start_up(pair, peers=[bench.peer(None, "download", signed)])
    yield faster(f"{work}, beyond start-up", ours, "one plain GET", theirs, 0.7)


@_needs_server
def small_objects(bench):
    data, folder = _small(bench), bench.folder("shards")
    bench.run("split", data.path, "-o", folder / "part.tfrecord", "--shards", 60)
    with _served(bench, sorted(folder.iterdir()), _DELAY) as served:
        data, env = data._replace(path=_folder_of(served) + "part-*"), served["environment"]
        ours, theirs = race(bench.cat(data, env=env), bench.reporting("count", data, env=env))
    yield at_most(f"`cat` of 60 small objects {_DISTANT}", ours, "`count`", theirs, 2)


@_needs_server
def split_to_bucket(bench):
    data, runs = _small(bench), count()
    with _served(bench, [data.path], _DELAY) as served:

        def split(command):
            folder, env = f"{_folder_of(served)}out-{next(runs)}", served["environment"]
            output = "-o", f"{folder}/part.tfrecord", "--shards", 20
            done = run(command, "split", data.path, *output, env=env)
            expect(int(bench.run("count", folder, env=env).out), data.records, "records written")
            return done.seconds

        release = bench.envs / "first-release/bin/tfr"
        ours, theirs = race(lambda: split(bench.command), cache(lambda: split(release)), rounds=2)
    yield faster(f"`split` into 20 shards {_DISTANT}", ours, "tfr 0.1.0", theirs, 4)


def _small(bench):
    """So few records that the time is that of the requests."""
    source, path = bench.data("ratings"), bench.scratch / "small.tfrecord"
    records = min(source.records, 6000)
    bench.run("convert", source.path, "-n", records, "-o", path)
    return source._replace(path=path, records=records, size=path.stat().st_size)


def _folder_of(served):
    return served["urls"][0].rpartition("/")[0] + "/"


@contextmanager
def _served(bench, paths, delay=0):
    command, pipe = [bench.python(), HERE / "serve.py", str(delay), *paths], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=ENVIRONMENT) as host:
        if not (line := host.stdout.readline()):
            raise Failed("the S3 server did not start")
        yield json.loads(line)


CASES = [s3, small_objects, split_to_bucket]
