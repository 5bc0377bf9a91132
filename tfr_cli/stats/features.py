"""What a finished tally says of each feature."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from heapq import nlargest
from typing import NamedTuple

from tfr_cli.errors import Place
from tfr_cli.formats.tfds.folder import name_of_label
from tfr_cli.model import blobs
from tfr_cli.model.values import Row
from tfr_cli.native.example.wire import BYTES, FLOAT, INT64
from tfr_cli.native.floats import narrowed
from tfr_cli.native.stats import values as sorts
from tfr_cli.native.stats.columns import FeatureTally
from tfr_cli.native.stats.spread import key_float
from tfr_cli.native.stats.values import Values, common_room
from tfr_cli.stats.blobs import BlobCount, BlobCounts, Sides
from tfr_cli.stats.dimensions import Dimension, DimensionTally, Key
from tfr_cli.stats.figures import Distribution, distribution, estimate_distinct
from tfr_cli.stats.kinds import BOOLEAN, DOUBLE, restored
from tfr_cli.stats.measures import SIZES
from tfr_cli.stats.tally import Tally

TOP_VALUES = 10
Locate = Callable[[int], Place]


class Sighting(NamedTuple):
    """Values of one sort: a kind of blob, NaN, or an infinity."""

    name: str
    values: int
    first: Place
    least: Sides | None = None
    most: Sides | None = None


class TopValue(NamedTuple):
    value: Row
    times: int
    size: int | None = None  # Of bytes, where `value` is only their start.
    label: str | None = None  # The name of a number.
    digest: int | None = None  # Of all the bytes, where `value` is only their start.


class Common(NamedTuple):
    """The commonest byte strings."""

    values: list[TopValue]
    others: int  # The most times that any other occurs.

    @classmethod
    def of(cls, values: list[TopValue], room: int, distinct: int, error: int) -> Common:
        """From a list with `room` for so many, whose counts can be short by `error`."""
        if len(values) == distinct and not error:
            return cls(values, 0)
        rarest = values[-1].times if len(values) == room else error
        return cls([one for one in values if one.times > rarest], rarest + error)


class KindStats(NamedTuple):
    """A feature's values of one kind. NaN and the infinities count only in `values` and `odd`."""

    kind: int
    values: int
    first: Place
    distinct: int
    distinct_error: float  # As a share; zero if it is exact.
    top: list[TopValue]
    top_error: int  # The most by which a count can be short.
    numbers: Distribution | None  # For bytes, their sizes.
    odd: list[Sighting]
    blobs: list[Sighting]  # The commonest first.
    common: Common | None = None  # For bytes: far more values than `top` has.
    measures: Mapping[str, Distribution] | None = None  # For bytes. None: none were taken.
    dimensions: Sequence[Dimension] = ()  # For a tensor.


class FeatureStats(NamedTuple):
    name: str
    is_list: bool
    missing: int
    lengths: Distribution | None  # For a feature list, of each step.
    steps: Distribution | None
    nulls: int  # Inside lists.
    kinds: list[KindStats]  # The commonest first.


def feature_stats(
    tally: Tally, locate: Locate, sketched: bool, short_edges: bool = False
) -> list[FeatureStats]:
    """Sorted by name, with the feature lists last. `sketched` adds what `drift` compares.

    With `short_edges`, a histogram's bins are fit to be written in a filter.
    """
    features = [_feature(one, tally, locate, sketched, short_edges) for one in tally.columns()]
    features = list(_with_measures(features, tally))
    if tally.dimensions:
        features = list(_with_dimensions(features, tally.dimensions))
    parents = {(feature.name.rpartition("/")[0], feature.is_list) for feature in features}
    kept = (f for f in features if f.kinds or f.nulls or (f.name, f.is_list) not in parents)
    return sorted(kept, key=lambda feature: (feature.is_list, feature.name))


def _with_measures(features: list[FeatureStats], tally: Tally) -> Iterator[FeatureStats]:
    found: dict[tuple[str, bool], dict[str, Distribution]] = {}
    for name, measure in tally.measures.items():
        for column in measure.columns():
            values = column.kinds[INT64]
            if numbers := distribution(values.spread, values.counts, not values.floor, True):
                found.setdefault((column.name.decode(), column.is_list), {})[name] = numbers
    for feature in features:
        more = found.get((feature.name, feature.is_list), {})
        kinds = [
            kind._replace(measures={**kind.measures, **more}) if kind.measures else kind
            for kind in feature.kinds
        ]
        yield feature._replace(kinds=kinds)


def _with_dimensions(features: list[FeatureStats], tally: DimensionTally) -> Iterator[FeatureStats]:
    """Only where the dimensions account for every value of the feature."""
    found = tally.figures()
    for feature in features:
        if len(feature.kinds) == 1 and (only := feature.kinds[0]).kind in (INT64, FLOAT, DOUBLE):
            key = (feature.name.encode(), feature.is_list)
            dimensions = found.get((key, INT64 if only.kind == INT64 else DOUBLE), [])
            if sum(dimension.values for dimension in dimensions) == only.values:
                feature = feature._replace(kinds=[only._replace(dimensions=dimensions)])
        yield feature


