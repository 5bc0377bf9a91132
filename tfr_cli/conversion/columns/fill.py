"""--fill-null: a value in place of each null and NaN."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tfr_cli.conversion.column_work import ColumnWork
from tfr_cli.conversion.columns.filler import Filler
from tfr_cli.conversion.columns.steps import Fields, Types
from tfr_cli.errors import UsageError
from tfr_cli.formats.csv.cells import cell_kind
from tfr_cli.model.conform import conformer
from tfr_cli.model.scalars import Changes, Convert, Misfit, to_bytes
from tfr_cli.model.types import (
    NUMBERS,
    array_of,
    branches,
    columns_of,
    described,
    is_nullable,
    kind_of,
    union,
    unrolled,
    with_columns,
)
from tfr_cli.model.values import BytesList, FloatList, Int64List, Row, Schema


def _parsed(text: str) -> int | float | str:
    """A value as it was typed: a number, a boolean, or text."""
    match cell_kind(text):
        case "long":
            return int(text)
        case "double" | "special":
            return float(text)
        case "boolean":
            return text.strip().lower() == "true"
    return text


def _suits(value: Row, kind: str) -> bool:
    """Whether a bare value is for columns of this kind."""
    if isinstance(value, bool):
        return kind == "boolean"
    return kind in ("string", "bytes") if isinstance(value, str) else kind in NUMBERS


class Fill:
    """`single` names the lists that never hold more than one value, `numeric` the columns that
    later options take as numbers, and `is_used` those that they do not leave out."""

    def __init__(
        self,
        bare: list[str],
        named: dict[str, str],
        single: frozenset[str],
        numeric: set[str],
        is_used: Callable[[str], bool],
    ) -> None:
        self._bare, self._named, self._single, self._numeric = bare, named, single, numeric
        self._is_used = is_used
        self._filler = Filler()

    def plan(self, columns: Types) -> Types:
        fillers, columns = {}, dict(columns)
        for name, schema in columns.items():
            if not self._is_used(name):
                continue
            named = name in self._named
            texts = [self._named[name]] if named else self._bare
            if not branches(schema) and (named or name in self._numeric):
                schema = _type_for_nulls(texts, name in self._single)
            whole = named or name in self._single
            if found := _planned(schema, texts, name if named else "", whole):
                fillers[name], columns[name] = found
        self._filler = Filler(fields=fillers)
        return columns

    def changer(self, changes: Changes) -> Convert:
        return self._filler.fill_members

    def on_columns(self, fields: Fields, length: int, work: ColumnWork) -> Fields:
        return self._filler.fill_fields(fields, length, None, work)


def _type_for_nulls(texts: list[str], listed: bool) -> Schema:
    """For a column that has never held anything else."""
    kinds = {bool: "boolean", int: "long", float: "float" if listed else "double", str: "string"}
    kind = kinds[type(_parsed(texts[0]))] if texts else "null"
    return array_of(kind) if listed else kind


def _planned(
    schema: Schema, texts: list[str], name: str, whole: bool = False
) -> tuple[Filler, Schema] | None:
    """The filler and the filled type, if anything is filled. A `name` insists on the one text.

    With `whole`, a null in place of a list becomes a list of one.
    """
    choices = branches(schema)
    kind = kind_of(choices[0]) if len(choices) == 1 else "union"
    if kind in ("array", "map"):
        key = "items" if kind == "array" else "values"
        if not (found := _planned(choices[0][key], texts, name)):
            return None
        items, filled = found[0], choices[0] | {key: found[1]}
        if kind == "map" or not whole or items.null is None:
            return Filler(items=items), union([filled], is_nullable(schema))
        return Filler(
            _list_of(items.null, kind_of(found[1])), items=items, null_type=filled
        ), filled
    if kind == "record":
        columns = columns_of(schema)
        inner = {n: found for n, t in columns.items() if (found := _planned(t, texts, name))}
        record = with_columns(choices[0], columns | {n: found[1] for n, found in inner.items()})
        record = unrolled(record, choices[0])
        filler = Filler(fields={n: found[0] for n, found in inner.items()})
        return (filler, union([record], is_nullable(schema))) if inner else None
    for text in texts:
        if choices and (name or all(_suits(_parsed(text), kind_of(c)) for c in choices)):
            value = _typed(text, union(choices), name)
            fractional = any(kind_of(choice) in ("float", "double") for choice in choices)
            filled = union(choices)
            return Filler(value, value if fractional else None, null_type=filled), filled
    return None


def _list_of(value: Any, kind: str) -> list[Any]:
    """A feature, where the value is fit for one, so that an Example stays typed."""
    if kind in ("string", "bytes"):
        return BytesList([to_bytes(value)])
    if kind == "long" and type(value) is int:
        return Int64List([value])
    return FloatList([value]) if kind == "float" else [value]


def _typed(text: str, schema: Schema, name: str) -> Row:
    textual = kind_of(schema) in ("string", "bytes", "enum", "fixed")
    value = text if textual else _parsed(text)
    with suppress(Misfit):
        typed: Row = conformer(schema, Changes(), lenient=True)(value)
        return float(value) if kind_of(schema) == "float" else typed
    if name and not _suits(value, kind_of(schema)):
        message = f"--fill-null cannot put '{text}' in '{name}', which is {described(schema)}"
        raise UsageError(message, "Give a value of the column's type.")
    return value  # Such as 0.5 for integers: an error where it is used, unless --cast follows.
