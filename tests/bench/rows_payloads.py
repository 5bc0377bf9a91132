"""Inside the payload: `--decode`, payloads that are not Examples, patterns, and `write`."""

import measure
from measure import Contender, expect, race
from table import MB, faster, memory

JSON_BODY = "--decode", "Body=json"
RAW_ARRAY = "--decode", "x=float32[256]"
PATTERN = "--where", "matches(text, '(?i)abc[a-d]|pon[m-p]')"
_MOST_MEMORY = 400 * MB
_WRITTEN = 200_000
_WRITE = """
import sys, tfr_cli
{floats}
count = int(sys.argv[2])
records = ({{"id": n, "label": n % 10, "x": floats(), "t": "abc"}} for n in range(count))
tfr_cli.write(records, sys.argv[1])
"""
FLOATS = {
    "dicts": "floats = lambda: [0.5] * 13",
    "dicts with numpy arrays": "import numpy; floats = numpy.full(13, 0.5, 'float32').copy",
}


def _beside_peer(work, ours, name, peer, target):
    times = race(ours, peer)
    yield faster(work, times[0], name, times[1], target)
    yield memory(work, ours.peak, _MOST_MEMORY)


def json_body(bench):
    data = bench.data("messages")
    ours, peer = bench.cat(data, *JSON_BODY), bench.peer("tf", "python_json_body", data)
    return _beside_peer("`cat --decode Body=json` messages", ours, "fastavro and orjson", peer, 2)


def event_log(bench):
    data = bench.data("event-log")
    ours, peer = bench.cat(data), bench.peer("tf", "python_events", data)
    return _beside_peer("`cat` an event log", ours, "protobuf and orjson", peer, 2)


def pattern(bench):
    data = bench.data("documents")
    found = int(bench.run("count", data.path, *PATTERN).out)
    expect(0 < found < data.records, True, "the pattern matches some documents, and not all")
    ours = measure.counting(found, bench.command, "count", data.path, *PATTERN)
    peer = bench.peer("tf", "tf_regex", data._replace(records=found))
    return _beside_peer("`count --where matches` documents", ours, "TensorFlow's RE2", peer, 1)


def written_count(bench):
    return max(1, round(_WRITTEN * bench.scale))


def writing_from_python(bench, floats, count):
    """A contender for a program that makes so many records, and gives them to `write`."""

    def run_once():
        output = bench.folder("written") / "out.tfrecord"
        done = measure.run(bench.python(), "-P", "-c", _WRITE.format(floats=floats), output, count)
        bench.expect_records(output, count)
        return done

    return Contender(run_once)


def write(bench):
    """The peer has lists on both rows, which protobuf takes more quickly than arrays."""
    count, output = written_count(bench), bench.scratch / "theirs.tfrecord"
    ours = {kind: writing_from_python(bench, floats, count) for kind, floats in FLOATS.items()}
    *times, theirs = race(*ours.values(), bench.peers.job("tf", "tf_write", output, count, count))
    for (kind, contender), seconds in zip(ours.items(), times, strict=True):
        work = f"`tfr_cli.write` of {count:,} {kind}"
        yield faster(work, seconds, "`TFRecordWriter`", theirs, 2)
        yield memory(work, contender.peak, _MOST_MEMORY)


def raw_arrays(bench):
    data, work = bench.data("arrays"), "`convert --decode 'x=float32[256]'` to Parquet"
    ours, plain = (
        bench.writing("convert", data, "out.parquet", *flags) for flags in (RAW_ARRAY, ())
    )
    return _beside_peer(work, ours, "without `--decode`", plain, 0.66)


def json_payloads(bench):
    ours, lines = (
        bench.writing("convert", bench.data(name), "out.parquet")
        for name in ("queries", "queries-jsonl")
    )
    return _beside_peer("`convert` JSON payloads to Parquet", ours, "from JSONL", lines, 0.66)


CASES = [json_body, event_log, pattern, write, raw_arrays, json_payloads]
