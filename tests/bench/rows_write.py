"""Writing and converting: split, merge, gzip, Avro and shuffle."""

from functools import cache

from bench import HERE, beyond_start_up, scaled_from, size_of
from measure import peak, race, run
from table import MB, Row, at_most, faster, megabytes, memory, verdict


def split_and_merge(bench):
    for name in ("ratings", "images"):
        data = bench.data(name)
        pairs = zip(_resharding(bench, data), _resharding(bench, bench.data("tiny")), strict=True)
        split, merge, theirs = beyond_start_up(*pairs, peers=[bench.cp(data)])
        yield at_most(f"`split` {name} in eight, beyond start-up", split, "`cp`", theirs, 2)
        yield at_most(f"`merge` them again, {name}, beyond start-up", merge, "`cp`", theirs, 2)


def _resharding(bench, data):
    shards = bench.folder("shards" if data.records > 1 else "tiny-shards")
    bench.run("split", data.path, "--shards", 8, "-o", shards / "part.tfrecord")
    return (
        bench.writing("split", data, "part.tfrecord", "--shards", 8),
        bench.writing("merge", data._replace(path=shards), "all.tfrecord"),
    )


def gzip(bench):
    data, theirs_path = bench.data("clicks"), bench.scratch / "theirs.gz"

    def peer():
        with open(theirs_path, "wb") as file:
            return run("gzip", "-6", "-c", data.path, stdout=file).seconds

    ours, theirs = race(bench.writing("convert", data, "clicks.tfrecord.gz"), cache(peer), rounds=2)
    yield faster("`convert` clicks to gzip", ours, "`gzip -6`", theirs, 4)
    ours, theirs = size_of(bench.scratch / "written"), size_of(theirs_path)
    yield at_most("The size of that gzip", ours, "`gzip -6`", theirs, 1.25, "size", megabytes)


def avro_to_json(bench):
    data = bench.data("clicks-avro")
    cat, peers = (
        bench.cat(data),
        (bench.peer("tf", job, data) for job in ("polars_json", "jetliner_json")),
    )
    ours, polars, jetliner = race(cat, *peers, rounds=2)
    yield faster("`cat` clicks.avro", ours, "Polars", polars, 2)
    yield faster("`cat` clicks.avro", ours, "jetliner", jetliner)
    ours = cat.peak
    theirs = peak(bench.python("tf"), HERE / "peers.py", "polars_json", data.path)
    limit = 650 * MB / 4  # The target is a quarter of a stated figure, not of this run's.
    yield Row(
        "Peak memory, `cat` clicks.avro",
        megabytes(ours),
        f"Polars: {megabytes(theirs)}",
        f"{ours / theirs:.2f}× the memory",
        f"< {megabytes(limit)}",
        verdict(ours < limit),
        (ours, theirs),
    )


def avro_to_tfrecord(bench):
    data, prefix = bench.data("clicks-avro"), 30_000
    convert = bench.writing("convert", data, "clicks.tfrecord")
    ours, theirs = race(convert, cache(bench.peer("tf", "avro_script", data, prefix)), rounds=2)
    peer = scaled_from("fastavro and TensorFlow", prefix, data)
    yield faster("`convert` clicks.avro to TFRecord", ours, peer, theirs, 10)


def shuffle(bench):
    data, output = bench.data("images"), bench.scratch / "shuffled.tfrecord"
    ours = bench.peak("convert", data.path, "--shuffle", "-o", output)
    bench.expect_records(output, data.records)
    yield memory(f"`--shuffle` {megabytes(data.size)} of images", ours, 600 * MB)


def partition_by(bench):
    """Clicks get a feature of 100 values, which change from each record to the next."""
    data = bench.data("clicks")
    keyed = data._replace(path=bench.scratch / "keyed.tfrecord")
    adding = "select *, (hash(dense_0) % 100)::bigint as bucket from data"
    bench.run("sql", adding, data.path, "-o", keyed.path)
    options = "--partition-by", "bucket"
    for title in ("Parquet", "Avro"):
        name = f"part.{title.lower()}"
        split = bench.writing("split", keyed, name, *options)
        ours, theirs = race(split, bench.writing("convert", keyed, name), rounds=2)
        work = f"`split --partition-by` clicks to {title}, 100 values"
        yield at_most(work, ours, "`convert`", theirs, 1.5)
        yield memory(work, split.peak, 400 * MB)


def set_fields(bench):
    data, work = bench.data("clicks"), "`convert` clicks with three `--set`"
    changes = (
        "label=map(label, {0: -1})",
        "dense_0=log(dense_0 + 1)",
        "ratio=clip(dense_1 / dense_2, 0, 10)",
    )
    options = [word for change in changes for word in ("--set", change)]
    convert = bench.writing("convert", data, "clicks.tfrecord", *options)
    ours, theirs = race(convert, bench.peer("tf", "tf_parse", data))
    yield faster(work, ours, "`tf.io.parse_example`", theirs, 2)
    yield memory(work, convert.peak, 400 * MB)


CASES = [split_and_merge, gzip, avro_to_json, avro_to_tfrecord, shuffle, partition_by, set_fields]
