import click

from tfr_cli.cli import exits, options
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.errors import UsageError

_OF_AVRO = ("avro", "canonical", "fingerprint")


@declare(
    "schema",
    examples=["tfr schema data/", "tfr schema data/ --json > contract.json"],
)
@options.as_json("Print a contract, for `tfr validate --schema`.")
@click.option(
    "--as",
    "system",
    type=click.Choice(["tf", *_OF_AVRO, "spark", "tfdv"], case_sensitive=False),
    help="Print TensorFlow's parse spec (tf), a schema for Avro, Spark or TFDV, or the Avro "
    "schema's canonical form or fingerprint.",
)
@click.option(
    "--tight",
    is_flag=True,
    help="With --json or --as tfdv: add rules for ranges, vocabularies, images and lengths.",
)
def command(run: Invocation, as_json: bool, system: str | None, tight: bool) -> int:
    """Show each feature's type, lengths and presence, over all records.

    Records that are not Examples are described as if converted to them. For Avro it also shows
    the writer's schema, codec and metadata.
    """
    from tfr_cli.operations.schema import describe
    from tfr_cli.operations.schema_files import avro_schema_of, is_named_as_schema
    from tfr_cli.plan.opening import for_a_look
    from tfr_cli.render.schema import description_lines
    from tfr_cli.render.schema_json import indented

    if as_json and system:
        raise UsageError("--json and --as cannot be used together", "Leave one of them out.")
    if tight and not (as_json or system == "tfdv"):
        raise UsageError("--tight is for a contract", "Add --json, or --as tfdv.")
    run.settings = for_a_look(run.settings)
    with run.dataset("Reading") as dataset:
        is_schema = not run.settings.from_ and any(map(is_named_as_schema, dataset.inputs))
        if is_schema and system not in _OF_AVRO:
            hint = "Give --as avro, --as canonical or --as fingerprint."
            raise UsageError("an .avsc file is a schema, and has no records to describe", hint)
        if system in _OF_AVRO:
            document, damaged = avro_schema_of(dataset, run.settings), 0
        else:
            found = describe(dataset, run.settings, tight)
            damaged = found.damaged
    if system == "avro":
        lines = [indented(document, 2)]
    elif system in _OF_AVRO:
        from tfr_cli.model.avro_schema.canonical import canonical_form, fingerprint

        lines = [(canonical_form if system == "canonical" else fingerprint)(document)]
    elif system == "tf":
        lines = found.tensorflow_spec()
    elif system == "spark":
        lines = [indented(found.spark_schema(), 2)]
    elif system == "tfdv":
        lines = found.tfdv_schema()
    elif as_json:
        lines = [indented(found.contract_json(), 2)]
    elif not system:
        lines = list(description_lines(found, run.style))
    run.check_strict()
    run.say(lines)
    return exits.for_verdict(False, damaged)
