"""The schemas that messages were written with: an .avsc file, or a folder of them."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from tfr_cli.errors import Place, Problem, UsageError
from tfr_cli.formats.avro.messages.framing import (
    BARE,
    CONFLUENT,
    MOST_ID,
    SINGLE,
    Framing,
    confluent_header,
)
from tfr_cli.limits import Limits
from tfr_cli.storage.paths import failure, join

if TYPE_CHECKING:
    from tfr_cli.formats.avro.batch import CompiledSchema
    from tfr_cli.model.schema import Schema


class SchemaFile(NamedTuple):
    path: str
    schema: Schema


class WriterSchemas:
    """Finds a message's schema by its header. No file is read until one is asked for.

    It pickles with the schemas that it has read, for workers that do not have the files.
    """

    def __init__(self, path: str, search_folders: Sequence[str], limits: Limits) -> None:
        self.path, self.is_folder, self.limits = path, os.path.isdir(path), limits
        self.search_folders = search_folders
        self.table: Schema | None = None  # Once set, all messages are read as this.
        self.is_mixed = False  # The table is made of several, so its rows have no one header.
        self._files: dict[Framing, dict[bytes, SchemaFile]] = {}
        self._all_fields: dict[Framing, Schema] = {}
        self._compiled: dict[str, CompiledSchema] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_compiled": {}}

    def takes_any_id(self, framing: Framing) -> bool:
        """One file does not say which id is its own."""
        return framing == CONFLUENT and not self.is_folder

    def files(self, framing: Framing) -> dict[bytes, SchemaFile]:
        """By header, in the order of their ids or names. Raises UsageError at a mistake."""
        if framing not in self._files:
            self._files[framing] = self._load(framing)
        return self._files[framing]

    def file_for(self, framing: Framing, header: bytes) -> SchemaFile | None:
        is_any = self.takes_any_id(framing) and header.startswith(framing.mark)
        return self.files(framing).get(b"" if is_any else header)

    def compiled(self, file: SchemaFile) -> CompiledSchema:
        from tfr_cli.formats.avro.batch import CompiledSchema
        from tfr_cli.model.avro_schema.documents import to_avro

        if file.path not in self._compiled:
            self._compiled[file.path] = CompiledSchema(to_avro(file.schema), self.limits)
        return self._compiled[file.path]

    def refusal(self, framing: Framing, header: bytes) -> Problem:
        """For a header that stands for no schema here."""
        if not header.startswith(framing.mark):
            return Problem(
                "decode",
                f"a message of {framing.name} begins with {framing.mark.hex(' ')}, "
                f"and this begins with {header[: len(framing.mark)].hex(' ')}",
                "Check that these are Avro messages, with nothing but line breaks between them, "
                "and that the schema is the one that they were written with. "
                "To save keys and tombstones, use `kcat -J`, and not its -K, -Z or -f.",
                topic="mark",
            )
        key = framing.key_in(header)
        if framing == CONFLUENT:
            name = f"{int.from_bytes(header)}.avsc"
            message = f"{key} is unknown: there is no {join(self.path, name)}"
            hint = "Save that schema from the registry under this name."
        else:
            where = "no schema in" if self.is_folder else "it is not that of"
            message = f"{key} is unknown: {where} {self.path}{' has it' * self.is_folder}"
            hint = "Give the writer's schema. `tfr schema FILE --as fingerprint` prints a file's."
        return Problem("decode", message, hint, topic=key)

    def second_id(self, first: bytes, header: bytes) -> Problem:
        """For another id than the one that a lone file was taken to have."""
        key = CONFLUENT.key_in(header)
        return Problem(
            "decode",
            f"{key} is unknown: {self.path} serves for the first, {int.from_bytes(first)}",
            "Give a folder that holds each schema as ID.avsc.",
            topic=key,
        )

    def all_fields(self, framing: Framing) -> Schema:
        """A type with the fields of all the schemas, however unrelated. No row is read as it."""
        from tfr_cli.model.types import merged, table_type

        if framing not in self._all_fields:
            schemas = (file.schema for file in self.files(framing).values())
            self._all_fields[framing] = merged(table_type(one, self.limits) for one in schemas)
        return self._all_fields[framing]

    def as_table(self, files: Collection[SchemaFile]) -> Self:
        """A copy that reads all messages in one schema, which holds the rows of these."""
        from tfr_cli.formats.avro.messages.table import table_schema

        settled = copy(self)
        settled.is_mixed = len(files) > 1
        settled.table = table_schema([file.schema for file in files], self.path, self.limits)
        return settled

    @cached_property
    def _paths(self) -> list[str]:
        if not self.is_folder:
            return [self.path]
        try:
            names = [name for name in os.listdir(self.path) if name.endswith(".avsc")]
        except OSError as error:
            raise failure(error, "list", self.path) from error
        return [join(self.path, name) for name in sorted(names, key=_by_numbers)]

    def _load(self, framing: Framing) -> dict[bytes, SchemaFile]:
        from tfr_cli.model.avro_schema.documents import read_avsc

        if framing == BARE and self.is_folder:
            message = "a bare message does not say which of a folder's schemas is its own"
            raise UsageError(message, "Name one .avsc file.", Place(self.path))
        files: dict[bytes, SchemaFile] = {}
        for path in self._paths:
            header = b""
            if framing == CONFLUENT and self.is_folder:
                stem = os.path.basename(path).removesuffix(".avsc")
                if not (stem.isdecimal() and int(stem) <= MOST_ID):
                    continue  # It may define a type that the others use.
                header = confluent_header(int(stem))
            file = SchemaFile(path, read_avsc(path, self.search_folders))
            if framing == SINGLE:
                header = single_object_header(file.schema)
            _require_one_meaning(files.get(header, file), file, framing.key_in(header))
            files[header] = file
        if not files:
            named = "named by its id, as 7.avsc" if framing == CONFLUENT else "named *.avsc"
            message = f"the folder holds no schema {named}"
            raise UsageError(message, "Save the writers' schemas there.", Place(self.path))
        return files


def single_object_header(schema: Schema) -> bytes:
    from tfr_cli.model.avro_schema.canonical import fingerprint
    from tfr_cli.model.avro_schema.documents import to_avro

    return SINGLE.mark + bytes.fromhex(fingerprint(to_avro(schema)))


def _by_numbers(name: str) -> list[str]:
    """So that v2 comes before v10."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def _require_one_meaning(one: SchemaFile, other: SchemaFile, key: str) -> None:
    """A fingerprint leaves out logical types, so milliseconds and microseconds share theirs."""
    from tfr_cli.model.avro_schema.documents import schema_difference

    if one is not other and (how := schema_difference(one.schema, other.schema)):
        message = f"{one.path} and {other.path} both have {key}, but differ: {how}"
        raise UsageError(message, "Keep the one that the messages were written with.")
