"""Reads the features back from a document of `tfr stats --json`."""

from __future__ import annotations

import math
import re
from base64 import b64decode
from datetime import date, datetime, time
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from tfr_cli.contracts.contract import SECTIONS
from tfr_cli.errors import Place, UsageError
from tfr_cli.native.example.wire import BYTES, FLOAT, INT64
from tfr_cli.options.table import OPTIONS
from tfr_cli.stats.features import TOP_VALUES, Common, FeatureStats, KindStats, Sighting, TopValue
from tfr_cli.stats.figures import Distribution, Histogram, Range
from tfr_cli.stats.kinds import DATE, KIND_NAMES, MOMENTS, TIME, stored

Json = dict[str, Any]
_START = (
    rb'\W*\{\s*("version":\s*\d+,\s*"records":\s*\d+,\s*"bytes":\s*\d+,\s*"record_sizes"'
    rb'|"bytes":\s*\d+,\s*"feature_lists")'  # With its keys sorted.
)
_KINDS = {name: kind for kind, name in KIND_NAMES.items()}
_ODD = {"nan": "NaN", "negative_infinity": "-Infinity", "positive_infinity": "Infinity"}
_NOWHERE = Place("")


class SavedStatistics(NamedTuple):
    records: int
    features: list[FeatureStats]
    has_sketches: bool
    formats: set[str]
    options: Json | None  # Those that chose or changed the records. None if it does not say.


def looks_like_statistics(head: bytes) -> bool:
    return bool(re.match(_START, head.replace(b"\0", b"")))  # PowerShell's > writes UTF-16.


def read_statistics(text: bytes, path: str) -> SavedStatistics:
    import json

    def mistake(cause: str) -> UsageError:
        hint = "Save them again with `tfr stats --json`."
        return UsageError(f"these statistics cannot be read: {cause}", hint, Place(path))

    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise mistake(f"they are not valid JSON: {error}") from None
    if document.get("version") != 1:
        raise mistake("their version is not 1")
    features, part = [], "records"
    try:
        records, sketches = _count(document["records"]), document.get("sketches")
        formats = {file["format"] for file in document.get("files", ())}
        part = "options"
        options = _options(document["options"]) if "options" in document else None
        for is_list, section in enumerate(SECTIONS):
            part = section
            for name, found in document[section].items():
                part = f"{section}.{name}"
                own = sketches[section][name] if sketches else None
                features.append(_feature(name, bool(is_list), found, own, records))
    except KeyError as error:
        raise mistake(f"{part} is incomplete or wrong at {error}") from None
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
        raise mistake(f"{part} is wrong: {error}") from None
    return SavedStatistics(records, features, bool(sketches), formats, options)


def _options(found: Json) -> Json:
    lists = {option.keyword for option in OPTIONS if option.kind.is_repeatable}
    for keyword, value in found.items():
        is_texts = isinstance(value, list) and all(isinstance(text, str) for text in value)
        if not (is_texts if keyword in lists else isinstance(value, int | float)):
            raise ValueError(f"{value!r:.40} is no value for {keyword}")
    return found


def _feature(
    name: str, is_list: bool, found: Json, sketches: Json | None, records: int
) -> FeatureStats:
    lengths, steps = (
        _lengths(found[key], sketches and sketches[key]) if found.get(key) else None
        for key in ("length", "steps")
    )
    typed = [found, *found["other_types"]] if found["type"] else []
    kinds = [_kind(one, sketches and sketches.get(one["type"])) for one in typed]
    missing, present = _count(found["missing"]), steps if is_list else lengths
    if missing + (present.values if present else 0) != records:
        raise ValueError("its counts do not add up to the records")
    return FeatureStats(name, is_list, missing, lengths, steps, 0, kinds)


def _lengths(found: Json, sketch: Any) -> Distribution:
    numbers = _distribution(found, INT64, sketch)
    if not all(0 <= figure <= _count(numbers.most) for figure in (numbers.mean, numbers.deviation)):
        raise ValueError("its lengths' mean or std is out of their range")
    return numbers


def _kind(found: Json, sketch: Any) -> KindStats:
    kind, values, distinct = _KINDS[found["type"]], _count(found["count"]), found["distinct"]
    top = [_top(one, kind) for one in found["top"]]
    error = _count(found["estimates"].get("top", 0))
    odd = [Sighting(name, _count(found[k]), _NOWHERE) for k, name in _ODD.items() if found.get(k)]
    blobs = [Sighting(str(b["kind"]), _count(b["count"]), _NOWHERE) for b in found.get("blobs", ())]
    stats = KindStats(kind, values, _NOWHERE, _count(distinct), 0, top, error, None, odd, blobs)
    if kind == BYTES and sketch:
        common = Common([_top(one, kind) for one in sketch["top"]], _count(sketch["others"]))
        return stats._replace(common=common, measures=_measures(sketch.get("measures")))
    if kind == BYTES:
        return stats._replace(common=_common_of_top(stats))
    if not sketch and len(top) == distinct and not error:
        points = (stored(one.value)[1] for one in top)
        sketch = [(point, point, one.times) for point, one in zip(points, top, strict=True)]
    return stats._replace(numbers=found["histogram"] and _distribution(found, kind, sketch))


