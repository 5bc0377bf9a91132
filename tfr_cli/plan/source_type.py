"""The type of the source, as it is declared, given, or inferred."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from tfr_cli.contracts.contract import AvroSchemaFile, Contract
from tfr_cli.errors import Notices, UsageError
from tfr_cli.formats.base import ReadOptions
from tfr_cli.model import types
from tfr_cli.model.features import KIND_NAMES, Layout
from tfr_cli.model.schema import PAYLOAD, Array, Schema
from tfr_cli.plan.durations import needs_rescaling
from tfr_cli.plan.evolved import readers_schema
from tfr_cli.plan.scan import first_pass
from tfr_cli.plan.survey import Request, Survey, Typed, contract_lengths
from tfr_cli.source.dataset import Dataset
from tfr_cli.steps.changes import ListLengths
from tfr_cli.steps.typing import Conform, Reencode, Wrap

if TYPE_CHECKING:
    from tfr_cli.contracts.conversion_check import ConversionCheck
    from tfr_cli.plan.type_profile import TypeProfile
    from tfr_cli.source.partitions import Partitions
    from tfr_cli.steps.base import Step

_TYPES_LISTED = 200


class SourceType(NamedTuple):
    """What is known of the source's records, and how to read them so."""

    records: Typed  # Their type, if it is known, and any change that holds them to it.
    read_options: ReadOptions
    partitions: Partitions | None
    opaque_decoder: str | None  # For payloads that travel whole: bytes or utf-8.
    profile: TypeProfile | None  # What the first pass found, if there was one.
    cell_types: Schema | None  # What CSV's cells are typed as, once the records are chosen.


def source_type_of(
    dataset: Dataset, as_table: bool = False, steps: Sequence[Step] = ()
) -> SourceType:
    """For a job that changes no field. `as_table` insists on one type for all the records."""
    survey, request = Survey(dataset), Request(to_table=as_table, live=dataset.is_live)
    source = source_type(survey, request)
    if survey.any_cells:
        from tfr_cli.plan.cell_types import judge_cells

        judge_cells(survey, request, source.profile, steps)
    note_inferred_types(survey, request, source, source.records.schema)
    return source


def inferred_type(found: TypeProfile, notices: Notices) -> Schema | None:
    """Of the records that declare none."""
    for doubt, _ in found.csv.doubts() if found.csv else ():
        notices.warn_of(doubt)
    known = [found.schema(), found.csv.schema() if found.csv and found.csv.rows else None]
    return types.merged(filter(None, known)) if any(known) else None


def profile_types(dataset: Dataset, with_declared: bool = False) -> TypeProfile:
    """A first pass over the stored records, without their folders' fields."""
    from tfr_cli.plan.type_profile import TypeProfile

    dataset.rewindable()
    make = partial(TypeProfile, dataset.options.limits, with_declared)
    return first_pass(dataset, make, dataset.options._replace(folders=None))


def source_type(survey: Survey, request: Request) -> SourceType:
    profile = _first_pass(survey, request)
    opaque = None
    if _must_invent_table(request):
        opaque = _opaque_decoder(survey, request, profile.decoders if profile else None)
    partitions = None if opaque else survey.dataset.partitions
    read_schema = cell_types = None
    if opaque:
        if decoder := _decoder_with_fields(survey):
            survey.dataset.job.notices.note(
                f"each {decoder} goes whole into the column '{types.PAYLOAD_FIELD}'. "
                f"For a column of each field, give -d {decoder}."
            )
        schema = payload_type("string" if opaque == "utf-8" else "bytes")
        records = Typed().then(Wrap(types.PAYLOAD_FIELD), schema)
    elif read_schema := readers_schema(survey, request):
        schema = types.table_type(read_schema, survey.dataset.options.limits)
        schema = partitions.type_with_keys(schema) if partitions else schema
        records = Typed(schema)
        if not survey.all_avro:  # An Avro reader resolves its rows itself.
            records = records.then(Conform(schema, lenient=True), schema)
    else:
        known = _declared_types(survey, request)
        if survey.any_cells:
            from tfr_cli.plan.cell_types import cell_schema, parsed_types

            read_schema = cell_schema(survey, request, profile)
            cell_types = parsed_types(read_schema, request, profile)
            known.append(cell_types)
        records = _merged_type(survey, request, known, profile, partitions)
        if len(known) > 1 and needs_rescaling(known, records.schema or "null", survey.all_arrow):
            read_schema = records.schema
    lengths = profile.list_lengths() if profile else {}
    if partitions and survey.holds_examples:
        lengths = dict.fromkeys(partitions.kinds, ListLengths(True, True)) | lengths
    records = records._replace(lengths=lengths | contract_lengths(request.input_schema))
    options = survey.dataset.options._replace(schema=read_schema)
    if profile and profile.csv:
        styles = tuple(profile.csv.number_styles().items())
        options = options._replace(dialect=options.dialect._replace(column_numbers=styles))
    if cell_types and partitions:
        cell_types = partitions.type_with_keys(cell_types)
    return SourceType(records, options, partitions, opaque, profile, cell_types)


