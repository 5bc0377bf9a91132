"""The types that a conversion reads CSV columns as."""

from __future__ import annotations

from collections.abc import Sequence

from tfr_cli.contracts.contract import Contract
from tfr_cli.contracts.fitting import cell_types
from tfr_cli.errors import UsageError
from tfr_cli.formats import FORMATS
from tfr_cli.formats.base import WriteOptions
from tfr_cli.formats.csv.writer import LITERAL
from tfr_cli.model.schema import Annotated, Schema
from tfr_cli.model.types import (
    branches,
    columns_of,
    is_nullable,
    kind_of,
    optional,
    record_of,
    table_type,
    union,
)
from tfr_cli.plan.survey import Request, SchemaFile, Survey
from tfr_cli.plan.type_profile import TypeProfile
from tfr_cli.steps.base import Scope, Step
from tfr_cli.steps.changes import FieldStep

_ANY_DECIMAL = Annotated("bytes", "big-decimal")


def needs_inference(survey: Survey, request: Request) -> bool:
    if not (request.input_schema or request.output_schema):
        return True
    return not _stated_types(survey, request).keys() >= set(survey.cell_names)


def cell_schema(survey: Survey, request: Request, profile: TypeProfile | None) -> Schema:
    """A column's type is the one that is stated, or else inferred, or else text."""
    if any(form.uses_avro_schema for form in survey.formats):
        raise UsageError("CSV and Avro cannot be read together", "Convert one of them first.")
    stated = _stated_types(survey, request)
    if not (profile and profile.csv and profile.csv.rows):
        names = [*survey.cell_names, *_column_types(survey, request.input_schema)]
        return record_of({name: stated.get(name, optional("string")) for name in names})
    inferred = columns_of(profile.csv.schema())
    for name in (name for step in request.fields.steps for name in step.wants_decimals):
        if branches(inferred.get(name, "null")) == ["double"]:
            inferred[name] = union([_ANY_DECIMAL], is_nullable(inferred[name]))
    return record_of({name: stated.get(name, type_) for name, type_ in inferred.items()})


def judge_cells(
    survey: Survey,
    request: Request,
    profile: TypeProfile | None,
    steps: Sequence[Step],
    target: WriteOptions | None = None,
) -> None:
    """Refuses a column whose type is in doubt, where the job would store that type or act on it."""
    if not (profile and profile.csv):
        return
    notices, stated = survey.dataset.job.notices, _stated_types(survey, request)
    steps = [step for step in steps if not isinstance(step, FieldStep)]
    # What only deals records to parts loses none by taking two codes for one.
    harmless = {name for step in steps if not step.drops_records for name in step.reads}
    filters = [step for step in steps if step.scope is Scope.RECORD and step.fills_rejects]
    filtered = {name for step in filters for name in step.reads}
    keys = set(request.also_read) - filtered - harmless
    keys |= {n for step in steps if step.drops_records and step not in filters for n in step.reads}
    cast = {name for step in request.fields.steps for name in step.wants_numbers}
    for doubt, may_be_wrong in profile.csv.doubts():
        name = doubt.topic
        is_written = request.fields.uses(name)
        if name in stated or (name in cast and name not in filtered):
            continue
        if may_be_wrong and (name in filtered or (is_written and target and _stores_types(target))):
            notices.report(doubt)
        elif is_written or name in filtered | keys:
            notices.warn_of(doubt)
    compares_all = any(step.reads_every_field and not step.has_output for step in steps)
    for doubt in profile.csv.doubts_as_keys():
        if (compares_all or doubt.topic in keys) and doubt.topic not in stated.keys() | cast:
            notices.report(doubt)


def _stores_types(target: WriteOptions) -> bool:
    form = FORMATS[target.format]
    is_typed = form.holds_payloads or (form.needs_schema and not form.holds_text_cells)
    return is_typed and not (target.only_looks or target.as_values)


def parsed_types(schema: Schema, request: Request, profile: TypeProfile | None) -> Schema:
    """`schema`, but with text for the columns that need no parsing once the records are chosen."""
    columns, types = request.fields, dict(columns_of(schema))
    used = columns_of(columns.used_type(schema) or schema)
    types |= dict.fromkeys(types.keys() - used.keys(), optional("string"))
    if request.copies_cells and profile:
        # Numbers with commas are spelled plainly, since the output may be split at commas.
        changed = set(profile.csv.number_styles()) if profile.csv else set()
        changed.update(path.partition("/")[0] for path in columns.input_names if path not in types)
        for name in used.keys() - changed:
            if not columns.changes(name, types[name]):
                types[name] = _as_written(types[name])
    return schema if types == columns_of(schema) else record_of(types)


def _as_written(type_: Schema) -> Schema:
    is_text = {kind_of(branch) for branch in branches(type_)} <= {"string", "bytes"}
    return union(["string" if is_text else LITERAL], is_nullable(type_))


def _stated_types(survey: Survey, request: Request) -> dict[str, Schema]:
    """The input's schema decides, then a cast to bytes, then the output's schema."""
    columns = request.fields
    old_names = {columns.name_after(name): name for name in columns.input_names}
    output = {
        old_names.get(name, name): type_
        for name, type_ in _column_types(survey, request.output_schema).items()
    }
    made = {name for step in columns.steps for name in (*step.makes, *step.retypes)}
    dropped = () if request.reads_whole else (n for n in columns.input_names if not columns.uses(n))
    unused = (name for name in dropped if name not in request.also_read)
    unparsed = [*unused, *(name for step in columns.steps for name in step.wants_text)]
    return (
        {name: type_ for name, type_ in output.items() if name not in made}
        | dict.fromkeys(unparsed, optional("bytes"))
        | _column_types(survey, request.input_schema)
        | dict(survey.dataset.cell_types)
    )


def _column_types(survey: Survey, file: SchemaFile) -> dict[str, Schema]:
    if isinstance(file, Contract):
        return cell_types(file)
    return columns_of(table_type(file.schema, survey.dataset.options.limits)) if file else {}
