"""The arrays and images that records hold on their way into a dataset's folder."""

from __future__ import annotations

import struct
import zlib
from array import array
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

from tfr_cli.decoders.arrays import NUMBER_DTYPES, UNKNOWN
from tfr_cli.decoders.plain import as_row, is_pil_image
from tfr_cli.formats.tfds.features import key_of
from tfr_cli.limits import Limits
from tfr_cli.model.blobs import blob_kind, image_size
from tfr_cli.model.scalars import Misfit, not_a

IMAGE_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "WebP")  # Those that TensorFlow decodes.
_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # PNG's, by the number of channels.
_IMAGE_HINT = "An image is an encoded file, or uint8 values of shape [height, width, channels]."
_USUAL_HEADER = 256
_PLAIN = frozenset({type(None), bool, int, float, str, bytes})


class PackedArray:
    """A numpy array as its little-endian memory, so that its numbers need no Python objects."""

    __slots__ = ("data", "dtype", "shape")

    def __init__(self, dtype: str, shape: tuple[int, ...], data: bytes) -> None:
        self.dtype, self.shape, self.data = dtype, shape, data

    def __reduce__(self) -> tuple[Any, ...]:
        return PackedArray, (self.dtype, self.shape, self.data)

    def numbers(self) -> list[Any]:
        code = NUMBER_DTYPES[self.dtype].code
        if code in "e?":  # `array` has neither.
            return list(
                struct.unpack(f"<{len(self.data) // struct.calcsize(code)}{code}", self.data)
            )
        return array(code, self.data).tolist()

    def elements(self) -> list[PackedArray]:
        """Along its first axis."""
        count, shape = self.shape[0], self.shape[1:]
        size = len(self.data) // max(count, 1)
        pieces = (self.data[at * size : (at + 1) * size] for at in range(count))
        return [PackedArray(self.dtype, shape, piece) for piece in pieces]


class PackedObjects:
    """A list of objects that are alike, such as an episode's steps, with a column for each field.

    Work is then done once for a field, and not for each of its values.
    """

    def __init__(self, count: int, columns: dict[str, PackedColumn]) -> None:
        self.count, self.columns = count, columns

    def elements(self) -> list[dict[str, Any]]:
        rows = zip(*map(values_in, self.columns.values()), strict=True)
        return [dict(zip(self.columns, row, strict=True)) for row in rows]


# Some values: in a list, along an array's first axis, or as objects.
PackedColumn = list[Any] | PackedArray | PackedObjects


def values_in(column: PackedColumn) -> list[Any]:
    return column if isinstance(column, list) else column.elements()


class Packer:
    """Python's records as rows whose arrays are `PackedArray`s, and whose images are encoded."""

    def __init__(self, images: Collection[str], limits: Limits) -> None:
        self._images, self._limits = images, limits
        self._array_classes: set[type] = set()
        self._names: dict[Any, str] = {}  # numpy is slow to name a dtype.

    def row(self, value: Any, path: str = "", depth: int = 0) -> Any:
        if type(value) in _PLAIN:
            return value
        if depth > self._limits.depth:
            raise self._limits.exceeded("depth", "the nesting of a value")
        if type(value) in self._array_classes and path not in self._images:
            return self._packed(value) or as_row(value, self._limits)
        if (type(value) is dict or isinstance(value, Mapping)) and set(map(type, value)) <= {str}:
            return {
                name: item
                if type(item) in _PLAIN
                else self._member(item, key_of(path, name), depth + 1)
                for name, item in value.items()
            }
        if type(value) in (list, tuple):
            return [self.row(item, path, depth + 1) for item in value]
        if is_pil_image(value):
            return as_row(value, self._limits)
        if hasattr(value, "__array__") and (packed := self._packed(value)):
            self._array_classes.add(type(value))
            try:
                return encoded_images(packed) if path in self._images else packed
            except Misfit as misfit:
                raise misfit.within(path) from None
        return as_row(value, self._limits)

    def _member(self, value: Any, path: str, depth: int) -> Any:
        is_long_list = type(value) in (list, tuple) and len(value) > 1
        objects = self._objects(value, path, depth + 1) if is_long_list else None
        return objects or self.row(value, path, depth)

    def _objects(self, values: Sequence[Any], path: str, depth: int) -> PackedObjects | None:
        """None unless they have the same fields, in which `row` could find no fault."""
        if set(map(type, values)) != {dict} or path in self._images:
            return None
        names, *others = set(map(tuple, values))
        if others or set(map(type, names)) != {str} or depth >= self._limits.depth:
            return None
        if "base64" in names or "bytes" in names:  # Such an object may stand for bytes.
            return None
        columns = {}
        for name, own in zip(names, zip(*map(dict.values, values), strict=True), strict=True):
            if not (column := self._column(own, key_of(path, name), depth + 1)):
                return None
            columns[name] = column
        return PackedObjects(len(values), columns)

    def _column(self, values: Sequence[Any], path: str, depth: int) -> PackedColumn | None:
        classes = set(map(type, values))
        if classes == {list}:
            classes = set(map(type, chain.from_iterable(values)))
            return list(values) if classes <= _PLAIN else None
        if classes <= _PLAIN:
            return list(values)
        if {one.__module__ for one in classes} != {"numpy"} or path in self._images:
            return self._objects(values, path, depth)
        import numpy

        if not all(one is numpy.ndarray or issubclass(one, numpy.generic) for one in classes):
            return None
        is_alike = len(set(map(attrgetter("dtype", "shape"), values))) == 1
        return self._packed(numpy.array(values)) if is_alike and self._packed(values[0]) else None

    def _packed(self, value: Any) -> PackedArray | None:
        if hasattr(value, "mask"):
            return None  # Its masked values are nulls.
        given = value.__array__()
        name = self._names.get(given.dtype) or self._names.setdefault(given.dtype, given.dtype.name)
        if name not in NUMBER_DTYPES or name == "bfloat16":
            return None
        if given.dtype.byteorder == ">":
            given = given.astype(name)
        return PackedArray(name, given.shape, given.tobytes())


