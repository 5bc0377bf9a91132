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
TURNED_OFF = os.environ.get("TFR_PURE", "0") not in ("", "0")


def _load_core() -> ModuleType | None:
    if TURNED_OFF:
        return None
    try:
        return import_module("tfr_cli.native._core")
    except ModuleNotFoundError:
        return None
    except ImportError as error:
        _warn_of_broken_core(f"does not load ({error})")
        return None


def _warn_of_broken_core(fault: str) -> None:
    import logging  # This happens during an import, before any job has a place for warnings.

    CORE_FAULTS.append(fault)
    if len(CORE_FAULTS) == 1:
        logging.getLogger("tfr_cli").warning(
            f"warning: the compiled core {fault}, so tfr may be a hundred times slower. "
            "Install tfr again."
        )


CORE_FAULTS: list[str] = []
CORE = _load_core()
TWINS: dict[str, Callable[..., Any]] = {}


def core_function(name: str) -> Any:
    """The core's function of this name, or None when the work must be done in Python."""
    function = getattr(CORE, name, None)
    if CORE and function is None:
        _warn_of_broken_core(f"lacks {name}")
    return function


def compiled(twin: _Twin) -> _Twin:
    """Use the core's function of the same name in place of `twin`, when there is a core."""
    TWINS[twin.__name__] = twin
    function: _Twin = core_function(twin.__name__) or twin
    return function


def fast_path(declaration: _Twin) -> _Twin:
    """As `compiled`, for a function with no twin: its Python body gives the work up to the rows."""
    function: _Twin = core_function(declaration.__name__) or declaration
    return function
