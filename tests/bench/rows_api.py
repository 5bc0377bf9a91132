"""The Python API and `sql`. tfr is timed as a whole process, with all its imports."""

import json

import measure
from bench import scaled_from
from measure import Contender, expect, race
from table import MB, at_most, faster, memory

_PREFIX = 20_000
SCAN = """
import sys, pyarrow, tfr_cli
table = tfr_cli.scan(sys.argv[1], schema=next(iter(sys.argv[2:]), None))
print(sum(batch.num_rows for batch in pyarrow.RecordBatchReader.from_stream(table)))
"""
RANDOM_ORDER = """
import random, sys, tfr_cli
records, draw = tfr_cli.Records(sys.argv[1]), random.Random(0).random
count = len(records)
print(sum(len(records[int(draw() * count)]) > 0 for _ in range(count)))
"""


def running(bench, script, data, *arguments):
    """A contender for a program that prints how many records it had."""
    return measure.counting(data.records, bench.python(), "-P", "-c", script, data.path, *arguments)


def contract_of(bench, data):
    contract = bench.scratch / "contract.json"
    contract.write_bytes(bench.run("schema", data.path, "--json").out)
    return contract


def scan(bench):
    examples, avro = bench.data("clicks"), bench.data("clicks-avro")
    given = [contract_of(bench, examples)]
    for what, data, arguments, job, peer, target in (
        ("TFRecord, given a contract", examples, given, "tf_parse", "`tf.io.parse_example`", 4),
        ("Avro", avro, [], "jetliner_table", "jetliner", 1.5),
    ):
        scanning = running(bench, SCAN, data, *arguments)
        ours, theirs = race(scanning, bench.peer("tf", job, data))
        yield faster(f"`scan` into Arrow, {what}", ours, peer, theirs, target)
        yield memory(f"`scan` of {what}", scanning.peak, 400 * MB)


def records(bench):
    data, work = bench.data("clicks"), "`Records` in random order"
    reading = running(bench, RANDOM_ORDER, data)
    ours, theirs = race(reading, bench.peer("tf", "tfrecord_package", data, _PREFIX), rounds=2)
    yield faster(
        work, ours, scaled_from("the `tfrecord` package, in order", _PREFIX, data), theirs, 6
    )
    yield memory(work, reading.peak, 400 * MB)


def _grouping(bench, data, feature, *options):
    """A contender for a query that counts the records of each value."""
    query = f'select "{feature}", count(*) as n from data group by all'

    def run_once():
        done = bench.run("sql", query, data.path, *options)
        counted = sum(json.loads(line)["n"] for line in done.out.splitlines())
        expect(counted, data.records, "records in the groups")
        return done

    return Contender(run_once)


def sql_of_clicks(bench):
    data = bench.data("clicks")
    grouping = _grouping(bench, data, "cat_0", "--schema", contract_of(bench, data))
    ours, theirs = race(grouping, bench.peer("tf", "tf_parse", data))
    work = "`sql` that groups clicks by one feature"
    yield faster(f"{work}, given a contract", ours, "`tf.io.parse_example`", theirs, 2)
    yield memory(work, grouping.peak, 400 * MB)


def sql_of_images(bench):
    data = bench.data("images")
    grouping = _grouping(bench, data, "image/class/label")
    ours, theirs, with_import, without = race(
        grouping,
        bench.reporting("validate", data),
        lambda: measure.seconds(bench.python(), "-c", "import duckdb"),
        lambda: measure.seconds(bench.python(), "-c", "pass"),
    )
    work, beyond = "`sql` of the label over images", ours - (with_import - without)
    yield at_most(f"{work}, beyond DuckDB's import", beyond, "`validate`", theirs, 3)
    yield memory(work, grouping.peak, 400 * MB)


CASES = [scan, records, sql_of_clicks, sql_of_images]
