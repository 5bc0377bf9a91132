"""Declares a command, and lays out its help."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import click

from tfr_cli.cli import options
from tfr_cli.errors import near_miss

# These shared options open the help, with the command's own. The rest follow by section.
_MOST_USED = ("limit", "where", "fields", "to", "decoder", "force")
_FIRST = "Most used"
_SECTIONS = (
    _FIRST,
    options.RECORDS,
    options.FIELDS,
    "Output",
    "Input",
    "Payloads",
    "CSV",
    "General",
)
_NEVER_SUGGESTED = ("--unsafe-pickle", "--force")  # Each can do harm if taken on trust.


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
    help="Show this message and exit.",
)


class Command(click.Command):
    """Its help opens with a sentence and examples, and has the options in sections."""

    examples: Sequence[str] = ()

    def get_help_option(self, ctx: click.Context) -> click.Option:
        return _HELP

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            flags = {flag for param in self.get_params(ctx) for flag in param.opts}
            meant = near_miss(error.option_name, sorted(flags))
            offered = [meant] if meant and meant not in _NEVER_SUGGESTED else None
            raise click.NoSuchOption(error.option_name, possibilities=offered, ctx=ctx) from None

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
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in _SECTIONS}
        for param in sorted(params, key=_rank):
            if row := param.get_help_record(ctx):
                text = row[1].replace("  [x>=0]", "").replace("  [x>=1]", "")
                sections[_section_of(param)].append((row[0], text))
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows, col_max=26)
        steps = [
            param.opts[-1]
            for param in params
            if getattr(param, "section", "") in (options.RECORDS, options.FIELDS)
            and param.name not in ("seed", "rejects")
        ]
        if len(steps) > 1:
            with formatter.section("Order of effect"):
                formatter.write_text(", ".join(steps))


def _section_of(option: click.Option) -> str:
    if {"--help", "--version"}.intersection(option.opts):
        return "General"
    return _FIRST if option.name in _MOST_USED else getattr(option, "section", _FIRST)


def _rank(option: click.Option) -> int:
    """The command's own options come first, after its output."""
    if option.name == "output":
        return -2
    return _MOST_USED.index(option.name) if option.name in _MOST_USED else -1


def declare(
    name: str, examples: Sequence[str], shared: Sequence[options.Options]
) -> Callable[[Callable[..., int]], Command]:
    """The function takes the Invocation and its own options, and returns the exit code."""

    def build(function: Callable[..., Any]) -> Command:
        command = click.command(name, cls=Command)(click.pass_obj(function))
        command.examples = examples
        command.params += [param for group in (*shared, options.general) for param in group()]
        return command

    return build
