"""Read, check and convert TFRecord and Avro files, without TensorFlow.

The names in `__all__`, and `spark.register`, are the whole public API. They load on first use,
since the command imports this package too, and must start at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tfr_cli.api.functions import count, drift, read, validate, write
    from tfr_cli.api.records import Records
    from tfr_cli.api.scan import scan
    from tfr_cli.decoders.base import Decoder, DecoderOptions, Encoder
    from tfr_cli.errors import DataError, LimitError, StorageError, TfrError, UsageError

__version__ = "0.3.0"
__all__ = [
    "DataError",
    "Decoder",
    "DecoderOptions",
    "Encoder",
    "LimitError",
    "Records",
    "StorageError",
    "TfrError",
    "UsageError",
    "count",
    "drift",
    "read",
    "scan",
    "validate",
    "write",
]
_HOMES = {
    "api.functions": ("count", "drift", "read", "validate", "write"),
    "api.records": ("Records",),
    "api.scan": ("scan",),
    "decoders.base": ("Decoder", "DecoderOptions", "Encoder"),
    "errors": ("DataError", "LimitError", "StorageError", "TfrError", "UsageError"),
}

if not TYPE_CHECKING:  # A type checker would take any name for granted.

    def __getattr__(name: str) -> Any:
        if name == "spark":
            return import_module("tfr_cli.spark")
        if name not in __all__:
            raise AttributeError(f"module 'tfr_cli' has no attribute '{name}'")
        home = next(module for module, names in _HOMES.items() if name in names)
        return getattr(import_module(f"tfr_cli.{home}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
