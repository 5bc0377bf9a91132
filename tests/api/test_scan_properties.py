"""For any table, a scan is what `convert` writes, and its arrays are those that the rows give."""

import os
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import rows_only, tfr
from tests.tables.random_tables import write_table
from tfr_cli import scan

SEEDS = range(int(os.environ.get("TFR_SEEDS", "2")))


def spelled(arrays):
    """As text, in which NaN equals itself."""
    if isinstance(arrays, dict):
        return {name: spelled(field) for name, field in arrays.items()}
    if isinstance(arrays, tuple):
        return list(map(spelled, arrays))
    return arrays.dtype, arrays.shape, repr(arrays.tolist())


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("source", ["tfrecord", "avro", "parquet", "csv", "jsonl"])
def test_any_table(here, source, seed):
    data, _ = write_table(Random(f"{source} {seed}"), here, source)
    tfr("convert", data, "--from", source, "--unwrap", "-o", "_out.parquet")
    found, wanted = (
        pa.table(scan(data, from_=source, unwrap=True)),
        pq.ParquetFile("_out.parquet").read(),
    )
    found.validate(full=True)
    assert found.schema == wanted.schema
    assert found == wanted or repr(found.to_pylist()) == repr(wanted.to_pylist())
    arrays = list(map(spelled, scan(data, from_=source).numpy(7)))
    with rows_only():
        assert list(map(spelled, scan(data, from_=source).numpy(7))) == arrays
