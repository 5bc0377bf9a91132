"""Writing Arrow IPC: a file, or a stream where it is to be read as it comes."""

from __future__ import annotations

import pyarrow as pa

from tfr_cli.formats.arrow.arrow_types import Arrow
from tfr_cli.formats.arrow.groups import GroupedFile, HeldOutput
from tfr_cli.formats.arrow.table_writer import TableWriter, checked_codec
from tfr_cli.formats.base import FileWriter, WriteOptions
from tfr_cli.storage.base import Sink

_RECORD_BATCH_BYTES = 4 << 20


class ArrowWriter(TableWriter):
    def __init__(self, options: WriteOptions) -> None:
        self._codec = checked_codec(options, ("none", "lz4", "zstd"))
        super().__init__(options)

    def can_store(self, type_: Arrow) -> bool:
        """A file has one dictionary for all its batches, which could not be known in time."""
        inner = (type_.field(i).type for i in range(type_.num_fields))
        return not pa.types.is_dictionary(type_) and all(map(self.can_store, inner))

    def open(self, sink: Sink) -> FileWriter:
        codec = None if self._codec == "none" else pa.Codec(self._codec, self.options.level)
        return _ArrowFile(sink, self.arrow_schema, codec, self.options.as_stream)


class _ArrowFile(GroupedFile):
    def __init__(self, sink: Sink, schema: Arrow, codec: Arrow, as_stream: bool) -> None:
        super().__init__(sink, schema, _RECORD_BATCH_BYTES)
        self._out = HeldOutput()
        new = pa.ipc.new_stream if as_stream else pa.ipc.new_file
        self._writer = new(self._out, schema, options=pa.ipc.IpcWriteOptions(compression=codec))

    def write_group(self, table: Arrow, is_huge: bool) -> None:
        # A slice is written with what lies beside it in memory, as far as its padding reaches.
        arrays = [pa.concat_arrays(column.chunks) for column in table.columns]
        with self._out.passed_to(self.sink):
            self._writer.write_batch(pa.RecordBatch.from_arrays(arrays, schema=self.schema))

    def write_end(self) -> None:
        with self._out.passed_to(self.sink):
            self._writer.close()
