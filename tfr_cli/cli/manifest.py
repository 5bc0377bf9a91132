from tfr_cli.cli import options
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.cli.outcome import conclude
from tfr_cli.operations.manifest import write_manifest


@declare(
    "manifest",
    examples=[
        "tfr manifest data/ -o manifest.json",
        "tfr manifest 'data/train-*' -o - | jq -r '.files[].sha256'",
    ],
)
@options.output("The file to write, or - for stdout.")
def command(run: Invocation, output: str) -> int:
    """List each file's size, record count and SHA-256, for `tfr validate --manifest`.

    Paths are relative to the input folder, so the dataset can be moved. A damaged file makes it
    fail.
    """
    with run.dataset("Hashing") as dataset:
        written = write_manifest(dataset, output, run.settings)
    return conclude(run, written, "checksum")
