"""The per-record loops. Each is written in Python here, and again in C++ beside it.

They are pure functions over buffers, with no I/O and no policy. The Python twin states the
contract and runs when the core was not built, or when TFR_PURE=1.
"""

import os
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any, TypeVar

Buffer = bytes | bytearray | memoryview
_Twin = TypeVar("_Twin", bound=Callable[..., Any])


def _load_core() -> ModuleType | None:
    if os.environ.get("TFR_PURE", "0") not in ("", "0"):
        return None
    try:
        return import_module("tfr_cli.native._core")
    except ImportError:
        return None


CORE = _load_core()
TWINS: dict[str, Callable[..., Any]] = {}


def compiled(twin: _Twin) -> _Twin:
    """Use the core's function of the same name in place of `twin`, when there is a core."""
    TWINS[twin.__name__] = twin
    return getattr(CORE, twin.__name__, twin)
