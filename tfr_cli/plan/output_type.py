"""What the writer needs of the records, and the last changes that give it that."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from tfr_cli.contracts.contract import AvroSchemaFile, Contract
from tfr_cli.errors import DataError, Notices, Problem
from tfr_cli.formats import FORMATS
from tfr_cli.formats.base import WriteOptions
from tfr_cli.formats.spark_calendar import without_disputed_marks
from tfr_cli.model import types
from tfr_cli.model.schema import PAYLOAD, Record, Schema
from tfr_cli.model.storable import common_type, without_stray_unions
from tfr_cli.model.unions import has_like_records, wrapper
from tfr_cli.plan.decoded_types import message_types, stored_types
from tfr_cli.plan.field_change import FieldChange
from tfr_cli.plan.source_type import SourceType, payload_type
from tfr_cli.plan.survey import Request, Survey, Typed, contract_lengths
from tfr_cli.steps.changes import Change
from tfr_cli.steps.typing import Conform, Unwrap, Wrap

if TYPE_CHECKING:
    from tfr_cli.contracts.conversion_check import ConversionCheck

_NAMES_SHOWN = 5


def writer_needs(
    survey: Survey, request: Request, source: SourceType, records: Typed, target: WriteOptions
) -> tuple[tuple[Change, ...], WriteOptions]:
    """All the changes, and `target` with the type of what they give."""
    form, file = FORMATS[target.format], request.output_schema
    notices = survey.dataset.job.notices
    if records.schema and form.holds_payloads and target.encoder != "json":
        _refuse_lost_branches(records.schema, form.title, notices)
    elif records.schema and request.fields and has_like_records(records.schema):
        # Records that have lost the fields that told them apart now need their names.
        records = records.then(Conform(records.schema, lenient=False), records.schema)
    has_one_type = (request.to_table or request.to_examples) and not form.holds_text_cells
    if records.schema and has_one_type and not (file or survey.all_avro):
        _refuse_unlike_times(records.schema, _DeclaredUnions(survey, request))
    if isinstance(file, AvroSchemaFile):
        schema = types.table_type(file.schema, survey.dataset.options.limits)
        kept = file.schema if form.uses_avro_schema else schema
        records = records.then(Conform(schema, lenient=True), kept)
    else:
        if file:
            from tfr_cli.contracts.fitting import extended
            from tfr_cli.steps.fit_contract import FitContract

            contract = extended(file, records.schema) if file.extra_features else file
            narrows = survey.holds_examples or request.to_examples
            fit = FitContract(contract, checks=True, narrows=narrows, source=records.schema)
            records = records.then(fit, fit.schema())._replace(lengths=contract_lengths(file))
        bare = _names_to_unwrap(survey, request, records, target)
        if not target.in_memory:  # There nothing is stored.
            uneven = sorted(name for name in bare if not records.lengths[name].always_one)
            _note_empty_lists(uneven, notices)
        if not request.to_table:
            target = target._replace(style=target.style._replace(unwrap=bare))
        elif bare and records.schema:
            unwrap = FieldChange([Unwrap(bare)], [])
            records = records.then(unwrap, unwrap.type_after(records.schema))
        if form.uses_avro_schema:
            records = _for_avro(survey, source, records)
        elif not (request.to_table or request.to_examples):
            records = records._replace(schema=None)
    if form.needs_columns:
        records = _as_columns(records, survey.all_declared)
    if form.has_arrow_types and records.schema:
        is_meant = _DeclaredUnions(survey, request).has
        records = records._replace(schema=without_stray_unions(records.schema, is_meant))
    target = _carried_over(survey, request, target, changed=bool(records.changes))
    return records.changes, target._replace(schema=records.schema)


def output_check(survey: Survey, request: Request) -> ConversionCheck | None:
    contract = request.output_schema
    if not (isinstance(contract, Contract) and contract.asks_more_than_fitting):
        return None
    from tfr_cli.contracts.conversion_check import ConversionCheck

    return ConversionCheck(contract, survey.dataset.options.limits, of_output=True, is_fitted=True)


def _names_to_unwrap(
    survey: Survey, request: Request, records: Typed, target: WriteOptions
) -> frozenset[str]:
    """Unasked, a feature that always has one value is bare in a cell of text."""
    known = records.lengths.items()
    if request.unwrap and not target.keeps_empty_lists:
        return frozenset(name for name, lengths in known if lengths.at_most_one)
    in_cells = FORMATS[target.format].holds_text_cells
    if request.unwrap or (in_cells and (request.output_schema or survey.holds_examples)):
        return frozenset(name for name, lengths in known if lengths.always_one)
    return frozenset()


def _for_avro(survey: Survey, source: SourceType, records: Typed) -> Typed:
    if survey.all_avro and survey.headers and not (records.changes or source.partitions):
        return records._replace(schema=source.read_options.schema or survey.headers[0].schema)
    if survey.all_declared or not records.schema:
        return records
    examples = source.profile if survey.holds_examples and not records.changes else None
    if examples and examples.has_one_kind_each() and not types.is_sequence(records.schema):
        return records  # They are already of the type that was found in them.
    return records.then(Conform(records.schema, lenient=False), records.schema)


class _DeclaredUnions:
    """The unions that a schema states, unlike those that come of values or files that disagree."""

    def __init__(self, survey: Survey, request: Request) -> None:
        self._survey, self._request = survey, request

    @cached_property
    def _kinds(self) -> set[frozenset[str]]:
        files = self._request.input_schema, self._request.output_schema
        schemas = {header.schema for header in self._survey.headers}
        schemas |= {file.schema for file in files if isinstance(file, AvroSchemaFile)}
        schemas.update(message_types(self._survey.dataset.options).values())
        schemas |= stored_types(self._survey.dataset)
        limits = self._survey.dataset.options.limits
        tables = (types.table_type(schema, limits) for schema in schemas)
        places = (choices for table in tables for _, choices in types.places_in(table))
        return {frozenset(map(types.kind_of, choices)) for choices in places if len(choices) > 1}

    def has(self, choices: list[Schema]) -> bool:
        kinds = list(map(types.kind_of, choices))
        if kinds.count("record") > 1 or any(one.issubset(kinds) for one in self._kinds):
            return True
        # Avro's versions merge into a union, unless one type is promoted to the other.
        return self._survey.all_avro and common_type(choices) in (None, "string")


def _as_columns(records: Typed, is_declared: bool) -> Typed:
    """A record that is not an object becomes one column. If it is declared so, it comes back."""
    schema = records.schema
    if not schema or types.kind_of(schema) == "record":
        return records
    is_payload = types.kind_of(schema) in ("string", "bytes")
    if is_declared:
        table = wrapper(schema, types.PAYLOAD_FIELD if is_payload else "value")
        if is_payload:
            table = table.replace(attributes={**table.attributes, PAYLOAD: "tfrecord"})
        return records.then(Wrap(table.fields[0].name, table), table)
    if is_payload:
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
        frames = None if request.to_examples else survey.payloads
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
    keeps_codec = is_same and first.codec not in form.read_only_codecs
    codec = target.codec or (first.codec if keeps_codec else None)
    return target._replace(codec=codec, metadata=metadata or None)


def _refuse_unlike_times(schema: Schema, declared: _DeclaredUnions) -> None:
    """No one column holds times beside numbers, or times in UTC beside those of no zone."""
    for path, choices in types.places_in(schema):
        if len(choices) < 2 or declared.has(choices):
            continue
        kinds = set(map(types.kind_of, choices))
        zones = {kind.startswith("local-") for kind in kinds if "timestamp" in kind}
        if kinds & types.NUMBERS and (zones or "date" in kinds):
            other = "a bare number"
            hint = f"Give its unit with --cast {path}={'timestamp' if zones else 'date'}:s, :ms, "
            hint += ":us, :ns or :excel."
        elif len(zones) > 1:
            other = "one with no time zone"
            hint = f"If all are in UTC, say so with --cast {path}=timestamp."
        else:
            continue
        message = f"'{path}' is a time in some records, and {other} in others"
        raise DataError(message, hint, code="schema")


def _refuse_lost_branches(schema: Schema, title: str, notices: Notices) -> None:
    """An Example's features do not say which of several like records they came from."""
    for path, choices in types.places_in(schema):
        objects = [choice for choice in choices if types.kind_of(choice) in ("record", "map")]
        shapes = {frozenset(types.columns_of(choice)) for choice in objects}
        has_map = any(types.kind_of(choice) == "map" for choice in objects)
        if len(objects) > 1 and (has_map or len(shapes) < len(objects)):
            names = " or ".join(
                choice.name if isinstance(choice, Record) else "a map"
                for choice in objects[:_NAMES_SHOWN]
            )
            subject = f"'{path}'" if path else "a record"
            message = f"{subject} may be {names}, and {title} does not record which"
            hint = "To keep that, write Avro, Parquet or JSONL."
            notices.report(Problem("lost-branch", message, hint, topic=path))


def _note_empty_lists(names: list[str], notices: Notices) -> None:
    if names:
        listed = ", ".join(f"'{name}'" for name in names[:_NAMES_SHOWN])
        more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
        notices.note(
            f"--unwrap writes an empty list as null, like a missing one, in {listed}{more}. "
            "To tell them apart, leave out --unwrap."
        )
