"""Growth: small or ordinary inputs that could take far more memory or time than their size."""

import measure
from bench import HERE
from measure import expect
from table import MB, Row, duration, memory, verdict

_LIMIT = 400 * MB
_SCAN = """
import sys, pyarrow, tfr_cli
reader = pyarrow.RecordBatchReader.from_stream(tfr_cli.scan(sys.argv[1]))
rows = sum(batch.num_rows for batch in reader)
assert rows == int(sys.argv[2]), rows
"""
_UNFINISHED = """
import sys, pyarrow, pyarrow.dataset, tfr_cli
reader = pyarrow.RecordBatchReader.from_stream(tfr_cli.scan(sys.argv[1]))
assert pyarrow.dataset.Scanner.from_batches(reader).head(1).num_rows == 1
"""


def _made(bench, name):
    """An input of growth_inputs.py, and its number of records."""
    path = bench.scratch / name
    done = measure.run(bench.python(), HERE / "growth_inputs.py", path, bench.scale)
    return path, int(done.out)


def _peak(*command, code=0):
    """Under caps, so that a failure does not take the machine with it."""
    capped = 'ulimit -d 3000000; exec timeout 180 "$@"'
    return measure.peak("bash", "-c", capped, "-", *command, code=code)


def _refused(bench, work, path, cause):
    peak = _peak(bench.command, "validate", path, code=1)
    report = bench.run("validate", path, "--json", code=1).out.decode()
    expect(cause in report, True, f"the report on {path.name} tells of {cause}")
    return memory(work, peak, _LIMIT)


def expansion(bench):
    for name, work in {
        "zeros.parquet": "Parquet with a list of 10⁸ zeros",
        "nulls.arrow": "Arrow with a list of 2×10⁹ nulls",
    }.items():
        yield _refused(bench, f"`validate` of {work}", _made(bench, name)[0], "'expansion' limit")
    peak = _peak(bench.command, "validate", _made(bench, "dictionary.arrow")[0])
    yield memory("`validate` of Arrow with a dictionary that expands to 3 GB", peak, _LIMIT)


def sparse(bench):
    (path, records), output = _made(bench, "sparse.tfrecord"), bench.scratch / "sparse.parquet"
    peak = _peak(bench.command, "convert", path, "-o", output)
    counting = "import sys, pyarrow.parquet as p; print(p.read_metadata(sys.argv[1]).num_rows)"
    expect(int(measure.run(bench.python(), "-c", counting, output).out), records, "rows written")
    what = f"{records:,} Examples with 3 of 9,999 features"
    yield memory(f"{what} to Parquet", peak, _LIMIT)
    yield memory(f"`scan` of {what}", _peak(bench.python(), "-c", _SCAN, path, records), _LIMIT)


def stray_quote(bench):
    peak = _peak(bench.command, "count", _made(bench, "quote.csv")[0], code=1)
    yield memory("`count` of 100 MB of CSV with one stray quote", peak, _LIMIT)


def backtracking(bench):
    where = r'matches(t, r"^(\w+\s?)*$")'
    command = bench.command, "count", _made(bench, "backtrack.jsonl")[0], "--where", where
    work = "`matches` with a pattern that backtracks"
    yield memory(work, _peak(*command), _LIMIT)
    seconds, _, answer = measure.run(*command)
    expect(int(answer), 0, "records that match")
    cells = duration(seconds), "", "", "< 1 s", verdict(seconds < 1)
    yield Row(f"{work}, until its answer", *cells, (seconds,))


def many_keys(bench):
    path, keys = _made(bench, "keys.jsonl")
    for options in (), ("--json",):
        peak = _peak(bench.command, "count", path, "--by", "user", *options)
        yield memory(f"`{' '.join(['count --by', *options])}` with {keys:,} keys", peak, _LIMIT)
    parts = bench.folder("parts")
    options = "--ratio", "a=4,b=1", "--stratify", "user", "-o", parts / "p.tfrecord"
    peak = _peak(bench.command, "split", path, *options)
    bench.expect_records(parts, keys)
    yield memory(f"`split --stratify` with {keys:,} keys", peak, _LIMIT)
    peak = _peak(bench.python(), "-c", _UNFINISHED, path)
    yield memory("a program that exits with a `scan` unfinished", peak, _LIMIT)


CASES = [expansion, sparse, stray_quote, backtracking, many_keys]
