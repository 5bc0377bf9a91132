"""The `parquet` extra, which is pyarrow."""

from importlib.util import find_spec

from tfr_cli.errors import UsageError


def require_pyarrow(title: str) -> None:
    if not find_spec("pyarrow"):
        raise UsageError(
            f"{title} needs pyarrow, which is not installed",
            "Install tfr's `parquet` extra: pip install 'PATH[parquet]', or "
            "pip install 'tfr-cli[parquet] @ git+URL'.",
        )