def with_label_names(feature: FeatureStats, names: list[str]) -> FeatureStats:
    def named(kind: KindStats) -> KindStats:
        top = [one._replace(label=name_of_label(names, one.value)) for one in kind.top]
        return kind._replace(top=top)

    return feature._replace(kinds=list(map(named, feature.kinds)))


def _feature(
    column: FeatureTally, tally: Tally, locate: Locate, sketched: bool, short_edges: bool
) -> FeatureStats:
    key = (column.name, column.is_list)
    lengths, steps = (distribution(s, with_ranges=sketched) for s in (column.lengths, column.steps))
    present = steps if column.is_list else lengths
    marked = tally.blobs.get(key, BlobCounts())
    kinds = [
        _kind(values, marked, locate, sketched, short_edges)
        for values in _undoubled(column, tally, key)
    ]
    return FeatureStats(
        column.name.decode(),
        column.is_list,
        tally.records - (present.values if present else 0),
        lengths,
        steps,
        tally.nulls[key],
        sorted(kinds, key=lambda kind: -kind.values),
    )


def _undoubled(column: FeatureTally, tally: Tally, key: Key) -> Iterator[Values]:
    """Integers and "NaN" are floats if they stand among floats, or beside each other."""
    doubled = {kind: count for kind in (INT64, BYTES) if (count := tally.doubled[key, kind])}
    counts = {kind: values.tallies[sorts.ALL][0] for kind, values in column.kinds.items()}
    whole = {kind for kind, count in doubled.items() if counts[kind] == count}
    own_floats = counts.get(DOUBLE, 0) + counts.get(FLOAT, 0) > sum(doubled.values())
    dropped = whole if own_floats or len(whole) == 2 else set()
    if not dropped and counts.get(DOUBLE) == sum(doubled.values()):
        dropped = {DOUBLE}
    return (values for kind, values in column.kinds.items() if kind not in dropped)


def _kind(
    values: Values, marked: BlobCounts, locate: Locate, sketched: bool, short_edges: bool
) -> KindStats:
    count, first = values.tallies[sorts.ALL]
    names = {sorts.NAN: "NaN", sorts.BELOW: "-Infinity", sorts.ABOVE: "Infinity"}
    tallies = ((name, values.tallies[sort]) for sort, name in names.items())
    odd = [Sighting(name, times, locate(record)) for name, (times, record) in tallies if times]
    is_bytes = values.kind == BYTES
    if is_bytes:
        numbers = distribution(values.spread, with_ranges=sketched)
    else:
        stored = narrowed if values.kind == FLOAT else float
        rounded = stored if short_edges else None
        numbers = distribution(values.spread, values.counts, not values.floor, sketched, rounded)
    distinct, error = values.distinct, 0.0
    if values.floor and numbers:
        estimate, error = estimate_distinct(values.registers)
        distinct = min(round(estimate), numbers.values)
    found = _blobs(values, marked, locate) if is_bytes else []
    top, floor = _top(values, TOP_VALUES), values.floor
    stats = KindStats(
        values.kind, count, locate(first), distinct, error, top, floor, numbers, odd, found
    )
    if is_bytes and sketched:
        room = common_room(values.room)
        common = Common.of(_top(values, room), room, distinct, floor)
        return stats._replace(common=common, measures={SIZES: numbers} if numbers else {})
    return stats


def _top(values: Values, most: int) -> list[TopValue]:
    counts = values.counts
    if values.kind == BYTES:
        keys = sorted(counts, key=values.rank)[:most]
    else:
        keys = nlargest(most, counts, counts.__getitem__)
    return [_top_value(values, key) for key in keys]


def _top_value(values: Values, key: int) -> TopValue:
    count = values.counts[key]
    if values.kind == BYTES:
        size, start = values.previews[key]
        return (
            TopValue(start, count)
            if size == len(start)
            else TopValue(_whole_text(start), count, size, digest=key)
        )
    if values.kind == BOOLEAN:
        return TopValue(bool(key), count)
    return TopValue(restored(values.kind, key_float(key) if values.spread.floats else key), count)


def _whole_text(start: bytes) -> bytes:
    """Without the part of a character that the cut has left, so that text is still text."""
    return next((start[:end] for end in (None, -1, -2, -3) if blobs.is_text(start[:end])), start)


def _blobs(values: Values, marked: BlobCounts, locate: Locate) -> list[Sighting]:
    counts = BlobCounts(marked)
    for sort, kind in ((sorts.TEXT, blobs.TEXT), (sorts.BINARY, blobs.BINARY)):
        times, record = values.tallies[sort]
        if times:
            counts.add(kind.name, BlobCount(times, record))
    text = counts.get(blobs.TEXT.name)
    if text and len(counts) > 1 and text.values == values.spread.buckets.get(0):
        counts["empty"] = counts.pop(blobs.TEXT.name)
    ordered = sorted(counts.items(), key=lambda item: (-item[1].values, item[0]))
    return [Sighting(name, n, locate(first), *sides) for name, (n, first, *sides) in ordered]
