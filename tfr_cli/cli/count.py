import click

from tfr_cli.cli import exits, options
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.operations.count import count


@declare(
    "count",
    examples=["tfr count data/", "tfr count --per-file 'data/train-*.tfrecord.gz'"],
    shared=[options.inputs, options.running],
)
@click.option("--per-file", is_flag=True, help="List each file's count and path.")
@options.as_json()
@click.option("--no-verify", is_flag=True, help="Do not check the payloads' checksums.")
def command(run: Invocation, per_file: bool, as_json: bool, no_verify: bool) -> int:
    """Count the records.

    Damage is an error, never a smaller number.
    """
    with run.dataset("Counting") as dataset:
        files = count(dataset, verify=not no_verify)
        run.check_strict()
    total = sum(file.records for file in files)
    if as_json:
        listed = [{"path": file.path, "records": file.records} for file in files]
        run.say_json({"records": total, "files": listed})
    elif per_file:
        run.say(f"{file.records}\t{run.path(file.path)}" for file in files)
    else:
        run.say([str(total)])
    return exits.CLEAN
