import click

from tfr_cli.cli import exits, options
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.cli.values import PATH
from tfr_cli.errors import UsageError


@declare(
    "diff",
    examples=["tfr diff data/ train.tfrecord", "tfr diff --unordered --json data/ train.tfrecord"],
    shared=[options.reading, options.decoding, options.memory],
)
@click.argument("a", type=PATH)
@click.argument("b", type=PATH)
@click.option("--unordered", is_flag=True, help="Ignore the order of the records.")
@options.as_json()
def command(run: Invocation, a: str, b: str, unordered: bool, as_json: bool) -> int:
    """Compare two datasets by content, and exit 1 if they differ.

    Sharding, compression, key order and format do not count. A and B are each a file, a folder, a
    quoted glob, a shard spec, a URL or -.
    """
    from tfr_cli.engine.presence import require_inputs
    from tfr_cli.operations.diff.compare import diff
    from tfr_cli.render.diff import difference_json, difference_lines

    if a == b == "-":
        raise UsageError("stdin can be only one of the two datasets", "Name a file for the other.")
    settings = run.settings
    with (
        run.job("Comparing") as job,
        settings.dataset([a], job) as first,
        settings.dataset([b], job) as second,
    ):
        for dataset in (first, second):
            require_inputs(dataset, settings.allow_missing)
        difference = diff(first, second, unordered, settings.memory)
    run.check_strict()
    if as_json:
        run.say_json(difference_json(difference))
    elif not (run.quiet and difference.equal):
        run.say(difference_lines(difference, run.style))
    return exits.CLEAN if difference.equal else exits.BAD_DATA
