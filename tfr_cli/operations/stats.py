"""Describes a dataset: its shards, its records' sizes and each of its features."""

from __future__ import annotations

import zlib
from array import array
from bisect import bisect_right
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import accumulate
from operator import sub
from types import MappingProxyType
from typing import NamedTuple, TypeVar

from tfr_cli.errors import Place, Problem
from tfr_cli.formats.batch import Batch, RowBatch, map_batches
from tfr_cli.formats.tfds.folder import LabelNames, label_names, tfds_folders
from tfr_cli.limits import Limits
from tfr_cli.model.values import Row
from tfr_cli.operations.saved_options import SavedOptions, options_to_save
from tfr_cli.options.settings import Settings
from tfr_cli.plan.plan import Needs, Plan, make_plan
from tfr_cli.plan.runner import Runner
from tfr_cli.plan.scan import Accumulate
from tfr_cli.source.dataset import Dataset
from tfr_cli.source.splits import splits_of
from tfr_cli.source.suggestions import suggest_decoder
from tfr_cli.stats.features import FeatureStats, feature_stats, with_label_names
from tfr_cli.stats.figures import Distribution, distribution
from tfr_cli.stats.rows import row_columns, too_many_features
from tfr_cli.stats.tally import Tally

_SAMPLE_RECORDS, _SAMPLE_VALUES, _SPREAD_VALUES = 48, 100, 10
_SAMPLE_BYTES = 16 << 20
_Value = TypeVar("_Value")


class ShardStats(NamedTuple):
    path: str
    format: str | None
    compression: str | None
    records: int
    size: int  # Of its records before compression, framing included; of Parquet, its columns.
    stored: int | None  # None for a pipe.
    split: str | None = None  # Of a TFDS folder.


class SampleRecord(NamedTuple):
    place: Place
    features: dict[str, list[Row]]  # Flattened as for the statistics: the first values of each.
    lengths: dict[str, int]
    spread: dict[str, dict[int, Row]]  # A few values from all along each feature, by position.


class Stats(NamedTuple):
    """The statistics of a dataset."""

    shards: list[ShardStats]
    # Of each payload, encoded Avro row, JSON line or unquoted CSV row. Parquet's rows have none.
    sizes: Distribution | None
    features: list[FeatureStats]
    samples: list[SampleRecord]
    label_names: LabelNames
    damaged: int = 0  # Stretches that --skip-corrupt passed over.
    options: SavedOptions = MappingProxyType({})  # Those that chose or changed the records.
    is_of_tfds: bool = False  # Known only where there are samples.

    @property
    def records(self) -> int:
        return sum(shard.records for shard in self.shards)

    @property
    def size(self) -> int:
        return sum(shard.size for shard in self.shards)

    def splits(self) -> dict[str, Stats]:
        """Each split of a TFDS folder, with only its shards."""
        shards: dict[str, list[ShardStats]] = {}
        for shard in self.shards:
            if shard.split:
                shards.setdefault(shard.split, []).append(shard)
        return {name: Stats(own, None, [], [], {}) for name, own in shards.items()}


def plan_stats(dataset: Dataset, settings: Settings, shares_names: bool = False) -> Plan:
    suggest_decoder(dataset)
    return make_plan(dataset, settings, Needs(shares_names=shares_names, minds_splits=False))


