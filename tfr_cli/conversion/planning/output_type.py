"""Step three of a plan: what the writer needs, and the last stages that give it that."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tfr_cli.contracts.contract import AvroSchemaFile, Contract
from tfr_cli.conversion.list_lengths import contract_lengths
from tfr_cli.conversion.planning.losses import warn_of_lost_branches, warn_of_lost_empty_lists
from tfr_cli.conversion.planning.request import Request
from tfr_cli.conversion.planning.source_types import SourceType, payload_type
from tfr_cli.conversion.planning.survey import Survey
from tfr_cli.conversion.stages import Stage, Staged
from tfr_cli.conversion.typing_stages import Conform, Wrap
from tfr_cli.formats import FORMATS, Format
from tfr_cli.formats.base import WriteOptions
from tfr_cli.formats.spark_calendar import without_disputed_marks
from tfr_cli.model import types

if TYPE_CHECKING:
    from tfr_cli.contracts.conversion_check import ConversionCheck


def writer_needs(
    survey: Survey, request: Request, source: SourceType, records: Staged, target: WriteOptions
) -> tuple[tuple[Stage, ...], WriteOptions]:
    """All the stages, and `target` with the type of what they give."""
    form, file = FORMATS[target.format], request.output_schema
    notices = survey.dataset.job.notices
    is_shown = (target.as_stream or target.as_values) and not (
        request.to_table or request.to_examples
    )
    if records.schema and not form.uses_avro_schema and not is_shown:
        warn_of_lost_branches(records.schema, form.title, notices)
    if isinstance(file, AvroSchemaFile):
        schema = types.table_type(file.schema, survey.dataset.options.limits)
        kept = file.schema if form.uses_avro_schema else schema
        records = records.then(Conform(schema, lenient=True), kept)
    else:
        if file:
            from tfr_cli.contracts.fitting import extended
            from tfr_cli.conversion.contract_stage import FitContract

            contract = extended(file, records.schema) if file.extra_features else file
            fit = FitContract(contract, checks=True)
            records = records.then(fit, fit.schema())._replace(lengths=contract_lengths(file))
        bare = _names_to_unwrap(survey, request, records, form)
        if not target.in_memory:  # There it is the default, and nothing is stored.
            uneven = sorted(name for name in bare if not records.lengths[name].always_one)
            warn_of_lost_empty_lists(uneven, notices)
        if not request.to_table:
            target = target._replace(style=target.style._replace(unwrap=bare))
        elif bare and records.schema:
            from tfr_cli.conversion.columns.stage import ColumnStage
            from tfr_cli.conversion.columns.steps import Unwrap

            unwrap = ColumnStage([Unwrap(bare)], [])
            records = records.then(unwrap, unwrap.plan(records.schema))
        if form.uses_avro_schema:
            records = _for_avro(survey, source, records)
        elif not (request.to_table or request.to_examples):
            records = records._replace(schema=None)
    if form.needs_columns:
        records = _as_columns(records)
    target = _carried_over(survey, request, target, changed=bool(records.stages))
    return records.stages, target._replace(schema=records.schema)


def output_check(survey: Survey, request: Request) -> ConversionCheck | None:
    contract = request.output_schema
    if not (isinstance(contract, Contract) and contract.asks_more_than_fitting):
        return None
    from tfr_cli.contracts.conversion_check import ConversionCheck

    return ConversionCheck(contract, survey.dataset.options.limits, of_output=True, is_fitted=True)


def _names_to_unwrap(
    survey: Survey, request: Request, records: Staged, form: Format
) -> frozenset[str]:
    """Unasked, a feature that always has one value is bare in a cell of text."""
    known = records.lengths.items()
    if request.unwrap:
        return frozenset(name for name, lengths in known if lengths.at_most_one)
    if form.holds_text_cells and (request.output_schema or survey.holds_examples):
        return frozenset(name for name, lengths in known if lengths.always_one)
    return frozenset()


def _for_avro(survey: Survey, source: SourceType, records: Staged) -> Staged:
    if survey.all_avro and survey.headers and not (records.stages or source.partitions):
        return records._replace(schema=source.read_options.schema or survey.headers[0].schema)
    if survey.all_declared or not records.schema:
        return records
    examples = source.profile if survey.holds_examples and not records.stages else None
    if examples and examples.has_one_kind_each() and not types.is_sequence(records.schema):
        return records  # They are already of the type that was found in them.
    return records.then(Conform(records.schema, lenient=False), records.schema)


def _as_columns(records: Staged) -> Staged:
    """A record that is not an object becomes one column."""
    schema = records.schema
    if not schema or types.kind_of(schema) == "record":
        return records
    if types.kind_of(schema) in ("string", "bytes"):
        return records.then(Wrap(types.PAYLOAD_FIELD), payload_type(schema))
    if types.columns_of(schema):  # Objects among other things, which are the misfits.
        schema = next(b for b in types.branches(schema) if types.kind_of(b) == "record")
        return records.then(Conform(schema, lenient=False), schema)
    return records.then(Wrap("value"), types.record_of({"value": schema}))


def _carried_over(
    survey: Survey, request: Request, target: WriteOptions, changed: bool
) -> WriteOptions:
    """What the output keeps of the input: payloads' type, or a file's codec and metadata."""
    form = FORMATS[target.format]
    if form.holds_payloads and changed and not target.encoder:
        frames = None if request.to_examples else survey.frames
        return target._replace(encoder=frames.decoder) if frames else target
    is_same = survey.formats == [form]
    share_types = all(other.has_arrow_types for other in (form, *survey.formats))
    if not (is_same or share_types) or not survey.headers:
        return target
    first, *others = survey.headers
    # Avro's metadata is the user's. Other formats' describes the columns, so all must agree on it.
    metadata = {
        key: value
        for key, value in (first.metadata or {}).items()
        if form.uses_avro_schema or all((h.metadata or {}).get(key) == value for h in others)
    }
    if metadata and others:
        metadata = without_disputed_marks(metadata, [other.metadata or {} for other in others])
    codec = target.codec or (first.codec if is_same else None)
    return target._replace(codec=codec, metadata=metadata or None)
