"""Describes a dataset: its shards, its records' sizes and each of its features."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import accumulate
from typing import NamedTuple, TypeVar

from tfr_cli.engine.dataset import Dataset
from tfr_cli.engine.problem_policy import ProblemPolicy
from tfr_cli.engine.settings import Settings
from tfr_cli.engine.splits import warn_of_pooled_splits
from tfr_cli.errors import LimitError, Place, Problem
from tfr_cli.formats.base import ReadOptions, Span
from tfr_cli.formats.batch import Batch, RowBatch, map_batches
from tfr_cli.formats.tfds.folder import LabelNames, label_names, splits_of
from tfr_cli.model.values import Row
from tfr_cli.operations.stats_choice import Choice, Choose
from tfr_cli.operations.suggestions import suggest_decoder
from tfr_cli.stats.features import FeatureStats, feature_stats, with_label_names
from tfr_cli.stats.figures import Distribution, distribution
from tfr_cli.stats.rows import row_columns, too_many_features

_SAMPLE_RECORDS, _SAMPLE_VALUES, _SPREAD_VALUES = 48, 100, 10
_SAMPLE_BYTES = 16 << 20
_EVERYTHING = Settings()
_Value = TypeVar("_Value")


class Shard(NamedTuple):
    path: str
    format: str | None
    compression: str | None
    records: int
    size: int  # Of its records, before compression.
    stored: int | None  # None for a pipe.
    split: str | None = None  # Of a TFDS folder.


class Sample(NamedTuple):
    place: Place
    features: dict[str, list[Row]]  # Flattened as for the statistics: the first values of each.
    lengths: dict[str, int]
    spread: dict[str, dict[int, Row]]  # A few values from all along each feature, by position.

    def only(self, names: set[str]) -> Sample:
        return self._replace(
            features={name: some for name, some in self.features.items() if name in names},
            spread={name: some for name, some in self.spread.items() if name in names},
        )


class Stats(NamedTuple):
    shards: list[Shard]
    sizes: Distribution | None  # Of the records.
    features: list[FeatureStats]
    samples: list[Sample]
    label_names: LabelNames

    @property
    def records(self) -> int:
        return sum(shard.records for shard in self.shards)

    @property
    def size(self) -> int:
        return sum(shard.size for shard in self.shards)

    def splits(self) -> dict[str, Stats]:
        """Each split of a TFDS folder, with only its shards."""
        shards: dict[str, list[Shard]] = {}
        for shard in self.shards:
            if shard.split:
                shards.setdefault(shard.split, []).append(shard)
        return {name: Stats(own, None, [], [], {}) for name, own in shards.items()}


def stats(
    dataset: Dataset,
    with_samples: bool = False,
    settings: Settings = _EVERYTHING,
    sketched: bool = False,
) -> Stats:
    """Damage raises, since figures for a part would pass for those of the whole.

    `sketched` keeps the detail that `drift` compares.
    """
    suggest_decoder(dataset)
    warn_of_pooled_splits(dataset.inputs, dataset.job.notices)
    choice = Choice(dataset, settings, rereads=with_samples)
    options = choice.options
    samples = _samples(dataset, options, choice.chooser()) if with_samples else []
    try:
        shards = _scanned(dataset, choice)
    except LimitError as error:
        if "'features' limit" not in error.problem.message or not choice.narrow():
            raise
        shards = _scanned(dataset, choice)
    starts = list(accumulate((shard.records for shard in shards), initial=0))

    def locate(record: int) -> Place:
        index = bisect_right(starts, record) - 1
        return Place(shards[index].path, choice.number_in_file(record, starts[index]))

    labels = label_names(dataset.inputs, options.limits)
    features = [
        with_label_names(feature, labels[feature.name]) if feature.name in labels else feature
        for feature in choice.features(feature_stats(choice.total, locate, sketched))
    ]
    if settings.fields or settings.drop:
        samples = [sample.only({feature.name for feature in features}) for sample in samples]
    return Stats(shards, distribution(choice.total.sizes()), features, samples, labels)


def _scanned(dataset: Dataset, choice: Choice) -> list[Shard]:
    splits, shards = splits_of(dataset.inputs), []
    with ProblemPolicy(dataset.job.notices, skip_corrupt=False, strict=False) as policy:
        for file in choice.scan():
            for problem, _ in file.problems:
                policy.handle(problem)
            if choice.total.is_too_wide:
                raise too_many_features(choice.options.limits, Place(file.path))
            form = (file.format, file.compression)
            split = splits.get(file.path)
            shards.append(Shard(file.path, *form, file.records, file.size, file.input.size, split))
    return shards


def _samples(dataset: Dataset, options: ReadOptions, choose: Choose) -> list[Sample]:
    """The first records. Whatever is wrong with them is for the real pass to report."""
    samples: list[Sample] = []
    size = 0
    with closing(_first_rows(dataset, options, choose)) as batches:
        for batch in batches:
            columns = row_columns(batch.rows, options.limits, batch.places[0].path)
            features = {column.name: list(column.values[:_SAMPLE_VALUES]) for column in columns}
            lengths = {column.name: len(column.values) for column in columns}
            spread = {column.name: evenly_spaced(column.values) for column in columns}
            samples.append(Sample(batch.places[0], features, lengths, spread))
            size += batch.size
            if len(samples) == _SAMPLE_RECORDS or size > _SAMPLE_BYTES:
                break
    return samples


def evenly_spaced(values: Sequence[_Value]) -> dict[int, _Value]:
    """A few of them by position, with the first and the last."""
    positions = (n * (len(values) - 1) // (_SPREAD_VALUES - 1) for n in range(_SPREAD_VALUES))
    return {at: values[at] for at in positions} if values else {}


def _first_rows(
    dataset: Dataset, options: ReadOptions, choose: Choose
) -> Generator[RowBatch, None, None]:
    """One at a time, so that no more is decoded than is wanted."""
    for input in dataset.inputs:
        with dataset.reader(input, options, last=False) as reader:
            for item in choose(reader.batches(Span()), input):
                for found in map_batches(_singly, [item]):
                    if not isinstance(found, Problem):
                        yield found
                    elif found.severity == "error":
                        return


def _singly(batch: Batch) -> Iterator[RowBatch | Problem]:
    for row in range(batch.count):
        yield from batch.take(range(row, row + 1)).decode()
