"""Examples and SequenceExamples to and from columns. None gives the batch up to the rows."""

from typing import NamedTuple

from tfr_cli.native import Buffer, fast_path
from tfr_cli.native.columns.column import Column, ColumnType


class ReadingRules(NamedTuple):
    as_sequence: bool  # A record with no feature lists is a SequenceExample too.
    takes_sequences: bool
    ignore_others: bool  # Pass over the features that the type lacks.
    takes_kindless: bool  # A feature with no kind is null, like one that is missing.


@fast_path
def example_columns(
    frames: Buffer, type_: ColumnType, is_sequence: bool, rules: ReadingRules
) -> Column | None:
    """Verified frames as a table, in which a feature is a list of long, float, string or bytes.

    With `is_sequence`, the table's fields are `context` and `feature_lists`.
    """
    return None


class FeatureColumn(NamedTuple):
    """Scalars, or lists of them, make a feature. Lists of lists make a feature list."""

    name: str
    column: Column
    # These say that the lists held records, of which the column keeps one field. A list in which
    # that field is always null is then missing.
    values_are_fields: bool
    steps_hold_fields: bool


@fast_path
def frame_columns(
    features: tuple[FeatureColumn, ...], count: int, sequences: Buffer
) -> tuple[Buffer, bool, list[tuple[int, int, float] | None]] | None:
    """The frames, whether any is a SequenceExample, and each feature's entry for `Losses`.

    `features` are in the order to write them. A record is a SequenceExample if it has a feature
    list, or if its bit is set in `sequences`.
    """
    return None
