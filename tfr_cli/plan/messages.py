"""What a job must settle about Avro messages before it is planned.

Messages hold no schema. On the way in, a job that only prints or counts takes each in its own
schema, as it comes; any other first finds which schemas occur, and reads all as one. On the way
out, the rows must have exactly the schema that the readers will be given.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Self

from tfr_cli.errors import Place, Problem, UsageError
from tfr_cli.formats import FORMATS
from tfr_cli.formats.avro.messages.framing import (
    BARE,
    CONFLUENT,
    FRAMINGS,
    MOST_ID,
    Framing,
    confluent_header,
)
from tfr_cli.formats.avro.messages.writer_schemas import SchemaFile, WriterSchemas
from tfr_cli.formats.base import ReadOptions, WriteOptions
from tfr_cli.formats.batch import Batch
from tfr_cli.model.paths import changed_at
from tfr_cli.model.scalars import Misfit, to_bytes
from tfr_cli.model.values import Row
from tfr_cli.options.settings import Settings
from tfr_cli.options.table import For
from tfr_cli.source.dataset import Dataset

if TYPE_CHECKING:
    from tfr_cli.plan.plan import Needs


def with_messages_settled(
    dataset: Dataset, settings: Settings, needs: Needs
) -> tuple[Settings, Needs]:
    """The settings and needs to plan with. The dataset's way of reading may change too."""
    target, framings = needs.target, _framings_of(dataset)
    written = FRAMINGS.get(target.format) if target else None
    if settings.schema_id is not None and written != CONFLUENT:
        raise UsageError("--schema-id is for writing Confluent's messages", "Add --to confluent.")
    if settings.schema_folder and not (framings or written) and dataset.inputs:
        raise UsageError(
            "--schema is a folder, which only Avro messages take",
            "Name a file, or give --from confluent or --from avro-single.",
            Place(settings.schema_folder),
        )
    has_changes = bool(settings.output_schema or settings.unwrap or needs.last_fields) or any(
        option.purpose is For.FIELDS for option in settings.given()
    )
    if target and written:
        is_avro = all(form.uses_avro_schema for form in dataset.distinct_formats())
        is_as_stored = is_avro and not (has_changes or dataset.partitions)
        if is_as_stored and _can_copy(dataset, settings, written):
            target = target._replace(keeps_headers=True)
            return settings.replace(schema=None), needs._replace(target=target)
        target = target._replace(schema_id=_checked_id(settings, written))
        settings = _with_schema_to_write(dataset, settings, written, is_as_stored)
        if is_as_stored and settings.schema:  # The readers resolve every row to it.
            return settings, needs._replace(target=target)
    elif framings and all(FORMATS[name].is_message for name in dataset.formats()):
        settings = settings.replace(schema=None)  # The readers have it, and nothing else need.
    is_loose = _prints(target) if target else not needs.contents
    if has_changes or not is_loose or (framings and dataset.options.unpacking):
        as_one_table(dataset, needs.is_live)
    if settings.rejects and dataset.options.writers and dataset.options.writers.is_mixed:
        raise UsageError(
            "--rejects keeps messages unchanged, and this job reads several schemas as one",
            "Choose the messages in one run, and convert them in another.",
        )
    return settings, needs._replace(target=target)


def _prints(target: WriteOptions) -> bool:
    form = FORMATS[target.format]
    return not (form.needs_schema or form.holds_payloads or target.only_looks)


def _framings_of(dataset: Dataset) -> list[Framing]:
    """Those of the inputs. Their schemas are read now, so that a mistake is found before work."""
    if not (writers := dataset.options.writers):
        return []
    framings = [FRAMINGS[name] for name in dict.fromkeys(dataset.formats()) if name in FRAMINGS]
    for framing in framings:
        writers.files(framing)
    return framings


def _can_copy(dataset: Dataset, settings: Settings, written: Framing) -> bool:
    """Whether the messages reach the writer with their own headers, and are to keep them."""
    writers = dataset.options.writers
    if set(dataset.formats()) != {written.name} or settings.schema_id is not None:
        return False
    return not (writers and writers.is_mixed)


def _checked_id(settings: Settings, written: Framing) -> int | None:
    if written == CONFLUENT and settings.schema_id is None:
        message = "each of Confluent's messages holds the id that its schema has in the registry"
        raise UsageError(message, "Give --schema-id N.")
    if (settings.schema_id or 0) > MOST_ID:
        raise UsageError(f"--schema-id is at most {MOST_ID:,}")
    return settings.schema_id


def _with_schema_to_write(
    dataset: Dataset, settings: Settings, written: Framing, is_as_stored: bool
) -> Settings:
    path = settings.output_schema or settings.schema or _in_folder(dataset, settings, written)
    if not path:
        if is_as_stored and _has_one_schema(dataset):
            return settings
        raise UsageError(
            f"{written.name} holds no schema, so it is written only by one that its readers have",
            "Give --output-schema FILE.avsc. `tfr schema --as avro` prints one for the records.",
        )
    WriterSchemas(path, settings.schema_path, settings.limits()).files(BARE)  # It is no contract.
    if is_as_stored:
        return settings.replace(schema=path)
    return settings.replace(output_schema=path)


