"""The pictures among a record's features: which one is the main image, and its boxes."""

from __future__ import annotations

import math
import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from tfr_cli.model.values import Row

# Only pixels that a browser can draw: a blob that could hold script, as SVG can, is never shown.
DRAWABLE = frozenset({"JPEG", "PNG", "GIF", "WebP", "BMP", "AVIF"})
COLOURS = 10  # The classes c0 to c9 of render/page.css.
_SIDES = ("xmin", "ymin", "xmax", "ymax")
_CLASS_TEXTS = ("class/text", "class_name", "name")
_CLASS_NUMBERS = ("class/label", "label", "type", "category")
_LARGEST_SHARE = 2  # A side beyond this is taken for pixels.
_ROUNDING = 1e-6

Features = Mapping[str, Sequence[Any]]  # By their flat names, each with a list of its values.


class Box(NamedTuple):
    """Its sides are shares of the image, as the record has them, and so may be in any order."""

    left: float
    top: float
    right: float
    bottom: float
    label: Row  # None if it has none.
    colour: int  # The same for all of one class.

    @property
    def is_drawable(self) -> bool:
        return all(abs(side) < 1e9 for side in self[:4])

    @property
    def fault(self) -> str:
        """What is wrong with it, or nothing."""
        if not self.is_drawable:
            return "not a number"
        if self.left > self.right or self.top > self.bottom:
            return "inverted"
        if min(self[:4]) < -_ROUNDING or max(self[:4]) > 1 + _ROUNDING:
            return "outside the picture"
        return ""


class _OutOfStep(Box):
    """One of a record that has more or fewer classes than boxes, so its label may be another's."""

    @property
    def fault(self) -> str:
        return super().fault or "out of step with the classes"


def is_mask(name: str) -> bool:
    return re.search("mask|segmentation|annotation", name, re.IGNORECASE) is not None


def main_image(names: Collection[str]) -> str:
    """Of the features that hold images, the one that boxes and masks belong to."""
    usual = (name for name in ("image/encoded", "image") if name in names)
    return next(usual, None) or min(names, key=is_mask)


def boxes_in(
    features: Features,
    size: tuple[int, int] | None,
    labels: Mapping[str, Sequence[str]],
    is_of_tfds: bool,
) -> list[Box]:
    """`size` is the image's, and `labels` has the names of the classes."""
    boxes: list[Box] = []
    for group, corners in _groups(features, is_of_tfds):
        width, height = size if size and are_pixels(chain.from_iterable(corners)) else (1, 1)
        classes = _classes(features, group, labels)
        # A plain `label` may be the whole image's, but those under `class/` are the boxes'.
        counts = {len(features.get(f"{group}class/{name}", ())) for name in ("text", "label")}
        kind = _OutOfStep if group and counts - {0, len(corners)} else Box
        for at, (left, top, right, bottom) in enumerate(corners):
            label, colour = classes[at] if at < len(classes) else (None, 0)
            shares = left / width, top / height, right / width, bottom / height
            boxes.append(kind(*shares, label, colour))
    return boxes


def are_pixels(sides: Iterable[Any]) -> bool:
    """Whether most of some boxes' sides are too large for shares. A zero could be either."""
    numbers = [abs(side) for side in sides if isinstance(side, int | float) and side]
    return 2 * sum(side > _LARGEST_SHARE for side in numbers) > len(numbers)


def _groups(features: Features, is_of_tfds: bool) -> Iterator[tuple[str, list[tuple[float, ...]]]]:
    """Each set of boxes, with the start of the names that describe the same objects."""
    for name in features:
        parent, _, last = name.rpartition("/")
        if last == _SIDES[0] and name.removesuffix(last) + _SIDES[1] in features:
            sides = [features.get(name.removesuffix(last) + side, ()) for side in _SIDES]
            count = max(map(len, sides))
            corners = [tuple(_side(side, at) for side in sides) for at in range(count)]
            yield re.sub("(bbox|box|bndbox)/$", "", name.removesuffix(last)), corners
        elif is_of_tfds and last.endswith("bbox") and _are_shares(values := features[name]):
            # Elsewhere, four numbers in one list may be in any of several orders.
            fours = (values[at : at + 4] for at in range(0, len(values), 4))
            yield f"{parent}/" * bool(parent), [(x0, y0, x1, y1) for y0, x0, y1, x1 in fours]


def _side(values: Sequence[Any], at: int) -> float:
    value = values[at] if at < len(values) else None
    return value if isinstance(value, int | float) and abs(value) < 1e300 else math.nan


def _are_shares(values: Sequence[Any]) -> bool:
    if len(values) % 4 or not all(isinstance(value, float) for value in values):
        return False
    return bool(values) and not are_pixels(values)


def _classes(
    features: Features, group: str, labels: Mapping[str, Sequence[str]]
) -> list[tuple[Row, int]]:
    """Each object's class as it is best shown, and its colour."""
    text_name, number_name = (
        next((group + name for name in names if features.get(group + name)), None)
        for names in (_CLASS_TEXTS, _CLASS_NUMBERS)
    )
    texts = features[text_name] if text_name else ()
    numbers = features[number_name] if number_name else ()
    text_names, number_names = (labels.get(name or "", ()) for name in (text_name, number_name))
    classes = []
    for at in range(max(len(texts), len(numbers))):
        text = texts[at] if at < len(texts) else None
        number = numbers[at] if at < len(numbers) else None
        if isinstance(text, int):  # --label has numbered the texts.
            number, text = text if number is None else number, _named(text, text_names)
        elif not text:
            text = _named(number, number_names)
        seed = number if isinstance(number, int) else zlib.crc32(repr(text or number).encode())
        classes.append((number if text is None else text, seed % COLOURS))
    return classes


def _named(number: Row, names: Sequence[str]) -> Row:
    return names[number] if isinstance(number, int) and 0 <= number < len(names) else number
