"""The files that `--schema` takes: a contract, a TFDV schema or an Avro schema."""

from __future__ import annotations

import re

from tfr_cli.contracts.contract import AvroSchemaFile, Contract
from tfr_cli.contracts.json_reader import ContractReader
from tfr_cli.errors import Notices, Place, UsageError
from tfr_cli.options.settings import Settings
from tfr_cli.source.dataset import Dataset
from tfr_cli.storage.paths import read_local

_PROTO_SUFFIXES = (".pbtxt", ".txtpb", ".textproto")
_PROTO_FIELD = rb"(?m)^[ \t]*feature\s*:?\s*\{"


class LoadedPath(str):
    """The path of a schema, with what it holds, for a machine that does not have the file."""

    loaded: Contract | AvroSchemaFile


def loaded_path(path: str, settings: Settings, notices: Notices) -> LoadedPath:
    made = LoadedPath(path)
    made.loaded = load_schema(path, settings, notices)
    return made


def load_schema(
    path: str, settings: Settings, notices: Notices | None = None
) -> Contract | AvroSchemaFile:
    """A mistake in it is a UsageError. `notices` refuses what tfr cannot check."""
    if isinstance(path, LoadedPath):
        return path.loaded
    text = read_local(path)
    if path.lower().endswith(_PROTO_SUFFIXES) or re.search(_PROTO_FIELD, text):
        from tfr_cli.contracts.tfdv.reading import read_pbtxt

        contract = read_pbtxt(text, path, settings.environment)
        if notices and (problem := contract.unchecked_problem()):
            notices.report(problem)
        return contract
    if settings.environment and not (settings.schema and settings.output_schema):
        message = "--environment is for a TFDV schema, and this is none"
        raise UsageError(message, "Leave it out.", Place(path))
    reader = ContractReader(path)
    document = None if path.lower().endswith(".avsc") else reader.parse(text)
    if isinstance(document, dict) and ("type" not in document or "features" in document):
        return _with_sound_checks(reader.contract(document), path, settings)
    from tfr_cli.model.avro_schema.documents import load_avsc

    return AvroSchemaFile(load_avsc(text, path, settings.schema_path))


def read_as_stated(dataset: Dataset, contract: Contract, settings: Settings) -> None:
    """For a job that checks a contract itself, and so leaves it out of its plan."""
    from tfr_cli.contracts.fitting import cell_types

    if not (settings.decoder or settings.descriptor):
        dataset.options = dataset.options._replace(decoder=contract.decoder)
    dataset.cell_types = cell_types(contract)


def _with_sound_checks(contract: Contract, path: str, settings: Settings) -> Contract:
    if contract.checks:
        from tfr_cli.contracts.checks import judge_of

        try:
            judge_of(contract.checks, settings.limits())
        except UsageError as error:
            error.problem = error.problem._replace(place=Place(path))
            raise
    return contract
