from functools import partial

from tfr_cli.cli import exits, options
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.cli.outcome import conclude
from tfr_cli.sinks.choice import is_only_sharded, write_output
from tfr_cli.sinks.shards import check_split


@declare(
    "split",
    examples=[
        "tfr split data/ --shards 8 --shuffle -o out/train.tfrecord.gz",
        "tfr split data/ --ratio train=80,test=20 --by user -o out/data.tfrecord",
    ],
)
@options.output("The shards' name: out/a.tfrecord gives out/a-00000-of-00004.tfrecord.")
def command(run: Invocation, output: str) -> int:
    """Split a dataset into shards, parts such as train and test, or key=value folders."""
    settings = run.settings
    if is_only_sharded(settings):
        check_split(settings)  # Before a pipe is waited for.
    with run.dataset(None if settings.window else "Splitting") as dataset:
        tell = partial(conclude, run)
        written = write_output(dataset, settings, output, is_split=True, on_window=tell)
    return exits.for_verdict(False, written.damaged) if settings.window else tell(written)
