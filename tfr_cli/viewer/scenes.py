"""What a record shows as a whole: a picture with its boxes and masks, or an episode."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from tfr_cli.formats.tfds.folder import LabelNames
from tfr_cli.model.blobs import image_size, is_text
from tfr_cli.model.pictures import are_pixels, boxes_in, is_mask, main_image
from tfr_cli.render.stats.words import label_text
from tfr_cli.render.text import safe
from tfr_cli.viewer.conditions import written_name
from tfr_cli.viewer.tensors import pixels_of
from tfr_cli.viewer.values import Column, first_values

Json = dict[str, Any]
_MOST_BOXES, _MOST_MASKS = 1000, 100
_MOST_DIMENSIONS = 32  # More are an embedding, whose plots would say nothing.
_MOST_PLOTTED = 500_000
_FLAGS = re.compile("(^|/)(is_first|is_last|is_terminal)$")
_SAYS_THE_TASK = re.compile("instruction|language|task|prompt", re.IGNORECASE)


class _Values(Mapping[str, list[Any]]):
    """Each column's first values, taken only if they are asked for."""

    def __init__(self, columns: dict[str, Column]) -> None:
        self._columns = columns

    def __getitem__(self, name: str) -> list[Any]:
        return first_values(self._columns[name], 4 * _MOST_BOXES)

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


def picture(columns: dict[str, Column], labels: LabelNames, is_of_tfds: bool) -> Json | None:
    """The main image. Of an episode, that is its first frame."""
    images = {name: paths for name, column in columns.items() if (paths := column.images())}
    if not images:
        return None
    main = main_image(images)
    size = _size(columns[main])
    made: Json = {
        "column": main,
        "path": images[main][0],
        "size": size,
        "frames": len(images[main]),
    }
    if len(images[main]) > 1:
        return made | {"boxes": [], "masks": []}
    boxes = boxes_in(_Values(columns), size, labels, is_of_tfds)[:_MOST_BOXES]
    made["boxes"] = [
        {
            "sides": box[:4] if box.is_drawable else None,
            "label": label_text(box.label, 40),
            "colour": box.colour,
            "fault": box.fault,
        }
        for box in boxes
    ]
    made["faultFilters"] = _fault_filters(columns) if any(box.fault for box in boxes) else {}
    made["masks"] = []
    for name, paths in images.items():
        # One mask for each box has that box's colour. Any other has a colour for each value.
        is_of_objects = len(paths) == len(boxes) and (len(paths) > 1 or "object" in name)
        for at, path in enumerate(paths[:_MOST_MASKS] if name != main and is_mask(name) else ()):
            made["masks"].append(
                {"path": path, "colour": boxes[at].colour if is_of_objects else None}
            )
    return made


def _fault_filters(columns: dict[str, Column]) -> dict[str, str]:
    """The conditions that find such boxes, where their sides are four lists."""
    start = next((name.removesuffix("xmin") for name in columns if name.endswith("xmin")), "")
    names = [start + side for side in ("xmin", "ymin", "xmax", "ymax")]
    left, top, right, bottom = written = [name in columns and written_name(name) for name in names]
    if not all(written):
        return {}
    filters = {"inverted": f"any({left} > {right} or {top} > {bottom})"}
    if not are_pixels([side for name in names for side in columns[name].values()]):
        outside = f"any({left} < 0 or {top} < 0 or {right} > 1 or {bottom} > 1)"
        filters["outside the picture"] = outside
    return filters


def _size(column: Column) -> tuple[int, int] | None:
    path, value = column.runs[0]
    if pixels := pixels_of(value, path):
        return pixels.width, pixels.height
    first = first_values(column, 1)[0]
    return image_size(first) if isinstance(first, bytes) else None


def episode(columns: dict[str, Column]) -> Json | None:
    """None unless the record has steps: several frames of one camera, or RLDS's flags."""
    cameras = {
        name: paths
        for name, column in columns.items()
        if not is_mask(name) and len(paths := column.images()) > 1
    }
    timed = {name: len(column) for name, column in columns.items() if _FLAGS.search(name)}
    timed |= {name: len(paths) for name, paths in cameras.items()}
    if (steps := max(timed.values(), default=0)) < 2:
        return None
    longest = max(timed, key=timed.__getitem__)
    group = "steps/" if longest.startswith("steps/") else ""
    texts, series, room = [], [], _MOST_PLOTTED
    for name, column in columns.items():
        count, first = len(column), next(column.values(), None)
        if isinstance(first, bytes | str) and _SAYS_THE_TASK.search(name) and count in (1, steps):
            if isinstance(first, str) or is_text(first):
                values = [label_text(value, 500) for value in column.values()]
                texts.append({"name": safe(name), "values": values})
        elif isinstance(first, int | float) and name.startswith(group) and not _FLAGS.search(name):
            width, rest = divmod(count, steps)
            if not rest and 0 < width <= _MOST_DIMENSIONS and count <= room:
                numbers, room = list(map(_plotted, column.values())), room - count
                lines = [numbers[at::width] for at in range(width)]
                series.append({"name": safe(name.removeprefix(group)), "dimensions": lines})
    series.sort(key=lambda one: -len(one["dimensions"]))
    return {
        "steps": steps,
        "cameras": [
            {"name": safe(name.removeprefix(group)), "frames": paths}
            for name, paths in cameras.items()
        ],
        "texts": texts,
        "series": series,
    }


def _plotted(value: Any) -> float | None:
    is_number = isinstance(value, int | float) and abs(value) < 1e300
    return float(value) if is_number and math.isfinite(value) else None
