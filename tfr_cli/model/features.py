"""How rows of any shape map to the features of an Example or a SequenceExample."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from numbers import Number
from typing import Any, NamedTuple

from tfr_cli.model import scalars
from tfr_cli.model.scalars import Changes, Convert, Misfit, base64_bytes, shown
from tfr_cli.model.schema import Array, DecimalType, Map, Schema
from tfr_cli.model.types import (
    FRACTIONS,
    INTEGERS,
    branches,
    columns_of,
    is_sequence,
    is_sequence_row,
    kind_of,
)
from tfr_cli.model.values import BytesList, Example, FloatList, Int64List, Row, SequenceExample
from tfr_cli.native.example.writer import changes_in_float32

KINDS: dict[str, type] = {"int64": Int64List, "float": FloatList, "bytes": BytesList}
KIND_NAMES = {kind: name for name, kind in KINDS.items()}
_ANY_KEY = "\0"  # Stands for a map's keys in the path to its values.


class Leaf(NamedTuple):
    """A feature's kind, and the function that makes a value one of that kind."""

    kind: type
    convert: Convert


def _quoted_int64(value: Row) -> int:
    return scalars.to_int64(scalars.unquoted(value))


def _quoted_float(value: Row) -> float:
    return scalars.to_float32_range(scalars.unquoted(value))


def _declared_bytes(value: Row) -> bytes:
    """A date or a UUID is its text, as it is without a contract. A number is refused."""
    return scalars.to_bytes(value) if isinstance(value, Number | None) else scalars.spelled(value)


def _spelled(value: Row) -> bytes:
    if value is None:
        raise scalars.not_a("a value", value)
    return scalars.spelled(value)


_INT64 = Leaf(Int64List, scalars.to_int64)
_FLOAT = Leaf(FloatList, scalars.to_float32_range)
_BYTES = Leaf(BytesList, scalars.to_bytes)
_SPELLED = Leaf(BytesList, _spelled)
# Where someone has declared the kind, a quoted integer is no longer mistaken for text.
_DECLARED = {
    "int64": Leaf(Int64List, _quoted_int64),
    "float": Leaf(FloatList, _quoted_float),
    "bytes": Leaf(BytesList, _declared_bytes),
}


class Layout:
    """The kind of each feature, by its path. A feature that it lacks goes by its own values."""

    def __init__(self, schema: Schema | None = None) -> None:
        self.features: dict[str, Leaf] = {}
        self.feature_lists: dict[str, Leaf] = {}
        self.children: dict[str, list[str]] = {}  # Of records.
        self.maps: set[str] = set()
        self.is_flat = False  # Only the slashes in its names suggest `children`.
        self.collisions: set[str] = set()
        self.mixed: set[str] = set()  # Maps' values that may be text or numbers, key by key.
        self._owners: dict[tuple[str, bool], tuple[str, ...]] = {}
        if schema is None:
            return
        if is_sequence(schema):
            for name, part in columns_of(schema).items():
                if columns_of(part):
                    self._visit(part, (), 0 if name == "context" else 2)
        else:
            self._visit(schema, (), 0)

    @classmethod
    def declared(cls, features: dict[str, str], feature_lists: dict[str, str]) -> Layout:
        """The layout of a contract, from the names of its kinds."""
        layout = cls()
        layout.features = {name: _DECLARED[kind] for name, kind in features.items()}
        layout.feature_lists = {name: _DECLARED[kind] for name, kind in feature_lists.items()}
        layout.is_flat = True
        children: dict[str, dict[str, None]] = {}
        for name in features | feature_lists:
            while "/" in name:
                name, _, child = name.rpartition("/")
                children.setdefault(name, {})[child] = None
        layout.children = {name: list(names) for name, names in children.items() if name}
        return layout

    def nests(self, key: str, value: Row) -> bool:
        """Whether `value` stands for the features below `key`, even if it holds no object."""
        if key in self.features or key in self.feature_lists or key in self.mixed:
            return False
        if self.is_flat:
            return key in self.children and _is_empty_list(value)
        return (key in self.children or key in self.maps) and isinstance(value, dict | list)

    def kinds(self) -> dict[str, type]:
        """The kinds of the features that need no more than their name looked up."""
        plain = self.features.keys() - self.collisions - self.feature_lists.keys()
        return {name: leaf.kind for name, leaf in self.features.items() if name in plain}

    def _visit(self, schema: Schema, path: tuple[str, ...], depth: int) -> None:
        key = "/".join(path)
        for branch in branches(schema):
            kind = kind_of(branch)
            if kind == "record":
                self.children[key] = list(columns_of(branch))
                for name, child in columns_of(branch).items():
                    self._visit(child, (*path, name), depth)
            elif isinstance(branch, Map):
                self.maps.add(key)
                self._visit(branch.items, (*path, _ANY_KEY), depth)
            elif isinstance(branch, Array):
                self._visit(branch.items, path, depth + 1)
            elif kind not in ("recursive", "duration"):
                leaves = self.feature_lists if depth > 1 else self.features
                if self._owners.setdefault((key, depth > 1), path) != path:
                    self.collisions.add(key)
                known, leaf = leaves.pop(key, None), _leaf_for(branch)
                if (
                    _ANY_KEY in path
                    and known
                    and (known.kind is BytesList) != (leaf.kind is BytesList)
                ):
                    self.mixed.add(key)
                if key not in self.mixed:
                    leaves[key] = _wider(known, leaf)


