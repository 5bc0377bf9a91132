"""Every conversion among five formats, and the column options, beside the fastest peers.

Both sides are whole processes. The cases after the first have so many runs that each is made once.
"""

import shutil
from functools import partial

from bench import Data, size_of
from measure import race
from table import MB, at_most, duration, faster, megabytes, memory

FORMATS = ("tfrecord", "avro", "parquet", "csv", "jsonl")
_BINARY, _INFERRED = FORMATS[:3], FORMATS[3:]
_RECIPE = (
    *("--fill-null", 0, "--pack", "dense=" + ",".join(f"dense_{n}" for n in range(13))),
    *("--cast", "label=float", "--shuffle", "--shards", 8),
)
_MOST_MEMORY = 400 * MB
_IMAGES = 2000


def clicks_in(bench, form):
    return bench.data("clicks" if form == "tfrecord" else f"clicks-{form}")


def fastest_peers(bench):
    sets = {form: clicks_in(bench, form) for form in FORMATS[:4]}
    avro_peers = {"jetliner": "jetliner_parquet", "polars-avro": "arrow_avro_parquet"}
    for peers, read, targets in (
        (
            avro_peers,
            "avro",
            {("avro", "parquet"): 1.5, ("tfrecord", "parquet"): 1.1, ("tfrecord", "avro"): 1.1},
        ),
        ({"Polars": "polars_csv_parquet"}, "csv", {("csv", "parquet"): 0.8}),
        ({"Polars": "polars_parquet_csv"}, "parquet", {("parquet", "csv"): 0.8}),
    ):
        ours = [_converting(bench, sets[source], target) for source, target in targets]
        times = race(*ours, *(bench.converting_peer(job, sets[read]) for job in peers.values()))
        theirs, peer = min(zip(times[len(ours) :], peers, strict=True))
        peer += ", Avro to Parquet" if peers is avro_peers else ""
        for at, ((source, target), least) in enumerate(targets.items()):
            work = f"`convert` clicks from {source} to {target}"
            yield faster(work, times[at], peer, theirs, least)
            yield memory(work, ours[at].peak, _MOST_MEMORY)


def _yardstick(bench):
    (seconds,) = race(
        bench.converting_peer("jetliner_parquet", bench.data("clicks-avro")), rounds=2
    )
    return "jetliner, Avro to Parquet", seconds


def matrix(bench):
    yardstick, clicks_rates = _yardstick(bench), {}
    for source in FORMATS:
        data = clicks_in(bench, source)
        times, peaks = _once_each(bench, data, FORMATS)
        clicks_rates |= {(source, target): times[target] / data.size for target in FORMATS}
        slowest = max(times, key=times.get)
        each = ", ".join(f"{target} {duration(seconds)}" for target, seconds in times.items())
        work = f"`convert` clicks from {source}, the slowest of {each}"
        yield at_most(work, times[slowest], *yardstick, 3 if source in _INFERRED else 2)
        yield _highest(f"clicks from {source}", peaks)
    orders = bench.data("orders-avro")
    pairs = [(source, target) for source in FORMATS for target in FORMATS]
    yield from _per_byte(bench, "orders", orders, orders.records, pairs, clicks_rates)
    images = bench.data("images")
    pairs = [pair for pair in pairs if "tfrecord" in pair]
    count = min(_IMAGES, images.records)
    yield from _per_byte(bench, "images", images, count, pairs, clicks_rates)


def _per_byte(bench, name, origin, records, pairs, clicks_rates):
    """Another table, in the formats as tfr writes them. Its bytes are those of the source file."""
    for source in FORMATS:
        path = bench.folder("source") / f"{name}.{source}"
        bench.run("convert", origin.path, "-n", records, "-o", path)
        data = Data(path, records, size_of(path))
        targets = [target for start, target in pairs if start == source]
        times, peaks = _once_each(bench, data, targets)
        rates = {target: seconds / data.size for target, seconds in times.items()}
        worst = max(targets, key=lambda target: rates[target] / clicks_rates[source, target])
        work = f"`convert` {name} from {source} to {worst}, its worst of {len(targets)}"
        usual = clicks_rates[source, worst]
        yield at_most(work, rates[worst], "clicks", usual, 3, "time a byte", _as_throughput)
        yield _highest(f"{name} from {source}", peaks)
    shutil.rmtree(path.parent)


