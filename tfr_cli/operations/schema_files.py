"""Avro schema files as a command's input, and the forms in which `tfr schema` prints a schema."""

from __future__ import annotations

import json
from contextlib import closing

from tfr_cli.errors import Place, UsageError
from tfr_cli.model.avro_schema.documents import parse_avsc
from tfr_cli.model.avro_schema.references import definitions, out_of_envelope, without_comments
from tfr_cli.model.schema import AvroJson
from tfr_cli.options.settings import Settings
from tfr_cli.options.table import For
from tfr_cli.source.dataset import Dataset
from tfr_cli.storage.base import Input
from tfr_cli.storage.streams import open_stream, read_exactly

_LARGEST_SCHEMA = 16 << 20
_FIRST_BYTES = 256


def is_named_as_schema(input: Input) -> bool:
    return input.path.lower().endswith(".avsc")


def schema_text(input: Input, size: int = _LARGEST_SCHEMA) -> bytes:
    with closing(open_stream(input)) as stream:
        return bytes(read_exactly(stream, size))


def refuse_options_for_records(settings: Settings, path: str) -> None:
    for option in settings.given():
        if option.purpose not in For.READING | For.SCHEMA_PATH:
            message = f"{option.flag} is for records, and this is an Avro schema"
            hint = "Leave it out. To compare two schemas, use `tfr compat OLD NEW`."
            raise UsageError(message, hint, Place(path))


def holds_schema(input: Input) -> bool:
    """Whether it is an `.avsc` file, by its name or by being one JSON definition of a record."""
    if is_named_as_schema(input):
        return True
    if b"{" not in schema_text(input, _FIRST_BYTES) or (input.size or 0) > _LARGEST_SCHEMA:
        return False
    try:
        document = json.loads(without_comments(out_of_envelope(schema_text(input))))
        return any("fields" in one.json for one in definitions(document, input.path))
    except (ValueError, RecursionError):
        return False


def avro_schema_of(dataset: Dataset, settings: Settings) -> AvroJson:
    """That of a schema file, with its references filled in; or else that of the records."""
    if not (settings.from_ or all(form.declares_schema for form in dataset.distinct_formats())):
        dataset.rewindable()
        if dataset.inputs and holds_schema(first := dataset.inputs[0]):
            if len(dataset.inputs) > 1:
                raise UsageError("a schema file is shown alone", "Name one.", Place(first.path))
            refuse_options_for_records(settings, first.path)
            return parse_avsc(schema_text(first), first.path, settings.schema_path).document
    from tfr_cli.operations.schema import avro_schema

    return avro_schema(dataset, settings)
