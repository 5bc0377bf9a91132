"""ColumnStep two of a plan: the stages that the column options make of the source."""

from __future__ import annotations

from typing import NamedTuple

from tfr_cli.conversion.columns.projection import Projection
from tfr_cli.conversion.name_checks import NameWatch, check_against
from tfr_cli.conversion.request import Request
from tfr_cli.conversion.source_types import SourceType
from tfr_cli.conversion.stages import Staged
from tfr_cli.conversion.survey import Survey
from tfr_cli.formats.base import ReadOptions
from tfr_cli.model import types


class OptionStages(NamedTuple):
    records: Staged
    watch: NameWatch | None = None  # Where the source's type cannot vouch for the options' names.
    projection: Projection | None = None


def option_stages(survey: Survey, request: Request, source: SourceType) -> OptionStages:
    columns, records = request.columns, source.records
    if not columns:
        return OptionStages(records)
    watch = _check_names(survey, request, source)
    projection = Projection(columns) if not records.stages and Projection.can_do(columns) else None
    single = frozenset(name for name, lengths in records.lengths.items() if lengths.at_most_one)
    stage = columns.stage(single, narrows=not request.to_examples or bool(request.output_schema))
    records = records.then(stage, records.schema and stage.plan(records.schema))
    lengths = columns.lengths_after(records.lengths)
    return OptionStages(records._replace(lengths=lengths), watch, projection)


def _check_names(survey: Survey, request: Request, source: SourceType) -> NameWatch | None:
    if not request.columns.input_names():
        return None
    if schema := source.records.schema:
        if schema != types.record_of({}):
            check_against(schema, request.columns)
        return None
    watch = NameWatch(request.columns, list(source.partitions.kinds) if source.partitions else [])
    if not request.live and all(input.size is not None for input in survey.dataset.inputs):
        watch.search(survey.dataset, source.read_options)
    return watch


def read_options(
    survey: Survey, request: Request, source: SourceType, also_read: tuple[str, ...]
) -> ReadOptions:
    """Where the format can, the columns that nothing uses are left unread."""
    columns, schema = request.columns, source.records.schema
    can_skip = all(form.skips_columns for form in survey.formats) and not request.input_schema
    if not (can_skip and schema and (columns.fields or columns.drops)) or types.is_sequence(schema):
        return source.read_options
    named = [*also_read, *(name for name in columns.input_names() if name not in columns.drops)]
    used = {
        name: type_
        for name, type_ in types.columns_of(schema).items()
        if columns.uses(name) or any(f"{path}/".startswith(f"{name}/") for path in named)
    }
    return source.read_options._replace(schema=types.record_of(used))
