"""The page's pictures: the first records' images, with their boxes and labels."""

from __future__ import annotations

import math
from binascii import b2a_base64
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from tfr_cli.formats.tfds.folder import name_of_label
from tfr_cli.model.blobs import blob_kind, image_size
from tfr_cli.model.pictures import DRAWABLE, Box, boxes_in, main_image
from tfr_cli.operations.stats import SampleRecord, Stats, evenly_spaced
from tfr_cli.render.html_parts import Markup, note, section, tag
from tfr_cli.render.stats.words import label_text
from tfr_cli.render.text import labelled, plural

_MOST_FEATURES, _MOST_IMAGES, _MOST_EPISODES, _MOST_BOXES = 6, 16, 3, 100
_MOST_BYTES = 6_000_000
_MOST_PIXELS = 200_000_000  # A small file can stand for a huge image.
_SHARP_BELOW = 100  # Pixels across. Smoothing would make such an image a blur.
_LABELS = ("image/class/text", "image/class/label", "label", "image/filename")


class _Picture(NamedTuple):
    sample: SampleRecord
    image: bytes
    step: int  # Its position among its record's.


def gallery_section(stats: Stats) -> str:
    found: dict[str, list[list[_Picture]]] = {}  # For each feature, those of each stored record.
    for _, record in groupby(stats.samples, lambda sample: sample.place):
        for name, pictures in _pictures(list(record)).items():
            found.setdefault(name, []).append(pictures)
    if not found:
        return ""
    boxed = main_image(found)
    names = sorted(found, key=lambda name: (name != boxed, name))[:_MOST_FEATURES]
    parts = (_Gallery(len(names), name == boxed, stats).of(name, found[name]) for name in names)
    others = len(found) - len(names)
    rest = note(f"Not shown: {plural(others, 'more feature')} with images.") if others else ""
    return section("Images", parts, rest)


def faulty_boxes(stats: Stats) -> Iterator[tuple[str, str]]:
    """Findings, of the first records alone."""
    for sample in stats.samples[:_MOST_IMAGES]:
        if (found := _pictures([sample])) and len(found[name := main_image(found)]) == 1:
            size = image_size(found[name][0].image)
            boxes = boxes_in(sample.features, size, stats.label_names, stats.is_of_tfds)
            for fault, n in Counter(box.fault for box in boxes if box.fault).items():
                where = f"record {sample.place.record}, among the first records"
                yield label_text(name, 200), f"{plural(n, 'box')} {fault}, at {where}"


def _pictures(record: list[SampleRecord]) -> dict[str, list[_Picture]]:
    """Under --explode, one stored record is several samples."""
    found: dict[str, list[_Picture]] = {}
    steps: Counter[str] = Counter()
    for sample in record:
        for name, values in sample.spread.items():
            for at, value in values.items():
                if isinstance(value, bytes) and blob_kind(value).name in DRAWABLE:
                    found.setdefault(name, []).append(_Picture(sample, value, steps[name] + at))
            steps[name] += sample.lengths[name]
    return {name: list(evenly_spaced(pictures).values()) for name, pictures in found.items()}


class _Gallery:
    """Of one feature, which has an equal share of the page's room."""

    def __init__(self, sharers: int, boxed: bool, stats: Stats) -> None:
        self._bytes, self._pixels = _MOST_BYTES // sharers, _MOST_PIXELS // sharers
        self._boxed, self._left_out = boxed, 0
        self._labels, self._is_of_tfds = stats.label_names, stats.is_of_tfds

    def of(self, name: str, records: list[list[_Picture]]) -> Markup:
        if any(len(pictures) > 1 for pictures in records):
            rows = [
                tag("div", self._figures(pictures, stepped=True), class_="gallery steps")
                for pictures in records[:_MOST_EPISODES]
            ]
        else:
            pictures = [picture for (picture,) in records[:_MOST_IMAGES]]
            has_boxes = any(box.label is not None for one in pictures for box in self._boxes(one))
            class_ = "gallery large" if self._boxed and has_boxes else "gallery"
            rows = [tag("div", self._figures(pictures, stepped=False), class_=class_)]
        heading = tag("h3", tag("code", label_text(name, 200)), " from the first records")
        left_out = f"Left out to keep the page small: {plural(self._left_out, 'image')}."
        return tag("div", heading, rows, note(left_out) if self._left_out else "")

    def _figures(self, pictures: list[_Picture], stepped: bool) -> Iterator[Markup]:
        for picture in pictures:
            area = math.prod(image_size(picture.image) or (0, 0))
            if len(picture.image) <= self._bytes and area <= self._pixels:
                self._bytes -= len(picture.image)
                self._pixels -= area
                about = f" · step {picture.step}" if stepped else self._label(picture.sample)
                is_boxed = self._boxed and not stepped
                boxes = self._boxes(picture) if is_boxed else []
                yield _figure(picture.sample, picture.image, about, boxes)
            else:
                self._left_out += 1

    def _boxes(self, picture: _Picture) -> list[Box]:
        features, size = picture.sample.features, image_size(picture.image)
        return boxes_in(features, size, self._labels, self._is_of_tfds)[:_MOST_BOXES]

    def _label(self, sample: SampleRecord) -> str:
        single = (name for name in self._labels if sample.lengths.get(name) == 1)
        name = next((name for name in (*_LABELS, *single) if sample.features.get(name)), None)
        if not name:
            return ""
        value = sample.features[name][0]
        known = name_of_label(self._labels.get(name, ()), value)
        shown = label_text(labelled(value, known) if known else value, 40)
        return f" · {name.rpartition('/')[2]} {shown}"


def _figure(sample: SampleRecord, image: bytes, label: str, boxes: list[Box]) -> Markup:
    kind, sides = blob_kind(image), image_size(image)
    about = f"{kind.name}{f' {sides[0]}×{sides[1]}' if sides else ''}"
    picture = tag(
        "img",
        src=f"data:{kind.media_type};base64,{b2a_base64(image, newline=False).decode()}",
        alt=about,
        class_="sharp" if sides and sides[0] < _SHARP_BELOW else None,
    )
    drawn = list(_drawn(boxes))
    faults = Counter(box.fault for box in boxes if box.fault)
    flags = (
        tag("span", f"{plural(n, 'box')} {fault}", class_="flag") for fault, n in faults.items()
    )
    caption = tag("figcaption", f"#{sample.place.record}{label}", tag("small", about), flags)
    frame = tag(
        "div", picture, tag("svg", *zip(*drawn, strict=True)) if drawn else "", class_="frame"
    )
    return tag("figure", frame, caption, title=str(sample.place))


def _drawn(boxes: list[Box]) -> Iterator[tuple[Markup, Markup]]:
    """Outlines with their labels."""
    lines: Counter[tuple[str, str]] = Counter()  # Labels at one corner go below one another.
    for box in boxes:
        if not box.is_drawable:
            continue
        left, right = sorted((100 * box.left, 100 * box.right))
        top, bottom = sorted((100 * box.top, 100 * box.bottom))
        outline = tag(
            "rect",
            x=f"{left:.2f}%",
            y=f"{top:.2f}%",
            width=f"{right - left:.2f}%",
            height=f"{bottom - top:.2f}%",
            class_="faulty" if box.fault else f"c{box.colour}",
        )
        x, y = f"{max(left, 0):.2f}%", f"{max(top, 0):.2f}%"
        lines[x, y] += 1
        label = f"{'⚠ ' * bool(box.fault)}{label_text(box.label, 24)}"
        yield outline, tag("text", label, x=x, y=y, dx=4, dy=13 * lines[x, y])
