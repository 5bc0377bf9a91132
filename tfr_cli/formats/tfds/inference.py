"""Finds the features that hold some rows with no value changed."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection
from copy import copy
from itertools import chain
from typing import Any

from tfr_cli.decoders.arrays import NUMBER_DTYPES, UNKNOWN
from tfr_cli.errors import DataError, Place, Problem, UsageError, error_for, near_miss
from tfr_cli.formats.tfds.description import (
    LABELS,
    Description,
    Node,
    label_file,
    node_of,
    parts_of,
    pruned,
    walk,
)
from tfr_cli.formats.tfds.features import BYTES, TEXT, Group, Sequence, key_of, parse_features
from tfr_cli.formats.tfds.given_values import (
    PackedArray,
    PackedColumn,
    PackedObjects,
    encoded_images,
    header_of,
    image_in,
)
from tfr_cli.formats.tfds.nesting import range_of
from tfr_cli.limits import Limits
from tfr_cli.model.blobs import is_text
from tfr_cli.model.scalars import Misfit, base64_bytes, shown, to_text
from tfr_cli.model.values import Float32, FloatList

IMAGE, _GROUP, _INT, _FLOAT = "image", "object", "integer", "float"
_KINDS = {bool: "bool", int: _INT, float: _FLOAT, Float32: "float32", str: TEXT}
_MOST_LABELS = 1_000_000
_CAST_HINT = "Give it one type that TFDS has with --cast, or leave it out with --drop."
NULL_HINT = "TFDS has no null. Use --fill-null, --where or --drop."


def _either(one: int, other: int) -> int:
    return one if one == other else UNKNOWN


class Found:
    """What the values at one path were."""

    def __init__(self, path: str, images: Collection[str], labels: Collection[str]) -> None:
        self.path, self._images, self._labels = path, images, labels
        self.sizes: list[int] = []  # Of the lists and arrays around them, outermost first.
        self.rank: int | None = None  # How many of those there are, once a value has shown it.
        self.array_rank = 0  # How many of them are an array's.
        self.kinds: set[str] = set()
        self.fields: dict[str, Found] = {}
        self.least = self.most = 0
        self.values: set[Any] = set()  # Of a label.
        self.image_shape: list[int] = []
        self.image_formats: set[str] = set()
        self.has_deep_pixels = False
        self.misfit: Problem | None = None  # The first value that no feature of TFDS would hold.

    def add(self, value: Any, place: Place) -> None:
        if self.path in self._images:
            try:
                value = encoded_images(value)
            except Misfit as misfit:
                raise error_for(misfit.within(self.path).problem(place)) from None
        self._add(value, 0, place)

    def _add(self, value: Any, depth: int, place: Place) -> None:
        if isinstance(value, list):
            self._size(depth, len(value))
            if isinstance(value, FloatList):
                self._kind("float32", depth + 1, place)
            else:
                self._add_all(value, depth + 1, place)
        elif isinstance(value, PackedArray):
            for axis, size in enumerate(value.shape):
                self._size(depth + axis, size)
            self.array_rank = len(value.shape)
            self._kind(value.dtype, depth + self.array_rank, place)
            if self.path in self._labels:
                self.values.update(value.numbers())
        elif isinstance(value, PackedObjects):
            self._size(depth, value.count)
            self._add_columns(value.columns, depth + 1, place)
        elif image := image_in(value):
            self._image(image)
            self._kind(IMAGE, depth, place)
        elif isinstance(value, dict) and (data := base64_bytes(value)) is not None:
            self._add(data, depth, place)
        elif isinstance(value, dict):
            self._add_objects([value], depth, place)
        elif value is not None:
            self._scalar(value, depth, place)

    def _add_all(self, values: list[Any], depth: int, place: Place) -> None:
        """Of values that are alike, such as a feature's in all steps, a few speak for the rest."""
        classes = set(map(type, values))
        if classes == {dict} and not any("base64" in one or "bytes" in one for one in values):
            self._add_objects(values, depth, place)
            return
        if len(classes) == 1 and self.path not in self._labels:
            if classes <= {int, float, bool, str}:
                values = [min(values), max(values)]
            elif classes == {PackedArray}:
                values = list({(one.dtype, one.shape): one for one in values}.values())
            elif classes == {bytes} and all(headers := list(map(header_of, values))):
                values = list(dict(zip(headers, values, strict=True)).values())
        for value in values:
            self._add(value, depth, place)

    def _add_objects(self, objects: list[dict[str, Any]], depth: int, place: Place) -> None:
        names = dict.fromkeys(chain.from_iterable(objects))
        self._add_columns({n: [one.get(n) for one in objects] for n in names}, depth, place)

    def _add_columns(self, columns: dict[str, PackedColumn], depth: int, place: Place) -> None:
        self._kind(_GROUP, depth, place)
        for name, column in columns.items():
            if name not in self.fields:
                self.fields[name] = Found(key_of(self.path, name), self._images, self._labels)
            field = self.fields[name]
            if isinstance(column, PackedObjects):
                field._add_columns(column.columns, 0, place)
            elif isinstance(column, PackedArray):  # As one of its elements, with all their numbers.
                field._add(PackedArray(column.dtype, column.shape[1:], column.data), 0, place)
            elif field.path in self._images or len(column) == 1:
                for value in column:
                    field.add(value, place)
            else:
                field._add_all(column, 0, place)

    def _scalar(self, value: Any, depth: int, place: Place) -> None:
        kind = _KINDS.get(type(value))
        if isinstance(value, bytes):
            kind = TEXT if is_text(value) else BYTES
        elif kind is None:  # Such as a union's value, which is of a class of its own.
            kind = next((k for cls, k in _KINDS.items() if isinstance(value, cls)), None)
        if kind is None:
            self._refuse(f"has {shown(value)}, a type that TFDS lacks", place)
        elif kind == _INT:
            self.least, self.most = min(self.least, value), max(self.most, value)
        self._kind(kind or type(value).__name__, depth, place)
        if self.path in self._labels and len(self.values) <= _MOST_LABELS:
            self.values.add(value.decode(errors="replace") if isinstance(value, bytes) else value)

    def _size(self, depth: int, size: int) -> None:
        if depth == len(self.sizes):
            self.sizes.append(size)
        elif self.sizes[depth] != size:
            self.sizes[depth] = UNKNOWN

    def _kind(self, kind: str, depth: int, place: Place) -> None:
        if self.rank not in (None, depth) or len(self.sizes) > depth:
            self._refuse("has lists of another depth than before", place)
        self.rank = depth
        if kind not in self.kinds:
            if self.kinds and _family(kind) != _family(other := min(self.kinds)):
                self._refuse(f"is {kind} here, and {other} before", place)
            self.kinds.add(kind)

    def _refuse(self, cause: str, place: Place) -> None:
        self.misfit = self.misfit or Misfit(cause, _CAST_HINT, self.path).problem(place)

    def _image(self, image: bytes) -> None:
        header = header_of(image)
        assert header
        old, shape = self.image_shape or header.shape, header.shape
        self.image_shape = [*map(_either, old[:2], shape), max(old[2], shape[2])]
        self.image_formats.add(header.format)
        self.has_deep_pixels |= header.has_deep_pixels

    def each(self) -> dict[str, Found]:
        """This and all inside it, by path."""
        inside = (one.each().items() for one in self.fields.values())
        return {self.path: self, **{path: found for pairs in inside for path, found in pairs}}

    @property
    def is_typed(self) -> bool:
        """Whether the values were arrays, which have a dtype of their own."""
        return bool(self.kinds) and self.kinds.issubset(NUMBER_DTYPES)

    def without_misfits(self) -> Found:
        """For what an option may yet mend or leave out."""
        other = copy(self)
        fitting = ((name, one) for name, one in self.fields.items() if not one.misfit)
        other.fields = {name: one.without_misfits() for name, one in fitting}
        return other

    def numbers_fit(self, classes: int) -> bool:
        return self.kinds <= {_INT, "int64"} and self.least >= -1 and self.most < classes

    def require(self, flag: str, paths: Collection[str]) -> None:
        known = self.each()
        for path in paths:
            if path not in known or known[path].fields:
                meant = near_miss(path, known)
                hint = f"Did you mean '{meant}'?" if meant else "Give its name in the output."
                raise UsageError(f"{flag} names '{path}', which is no record's value", hint)

    def label_names(self, known: list[str] | None) -> list[str]:
        """`known` if they cover the values. Numbers from 0 stay themselves, and need no names."""
        if len(self.values) > _MOST_LABELS or self.most > _MOST_LABELS:
            message = f"'{self.path}' would have more than {_MOST_LABELS:,} labels"
            raise DataError(message, "Leave out --label.", code="schema")
        if self._has_numbers():
            return known if known and max(self.values, default=0) < len(known) else []
        if any(type(value) is int for value in self.values):
            message = f"'{self.path}' has numbers that are no label's, which count from 0"
            raise DataError(message, f"Add --cast {self.path}=string.", code="schema")
        names = sorted(set(map(to_text, self.values)))
        for name in names:
            if not name or name != name.strip() or "\n" in name or "\r" in name:
                message = f"'{self.path}' has {shown(name)}, which cannot name a label"
                hint = "A name is one line with no space around it. Change it with --set."
                raise DataError(message, hint, code="schema")
        return known if known and set(known).issuperset(names) else names

    def _has_numbers(self) -> bool:
        return all(type(value) is int and value >= -1 for value in self.values)

    def classes(self, names: list[str]) -> int:
        return len(names) or int(max(self.values, default=0)) + 1


