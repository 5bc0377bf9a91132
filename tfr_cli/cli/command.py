"""Declares a command, and lays out its help."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import click

from tfr_cli.cli import options


class Command(click.Command):
    """Its help opens with a sentence and examples, and has the options in sections."""

    examples: Sequence[str] = ()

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
        sections: dict[str, list[tuple[str, str]]] = {}
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (row := param.get_help_record(ctx)):
                usual = "General" if param.name == "help" else "Options"
                text = row[1].replace("  [x>=0]", "").replace("  [x>=1]", "")
                sections.setdefault(getattr(param, "section", usual), []).append((row[0], text))
        for title in sorted(sections, key=lambda title: title == "General"):
            with formatter.section(title):
                formatter.write_dl(sections[title], col_max=26)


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
