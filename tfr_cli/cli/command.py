"""Declares a command, and lays out its help."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from copy import copy
from typing import Any

import click

from tfr_cli.cli import options
from tfr_cli.errors import UsageError
from tfr_cli.options.table import JOBS, For, Option, flags_lacking, options_of

# These shared options open the help, with the command's own. The rest follow by section.
_MOST_USED = ("limit", "where", "fields", "to", "decoder", "force")
_ORDERED = For.DECODING | For.CHOOSING | For.SPLITTING | For.FIELDS


def _show_help(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
        click.echo(context.get_help(), color=context.color)
        context.exit()


# click's own looks for a translation of its sentence, on every run.
_HELP = click.Option(
    ["-h", "--help"],
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_help,
    help="Show this help.",
)


class Command(click.Command):
    """Its help opens with a sentence and examples, and has the options in sections."""

    examples: Sequence[str] = ()

    def get_help_option(self, ctx: click.Context) -> click.Option:
        return _HELP

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["tfr.words"] = list(args)  # As they were typed.
        flags = {flag for param in self.get_params(ctx) for flag in param.opts}
        try:
            self._refuse_repeats(ctx, args)
            rest = super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            from tfr_cli.cli.guesses import no_such_option

            raise no_such_option(error.option_name, ctx, flags) from None
        except click.MissingParameter as error:
            if not error.param or error.param.name != "output":
                raise
            from tfr_cli.cli.guesses import no_output

            raise no_output(ctx.command_path, ctx.obj.inputs) from None
        if ctx.obj and self.name in JOBS:
            ctx.obj.notices.lacking = flags_lacking(self.name) - flags
            ctx.obj.could_take_output = "--output" in flags and ctx.params["output"] is None
        return rest

    def _refuse_repeats(self, ctx: click.Context, args: list[str]) -> None:
        """click would keep the last value of an option that takes one, and drop the others."""
        words = Counter(word.partition("=")[0] if word[1:2] == "-" else word[:2] for word in args)
        single = [p for p in self.params if isinstance(p, click.Option) and not p.multiple]
        suspects = [p for p in single if not p.is_flag and sum(words[flag] for flag in p.opts) > 1]
        if suspects and not ctx.resilient_parsing:
            given = self.make_parser(ctx).parse_args(list(args))[2]
            if twice := next((param for param in suspects if given.count(param) > 1), None):
                message = f"{twice.opts[-1]} takes one value, and is given more than once"
                raise UsageError(message, "Give it once.")

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        summary, _, details = (self.help or "").partition("\n\n")
        formatter.write_text(summary)
        with formatter.section("Examples"):
            for example in self.examples:
                formatter.write(f"  {example}\n")
        formatter.write_paragraph()
        self.format_usage(ctx, formatter)
        if details:
            from inspect import cleandoc

            formatter.write_paragraph()
            formatter.write_text(cleandoc("\n" + details))
        self.format_options(ctx, formatter)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        params = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in options.SECTIONS}
        for param in sorted(params, key=_rank):
            if row := param.get_help_record(ctx):
                sections[_section_of(param)].append(row)
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows, col_max=26)
        taken = (param.row for param in params if isinstance(param, options.Flag))
        steps = [row.flag for row in taken if row.step and row.purpose & _ORDERED]
        if len(steps) > 1:
            with formatter.section("Options take effect in this order"):
                formatter.write_text(", ".join(steps))


def _section_of(option: click.Option) -> str:
    if {"--help", "--version"}.intersection(option.opts):
        return "General"
    return options.FIRST if option.name in _MOST_USED else getattr(option, "section", options.FIRST)


def _rank(option: click.Option) -> int:
    """The command's own options come first, after its output."""
    if option.name == "output":
        return -2
    return _MOST_USED.index(option.name) if option.name in _MOST_USED else -1


def declare(
    name: str, examples: Sequence[str], more_formats: Sequence[str] = ()
) -> Callable[[Callable[..., int]], Callable[[], Command]]:
    """Gives the function that makes the command, with the flags of its job in the table.

    The decorated function takes the Invocation and its own options, and returns the exit code.
    """

    def decorate(function: Callable[..., Any]) -> Callable[[], Command]:
        own = click.command(name, cls=Command)(click.pass_obj(function))

        def make() -> Command:
            command = copy(own)
            command.examples, command.params = examples, list(own.params)
            # A command whose arguments are paths names its inputs itself.
            arguments = (p for p in own.params if isinstance(p, click.Argument))
            if name in JOBS and not any(p.type is options.PATH for p in arguments):
                command.params += options.inputs()
            rows = options_of(name) if name in JOBS else []
            command.params += (options.Flag(_with_views(row, more_formats)) for row in rows)
            command.params += options.general()
            return command

        return make

    return decorate


def _with_views(row: Option, views: Sequence[str]) -> Option:
    if not views or row.keyword != "to":
        return row
    names = [*row.kind.choices, *views]
    return row._replace(kind=row.kind._replace(choices=names), help=f"Write as {', '.join(names)}.")
