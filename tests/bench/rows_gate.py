"""The gate: checks across features, unique values, manifests, drift, and TFDV beside them."""

import json
from functools import cache, partial

import measure
from bench import scaled_from
from measure import expect, race
from table import MB, at_most, faster, memory

_CHECKS = [
    "label in [0, 1]",
    "isfinite(dense_0 + dense_1)",
    "len(cat_0) == len(cat_1) and size(cat_0) > 0",
]
_TFDV_RECORDS = 100_000


def _contract(bench, data, change):
    contract = json.loads(bench.run("schema", data.path, "--json").out)
    change(contract)
    path = bench.scratch / "changed.json"
    path.write_text(json.dumps(contract))
    return path


def checks(bench):
    data = bench.data("clicks")
    contract = _contract(bench, data, lambda contract: contract.update(checks=_CHECKS))
    ours, plain = race(
        bench.reporting("validate", data, "--schema", contract), bench.checking(data)
    )
    yield at_most("`validate --schema` clicks, three checks", ours, "no checks", plain, 1.5)


def unique_memory(bench):
    data = bench.data("distinct")
    contract = _contract(bench, data, lambda found: found["features"]["key"].update(unique=True))
    peak = bench.peak("validate", data.path, "--schema", contract, "--memory", "64MB")
    yield memory(f"`unique` over {data.records:,} values, `--memory 64MB`", peak, 200 * MB)


def manifest(bench):
    data = bench.data("clicks")
    ours, theirs = (bench.command, "manifest", data.path, "-o", "-"), ("sha256sum", data.path)
    [listed] = json.loads(measure.run(*ours).out)["files"]
    expect(listed["sha256"], measure.run(*theirs).out.split()[0].decode(), "the hash")
    seconds = race(partial(measure.seconds, *ours), partial(measure.seconds, *theirs))
    yield at_most("`manifest` clicks", seconds[0], "`sha256sum`", seconds[1], 1)


def drift(bench):
    data, saved = bench.data("clicks"), bench.scratch / "statistics.json"
    saved.write_bytes(bench.run("stats", data.path, "--json").out)
    ours, theirs = (bench.command, "drift", saved, data.path), (bench.command, "stats", data.path)
    report = json.loads(measure.run(*ours, "--json").out)
    expect(report["records"]["new"], data.records, "records by drift")
    seconds = race(partial(measure.seconds, *ours), partial(measure.seconds, *theirs))
    yield at_most("`drift` clicks, from saved statistics", seconds[0], "`stats`", seconds[1], 1.2)


def against_tfdv(bench):
    data = bench.data("clicks")
    peer = bench.peer("tfdv", "tfdv_statistics", data, _TFDV_RECORDS)
    ours, theirs = race(bench.reporting("stats", data), cache(peer), rounds=2)
    name = scaled_from("TFDV's statistics, in memory", _TFDV_RECORDS, data)
    yield faster("`stats` clicks", ours, name, theirs)


CASES = [checks, unique_memory, manifest, drift, against_tfdv]
