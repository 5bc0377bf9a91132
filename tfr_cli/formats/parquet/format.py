"""Parquet, which needs the `parquet` extra."""

from tfr_cli.formats.arrow.extra import require_pyarrow

require_pyarrow("Parquet")

from tfr_cli.formats.parquet.reader import ParquetReader  # noqa: E402
from tfr_cli.formats.parquet.writer import ParquetWriter  # noqa: E402

READER, WRITER = ParquetReader, ParquetWriter
