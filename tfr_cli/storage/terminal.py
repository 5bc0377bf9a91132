"""Telling a terminal from a file, and making a Windows console behave as one."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_UTF_8 = 65001
_OBEYS_ESCAPES = 0x0001 | 0x0004  # ENABLE_PROCESSED_OUTPUT, ENABLE_VIRTUAL_TERMINAL_PROCESSING.
_originals: dict[int, int] = {}  # What each descriptor was before a pager took its place.


def is_terminal(descriptor: int) -> bool:
    """To Windows, NUL is a tty as well. What goes to a pager still ends on its terminal."""
    descriptor = _originals.get(descriptor, descriptor)
    return os.isatty(descriptor) and (os.name != "nt" or _console_mode(descriptor) is not None)


@contextmanager
def redirected_stdout(pager: int) -> Iterator[None]:
    _originals[1] = os.dup(1)
    try:
        os.dup2(pager, 1)
        yield
    finally:
        os.dup2(_originals[1], 1)
        os.close(_originals.pop(1))


def prepared_console() -> ExitStack:
    """Until this closes, a Windows console shows UTF-8 and obeys the codes for colour."""
    undo = ExitStack()
    if sys.platform == "win32":
        for descriptor in filter(is_terminal, (1, 2)):
            import ctypes
            import msvcrt

            kernel, mode = ctypes.windll.kernel32, _console_mode(descriptor) or 0
            handle = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
            undo.callback(kernel.SetConsoleOutputCP, kernel.GetConsoleOutputCP())
            undo.callback(kernel.SetConsoleMode, handle, mode)
            kernel.SetConsoleOutputCP(_UTF_8)
            kernel.SetConsoleMode(handle, mode | _OBEYS_ESCAPES)
    return undo


def _console_mode(descriptor: int) -> int | None:
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor)), ctypes.c_ulong()
        if ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode)):
            return mode.value
    return None
