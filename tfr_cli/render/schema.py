"""A dataset's features as a table, with the first record of every minority."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tfr_cli.contracts.contract import KINDS
from tfr_cli.contracts.profile import FeatureProfile, Lengths
from tfr_cli.native.example.wire import BYTES, NO_KIND
from tfr_cli.operations.schema import Description
from tfr_cli.render.style import Style
from tfr_cli.render.text import cells, plural, safe

_GAP = "  "
_FEW_LENGTHS = 3


class _Note(NamedTuple):
    what: str
    total: int
    first: int
    unit: str = "record"
    color: str = "dim"

    def text(self, record: int | None) -> str:
        if self.total == 1:
            return f"{self.what} only in {'a step of ' * (self.unit == 'step')}record {record}"
        return f"{self.what} in {plural(self.total, self.unit)}, first in record {record}"


class _Remark(NamedTuple):
    text: str
    file: str  # Empty if there is only one.
    color: str

    @property
    def whole(self) -> str:
        return f"{self.text} of {self.file}" if self.file else self.text


class _Row(NamedTuple):
    name: str
    facts: list[str]
    remarks: list[_Remark]


def description_lines(description: Description, style: Style) -> Iterator[str]:
    yield _heading(description, style)
    if description.avro:
        from tfr_cli.render.schema_avro import header_lines

        yield from header_lines(description.avro, style)
    remark = _remarker(description, style)
    for is_list, titles in enumerate((["feature"], ["feature list", "steps"])):
        rows = [
            _row(name, feature, description.profile.records, remark)
            for (name, listed), feature in description.features()
            if listed == is_list
        ]
        if rows:
            yield ""
            yield from _table(titles[0], ["type", *titles[1:], "length", "present"], rows, style)


def _heading(description: Description, style: Style) -> str:
    profile = description.profile
    payloads = profile.contract().decoder if profile.decoders else None
    counts = [plural(len(profile.features), "feature")]
    counts += [plural(len(profile.feature_lists), "feature list")] * bool(profile.feature_lists)
    about = ", ".join(filter(None, [*description.formats, payloads]))
    records, files = plural(description.records, "record"), plural(len(description.paths), "file")
    return f"{style(f'{records} in {files}', 'bold')} ({about}): {', '.join(counts)}"


def _remarker(description: Description, style: Style) -> Callable[[_Note], _Remark]:
    """On a terminal, the folder that all the files share is left out."""
    paths = description.paths
    folder = paths[0][: paths[0].rfind("/") + 1] if paths and style.width else ""
    while not all(path.startswith(folder) for path in paths):
        folder = folder[: folder.rfind("/", 0, -1) + 1]

    def remark(note: _Note) -> _Remark:
        path, record, _ = description.profile.place(note.first)
        file = safe(path.removeprefix(folder)) if len(paths) > 1 else ""
        return _Remark(note.text(record), file, note.color)

    return remark


def _row(
    name: str, feature: FeatureProfile, records: int, remark: Callable[[_Note], _Remark]
) -> _Row:
    kinds, rule = feature.typed, feature.rule(records)
    type_ = "/".join(str(KINDS[kind]) for kind in kinds) or "no kind"
    facts = [f"{type_} (text)" if kinds == [BYTES] and _is_text(feature) else type_]
    if feature.steps:
        facts.append(_range(feature.steps.least, feature.steps.most))
    facts.append(_range(rule.min_length, rule.max_length or 0) if kinds else "")
    facts.append(_share(feature.present, records))
    return _Row(safe(name) or '""', facts, list(map(remark, _notes(feature, records))))


def _is_text(feature: FeatureProfile) -> bool:
    return feature.text and feature.kinds[BYTES].most > 0


def _range(least: int, most: int) -> str:
    return str(least) if least == most else f"{least}..{most}"


def _share(part: int, whole: int) -> str:
    """Never rounded to all or to none."""
    if part in (0, whole):
        return f"{100 * part // whole}%"
    text = f"{part / whole:.1%}"
    return {"100.0%": ">99.9%", "0.0%": "<0.1%"}.get(text, text)


def _notes(feature: FeatureProfile, records: int) -> Iterator[_Note]:
    kinds, unit = feature.kinds, "step" if feature.steps else "record"
    for kind in feature.typed[1:]:
        yield _Note(str(KINDS[kind]), kinds[kind].total, kinds[kind].first, unit, "red")
    if 0 < 2 * feature.present < records:
        holders = [feature.steps] if feature.steps else [kinds[kind] for kind in feature.typed]
        yield _Note("present", feature.present, min(one.first for one in holders))
    if feature.named < records:
        yield _Note("absent", records - feature.named, feature.streak)
    if kindless := kinds.get(NO_KIND):
        yield _Note("kindless", kindless.total, kindless.first, unit)
    for length, tally in _unusual(kinds[feature.typed[0]]) if feature.typed else ():
        yield _Note(f"length {length}" if length else "empty", *tally, unit)
    for length, tally in _unusual(feature.steps) if feature.steps else ():
        yield _Note(plural(length, "step"), *tally)


def _unusual(lengths: Lengths) -> list[tuple[int, tuple[int, int]]]:
    """The exceptions to a usual length, or the extremes where none is usual; and always zero."""
    kept = lengths.kept
    usual = max(kept, key=lambda length: (kept[length][0], -kept[length][1]))
    if 2 * kept[usual][0] > lengths.total or (lengths.complete and len(kept) <= _FEW_LENGTHS):
        shown = kept.keys() - {usual} | kept.keys() & {0}
    else:
        shown = {lengths.least, lengths.most}
    return [(length, kept[length]) for length in sorted(shown)]


def _table(title: str, titles: list[str], rows: list[_Row], style: Style) -> Iterator[str]:
    widths = [
        max(map(len, column)) for column in zip(titles, *(r.facts for r in rows), strict=True)
    ]
    facts_width = sum(width + len(_GAP) for width in widths)
    names = [cells(name) for name in (title, *(row.name for row in rows))]
    room = max(style.width - facts_width, names[0]) if style.width else max(names)
    name_width = max(width for width in names if width <= room)
    indent = name_width + facts_width + len(_GAP)

    def line(name: str, facts: list[str], *styles: str) -> str:
        padded = [facts[0].ljust(widths[0]), *map(str.rjust, facts[1:], widths[1:])]
        start = (style(name, *styles) if styles else name) + " " * (name_width - cells(name))
        if cells(name) > name_width:  # It gets a line of its own.
            start += "\n" + " " * name_width
        return _GAP.join([start, *padded])

    yield style(line(title, titles), "bold")
    longest = max((cells(remark.whole) for row in rows for remark in row.remarks), default=0)
    beside = style.width is None or indent + longest <= style.width
    between = "; " if style.width is None else "\n" + " " * indent
    for row in rows:
        remarks = [style(remark.whole, remark.color) for remark in row.remarks if beside]
        yield line(row.name, row.facts, "cyan") + (_GAP + between.join(remarks) if remarks else "")
    if not beside:
        yield from _remarks_below(rows, style)


def _remarks_below(rows: list[_Row], style: Style) -> Iterator[str]:
    """Grouped by file, so that its name takes no room on their lines."""
    by_file: dict[str, list[tuple[str, _Remark]]] = {}
    for row in rows:
        for remark in row.remarks:
            by_file.setdefault(remark.file, []).append((row.name, remark))
    for file, remarks in sorted(by_file.items()):
        yield ""
        yield style(f"exceptions first seen in {file}" if file else "exceptions", "bold")
        room = (style.width or 0) - len(_GAP) - max(cells(remark.text) for _, remark in remarks)
        width = max((cells(name) for name, _ in remarks if cells(name) <= room), default=0)
        for name, remark in remarks:
            pad = " " * (width - cells(name)) if cells(name) <= room else "\n" + " " * width
            yield style(name, "cyan") + pad + _GAP + style(remark.text, remark.color)
