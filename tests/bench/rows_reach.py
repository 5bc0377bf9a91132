"""Beyond one core and one command: threads, Beam, the Python API and S3."""

import json
import shutil
import subprocess
from contextlib import contextmanager

from bench import HERE, beyond_start_up, scaled_from
from measure import ENVIRONMENT, Failed, expect, race, run
from table import Row, faster


def two_jobs(bench):
    data = bench.data("clicks")
    ours, theirs = race(bench.cat(data, "-j", 2), bench.cat(data, "-j", 1), rounds=7)
    yield faster("`cat -j 2` clicks", ours, "`-j 1`", theirs, 1.6)
    ours, theirs = race(*(bench.reporting("stats", data, "-j", jobs) for jobs in (2, 1)), rounds=7)
    yield faster("`stats -j 2` clicks", ours, "`-j 1`", theirs, 1.6)


def beam(bench):
    data = bench.data("ratings")

    def count():
        done = run(bench.envs / "beam/bin/tfr", "count", data.path, "--runner", "FnApiRunner")
        expect(int(done.out), data.records, "records by count --runner")
        return done.seconds

    # The pipeline runs once, on the whole file: scaling a prefix would multiply its set-up.
    before, theirs, after = count(), bench.peer("beam", "beam_count", data)(), count()
    work, peer = "`count --runner FnApiRunner` ratings", "`ReadFromTFRecord` and `Count`"
    yield faster(work, min(before, after), peer, theirs, 4)


def python_api(bench):
    data, prefix = bench.data("clicks"), 20_000
    package = bench.peer("tf", "tfrecord_package", data, prefix)
    ours, theirs = race(bench.peer(None, "tfr_read", data), package, rounds=2)
    peer = scaled_from("the `tfrecord` package", prefix, data)
    yield faster("`tfr_cli.read` clicks", ours, peer, theirs, 3)


def s3(bench):
    work = "`validate` images on S3 over loopback"
    if not shutil.which("weed"):
        yield Row(work, "SeaweedFS's `weed` is not on PATH", result="skipped")
        return
    sets = bench.data("images"), bench.data("tiny")
    with _served(bench, [data.path for data in sets]) as served:
        pair = [
            bench.reporting("validate", data._replace(path=url), env=served["environment"])
            for data, url in zip(sets, served["urls"], strict=True)
        ]
        signed = sets[0]._replace(path=served["signed"], records=sets[0].size)
        ours, theirs = beyond_start_up(pair, peers=[bench.peer(None, "download", signed)])
    yield faster(f"{work}, beyond start-up", ours, "one plain GET", theirs, 0.7)


@contextmanager
def _served(bench, paths):
    command, pipe = [bench.python(), HERE / "serve.py", *paths], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=ENVIRONMENT) as host:
        if not (line := host.stdout.readline()):
            raise Failed("the S3 server did not start")
        yield json.loads(line)


CASES = [two_jobs, beam, python_api, s3]
