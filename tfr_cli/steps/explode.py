"""`--explode NAME`: a record for each element of a list, in which the other fields repeat."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from tfr_cli.errors import DataError, UsageError
from tfr_cli.formats.batch import Batch, Item
from tfr_cli.formats.formed_batch import FormedBatch
from tfr_cli.model import form_paths, types
from tfr_cli.model.column_types import UseRows
from tfr_cli.model.forms import Formed
from tfr_cli.model.name_patterns import WILDCARD, matches
from tfr_cli.model.parallel_lists import common_length, lists_in, with_lists
from tfr_cli.model.paths import (
    changed_at,
    no_such_field,
    retyped_at,
    row_paths,
    step_into_row,
    step_into_type,
    type_paths,
)
from tfr_cli.model.scalars import Misfit
from tfr_cli.model.schema import Array, Record, Schema
from tfr_cli.model.values import Row, elements
from tfr_cli.options.settings import Settings
from tfr_cli.steps.explode_columns import Finder, Lifted, matching_lists
from tfr_cli.steps.unpack import Unpack, unpack_rows


class Explode(Unpack):
    def __init__(self, name: str) -> None:
        self.name = name

    @classmethod
    def build(cls, settings: Settings) -> Sequence[Explode]:
        return [SideBySide(name) if WILDCARD in name else cls(name) for name in settings.explode]

    def can_use(self, value: Row) -> bool:
        return isinstance(value, list)

    def unusable(self) -> UsageError:
        message = f"--explode is for a list, and '{self.name}' is none"
        return UsageError(message, "See it with `tfr cat`.")

    def type_after(self, schema: Schema | None) -> Schema | None:
        if schema is None:
            return None
        changed = retyped_at(schema, self.name, self._item_type, "--explode")
        path = self.name
        while path and (step := step_into_type(schema, path)):
            schema, path = types.columns_of(schema)[step[0]], step[1]
        if path:
            raise UsageError(*self._inside_a_list(path))
        return changed

    def _item_type(self, schema: Schema) -> Schema:
        choices = types.branches(schema)
        if "array" not in map(types.kind_of, choices):
            raise self.unusable()
        return types.merged(map(types.items_of, choices))

    def _inside_a_list(self, rest: str) -> tuple[str, str]:
        outer = self.name.removesuffix(f"/{rest}")
        return f"'{self.name}' is inside the list '{outer}'", f"Put --explode {outer} before it."

    def on_columns(self, batch: Batch, schema: Schema | None) -> Iterator[Batch] | None:
        if not (records := batch.formed()):
            return None
        try:
            lists = Lifted(records, self._finders(records))
        except UseRows:
            return None
        return (
            FormedBatch(part, batch.places.take(origins)).with_type(schema)
            for part, origins in lists.exploded()
        )

    def _finders(self, records: Formed) -> list[Finder]:
        return [lambda values, change: form_paths.changed_at(values, self.name, change, False)]

    def on_rows(self, batch: Batch, schema: Schema | None) -> Iterator[Item]:
        return unpack_rows(batch, self._exploded_row, schema)

    def _exploded_row(self, row: Row) -> Iterable[Row]:
        value: Any = row
        path = self.name
        while path:
            if isinstance(value, list) and value and isinstance(value[0], dict):
                raise DataError(*self._inside_a_list(path), code="schema")
            if not isinstance(value, dict) or not (step := step_into_row(value, path)):
                return ()
            value, path = value[step[0]], step[1]
        if not isinstance(value, list):  # Beside lists, a bare value is a list of one.
            return () if value is None else (row,)

        def with_element(element: Row) -> Any:
            return changed_at(row, self.name, lambda _: element)

        return map(with_element, elements(value))


class SideBySide(Explode):
    """For a pattern: each record has one element of every list that matches."""

    def _patterns(self, is_sequence: bool) -> list[str]:
        """A SequenceExample's features go by their own names too."""
        parts = types.SEQUENCE_PARTS if is_sequence else ()
        return [self.name, *(f"{part}/{self.name}" for part in parts)]

    def values_in(self, row: Row) -> list[Row]:
        patterns = self._patterns(types.is_sequence_row(row))
        if isinstance(row, dict) and (lists := lists_in(row, patterns)):
            return list(lists.values())
        return [None for path in row_paths(row) if matches(self.name, path)]

    def type_after(self, schema: Schema | None) -> Schema | None:
        if schema is None:
            return None
        changed = _with_item_types(schema, self._patterns(types.is_sequence(schema)), "")
        if changed != schema:
            return changed
        if any(matches(self.name, path) for path in type_paths(schema)):
            raise self.unusable()
        raise no_such_field("--explode", self.name, type_paths(schema))

    def _finders(self, records: Formed) -> list[Finder]:
        patterns = self._patterns(form_paths.are_sequences(*form_paths.records(records)))
        return [
            partial(form_paths.changed_field, path)
            for path in matching_lists(records.shape(), patterns)
        ]

    def _exploded_row(self, row: Row) -> Iterable[Row]:
        if not isinstance(row, dict):
            return ()
        lists = lists_in(row, self._patterns(types.is_sequence_row(row)))
        try:
            common_length(lists, "--explode")
        except Misfit as misfit:
            raise DataError(f"'{misfit.name}' {misfit.cause}", misfit.hint, code="schema") from None
        items = zip(*map(elements, lists.values()), strict=True)
        return (with_lists(row, dict(zip(lists, one, strict=True))) for one in items)


def _with_item_types(schema: Schema, patterns: Sequence[str], path: str) -> Schema:
    """Where a list is missing beside the others, its element is null."""
    choices = types.branches(schema)
    if path and any(isinstance(choice, Array) for choice in choices):
        paths = (path, *(f"{path}/{below}" for below in type_paths(schema)))
        if any(matches(pattern, one) for one in paths for pattern in patterns):
            return types.merged(map(types.items_of, types.members(schema)))
        return schema
    if not isinstance(schema, Record):
        is_union = len(types.members(schema)) > 1
        return (
            types.with_inner(schema, lambda one: _with_item_types(one, patterns, path))
            if is_union
            else schema
        )
    columns = {
        name: _with_item_types(type_, patterns, f"{path}/{name}" if path else name)
        for name, type_ in types.columns_of(schema).items()
    }
    return schema if columns == types.columns_of(schema) else types.with_columns(schema, columns)
