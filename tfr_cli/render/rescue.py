"""What `repair` kept and lost."""

from collections.abc import Iterator, Sequence

from tfr_cli.operations.repair import Rescue
from tfr_cli.render.style import Style
from tfr_cli.render.text import plural, safe

_RANGES_SHOWN = 20


def rescue_lines(rescues: Sequence[Rescue], style: Style) -> Iterator[str]:
    for rescue in rescues:
        kept = f"kept {plural(rescue.records, 'record')}"
        if not rescue.losses:
            yield f"{style('✓', 'green')} {safe(rescue.path)}: {kept}, and lost nothing"
            continue
        lost = f"lost {plural(rescue.lost_bytes, 'byte')} in {plural(len(rescue.losses), 'range')}"
        yield f"{style('!', 'yellow')} {style(safe(rescue.path), 'bold')}: {kept}, {lost}"
        for loss in rescue.losses[:_RANGES_SHOWN]:
            yield f"  bytes {loss.start}-{loss.end}  {style(loss.problem.code, 'red')}"
            yield style.wrapped(safe(loss.problem.message), 4)
            if loss.frames_inside:
                inside = plural(loss.frames_inside, "whole frame")
                text = f"not kept: {inside} inside, nested in a payload or hidden by a deletion"
                yield style(style.wrapped(text, 4), "yellow")
        if len(rescue.losses) > _RANGES_SHOWN:
            yield f"  and {len(rescue.losses) - _RANGES_SHOWN:,} more, which --json lists"
        if rescue.compression != "none":
            text = "Offsets count decompressed bytes. Nothing can be read past damaged compression."
            yield style(style.wrapped(text, 2), "dim")