def _leaf_for(schema: Schema) -> Leaf:
    kind = kind_of(schema)
    is_whole = isinstance(schema, DecimalType) and schema.scale <= 0
    if is_whole or kind in INTEGERS or kind == "boolean":
        return _INT64
    if kind in FRACTIONS:
        return _FLOAT
    return _BYTES if kind in ("string", "bytes", "enum", "fixed") else _SPELLED


def _wider(first: Leaf | None, second: Leaf) -> Leaf:
    """Where text meets numbers the first stands, so that the others are refused with their row."""
    if first is None or (first, second) in ((_INT64, _FLOAT), (_BYTES, _SPELLED)):
        return second
    return first


def _leaf_of_values(values: list[Row]) -> Leaf:
    leaf = None
    for kind in dict.fromkeys(map(type, values)):
        if issubclass(kind, int | float | Decimal):
            leaf = _wider(leaf, _INT64 if issubclass(kind, int) else _FLOAT)
        else:
            leaf = _wider(leaf, _BYTES if issubclass(kind, str | bytes | dict) else _SPELLED)
    if leaf == _BYTES and any(isinstance(value, float) for value in values):
        return _FLOAT  # "NaN" may stand before the first number.
    return leaf or _BYTES


def _is_object(value: Row) -> bool:
    return isinstance(value, dict) and base64_bytes(value) is None


def _is_empty_list(value: Row) -> bool:
    return type(value) is list and all(map(_is_empty_list, value))


def _holds_objects(value: Row) -> bool:
    if type(value) is not list:
        return _is_object(value)
    kinds = set(map(type, value))
    return any(issubclass(kind, dict | list) for kind in kinds) and any(map(_holds_objects, value))


def _member(value: Row, name: str) -> Row:
    """An object's member, or the parallel list of them for a list of objects."""
    if not isinstance(value, list):
        if value is not None and not isinstance(value, dict):
            raise Misfit(f"has {shown(value)} in a list of objects")
        return None if value is None else value.get(name)
    members = [_member(item, name) for item in value]
    return None if members and all(item is None for item in members) else members


def _member_names(value: Row) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    elif isinstance(value, list):
        for item in value:
            yield from _member_names(item)


