from tfr_cli.cli import options
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.cli.outcome import conclude
from tfr_cli.operations.convert import convert


@declare(
    "convert",
    examples=[
        "tfr convert data/ -o train.avro",
        "tfr convert data/ --drop image/encoded -n 100 -o sample.csv",
    ],
    shared=[options.inputs, options.writing, options.transforms, options.decoding, options.running],
)
@options.output("The file to write, or - for stdout. Its suffix names format and compression.")
def command(run: Invocation, output: str) -> int:
    """Convert any format and compression to any other.

    With --runner, each work unit becomes a shard, named as `tfr split` names them.
    """
    with run.dataset("Converting") as dataset:
        if dataset.job.runner:
            from tfr_cli.operations.convert_units import convert_units

            written = convert_units(dataset, run.settings, output)
        else:
            written = convert(dataset, run.settings, output)
    return conclude(run, written)
