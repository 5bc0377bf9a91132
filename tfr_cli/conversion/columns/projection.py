"""--fields, --drop and --rename on Examples, which need not be decoded for those."""

from __future__ import annotations

from collections.abc import Iterator

from tfr_cli.conversion.columns.plan import ColumnChanges
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.native.example.projection import project_examples
from tfr_cli.storage.base import Buffer


class Projection:
    def __init__(self, columns: ColumnChanges) -> None:
        self._others = not columns.fields
        self._names: dict[str, str | None] = {name: name for name in columns.fields}
        self._names |= columns.renames | dict.fromkeys(columns.drops)

    @staticmethod
    def can_do(columns: ColumnChanges) -> bool:
        """An argument that is not UTF-8 is left for the rows to refuse."""
        names = "".join([*columns.input_names(), *columns.renames.values()])
        is_text = names.encode(errors="ignore").decode() == names
        changes_values = columns.needs_types or columns.packs or columns.casts
        return is_text and not (changes_values or columns.patterns)

    def apply(self, batch: FrameBatch) -> Iterator[tuple[FrameBatch, bool]]:
        """Runs of the records, and whether each was done. The rest must go the way of rows."""
        sequence = batch.decoder == "sequence-example"

        def project(frames: Buffer, reject: int) -> tuple[bytes, int, int]:
            return project_examples(frames, reject, sequence, self._names, self._others)

        for frames, run in batch.runs(project):
            if isinstance(frames, bytes):
                yield run.repacked(frames, run.count, run.places), True
            else:
                yield run, False
