"""Shows stdout through a pager, as git does."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tfr_cli.storage.terminal import redirected_stdout

# less then ends at once if all fits on the screen, shows colours, and leaves the text there.
_DEFAULTS = {"LESS": "FRX", "LV": "-c"}


def pager_command() -> str | None:
    command = os.environ.get("TFR_PAGER", os.environ.get("PAGER", "less")).strip()
    if command in ("", "cat") or os.environ.get("TERM") == "dumb":
        return None
    program = command.split()[0]
    is_plain_name = re.fullmatch(r"[\w./-]+", program)  # Anything else is for the shell to judge.
    return None if is_plain_name and not shutil.which(program) else command


@contextmanager
def paged(command: str) -> Iterator[None]:
    """When the reader quits, the next write raises BrokenPipeError."""
    pager = subprocess.Popen(command, shell=True, stdin=subprocess.PIPE, env=_DEFAULTS | os.environ)
    assert pager.stdin
    try:
        with pager.stdin, redirected_stdout(pager.stdin.fileno()):
            yield
    finally:
        while pager.returncode is None:
            with suppress(KeyboardInterrupt):  # Ctrl-C is the pager's, and does not end it.
                pager.wait()
