"""Telling a terminal from a file, and making a Windows console behave as one."""

import os
import sys
from contextlib import ExitStack

_UTF_8 = 65001
_OBEYS_ESCAPES = 0x0001 | 0x0004  # ENABLE_PROCESSED_OUTPUT, ENABLE_VIRTUAL_TERMINAL_PROCESSING.


def is_terminal(descriptor: int) -> bool:
    """To Windows, NUL is a tty as well."""
    return os.isatty(descriptor) and (os.name != "nt" or _console_mode(descriptor) is not None)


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
