"""Reading: validate, cat, start-up and memory."""

from functools import cache, partial

from bench import beyond_start_up, scaled_from
from measure import race, seconds
from table import MB, at_most, faster, megabytes, memory


def validate_plain(bench):
    idle = bench.reporting("validate", bench.data("tiny"))
    for name in ("ratings", "clicks", "images"):
        data = bench.data(name)
        pair, cat = (bench.reporting("validate", data), idle), partial(seconds, "cat", data.path)
        ours, theirs = beyond_start_up(pair, peers=[cat], rounds=5)
        yield at_most(f"`validate` {name}, beyond start-up", ours, "`cat`", theirs, 2.5)


def validate_ratings(bench):
    data = bench.data("ratings")
    ours, loop = bench.reporting("validate", data), bench.peer("tf", "tf_read", data)
    ours, theirs = race(ours, cache(loop), rounds=4)
    yield faster("`validate` ratings", ours, "TensorFlow's read loop", theirs, 20)


def validate_gzip(bench):
    data = bench.data("gzip-shards")
    gzip = partial(seconds, "gzip", "-t", *sorted(data.path.iterdir()))
    ours, theirs = race(bench.reporting("validate", data), gzip)
    yield faster("`validate` eight gzip shards", ours, "`gzip -t`", theirs, 4)


def cat(bench):
    cases = ("ratings", 250_000, 20), ("clicks", 20_000, 20), ("tokens", 25_000, 4)
    for name, prefix, target in cases:
        data = bench.data(name)
        ours, theirs = race(bench.cat(data), bench.peer("tf", "protobuf_orjson", data, prefix))
        peer = scaled_from("protobuf and orjson", prefix, data)
        yield faster(f"`cat` {name}", ours, peer, theirs, target)


def start_up(bench):
    tiny = bench.data("tiny")
    bench.expect_records(tiny.path, tiny.records)
    count = partial(seconds, bench.command, "count", tiny.path)
    ours, theirs = race(count, partial(seconds, bench.python(), "-c", "import click"), rounds=20)
    yield at_most("`count` a tiny file", ours, "`import click`", theirs, 1.5)


def peak_memory(bench):
    for name in ("ratings", "images", "gzip-shards", "large-record"):
        data = bench.data(name)
        shown = f"a record of {megabytes(data.largest)}" if name == "large-record" else name
        for verb in ("validate", "cat"):
            peak = bench.peak(verb, data.path)
            yield memory(f"`{verb}` {shown}", peak, 150 * MB + 2 * data.largest)
    giant = bench.data("giant-record")
    peak = bench.peak("validate", giant.path, "--expect-count", giant.records)
    yield memory(f"`validate` a record of {giant.largest / 2**30:.2g} GiB", peak, 150 * MB)


CASES = [validate_plain, validate_ratings, validate_gzip, cat, start_up, peak_memory]
