"""A dataset as one table, which is planned once and can then be read any number of times."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from tfr_cli.engine.dataset import Dataset
from tfr_cli.engine.pieces import Piece
from tfr_cli.engine.settings import Settings
from tfr_cli.formats import TABLE_FORMAT
from tfr_cli.formats.arrow.in_memory import TableMaker
from tfr_cli.formats.base import WriteOptions
from tfr_cli.formats.batch import Batch, Item
from tfr_cli.operations.pipeline import Pipeline


class TableScan:
    """Picklable, unless it reads a pipe or watches a folder."""

    def __init__(self, dataset: Dataset, settings: Settings, keep_arrow_types: bool = True) -> None:
        """Without `keep_arrow_types`, a column such as Parquet's int8 takes a plainer type."""
        dataset.rewindable()
        self.dataset, self.settings = dataset, settings
        target = WriteOptions(TABLE_FORMAT, decoding=settings.decoding(), in_memory=True)
        self._plan = Pipeline(dataset, settings, target)
        target = self._plan.conversion.target
        self._target = target if keep_arrow_types else target._replace(metadata=None)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "maker"}

    @cached_property
    def maker(self) -> TableMaker:
        return TableMaker(self._target)

    def batches(self, pieces: Sequence[Piece] | None) -> Iterator[Batch]:
        """Columns or rows of `maker.schema`, from some pieces or from all. Damage raises."""
        return self._run(self.maker.encode, pieces)

    def arrow_arrays(self, pieces: Sequence[Piece] | None) -> Iterator[Any]:
        """The same, as objects that have `__arrow_c_array__`."""
        return map(self.maker.arrow_array, self._run(self.maker.encode_for_arrow, pieces))

    def _run(
        self, make: Callable[[Batch], Iterator[Item]], pieces: Sequence[Piece] | None
    ) -> Iterator[Batch]:
        dataset = self.dataset
        if self.settings.watch is not None:  # Each reading watches from the beginning.
            dataset = self.settings.dataset(dataset.specs, dataset.job)
        with self._plan.again(dataset, pieces) as pipeline:
            yield from (batch for _, batch in pipeline.run(make) if batch.count)
            pipeline.finish()
