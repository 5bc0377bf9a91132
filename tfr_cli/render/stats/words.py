"""The wording that the terminal's table and the page share. All text from here is `safe`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from datetime import datetime, time
from itertools import pairwise, takewhile
from typing import TypeVar

from tfr_cli.formats import FORMATS
from tfr_cli.model.blobs import BINARY, TEXT, blob_kind
from tfr_cli.model.values import Row, as_text, jsonable
from tfr_cli.native.example.wire import BYTES
from tfr_cli.operations.stats import ShardStats, Stats
from tfr_cli.render.text import cells, fitting, labelled, plural, safe, size
from tfr_cli.stats.features import FeatureStats, KindStats, Sighting, TopValue
from tfr_cli.stats.figures import Distribution
from tfr_cli.stats.kinds import KIND_NAMES, MOMENTS, difference, restored

ESTIMATE = "~"
_Item = TypeVar("_Item")
_SPANS = ((86_400, "d"), (3600, "h"), (60, "min"), (0, "s"))
_SKEW = 3  # Times the median shard.


class Figures:
    """Spells the figures of one distribution, with enough digits to tell its values apart."""

    def __init__(self, numbers: Distribution, kind: int, brief: bool = False) -> None:
        """If `brief`, a long figure loses digits."""
        self._numbers, self._kind, self._brief = numbers, kind, brief
        reach, centre = numbers.most - numbers.least, abs(numbers.mean)
        extra = math.log10(centre) - math.log10(reach) if 0 < reach < centre else 0
        self._digits = min(4 + int(extra), 17)

    def __call__(self, number: float) -> str:
        if self._kind == BYTES:
            close = 0.9 * self._numbers.most < self._numbers.least < self._numbers.most
            return f"{number:,.0f} B" if close else size(number)
        if self._kind in MOMENTS:
            return _moment(restored(self._kind, number), self._brief)
        text = str(number) if isinstance(number, int) else _rounded(number, self._digits, False)
        return _rounded(number, 4, brief=True) if self._brief and len(text) > 8 else text

    def quantile(self, percent: int) -> str:
        mark = ESTIMATE if self._numbers.errors.get(percent) else ""
        return mark + self(self._numbers.quantiles[percent])

    def distance(self, number: float) -> str:
        """A deviation or an error."""
        if self._kind == BYTES:
            return size(number)
        number = difference(self._kind, number)
        if self._kind not in MOMENTS:
            return _rounded(number, 4, brief=True)
        seconds, unit = next(span for span in _SPANS if number >= span[0])
        return f"{_rounded(number / (seconds or 1), 3, brief=True)} {unit}"


def bin_labels(
    numbers: Distribution, kind: int, edges: list[float], tails: tuple[bool, bool]
) -> tuple[list[str], tuple[str, str]]:
    """What each bin holds, and the two ends of the axis."""
    spell, whole = Figures(numbers, kind), isinstance(numbers.least, int) and kind not in MOMENTS
    labels = [
        " to ".join(dict.fromkeys([spell(low), spell(min(high - whole, numbers.most))]))
        for low, high in pairwise(edges)
    ]
    left = f"‹ {spell(edges[1])}" if tails[0] else spell(numbers.least)
    right = f"{spell(edges[-2])} ›" if tails[1] else spell(numbers.most)
    return labels, (left, right)


def _rounded(number: float, digits: int, brief: bool) -> str:
    if 10**digits <= abs(number) < (1e7 if brief else 1e11):
        return f"{number:.0f}"
    mantissa, _, exponent = f"{number:.{digits}g}".partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else mantissa


def _moment(moment: Row, brief: bool) -> str:
    if isinstance(moment, datetime):
        return moment.isoformat(" ")[: 10 if brief else 19]
    return moment.isoformat("seconds") if isinstance(moment, time) else as_text(moment)


def share(part: float, whole: float) -> str:
    """A percentage that never rounds some to none, nor most to all."""
    percent = 100 * part / whole if whole else 0
    if 0 < percent < 0.1 or 99.9 < percent < 100:
        return "<0.1%" if percent < 1 else ">99.9%"
    return f"{percent:.1f}%" if 0 < percent < 1 or 99 < percent < 100 else f"{percent:.0f}%"


def cut(text: str, room: int) -> str:
    return text if cells(text) <= room else fitting(text, room - 1) + "…"


def label_text(value: Row, room: int) -> str:
    """A value that names something, such as a class."""
    if isinstance(value, bytes):
        value = value[: 4 * room].decode(errors="replace")
    return "" if value is None else cut(safe(str(value)[: 4 * room]), room)


def name_of(feature: FeatureStats) -> str:
    return cut(safe(feature.name[:300]), 200) or '""'


def type_of(stats: KindStats) -> str:
    return "text" if is_text(stats) else KIND_NAMES[stats.kind]


def is_text(stats: KindStats) -> bool:
    return bool(stats.blobs) and stats.blobs[0].name == TEXT.name


def span(least: object, most: object) -> str:
    return f"{least}" if least == most else f"{least}–{most}"


def lengths(feature: FeatureStats) -> str:
    """The range of a list's lengths, after that of the steps if there are any."""
    found = (feature.steps, feature.lengths)
    return " × ".join(span(numbers.least, numbers.most) for numbers in found if numbers)


