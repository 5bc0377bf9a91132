"""Parquet, which needs the `parquet` extra."""

from importlib.util import find_spec

from tfr_cli.errors import UsageError

if not find_spec("pyarrow"):
    raise UsageError(
        "Parquet needs pyarrow, which is not installed",
        "Install tfr's `parquet` extra: pip install 'PATH[parquet]', or "
        "pip install 'tfr-cli[parquet] @ git+URL'.",
    )

from tfr_cli.formats.parquet.reader import ParquetReader
from tfr_cli.formats.parquet.writer import ParquetWriter

READER, WRITER = ParquetReader, ParquetWriter
