"""Lays nested rows out as TFDS's Examples: the inverse of `nesting.py`, which states the layout."""

from __future__ import annotations

import struct
import zlib
from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

from tfr_cli.decoders.arrays import NUMBER_DTYPES, UNKNOWN
from tfr_cli.errors import DataError, Problem
from tfr_cli.formats import FORMATS
from tfr_cli.formats.base import FileWriter, WriteOptions, Writer
from tfr_cli.formats.batch import Batch, Item, RowBatch, map_batches
from tfr_cli.formats.row_mapping import map_rows
from tfr_cli.formats.tfds.description import Description
from tfr_cli.formats.tfds.features import BYTES, TEXT, Feature, Group, Sequence, Tensor, key_of
from tfr_cli.formats.tfds.given_values import (
    PackedArray,
    PackedColumn,
    PackedObjects,
    encoded_images,
    header_of,
    shape_and_items,
    values_in,
)
from tfr_cli.formats.tfds.inference import NULL_HINT
from tfr_cli.formats.tfds.nesting import Nesting, ragged_keys, range_of, stored_kinds, stored_parts
from tfr_cli.formats.tfds.values import FEATURE_CLASSES, RowValues
from tfr_cli.formats.tfrecord.to_example import encode_payloads, framed_rows
from tfr_cli.model.scalars import Changes, Misfit, not_a, shown, to_bytes, to_text
from tfr_cli.model.values import Example, FloatList
from tfr_cli.storage.base import Sink

_HINT = "Correct the record, or the features."


