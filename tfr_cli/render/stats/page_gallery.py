"""The page's pictures: the first records' images, with their boxes and labels."""

from __future__ import annotations

import math
from binascii import b2a_base64
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import Any

from tfr_cli.model.blobs import blob_kind, image_size
from tfr_cli.model.values import Row
from tfr_cli.operations.stats import Sample
from tfr_cli.render.html_parts import Markup, note, section, tag
from tfr_cli.render.stats.words import cut
from tfr_cli.render.text import plural, safe

# Only pixels that a browser can draw: a blob that could hold script, as SVG can, is never shown.
_DRAWABLE = frozenset({"JPEG", "PNG", "GIF", "WebP", "BMP", "AVIF"})
_MOST_FEATURES, _MOST_IMAGES, _MOST_BOXES = 6, 16, 100
_MOST_BYTES = 6_000_000
_MOST_PIXELS = 200_000_000  # A small file can stand for a huge image.
_SHARP_BELOW = 100  # Pixels across. Smoothing would make such an image a blur.
_BOX_SIDES = [f"image/object/bbox/{side}" for side in ("xmin", "ymin", "xmax", "ymax")]
_BOX_LABELS = ("image/object/class/text", "image/object/class/label", "image/object/label")
_LABELS = ("image/class/text", "image/class/label", "label", "image/filename")


def gallery_section(samples: list[Sample]) -> str:
    found: dict[str, list[tuple[Sample, Any]]] = {}
    for sample in samples:
        for name, values in sample.features.items():
            for image in islice(filter(_is_drawable, values), _MOST_IMAGES):
                found.setdefault(name, []).append((sample, image))
    if not found:
        return ""
    boxed = next((name for name in ("image/encoded", "image") if name in found), next(iter(found)))
    names = sorted(found, key=lambda name: (name != boxed, name))[:_MOST_FEATURES]
    parts = (_grid(name, found[name][:_MOST_IMAGES], len(names), name == boxed) for name in names)
    others = len(found) - len(names)
    rest = note(f"Not shown: {plural(others, 'more feature')} with images.") if others else ""
    return section("Images", parts, rest)


def _is_drawable(value: Row) -> bool:
    return isinstance(value, bytes) and blob_kind(value).name in _DRAWABLE


def _grid(name: str, images: list[tuple[Sample, bytes]], sharers: int, boxed: bool) -> Markup:
    room, pixels, figures = _MOST_BYTES // sharers, _MOST_PIXELS // sharers, []
    for sample, image in images:
        area = math.prod(image_size(image) or (0, 0))
        if len(image) <= room and area <= pixels:
            room, pixels = room - len(image), pixels - area
            figures.append(_figure(sample, image, boxed))
    left_out = len(images) - len(figures)
    rest = (
        note(f"Left out to keep the page small: {plural(left_out, 'image')}.") if left_out else ""
    )
    labelled = boxed and any(
        name in sample.features for name in _BOX_LABELS for sample, _ in images
    )
    heading = tag("h3", tag("code", _text(name, 200)), " from the first records")
    return tag(
        "div", heading, tag("div", figures, class_="gallery large" if labelled else "gallery"), rest
    )


def _figure(sample: Sample, image: bytes, boxed: bool) -> Markup:
    kind, sides = blob_kind(image), image_size(image)
    about = f"{kind.name}{f' {sides[0]}×{sides[1]}' if sides else ''}"
    picture = tag(
        "img",
        src=f"data:{kind.media_type};base64,{b2a_base64(image, newline=False).decode()}",
        alt=about,
        class_="sharp" if sides and sides[0] < _SHARP_BELOW else None,
    )
    boxes = list(islice(_boxes(sample, sides), _MOST_BOXES)) if boxed else []
    name = next((name for name in _LABELS if sample.features.get(name)), None)
    label = f" · {name.rpartition('/')[2]} {_text(sample.features[name][0], 40)}" if name else ""
    caption = tag("figcaption", f"#{sample.place.record}{label}", tag("small", about))
    frame = tag(
        "div", picture, tag("svg", *zip(*boxes, strict=True)) if boxes else "", class_="frame"
    )
    return tag("figure", frame, caption, title=str(sample.place))


def _boxes(sample: Sample, sides: tuple[int, int] | None) -> Iterator[tuple[Markup, Markup]]:
    """Outlines with their labels. Sides are shares of the image, or pixels if far too large."""
    features = sample.features
    labels = next((features[name] for name in _BOX_LABELS if features.get(name)), [])
    lines: Counter[tuple[str, str]] = Counter()  # Labels at one corner go below one another.
    corners = zip(*(features.get(side, []) for side in _BOX_SIDES), strict=False)
    for box, label in zip(corners, chain(labels, repeat("")), strict=False):
        if not all(isinstance(side, int | float) and abs(side) < 1e9 for side in box):
            continue
        scales = 2 * (sides if sides and max(box) > 2 else (1, 1))
        left, top, right, bottom = (
            100 * side / scale for side, scale in zip(box, scales, strict=True)
        )
        x, y = f"{min(left, right):.2f}%", f"{min(top, bottom):.2f}%"
        outline = tag(
            "rect", x=x, y=y, width=f"{abs(right - left):.2f}%", height=f"{abs(bottom - top):.2f}%"
        )
        lines[x, y] += 1
        yield outline, tag("text", _text(label, 24), x=x, y=y, dx=4, dy=13 * lines[x, y])


def _text(value: Row, room: int) -> str:
    text = value[: 4 * room].decode(errors="replace") if isinstance(value, bytes) else str(value)
    return cut(safe(text[: 4 * room]), room)
