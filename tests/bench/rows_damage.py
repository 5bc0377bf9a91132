"""Damage: how fast the search for the next frame runs, and how much it recovers."""

import json
import random
from itertools import accumulate, islice

from bench import HERE, beyond_start_up
from measure import expect, run
from table import MB, Row, at_most, megabytes, throughput, verdict

_FILES, _RECORDS_EACH = 400, 25


def search(bench):
    idle = bench.reporting("validate", bench.data("tiny"), "-j", 1)

    def timed(*names):
        sets = [bench.data(name) for name in names]
        pairs = [(bench.reporting("validate", data, "-j", 1, code=1), idle) for data in sets]
        return zip([data.size for data in sets], beyond_start_up(*pairs), strict=True)

    for name in ("random-bytes", "zeros"):
        [(size, seconds)] = timed(name)
        work = f"Search through {name.replace('-', ' ')}, one thread, beyond start-up"
        yield throughput(work, size, seconds, least=200 * MB)
    for name in ("random-bytes", "false-headers"):
        (small, short), (large, long) = timed(name, f"{name}-x4")
        work = f"Search through {megabytes(large)} of {name.replace('-', ' ')}"
        # Linear time gives 4, and quadratic time 16.
        yield at_most(work, long, megabytes(small), short, 6)
    yield throughput("Search through nothing but headers that pass their CRC", large, long)


def recovery(bench):
    rng, folder, intact = random.Random(0), bench.folder("damaged"), []
    source = _frames(bench.data("tokens").path)
    for number in range(_FILES):
        if frames := list(islice(source, _RECORDS_EACH)):
            damaged = _wounded(rng, frames, ("flip", "zero", "insert", "delete")[number % 4])
            (folder / f"{number}.tfrecord").write_bytes(damaged)
            intact += [frame for frame in frames if frame in damaged]
    output = bench.scratch / "repaired.tfrecord"
    bench.run("repair", folder, "-o", output, code=3)
    kept = list(_frames(output))
    found = len(set(kept) & set(intact))
    expect(len(kept) - found, 0, "records invented or repeated")
    peer = run(bench.python("tf"), HERE / "peers.py", "tf_ignore_errors", folder)
    theirs = json.loads(peer.out)["count"]
    yield Row(
        "`repair` after seeded flips, zeroed runs, insertions and deletions",
        f"{found / len(intact):.2%} of {len(intact):,} intact records, none invented",
        f"TensorFlow with `ignore_errors`: {theirs / len(intact):.0%}",
        f"{found / theirs:.2f}× the records",
        "100%",
        verdict(found == len(intact)),
        (found, theirs),
    )


def _frames(path):
    with open(path, "rb") as file:
        while length := file.read(8):
            yield length + file.read(int.from_bytes(length, "little") + 8)


def _wounded(rng, frames, kind):
    data, ends = bytearray(b"".join(frames)), list(accumulate(map(len, frames)))
    at, size = rng.randrange(len(data)), round(2 ** rng.uniform(0, 12))
    if kind == "flip":
        data[at] ^= 1 << rng.randrange(8)
    elif kind == "zero":
        data[at : at + size] = bytes(len(data[at : at + size]))
    elif kind == "insert":
        data[at:at] = rng.randbytes(size)
    else:
        # Deleting exactly the size of the next records is the stated limit of `repair`.
        own_end = next(end for end in ends if end > at)
        del data[at : at + size + (own_end + size in ends)]
    return bytes(data)


CASES = [search, recovery]
