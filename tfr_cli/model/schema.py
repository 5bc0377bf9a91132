"""The type of a record or of a value: a frozen tree, with Avro's kinds and any names.

`types.py` reads and builds these, and `avro_schema/documents.py` turns them into JSON and back.
"""

from __future__ import annotations

import weakref
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, Literal, Self, TypeAlias, dataclass_transform

Primitive: TypeAlias = Literal[
    "null", "boolean", "int", "long", "float", "double", "bytes", "string"
]
AvroJson: TypeAlias = str | list[Any] | dict[str, Any]  # A schema as an .avsc file has it.
Attributes: TypeAlias = Mapping[str, Any]  # The rest of its JSON: a doc, aliases, tfr's marks.

_NONE: Attributes = {}

PAYLOAD = "tfr.payload"  # Marks a record whose one field is a TFRecord's payload.
WRAPPED = "tfr.wrapped"  # Marks a record whose one field holds rows that are no records.
WIDE_INTEGER = "tfr.integer"  # Marks a decimal that stands for integers past int64.
DURATION_UNIT = "tfr.unit"  # Marks a long that counts a unit of time, as Arrow's duration does.


@dataclass_transform(frozen_default=True)
class _Frozen:
    """A frozen dataclass. `dataclasses` generates code at each import, which slows start-up."""

    _names: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        own = vars(cls).get("__annotations__", {})
        cls._names += tuple(name for name in own if not own[name].startswith("ClassVar"))

    def __init__(self, *parts: Any, **named: Any) -> None:
        vars(self).update(zip(self._names, parts, strict=False), **named)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a {type(self).__name__} is frozen: use `replace`")

    def _parts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._names}

    def replace(self, **changes: Any) -> Self:
        return type(self)(**self._parts() | changes)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return False
        # A cache compares its key with the same equal type for every batch, so that is remembered.
        if self is other or self._equal() is other:
            return True
        if is_equal := hash(self) == hash(other) and self._is_like(other):
            vars(self)["_equal"] = weakref.ref(other)
        return is_equal

    def _equal(self) -> object:
        """The last other type that it was found to equal."""
        return None

    def _is_like(self, other: Self) -> bool:
        return self._parts() == other._parts()

    @cached_property
    def _hash(self) -> int:
        return hash(tuple(getattr(self, name) for name in self._names if name != "attributes"))

    def __hash__(self) -> int:
        return self._hash

    def __getstate__(self) -> dict[str, Any]:
        """Another process hashes text differently."""
        return {name: part for name, part in vars(self).items() if name not in ("_hash", "_equal")}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._parts().values()))})"


class Compound(_Frozen):
    """Any type but a plain primitive."""

    @property
    def document(self) -> AvroJson | None:
        """The JSON that this very type was read from. Nothing that is made from it has one."""
        return vars(self).get("_document")

    def read_from(self, document: AvroJson) -> Self:
        other = self.replace()
        vars(other)["_document"] = document
        return other

    def _is_like(self, other: Self) -> bool:
        # A small document can name a type so often that walking its tree would never end.
        if self.document is not None and other.document is not None:
            return self.document == other.document
        return super()._is_like(other)

    @property
    def kind(self) -> str:
        return type(self).__name__.lower()


Schema: TypeAlias = Primitive | Compound


class Union(Compound):
    """A value of any one of these types."""

    members: tuple[Schema, ...]


class Collection(Compound):
    """Any number of values of one type."""

    items: Schema
    attributes: Attributes = _NONE


class Array(Collection):
    """A list."""


class Map(Collection):
    """Values under keys of text."""


class Field(_Frozen):
    """A field of a record, under the name that it has in rows."""

    name: str
    type: Schema
    attributes: Attributes = _NONE
    former_name: str | None = ""  # Before --rename. None if a step has given it another type.

    @property
    def default(self) -> Any:
        return self.attributes.get("default")


class Record(Compound):
    """Named fields, in order."""

    name: str
    fields: tuple[Field, ...]
    attributes: Attributes = _NONE


class Recursive(Compound):
    """The record of this name, from inside itself."""

    name: str


class Enum(Compound):
    """One of some texts."""

    name: str
    symbols: tuple[str, ...]
    attributes: Attributes = _NONE


class Fixed(Compound):
    """So many bytes."""

    name: str
    size: int
    attributes: Attributes = _NONE


class Annotated(Compound):
    """A stored value with a meaning: a logical type such as `date`, or only attributes."""

    storage: Primitive | Fixed
    logical: str = ""
    attributes: Attributes = _NONE

    @property
    def kind(self) -> str:
        return self.logical or str(self.storage)


class DecimalType(Compound):
    """Numbers of `precision` digits, of which `scale` follow the point."""

    precision: int
    scale: int = 0
    storage: Primitive | Fixed = "bytes"
    attributes: Attributes = _NONE

    @property
    def kind(self) -> str:
        return "integer" if WIDE_INTEGER in self.attributes and not self.scale else "decimal"