class FlatteningWriter(Writer):
    """Writes rows that fit some features, in a format that holds payloads."""

    def __init__(
        self,
        options: WriteOptions,
        description: Description,
        is_flat: bool = False,
        omits_texts: bool = False,
    ) -> None:
        """`is_flat`: the rows are Examples, which have the features' layout already.

        `omits_texts`: a null text is left out, as it was in the dataset that the rows are from.
        """
        super().__init__(options._replace(encoder="example", schema=None))
        self._inner = FORMATS[options.format].writer(options._replace(schema=None))
        self._limits, self._is_flat = options.decoding.limits, is_flat
        self._omits_texts = omits_texts
        self._root = description.features(self._limits).root
        self._kinds = dict(stored_kinds(self._root))
        keys = Counter(key for key, _ in stored_kinds(self._root))
        if shared := [key for key, count in keys.items() if count > 1]:
            message = f"two fields would both be stored as '{shared[0]}'"
            raise DataError(message, "Give one another name.", code="schema")
        self._images = description.images()
        self._labels = {
            path: {name: number for number, name in enumerate(names)}
            for path, names in description.labels().items()
        }

    def encode(self, batch: Batch) -> Iterator[Item]:
        framed = map_batches(self._framed, batch.decode())
        return map_batches(self._inner.encode, framed)

    def open(self, sink: Sink) -> FileWriter:
        return self._inner.open(sink)

    def _framed(self, batch: RowBatch) -> Iterator[Item]:
        changes = Changes()
        for item in map_rows(batch, lambda row: self._example(row, changes), changes):
            if isinstance(item, Problem):
                yield item
            elif not self._is_flat and (framed := framed_rows(item, {}, self.options)):
                yield from framed
            else:
                listed = RowBatch(list(map(_with_lists, item.rows)), item.places, item.size)
                yield from encode_payloads(listed, self.options)

    def _example(self, row: Any, changes: Changes) -> Example:
        if self._is_flat:
            if others := row.keys() - self._kinds.keys():
                raise Misfit("is not among the features", _HINT, min(others))
            return self._checked(row)
        stored = Example({key: FEATURE_CLASSES[kind]() for key, kind in self._kinds.items()})
        self._lay(self._root, "", [row], [], stored, changes)
        return stored

    def _checked(self, row: dict[str, Any]) -> Example:
        try:
            Nesting(RowValues(row, marks_kinds=False), self._limits).records(self._root)
        except DataError as error:
            raise DataError(error.problem.message, _HINT, code="schema") from None
        return Example(row)

    def _lay(
        self,
        feature: Feature,
        key: str,
        column: PackedColumn,
        lengths: list[list[int]],
        stored: Example,
        changes: Changes,
    ) -> None:
        """`column` has a value for each element of the innermost sequence, whose `lengths` are
        last."""
        if key not in self._images and self._lay_whole(
            feature, key, column, lengths, stored, changes
        ):
            return
        values = values_in(column)
        if PackedObjects in map(type, values):
            values = [one.elements() if type(one) is PackedObjects else one for one in values]
        if isinstance(feature, Group):
            for value in values:
                if not isinstance(value, dict):
                    raise not_a("an object", value, _HINT).within(key)
                if others := value.keys() - feature.features.keys():
                    raise Misfit("is not among the features", _HINT, key_of(key, min(others)))
            for name, child in feature.features.items():
                own = [value.get(name) for value in values]
                self._lay(child, key_of(key, name), own, lengths, stored, changes)
            return
        try:
            if key in self._images:
                values = list(map(encoded_images, values))
            if isinstance(feature, Tensor):
                is_optional = feature.optional and (feature.dtype != TEXT or self._omits_texts)
                if is_optional and not lengths and values == [None]:
                    for name, _ in stored_kinds(feature, key):
                        del stored[name]
                else:
                    self._tensors(feature, key, values, lengths, stored, changes)
                return
            lists = [_elements(value, feature) for value in values]
        except Misfit as misfit:
            raise misfit.within(key) from None
        items = [item for one in lists for item in one]
        self._lay(feature.feature, key, items, [*lengths, list(map(len, lists))], stored, changes)

    def _lay_whole(
        self,
        feature: Feature,
        key: str,
        column: PackedColumn,
        lengths: list[list[int]],
        stored: Example,
        changes: Changes,
    ) -> bool:
        """As `_lay`, with no look at each value. False unless the column has the feature's form."""
        match feature, column:
            case Sequence(), [PackedObjects() as items] if feature.length in (UNKNOWN, items.count):
                self._lay(feature.feature, key, items, [*lengths, [items.count]], stored, changes)
            case Group(), PackedObjects() if column.columns.keys() == feature.features.keys():
                for name, child in feature.features.items():
                    own = column.columns[name]
                    self._lay(child, key_of(key, name), own, lengths, stored, changes)
            case Tensor(), PackedArray() if _is_stored_as(feature, column.dtype, column.shape[1:]):
                _store(stored, key, _stored_numbers(column), lengths)
            case _:
                return False
        return True

    def _tensors(
        self,
        tensor: Tensor,
        key: str,
        values: list[Any],
        lengths: list[list[int]],
        stored: Example,
        changes: Changes,
    ) -> None:
        if _are_stored_alike(values, tensor):
            joined = PackedArray(tensor.dtype, (), b"".join(one.data for one in values))
            _store(stored, key, _stored_numbers(joined), lengths)
            return
        shapes: list[list[int]] = []
        runs: list[Any] = []
        if not (tensor.shape or tensor.encoding != "none" or _has_lists(values)):
            runs = [self._fitted(values, tensor, key, changes)]
        for value in () if runs else values:
            if (
                isinstance(value, PackedArray)
                and value.dtype == tensor.dtype
                and not tensor.classes
            ):
                shapes.append(_checked_shape(list(value.shape), tensor))
                runs.append(value.numbers() if tensor.encoding == "none" else value.data)
                continue
            shape, items = shape_and_items(value)
            items = self._fitted(items, tensor, key, changes)
            shapes.append(_checked_shape(shape, tensor))
            runs.append(items if tensor.encoding == "none" else _memory(items, tensor.dtype))
        if tensor.encoding == "none":
            flat = runs[0] if len(runs) == 1 else list(chain.from_iterable(runs))
            _store(stored, key, _signed(flat, tensor.dtype), lengths)
            return
        memory_key, *shape_key = stored_parts(tensor, key)
        memories = list(map(zlib.compress, runs)) if tensor.encoding == "zlib" else runs
        _store(stored, memory_key, memories, lengths)
        if shape_key:
            _store(stored, shape_key[0], [size for shape in shapes for size in shape], lengths)

    def _fitted(self, items: list[Any], tensor: Tensor, key: str, changes: Changes) -> list[Any]:
        if tensor.classes is not None:
            return [label_number(item, self._labels[key], tensor.classes) for item in items]
        classes = set(map(type, items))
        if type(None) in classes:
            raise Misfit("is missing or null", NULL_HINT)
        if tensor.dtype in (TEXT, BYTES):
            return [self._blob(item, tensor, key) for item in items]
        is_float = "float" in tensor.dtype
        for item in items if classes - {float if is_float else int} else ():
            is_whole = isinstance(item, int) or (isinstance(item, float) and item.is_integer())
            if not (is_whole or (is_float and isinstance(item, float))):
                raise not_a(f"a number of {tensor.dtype}", item, _HINT)
        if is_float:
            if classes != {float}:
                items = [n if isinstance(n, float) else changes.widen(key, n) for n in items]
            if tensor.dtype == "float32" and tensor.encoding != "none":
                _memory(items, tensor.dtype)
                return [changes.narrow(key, item) for item in items]
            return items
        items, allowed = list(map(int, items)), range_of(NUMBER_DTYPES[tensor.dtype])
        for number in min(items, default=0), max(items, default=0):
            if number not in allowed:
                raise not_a(f"a number of {tensor.dtype}", number, _HINT)
        return items

    def _blob(self, item: Any, tensor: Tensor, key: str) -> bytes:
        data = bytes(to_bytes(item))
        if tensor.dtype == TEXT and not isinstance(item, str):
            try:
                data.decode()
            except UnicodeDecodeError:
                raise Misfit("is a text, but is not UTF-8", _HINT) from None
        if (
            (shape := self._images.get(key))
            and (header := header_of(data))
            and header.shape != shape
        ):
            size = header.shape[:2]
            pairs = zip(shape, size, strict=False)
            if any(UNKNOWN not in (stated, own) and stated != own for stated, own in pairs):
                cause = f"is {size[0]} high and {size[1]} wide, and its shape is {list(shape)}"
                raise Misfit(cause, _HINT)
        return data


