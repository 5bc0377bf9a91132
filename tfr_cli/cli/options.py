"""The flags of a command, made from the table of options."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import click

from tfr_cli.options.table import For, Option
from tfr_cli.options.values import FEATURE as _FEATURE
from tfr_cli.options.values import PATH as _PATH
from tfr_cli.options.values import SWITCH, Kind

FIRST, RECORDS, FIELDS = "Most used", "Choosing records", "Changing fields"
# The headings of the help, in order. A command's own options are among the most used.
SECTIONS = {
    FIRST: For(0),
    RECORDS: For.CHOOSING | For.SKIPPING_DAMAGE | For.REJECTS,
    FIELDS: For.FIELDS,
    "Output": For.FORMAT | For.FOLDER | For.COMPRESSING | For.REPLACING | For.OUTPUT_TYPE,
    "Input": For.READING | For.SCHEMA | For.SCHEMA_PATH | For.WATCHING,
    "Payloads": For.DECODING,
    "CSV": For.CSV,
    "General": For.RUNNING,
}


class ParsedValue(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """A kind of value, as click takes it."""

    def __init__(self, kind: Kind) -> None:
        self.name, self.choices, self._kind = kind.name, kind.choices, kind

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._kind.from_text(value) if isinstance(value, str) else value
        except (ValueError, OverflowError) as error:
            self.fail(str(error), param, ctx)


PATH, FEATURE = ParsedValue(_PATH), ParsedValue(_FEATURE)


def _remember(context: click.Context, option: click.Parameter, value: Any) -> None:
    """Shared options reach a command through its Invocation, and not as arguments."""
    if value is None or value is False or value == ():
        return
    if isinstance(option, Flag) and option.row.purpose:
        context.obj.given[option.name] = value
    else:
        setattr(context.obj, str(option.name), value)


class Flag(click.Option):
    """A row of the table, as click takes it."""

    def __init__(self, row: Option) -> None:
        value: dict[str, Any] = {"type": ParsedValue(row.kind), "metavar": row.usage.split()[-1]}
        super().__init__(
            [*row.flags, row.keyword],
            help=row.help,
            multiple=row.kind.is_repeatable,
            expose_value=False,
            callback=_remember,
            **({"is_flag": True} if row.kind is SWITCH else value),
        )
        self.row = row
        titles = (title for title, purposes in SECTIONS.items() if row.purpose & purposes)
        self.section = row.section or next(titles, FIRST)


def _of_the_run(usage: str, kind: Kind, help: str, section: str = "General") -> Flag:
    """An option that changes no job, and so is no row of the table."""
    return Flag(Option(usage, kind, For(0), help, section=section))


def general() -> Sequence[click.Parameter]:
    return [
        _of_the_run("-q --quiet", SWITCH, "Print no notes, warnings or progress."),
        _of_the_run("--no-color", SWITCH, "Print without colours."),
        _of_the_run("--debug", SWITCH, "Show the traceback of an error."),
    ]


def inputs() -> Sequence[click.Parameter]:
    how: dict[str, Any] = {"metavar": "[INPUT]...", "expose_value": False, "callback": _remember}
    return [
        click.Argument(["inputs"], nargs=-1, type=PATH, **how),
        _of_the_run(
            "--files-from LIST", _PATH, "Also read the paths on the lines of LIST.", "Input"
        ),
    ]


def output(help: str, required: bool = True) -> Callable[[Any], Any]:
    return click.option("-o", "--output", type=PATH, metavar="OUT", required=required, help=help)


def as_json(help: str = "Print the result as JSON.") -> Callable[[Any], Any]:
    return click.option("--json", "as_json", is_flag=True, help=help)
