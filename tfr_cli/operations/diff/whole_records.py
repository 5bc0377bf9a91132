"""The digests of one dataset's records, for --unique."""

from __future__ import annotations

from tfr_cli.engine.dataset import Dataset
from tfr_cli.engine.selection.sifting import Sifted
from tfr_cli.formats.base import ReadOptions
from tfr_cli.formats.batch import Batch, readable
from tfr_cli.operations.diff.forms import digests_of, own_form


class WholeRecords:
    """A partition folder's value is a field like any other."""

    def __init__(self, dataset: Dataset, options: ReadOptions) -> None:
        self._form, self._partitions = own_form(dataset, options.schema), None
        if dataset.partitions and (dataset.arrivals or any(i.partitions for i in dataset.inputs)):
            from tfr_cli.conversion.partitions import Partitions

            self._partitions = Partitions(dataset.inputs)

    def digests(self, item: Sifted) -> bytes:
        batch, input = item.kept
        if not batch.count:
            return b""
        batches: list[Batch] = [batch]
        if self._partitions and input and input.partitions:
            batches = list(readable(self._partitions.add(batch, input, by_rows=False)))
        return digests_of(frames for one in batches for frames in self._form.frames(one))
