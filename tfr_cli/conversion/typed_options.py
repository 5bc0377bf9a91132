"""How to read a dataset so that each value has the type that the whole of its column has."""

from tfr_cli.engine.dataset import Dataset
from tfr_cli.formats.base import ReadOptions


def typed_options(dataset: Dataset) -> ReadOptions:
    """A CSV column has one type, which only a pass over all its cells can find. A duration has one
    unit, which takes a look at every file."""
    formats = dataset.distinct_formats()
    if any(form.holds_text_cells for form in formats):
        from tfr_cli.conversion.planning.source_types import source_type_of

        return source_type_of(dataset).read_options
    if len(dataset.inputs) > 1 and any(form.declares_schema for form in formats):
        from tfr_cli.conversion.planning.durations import type_in_one_unit

        return dataset.options._replace(schema=type_in_one_unit(dataset))
    return dataset.options