def input_check(survey: Survey, request: Request, source: SourceType) -> ConversionCheck | None:
    if not isinstance(request.input_schema, Contract):
        return None
    from tfr_cli.contracts.conversion_check import ConversionCheck

    keys = frozenset(source.partitions.kinds if source.partitions else ())
    limits, is_fitted = survey.dataset.options.limits, source.records.is_fitted
    return ConversionCheck(request.input_schema, limits, is_fitted=is_fitted, partition_keys=keys)


def payload_type(schema: Schema) -> Schema:
    return types.record_of({types.PAYLOAD_FIELD: schema}).replace(attributes={PAYLOAD: "tfrecord"})


def _must_invent_table(request: Request) -> bool:
    return request.to_table and not request.input_schema and not request.output_schema


def _opaque_decoder(
    survey: Survey, request: Request, decoders_seen: set[str] | None = None
) -> str | None:
    """Events and tensors travel whole, since not all fit one table, unless a field is named."""
    names = set(request.fields.input_names)
    is_one_type = len(decoders_seen or ()) < 2
    if names and types.PAYLOAD_FIELD not in names and is_one_type and _decoder_with_fields(survey):
        return None
    return survey.opaque_decoder(decoders_seen)


def _decoder_with_fields(survey: Survey) -> str | None:
    decoder = survey.payloads.decoder if survey.payloads else None
    return decoder if decoder in ("event", "tensor") else None


def _first_pass(survey: Survey, request: Request) -> TypeProfile | None:
    if not (reason := _reason_for_first_pass(survey, request)):
        return None
    if request.live:
        raise UsageError(
            f"{reason} needs the types of all the records, and live input has no end",
            "Describe the input with --schema, or the output with --output-schema. "
            "`tfr schema --json` makes such a file from a sample.",
        )
    if request.guess and survey.holds_examples and (guessed := request.guess()):
        return guessed
    return profile_types(survey.dataset, request.unwrap or request.fields.needs_types)


def _reason_for_first_pass(survey: Survey, request: Request) -> str | None:
    files = request.input_schema, request.output_schema
    untyped = survey.any_untyped and not _is_complete(request.input_schema)
    if untyped and _must_invent_table(request) and (frames := survey.payloads):
        opaque = _opaque_decoder(survey, request)
        # Payloads that only begin as text may go on as bytes.
        untyped = not opaque or (frames.guessed and opaque == "utf-8")
    if untyped and request.fields.needs_types:
        return next(step.flag for step in request.fields.steps if step.needs_types)
    needs_type = request.to_table or (request.to_examples and not survey.holds_examples)
    if untyped and needs_type and not _is_complete(request.output_schema):
        return request.purpose
    lacks_lengths = request.unwrap and not any(isinstance(file, Contract) for file in files)
    if lacks_lengths and (request.input_schema or _may_hold_lists(survey)):
        return "--unwrap"
    if not survey.any_cells:
        return None
    from tfr_cli.plan.cell_types import needs_inference

    return "reading CSV" if needs_inference(survey, request) else None


