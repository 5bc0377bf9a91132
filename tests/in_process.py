"""Runs the command in the test's own process, on real file descriptors."""

import os
import sys
import tempfile
import threading
from contextlib import ExitStack, chdir, contextmanager, suppress
from subprocess import CompletedProcess
from unittest.mock import patch

_commands = {}


def run(arguments, stdin, cwd):
    from tfr_cli.cli import main

    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        with ExitStack() as stack:
            stack.enter_context(chdir(cwd or "."))
            source = stack.enter_context(_piped(stdin))
            stack.enter_context(_standard_stream("stdin", 0, source, "r"))
            stack.enter_context(_standard_stream("stdout", 1, out, "w"))
            stack.enter_context(_standard_stream("stderr", 2, err, "w"))
            stack.enter_context(patch.object(main.group, "get_command", _command))
            code = main.run(arguments)
        out.seek(0)
        err.seek(0)
        return CompletedProcess(arguments, code, out.read(), err.read())


def _command(context, name):
    """Made once, since making its flags takes a tenth of a small run."""
    from tfr_cli.cli.main import group
    from tfr_cli.options.table import OPTIONS

    key = name, len(OPTIONS)  # A test may add options.
    if key not in _commands:
        _commands[key] = type(group).get_command(group, context, name)
    return _commands[key]


@contextmanager
def _piped(data):
    if data is None:
        with open(os.devnull, "rb") as nothing:
            yield nothing
        return
    reading, writing = os.pipe()

    def feed():
        with suppress(BrokenPipeError), open(writing, "wb") as pipe:
            pipe.write(data)

    threading.Thread(target=feed, daemon=True).start()
    with open(reading, "rb") as pipe:
        yield pipe


@contextmanager
def _standard_stream(name, descriptor, file, mode):
    saved = os.dup(descriptor)
    os.dup2(file.fileno(), descriptor)
    try:
        with (
            open(descriptor, mode, encoding="utf-8", closefd=False) as stream,
            patch.object(sys, name, stream),
        ):
            yield
    finally:
        os.dup2(saved, descriptor)
        os.close(saved)
