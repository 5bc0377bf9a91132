"""Read, check and convert TFRecord and Avro files, without TensorFlow.

The names in `__all__` are the whole public API. They load on first use, since the command
imports this package too, and must start at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tfr_cli.api import count, read, validate, write
    from tfr_cli.decoders.base import Decoder, DecoderOptions, Encoder
    from tfr_cli.errors import DataError, LimitError, StorageError, TfrError, UsageError

__version__ = "0.1.0"
__all__ = [
    "DataError",
    "Decoder",
    "DecoderOptions",
    "Encoder",
    "LimitError",
    "StorageError",
    "TfrError",
    "UsageError",
    "count",
    "read",
    "validate",
    "write",
]

if not TYPE_CHECKING:  # A type checker would take any name for granted.

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'tfr_cli' has no attribute '{name}'")
        home = "api" if name.islower() else "errors" if "Error" in name else "decoders.base"
        return getattr(import_module(f"tfr_cli.{home}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
