"""Duplicates within a dataset, and records that two have."""

import json

from measure import expect, race
from table import MB, at_most, faster, memory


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


def diff_by_key(bench):
    """Clicks have no key, so they are numbered. One in a thousand is changed, and all are moved."""
    data, old, new = bench.data("clicks"), *(bench.scratch / f"{n}.tfrecord" for n in "ab")
    bench.run("sql", "select row_number() over () as id, * from data", data.path, "-o", old)
    changing = (
        "select * replace (label + (id % 1000 = 0)::int as label) from data order by hash(id)"
    )
    bench.run("sql", changing, old, "-o", new)

    def comparing(options, count):
        def contender():
            done = bench.run("diff", old, new, "--json", *options, code=1)
            expect(count(json.loads(done.out)), data.records // 1000, "records that differ")
            return done.seconds

        return contender

    ours, theirs = race(
        comparing(["--key", "id"], lambda report: report["changed"]),
        comparing(["--unordered"], lambda report: report["a"]["only"]),
    )
    yield at_most("`diff --key` clicks", ours, "`diff --unordered`", theirs, 1.5)
    peak = bench.peak("diff", old, old, "--key", "id")
    yield memory("`diff --key` clicks", peak, 400 * MB)


CASES = [against_parsing, diff_by_key]
