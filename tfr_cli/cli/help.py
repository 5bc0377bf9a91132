import click

from tfr_cli.cli import exits
from tfr_cli.cli.invocation import Invocation


@click.command("help")
@click.argument("name", metavar="[COMMAND]", required=False)
@click.pass_obj
def command(run: Invocation, name: str | None) -> int:
    """Show a command's help, or the list of commands."""
    context = root = click.get_current_context().find_root()
    if name:
        assert isinstance(root.command, click.Group)
        verb = root.command.get_command(root, name)
        assert verb
        context = click.Context(verb, root, info_name=name)
    run.say([context.get_help()])
    return exits.CLEAN
