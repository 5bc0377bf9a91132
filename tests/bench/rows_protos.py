"""Messages of a user's own type, which are large and deep where events are small and flat."""

import json

import measure
from bench import HERE, Data
from measure import expect, race
from table import MB, faster, memory, throughput

_FRAMES = 400


def driving_log(bench):
    folder, frames = bench.folder("log"), max(1, round(_FRAMES * bench.scale))
    script = bench.python("tf"), HERE / "driving_log.py"
    measure.run(*script, "write", folder, frames)
    path = folder / "log.tfrecord"
    data = Data(path, frames, path.stat().st_size)
    typed = "--descriptor", folder / "log.pb", "--message", "log.Frame"

    def peer():
        result = json.loads(measure.run(*script, "cat", folder).out)
        expect(result["count"], frames, "frames by protobuf and orjson")
        return result["seconds"]

    printing, theirs, checking, converting = race(
        bench.cat(data, *typed),
        peer,
        bench.reporting("validate", data, *typed),
        bench.writing("convert", data, "log.parquet", *typed),
    )
    yield faster("`cat` a driving log", printing, "protobuf and orjson", theirs, 2)
    yield throughput("`validate` a driving log", data.size, checking)
    yield throughput("`convert` a driving log to Parquet", data.size, converting)
    yield memory("`cat` a driving log", bench.peak("cat", path, *typed), 400 * MB)


CASES = [driving_log]
