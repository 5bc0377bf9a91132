"""The last step of a plan: how its stages can work on columns, and how alike those must stay."""

from __future__ import annotations

from collections.abc import Sequence

from tfr_cli.conversion.column_path import ColumnPath, ColumnSource
from tfr_cli.conversion.column_work import Likeness
from tfr_cli.conversion.planning.request import Request
from tfr_cli.conversion.planning.source_types import SourceType
from tfr_cli.conversion.planning.survey import Survey
from tfr_cli.conversion.stages import Stage
from tfr_cli.conversion.typing_stages import Conform
from tfr_cli.formats import FORMATS
from tfr_cli.formats.base import WriteOptions
from tfr_cli.model.column_types import column_type
from tfr_cli.model.types import table_type


def column_path(
    survey: Survey,
    request: Request,
    source: SourceType,
    stages: Sequence[Stage],
    target: WriteOptions,
) -> ColumnPath | None:
    if not stages or source.opaque_decoder or target.as_values:
        return None
    reading = _column_source(survey, request, source, stages[0])
    return ColumnPath(reading, stages, _needed_likeness(request, target), request.to_table)


def _column_source(
    survey: Survey, request: Request, source: SourceType, first: Stage
) -> ColumnSource:
    schema = source.records.schema
    if source.records.is_fitted:
        return ColumnSource(schema, stages=1, makes_examples=True)
    if isinstance(first, Conform) and (source.records.stages or not schema):
        return ColumnSource(first.schema, stages=1)
    if not (used := request.columns.used_type(schema, list(request.columns.casts))):
        return ColumnSource(schema)
    one_type = len(survey.formats) == 1 and len(survey.headers) <= 1 and not source.partitions
    return ColumnSource(used, ignore_others=True, is_own_type=one_type, whole_schema=schema)


def _needed_likeness(request: Request, target: WriteOptions) -> Likeness:
    form = FORMATS[target.format]
    if not (target.schema and (request.to_table or request.to_examples)):
        return Likeness.EXACT
    # In a union, 1 and 1.0 would take different branches.
    has_unions = not column_type(table_type(target.schema, target.decoding.limits))
    return Likeness.SPELLED if form.holds_text_cells or has_unions else Likeness.TYPED