def _has_one_schema(dataset: Dataset) -> bool:
    """Whether the files agree. If not, tfr merges their schemas into one that no reader has."""
    from tfr_cli.model.avro_schema.documents import same_schema

    if len(dataset.inputs) < 2:
        return True
    schemas = dict.fromkeys(reader.schema for reader in dataset.readers())
    declared = [schema for schema in schemas if schema]
    return all(same_schema(declared[0], other) for other in declared[1:])


def _in_folder(dataset: Dataset, settings: Settings, written: Framing) -> str | None:
    """The one schema of a --schema folder that the output can be meant to have."""
    if not (writers := dataset.options.writers) or not settings.schema_folder:
        return None
    if settings.schema_id is not None:
        header = confluent_header(settings.schema_id)
        if file := writers.file_for(CONFLUENT, header):
            return file.path
        problem = writers.refusal(CONFLUENT, header)
        raise UsageError(problem.message, f"{problem.hint} Or give --output-schema FILE.avsc.")
    first, *others = writers.files((_framings_of(dataset) or [written])[0]).values()
    if others:
        message = f"{written.name} is written by one schema, and the folder holds several"
        raise UsageError(message, "Give --output-schema FILE.avsc.", Place(writers.path))
    return first.path


def as_one_table(dataset: Dataset, is_live: bool = False) -> None:
    """From now on, the messages of the inputs, and those of each --decode, have one schema.

    It is made of the schemas that a first pass meets; for live input, of all in the folder.
    """
    is_live = is_live or dataset.is_live
    writers, framings = dataset.options.writers, _framings_of(dataset)
    if writers and framings and not writers.table:
        files = {h: file for framing in framings for h, file in writers.files(framing).items()}
        if len(files) > 1:
            stored = dataset.options._replace(unpacking=None)
            used = files if is_live else _used(dataset, stored, files)
            dataset.options = dataset.options._replace(writers=writers.as_table(used.values()))
    if dataset.options.unpacking:
        _type_decoded_values(dataset, is_live)


def _type_decoded_values(dataset: Dataset, is_live: bool) -> None:
    from tfr_cli.formats.avro.messages.values import MessageValues
    from tfr_cli.plan.unpacking import UnpackingSteps
    from tfr_cli.steps.decode import Decode

    unpacking = dataset.options.unpacking
    assert isinstance(unpacking, UnpackingSteps)
    for at, step in enumerate(unpacking.steps):
        values = step.decoder if isinstance(step, Decode) else None
        if isinstance(values, MessageValues) and not values.type():
            before, after = unpacking.steps[:at], unpacking.steps[at + 1 :]
            options = dataset.options._replace(unpacking=unpacking._replace(steps=before))
            files = values.writers.files(values.framing)
            used = files if is_live else _used(dataset, options, files, step.name, values.bytes_of)
            as_table = values.writers.as_table(used.values())
            table = MessageValues(values.framing, as_table, values.is_latin1)
            typed = Decode(step.name, table, dataset.options.decoding)
            typed.flag = step.flag
            unpacking = unpacking._replace(steps=(*before, typed, *after))
    dataset.options = dataset.options._replace(unpacking=unpacking)


def _used(
    dataset: Dataset,
    options: ReadOptions,
    files: dict[bytes, SchemaFile],
    field: str | None = None,
    bytes_of: Callable[[Row], bytes] = to_bytes,
) -> dict[bytes, SchemaFile]:
    """The files whose headers occur. Where none does, the last stands in."""
    from tfr_cli.plan.scan import first_pass

    dataset.rewindable()
    make = partial(_Headers, frozenset(files), field, bytes_of)
    found = first_pass(dataset, make, options._replace(folders=None)).found
    return {h: file for h, file in files.items() if h in found} or dict([[*files.items()][-1]])


class _Headers:
    """Gathers the headers of messages: the records themselves, or the values of a field."""

    def __init__(
        self, known: frozenset[bytes], field: str | None, bytes_of: Callable[[Row], bytes]
    ) -> None:
        self.known, self.field, self.size = known, field, len(next(iter(known)))
        self.bytes_of = bytes_of
        self.found: set[bytes] = set()

    def add(self, batch: Batch) -> Iterable[Problem]:
        from tfr_cli.formats.avro.messages.batch import headers_in
        from tfr_cli.formats.avro.messages.values import stored_headers

        if self.field is None:
            self.found |= headers_in(batch)
            return ()
        stored = stored_headers(batch, self.field, self.size)
        if stored is not None and stored <= self.known:
            self.found |= stored
            return ()
        for rows in batch.decode():
            for row in () if isinstance(rows, Problem) else rows.rows:
                changed_at(row, self.field, self._add_value)
        return ()

    def _add_value(self, value: Row) -> None:
        if isinstance(value, list):
            for item in value:
                self._add_value(item)
        elif value is not None:
            with suppress(Misfit):  # The real pass reports it.
                self.found |= {self.bytes_of(value)[: self.size]} & self.known

    def merge(self, later: Self, shift: int) -> None:
        self.found |= later.found
