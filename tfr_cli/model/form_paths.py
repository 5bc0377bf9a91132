"""What a name means in a column with a form, as `paths.py` says for rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tfr_cli.model.column_types import UseRows, or_use_rows
from tfr_cli.model.forms import Fields, Formed, Lists
from tfr_cli.model.paths import step_into
from tfr_cli.model.types import SEQUENCE_PARTS
from tfr_cli.native.columns.column import Column
from tfr_cli.native.columns.reshaping import unwrapped

Change = Callable[[Formed], Formed]


class Member(NamedTuple):
    """One field of some records."""

    values: Formed
    is_omitted: bool  # Where it is null, it is missing.


def changed_at(values: Formed, path: str, change: Change, in_lists: bool) -> Formed:
    """As `paths.changed_at`. Without `in_lists`, a list on the way is left to the rows."""
    if not path:
        return change(values)
    if values.column.null_count == values.column.length:
        return values
    column, form = values.form.parts(values.column)
    if isinstance(form, Lists) and in_lists:
        return with_items(column, changed_at(form.items_of(column), path, change, in_lists))
    if not isinstance(form, Fields):
        raise UseRows
    if not (step := _step(column, form, path)):
        return Formed(column, form)
    changed = changed_at(form.field(column, step[0]), step[1], change, in_lists)
    return form.with_field(column, step[0], changed)


def changed_field(names: Sequence[str], values: Formed, change: Change) -> Formed:
    """The same, for the names of fields that lie each in the one before."""
    if not names:
        return change(values)
    column, form = records(values)
    changed = changed_field(names[1:], form.field(column, names[0]), change)
    return form.with_field(column, names[0], changed)


def with_items(lists: Column, items: Formed) -> Formed:
    return Formed(lists.with_items(items.column), Lists(items.form))


def records(values: Formed) -> tuple[Column, Fields]:
    column, form = values.form.parts(values.column)
    if not isinstance(form, Fields):
        raise UseRows
    return column, form


def lists(values: Formed, takes_bare: bool = False) -> tuple[Column, Formed]:
    """Lists or features, and all their items. With `takes_bare`, another value is a list of one."""
    column, form = values.form.elements(values.column, takes_bare)
    assert isinstance(form, Lists)
    return column, form.items_of(column)


def members(column: Column, form: Fields) -> dict[str, Member]:
    return {name: Member(form.field(column, name), name in form.omitted) for name in form.forms}


def with_members(column: Column, fields: Mapping[str, Member]) -> Formed:
    """Records that are null where these are, with other fields."""
    forms = {name: member.values.form for name, member in fields.items()}
    omitted = frozenset(name for name, member in fields.items() if member.is_omitted)
    columns = {name: member.values.column for name, member in fields.items()}
    return Formed(column.with_fields(columns), Fields(forms, omitted))


def taken_out(values: Formed, path: str) -> tuple[Formed, Member]:
    """As `paths.taken_out`, where some record has the field, and no list is on the way."""
    column, form = records(values)
    fields = members(column, form)
    steps = [name for name in fields if f"{path}/".startswith(f"{name}/")]
    if len(steps) != 1:
        raise UseRows
    if (name := steps[0]) != path:
        rest, found = taken_out(fields[name].values, path[len(name) + 1 :])
        return form.with_field(column, name, rest), found
    found = fields.pop(name)
    if column.null_count and not found.is_omitted:
        if found.values.column.null_count > column.null_count:
            raise UseRows  # It would be null in some records, and missing in others.
        found = Member(found.values._replace(column=found.values.column.as_nullable()), True)
    return with_members(column, fields), found


def without_lists(values: Formed, names: frozenset[str]) -> Formed:
    """As `values.unwrapped`."""
    column, form = records(values)
    if are_sequences(column, form):
        if "context" not in form.forms or form.field(column, "feature_lists").column.null_count:
            raise UseRows
        return form.with_field(
            column, "context", without_lists(form.field(column, "context"), names)
        )
    for name in sorted(names & form.forms.keys()):
        each, items = lists(form.field(column, name))
        bare = Formed(or_use_rows(unwrapped(each)), items.form.for_other_rows())
        column, form = records(form.with_field(column, name, bare))
    return Formed(column, form)


def are_sequences(column: Column, form: Fields) -> bool:
    """Whether all the records are in the form of a SequenceExample, or none is."""
    if "feature_lists" not in form.forms:
        return False
    if form.forms.keys() - form.omitted - set(SEQUENCE_PARTS):
        return False
    parts = [records(form.field(column, name))[0] for name in form.forms]
    if form.omitted or all(part.null_count for part in parts):
        raise UseRows
    return True


def _step(column: Column, form: Fields, path: str) -> tuple[str, str] | None:
    """`paths.step_into_row`, where it gives the same for every record that it finds a field in."""
    steps = []
    if step := step_into(form.forms, path):
        if step[0] not in form.omitted:
            return step
        steps += [step, step_into(form.forms.keys() - {step[0]}, path)]
    if are_sequences(column, form):
        for part in form.forms:
            if step_into(records(form.field(column, part))[1].forms, path):
                steps.append((part, path))
    found = list(filter(None, steps))
    if len(found) > 1:
        raise UseRows
    return found[0] if found else None
