"""The `parquet` extra, which is pyarrow."""

from tfr_cli.errors import require_extra


def require_pyarrow(title: str) -> None:
    require_extra("parquet", "pyarrow", title, "pyarrow")
