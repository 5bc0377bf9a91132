import json
from typing import Any

import click

from tfr_cli.cli import exits, options
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.errors import UsageError
from tfr_cli.operations.count import count_chosen
from tfr_cli.render.text import safe


@declare(
    "count",
    examples=["tfr count data/ --by label", "tfr count --per-file 'data/train-*.tfrecord.gz'"],
    shared=[options.inputs, options.where, options.decoding, options.partitions, options.running],
)
@click.option("--by", metavar="FEATURE", help="Count the records of each value, commonest first.")
@click.option("--per-file", is_flag=True, help="List each file's count and path.")
@options.as_json()
@click.option("--no-verify", is_flag=True, help="Do not check the payloads' checksums.")
def command(run: Invocation, by: str | None, per_file: bool, as_json: bool, no_verify: bool) -> int:
    """Count the records.

    Damage is an error, never a smaller number.
    """
    if per_file and by is not None and not as_json:
        raise UsageError("--by and --per-file each make a list", "Choose one, or add --json.")
    with run.dataset("Counting") as dataset:
        counts = count_chosen(dataset, run.settings, by, verify=not no_verify)
        run.check_strict()
    if as_json:
        files = [{"path": path, "records": records} for path, records in counts.files]
        report = {"records": counts.records, "files": files}
        if counts.values is not None:
            report["values"] = [one._asdict() for one in counts.values]
        run.say_json(report)
    elif counts.values is not None:
        run.say(f"{records}\t{_spelled(value)}" for value, records in counts.values)
    elif per_file:
        run.say(f"{records}\t{run.path(path)}" for path, records in counts.files)
    else:
        run.say([str(counts.records)])
    return exits.CLEAN


def _spelled(value: Any) -> str:
    """Text is bare, and anything else is JSON."""
    if not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return safe(value)
