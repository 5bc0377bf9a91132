"""A dataset as one table, which is planned once and can then be read any number of times."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from tfr_cli.decoders import TFDS
from tfr_cli.engine.dataset import Dataset, Progress
from tfr_cli.engine.pieces import Piece
from tfr_cli.engine.settings import Settings
from tfr_cli.formats import TABLE_FORMAT
from tfr_cli.formats.arrow.in_memory import TableMaker
from tfr_cli.formats.base import WriteOptions
from tfr_cli.formats.batch import Batch, Item
from tfr_cli.operations.pipeline import Pipeline
from tfr_cli.storage.base import Input


class TableScan:
    """It holds nothing open, so it can be pickled, or used after a `fork`.

    `dataset` must stay open only if it has a pipe, whose copy it keeps.
    """

    def __init__(self, dataset: Dataset, settings: Settings, keep_arrow_types: bool = True) -> None:
        """Without `keep_arrow_types`, a column such as Parquet's int8 takes a plainer type."""
        if settings.decoder == TFDS:  # Its features' shapes are declared, a list of one too.
            settings = settings._replace(unwrap=False)
        dataset.rewindable()
        target = WriteOptions(TABLE_FORMAT, decoding=settings.decoding(), in_memory=True)
        plan = Pipeline(dataset, settings, target)
        self.settings, self._inputs, self._specs = settings, dataset.inputs, dataset.specs
        job = dataset.job._replace(progress=Progress(), runner=None)
        self._plan = plan.again(Dataset([], dataset.options, job, dataset.partitions))
        target = plan.conversion.target
        self._target = target if keep_arrow_types else target._replace(metadata=None)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "maker"}

    @cached_property
    def maker(self) -> TableMaker:
        return TableMaker(self._target)

    def dataset(self, inputs: list[Input] | None = None) -> Dataset:
        """Of some of the inputs, or all. One that watches does so from the beginning."""
        like = self._plan.dataset
        if self.settings.watch is not None:
            return self.settings.dataset(self._specs, like.job)
        return Dataset(inputs or self._inputs, like.options, like.job, like.partitions)

    def batches(self, pieces: Sequence[Piece] | None) -> Iterator[Batch]:
        """Columns or rows of `maker.schema`, from some pieces or from all. Damage raises."""
        return self._run(self.maker.encode, pieces)

    def arrow_arrays(self, pieces: Sequence[Piece] | None) -> Iterator[Any]:
        """The same, as objects that have `__arrow_c_array__`."""
        return map(self.maker.arrow_array, self._run(self.maker.encode_for_arrow, pieces))

    def _run(
        self, make: Callable[[Batch], Iterator[Item]], pieces: Sequence[Piece] | None
    ) -> Iterator[Batch]:
        inputs = [piece.input for piece in pieces or ()]
        with self.dataset(inputs) as dataset, self._plan.again(dataset, pieces) as pipeline:
            yield from (batch for _, batch in pipeline.run(make) if batch.count)
            pipeline.finish()
