"""Prints docs/commands.md from the commands' own help. `make generate` runs it."""

import re
from collections import defaultdict
from inspect import cleandoc

import click

from tfr_cli.cli.main import group
from tfr_cli.cli.options import FIRST, SECTIONS, Flag
from tfr_cli.options.table import OPTIONS, For

INTRO = """# Commands

Each command is listed with the options that only it has. [Shared options](#shared-options) are \
given once, at the end. `tfr COMMAND --help` prints all that a command takes, and `tfr --version` \
says whether the compiled core is in use. `make generate` writes this page from the help.
"""


def contexts():
    root = click.Context(group, info_name="tfr", terminal_width=96, **group.context_settings)
    yield root
    for name in group.list_commands(root):
        yield click.Context(group.get_command(root, name), root, info_name=name)


def prose(text):
    """Flags and patterns go in backticks, where Markdown leaves them as they are."""
    text = re.sub(r"\s+\[default: (.*)\]", r" Default: \1.", " ".join(text.split()))
    literal = r"`[^`]*`|(?<![\w'])'[^']*'|(?<![\w-])--?[A-Za-z][\w-]*|[*\\]|[$~][\w./]*\w|\w*_\w+"
    return re.sub(literal, lambda found: f"`{found[0].strip('`')}`", text)


def table(rows):
    cells = ((f"`{usage}`", prose(help)) for usage, help in rows)
    lines = ("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in cells)
    return "\n".join(["| Option | Meaning |", "| --- | --- |", *lines, ""])


def options_of(context):
    """By their usage and help."""
    options = (param for param in context.command.params if isinstance(param, click.Option))
    return {option.get_help_record(context): option for option in options}


def command_section(context, shared):
    command = context.command
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    own = [
        (flags, help.removesuffix("  [required]"))
        for flags, help in options_of(context)
        if (flags, help) not in shared
    ]
    yield f"## {context.command_path}\n"
    yield prose(cleandoc(command.help)) + "\n"
    yield "\n".join(["```text", usage, "", *command.examples, "```\n"])
    if own:
        yield table(own)


def takers(names, every):
    lacking = [name for name in every if name not in names]
    if not lacking:
        return "For every command:\n"
    start, listed = ("every command but ", lacking) if len(lacking) < len(names) else ("", names)
    *others, last = (f"`{name}`" for name in listed)
    return f"For {start}{', '.join(others)}{' and ' * bool(others)}{last}:\n"


def shared_sections(shared, every):
    kinds = For.DECODING | For.CHOOSING | For.SPLITTING | For.FIELDS
    order = ", ".join(f"`{row.flag}`" for row in OPTIONS if row.step and row.purpose & kinds)
    yield "## Shared options\n"
    yield f"Options take effect in this order, wherever they stand on the line: {order}.\n"
    for title in SECTIONS:
        by_takers = defaultdict(list)
        for row, (option, names) in shared.items():
            if option.section == title:
                by_takers[tuple(names)].append(row)
        if by_takers:
            yield f"### {'Other' if title == FIRST else title}\n"
        for names in sorted(by_takers, key=len, reverse=True):
            yield from (takers(names, every), table(by_takers[names]))


def reference():
    _, *commands = contexts()
    flags = {}
    for context in commands:
        for row, option in options_of(context).items():
            if isinstance(option, Flag):
                flags.setdefault(row, (option, []))[1].append(context.info_name)
    shared = {row: found for row, found in flags.items() if len(found[1]) > 1}
    sections = [part for context in commands for part in command_section(context, shared)]
    every = [context.info_name for context in commands]
    return "\n".join([INTRO, *sections, *shared_sections(shared, every)])


if __name__ == "__main__":
    print(reference(), end="")
