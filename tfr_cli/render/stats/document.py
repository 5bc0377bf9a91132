"""The statistics as a JSON document. Each `estimates` names the figures beside it that are."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfr_cli.contracts.contract import SECTIONS
from tfr_cli.errors import Place
from tfr_cli.model.values import jsonable
from tfr_cli.native.example.wire import BYTES, FLOAT, INT64
from tfr_cli.native.floats import shortest
from tfr_cli.operations.stats import ShardStats, Stats
from tfr_cli.stats.dimensions import Dimension
from tfr_cli.stats.features import FeatureStats, KindStats, Sighting, TopValue
from tfr_cli.stats.figures import Distribution
from tfr_cli.stats.kinds import KIND_NAMES, MOMENTS, difference, restored

Json = dict[str, Any]


def stats_document(stats: Stats) -> Json:
    splits = {
        name: {"records": split.records, "bytes": split.size, "files": len(split.shards)}
        for name, split in stats.splits().items()
    }
    return {
        "version": 1,
        "records": stats.records,
        "bytes": stats.size,
        "record_sizes": _counted(stats.sizes),
        "files": list(map(_file, stats.shards)),
        **({"splits": splits} if splits else {}),
        "options": dict(stats.options),
        **_sections(stats.features, _feature),
        "sketches": _sections(stats.features, _sketches),
    }


def _sections(features: list[FeatureStats], describe: Callable[[FeatureStats], Json]) -> Json:
    return {
        section: {one.name: describe(one) for one in features if one.is_list == is_list}
        for is_list, section in enumerate(SECTIONS)
    }


def _sketches(feature: FeatureStats) -> Json:
    """What `drift` compares. It stands apart, since it would bury the figures that people read."""
    counted = {"length": feature.lengths, "steps": feature.steps}
    found: Json = {name: numbers.ranges for name, numbers in counted.items() if numbers}
    for stats in feature.kinds:
        name = KIND_NAMES[stats.kind]
        if stats.common:
            values = [_top(one) | _digest(one) for one in stats.common.values]
            found[name] = {"top": values, "others": stats.common.others}
            found[name]["measures"] = {
                measure: _distribution(numbers, INT64) | {"ranges": numbers.ranges}
                for measure, numbers in (stats.measures or {}).items()
            }
        elif stats.numbers and stats.kind == FLOAT:
            ranges = stats.numbers.ranges
            found[name] = [(shortest(low), shortest(high), count) for low, high, count in ranges]
        elif stats.numbers:
            found[name] = stats.numbers.ranges
    return found


def _digest(top: TopValue) -> Json:
    return {} if top.digest is None else {"hash": f"{top.digest:x}"}


def _file(shard: ShardStats) -> Json:
    keys = ("path", "format", "compression", "records", "bytes", "stored_bytes")
    return dict(zip(keys, shard, strict=False)) | ({"split": shard.split} if shard.split else {})


def _feature(feature: FeatureStats) -> Json:
    """The commonest kind's figures stand at the top, so that most readers can ignore mixing."""
    commonest, *others = list(map(_kind, feature.kinds)) or [{"type": None, "count": 0}]
    return {
        "type": commonest["type"],
        "missing": feature.missing,
        **({"steps": _counted(feature.steps)} if feature.is_list else {}),
        "length": _counted(feature.lengths),
        **({"nulls_in_lists": feature.nulls} if feature.nulls else {}),
        **commonest,
        "other_types": others,
    }


def _kind(stats: KindStats) -> Json:
    found: Json = {
        "type": KIND_NAMES[stats.kind],
        "count": stats.values,
        "first": _place(stats.first),
    }
    if stats.kind == BYTES:
        found |= {"size": _counted(stats.numbers), "blobs": list(map(_blob, stats.blobs))}
    else:
        found |= _distribution(stats.numbers, stats.kind)
    if stats.kind % 4 == FLOAT:
        odd = {sighting.name: sighting.values for sighting in stats.odd}
        found["nan"] = odd.get("NaN", 0)
        found["positive_infinity"] = odd.get("Infinity", 0)
        found["negative_infinity"] = odd.get("-Infinity", 0)
    estimates = found.pop("estimates", {})
    if stats.top_error:
        estimates |= {"distinct": round(stats.distinct_error, 4), "top": stats.top_error}
    top = list(map(_top, stats.top))
    if stats.dimensions:
        found["dimensions"] = [_dimension(one, stats.kind) for one in stats.dimensions]
    return found | {"distinct": stats.distinct, "top": top, "estimates": estimates}


def _dimension(dimension: Dimension, kind: int) -> Json:
    found = _distribution(dimension.numbers, kind)
    del found["histogram"]
    found.setdefault("estimates", {}).pop("histogram", None)
    return {"count": dimension.numbers.values if dimension.numbers else 0, **found}


def _counted(numbers: Distribution | None) -> Json | None:
    return numbers and _distribution(numbers, INT64)


def _distribution(numbers: Distribution | None, kind: int) -> Json:
    if numbers is None:
        return dict.fromkeys(("min", "max", "mean", "std", "quantiles", "histogram"))

    def value(number: float) -> Any:
        return jsonable(restored(kind, number))

    histogram, estimates = numbers.histogram, dict[str, Any]()
    if numbers.errors:
        errors = numbers.errors.items()
        estimates["quantiles"] = {str(at / 100): difference(kind, error) for at, error in errors}
    if histogram.error:
        estimates["histogram"] = histogram.error
    # Only what was stored has a shorter spelling. The rest is worked out in doubles.
    derived = value if kind in MOMENTS else jsonable
    return {
        "min": value(numbers.least),
        "max": value(numbers.most),
        "mean": derived(numbers.mean),
        "std": difference(kind, numbers.deviation),
        "quantiles": {str(at / 100): derived(number) for at, number in numbers.quantiles.items()},
        "histogram": {"edges": list(map(derived, histogram.edges)), "counts": histogram.counts},
        "estimates": estimates,
    }


def _top(top: TopValue) -> Json:
    name = {} if top.label is None else {"name": top.label}
    cut = {} if top.size is None else {"cut_from": top.size}
    return {"value": jsonable(top.value), "count": top.times, **cut, **name}


def _blob(blob: Sighting) -> Json:
    found: Json = {"kind": blob.name, "count": blob.values, "first": _place(blob.first)}
    if blob.least and blob.most:
        for name, least, most in zip(("width", "height"), blob.least, blob.most, strict=True):
            found[name] = {"min": least, "max": most}
    return found


def _place(place: Place) -> Json:
    return {"path": place.path, "index": place.record}
