"""--keep-items: the items of parallel lists, or of a list of records, that meet a condition."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from copy import copy
from itertools import compress
from typing import Any, Self

from tfr_cli.errors import UsageError
from tfr_cli.expressions.formula import Formulas, with_values
from tfr_cli.expressions.tree import Node
from tfr_cli.model import types
from tfr_cli.model.column_types import schema_of
from tfr_cli.model.name_patterns import WILDCARD, expanded, matches, parents
from tfr_cli.model.parallel_lists import common_length, lists_in, with_lists
from tfr_cli.model.paths import type_paths, value_at
from tfr_cli.model.scalars import Changes, Convert, Misfit
from tfr_cli.model.schema import Array, Schema
from tfr_cli.model.values import Row
from tfr_cli.native.columns.column import Column
from tfr_cli.native.columns.expression import kept_items
from tfr_cli.options.settings import Settings
from tfr_cli.steps.base import Context
from tfr_cli.steps.changes import (
    ColumnWork,
    Fields,
    FieldStep,
    ListLengths,
    Types,
    UseRows,
    names_in,
    or_use_rows,
)
from tfr_cli.steps.left_out_lists import refusal_of_left_out
from tfr_cli.steps.set_field import Computing

_FLAG = "--keep-items"


class KeepItems(Computing):
    def __init__(self, text: str, settings: Settings) -> None:
        pattern, colon, condition = text.partition(":")
        if not (colon and pattern.strip()):
            hint = f"Write it as {_FLAG} 'PATTERN: EXPR', as in 'box/*: `box/label` != 4'."
            raise UsageError(f"{_FLAG} cannot read '{text}'", hint)
        super().__init__(_FLAG, condition, settings)
        self._lists = [name.strip("`") for name in names_in(_FLAG, [pattern])]
        self.patterns = [name for name in self._lists if WILDCARD in name]
        self.reads = list(dict.fromkeys([*self._lists, *self.reads]))
        self._formulas: Formulas | None = None
        self._before: Sequence[Computing] = ()

    @classmethod
    def build(cls, settings: Settings) -> Sequence[Self]:
        steps = [cls(text, settings) for text in settings.keep_items]
        for at, step in enumerate(steps):
            step._before = steps[:at]
        return steps

    def prepare(self, context: Context) -> None:
        later = [step for step in context.later if isinstance(step, FieldStep)]
        filters = [step for step in (*self._before, *later) if isinstance(step, KeepItems)]
        filtered = [pattern for step in filters for pattern in step._lists]

        def is_left_alone(name: str) -> bool:
            """Whether a list reaches the output, with no other --keep-items to filter it."""
            if any(matches(pattern, name) for pattern in filtered):
                return False
            return all(step.name_after(name) for step in later)

        with closing(context.dataset.look_ahead(context.options, context.is_live)) as items:
            refusal = refusal_of_left_out(items, self._lists, is_left_alone)
        if refusal:
            context.dataset.job.notices.report(refusal)

    @property
    def formulas(self) -> Formulas:
        if not self._formulas:
            self._formulas = Formulas(Node("truth", self.node.text, (self._by_item(self.node),)))
        return self._formulas

    def _by_item(self, node: Node) -> Node:
        """Here `x is None` asks about each item of a list that is filtered, and not the list."""
        if node.op == "is None" and node.args[0].op == "name":
            name = node.args[0].value
            is_filtered = any(map(self._matches, [name, *parents(name)]))
            return node._replace(op="item is None") if is_filtered else node
        return node._replace(args=tuple(map(self._by_item, node.args)))

    def unknown(self, name: str, known: Any) -> UsageError:
        if name in self._lists:
            return super(Computing, self).unknown(name, known)
        return super().unknown(name, known)

    def expanded(self, paths: Sequence[str], top: Sequence[str]) -> Self:
        other = copy(self)
        other.reads, other.patterns = expanded(self.reads, paths, top), ()
        return other

    def _matches(self, path: str) -> bool:
        return any(matches(pattern, path) for pattern in self._lists)

    def lengths_after(self, lengths: Mapping[str, ListLengths]) -> Mapping[str, ListLengths]:
        return {
            name: own._replace(always_one=False) if self._matches(name) else own
            for name, own in lengths.items()
        }

    def type_after(self, fields: Types) -> Types:
        self._learn(fields, self.node.names)
        self.retypes = [name for name in fields if self._has_list(fields[name], name)]
        if not self.retypes and any(map(self._matches, type_paths(types.record_of(fields)))):
            message = f"{_FLAG} is for lists, and '{','.join(self._lists)}' matches none"
            raise UsageError(message, "To choose whole records, use --where.")
        return fields

    def _has_list(self, schema: Schema, path: str) -> bool:
        if any(isinstance(choice, Array) for choice in types.branches(schema)):
            below = (f"{path}/{name}" for name in type_paths(schema))
            return any(map(self._matches, (path, *below)))
        inner = types.columns_of(schema).items()
        return any(self._has_list(type_, f"{path}/{name}") for name, type_ in inner)

    def on_row(self, changes: Changes) -> Convert:
        subject = ",".join(self._lists)
        compute = self.formulas.on_values(subject, changes, self._known)

        def change(fields: dict[str, Any]) -> Row:
            for name in self._lists if self._known is None else ():
                if not isinstance(value_at(fields, name), list | None):
                    raise Misfit("is not a list", "To choose whole records, use --where.", name)
            lists = lists_in(fields, self._lists)
            if not (count := common_length(lists, _FLAG)):
                return fields
            stored = {name: value_at(fields, name) for name in self.node.names}
            truths = compute(stored, None, changes.places)
            truths = truths if isinstance(truths, list) else [truths]
            truths = [one[0] if isinstance(one, list) and len(one) == 1 else one for one in truths]
            if len(truths) not in (1, count) or any(isinstance(one, list) for one in truths):
                cause = f"has {count:,} items, and {_FLAG} has no one truth for each"
                hint = "Name only these lists, and fields that have one value."
                raise Misfit(cause + with_values(stored), hint, subject)
            truths = truths * count if len(truths) == 1 else truths
            kept = {path: type(own)(compress(own, truths)) for path, own in lists.items()}
            return with_lists(fields, kept)

        return change

    def on_columns(self, fields: Fields, length: int, work: ColumnWork) -> Fields:
        self._check_likeness(work)
        lists = dict(self._list_columns(fields))
        truths = self.formulas.on_columns("", fields, length, work.changes.places, self._known)
        kept = or_use_rows(kept_items(tuple(lists.values()), or_use_rows(truths)))
        return fields | dict(zip(lists, kept, strict=True))

    def _list_columns(self, fields: Fields) -> Iterator[tuple[str, Column]]:
        for name, column in fields.items():
            kind = column.type.kind
            if kind == "array" and self._matches(name):
                yield name, column
            elif (
                kind == "map"
                or self._has_list(schema_of(column.type), name)
                or (name in self._lists and kind != "null")
            ):
                raise UseRows
