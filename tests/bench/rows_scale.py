"""Ten times the input. Linear time and flat memory are each given a quarter to spare."""

import shutil

from bench import beyond_start_up, size_of
from measure import race
from rows_convert import FORMATS, clicks_in
from table import at_most, megabytes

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


def conversions(bench):
    """Each format is read once and written once, from a folder of ten copies."""
    for source, target in zip(FORMATS, [*FORMATS[1:], FORMATS[0]], strict=True):
        usual, copies = clicks_in(bench, source), bench.folder("copies")
        for number in range(10):
            shutil.copy(usual.path, copies / f"{number}.{source}")
        less, more = (
            bench.peak("cat", *paths, "--to", target)
            for paths in ([usual.path], sorted(copies.iterdir()))
        )
        work = f"Peak memory, ten times clicks from {source} to {target}"
        yield at_most(work, more, "once", less, _FLAT, "memory", megabytes)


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


CASES = [size, avro_size, conversions, shards]
