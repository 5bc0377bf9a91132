"""The `tfr` program: finds the command, runs it, and turns how it ended into an exit code."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from tfr_cli import __version__
from tfr_cli.cli import exits, options
from tfr_cli.cli.command import Command
from tfr_cli.cli.invocation import Invocation
from tfr_cli.errors import TfrError
from tfr_cli.native import CORE
from tfr_cli.native.allocator import reuse_freed_buffers
from tfr_cli.redaction import redacted
from tfr_cli.storage.terminal import prepared_console

COMMANDS = (
    "cat",
    "count",
    "validate",
    "convert",
    "split",
    "merge",
    "schema",
    "stats",
    "view",
    "sql",
    "repair",
    "index",
    "diff",
    "drift",
    "compat",
    "manifest",
    "completion",
)
_UNLISTED = {"help": "help", "__features": "feature_names"}  # With their modules.


class _LazyGroup(Command, click.Group):
    """Imports only the command that is run."""

    examples = ("tfr validate data/*.tfrecord.gz", "tfr cat data/ | jq '.label[0]'")

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in (*COMMANDS, *_UNLISTED):
            from tfr_cli.cli.guesses import no_such_command

            raise no_such_command(cmd_name, COMMANDS)
        found = import_module(f"tfr_cli.cli.{_UNLISTED.get(cmd_name, cmd_name)}").command
        command: click.Command = found if cmd_name in _UNLISTED else found()
        return command

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            helps = ((name, self.get_command(ctx, name).help or "") for name in COMMANDS)
            formatter.write_dl([(name, help.partition("\n")[0]) for name, help in helps])
        super().format_options(ctx, formatter)


def _show_version(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        context.obj.say([f"tfr {__version__} ({'native' if CORE else 'pure'})"])
        context.exit()


group = _LazyGroup(
    "tfr",
    help="Read, check and convert TFRecord and Avro files, without TensorFlow.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    params=[
        click.Option(
            ["--version"],
            is_flag=True,
            is_eager=True,
            expose_value=False,
            callback=_show_version,
            help="Show the version, and whether the compiled core is in use.",
        ),
        *options.general(),
    ],
)


def run(arguments: Sequence[str]) -> int:
    """click's own `main` is passed by: it makes exit 1 of a closed pipe and of an interrupt."""
    invocation = Invocation()
    try:
        with group.make_context("tfr", list(arguments), obj=invocation) as context:
            return int(group.invoke(context))
    except click.exceptions.Exit as done:
        return done.exit_code
    except BrokenPipeError:
        return exits.CLEAN
    except KeyboardInterrupt as interrupt:  # A Transaction adds what has become of the output.
        invocation.tell("error", ": ".join(["interrupted", *interrupt.args[:1]]))
        for hint in interrupt.args[1:]:
            invocation.tell("hint", hint)
        return exits.INTERRUPTED
    except Exception as error:
        if invocation.debug:
            import traceback

            sys.stderr.write(redacted(traceback.format_exc()))
        return _explain(error, invocation)


def _explain(error: Exception, invocation: Invocation) -> int:
    code = exits.NO_VERDICT
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        error.show()
        return exits.USAGE
    if isinstance(error, TfrError):
        from tfr_cli.cli.guesses import hint_for

        message, code = str(error), exits.for_error(error)
        hint = hint_for(error.problem, invocation)
    elif isinstance(error, click.UsageError):
        name = error.ctx.command_path if error.ctx else "tfr"
        message, hint, code = error.format_message(), f"See `{name} --help`.", exits.USAGE
    elif isinstance(error, MemoryError):
        message = "out of memory"
        hint = invocation.notices.fitted("Allow the process more, or lower --jobs or --memory.")
    elif isinstance(error, OSError):
        message, hint = str(error), "Run it again with --debug to see where."
    else:
        message = f"a fault in tfr itself: {type(error).__name__}: {error}"
        hint = "Run it again with --debug, and report what that prints."
    invocation.tell("error", message)
    for line in getattr(error, "__notes__", ()):  # Such as an expression, with a place marked.
        invocation.tell("", line)
    if hint:
        invocation.tell("hint", hint)
    return code


def _interrupt(*_: object) -> NoReturn:
    raise KeyboardInterrupt  # So that outputs and temporary files are cleaned up.


def main() -> int:
    for descriptor, stream in enumerate((sys.stdin, sys.stdout, sys.stderr)):
        if stream is None:  # Closed. Its number must not go to a file, and using it must fail.
            os.open(os.devnull, os.O_RDONLY if descriptor else os.O_WRONLY)
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), _interrupt)
    reuse_freed_buffers()
    if sys.platform == "linux":  # Arrow then shares those buffers, and keeps no heap of its own.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # tfr multiplies no matrices, and starting the threads for it doubles the time to import numpy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with prepared_console():
        return run(sys.argv[1:])
