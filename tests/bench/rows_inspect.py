"""Looking inside records: contracts, statistics, awkward shapes, and the pure-Python twins."""

from functools import partial

from bench import Data, beyond_start_up, size_of
from measure import expect, race
from table import MB, at_most, faster, megabytes, memory, throughput

_SHAPES = {
    "unsorted-keys": "unsorted keys",
    "varying-features": "features that vary",
    "non-ascii-text": "non-ASCII text",
    "unpacked-lists": "unpacked lists",
    "sequence-examples": "SequenceExamples",
}


def against_parsing(bench):
    data = bench.data("clicks")
    ours = bench.checking(data), bench.schema(data), bench.reporting("stats", data)
    checking, schema, stats, theirs = race(*ours, bench.peer("tf", "tf_parse", data))
    peer = "`tf.io.parse_example`"
    yield faster("`validate --schema` clicks", checking, peer, theirs, 4)
    yield faster("`schema` clicks", schema, peer, theirs, 4)
    yield faster("`stats` clicks", stats, peer, theirs, 1)


def stats_memory(bench):
    yield memory("`stats` clicks", bench.peak("stats", bench.data("clicks").path), 300 * MB)
    data = bench.data("distinct")
    work = f"`stats` with {data.records:,} distinct values of each kind"
    yield memory(work, bench.peak("stats", data.path), 300 * MB)


def one_long_record(bench):
    data = bench.data("lone-record")
    cat, *ours = race(bench.cat(data), bench.schema(data), bench.reporting("stats", data))
    for verb, seconds in zip(("schema", "stats"), ours, strict=True):
        yield at_most(f"`{verb}` one record of {megabytes(data.largest)}", seconds, "`cat`", cat, 1)


def shapes(bench):
    tiny, sets = bench.data("tiny"), [bench.data(name) for name in ("clicks", *_SHAPES)]
    for verb, contender in _decoding(bench).items():
        idle = contender(tiny)
        times = beyond_start_up(*((contender(data), idle) for data in sets))
        clicks, *others = (time / data.size for time, data in zip(times, sets, strict=True))
        for shape, ours in zip(_SHAPES.values(), others, strict=True):
            work = f"`{verb}` {shape}, beyond start-up"
            yield at_most(work, ours, "clicks", clicks, 3, show=lambda x: f"{x * 1e9:.2f} ns/byte")


def pure_python(bench):
    how = {"env": {"TFR_PURE": "1"}}
    expect(b"pure" in bench.run("--version", **how).out, True, "TFR_PURE takes effect")
    verbs = {"validate": partial(bench.reporting, "validate"), "cat": bench.cat}
    for name, tiny, chosen in (
        ("clicks", "tiny", verbs),
        ("clicks-avro", "tiny-avro", ["validate"]),
    ):
        data = _slice(bench, bench.data(name), 10_000)
        for verb in chosen:
            pair = verbs[verb](data, **how), verbs[verb](bench.data(tiny), **how)
            [seconds] = beyond_start_up(pair, rounds=1)
            work = f"Pure Python, `{verb}` {data.records:,} of {name}, beyond start-up"
            yield throughput(work, data.size, seconds)


def _decoding(bench):
    stats = partial(bench.reporting, "stats")
    return {"cat": bench.cat, "validate --schema": bench.checking, "stats": stats}


def _slice(bench, data, count):
    path = bench.scratch / f"slice-{data.path.name}"
    bench.run("convert", data.path, "-n", count, "-o", path)
    return Data(path, min(count, data.records), size_of(path))


CASES = [against_parsing, stats_memory, one_long_record, shapes, pure_python]
