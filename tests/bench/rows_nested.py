"""The steps of an RLDS dataset. tfr is timed as a whole process, with pyarrow's import."""

import json
from functools import cache

import measure
from bench import HERE, scaled_from
from measure import Contender, expect, race
from table import MB, at_most, faster, memory

_PREFIX = 20_000
_SCAN = """
import sys, pyarrow, tfr_cli
steps = tfr_cli.scan(sys.argv[1], "tfds", split="train", explode="steps")
print(sum(batch.num_rows for batch in pyarrow.RecordBatchReader.from_stream(steps)))
"""


def rlds_steps(bench):
    data = bench.data("rlds")
    scan = measure.counting(data.records, bench.python(), "-P", "-c", _SCAN, data.path)
    peers = (
        cache(bench.peer("tf", "tfds_steps", data, _PREFIX)),
        bench.peer("tf", "tfds_batches", data),
    )
    ours, singly, in_batches = race(scan, *peers)
    peer = scaled_from("TFDS's `as_numpy`", _PREFIX, data)
    yield faster("`scan` of RLDS steps", ours, peer, singly, 3)
    yield faster("`scan` of RLDS steps", ours, "TFDS's `as_numpy`, batched", in_batches, 1)
    yield memory("`scan` of RLDS steps", scan.peak, 400 * MB)


def rlds_write(bench):
    """Both sides are given the same episodes, by a generator, and neither is timed starting."""
    data = bench.data("rlds")

    def written(env, job):
        command = bench.python(env), HERE / "peers.py", job, bench.folder("written"), data.records
        done = measure.run(*command)
        result = json.loads(done.out.splitlines()[-1])
        expect(result["count"], data.records, f"steps by {job}")
        return done._replace(seconds=result["seconds"])

    ours, theirs = written(None, "tfr_episodes"), written("tf", "tfds_episodes")
    work = "`write` RLDS episodes as TFDS"
    yield faster(work, ours.seconds, "TFDS's builder", theirs.seconds, 5)
    yield memory(work, ours.peak, 400 * MB)


def rlds_filter(bench):
    data, where = bench.data("rlds"), ("--where", "len(`steps/reward`) > 30")

    def arguments(verb, output, *options):
        return verb, data.path, *options, "-o", bench.folder("written") / output

    filtering = Contender(
        lambda: bench.run(*arguments("convert", "long/1.0.0", *where, "--to", "tfds"))
    )
    ours, theirs = race(
        filtering, lambda: bench.run(*arguments("split", "part.tfrecord", "--shards", 8)).seconds
    )
    work = "`convert --where --to tfds` RLDS"
    yield at_most(work, ours, "`split`", theirs, 1.5)
    yield memory(work, filtering.peak, 400 * MB)


CASES = [rlds_steps, rlds_write, rlds_filter]