def distinct(stats: KindStats) -> str:
    return f"{ESTIMATE * bool(stats.distinct_error)}{stats.distinct:,}"


def top_share(stats: KindStats, top: TopValue) -> str:
    return ESTIMATE * bool(stats.top_error) + share(top.times, stats.values)


def top_value(top: TopValue, room: int) -> str:
    value = top.value
    if top.label is not None:
        return labelled(value, cut(safe(top.label), max(room, 4)))
    if isinstance(value, int | float):
        return str(value).lower().removesuffix(".0")
    if not isinstance(value, bytes):
        return as_text(value)
    kind = blob_kind(value)
    if kind not in (TEXT, BINARY):
        return f"{kind.name}, {size(top.size or len(value))}"
    text = jsonable(value)
    if not isinstance(text, str) or (kind == BINARY and b"\0" in value):
        return cut(f"0x{value.hex()}", room)
    quoted = safe(text.replace("\\", "\\\\").replace('"', '\\"'))
    return f'"{cut(quoted + "…" * bool(top.size), room - 2)}"'


def no_top(stats: KindStats) -> str:
    """What to say in place of top values that would tell nothing; or nothing, if they do tell."""
    if stats.top_error and not stats.top:
        return f"none above {ESTIMATE}{share(2 * stats.top_error, stats.values)}"
    return "all different" if stats.distinct > 3 and stats.top[0].times == 1 else ""


def blob(found: Sighting) -> str:
    """Its kind, with the range of widths and heights if it is an image."""
    if not found.least or not found.most:
        return found.name
    sides = [span(*ends) for ends in zip(found.least, found.most, strict=True)]
    return f"{found.name} {('×' if found.least == found.most else ' × ').join(sides)}"


def overview(stats: Stats) -> list[str]:
    shards = stats.shards
    forms = [FORMATS[shard.format].title for shard in shards if shard.format]
    forms += [shard.compression for shard in shards if shard.compression not in (None, "none")]
    stored = sum(shard.stored or 0 for shard in shards)
    packed = all(shard.stored is not None for shard in shards) and 0 < stored < 0.9 * stats.size
    return [
        plural(stats.records, "record"),
        plural(len(stats.features), "feature"),
        plural(len(shards), "file") + f" ({', '.join(dict.fromkeys(forms))})" * bool(forms),
        size(stats.size) + f" ({size(stored)} stored)" * packed,
    ]


def shared_folder(shards: list[ShardStats]) -> str:
    """With its last slash."""
    levels = zip(*(shard.path.split("/")[:-1] for shard in shards), strict=False)
    return "".join(
        f"{names[0]}/" for names in takewhile(lambda names: len(set(names)) == 1, levels)
    )


def short_paths(shards: list[ShardStats]) -> dict[str, str]:
    start = len(shared_folder(shards))
    return {shard.path: safe(shard.path[start:]) for shard in shards}


def findings(stats: Stats) -> Iterator[tuple[str, str]]:
    """What deserves a second look, each with its subject."""
    paths = short_paths(stats.shards)

    def first(found: Sighting | KindStats) -> str:
        where = f"record {found.first.record}" + f" of {paths[found.first.path]}" * (len(paths) > 1)
        return f"at {where}" if found.values == 1 else f"first at {where}"

    for feature in stats.features:
        name = name_of(feature)
        for other in feature.kinds[1:]:
            what = (
                plural(other.values, f"{type_of(other)} value")
                if other.values
                else f"an empty {type_of(other)} list"
            )
            yield name, f"mixed types: {what} among {type_of(feature.kinds[0])}, {first(other)}"
        for kind in feature.kinds:
            for odd in kind.odd:
                yield name, f"{odd.values:,} {odd.name}, {first(odd)}"
            for rare in kind.blobs[1:]:
                usual = f"{kind.blobs[0].values:,} {kind.blobs[0].name}"
                yield name, f"{rare.values:,} {rare.name} among {usual}, {first(rare)}"
        if feature.nulls:
            yield name, f"{plural(feature.nulls, 'null')} inside lists"
    for part in stats.splits().values() or [stats]:  # Splits are meant to differ in size.
        yield from (("files", text) for text in _skew(part.shards, paths))


def _skew(shards: list[ShardStats], paths: dict[str, str]) -> Iterator[str]:
    filled = sorted((shard for shard in shards if shard.records), key=lambda shard: shard.size)
    if empty := [shard for shard in shards if filled and not shard.records]:
        yield f"{len(empty):,} with no records, such as {paths[empty[0].path]}"
    if filled and (times := filled[-1].size / max(filled[(len(filled) - 1) // 2].size, 1)) >= _SKEW:
        yield f"uneven: {paths[filled[-1].path]} is {times:,.1f} times the median size"


def grouped(items: list[_Item], most: int) -> list[list[_Item]]:
    """Neighbours in groups of one size, but for the last, so that there are at most `most`."""
    each = -(-len(items) // most)
    return [items[at : at + each] for at in range(0, len(items), each)]
