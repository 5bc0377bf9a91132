"""Writes JSONL. It stands apart from the reader, which printing a record need not load."""

from collections.abc import Iterator

from tfr_cli.formats.base import Writer
from tfr_cli.formats.batch import Batch, Item
from tfr_cli.formats.terminal import escaped_lines


class JsonlWriter(Writer):
    def encode(self, batch: Batch) -> Iterator[Item]:
        lines = batch.json_lines(self.options.style)
        return escaped_lines(lines) if self.options.on_terminal else lines


WRITER = JsonlWriter
