"""Finds the records of a file by their numbers."""

from __future__ import annotations

import shlex
from array import array
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

from tfr_cli.errors import Place, Problem, StorageError, UsageError, error_for
from tfr_cli.formats import FORMATS, titles_of
from tfr_cli.formats.base import Contents, Reader, ReadOptions, Span
from tfr_cli.formats.batch import Batch
from tfr_cli.redaction import without_secrets
from tfr_cli.source.dataset import Dataset, open_input
from tfr_cli.source.index import indexed_boundaries
from tfr_cli.storage.base import Input

_SPECS_SHOWN = 5


class RandomAccessFile:
    """One file, with where its records are. It pickles, and holds nothing open."""

    def __init__(
        self, dataset: Dataset, input: Input, options: ReadOptions, explodes: bool
    ) -> None:
        self.input, self._options = input, options
        with dataset.reader(input, options, last=False) as reader:
            _require_random_access(reader, dataset.specs)
            is_framed = FORMATS[reader.source.format].is_framed
            listed = indexed_boundaries(input, dataset) if is_framed else None
            self.contents = Contents(listed, range(len(listed))) if listed else reader.contents()
        self._stored_records = self.contents.records
        if explodes:
            self.contents = self.contents._replace(records=self._exploded_records(dataset))
        self.count = self.contents.records[-1]

    def _exploded_records(self, dataset: Dataset) -> Sequence[int]:
        """How many come before each block, which only a pass over the file can tell."""
        made = [0] * self._stored_records[-1]
        for item in dataset.read(self.input, self._options, Span()):
            if not isinstance(item, Problem):
                for stored in item.places.columns(range(item.count))[0]:
                    made[stored] += 1
            elif item.severity == "error":
                raise error_for(item)
        before = list(accumulate(made, initial=0))
        return array("q", (before[record] for record in self._stored_records))

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "reader"}

    @cached_property
    def reader(self) -> Reader:
        source = open_input(self.input, self._options)
        try:
            reader = source.reader(self._options)
            reader.prepare_blocks()
            return reader
        finally:
            source.stream.close()

    def read(self, block: int, data: bytes) -> tuple[list[Batch], list[Problem]]:
        """The batches in a block's bytes, and their warnings. Damage raises."""
        offsets, records = self.contents
        place = Place(
            self.input.path, self._stored_records[block], offsets[block] if offsets else None
        )
        stored, folders = self.reader.read_block(data, place), self._options.folders
        items = list(folders.added_to(stored, self.input) if folders else stored)
        problems = [item for item in items if isinstance(item, Problem)]
        if error := next((one for one in problems if one.severity == "error"), None):
            raise error_for(error)
        batches = [item for item in items if not isinstance(item, Problem)]
        if sum(batch.count for batch in batches) != records[block + 1] - records[block]:
            hint = "If the file has an index, write it again with `tfr index --force`."
            raise StorageError("the records are no longer where they were found", hint, place)
        return batches, problems


def _require_random_access(reader: Reader, specs: Sequence[str]) -> None:
    source = reader.source
    path, form = source.input.path, FORMATS[source.format]
    if source.input.size is None:
        cause = "a pipe can be read only from its start"
    elif source.compression != "none":
        cause = f"a compressed file ({source.compression}) can be read only from its start"
    elif not form.has_random_access:
        able = titles_of(lambda other: other.has_random_access)
        cause = f"only {able} can be read by position, and this is {form.title}"
    else:
        return
    suffix = next(iter(form.suffixes), ".avro") if form.has_random_access else ".tfrecord"
    # `str` of an error leaves out the hint, and a traceback shows only that.
    inputs = shlex.join(map(without_secrets, specs if len(specs) <= _SPECS_SHOWN else [path]))
    raise UsageError(f"{cause}: first run `tfr convert {inputs} -o plain{suffix}`", "", Place(path))