def _may_hold_lists(survey: Survey) -> bool:
    if not survey.all_declared:
        return True
    limits = survey.dataset.options.limits
    tables = (types.table_type(header.schema, limits) for header in survey.headers)
    return any(isinstance(branch, Array) for table in tables for branch in types.types_in(table))


def _is_complete(file: Contract | AvroSchemaFile | None) -> bool:
    """Whether a schema names every field that a record may have."""
    return file is not None and not (isinstance(file, Contract) and file.extra_features)


def _declared_types(survey: Survey, request: Request) -> list[Schema]:
    if not (request.to_table or request.to_examples or request.fields or survey.all_arrow):
        return []
    distinct: list[Schema] = []
    for header in survey.headers[:1] if request.keeps_avro_schema else survey.headers:
        if header.schema not in distinct:
            distinct.append(header.schema)
    return [types.table_type(schema, survey.dataset.options.limits) for schema in distinct]


def _merged_type(
    survey: Survey,
    request: Request,
    known: list[Schema],
    profile: TypeProfile | None,
    partitions: Partitions | None,
) -> Typed:
    """`known` has the types of the inputs that are not untyped."""
    inferred = _with_declared_types(survey, profile.schema()) if profile else None
    contract = request.input_schema
    needs_fitting = not survey.holds_examples or request.to_table or request.fields.needs_types
    if isinstance(contract, Contract) and survey.any_untyped and needs_fitting:
        from tfr_cli.contracts.fitting import extended
        from tfr_cli.steps.fit_contract import FitContract

        if inferred and contract.extra_features:
            contract = extended(contract, inferred)
        if partitions:
            contract = extended(contract, partitions.type_with_keys(types.record_of({})))
        narrows = survey.holds_examples or request.to_examples
        fit = FitContract(contract, checks=False, narrows=narrows)
        return Typed().then(fit, fit.schema())._replace(is_fitted=True)
    if survey.any_untyped and not profile:
        return Typed()
    known = [*known, inferred] if inferred else known
    schema = types.merged(known) if known else types.record_of({})
    records = Typed(
        partitions.type_with_keys(schema, survey.holds_examples) if partitions else schema
    )
    # The files' types may give a feature two kinds.
    if len(known) > 1 and request.to_examples and any(f.holds_payloads for f in survey.formats):
        return records.then(Reencode(), records.schema)
    return records


def _with_declared_types(survey: Survey, inferred: Schema | None) -> Schema | None:
    """--decode leaves the other fields the types that their files declare."""
    dataset, unpacking = survey.dataset, survey.dataset.options.unpacking
    if not (inferred and unpacking):
        return inferred
    readers = dataset.readers(dataset.options._replace(unpacking=None))
    stored = [unpacking.stored_type or reader.schema for reader in readers]
    if not stored or not all(stored):
        from tfr_cli.plan.decoded_types import with_message_types

        return with_message_types(inferred, dataset.options)
    tables = (types.table_type(schema, dataset.options.limits) for schema in filter(None, stored))
    return unpacking.with_declared_types(inferred, types.merged(tables))


def note_inferred_types(
    survey: Survey, request: Request, source: SourceType, schema: Schema | None
) -> None:
    """Tell of the types that were guessed. `schema` is theirs after the column options."""
    if not source.profile or not schema or source.opaque_decoder:
        return
    if survey.holds_examples or survey.all_declared or request.copies_cells:
        return
    if request.to_examples and not request.output_schema:
        layout = Layout(schema)
        leaves = (layout.features | layout.feature_lists).items()
        listed = [f"{name}: {KIND_NAMES[leaf.kind]}" for name, leaf in leaves if name]
    else:
        listed = [f"{n}: {types.described(t)}" for n, t in types.columns_of(schema).items()]
    if len(listed) > _TYPES_LISTED:
        listed[_TYPES_LISTED:] = [f"and {len(listed) - _TYPES_LISTED:,} more"]
    if listed:
        survey.dataset.job.notices.note(f"inferred types: {', '.join(listed)}")
