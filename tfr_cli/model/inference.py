"""Inferring the type of values that declare none, from all of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain
from typing import TYPE_CHECKING, Any
from uuid import UUID

from tfr_cli.model.scalars import EXACT_IN_DOUBLE, SPECIAL_FLOATS
from tfr_cli.model.schema import Array, DecimalType, Map, Primitive, Schema
from tfr_cli.model.types import of_kind, optional, record_of, union, wide_integer
from tfr_cli.model.values import (
    BytesList,
    Example,
    FeatureBytes,
    Float32,
    FloatList,
    Int64List,
    Row,
)

if TYPE_CHECKING:
    from tfr_cli.native.text.json_lines import Tally

_KINDS: dict[type, str] = {
    type(None): "null",
    bool: "boolean",
    int: "long",
    float: "double",
    Float32: "float",
    str: "string",
    bytes: "bytes",
    list: "array",
    dict: "record",
    Decimal: "decimal",
    datetime: "timestamp-micros",
    date: "date",
    time: "time-micros",
    UUID: "uuid",
}
_FEATURE_ITEMS: dict[type, Primitive] = {Int64List: "long", FloatList: "float", BytesList: "string"}
_WIDEST_DECIMAL = 76  # Arrow's.


def _are_text(values: Iterable[Any]) -> bool:
    try:
        b"\n".join(values).decode()
    except UnicodeDecodeError:
        return False
    return True


class Shape:
    """What has been seen in one position: the root, a field, or the items of a list."""

    def __init__(self) -> None:
        self.count = 0
        self.kinds: dict[str, None] = {}  # In order of appearance.
        self.fields: dict[str, Shape] = {}
        self.objects = 0
        self.items: Shape | None = None
        self.lengths: set[int] = set()  # Of lists, where 2 stands for any more than 1.
        # The kinds of an Example's features: of those with values, then of the empty ones.
        self.features: tuple[dict[type, None], dict[type, None]] = ({}, {})
        self.traits: set[str] = set()
        self.digits = self.scale = 0

    def add(self, values: list[Row]) -> None:
        self.count += len(values)
        classes = dict.fromkeys(map(type, values))
        if dict in classes and Example in classes:  # Fields come in the order of the records.
            values = [dict(value) if type(value) is Example else value for value in values]
            del classes[Example]
        for class_ in classes:
            alike = values if len(classes) == 1 else [v for v in values if type(v) is class_]
            if class_ in _FEATURE_ITEMS:
                self._add_features(class_, alike)
            elif class_ is FeatureBytes and _are_text(alike):
                self.kinds["string"] = None
                self.traits.add("text")
            else:
                self._add_alike(next(_KINDS[c] for c in class_.__mro__ if c in _KINDS), alike)

    def _add_features(self, class_: type, features: list[Any]) -> None:
        is_in_doubt = class_ is BytesList and "binary" not in self.traits
        text = not is_in_doubt or _are_text(chain.from_iterable(features))
        self.note_features(class_, set(map(len, features)), text)

    def note_features(self, class_: type, lengths: Iterable[int], text: bool) -> None:
        """Features of one kind have been seen. With `text`, any bytes in them are UTF-8."""
        capped = {min(length, 2) for length in lengths}
        self.kinds["array"] = None
        self.lengths |= capped
        self.features[capped == {0}][class_] = None
        self.traits |= set() if text else {"binary"}

    def _add_alike(self, kind: str, values: list[Any]) -> None:
        if kind == "record":
            self._add_objects(values)
        elif kind == "array":
            self.lengths |= {min(length, 2) for length in set(map(len, values))}
            self.items = self.items or Shape()
            self.items.add(list(chain.from_iterable(values)))
        elif kind == "long":
            self._add_integers(values)
        elif kind == "string" and not SPECIAL_FLOATS.keys() >= set(values):
            self.traits.add("text")
        elif kind == "decimal":
            self._add_decimals(values)
        elif kind in ("timestamp-micros", "time-micros"):
            self.traits |= {"naive" if value.utcoffset() is None else "zoned" for value in values}
        self.kinds[kind] = None

    def _add_objects(self, objects: list[dict[str, Row]]) -> None:
        self.objects += len(objects)
        columns: dict[str, list[Row]] = defaultdict(list)
        for members in objects:
            for name, value in members.items():
                columns[name].append(value)
        for name, values in columns.items():
            self.field(name).add(values)

    def _add_integers(self, values: list[int]) -> None:
        least, most = min(values), max(values)
        largest = max(-least, most)
        self.digits = max(self.digits, len(str(largest)))
        if least < -(2**63) or most >= 2**63:
            self.traits.add("wide")
        if largest > EXACT_IN_DOUBLE:
            self.traits.add("inexact")

    def _add_decimals(self, values: list[Decimal]) -> None:
        for value in values:
            exponent = value.as_tuple().exponent
            self.scale = max(self.scale, -exponent if isinstance(exponent, int) else 999)
            self.digits = max(self.digits, value.adjusted() + 1)

    def field(self, name: str) -> Shape:
        return self.fields.get(name) or self.fields.setdefault(name, Shape())

    def merge(self, later: Shape, lists: bool = True) -> None:
        self.count += later.count
        self.objects += later.objects
        self.kinds |= {kind: None for kind in later.kinds if lists or kind != "array"}
        self.traits |= later.traits
        self.digits, self.scale = max(self.digits, later.digits), max(self.scale, later.scale)
        for name, shape in later.fields.items():
            self.field(name).merge(shape)
        if lists:
            self.lengths |= later.lengths
            for ours, theirs in zip(self.features, later.features, strict=True):
                ours.update(theirs)
            if later.items:
                self.items = self.items or Shape()
                self.items.merge(later.items)

    def is_regular(self) -> bool:
        """Whether, at every depth, the values are null or of one kind, and no field is missing."""
        return (
            len(self.kinds.keys() - {"null"}) <= 1
            and all(field.count == self.objects for field in self.fields.values())
            and all(inner.is_regular() for inner in (*self.fields.values(), self.items) if inner)
        )

    def names(self) -> Iterator[str]:
        """Of the fields at every depth."""
        for name, shape in self.fields.items():
            yield name
            yield from shape.names()
        if self.items:
            yield from self.items.names()

    def schema(self, name: str = "Row", is_field: bool = False) -> Schema:
        """`name` is for a record. In a field, a bare value beside lists is a list of one."""
        kinds = [kind for kind in self.kinds if kind != "null"]
        if is_field and "array" in kinds:
            return union([self._array(name, bare=True)], "null" in self.kinds)
        choices = [self._branch(kind, name) for kind in kinds if not self._absorbed(kind)]
        distinct = [choice for at, choice in enumerate(choices) if choice not in choices[:at]]
        return union(distinct, "null" in self.kinds)

    def _absorbed(self, kind: str) -> bool:
        if kind == "long":
            return ("decimal" in self.kinds or self._has_floats()) and "inexact" not in self.traits
        return kind == "string" and "bytes" in self.kinds

    def _has_floats(self) -> bool:
        only_special = "string" in self.kinds and "text" not in self.traits
        return "double" in self.kinds or (only_special and "long" in self.kinds)

    def _branch(self, kind: str, name: str) -> Schema:
        if kind == "record":
            return self._record(name)
        if kind == "array":
            return self._array(name, bare=False)
        if kind == "string" and "text" not in self.traits and self._has_floats():
            return "double"
        if kind == "long" and "wide" in self.traits:
            return wide_integer(max(self.digits, 38))
        if kind == "decimal":
            precision = max(self.digits + self.scale, 1)
            return DecimalType(precision, self.scale) if precision <= _WIDEST_DECIMAL else "string"
        is_zoned = kind.startswith("time") and "zoned" in self.traits
        if is_zoned and (kind == "time-micros" or "naive" in self.traits):
            return "string"  # No one type holds these.
        if kind == "timestamp-micros" and not is_zoned:
            kind = f"local-{kind}"
        return of_kind(kind)

    def _record(self, name: str) -> Schema:
        if not self.fields and name != "Row":
            return Map("bytes")  # Parquet cannot hold an empty record.
        columns = {}
        for field, shape in self.fields.items():
            schema = shape.schema(f"{name}_{field}", is_field=True)
            columns[field] = schema if shape.count == self.objects else optional(schema)
        return record_of(columns, name.replace(".", "_"))

    def _array(self, name: str, bare: bool) -> Schema:
        items = Shape()
        if self.items:
            items.merge(self.items)
        if bare:
            items.merge(self, lists=False)
            if not (self.items and "null" in self.items.kinds):
                items.kinds.pop("null", None)
        class_ = next(chain(*self.features), None)
        if class_:
            binary = class_ is BytesList and ("binary" in self.traits or "bytes" in items.kinds)
            if not (class_ is Int64List and "double" in items.kinds):
                return Array("bytes" if binary else _FEATURE_ITEMS[class_])
        return Array(items.schema(name) if items.kinds else "bytes")


def shape_of(tally: Tally) -> Shape:
    """What the core has found in some values."""
    samples, count, objects, lengths, fields, items = tally
    shape = Shape()
    shape.add(samples)
    shape.count, shape.objects = count, objects
    shape.lengths = {length for length in range(3) if lengths >> length & 1}
    shape.fields = {name: shape_of(field) for name, field in fields.items()}
    shape.items = shape_of(items) if items else None
    return shape
