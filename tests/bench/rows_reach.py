"""Beyond one core and one command: threads, Beam and the Python API."""

from functools import cache

from bench import scaled_from
from measure import expect, race, run
from table import faster


def two_jobs(bench):
    data = bench.data("clicks")
    ours, theirs = race(bench.cat(data, "-j", 2), bench.cat(data, "-j", 1), rounds=4)
    yield faster("`cat -j 2` clicks", ours, "`-j 1`", theirs, 1.6)
    ours, theirs = race(*(bench.reporting("stats", data, "-j", jobs) for jobs in (2, 1)), rounds=4)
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
    ours, theirs = race(cache(bench.peer(None, "tfr_read", data)), package, rounds=2)
    peer = scaled_from("the `tfrecord` package", prefix, data)
    yield faster("`tfr_cli.read` clicks", ours, peer, theirs, 3)


CASES = [two_jobs, beam, python_api]
