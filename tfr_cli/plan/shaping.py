"""Plans the changes: the source's type, the field steps, and what the writer needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tfr_cli.contracts.contract import AvroSchemaFile, Contract
from tfr_cli.decoders.example import EXAMPLE_DECODERS
from tfr_cli.errors import UsageError
from tfr_cli.formats import DEFAULT_FORMAT, FORMATS
from tfr_cli.formats.base import ReadOptions, WriteOptions
from tfr_cli.model import types
from tfr_cli.options.settings import Settings
from tfr_cli.plan.column_path import column_path
from tfr_cli.plan.field_change import PatternChange, fused
from tfr_cli.plan.field_steps import FieldSteps
from tfr_cli.plan.name_checks import NameCheck
from tfr_cli.plan.output_type import output_check, writer_needs
from tfr_cli.plan.shaper import Shaper, Shaping
from tfr_cli.plan.source_type import SourceType, input_check, note_inferred_types, source_type
from tfr_cli.plan.survey import Request, Survey, Typed
from tfr_cli.source.dataset import Dataset
from tfr_cli.steps.base import Step
from tfr_cli.steps.changes import FieldStep

if TYPE_CHECKING:
    from tfr_cli.plan.guess import TypeGuess

_MANY_COLUMNS = 16


def plan_shaping(
    dataset: Dataset,
    settings: Settings,
    steps: Sequence[Step],
    target: WriteOptions,
    live: bool,
    also_read: Sequence[str],
    guess: TypeGuess | None = None,
) -> tuple[ReadOptions, Shaper, NameCheck]:
    """How to read, how to change, and whether the field steps' names exist.

    `live`: the input has no end. `also_read`: fields that the sink looks at before they change.
    """
    survey = Survey(dataset)
    remakes_examples = target.only_looks and survey.holds_examples
    if remakes_examples:
        target = target._replace(format=DEFAULT_FORMAT)
    request = _request(survey, settings, steps, target)._replace(live=live)
    request = request._replace(guess=guess.profile if guess else None)
    request = request._replace(also_read=(*also_read, *request.also_read))
    source = source_type(survey, request)
    if survey.any_cells:
        from tfr_cli.plan.cell_types import judge_cells

        judge_cells(survey, request, source.profile, steps, target)
    names = _checked_names(survey, request, source)
    fields = FieldSteps([step.with_groups(names.groups) for step in request.fields.steps])
    request = request._replace(fields=fields.for_type(source.records.schema))
    records = _with_field_steps(request, source.records)
    note_inferred_types(survey, request, source, records.schema)
    changes, target = writer_needs(survey, request, source, records, target)
    has_no_writer = target.as_values or (target.only_looks and not remakes_examples)
    # A table needs the columns anyway, so it gains nothing from Examples that are made anew.
    only_renames = request.fields and len(changes) == 1 and not request.to_table
    shaping = Shaping(
        changes,
        column_path(survey, request, source, changes, target),
        request.fields.as_renaming() if only_renames else None,
        source.opaque_decoder,
        source.cell_types,
        records.schema if has_no_writer and not request.output_schema else None,
        remakes_examples,
        input_check(survey, request, source),
        output_check(survey, request),
    )
    if settings.set:
        from tfr_cli.plan.splicing import splicer

        shaping = shaping._replace(splicer=splicer(request.fields, changes, settings.limits()))
    return _read_options(survey, request, source), Shaper(target, shaping), names


def _request(
    survey: Survey, settings: Settings, steps: Sequence[Step], target: WriteOptions
) -> Request:
    form = FORMATS[target.format]
    choosing = [step for step in steps if not isinstance(step, FieldStep)]
    input_schema = output_schema = None
    if settings.schema or settings.output_schema:
        from tfr_cli.contracts.schema_file import load_schema

        input_schema, output_schema = (
            load_schema(path, settings, survey.dataset.job.notices) if path else None
            for path in (settings.schema, settings.output_schema)
        )
    if target.encoder:
        makes_examples = target.encoder in EXAMPLE_DECODERS
    else:
        makes_examples = output_schema is not None or not survey.holds_other_payloads
    stays_cells = form.holds_text_cells and survey.formats == [form]
    return Request(
        FieldSteps([step for step in steps if isinstance(step, FieldStep)]),
        input_schema,
        output_schema,
        settings.unwrap,
        purpose=f"writing {form.name}",
        to_table=form.needs_schema,
        to_examples=form.holds_payloads and makes_examples,
        copies_cells=stays_cells and not (input_schema or output_schema or settings.unwrap),
        keeps_avro_schema=survey.all_avro and form.uses_avro_schema and not output_schema,
        also_read=tuple(name for step in choosing for name in step.reads),
        reads_whole=any(step.reads_every_field for step in steps),
    )


def _checked_names(survey: Survey, request: Request, source: SourceType) -> NameCheck:
    fields, keys = request.fields, source.partitions.kinds if source.partitions else ()
    groups = [name for step in fields.steps if step.takes_groups for name in step.reads]
    names = dict.fromkeys(fields.input_names, fields.unknown)
    check = NameCheck(names, keys, fields.patterns, groups, only_fields=True)
    check.count_as_present(fields.made)
    if schema := source.records.schema:
        check.look_at_types([schema] if schema != types.record_of({}) else [])
        return check
    check.look_at_records(survey.dataset, source.read_options, request.live)
    contract = request.input_schema
    stated = contract.features if isinstance(contract, Contract) else {}
    for name, refusal in check.refusals().items() if request.live else ():
        if not fields.uses(name) and name not in stated:  # Misspelt, it lets the field through.
            hint = "If it comes only later, list it in a contract, and give that as --schema."
            raise UsageError(f"{refusal.problem.message} so far", f"{refusal.problem.hint} {hint}")
    return check


def _with_field_steps(request: Request, records: Typed) -> Typed:
    fields = request.fields
    if not fields:
        return records
    narrows = not request.to_examples or bool(request.output_schema)
    if fields.patterns:
        records = records.then(PatternChange(fields, narrows), None)
    else:
        single = frozenset(name for name, lengths in records.lengths.items() if lengths.at_most_one)
        change = fused(fields, single, narrows)
        records = records.then(change, records.schema and change.type_after(records.schema))
    return records._replace(lengths=fields.lengths_after(records.lengths))


def _read_options(survey: Survey, request: Request, source: SourceType) -> ReadOptions:
    """Where the format can, the columns that nothing uses are left unread."""
    needs_all = request.input_schema or request.reads_whole
    can_skip = all(form.skips_columns for form in survey.formats) and not needs_all
    used = request.fields.used_type(source.records.schema, request.also_read) if can_skip else None
    options = source.read_options._replace(decimals=frozenset(_decimal_paths(survey, request)))
    width = len(types.columns_of(used or source.records.schema or "null"))
    options = options._replace(is_wide=request.to_table and width >= _MANY_COLUMNS)
    return options._replace(schema=used) if used else options


def _decimal_paths(survey: Survey, request: Request) -> Iterator[str]:
    """Of the input's fields that a schema or a step makes decimals."""
    yield from (name for step in request.fields.steps for name in step.wants_decimals)
    old_names = {request.fields.name_after(name): name for name in request.fields.input_names}
    for file, names in ((request.input_schema, {}), (request.output_schema, old_names)):
        if isinstance(file, AvroSchemaFile):
            table = types.table_type(file.schema, survey.dataset.options.limits)
            for path, choices in types.places_in(table):
                if any("decimal" in types.kind_of(choice) for choice in choices):
                    yield names.get(path, path)
