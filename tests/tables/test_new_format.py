"""A new format is one module and one entry in FORMATS. This module is such a format.

Its files are a signature, then a line for each record: the hexadecimal digits of its JSON.
"""

import json

import pytest

import tfr_cli
from tests.support import example, tfr, write_records
from tfr_cli.formats import FORMATS, Format
from tfr_cli.formats.base import FileWriter, Reader, Writer
from tfr_cli.formats.batch import LineBatch, Places, RowBatch, map_batches
from tfr_cli.model.values import jsonable
from tfr_cli.storage.streams import read_exactly

SIGNATURE = b"hexadecimal records\n"


class READER(Reader):
    def batches(self, span):
        data = bytes(read_exactly(self.source.stream, 1 << 20))
        rows = [json.loads(bytes.fromhex(line.decode())) for line in data.splitlines()[1:]]
        self.position, self.next_record = len(data), len(rows)
        yield RowBatch(rows, Places(self.source.input.path, 0), len(data))


class WRITER(Writer):
    def encode(self, batch):
        def lines(decoded):
            texts = [json.dumps(jsonable(row)).encode().hex() + "\n" for row in decoded.rows]
            yield LineBatch.of([text.encode() for text in texts], decoded.places)

        return map_batches(lines, batch.decode())

    def open(self, sink):
        sink.write(SIGNATURE)
        return FileWriter(sink)


ENTRY = Format("hex", "Hex", __name__, (".hex",), signature=lambda head: head[:8] == SIGNATURE[:8])
ROWS = [{"label": [number], "name": [f"n{number}"]} for number in range(4)]


@pytest.fixture
def made(tmp_path, monkeypatch):
    monkeypatch.setitem(FORMATS, ENTRY.name, ENTRY)
    source = write_records(tmp_path / "in.tfrecord", map(example, ROWS))
    tfr("convert", source, "-o", tmp_path / "made.hex")
    assert (tmp_path / "made.hex").read_bytes().startswith(SIGNATURE)
    return (tmp_path / "made.hex").rename(tmp_path / "unnamed")


def test_every_command_reads_it(made, tmp_path):
    assert tfr("cat", made).rows == list(tfr_cli.read(made)) == ROWS
    assert tfr("cat", made, "--fields", "label", "--unwrap").rows[3] == {"label": 3}
    assert tfr("count", made).out.split()[0] == "4"
    assert tfr("validate", made, "--json").json["ok"]
    assert tfr("schema", made, "--json").json["features"]["label"]["type"] == "int64"
    assert tfr("stats", made, "--json").json["records"] == 4
    tfr("diff", made, tmp_path / "in.tfrecord")


@pytest.mark.parametrize("suffix", ["tfrecord", "avro", "csv", "hex.gz"])
def test_it_converts_both_ways(made, tmp_path, suffix):
    tfr("convert", made, "-o", tmp_path / f"out.{suffix}")
    tfr("split", tmp_path / f"out.{suffix}", "--shards", 2, "-o", tmp_path / "back" / "part.hex")
    assert tfr("cat", tmp_path / "back").rows == ROWS