def _measures(found: Json | None) -> dict[str, Distribution] | None:
    if found is None:
        return None
    return {name: _distribution(one, INT64, one["ranges"]) for name, one in found.items()}


def _top(found: Json, kind: int) -> TopValue:
    value = found["value"]
    if kind == BYTES:
        value = b64decode(value["base64"]) if isinstance(value, dict) else value.encode()
    else:
        value = _value(value, kind)
    size = _count(found["cut_from"]) if "cut_from" in found else None
    digest = int(found["hash"], 16) if "hash" in found else None
    label = str(found["name"]) if "name" in found else None
    return TopValue(value, _count(found["count"]), size, label, digest)


def _common_of_top(stats: KindStats) -> Common:
    """A value that was cut has no hash there, so it cannot be told from others that begin alike."""
    values, others = Common.of(stats.top, TOP_VALUES, stats.distinct, stats.top_error)
    cut = [one.times + stats.top_error for one in values if one.size]
    return Common([one for one in values if not one.size], max([others, *cut]))


def _distribution(found: Json, kind: int, sketch: Any) -> Distribution:
    def number(value: Any) -> Any:
        return stored(_value(value, kind))[1] if kind in MOMENTS else _number(value)

    estimates, counts = found["estimates"], list(map(_count, found["histogram"]["counts"]))
    edges = list(map(number, found["histogram"]["edges"]))
    numbers = Distribution(
        sum(counts),
        number(found["min"]),
        number(found["max"]),
        number(found["mean"]),
        _number(found["std"]) * (10**6 if kind in MOMENTS else 1),
        {round(100 * float(at)): number(value) for at, value in found["quantiles"].items()},
        {round(100 * float(at)): _number(e) for at, e in estimates.get("quantiles", {}).items()},
        Histogram(edges, counts, (False, False), _count(estimates.get("histogram", 0))),
    )
    if not (numbers.values and {1, 50, 99} <= numbers.quantiles.keys()):
        raise ValueError("it lacks counts or quantiles")
    if numbers.least > numbers.most:
        raise ValueError("its min is above its max")
    if not sketch:
        return numbers._replace(ranges=_ranges_of_figures(numbers, kind))
    ranges = [(_number(low), _number(high), _count(count)) for low, high, count in sketch]
    if sum(count for _, _, count in ranges) != numbers.values:
        raise ValueError("its sketch does not add up to its histogram")
    return numbers._replace(ranges=ranges)


def _ranges_of_figures(numbers: Distribution, kind: int) -> list[Range]:
    """All that a histogram and a few quantiles make certain."""
    total, (edges, counts, _, doubt) = numbers.values, numbers.histogram
    floors = [(numbers.most, total)]  # At least so many are this or less.
    ceilings = [(numbers.least, 0)]  # At most so many are less than this.
    gap = kind % 4 != FLOAT and kind not in MOMENTS  # Below an edge is one less, for integers.
    for edge, below in zip(edges[1:-1], accumulate(counts[:-1]), strict=True):
        floors.append((edge - gap, max(below - doubt, 0)))
        ceilings.append((edge, min(below + doubt, total)))
    for percent, value in () if kind in MOMENTS else numbers.quantiles.items():
        rank, error = (total - 1) * percent / 100, numbers.errors.get(percent, 0)
        floors.append((value + error, math.floor(rank) + 1))
        ceilings.append((value - error, math.ceil(rank)))
    return [
        (
            max(value for value, count in ceilings if count <= start),
            min(value for value, count in floors if count >= stop),
            stop - start,
        )
        for start, stop in pairwise(sorted({count for _, count in floors + ceilings}))
    ]


def _value(value: Any, kind: int) -> Any:
    if kind not in MOMENTS:
        return _number(value)
    return (date if kind == DATE else time if kind == TIME else datetime).fromisoformat(value)


def _number(value: Any) -> float:
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{value!r:.40} is not a number")
    return value


def _count(value: Any) -> int:
    if not isinstance(value, int) or not 0 <= value < 2**64:
        raise ValueError(f"{value!r:.40} is not a count")
    return value
