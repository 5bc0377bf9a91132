"""Plans a conversion: the source's type, the options' stages, and what the writer needs."""

from __future__ import annotations

from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from tfr_cli.conversion.columns.options import ColumnOptions
from tfr_cli.conversion.conversion import ContractChecks, Conversion
from tfr_cli.engine.dataset import Dataset
from tfr_cli.engine.settings import Settings
from tfr_cli.errors import LimitError
from tfr_cli.formats import FORMATS
from tfr_cli.formats.base import WriteOptions

if TYPE_CHECKING:
    from tfr_cli.conversion.planning.request import Request
    from tfr_cli.conversion.planning.survey import Survey


def plan_conversion(
    dataset: Dataset,
    settings: Settings,
    target: WriteOptions,
    live: bool = False,
    also_read: tuple[str, ...] = (),
) -> Conversion:
    """`live`: the input has no end. `also_read`: columns that the job itself looks at."""
    form = FORMATS[target.format]
    prints = not (form.holds_payloads or form.needs_schema or target.as_values)
    if prints and not target.as_stream and not any(ColumnOptions.of(settings)):
        _warn_of_lost_branches(dataset, form.title)
    rescales = not live and _needs_one_unit(dataset, settings)
    if not rescales and _only_copies_or_prints(dataset, settings, target):
        return Conversion(dataset.options._replace(one_shape=prints), target)

    # Printing a few records must not wait for these to load.
    from tfr_cli.conversion.planning.column_plan import column_path
    from tfr_cli.conversion.planning.option_stages import option_stages, read_options
    from tfr_cli.conversion.planning.output_type import output_check, writer_needs
    from tfr_cli.conversion.planning.source_types import (
        input_check,
        note_inferred_types,
        source_type,
    )
    from tfr_cli.conversion.planning.survey import Survey

    survey = Survey(dataset)
    request = _request(survey, settings, target, live)._replace(also_read=also_read)
    source = source_type(survey, request)
    request = request._replace(columns=request.columns.for_type(source.records.schema))
    records, watch, projection = option_stages(survey, request, source)
    note_inferred_types(survey, request, source, records.schema)
    stages, target = writer_needs(survey, request, source, records, target)
    return Conversion(
        read_options(survey, request, source)._replace(one_shape=prints),
        target,
        stages,
        source.partitions,
        source.opaque_decoder,
        watch,
        projection if len(stages) == 1 else None,
        column_path(survey, request, source, stages, target),
        ContractChecks(input_check(survey, request, source), output_check(survey, request)),
        source.cell_types,
        records.schema if target.as_values and not request.output_schema else None,
    )


def _warn_of_lost_branches(dataset: Dataset, title: str) -> None:
    """For a file of JSON, whose plan has no type unless column options need one."""
    if not any(form.uses_avro_schema for form in dataset.distinct_formats()):
        return
    from tfr_cli.conversion.planning.losses import warn_of_lost_branches
    from tfr_cli.model.types import table_type

    for reader in islice(dataset.readers(), 1):
        with suppress(LimitError):  # A small schema can have too many paths to follow.
            schema = table_type(reader.schema or "null", dataset.options.limits)
            warn_of_lost_branches(schema, title, dataset.job.notices)


def _only_copies_or_prints(dataset: Dataset, settings: Settings, target: WriteOptions) -> bool:
    if settings.schema or settings.output_schema or settings.unwrap or target.encoder:
        return False
    if any(ColumnOptions.of(settings)):
        return False
    if dataset.may_add_partitions:
        return False
    form, inputs = FORMATS[target.format], dataset.distinct_formats()
    if form.holds_payloads:
        return all(input.holds_payloads for input in inputs)
    return not form.needs_schema and not any(input.holds_text_cells for input in inputs)


def _needs_one_unit(dataset: Dataset, settings: Settings) -> bool:
    """Whether durations differ in units. Raises if the files cannot be read in one.

    A few records wait for every header only if the first has a duration.
    """
    if len(dataset.inputs) < 2 or dataset.arrivals:
        return False
    if not any(form.declares_schema for form in dataset.distinct_formats()):
        return False
    from tfr_cli.conversion.planning.durations import has_durations, type_in_one_unit

    wants_few = settings.limit is not None and dataset.inputs[0].size is not None
    if wants_few and not any(has_durations(one.schema) for one in islice(dataset.readers(), 1)):
        return False
    return type_in_one_unit(dataset) is not None


def _request(survey: Survey, settings: Settings, target: WriteOptions, live: bool) -> Request:
    from tfr_cli.conversion.columns.plan import ColumnChanges
    from tfr_cli.conversion.planning.request import Request
    from tfr_cli.decoders.example import EXAMPLE_DECODERS

    form, columns = FORMATS[target.format], ColumnChanges(ColumnOptions.of(settings))
    input_schema = output_schema = None
    if settings.schema or settings.output_schema:
        from tfr_cli.contracts.schema_file import load_schema

        input_schema, output_schema = (
            load_schema(path, settings, survey.dataset.job.notices) if path else None
            for path in (settings.schema, settings.output_schema)
        )
    keeps_payloads = form.holds_payloads and survey.holds_other_payloads
    if target.encoder:
        makes_examples = target.encoder in EXAMPLE_DECODERS
    else:
        makes_examples = output_schema is not None or not keeps_payloads
    can_copy = keeps_payloads or (survey.formats == [form] and not form.needs_columns)
    stays_cells = form.holds_text_cells and survey.formats == [form]
    return Request(
        columns,
        input_schema,
        output_schema,
        settings.unwrap,
        live,
        purpose=f"writing {form.name}",
        to_table=form.needs_schema,
        to_examples=form.holds_payloads and makes_examples,
        copies_records=can_copy and not (columns or output_schema or target.encoder),
        copies_cells=stays_cells and not (input_schema or output_schema or settings.unwrap),
        reads_whole=settings.unique or settings.rejects is not None,
        keeps_avro_schema=survey.all_avro and form.uses_avro_schema and not output_schema,
    )
