"""Avro of unusual shape: a block for each row, one huge record, messages and unions."""

from functools import cache

from measure import race
from table import MB, at_most, faster, megabytes, memory


def tiny_blocks(bench):
    for codec in ("null", "deflate"):
        data = bench.data(f"tiny-blocks-{codec}")
        count = bench.reporting("count", data)
        ours, theirs = race(count, cache(bench.peer("tf", "fastavro_count", data)))
        yield faster(
            f"`count` Avro with a block for each row, {codec}", ours, "fastavro", theirs, 1
        )


def huge_record(bench):
    data, output = bench.data("large-record"), bench.scratch / "large.avro"
    copy = bench.scratch / "copy.avro"
    for work, source, target in (("to Avro", data.path, output), ("Avro to Avro", output, copy)):
        peak = bench.peak("convert", source, "--codec", "snappy", "-o", target)
        bench.expect_records(target, data.records)
        work = f"Peak memory, `convert` a huge record, {work}"
        yield at_most(work, peak, "the record", data.largest, 4, "size", megabytes)


def messages(bench):
    data = bench.data("confluent")
    options = "--from", "confluent", "--schema", data.path
    cat, work = bench.cat(data, *options), "`cat` Confluent messages"
    ours, theirs = race(cat, cache(bench.peer("tf", "fastavro_confluent", data)))
    yield faster(work, ours, "fastavro and orjson", theirs, 5)
    yield memory(work, cat.peak, 400 * MB)


def unions(bench):
    union, plain = (
        bench.writing("convert", bench.data(name), "out.parquet")
        for name in ("events-union", "events-optional")
    )
    ours, theirs = race(union, plain)
    work = "`convert` Avro with a union to Parquet"
    yield at_most(work, ours, "the same with optional fields", theirs, 1.5)
    yield memory(work, union.peak, 400 * MB)


CASES = [tiny_blocks, huge_record, messages, unions]