def stats(
    dataset: Dataset,
    plan: Plan,
    with_samples: bool = False,
    sketched: bool = False,
    by_dimension: bool = False,
) -> Stats:
    """Damage raises, since figures for a part would pass for those of the whole.

    `sketched` keeps the detail that `drift` compares. `by_dimension` adds the figures of tensors.
    """
    limits, splits, shards = plan.options.limits, splits_of(dataset.inputs), []
    samples = _samples(dataset, plan) if with_samples else []
    renumbers = plan.steps or plan.options.unpacking or plan.settings.skip_corrupt
    make = partial(_NumberedTally if renumbers else Tally, limits, sketched, by_dimension)
    total = make()
    with Runner(plan, dataset) as runner:
        for file in runner.accumulate(Accumulate(make, Tally.add_sizes), total):
            for problem, _ in file.problems:
                runner.policy.handle(problem)
            if total.is_too_wide:
                raise too_many_features(limits, Place(file.path))
            form, split = (file.format, file.compression), splits.get(file.path)
            shards.append(
                ShardStats(file.path, *form, file.records, file.size, file.input.size, split)
            )
        runner.finish()
    starts = list(accumulate((shard.records for shard in shards), initial=0))

    def locate(record: int) -> Place:
        if isinstance(total, _NumberedTally):
            return total.place(record)
        index = bisect_right(starts, record) - 1
        return Place(shards[index].path, record - starts[index])

    # After those, a label's name may be another field's.
    labels = (
        {} if plan.settings.rename or plan.settings.pack else label_names(dataset.inputs, limits)
    )
    features = [
        with_label_names(feature, labels[feature.name]) if feature.name in labels else feature
        for feature in feature_stats(total, locate, sketched)
    ]
    sizes = distribution(total.sizes())
    options = options_to_save(plan.settings)
    is_of_tfds = with_samples and bool(tfds_folders(dataset.inputs))
    damaged = runner.policy.dropped
    return Stats(shards, sizes, features, samples, labels, damaged, options, is_of_tfds)


class _NumberedTally(Tally):
    """It remembers each record's number in its file, in a few bits, to name first sightings."""

    def __init__(self, limits: Limits, measured: bool, by_dimension: bool) -> None:
        super().__init__(limits, measured, by_dimension)
        self._batches: list[tuple[int, str, int, bytes]] = []  # A count, path, shift and gaps.

    def add(self, batch: Batch) -> Iterator[Problem]:
        numbers, _ = batch.places.columns(range(batch.count))
        gaps = array("q", map(sub, numbers, [0, *numbers]))
        self._batches.append((batch.count, batch.places[0].path, 0, zlib.compress(gaps, 1)))
        return super().add(batch)

    def merge(self, later: Tally, shift: int) -> None:
        assert isinstance(later, _NumberedTally)
        super().merge(later, shift)
        self._batches += [(n, path, own + shift, gaps) for n, path, own, gaps in later._batches]

    def place(self, record: int) -> Place:
        for count, path, shift, gaps in self._batches:
            if record < count:
                return Place(path, shift + sum(array("q", zlib.decompress(gaps))[: record + 1]))
            record -= count
        raise IndexError(record)


def _samples(dataset: Dataset, plan: Plan) -> list[SampleRecord]:
    """The first records. Whatever is wrong with them is for the real pass to report."""
    samples: list[SampleRecord] = []
    size = 0
    with closing(_first_rows(dataset, plan)) as batches:
        for batch in batches:
            columns = row_columns(batch.rows, plan.options.limits, batch.places[0].path)
            features = {column.name: list(column.values[:_SAMPLE_VALUES]) for column in columns}
            lengths = {column.name: len(column.values) for column in columns}
            spread = {column.name: evenly_spaced(column.values) for column in columns}
            samples.append(SampleRecord(batch.places[0], features, lengths, spread))
            size += batch.size
            if len(samples) == _SAMPLE_RECORDS or size > _SAMPLE_BYTES:
                break
    return samples


def evenly_spaced(values: Sequence[_Value]) -> dict[int, _Value]:
    """A few of them by position, with the first and the last."""
    positions = (n * (len(values) - 1) // (_SPREAD_VALUES - 1) for n in range(_SPREAD_VALUES))
    return {at: values[at] for at in positions} if values else {}


def _first_rows(dataset: Dataset, plan: Plan) -> Generator[RowBatch, None, None]:
    """One at a time, so that no more is decoded than is wanted."""
    if plan.steps:
        dataset.rewindable()
        items = Runner(plan, dataset).shaped()
    else:
        items = map_batches(plan.shaper.clone().shape, dataset.look_ahead(plan.options))
    for found in map_batches(_singly, items):
        if not isinstance(found, Problem):
            yield found
        elif found.severity == "error" and not plan.options.recover:
            return


def _singly(batch: Batch) -> Iterator[RowBatch | Problem]:
    for row in range(batch.count):
        yield from batch.take(range(row, row + 1)).decode()