def unpacked(value: Any) -> Any:
    """A packed row as a plain one, for the options that look at values."""
    if isinstance(value, dict):
        return {name: unpacked(item) for name, item in value.items()}
    if isinstance(value, list | PackedObjects):
        return list(map(unpacked, values_in(value)))
    if not isinstance(value, PackedArray):
        return value
    import numpy

    return numpy.frombuffer(value.data, value.dtype).reshape(value.shape)


def shape_and_items(value: Any) -> tuple[list[int], list[Any]]:
    """Of lists within lists, which must make a rectangle."""
    shape: list[int] = []
    items = [value]
    while items and isinstance(items[0], list | PackedArray):
        if isinstance(first := items[0], PackedArray):
            if any(getattr(item, "shape", None) != first.shape for item in items):
                raise Misfit("has arrays of several shapes in one tensor", "Pad them.")
            return [*shape, *first.shape], [number for item in items for number in item.numbers()]
        if any(not isinstance(item, list) or len(item) != len(first) for item in items):
            raise Misfit("has lists of several lengths in one tensor", "Pad them.")
        shape.append(len(first))
        items = first if len(items) == 1 else [inner for item in items for inner in item]
    return shape, items


def image_in(value: Any) -> bytes | None:
    """The encoded image that `value` is, or holds as Hugging Face's do."""
    if isinstance(value, dict) and value.keys() == {"bytes", "path"}:
        value = value["bytes"]
    return value if isinstance(value, bytes) and header_of(value) else None


def encoded_images(value: Any) -> Any:
    """Pixels as a PNG, or those of several images as a list of PNGs. Encoded ones stay."""
    if value is None or value == []:
        return value
    if image := image_in(value):
        return image
    if not isinstance(value, list | PackedArray):
        raise not_a("an image", value, _IMAGE_HINT)
    if isinstance(value, list) and not _is_one_image(value):
        return list(map(encoded_images, value))
    if isinstance(value, PackedArray):
        if value.dtype != "uint8":
            raise Misfit(f"has pixels of {value.dtype}", _IMAGE_HINT)
        return _pngs(list(value.shape), value.data)
    shape, items = shape_and_items(value)
    try:
        return _pngs(shape, bytes(items))
    except (TypeError, ValueError):
        raise Misfit("has pixels that are not whole numbers from 0 to 255", _IMAGE_HINT) from None


def _is_one_image(value: Any) -> bool:
    rank = 0
    while isinstance(value, list) and value:
        rank, value = rank + 1, value[0]
    return rank <= 3 and isinstance(value, int | float)


def _pngs(shape: list[int], pixels: bytes) -> Any:
    if len(shape) > 3:
        size = len(pixels) // max(shape[0], 1)
        return [_pngs(shape[1:], pixels[at * size : (at + 1) * size]) for at in range(shape[0])]
    if len(shape) < 2 or not pixels or [*shape, 1][2] not in _COLOUR_TYPES:
        raise Misfit(f"has the shape {shape}, which is not an image's", _IMAGE_HINT)
    height, width, channels = [*shape, 1][:3]
    line = width * channels
    lines = b"".join(b"\0" + pixels[at : at + line] for at in range(0, len(pixels), line))
    header = struct.pack(">IIBBxxx", width, height, 8, _COLOUR_TYPES[channels])
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(lines), b"IEND"
    framed = ((len(c) - 4).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


class ImageHeader(NamedTuple):
    format: str  # In lower case.
    shape: tuple[int, int, int]  # Height and width are -1 if the header does not say.
    has_deep_pixels: bool


def header_of(data: bytes) -> ImageHeader | None:
    """None unless it is an image. A camera's frames all begin alike, so that is looked at once."""
    header = _header_in_start(data[:_USUAL_HEADER])
    is_whole = not header or UNKNOWN not in header.shape
    return header if is_whole else _header(data)


def _header(data: bytes) -> ImageHeader | None:
    if (name := blob_kind(data).name) not in IMAGE_FORMATS:
        return None
    width, height = image_size(data) or (UNKNOWN, UNKNOWN)
    is_deep = name == "PNG" and data[24:25] == b"\x10"
    return ImageHeader(name.lower(), (height, width, _channels(data)), is_deep)


_header_in_start = lru_cache(256)(_header)


def _channels(image: bytes) -> int:
    """How many an image is decoded to, so that it loses none."""
    if image.startswith(b"\x89PNG") and len(image) > 25:
        return {0: 1, 4: 4, 6: 4}.get(image[25], 3)
    at = 2
    while image.startswith(b"\xff\xd8") and at + 9 < len(image) and image[at] == 0xFF:
        if image[at + 1] in (0xC0, 0xC1, 0xC2):  # The frame's header.
            return 1 if image[at + 9] == 1 else 3
        at += 2 + int.from_bytes(image[at + 2 : at + 4])
    return 3
