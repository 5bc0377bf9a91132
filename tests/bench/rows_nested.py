"""The steps of an RLDS dataset. tfr is timed as a whole process, with pyarrow's import."""

import measure
from bench import scaled_from
from measure import expect, race
from table import MB, faster, memory

_PREFIX = 20_000
_SCAN = """
import sys, pyarrow, tfr_cli
steps = tfr_cli.scan(sys.argv[1], "tfds", split="train", explode="steps")
print(sum(batch.num_rows for batch in pyarrow.RecordBatchReader.from_stream(steps)))
"""


def rlds_steps(bench):
    data = bench.data("rlds")
    command = bench.python(), "-P", "-c", _SCAN, data.path

    def scan():
        done = measure.run(*command)
        expect(int(done.out), data.records, "steps from scan")
        return done.seconds

    peers = bench.peer("tf", "tfds_steps", data, _PREFIX), bench.peer("tf", "tfds_batches", data)
    ours, singly, in_batches = race(scan, *peers)
    peer = scaled_from("TFDS's `as_numpy`", _PREFIX, data)
    yield faster("`scan` of RLDS steps", ours, peer, singly, 3)
    yield faster("`scan` of RLDS steps", ours, "TFDS's `as_numpy`, batched", in_batches, 1)
    yield memory("`scan` of RLDS steps", measure.peak(*command), 400 * MB)


CASES = [rlds_steps]
