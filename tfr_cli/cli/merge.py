import click

from tfr_cli.cli import options
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.cli.outcome import conclude
from tfr_cli.operations.convert import convert


@declare(
    "merge",
    examples=[
        "tfr merge data/ -o all.tfrecord.gz",
        "tfr merge data/* --interleave -o mix.tfrecord",
    ],
    shared=[options.inputs, options.writing, options.transforms, options.decoding],
)
@options.output("The file to write, or - for stdout.")
@click.option("--interleave", is_flag=True, help="Take a record from each input in turn.")
def command(run: Invocation, output: str, interleave: bool) -> int:
    """Join the inputs into one file, in order or interleaved."""
    with run.dataset("Merging") as dataset:
        written = convert(dataset, run.settings, output, interleave)
    return conclude(run, written)
