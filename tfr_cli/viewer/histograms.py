"""The small chart at the head of each column, with the condition that each bar stands for."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

from tfr_cli.formats.tfds.folder import LabelNames
from tfr_cli.model.blobs import BINARY, TEXT
from tfr_cli.model.values import Row
from tfr_cli.native.example.wire import BYTES
from tfr_cli.render.stats import words
from tfr_cli.stats.features import FeatureStats, KindStats, TopValue, with_label_names
from tfr_cli.stats.figures import Distribution
from tfr_cli.stats.kinds import BOOLEAN, DATE, DAY, restored
from tfr_cli.viewer.conditions import between, equals, written_name

Json = dict[str, Any]
_COMMON = 0.5  # The share of the values that the top ones must have, to be worth a chart.


def column_summary(feature: FeatureStats, records: int, labels: LabelNames) -> Json:
    if feature.name in labels:
        feature = with_label_names(feature, labels[feature.name])
    name, lengths = written_name(feature.name), words.lengths(feature)
    summary: Json = {
        "name": feature.name,
        "written": name,
        "hasSeveral": has_several(feature),
        "missing": words.share(feature.missing, records) if feature.missing else "",
        "about": "no values",
        "bars": [],
    }
    if not feature.kinds:
        return summary
    usual = feature.kinds[0]
    about = [" and ".join(map(_type_of, feature.kinds)) + (f"[{lengths}]" * (lengths != "1"))]
    odd = [f"{one.values:,} {one.name}" for one in usual.odd]
    if usual.blobs and not words.is_text(usual):
        chart = _sizes(usual, name)
    elif _has_common_values(usual):
        chart = _top_values(usual, name)
        about.append(f"{words.distinct(usual)} distinct")
    elif usual.kind == BYTES:
        chart = _sizes(usual, name)
        about.append(f"{words.distinct(usual)} distinct")
    else:
        chart = _bins(usual.numbers, usual.kind, name) if usual.numbers else {}
    return summary | {"about": " · ".join(about), "odd": ", ".join(odd)} | chart


def has_several(feature: FeatureStats) -> bool:
    return feature.is_list or bool(feature.lengths and feature.lengths.most > 1)


def _type_of(stats: KindStats) -> str:
    if stats.blobs and stats.blobs[0].name not in (TEXT.name, BINARY.name):
        return words.blob(stats.blobs[0])
    return words.type_of(stats)


def _has_common_values(stats: KindStats) -> bool:
    if not stats.top or words.no_top(stats):
        return False
    if stats.kind == BYTES:
        return sum(top.times for top in stats.top) >= _COMMON * stats.values or not _vary(stats)
    return stats.kind == BOOLEAN or stats.distinct <= len(stats.top) or bool(stats.top[0].label)


def _vary(stats: KindStats) -> bool:
    """Whether the sizes of some bytes would tell more than their commonest values."""
    return bool(stats.numbers and stats.numbers.most > 40)


def _top_values(stats: KindStats, name: str | None) -> Json:
    tops: list[TopValue] = stats.top
    if stats.kind != BYTES and stats.distinct <= len(tops):
        tops = sorted(tops, key=lambda top: top.value)  # type: ignore[arg-type, return-value]
    mark = words.ESTIMATE * bool(stats.top_error)
    bars = [
        {
            "count": top.times,
            "label": f"{words.top_value(top, 80)}: {mark}{top.times:,}",
            "condition": None if top.size else equals(name, top.value),
        }
        for top in tops
    ]
    ends = [words.top_value(top, 24) for top in (tops[0], tops[-1])]
    if tops is stats.top:  # They have no order but that of their counts.
        ends[1] = words.top_share(stats, tops[0])
    return {"bars": bars, "axis": ends} if stats.distinct > 1 else {"axis": [f"always {ends[0]}"]}


def _sizes(stats: KindStats, name: str | None) -> Json:
    return _bins(stats.numbers, BYTES, name and f"size({name})") if stats.numbers else {}


def _bins(numbers: Distribution, kind: int, subject: str | None) -> Json:
    edges, counts, tails, error = numbers.histogram
    labels, axis = words.bin_labels(numbers, kind, edges, tails)
    inner = [_first_value_from(edge, kind) for edge in edges[1:-1]]
    bars = []
    for at, (low, high) in enumerate(pairwise([None, *inner, None])):
        bars.append(
            {
                "count": counts[at],
                "label": f"{labels[at]}: {words.ESTIMATE * bool(error)}{counts[at]:,}",
                "condition": between(subject, low, high),
                "isTail": (low is None and tails[0]) or (high is None and tails[1]),
            }
        )
    if numbers.least == numbers.most:
        return {"axis": [f"always {axis[0]}"]}
    return {"bars": bars, "axis": axis}


def _first_value_from(edge: float, kind: int) -> Row:
    if kind == DATE:  # An edge may lie within a day.
        edge += DAY - 1
    return edge if kind == BYTES else restored(kind, edge)
