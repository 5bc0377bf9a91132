"""Steps that change records. Each does so on rows, and often on a whole batch of columns too.

The rows define the result. Work on columns raises UseRows at anything that it cannot match.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple, Self

from tfr_cli.errors import UsageError
from tfr_cli.model.column_types import UseRows as UseRows
from tfr_cli.model.column_types import or_use_rows as or_use_rows
from tfr_cli.model.schema import Schema
from tfr_cli.steps.base import Step

if TYPE_CHECKING:
    from tfr_cli.model.forms import Formed
    from tfr_cli.model.scalars import Changes, Convert
    from tfr_cli.native.columns.column import Column

Types = dict[str, "Schema"]
Fields = dict[str, "Column"]


class Likeness(IntEnum):
    """How closely columns match the rows that they stand for. A writer needs one of these."""

    TYPED = 0  # Once both have the same type. A row may have 1 where the column has 1.0.
    SPELLED = 1  # Each value is spelled alike, but a row may lack a field that is null.
    EXACT = 2


class ColumnWork:
    """What the steps share while they change one batch as columns."""

    def __init__(self, changes: Changes, likeness: Likeness, are_examples: bool) -> None:
        self.changes, self.likeness, self.are_examples = changes, likeness, are_examples

    def at_most(self, likeness: Likeness) -> None:
        self.likeness = min(self.likeness, likeness)


class Change(Step):
    """A step that makes one record of each. The runner fuses all of a plan's into one pass."""

    drops_records = False

    def __init__(self) -> None:
        pass

    def on_rows(self, changes: Changes) -> Convert:
        """The function for one batch's rows. It raises Misfit, and never changes its argument."""
        raise NotImplementedError

    def on_table(self, table: Column, work: ColumnWork) -> Column:
        """The same change to columns."""
        raise UseRows

    def on_formed(self, records: Formed) -> Formed:
        """The same change to records that have no type."""
        raise UseRows


class ListLengths(NamedTuple):
    """What is known of a column's lists, which decides whether they can be unwrapped."""

    at_most_one: bool
    always_one: bool


class Surroundings(NamedTuple):
    """What a field step may need to know of the input, the other steps and the output."""

    single: frozenset[str] = frozenset()  # The lists that never hold more than one value.
    narrows: bool = True  # If not, floats are left wide for a writer that narrows them itself.
    later: Sequence[FieldStep] = ()
    is_used: Callable[[str], bool] = bool  # Whether a field can reach the output.


class FieldStep(Step):
    """A step that adds, changes or removes fields. It sees a record as a dict of them.

    A nested field that `reads` names as `parent/child` is first made a field of its own.
    """

    drops_records = False
    makes: Collection[str] = ()  # The fields that it adds.
    retypes: Collection[str] = ()  # Those that it gives another type.
    wants_numbers: Collection[str] = ()  # Those that it takes as numbers,
    wants_decimals: Collection[str] = ()  # among them those of which every digit counts,
    wants_text: Collection[str] = ()  # and as text.
    patterns: Sequence[str] = ()  # Those of `reads` that have a wildcard.
    changes_values = True  # False if it only keeps, drops or renames.
    needs_types = False  # It cannot work on records whose type is unknown.
    takes_feature_lists = True  # It also applies to those of a SequenceExample.
    takes_groups = False  # `box` may stand for the flat features `box/x` and `box/y`.
    # It comes before the others, and finds nested fields and feature lists where they are.
    sees_whole_record = False
    around = Surroundings()

    def placed(self, around: Surroundings) -> Self:
        """A copy for one use, which may remember what `type_after` was given."""
        other = copy(self)
        other.around = around
        return other

    def with_groups(self, groups: Collection[str]) -> Self:
        """With those of its names that are `groups` standing for their members."""
        return self

    def expanded(self, paths: Sequence[str], top: Sequence[str]) -> Self:
        """With its patterns as those `paths` that they match. `top` are the ones not nested."""
        return self

    def name_after(self, name: str) -> str | None:
        """What a field is called afterwards. None if it is gone."""
        return name

    def lengths_after(self, lengths: Mapping[str, ListLengths]) -> Mapping[str, ListLengths]:
        """Given what is known of the lengths of lists before it, what is known afterwards."""
        names = {name: self.name_after(name) for name in lengths if name not in self.makes}
        return {new: lengths[name] for name, new in names.items() if new is not None}

    def why_gone(self, name: str, flag: str) -> UsageError:
        """The refusal for a later option that names a field which this one removes."""
        return UsageError(f"{flag} names '{name}', which {self.flag} has left out")

    def changes(self, name: str, schema: Schema) -> bool:
        """Whether it looks at the values of a field of this type."""
        return self.changes_values and name in self.reads

    def type_after(self, fields: Types) -> Types:
        """The fields' types afterwards. It is not called where they are unknown."""
        return fields

    def on_row(self, changes: Changes) -> Convert:
        """A function from one row's fields, which it may change in place, to the new ones."""
        raise NotImplementedError

    def on_columns(self, fields: Fields, length: int, work: ColumnWork) -> Fields:
        """The same for `length` rows at once."""
        raise UseRows


def names_in(option: str, texts: Iterable[str]) -> list[str]:
    names = [name.strip() for text in texts for name in text.split(",")]
    if "" in names:
        raise UsageError(f"{option} has an empty name", "Separate names with one comma: a,b.")
    return names


def pairs_in(option: str, texts: Iterable[str], form: str, lists: bool = False) -> dict[str, str]:
    """`lists` lets one option hold several pairs, between commas."""
    pairs: dict[str, str] = {}
    for text in texts:
        several = lists and all("=" in part for part in text.split(","))
        for part in names_in(option, [text]) if several else [text]:
            name, equals, value = part.partition("=")
            if not (name and equals and (value or option == "--fill-null")):
                raise UsageError(f"{option} cannot read '{part}'", f"Write it as {option} {form}.")
            if pairs.setdefault(name, value) != value:
                raise UsageError(f"{option} names '{name}' twice", "Give each name once.")
    return pairs