def _has_lists(values: list[Any]) -> bool:
    return any(issubclass(kind, list | PackedArray) for kind in set(map(type, values)))


def _are_stored_alike(values: list[Any], tensor: Tensor) -> bool:
    if set(map(type, values)) != {PackedArray}:
        return False
    return all(_is_stored_as(tensor, *form) for form in {(one.dtype, one.shape) for one in values})


def _is_stored_as(tensor: Tensor, dtype: str, shape: tuple[int, ...]) -> bool:
    """Whether such an array's numbers need no check."""
    is_plain = tensor.encoding == "none" and not tensor.classes
    return is_plain and (dtype, shape) == (tensor.dtype, tensor.shape)


def _stored_numbers(packed: PackedArray) -> list[Any] | memoryview[Any]:
    """Float32 numbers stay as their memory, which is how an Example has them too."""
    if packed.dtype == "float32":
        return memoryview(packed.data).cast("f")
    return _signed(packed.numbers(), packed.dtype)


def _signed(numbers: list[Any], dtype: str) -> list[Any]:
    return array("q", array("Q", numbers).tobytes()).tolist() if dtype == "uint64" else numbers


def _store(
    stored: Example, key: str, flat: list[Any] | memoryview[Any], lengths: list[list[int]]
) -> None:
    values_key, length_keys = ragged_keys(key, len(lengths))
    if isinstance(flat, memoryview):
        stored[values_key] = flat
    else:
        stored[values_key].extend(flat)
    for length_key, level in zip(length_keys, lengths[1:], strict=True):
        stored[length_key].extend(level)


def _with_lists(row: Example) -> Example:
    return Example({n: FloatList(v) if isinstance(v, memoryview) else v for n, v in row.items()})


def label_number(value: Any, numbers: dict[str, int], classes: int) -> int:
    """A label's number, from that or from its name. None is -1."""
    if value is None:
        return -1
    if isinstance(value, float) and value.is_integer() and to_text(value) not in numbers:
        value = int(value)
    if type(value) is int:
        number = value if -1 <= value < (classes or 2**63) else None
    else:
        name = value.decode(errors="replace") if isinstance(value, bytes) else to_text(value)
        number = numbers.get(name)
    if number is None:
        raise Misfit(f"has {shown(value)}, which is not one of its {classes:,} labels", _HINT)
    return number


def _elements(value: Any, sequence: Sequence) -> list[Any]:
    if isinstance(value, PackedObjects) or (isinstance(value, PackedArray) and value.shape):
        value = value.elements()
    elif isinstance(value, dict) and isinstance(sequence.feature, Group):
        # TFDS also takes a sequence of objects as an object of sequences.
        columns = [_elements(v, Sequence(sequence.feature)) for v in value.values()]
        if len(set(map(len, columns))) > 1:
            raise Misfit("has lists of several lengths", _HINT)
        value = [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    if value is None:
        raise Misfit("is missing or null", NULL_HINT)
    if not isinstance(value, list):
        raise Misfit("is one value, and not a list", _HINT)
    if sequence.length not in (UNKNOWN, len(value)):
        raise Misfit(f"has {len(value):,} elements, and not {sequence.length:,}", _HINT)
    return value


def _checked_shape(shape: list[int], tensor: Tensor) -> list[int]:
    if tuple(shape) == tensor.shape:
        return shape
    if 0 in shape:  # An empty list does not show what it would hold.
        shape = [*shape, *(max(size, 0) for size in tensor.shape[len(shape) :])]
    pairs = zip(tensor.shape, shape, strict=False)
    if len(shape) != len(tensor.shape) or any(own not in (UNKNOWN, size) for own, size in pairs):
        raise Misfit(f"has the shape {shape}, and not {list(tensor.shape)}", _HINT)
    return shape


def _memory(numbers: list[Any], dtype: str) -> bytes:
    if dtype == "bfloat16":
        return NUMBER_DTYPES[dtype].pack(numbers)
    try:
        return struct.pack(f"<{len(numbers)}{NUMBER_DTYPES[dtype].code}", *numbers)
    except OverflowError:
        raise Misfit(f"has a number that is too large for {dtype}", _HINT) from None
