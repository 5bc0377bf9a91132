"""Parses the column options, and lists their steps in order of effect."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import TYPE_CHECKING, TypeVar

from tfr_cli.conversion.columns.options import ColumnOptions
from tfr_cli.conversion.columns.patterns import WILDCARD, expanded, matches
from tfr_cli.errors import UsageError, near_miss
from tfr_cli.model.features import KINDS
from tfr_cli.model.paths import type_paths
from tfr_cli.model.types import (
    columns_of,
    is_sequence,
    record_of,
)
from tfr_cli.model.values import Schema

if TYPE_CHECKING:
    from tfr_cli.conversion.columns.stage import ColumnStage
    from tfr_cli.conversion.columns.steps import ColumnStep

_Lengths = TypeVar("_Lengths")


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
        self.patterns = [name for name in (*self.fields, *self.drops) if WILDCARD in name]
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
            if name in self.drops or (self.fields and not self._is_among(self.fields, name)):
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
        kept = not self.fields or self._is_among(self.fields, name)
        return packed or (kept and not self._is_among(self.drops, name))

    def _is_among(self, names: list[str], name: str) -> bool:
        return name in names or any(p in names and matches(p, name) for p in self.patterns)

    def for_type(self, schema: Schema | None) -> ColumnChanges:
        """With the patterns as names, if the type is known."""
        if not (self.patterns and schema):
            return self
        parts = parts_of(schema)
        paths = list(dict.fromkeys(path for part in parts for path in type_paths(part)))
        for pattern in self.patterns if paths else ():
            if not any(matches(pattern, path) for path in (*paths, *self.packs)):
                raise self.unknown(pattern, paths)
        result = self.expanded(paths, [name for part in parts for name in columns_of(part)])
        result._check_order()
        return result

    def expanded(self, paths: Sequence[str], top: Sequence[str]) -> ColumnChanges:
        """With the patterns as those `paths` that they match. `top` are the ones not nested."""
        packed = {name for names in self.packs.values() for name in names}
        paths = [*(path for path in paths if path not in packed), *self.packs]
        result = copy(self)
        result.fields, result.drops = (expanded(n, paths, top) for n in (self.fields, self.drops))
        result.patterns = []
        return result

    def used_type(self, schema: Schema | None, also_read: Sequence[str]) -> Schema | None:
        """The part of the input's type that must be read. None: all of it."""
        if not (schema and (self.fields or self.drops)) or is_sequence(schema):
            return None
        named = [*also_read, *(name for name in self.input_names() if name not in self.drops)]
        parents = {path[:at] for path in named for at in range(len(path)) if path[at] == "/"}
        needed = {*named, *parents}
        return record_of(
            {n: type_ for n, type_ in columns_of(schema).items() if n in needed or self.uses(n)}
        )

    def lengths_after(self, lengths: Mapping[str, _Lengths]) -> dict[str, _Lengths]:
        """Given the lengths of the input's lists, the output's."""
        kept = (name for name in lengths if self.uses(name) and name not in self.packs)
        return {self.renames.get(name, name): lengths[name] for name in kept}

    def stage(self, single: frozenset[str], narrows: bool) -> ColumnStage:
        """Without `narrows`, floats are left wide for a writer that narrows them itself."""
        from tfr_cli.conversion.columns.stage import ColumnStage

        return ColumnStage(
            self._steps(single, narrows, True), self._steps(frozenset(), narrows, False)
        )

    def _steps(self, single: frozenset[str], narrows: bool, plain: bool) -> list[ColumnStep]:
        from tfr_cli.conversion.columns.cast import Cast
        from tfr_cli.conversion.columns.fill import Fill
        from tfr_cli.conversion.columns.lift import Lift
        from tfr_cli.conversion.columns.pack import Pack
        from tfr_cli.conversion.columns.steps import Drop, Keep, Rename

        paths = [name for name in self.input_names() if "/" in name]
        steps: list[ColumnStep] = [Lift(paths)] if paths else []
        cast_to_numbers = {name for name, kind in self.casts.items() if kind != "bytes"}
        if self.needs_types:
            numeric = cast_to_numbers.union(*self.packs.values())
            steps.append(Fill(self.any_fill, self.fills, single, numeric, self.uses))
        if plain and self.packs:
            steps.append(Pack(self.packs, narrows, cast_to_numbers))
        if self.casts:
            steps.append(Cast(self.casts, narrows))
        if self.fields:
            steps.append(Keep(self.fields))
        if self.drops:
            steps.append(Drop(self.drops))
        if self.renames:
            steps.append(Rename(self.renames))
        return steps


def parts_of(schema: Schema) -> list[Schema]:
    """What holds the columns: the record, or the two parts of a SequenceExample."""
    return list(columns_of(schema).values()) if is_sequence(schema) else [schema]
