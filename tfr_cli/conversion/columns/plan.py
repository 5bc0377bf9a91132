"""The column options, as steps that change rows and their type alike."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from tfr_cli.conversion.columns.cast import Cast
from tfr_cli.conversion.columns.fill import Fill
from tfr_cli.conversion.columns.options import ColumnOptions
from tfr_cli.conversion.columns.steps import ColumnStep, Drop, Keep, Lift, Pack, Rename, Types
from tfr_cli.conversion.list_lengths import ListLengths
from tfr_cli.errors import UsageError, near_miss
from tfr_cli.model.branches import in_branch_of
from tfr_cli.model.features import KINDS
from tfr_cli.model.scalars import Changes, Convert, Misfit, shown
from tfr_cli.model.types import (
    SEQUENCE_PARTS,
    branches,
    columns_of,
    is_nullable,
    is_sequence,
    is_sequence_row,
    kind_of,
    merged,
    record_of,
    union,
    unrolled,
    with_columns,
)
from tfr_cli.model.values import Example, Row, Schema


def _names(option: str, texts: Iterable[str]) -> list[str]:
    names = [name.strip() for text in texts for name in text.split(",")]
    if "" in names:
        raise UsageError(f"{option} has an empty name", "Separate names with one comma: a,b.")
    return names


def _pairs(option: str, texts: Iterable[str], form: str, lists: bool = False) -> dict[str, str]:
    """`lists` lets one option hold several pairs, between commas."""
    pairs: dict[str, str] = {}
    for text in texts:
        several = lists and all("=" in part for part in text.split(","))
        for part in _names(option, [text]) if several else [text]:
            name, equals, value = part.partition("=")
            if not (name and equals and (value or option == "--fill-null")):
                raise UsageError(f"{option} cannot read '{part}'", f"Write it as {option} {form}.")
            if pairs.setdefault(name, value) != value:
                raise UsageError(f"{option} names '{name}' twice", "Give each name once.")
    return pairs


class ColumnChanges:
    """The column options, parsed and checked."""

    def __init__(self, options: ColumnOptions) -> None:
        self.any_fill = [text for text in options.fill_null if "=" not in text]
        self.fills = _pairs("--fill-null", (t for t in options.fill_null if "=" in t), "NAME=VALUE")
        packs = _pairs("--pack", options.pack, "NAME=a,b,c")
        self.packs = {name: _names("--pack", [text]) for name, text in packs.items()}
        self.casts = _pairs("--cast", options.cast, "NAME=int64|float|bytes", lists=True)
        self.fields = _names("--fields", options.fields)
        self.drops = _names("--drop", options.drop)
        self.renames = _pairs("--rename", options.rename, "OLD=NEW", lists=True)
        for kind in self.casts.values():
            if kind not in KINDS:
                raise UsageError(f"--cast has no type '{kind}'", "Choose int64, float or bytes.")
        self._check_order()

    def _check_order(self) -> None:
        packed = {name: pack for pack, names in self.packs.items() for name in names}
        for name in [*self.casts, *self.fields, *self.renames]:
            if name in packed and name not in self.packs:
                message = f"'{name}' is no longer a column, since --pack put it in '{packed[name]}'"
                raise UsageError(message, f"Name '{packed[name]}' instead.")
        for name in self.renames:
            if name in self.drops or (self.fields and name not in self.fields):
                message = f"--rename names '{name}', which --fields or --drop has left out"
                raise UsageError(message, "--rename comes last: use the old name in the others.")

    def __bool__(self) -> bool:
        return bool(self.input_names() or self.any_fill)

    @property
    def needs_types(self) -> bool:
        return bool(self.fills or self.any_fill)

    def input_names(self) -> dict[str, str]:
        """The names that the input must have, each with an option that names it."""
        options = dict.fromkeys(self.fills, "--fill-null")
        made: set[str] = set()
        for pack, names in self.packs.items():
            options |= {name: "--pack" for name in names if name not in made}
            made.add(pack)
        later = {"--cast": self.casts, "--fields": self.fields, "--drop": self.drops}
        for option, named in {**later, "--rename": self.renames}.items():
            options |= {name: option for name in named if name not in made}
        return options

    def unknown(self, name: str, known: Iterable[str]) -> UsageError:
        known = sorted({*known, *self.packs})
        if name in self.renames.values():
            hint = "--rename takes effect last, so use the old name."
        elif meant := near_miss(name, known):
            hint = f"Did you mean '{meant}'?"
        else:
            listed = ", ".join(known if len(known) <= 20 else [*known[:20], "…"])
            hint = f"The names are {listed}." if known else "These records have no named fields."
        return UsageError(f"{self.input_names()[name]} names '{name}', which no record has", hint)

    def uses(self, name: str) -> bool:
        """Whether an input column can reach the output."""
        packed = any(name in names for names in self.packs.values())
        return packed or (name not in self.drops and (not self.fields or name in self.fields))

    def lengths_after(self, lengths: Mapping[str, ListLengths]) -> dict[str, ListLengths]:
        """Given the lengths of the input's lists, the output's."""
        kept = (name for name in lengths if self.uses(name) and name not in self.packs)
        return {self.renames.get(name, name): lengths[name] for name in kept}

    def stage(self, single: frozenset[str], narrows: bool) -> ColumnStage:
        """Without `narrows`, floats are left wide for a writer that narrows them itself."""
        return ColumnStage(
            self._steps(single, narrows, True), self._steps(frozenset(), narrows, False)
        )

    def _steps(self, single: frozenset[str], narrows: bool, plain: bool) -> list[ColumnStep]:
        paths = [name for name in self.input_names() if "/" in name]
        steps: list[ColumnStep] = [Lift(paths)] if paths else []
        if self.needs_types:
            numeric = {name for name, kind in self.casts.items() if kind != "bytes"}
            numeric.update(*self.packs.values())
            steps.append(Fill(self.any_fill, self.fills, single, numeric, self.uses))
        if plain and self.packs:
            steps.append(Pack(self.packs, narrows))
        if self.casts:
            steps.append(Cast(self.casts, narrows))
        if self.fields:
            steps.append(Keep(self.fields))
        if self.drops:
            steps.append(Drop(self.drops))
        if self.renames:
            steps.append(Rename(self.renames))
        return steps


class ColumnStage:
    """Steps for plain columns, and others for the feature lists of a SequenceExample."""

    def __init__(self, plain: list[ColumnStep], lists: list[ColumnStep]) -> None:
        self._parts = dict(zip(SEQUENCE_PARTS, (plain, lists), strict=True))

    def plan(self, schema: Schema) -> Schema:
        """The output's type. Where the input's is known, this must come before `changer`."""
        if not is_sequence(schema):
            return _planned(schema, self._parts["context"], "Row")
        parts = columns_of(schema).items()
        return with_columns(schema, {n: _planned(t, self._parts[n], n) for n, t in parts})

    def changer(self, changes: Changes) -> Convert:
        parts = {name: _chained(steps, changes) for name, steps in self._parts.items()}

        def change(row: Row) -> Any:
            if not isinstance(row, dict):
                hint = "Column options work on objects. Choose a --decoder that gives them."
                raise Misfit(f"is {shown(row)}, which has no columns", hint)
            if not is_sequence_row(row):
                return parts["context"](row)
            return type(row)({n: v if v is None else parts[n](v) for n, v in row.items()})

        return change


def _chained(steps: list[ColumnStep], changes: Changes) -> Convert:
    converts = [step.changer(changes) for step in steps]

    def change(row: dict[str, Any]) -> Any:
        columns: Any = dict(row)
        for convert in converts:
            columns = convert(columns)
        if isinstance(row, Example):
            return Example(sorted(columns.items()))
        return in_branch_of(row, columns)

    return change


def _planned(schema: Schema, steps: list[ColumnStep], name: str) -> Schema:
    records = [branch for branch in branches(schema) if kind_of(branch) == "record"]
    if len(records) > 1:
        planned = [_planned(record, steps, name) for record in records]
        _planned(merged(records), steps, name)  # The steps must be ready for rows of any of them.
        return union(planned, is_nullable(schema))
    records = list(map(unrolled, records))
    columns: Types = columns_of(records)
    fields = {field["name"]: field for record in records for field in record["fields"]}
    for step in steps:
        if isinstance(step, Rename):  # A field's doc and default go with it.
            fields = {step.names.get(n, n): field for n, field in fields.items() if n in columns}
        columns = step.plan(columns)
    if not records or (not columns and name != "Row"):
        return record_of(columns, name) if columns else {"type": "map", "values": "bytes"}
    record = records[0] | {"fields": [field | {"name": n} for n, field in fields.items()]}
    return union([with_columns(record, columns)], is_nullable(schema))
