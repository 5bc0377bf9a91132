"""From the options to the source: the job, the inputs, and how their records are read."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from tfr_cli.decoders import TFDS, load_decoder
from tfr_cli.errors import Notices, UsageError, check_choice
from tfr_cli.formats import FORMATS
from tfr_cli.formats.base import ReadOptions
from tfr_cli.formats.csv.dialect import Dialect
from tfr_cli.native import CORE, CORE_FAULTS
from tfr_cli.options.settings import Settings
from tfr_cli.options.table import For
from tfr_cli.source.dataset import Dataset, Job, Progress, ProgressWithoutCore
from tfr_cli.source.presence import check_as_a_set, require_inputs
from tfr_cli.source.splits import ALL, choose_split
from tfr_cli.storage.base import Input, RetryNotes
from tfr_cli.storage.compression.kinds import canonical
from tfr_cli.threads import available_cores

if TYPE_CHECKING:
    from tfr_cli.formats.avro.messages.writer_schemas import WriterSchemas
    from tfr_cli.model.schema import Schema

# A look keeps nothing, and is how a person finds out what is wrong.
_FORGIVEN_TO_A_LOOK = ("missing-shard", "unfinished-job")
_FORGIVEN_IN_PRINT = ("mixed-payloads", "unknown-fields", "partitions")


def for_a_look(settings: Settings, prints_records: bool = False) -> Settings:
    """The settings of a job that only shows what the data is like."""
    forgiven = _FORGIVEN_TO_A_LOOK + (_FORGIVEN_IN_PRINT if prints_records else ())
    return settings.replace(allow=(*settings.allow, *forgiven), split=settings.split or ALL)


def for_printing(settings: Settings) -> Settings:
    """JSON shows each payload as what it is, so one of another type loses nothing."""
    return settings.replace(allow=(*settings.allow, "mixed-payloads"))


def make_job(settings: Settings, notices: Notices) -> Job:
    RetryNotes.tell, notices.allowed = notices.note, settings.allowed()
    progress = Progress()
    if not (CORE or CORE_FAULTS):  # A broken core has had its own warning.
        progress = ProgressWithoutCore(notices, reads_all=settings.limit is None)
    job = Job(settings.jobs or available_cores(), notices, progress)
    if settings.runner:
        from tfr_cli.plan.beam.runner import BeamRunner

        return job._replace(cluster=BeamRunner(settings.runner, settings.beam_option))
    if settings.beam_option:
        raise UsageError("--beam-option needs a runner", "Add --runner NAME.")
    return job


def open_dataset(
    specs: Sequence[str], settings: Settings, job: Job, required: bool = True
) -> Dataset:
    """The source of a job. Unless `required` is off, an input that is missing stops it."""
    if settings.watch is not None:
        return with_records_as_meant(_watched(specs, settings, job, required), settings)
    if settings.idle_timeout is not None:
        raise UsageError("--idle-timeout is for --watch", "Add --watch INTERVAL.")
    dataset = with_records_as_meant(find_files(specs, settings, job, required), settings)
    if required:
        with ExitStack() as on_failure:
            require_inputs(on_failure.push(dataset), settings.allow_missing)
            on_failure.pop_all()
    return dataset


def find_files(
    specs: Sequence[str], settings: Settings, job: Job, required: bool = True
) -> Dataset:
    """The files of one split, without the options that need them to hold records."""
    dataset = Dataset.locate(specs, read_options(settings), job, settings.allow_missing)
    others = settings.schema, settings.output_schema, settings.descriptor, settings.manifest
    dataset.other_files = [Input(path) for path in (*others, settings.features) if path]
    with ExitStack() as on_failure:
        on_failure.push(dataset)
        if settings.split is not None:
            choose_split(dataset, settings.split)
        check_as_a_set(dataset, settings.partial, required, settings.limit is not None)
        on_failure.pop_all()
    return dataset


def _watched(specs: Sequence[str], settings: Settings, job: Job, required: bool) -> Dataset:
    from tfr_cli.source.watch import watched

    if settings.split not in (None, ALL) or settings.decoder == TFDS:
        message = "--watch cannot follow a TFDS folder, whose metadata is written last"
        raise UsageError(message, "Leave out --watch.")
    assert settings.watch is not None
    with find_files(specs, settings, job._replace(notices=job.notices.silent()), False) as present:
        dataset = Dataset([], present.options, job)
        dataset.specs, dataset.other_files = specs, present.files_read
    dataset.arrivals = watched(specs, dataset.options, job, settings.watch, settings.idle_timeout)
    if required:
        dataset.arrivals = _checked_at_the_end(dataset.arrivals, dataset, settings)
    return dataset


def _checked_at_the_end(
    arrivals: Iterable[Input], watching: Dataset, settings: Settings
) -> Iterator[Input]:
    """Until the watch ends, a shard that is missing may yet come."""
    inputs = []
    for input in arrivals:
        inputs.append(input._replace(named=input.path in watching.specs))
        yield input
    with Dataset(inputs, read_options(settings), watching.job) as whole:
        whole.specs = watching.specs
        check_as_a_set(whole, settings.partial, counts=False)
        require_inputs(whole, allow_missing=True)


def with_records_as_meant(dataset: Dataset, settings: Settings) -> Dataset:
    """From now on it gives its records unpacked, with the fields of its partition folders."""
    if settings.split not in (None, ALL, dataset.split) and dataset.inputs:
        raise UsageError(
            "--split is for a TFDS or Hugging Face folder, and these files are in no split of one",
            "Name the split's files instead, as in 'data/train-*'.",
        )
    if settings.load_from and not settings.load:
        raise UsageError("--load-from is for --load", "Add --load NEW=COLUMN.")
    unpacks = any(option.step and option.purpose is For.DECODING for option in settings.given())
    if unpacks or settings.decoder == TFDS:
        from tfr_cli.plan.unpacking import unpack

        with ExitStack() as on_failure:
            unpack(on_failure.push(dataset), settings)
            on_failure.pop_all()
    known = dataset.other_files if dataset.is_live else dataset.inputs
    if not settings.no_partitions and (dataset.is_live or any(one.partitions for one in known)):
        from tfr_cli.source.partitions import Partitions, without_nested_keys

        partitions = Partitions(one for one in known if one.partitions or not dataset.is_live)
        dataset.use_partitions(without_nested_keys(partitions, dataset, known))
    return dataset


def read_options(settings: Settings) -> ReadOptions:
    """How to read. It checks the options too, so that a mistake is found before any work."""
    if settings.from_:
        check_choice("format", settings.from_, list(FORMATS))
    try:
        codecs.lookup(settings.encoding)
    except LookupError:
        hint = "Give one of Python's names, such as utf-8, utf-16 or cp1252."
        raise UsageError(f"there is no text encoding named '{settings.encoding}'", hint) from None
    if settings.environment and not (settings.schema or settings.output_schema):
        raise UsageError("--environment is for a TFDV schema", "Add --schema schema.pbtxt.")
    decoder = _payload_decoder(settings)
    if decoder != "auto":
        load_decoder(decoder, settings.decoding())
    return ReadOptions(
        format=settings.from_,
        compression=canonical(settings.input_compression) if settings.input_compression else None,
        decoder=decoder,
        decoding=settings.decoding(),
        schema=_writers_schema(settings),
        writers=_message_schemas(settings),
        delimiter=settings.delimiter,
        dialect=Dialect.checked(
            settings.columns,
            settings.no_header,
            settings.skip_lines,
            settings.quote,
            settings.escape,
            settings.null,
            settings.header,
            settings.skip_footer,
            settings.decimal,
            settings.thousands,
        ),
        encoding=settings.encoding,
        recover=settings.skip_corrupt,
        allow_empty=settings.allow_empty,
    )


def _payload_decoder(settings: Settings) -> str:
    """--descriptor implies `proto`, unless it is there for another option."""
    if settings.decoder:
        return "example" if settings.decoder == TFDS else settings.decoder
    for_decode = settings.decode and (
        not settings.message or any(text.endswith("=proto") for text in settings.decode)
    )
    return (
        "proto"
        if settings.descriptor and not for_decode and settings.encoder != "proto"
        else "auto"
    )


def _writers_schema(settings: Settings) -> Schema | None:
    if not (settings.schema and settings.from_ and FORMATS[settings.from_].needs_writers_schema):
        return None
    from tfr_cli.model.avro_schema.documents import read_avsc

    return read_avsc(settings.schema, settings.schema_path)


def _message_schemas(settings: Settings) -> WriterSchemas | None:
    if not (path := settings.schema or settings.schema_folder):
        return None
    from tfr_cli.formats.avro.messages.writer_schemas import WriterSchemas

    return WriterSchemas(path, settings.schema_path, settings.limits())
