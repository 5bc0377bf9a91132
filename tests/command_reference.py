"""Prints docs/commands.md from the commands' own help. `make generate` runs it."""

import click

from tfr_cli.cli.main import group


def contexts():
    root = click.Context(group, info_name="tfr", terminal_width=96, **group.context_settings)
    yield root
    for name in group.list_commands(root):
        yield click.Context(group.get_command(root, name), root, info_name=name)


def reference():
    pages = [f"## {c.command_path}\n\n```text\n{c.get_help()}\n```\n" for c in contexts()]
    return "\n".join(["# Commands\n\nGenerated from `--help` by `make generate`.\n", *pages])


if __name__ == "__main__":
    print(reference(), end="")
