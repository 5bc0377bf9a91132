from tfr_cli.cli import options
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.cli.outcome import conclude
from tfr_cli.sinks.choice import write_output


@declare(
    "convert",
    examples=[
        "tfr convert data/ -o train.avro",
        "tfr convert data/ --drop image/encoded -n 100 -o sample.csv",
    ],
)
@options.output("The file to write, or - for stdout. Its suffix sets format and compression.")
def command(run: Invocation, output: str) -> int:
    """Convert any format and compression to any other.

    With --runner, the output is several shards, named as `tfr split` names them.
    """
    with run.dataset("Converting") as dataset:
        written = write_output(dataset, run.settings, output)
    return conclude(run, written)
