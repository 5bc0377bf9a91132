"""Duplicates within a dataset, and between two."""

import json

from measure import expect, race
from table import MB, faster, memory


def against_parsing(bench):
    data, halves = bench.data("clicks"), bench.folder("halves")
    distinct = int(bench.run("count", data.path, "--unique").out)
    unique = bench.writing("convert", data._replace(records=distinct), "a.tfrecord", "--unique")
    bench.run("split", data.path, "--unique", "--ratio", "a=1,b=1", "-o", halves / "half.tfrecord")
    half = halves / "half-b.tfrecord"
    in_half = int(bench.run("count", half).out)

    def overlap():
        done = bench.run("diff", data.path, half, "--overlap", "--json", code=1)
        expect(json.loads(done.out)["shared"], in_half, "records that --overlap finds")
        return done.seconds

    unique, overlap, theirs = race(unique, overlap, bench.peer("tf", "tf_parse", data))
    peer = "`tf.io.parse_example`"
    yield faster("`convert --unique` clicks", unique, peer, theirs, 1)
    yield faster("`diff --overlap` clicks, with half of them", overlap, peer, theirs, 1)


def unique_memory(bench):
    """Each copy has another name for a feature, so that it repeats no record of the others."""
    data, copies, output = bench.data("ratings"), bench.folder("copies"), bench.folder("written")
    for n in range(10):
        bench.run("convert", data.path, "--rename", f"user=use{n}", "-o", copies / f"{n}.tfrecord")
    peak = bench.peak("convert", copies, "--unique", "-o", output / "a.tfrecord")
    bench.expect_records(output, 10 * int(bench.run("count", data.path, "--unique").out))
    yield memory(f"`convert --unique` {10 * data.records:,} ratings", peak, 400 * MB)


CASES = [against_parsing, unique_memory]
