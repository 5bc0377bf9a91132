from __future__ import annotations

import os
import sys
import threading
from contextlib import closing, suppress
from typing import TYPE_CHECKING

import click

from tfr_cli.cli import exits
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.cli.options import Flag
from tfr_cli.errors import Notices, require_extra

if TYPE_CHECKING:
    from tfr_cli.viewer.choice import CommandLine

_OF_A_CONTRACT = ("schema", "environment")


@declare(
    "view",
    examples=["tfr view data/", "tfr view data/ --schema contract.json --port 8080 --no-open"],
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="Listen on this port.  [default: a free one]",
)
@click.option("--no-open", is_flag=True, help="Print the address, and open no browser.")
def command(run: Invocation, port: int, no_open: bool) -> int:
    """Look through the records in a browser: tables, images, episodes.

    It prints an address on this machine, opens it, and serves it until Ctrl-C.
    """
    require_extra("view", "starlette", "tfr view", "Starlette")
    require_extra("view", "uvicorn", "tfr view", "uvicorn")
    from tfr_cli.plan.opening import for_a_look
    from tfr_cli.source.suggestions import suggest_decoder
    from tfr_cli.viewer.server import Server
    from tfr_cli.viewer.session import Session

    notes: list[str] = []

    def tell(level: str, text: str) -> None:
        notes.append(text)  # For the page too, since the browser will hide the terminal.
        (terminal.warn if level == "warning" else terminal.note)(text)

    split, terminal, run.notices = run.settings.split, run.notices, Notices(tell)
    run.notices.lacking = terminal.lacking
    run.settings = for_a_look(run.settings, prints_records=True)
    with closing(Server(port)) as server, run.dataset(None) as dataset:
        suggest_decoder(dataset)
        settings = run.settings.replace(split=split)
        with closing(Session(dataset, settings, _command_line(run), notes)) as session:
            session.check_plan()
            run.check_strict()
            run.say([server.url])
            terminal.note("serving until Ctrl-C")
            if not no_open and _has_a_screen():
                import webbrowser

                address = server.url_to_open
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            with suppress(KeyboardInterrupt):  # It is how this command ends.
                server.run(session)
    return exits.CLEAN


def _has_a_screen() -> bool:
    """Without one, Python would start a text browser in this terminal, where the page is blank."""
    return sys.platform != "linux" or any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


def _command_line(run: Invocation) -> CommandLine:
    """The options as they were typed."""
    from tfr_cli.viewer.choice import CommandLine

    context = click.get_current_context()
    typed, _, _ = context.command.make_parser(context).parse_args(list(context.meta["tfr.words"]))
    options: list[str] = []
    contract: list[str] = []
    for flag in context.command.params:
        if not isinstance(flag, Flag) or not (flag.row.purpose or flag.name == "files_from"):
            continue
        words = contract if flag.name in _OF_A_CONTRACT else options
        given = typed.get(str(flag.name))
        for value in given if isinstance(given, list) else [given]:
            if value is True:
                words.append(flag.row.flag)
            elif isinstance(value, str):
                words += [flag.row.flag, value]
    return CommandLine(run.inputs or ["-"] * (not run.files_from), options, contract)
