"""Measures tfr beside its peers, and prints a Markdown table of every target.

It exits 1 if a command failed to do its work. A missed target is only reported.
"""

import argparse
import json
import os
import platform
import re
import sys
import tempfile
import time
from fnmatch import fnmatch
from pathlib import Path

import measure
import rows_api
import rows_avro
import rows_choose
import rows_convert
import rows_damage
import rows_gate
import rows_growth
import rows_inspect
import rows_nested
import rows_payloads
import rows_protos
import rows_reach
import rows_read
import rows_remote
import rows_scale
import rows_view
import rows_where
import rows_write
from bench import Bench, Peers
from table import HEADING, Row

CASES = {
    f"{module.__name__.removeprefix('rows_')}/{case.__name__}": case
    for module in (
        rows_read,
        rows_write,
        rows_where,
        rows_choose,
        rows_convert,
        rows_payloads,
        rows_protos,
        rows_api,
        rows_nested,
        rows_avro,
        rows_damage,
        rows_inspect,
        rows_gate,
        rows_view,
        rows_growth,
        rows_reach,
        rows_remote,
        rows_scale,
    )
    for case in module.CASES
}
_PEERS = {
    "tf": (
        *("tensorflow", "tensorflow-cpu", "protobuf", "orjson", "fastavro"),
        *("polars", "jetliner", "polars-avro", "tfrecord"),
    ),
    "beam": ("apache-beam",),
    "tfdv": ("tensorflow-data-validation",),
}
_LIST_VERSIONS = """
import importlib.metadata as m, sys
for name in sys.argv[1:]:
    for found in m.distributions(name=name):
        print(name, found.version)
"""


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Cases: {', '.join(CASES)}.")
    for flag, meaning in {
        "--tfr-env": "a virtual environment with tfr installed",
        "--envs": "holds the peers' environments: tf, tfdv, and beam with tfr in it too",
        "--data": "where datasets are written once, and kept",
    }.items():
        parser.add_argument(flag, type=Path, required=True, metavar="DIR", help=meaning)
    parser.add_argument("--scale", type=float, default=1, help="multiplies every dataset's size")
    parser.add_argument(
        "--only",
        nargs="+",
        metavar="PATTERN",
        help="groups, cases or globs, such as read, shuffle or 'avro*'; scale runs only if named",
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    arguments = parser.parse_args()
    for pattern in arguments.only or ():
        if not any(matches(name, pattern) for name in CASES):
            parser.error(f"no case matches '{pattern}'; --help lists them")
    return arguments


def matches(name, pattern):
    group, case = name.split("/")
    if group == "scale" and not pattern.startswith("scale"):
        return False
    return any(fnmatch(form, pattern) for form in (name, group, case))


def describe(bench):
    def said(*command):
        return measure.run(*command).out.decode().splitlines()

    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    peers = [
        line
        for env, names in _PEERS.items()
        for line in said(bench.python(env), "-c", _LIST_VERSIONS, *names)
    ]
    return {
        "Hardware": f"{model[1] if model else platform.machine()}, "
        f"{len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB, Linux {platform.release()}",
        "tfr": f"{said(bench.command, '--version')[0]}, {said(bench.python(), '-V')[0]}",
        "Peers": ", ".join(peers + [said(tool, "--version")[0] for tool in ("gzip", "cp")]),
        "Data": f"{bench.scale:g}× the usual size, in the page cache"
        + (
            "; start-up and noise dominate, so the results judge nothing" if bench.scale < 1 else ""
        ),
    }


def rows_of(name, bench):
    try:
        yield from CASES[name](bench)
    except measure.Failed as failure:
        print(f"{name}: {failure}", file=sys.stderr)
        yield Row(name, result="failed")


def main():
    arguments, start, rows = parse_arguments(), time.monotonic(), []
    arguments.data.mkdir(parents=True, exist_ok=True)
    places = [path.absolute() for path in (arguments.tfr_env, arguments.envs, arguments.data)]
    seconds = {}  # That each case took.
    with Peers(*places[:2]) as peers:
        setting = describe(Bench(*places, arguments.scale, None, peers))
        print(*(f"- {name}: {text}" for name, text in setting.items()), "", HEADING, sep="\n")
        for name in CASES:
            if not any(matches(name, pattern) for pattern in arguments.only or ["*"]):
                continue
            began = time.monotonic()
            # Beside the data, since the usual temporary folder may be in memory.
            with tempfile.TemporaryDirectory(prefix="scratch-", dir=places[-1]) as scratch:
                for row in rows_of(name, Bench(*places, arguments.scale, Path(scratch), peers)):
                    print(row.markdown(), flush=True)
                    rows.append({"case": name, **row._asdict()})
            seconds[name] = round(time.monotonic() - began, 1)
    results = [row["result"] for row in rows]
    tally = [f"{results.count(result)} {result}" for result in dict.fromkeys(results) if result]
    print(f"\n{', '.join(tally) or 'No targets'}, in {time.monotonic() - start:.0f} s.")
    if arguments.json:
        report = {"setting": setting, "rows": rows, "seconds": seconds}
        arguments.json.write_text(json.dumps(report, indent=2) + "\n")
    return int("failed" in results)


if __name__ == "__main__":
    sys.exit(main())
