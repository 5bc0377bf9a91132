"""A file of no bytes, in a format whose files begin with a header."""

from collections.abc import Iterator

from tfr_cli.formats.base import Contents, Reader, Span
from tfr_cli.formats.batch import Item


class EmptyReader(Reader):
    """A writer that had nothing to write leaves such a file. It declares no schema."""

    def batches(self, span: Span) -> Iterator[Item]:
        return iter(())

    def contents(self) -> Contents:
        return Contents()
