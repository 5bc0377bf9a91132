import click

from tfr_cli.cli import exits
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.render.completions import SHELLS, Parameter, Verb


@declare(
    "completion",
    examples=[
        "tfr completion bash > tfr.bash",
        "tfr completion fish > tfr.fish",
    ],
)
@click.argument("shell", type=click.Choice(list(SHELLS)))
def command(run: Invocation, shell: str) -> int:
    """Print the completion script for bash, zsh or fish.

    Load the script with `source` in ~/.bashrc, or in ~/.zshrc after compinit. For fish, save it in
    ~/.config/fish/completions.
    """
    root = click.get_current_context().find_root()
    assert isinstance(root.command, click.Group)
    names = root.command.list_commands(root)
    first = Parameter((), "", takes_value=True, choices=names, is_path=False)
    verbs = [Verb("", "", [*_parameters(root), first])]
    for name in names:
        verb = root.command.get_command(root, name)
        assert verb and verb.help
        verbs.append(
            Verb(name, verb.help.partition("\n")[0], _parameters(click.Context(verb, root)))
        )
    run.say(SHELLS[shell](verbs))
    return exits.CLEAN


def _parameters(context: click.Context) -> list[Parameter]:
    parameters = []
    for param in context.command.get_params(context):
        is_option = isinstance(param, click.Option)
        is_path = param.type.name == "path"
        parameters.append(
            Parameter(
                sorted(param.opts, key=len) if is_option else (),
                getattr(param, "help", None) or "",
                takes_value=not getattr(param, "is_flag", False),
                choices=getattr(param.type, "choices", ()),
                is_path=is_path,
                is_feature=param.type.name == "feature",
            )
        )
    return parameters
