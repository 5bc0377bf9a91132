"""Encodes rows as Avro, strictly: a value fits its type, in its own form or its JSON one."""

from __future__ import annotations

from functools import partial
from typing import Any

from tfr_cli.errors import near_miss
from tfr_cli.formats.avro.scalars import Draft, Put, scalar_put
from tfr_cli.formats.avro.stored import HINT
from tfr_cli.model.avro_schema.defaults import when_absent
from tfr_cli.model.avro_schema.graph import Field, Type
from tfr_cli.model.avro_schema.wire import long_bytes, put_long
from tfr_cli.model.scalars import Changes, Misfit, not_a, to_bytes
from tfr_cli.model.values import Int64List, Row

_ABSENT = object()
# Among the branches that hold a value equally well: a double before a float, and `{"base64": …}`
# as bytes before a map.
_LATER = {"float": 1, "map": 1}


class RowEncoder:
    """Compiles a type to closures. It keeps state, so each thread needs its own."""

    def __init__(self, root: Type, changes: Changes) -> None:
        self._changes = changes
        self._draft = Draft()
        self._chosen: dict[tuple[Put, int], tuple[Row, Draft | Misfit]] = {}
        self._put = self._compile(root, "", {})

    def encode(self, row: Row) -> bytes:
        """Raises Misfit, and then leaves no trace of the row."""
        draft = self._draft
        draft.out.clear()
        draft.losses.clear()
        self._chosen.clear()
        try:
            self._put(draft, row)
        except RecursionError:
            raise Misfit("is nested too deeply to encode", "Flatten the record.") from None
        for report in draft.losses:
            report(self._changes)
        return bytes(draft.out)

    def _compile(self, type_: Type, path: str, outer: dict[Type, Put]) -> Put:
        if type_.kind == "record":
            return outer.get(type_) or self._record(type_, path, outer)
        children = [self._compile(child, path, outer) for child in type_.children]
        if type_.kind == "array":
            return _array(children[0], type_.children[0])
        if type_.kind == "map":
            return _map(children[0])
        if type_.kind != "union":
            return scalar_put(type_, path)
        kinds = [branch.kind for branch in type_.children]
        if len(kinds) == 2 and kinds.count("null") == 1:
            return _optional(kinds.index("null"), children[1 - kinds.index("null")])
        return self._union(type_, children)

    def _record(self, record: Type, path: str, outer: dict[Type, Put]) -> Put:
        labels = {field.label for field in record.fields}
        fields: list[tuple[str, Put, bytes | None]] = []

        def compiled(field: Field) -> tuple[str, Put, bytes | None]:
            name = f"{path}/{field.label}" if path else field.label
            child = self._compile(field.type, name, {**outer, record: put})
            return field.label, child, when_absent(field)

        def put(draft: Draft, row: Any) -> None:
            if not isinstance(row, dict):
                return put(draft, draft.only_value(row, "an object"))
            if not fields:  # Compiled on first use, since a small schema can have many paths.
                fields.extend(map(compiled, record.fields))
            if not row.keys() <= labels:
                _refuse_extra(row, labels)
            try:
                for label, put_field, default in fields:
                    if (value := row.get(label, _ABSENT)) is not _ABSENT:
                        put_field(draft, value)
                    elif default is None:
                        hint = "Supply it, or give the field a default in --output-schema."
                        raise Misfit("is missing, and has no default", hint)
                    else:
                        draft.out += default
                        draft.liberties += 1
            except Misfit as misfit:
                raise misfit.within(label) from None
            return None

        return put

    def _union(self, union: Type, puts: list[Put]) -> Put:
        order = sorted(range(len(puts)), key=lambda i: _LATER.get(union.children[i].kind, 0))
        choose = partial(_best_branch, union, [(long_bytes(i), puts[i]) for i in order])

        def put(draft: Draft, value: Any) -> None:
            if isinstance(value, dict | list):
                # Remembered, or unions within unions would be tried in every combination.
                if (key := (put, id(value))) not in self._chosen:
                    self._chosen[key] = (value, choose(value))
                best = self._chosen[key][1]
            else:
                best = choose(value)
            if isinstance(best, Misfit):
                raise Misfit(best.cause, best.hint, best.name)
            draft.out += best.out
            draft.losses += best.losses
            draft.liberties += best.liberties

        return put


def _best_branch(union: Type, branches: list[tuple[bytes, Put]], value: Row) -> Draft | Misfit:
    """The branch that loses least, and then the one that is closest to the value's own type."""
    drafts, inner = [], None
    for index, put in branches:
        draft = Draft()
        draft.out += index
        try:
            put(draft, value)
        except Misfit as misfit:
            inner = inner or (misfit if misfit.name else None)
            continue
        if not draft.losses and not draft.liberties:
            return draft
        drafts.append(draft)
    if drafts:
        return min(drafts, key=lambda draft: (len(draft.losses), draft.liberties))
    return inner or not_a(f"any of: {union}", value, HINT)


def _optional(null_index: int, put_value: Put) -> Put:
    null, other = 2 * null_index, 2 - 2 * null_index

    def put(draft: Draft, value: Any) -> None:
        if value is None:
            draft.out.append(null)
        else:
            draft.out.append(other)
            put_value(draft, value)

    return put


def _array(put_item: Put, item: Type) -> Put:
    holds_booleans = any(type_.kind == "boolean" for type_ in (item, *item.children))

    def put(draft: Draft, values: Any) -> None:
        if values is None:
            raise not_a("a list", values, HINT)
        if not isinstance(values, list):
            draft.liberties += 2
            values = [values]
        elif holds_booleans and isinstance(values, Int64List):
            values = [Int64List([value]) for value in values]
        if values:
            put_long(draft.out, len(values))
            for value in values:
                put_item(draft, value)
        draft.out.append(0)

    return put


def _map(put_item: Put) -> Put:
    def put(draft: Draft, entries: Any) -> None:
        if not isinstance(entries, dict):
            return put(draft, draft.only_value(entries, "an object"))
        if entries:
            put_long(draft.out, len(entries))
        for key, value in entries.items():
            if not isinstance(key, str):
                raise not_a("text, as a map's key must be", key, HINT)
            name = to_bytes(key)
            put_long(draft.out, len(name))
            draft.out += name
            put_item(draft, value)
        return draft.out.append(0)

    return put


def _refuse_extra(row: dict[str, Row], labels: set[str]) -> None:
    for key, value in row.items():
        if key not in labels and value is not None:
            meant = near_miss(str(key), labels - row.keys())
            hint = "Add the field to --output-schema, or leave it out with --drop."
            hint = f"If it is the schema's '{meant}', use --rename. {hint}" if meant else hint
            raise Misfit("is not a field of the schema", hint, str(key))
