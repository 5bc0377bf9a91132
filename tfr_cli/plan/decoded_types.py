"""The declared types that hold in unpacked records, which as a whole declare none."""

from __future__ import annotations

from functools import partial

from tfr_cli.formats.base import ReadOptions
from tfr_cli.model import types
from tfr_cli.model.paths import retyped_at, type_paths
from tfr_cli.model.schema import Array, Schema
from tfr_cli.source.dataset import Dataset


def stored_types(dataset: Dataset) -> set[Schema]:
    """Those that the files declare for their records, before those are unpacked."""
    if not dataset.options.unpacking:
        return set()
    readers = dataset.readers(dataset.options._replace(unpacking=None))
    return {reader.schema for reader in readers if reader.schema}


def message_types(options: ReadOptions) -> dict[str, Schema]:
    """For each field that is decoded by an Avro schema, and that no later step changes."""
    if not options.unpacking:
        return {}
    from tfr_cli.plan.unpacking import UnpackingSteps
    from tfr_cli.steps.decode import Decode

    assert isinstance(options.unpacking, UnpackingSteps)
    found: dict[str, Schema] = {}
    for step in options.unpacking.steps:
        found = {name: type_ for name, type_ in found.items() if not _overlap(name, step.name)}
        if isinstance(step, Decode) and (schema := step.message_type()):
            found[step.name] = schema
    return found


def _overlap(one: str, other: str) -> bool:
    return not other or f"{one}/".startswith(f"{other}/") or other.startswith(f"{one}/")


def with_message_types(inferred: Schema, options: ReadOptions) -> Schema:
    """The values alone would not show their unions, so the messages' schemas replace the guess."""
    for name, schema in message_types(options).items():
        if name in type_paths(inferred):
            inferred = retyped_at(inferred, name, partial(_in_place_of, schema), "--decode")
    return inferred


def _in_place_of(schema: Schema, inferred: Schema) -> Schema:
    """The field may be null, or a list of messages. A message that is a list leaves that open."""
    if any(isinstance(branch, Array) for branch in types.branches(schema)):
        return inferred
    if isinstance(first := types.first_branch(inferred), Array):
        schema = Array(_in_place_of(schema, first.items))
    return types.optional(schema) if types.is_nullable(inferred) else schema