def _family(kind: str) -> str:
    if kind in (TEXT, BYTES, IMAGE):
        return BYTES
    return "number" if "int" in kind or "float" in kind else kind


class Inference:
    """Makes features of what was found. Where an `earlier` feature still fits, that is kept."""

    def __init__(
        self,
        labels: Collection[str],
        earlier: Description | None,
        source_of: Callable[[str], str],
        is_unchanged: Callable[[str], bool],
        limits: Limits,
    ) -> None:
        """`source_of` gives a path's name in `earlier`, and `is_unchanged` says that its values
        are still those that `earlier` described."""
        self._labels, self._limits = labels, limits
        self._source_of, self._is_unchanged = source_of, is_unchanged
        root = earlier and pruned(earlier.root, lambda _: True)
        self._earlier = Description(root or {}, earlier.files if earlier else {})
        self._chains: dict[str, list[Node]] = {}  # At each path: its sequences, and what they hold.
        for names, node in walk(root) if root else ():
            self._chains.setdefault("/".join(names), []).append(node)
        self._names = self._earlier.labels() if root else {}
        self._files: dict[str, dict[str, bytes]] = {}
        self.float_dtype = "float64"  # Of a float that has no type of its own.
        self.declared: dict[str, str] = {}  # The dtypes that the rows' type gives, by path.

    def description(self, found: Found) -> Description:
        if not found.fields:
            message = "the records have no named fields, which a dataset needs"
            raise DataError(message, "Name a --decoder that gives objects.", code="schema")
        return Description(self._node(found, 0), self._files)

    def _node(self, found: Found, around: int) -> Node:
        """`around` is the number of sequences that it is in."""
        if found.misfit:
            raise error_for(found.misfit)
        source = self._source_of(found.path)
        *sequences, old = self._chains.get(source, [{}])
        if old and (levels := self._levels_around(found, old, source, around)) is not None:
            node = old
            self._files[found.path] = self._earlier.files.get(source, {})
        elif found.fields:
            levels = len(found.sizes)
            inside = {name: self._node(one, around + levels) for name, one in found.fields.items()}
            node = node_of("featuresDict", features=inside)
        else:
            node, levels = self._leaf(found, source, around)
        if "description" in old:
            node = node | {"description": old["description"]}
        for level in reversed(range(levels)):
            is_steps = found.fields and found.path and not around and levels == 1
            outer = node_of("dataset" if is_steps else "sequence", length=str(UNKNOWN))
            if len(sequences) == levels:
                outer = sequences[level]
            length = _either(int(outer["sequence"]["length"]), found.sizes[level])
            node = outer | {"sequence": {"feature": node, "length": str(length)}}
        return node

    def _levels_around(self, found: Found, old: Node, source: str, around: int) -> int | None:
        """How many sequences the earlier leaf needs to hold the values. None if it cannot."""
        kind, _ = parts_of(old)
        wrapped = json.dumps(node_of("featuresDict", features={"it": old})).encode()
        parsed = parse_features(wrapped, "", self._limits).root
        assert isinstance(parsed, Group)
        if kind == "featuresDict" or not (feature := parsed.features.get("it")):
            return None
        shape: list[int] = []
        if isinstance(feature, Sequence):
            shape, feature = [feature.length], feature.feature
        if isinstance(feature, Group):  # A translation.
            fits = found.fields.keys() == feature.features.keys()
            fits &= all(one.kinds <= {TEXT} and not one.sizes for one in found.fields.values())
            return max(len(found.sizes) - len(shape), 0) if fits else None
        assert not isinstance(feature, Sequence)
        shape += feature.shape
        if found.rank is None:  # Only empty lists and nulls.
            stated = self._chains[source][:-1]
            found.sizes += [UNKNOWN] * (len(stated) + len(shape) - len(found.sizes))
        levels = len(found.sizes) - len(shape)
        sizes = zip(shape, found.sizes[levels:], strict=False)
        if levels < 0 or (found.kinds and any(own not in (UNKNOWN, size) for own, size in sizes)):
            return None
        if UNKNOWN in feature.shape and feature.encoding == "none" and around + levels == 1:
            return None
        if found.path in self._labels:
            names = found.label_names(known := self._names.get(source))
            fits = names == known and found.classes(names) <= (feature.classes or 0)
        elif feature.classes is not None:
            fits = found.numbers_fit(feature.classes or 2**63)
        elif kind in ("image", "video"):
            stated_shape = Description(old, {}).images()[""]
            pairs = zip(stated_shape[:2], found.image_shape, strict=False)
            fits = found.kinds <= {IMAGE} and all(own in (UNKNOWN, size) for own, size in pairs)
            fits |= self._is_unchanged(found.path) and found.kinds <= {IMAGE, BYTES, TEXT}
        else:
            fits = all(self._holds(feature.dtype, one, found) for one in found.kinds)
        return levels if fits else None

    def _holds(self, dtype: str, kind: str, found: Found) -> bool:
        if dtype == BYTES:
            return kind in (TEXT, BYTES) or (kind == IMAGE and self._is_unchanged(found.path))
        if dtype == TEXT or kind not in (_INT, _FLOAT, "float32"):
            return dtype == kind
        if kind == _INT and "int" in dtype:
            allowed = range_of(NUMBER_DTYPES[dtype])
            fits = found.least in allowed and found.most in allowed
            return fits and self.declared.get(found.path, dtype) == dtype
        if "float" not in dtype:
            return False
        own = self._dtype(found)
        is_small = own == "int64" and max(found.most, -found.least) <= 2048
        return self._is_unchanged(found.path) or dtype == own or is_small

    def _dtype(self, found: Found) -> str:
        kinds = found.kinds
        if _FLOAT in kinds or (len(kinds) > 1 and any("float" in kind for kind in kinds)):
            return self.declared.get(found.path, self.float_dtype)
        if len(kinds) == 1 and kinds != {_INT}:
            return min(kinds)
        is_unsigned = found.most >= 2**63 or "uint64" in kinds
        return "uint64" if is_unsigned else self.declared.get(found.path, "int64")

    def _leaf(self, found: Found, source: str, around: int) -> tuple[Node, int]:
        """The feature, and the number of sequences around it."""
        kinds, sizes = found.kinds, found.sizes
        if found.path in self._labels:
            names = found.label_names(self._names.get(source))
            self._files[found.path] = {LABELS: label_file(names)} if names else {}
            return node_of("classLabel", numClasses=str(found.classes(names))), len(sizes)
        if kinds == {IMAGE}:
            dtype = "uint16" if found.has_deep_pixels else "uint8"
            node = node_of("image", shape=found.image_shape, dtype=dtype)
            if found.image_formats in ({"png"}, {"jpeg"}):
                node["image"]["encodingFormat"] = min(found.image_formats)
            return node, len(sizes)
        if kinds <= {TEXT}:
            return node_of("text"), len(sizes)
        if kinds <= {TEXT, BYTES, IMAGE}:
            return node_of("tensor", shape=(), dtype=BYTES, encoding="none"), len(sizes)
        # An array is a rectangle. Lists are one from the last level whose length varies.
        listed = sizes[: len(sizes) - found.array_rank]
        levels = max((at + 1 for at, size in enumerate(listed) if size < 1), default=0)
        if UNKNOWN in sizes[len(listed) :]:
            levels = len(listed)
        elif levels == 1 and not around:
            levels = 0
        shape, dtype = [size or UNKNOWN for size in sizes[levels:]], self._dtype(found)
        is_plain = dtype != "float64" and shape.count(UNKNOWN) <= (0 if around + levels else 1)
        encoding = "none" if is_plain else "bytes"
        return node_of("tensor", shape=shape, dtype=dtype, encoding=encoding), levels
