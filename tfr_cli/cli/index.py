import click

from tfr_cli.cli import exits, options
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.cli.outcome import conclude
from tfr_cli.errors import Problem
from tfr_cli.redaction import without_secrets
from tfr_cli.render.text import plural, safe
from tfr_cli.sinks.files import Written
from tfr_cli.source.index import check_indexes, write_indexes


@declare(
    "index",
    examples=["tfr index train.tfrecord", "tfr index --check train.tfrecord"],
)
@options.output("Where to write one input's index.  [default: INPUT.idx]", required=False)
@click.option("--check", is_flag=True, help="Verify the index against its file, and write nothing.")
def command(run: Invocation, output: str | None, check: bool) -> int:
    """Write an index of an uncompressed TFRecord file, for DALI and the tfrecord package.

    With an index beside a file, --skip does not read the records that it skips.
    """
    code = exits.CLEAN
    run.settings = run.settings.replace(no_partitions=True)
    with run.dataset("Indexing") as dataset:
        run.check_strict()
        if not check:
            written = Written(write_indexes(dataset, output, run.settings.force))
            return conclude(run, written, "line")
        for path, result in check_indexes(dataset, output):
            if isinstance(result, Problem):
                run.tell("error", str(result))
                run.tell("hint", result.hint)
                code = exits.BAD_DATA
            elif not run.quiet:
                shown = safe(without_secrets(path))
                run.say([f"{run.style('✓', 'green')} {shown}  {plural(result, 'record')}"])
    return code
