"""What two datasets share, for people and as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tfr_cli.errors import Place
from tfr_cli.model.values import jsonable
from tfr_cli.operations.diff.overlap import Overlap
from tfr_cli.render.inline import inline
from tfr_cli.render.style import Style
from tfr_cli.render.text import plural, safe

_PIPED_WIDTH = 200


def overlap_json(overlap: Overlap) -> dict[str, Any]:
    a, b = (
        {"input": name, "records": records}
        for name, records in zip(overlap.names, overlap.records, strict=True)
    )
    return {
        "version": 1,
        "a": a,
        "b": b,
        "shared": overlap.shared,
        "examples": [jsonable(example.content) for example in overlap.examples],
        "places": [
            dict(zip("ab", map(_place_json, example.places), strict=True))
            for example in overlap.examples
        ],
    }


def _place_json(place: Place) -> dict[str, Any]:
    return dict(zip(("file", "index", "offset"), place, strict=True))


def overlap_lines(overlap: Overlap, style: Style) -> Iterator[str]:
    both = " and ".join(
        f"{safe(name)} ({plural(records, 'record')})"
        for name, records in zip(overlap.names, overlap.records, strict=True)
    )
    noun, of = ("record", "") if overlap.by is None else ("value", f" of '{safe(overlap.by)}'")
    if not overlap.shared:
        yield f"{style('✓', 'green')} {both} share no {noun}{of}."
        return
    for content, places in overlap.examples:
        yield "".join(text for _, text in inline(content, style.width or _PIPED_WIDTH).spans)
        yield from (style(f"  record {at.record} of {safe(at.path)}", "dim") for at in places)
    if more := overlap.shared - len(overlap.examples):
        yield style(f"… and {more:,} more", "dim")
    yield ""
    verdict = f"{both} share {plural(overlap.shared, f'distinct {noun}')}{of}."
    yield f"{style('✗', 'red')} {style(verdict, 'bold')}"