class Flattener:
    """Turns rows into Examples. Floats are left wide, for the writer to narrow and report."""

    def __init__(self, layout: Layout, changes: Changes) -> None:
        self._layout, self._changes = layout, changes

    def __call__(self, row: Row) -> Example | SequenceExample:
        if row is None:
            raise Misfit(
                "is null, and only an object can become an Example", scalars.NULL_RECORD_HINT
            )
        if not isinstance(row, dict):
            raise Misfit(
                f"is {shown(row)}, and only an object can become an Example",
                "Use --encoder json to store it as it is. If it is a JSON array of records, "
                "put them on a line each first, with jq -c '.[]'.",
            )
        features: dict[str, Any] = {}
        lists: dict[str, Any] = {}
        sequence = is_sequence_row(row)
        context = (row.get("context") or {}) if sequence else row
        for name, key, value in self._leaves(context, "", ""):
            steps = self._is_feature_list(key, value)
            self._put(lists if steps else features, name, key, value, steps)
        if isinstance(context, Example):
            features |= {name: None for name, value in context.items() if value is None}
        for name, key, value in self._leaves(sequence and row["feature_lists"], "", ""):
            self._put(lists, name, key, value, steps=True)
        example = Example(sorted(features.items()))
        if not lists and not (sequence and row["feature_lists"] is not None):
            return example
        return SequenceExample(context=example, feature_lists=dict(sorted(lists.items())))

    def _leaves(self, parent: Row, prefix: str, path: str) -> Iterator[tuple[str, str, Row]]:
        """Each feature's name, its key in the layout, and its value. The prefixes end in /."""
        layout = self._layout
        is_map = path[:-1] in layout.maps
        for name, value in self._members(parent, prefix, path):
            if value is None:
                continue
            key = path + (_ANY_KEY if is_map else name)
            if layout.nests(key, value) or _holds_objects(value):
                yield from self._leaves(value, f"{prefix}{name}/", f"{key}/")
            else:
                yield prefix + name, key, value

    def _members(self, parent: Any, prefix: str, path: str) -> list[tuple[str, Row]]:
        if not isinstance(parent, list):
            return list(parent.items()) if parent else []
        if parent and all(item is None for item in parent):
            message = f"'{prefix[:-1]}' is a list of nulls alone, of which no feature is left"
            self._changes.warn("null-list", prefix, message, "To keep it, write Avro or Parquet.")
        names = dict.fromkeys(_member_names(parent)) or self._layout.children.get(path[:-1], [])
        try:
            return [(name, _member(parent, name)) for name in names]
        except Misfit as misfit:
            raise misfit.within(prefix[:-1]) from None

    def _is_feature_list(self, key: str, value: Row) -> bool:
        if (key in self._layout.features) != (key in self._layout.feature_lists):
            return key in self._layout.feature_lists
        return type(value) is list and any(isinstance(item, list) for item in value)

    def _put(self, target: dict[str, Any], name: str, key: str, value: Row, steps: bool) -> None:
        if name in target or key in self._layout.collisions:
            hint = "Change one of the two with --rename, or leave it out with --drop."
            raise Misfit("is the name of two fields, once nested ones are flattened", hint, name)
        try:
            if steps:
                target[name] = self._steps(name, self._layout.feature_lists.get(key), value)
            else:
                target[name] = self._feature(name, self._layout.features.get(key), value)
        except Misfit as misfit:
            raise misfit.within(name) from None

    def _steps(self, name: str, leaf: Leaf | None, value: Row) -> list[Any]:
        steps = value if type(value) is list else [value]
        if leaf is None and not any(type(step) in KIND_NAMES for step in steps):
            lists = (step if isinstance(step, list) else [step] for step in steps)
            leaf = _leaf_of_values([item for step in lists for item in step if item is not None])
        return [None if step is None else self._feature(name, leaf, step) for step in steps]

    def _feature(self, name: str, leaf: Leaf | None, value: Any) -> Any:
        if type(value) in KIND_NAMES:
            leaf = leaf or _DECLARED[KIND_NAMES[type(value)]]
            check_kind(name, value, leaf.kind, self._changes)
        values = value if isinstance(value, list) else [value]
        leaf = leaf or _leaf_of_values(values)
        try:
            feature = leaf.kind(map(leaf.convert, values))
        except Misfit:
            if None in values:
                hint = "A feature cannot hold one. Replace it with --fill-null, or use --drop."
                if len(values) == 1:  # Filling it would invent an item, such as an image's box.
                    hint = (
                        "A feature cannot hold one. If the list should be empty, as after a left "
                        "join, use `list(x) filter (x is not null)` in SQL, or "
                        "--keep-items 'PATTERN: x == x'. "
                        "If a value is missing, use --fill-null."
                    )
                raise Misfit("has a null in its list", hint) from None
            if any(isinstance(item, list) for item in values):
                hint = "A feature holds a list, and a feature list holds a list of lists."
                raise Misfit("has lists that are nested too deeply", hint) from None
            raise
        if leaf.kind is FloatList and not {float, int}.issuperset(map(type, values)):
            for item, number in zip(values, feature, strict=True):
                # The writer sees only the double, and so only a whole part that changes.
                if isinstance(item, Decimal) and not changes_in_float32(number):
                    self._changes.narrow(name, item)
        return feature


def check_kind(name: str, feature: list[Any], expected: type, changes: Changes) -> None:
    """Refuse a feature of another kind; or warn, if it is empty and only its kind is lost."""
    if type(feature) is expected:
        return
    cause = f"is {KIND_NAMES[type(feature)]} here, where {KIND_NAMES[expected]} is expected"
    hint = f"Give every record the same kind, with --cast {name}=int64, =float or =bytes."
    if feature:
        raise Misfit(cause, hint)
    changes.warn("kind-change", name, f"the empty '{name}' {cause}, and changes its kind", hint)
