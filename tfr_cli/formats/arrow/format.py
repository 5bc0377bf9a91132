"""Arrow IPC, which needs the `parquet` extra."""

from tfr_cli.formats.arrow.extra import require_pyarrow

require_pyarrow("Arrow")

from tfr_cli.formats.arrow.reader import ArrowReader  # noqa: E402
from tfr_cli.formats.arrow.writer import ArrowWriter  # noqa: E402

READER, WRITER = ArrowReader, ArrowWriter
