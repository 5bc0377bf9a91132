import click

from tfr_cli.cli import exits, options
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.errors import UsageError


@declare(
    "schema",
    examples=["tfr schema data/", "tfr schema data/ --json > contract.json"],
    shared=[options.inputs, options.where, options.decoding, options.running],
)
@options.as_json("Print the contract, for `tfr validate --schema`.")
@click.option(
    "--as",
    "system",
    type=click.Choice(["tf", "avro", "spark", "tfdv"], case_sensitive=False),
    help="Print TensorFlow's parse spec, an Avro schema, Spark's, or TFDV's.",
)
@click.option(
    "--tight",
    is_flag=True,
    help="With --json or --as tfdv: also propose ranges, vocabularies, images and equal lengths.",
)
def command(run: Invocation, as_json: bool, system: str | None, tight: bool) -> int:
    """Show each feature's type, lengths and presence, over all records.

    Records of other formats are described as they would map to an Example. For Avro it also shows
    the writer's schema, codec and metadata.
    """
    from tfr_cli.operations.schema import avro_schema, describe, describe_tightly
    from tfr_cli.render.schema import description_lines
    from tfr_cli.render.schema_json import indented

    if as_json and system:
        raise UsageError("--json and --as cannot be used together", "Leave one of them out.")
    if tight and not (as_json or system == "tfdv"):
        raise UsageError("--tight is for a contract", "Add --json, or --as tfdv.")
    where = run.settings.where
    for_contract = describe_tightly if tight else describe
    with run.dataset("Reading") as dataset:
        if system == "avro":
            lines = [indented(avro_schema(dataset, where), 2)]
        elif system == "tf":
            lines = describe(dataset, where).tensorflow_spec()
        elif system == "spark":
            lines = [indented(describe(dataset, where).spark_schema(), 2)]
        elif system == "tfdv":
            lines = for_contract(dataset, where).tfdv_schema()
        elif as_json:
            lines = [indented(for_contract(dataset, where).contract_json(), 2)]
        else:
            lines = list(description_lines(describe(dataset, where), run.style))
    run.check_strict()
    run.say(lines)
    return exits.CLEAN
