"""The Python API, which `tfr_cli` itself offers."""

from tfr_cli.api.functions import count, read, validate, write

__all__ = ["count", "read", "validate", "write"]