def _converting(bench, data, target):
    return bench.writing("convert", data, f"out.{target}")


def _once_each(bench, data, targets):
    """The seconds and the peak for each target."""
    contenders = {target: _converting(bench, data, target) for target in targets}
    times = {target: contender() for target, contender in contenders.items()}
    return times, {target: contender.peak for target, contender in contenders.items()}


def _peak(bench, data, target):
    return bench.peak("convert", data.path, "-o", bench.folder("written") / f"out.{target}")


def _highest(work, peaks):
    target = max(peaks, key=peaks.get)
    among = f", the highest of {len(peaks)}" if len(peaks) > 1 else ""
    return memory(f"`convert` {work} to {target}{among}", peaks[target], _MOST_MEMORY)


def _as_throughput(seconds_a_byte):
    return f"{megabytes(1 / seconds_a_byte)}/s"


def options(bench):
    yardstick = _yardstick(bench)
    for source in _BINARY:
        for work, target, flags in (
            ("`split` with the Spark recipe", "tfrecord", _RECIPE),
            ("`split --by`", source, ("--ratio", "train=8,test=2", "--by", "cat_0")),
        ):
            work = f"{work}, clicks from {source} to {target}"
            split = bench.writing("split", clicks_in(bench, source), f"out.{target}", *flags)
            yield at_most(work, split(), *yardstick, 2)
            yield memory(work, split.peak, _MOST_MEMORY)


def looking(bench):
    sets = {source: clicks_in(bench, source) for source in _BINARY}
    stats = partial(bench.reporting, "stats")
    verbs = {"stats": stats, "validate --schema": bench.checking}
    for verb, contender in verbs.items():
        times = dict(zip(sets, race(*map(contender, sets.values())), strict=True))
        usual = times.pop("tfrecord")
        for source, seconds in times.items():
            yield at_most(f"`{verb}` clicks in {source}", seconds, "in TFRecord", usual, 1.5)


def long_value(bench):
    text = "abcdefghij" * round(5 * MB * bench.scale)
    origin = bench.scratch / "origin.jsonl"
    origin.write_text(f'{{"text": "x"}}\n{{"text": "{text}"}}\n')
    for source in FORMATS:
        path = bench.folder("source") / f"long.{source}"
        bench.run("convert", origin, "-o", path)
        peak = _peak(bench, Data(path, 2, size_of(path)), "tfrecord")
        yield _highest(f"a value of {megabytes(len(text))} from {source}", {"tfrecord": peak})


def parquet_memory(bench):
    data = bench.data("nulls-first")
    peaks = {target: _peak(bench, data, target) for target in ("tfrecord", "parquet")}
    yield _highest("Parquet whose long values follow nulls", peaks)
    yield memory("`count` that Parquet", bench.peak("count", data.path), _MOST_MEMORY)
    data = bench.data("large-record")
    peak = _peak(bench, data, "parquet")
    bench.expect_records(bench.scratch / "written", data.records)
    work = "Peak memory, `convert` a huge record to Parquet"
    yield at_most(work, peak, "the record", data.largest, 6, "size", megabytes)


def tokens_to_npy(bench):
    data, flags = bench.data("tokens"), ("--fields", "input_ids", "--dtype", "uint16")
    convert = bench.writing("convert", data, "out.npy", *flags)
    ours, theirs = race(convert, bench.cat(data))
    work = "`convert` tokens to `.npy`"
    yield at_most(work, ours, "`cat` of them", theirs, 1)
    yield memory(work, convert.peak, _MOST_MEMORY)


CASES = [fastest_peers, matrix, options, looking, long_value, parquet_memory, tokens_to_npy]
