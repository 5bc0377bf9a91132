"""Row groups are encoded apart and joined, and are measured before they are read."""

import io
from decimal import Decimal
from random import Random
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfr_cli
from tests.support import needs_core, tfr
from tfr_cli.formats.parquet import writer as parquet_writer
from tfr_cli.formats.parquet.pages import longest_text, read_page_header
from tfr_cli.formats.parquet.reader import ParquetReader
from tfr_cli.native.arrow.dictionaries import longest_entry


def mixed_table(count):
    random = Random(count)
    rows = [
        {
            "id": number,
            "word": random.choice([None, "a", "bb", "é" * 70]),
            "blob": random.randbytes(9000 if number == 150 else 20),  # One group is huge.
            "price": Decimal(random.randrange(999)) / 10,
            "nested": {"x": random.random(), "tags": ["t"] * random.randrange(3)},
            **{f"flag_{n}": random.random() < 0.5 for n in range(12)},
        }
        for number in range(count)
    ]
    return pa.Table.from_pylist(rows, metadata={"origin": "test"})


@pytest.fixture
def converted(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet_writer, "_ROW_GROUP_BYTES", 3000)

    def convert(table, jobs):
        pq.write_table(table, tmp_path / "in.parquet")
        tfr("convert", tmp_path / "in.parquet", "-j", jobs, "-f", "-o", tmp_path / "out.parquet")
        return tmp_path / "out.parquet"

    return convert


@pytest.mark.parametrize(("count", "groups"), [(5, 1), (25, 2), (400, 16)])
def test_joined_groups_are_the_file_that_one_writer_makes(converted, count, groups):
    table = mixed_table(count)
    with mock.patch.object(pq, "ParquetWriter", wraps=pq.ParquetWriter) as opened:
        ours = converted(table, jobs=3).read_bytes()
    assert converted(table, jobs=1).read_bytes() == ours
    file, theirs = pq.ParquetFile(io.BytesIO(ours)), io.BytesIO()
    assert file.num_row_groups >= groups
    assert file.read().to_pylist() == table.to_pylist()
    first = next(call for call in opened.call_args_list if call.kwargs.get("store_schema"))
    with pq.ParquetWriter(theirs, first.args[1], **first.kwargs) as writer:
        for index in range(file.num_row_groups):
            writer.write_table(file.read_row_group(index).cast(first.args[1]))
    assert theirs.getvalue() == ours


def test_other_readers_take_joined_groups(converted):
    duckdb, polars = pytest.importorskip("duckdb"), pytest.importorskip("polars")
    table = mixed_table(400)
    path = converted(table, jobs=2)
    assert polars.read_parquet(path).to_dicts() == table.to_pylist()
    offline = duckdb.connect(config={"autoinstall_known_extensions": False})
    query = "select id, blob from read_parquet(?) where id >= 390 order by id"
    expected = [(row["id"], row["blob"]) for row in table[390:].to_pylist()]
    assert offline.execute(query, [str(path)]).fetchall() == expected


@needs_core
@pytest.mark.parametrize("codec", ["none", "snappy", "zstd", "gzip", "lz4", "brotli"])
def test_a_dictionary_tells_its_longest_value_with_no_row_read(tmp_path, codec):
    path, texts = tmp_path / "in.parquet", [None] * 50 + ["a", "b" * 777, ""] * 50
    pq.write_table(pa.table({"text": texts, "n": range(200)}), path, compression=codec)
    with path.open("rb") as file:
        assert longest_text(file, pq.read_metadata(path).row_group(0).column(0)) == 777
    with mock.patch.object(ParquetReader, "_longest_by_reading", side_effect=AssertionError):
        assert [row["text"] for row in tfr_cli.read(path)] == texts


@pytest.mark.parametrize("page", [b"\1", b"\2\0\0\0a", b"\xff\xff\xff\xff", b"\0\0\0\0a"])
def test_a_dictionary_that_is_cut_short_tells_nothing(page):
    assert longest_entry(page) is None


def test_long_values_get_pages_of_a_moderate_size(tmp_path):
    blobs, path = [Random(n).randbytes(100_000) for n in range(40)], tmp_path / "out.parquet"
    tfr_cli.write([{"blob": blob} for blob in blobs], path)
    chunk = pq.read_metadata(path).row_group(0).column(0)
    with path.open("rb") as file:
        assert read_page_header(file, chunk.data_page_offset, path.stat().st_size).size < 2_500_000
    assert pq.read_table(path)["blob"].to_pylist() == blobs
