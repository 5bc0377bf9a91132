"""Ten times the input. Linear time and flat memory are each given a quarter to spare."""

import shutil

from bench import beyond_start_up, size_of
from measure import race
from rows_api import RANDOM_ORDER, SCAN, contract_of, running
from rows_convert import FORMATS, clicks_in
from rows_payloads import FLOATS, JSON_BODY, PATTERN, RAW_ARRAY, writing_from_python, written_count
from table import MB, at_most, megabytes, memory

_LINEAR, _FLAT = 12.5, 1.25
_READING = ("validate", "cat", "schema", "stats")
_WRITING = {
    "merge": ("merge", "out.tfrecord"),
    "split": ("split", "out.tfrecord", "--shards", 8),
    "convert --shuffle": ("convert", "out.tfrecord", "--shuffle"),
}


def size(bench):
    usual = bench.data("clicks")
    path = bench.scratch / "ten-times.tfrecord"
    with open(path, "wb") as output:
        for _ in range(10):
            with open(usual.path, "rb") as copy:
                shutil.copyfileobj(copy, output)
    large = usual._replace(path=path, records=10 * usual.records, size=size_of(path))
    for verb in (*_READING, "split", "convert --shuffle"):
        yield from _growth(bench, verb, usual, large, lambda data: megabytes(data.size))
    yield _disk(bench, usual, large)


def _disk(bench, usual, large):
    """How the machine's own writes grow, to read the rows of the writing commands by."""
    short, long = race(bench.cp(usual), bench.cp(large), rounds=2)
    row = at_most(f"`cp` {megabytes(large.size)}", long, megabytes(usual.size), short, _LINEAR)
    return row._replace(target="", result="")


def avro_size(bench):
    usual, path = bench.data("clicks-avro"), bench.scratch / "ten-times.avro"
    copies = bench.folder("copies")
    for number in range(10):
        shutil.copy(usual.path, copies / f"{number}.avro")
    bench.run("merge", copies, "-o", path)
    large = usual._replace(path=path, records=10 * usual.records, size=size_of(path))
    for verb in ("validate", "cat"):
        yield from _growth(bench, verb, usual, large, lambda data: f"{data.records:,} Avro rows")


def _ten_times(bench, data):
    """The paths of ten copies, which are alone in their folder."""
    copies = bench.folder("copies")
    return [shutil.copy(data.path, copies / f"{number}.{data.path.name}") for number in range(10)]


def _flat(work, less, more):
    return at_most(f"Peak memory, ten times {work}", more, "once", less, _FLAT, "memory", megabytes)


def _flat_command(bench, work, data, verb, *options):
    """An output is named last in `options`."""

    def peak(*paths):
        output = [bench.folder("written") / options[-1]] if "-o" in options else options[-1:]
        return bench.peak(verb, *paths, *options[:-1], *output)

    return _flat(work, peak(data.path), peak(*_ten_times(bench, data)))


def conversions(bench):
    """Each format is read and written, and so is each pair that races the fastest peers."""
    pairs = list(zip(FORMATS, [*FORMATS[1:], FORMATS[0]], strict=True))
    for source, target in [*pairs, ("tfrecord", "parquet"), ("csv", "parquet")]:
        work, data = f"clicks from {source} to {target}", clicks_in(bench, source)
        yield _flat_command(bench, work, data, "convert", "-o", f"out.{target}")


def payloads(bench):
    to_parquet = "-o", "out.parquet"
    for work, name, *arguments in (
        ("`cat --decode Body=json` messages", "messages", "cat", *JSON_BODY),
        ("`cat` an event log", "event-log", "cat"),
        ("`count --where matches` documents", "documents", "count", *PATTERN),
        ("`convert --decode` arrays to Parquet", "arrays", "convert", *RAW_ARRAY, *to_parquet),
        ("JSON payloads to Parquet", "queries", "convert", *to_parquet),
    ):
        yield _flat_command(bench, work, bench.data(name), *arguments)


def python(bench):
    usual, count = bench.data("clicks"), written_count(bench)
    large = usual._replace(path=_ten_times(bench, usual)[0].parent, records=10 * usual.records)
    contract = contract_of(bench, usual)
    pairs = {
        "`scan` of clicks": [running(bench, SCAN, data, contract) for data in (usual, large)],
        "`Records` of clicks": [running(bench, RANDOM_ORDER, data) for data in (usual, large)],
    }
    for kind, floats in FLOATS.items():
        writers = [writing_from_python(bench, floats, times * count) for times in (1, 10)]
        pairs[f"`tfr_cli.write` of {kind}"] = writers
    for work, (less, more) in pairs.items():
        race(less, more, rounds=1)
        yield _flat(work, less.peak, more.peak)


def unique_memory(bench):
    """Each copy has another name for a feature, so that it repeats no record of the others."""
    data, copies, output = bench.data("ratings"), bench.folder("copies"), bench.folder("written")
    for n in range(10):
        bench.run("convert", data.path, "--rename", f"user=use{n}", "-o", copies / f"{n}.tfrecord")
    peak = bench.peak("convert", copies, "--unique", "-o", output / "a.tfrecord")
    bench.expect_records(output, 10 * int(bench.run("count", data.path, "--unique").out))
    yield memory(f"`convert --unique` {10 * data.records:,} ratings", peak, 400 * MB)


def shards(bench):
    few, many = bench.data("small-shards"), bench.data("small-shards-x10")
    for verb in (*_READING, "merge"):
        yield from _growth(bench, verb, few, many, _shard_count)


def _shard_count(data):
    return f"{len(list(data.path.iterdir())):,} shards"


def _growth(bench, verb, small, large, describe):
    idle = _contender(bench, verb, bench.data("tiny"))
    pairs = [(_contender(bench, verb, data), idle) for data in (small, large)]
    short, long = beyond_start_up(*pairs, rounds=2)
    work, peer = f"`{verb}` {describe(large)}", describe(small)
    yield at_most(f"{work}, beyond start-up", long, peer, short, _LINEAR)
    less, more = (_peak(bench, verb, data) for data in (small, large))
    yield at_most(f"Peak memory, {work}", more, peer, less, _FLAT, "memory", megabytes)


def _contender(bench, verb, data):
    if verb in _WRITING:
        command, *rest = _WRITING[verb]
        return bench.writing(command, data, *rest)
    special = {"cat": bench.cat, "schema": bench.schema}
    return special[verb](data) if verb in special else bench.reporting(verb, data)


def _peak(bench, verb, data):
    if verb in _READING:
        return bench.peak(verb, data.path)
    command, output, *options = _WRITING[verb]
    return bench.peak(command, data.path, "-o", bench.folder("written") / output, *options)


CASES = [size, avro_size, conversions, payloads, python, unique_memory, shards]
