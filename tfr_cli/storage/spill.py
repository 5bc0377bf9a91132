"""Room on disk for what does not fit in memory."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Self

from tfr_cli.errors import StorageError
from tfr_cli.storage.base import Buffer


class Spill:
    """One file with no name, so that nothing is left behind however the process ends."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            with suppress(OSError):  # What was still to be written is not wanted any more.
                self._file.close()

    def put(self, data: Buffer) -> tuple[int, int]:
        """The ticket that gets `data` back."""
        with self._at(self._size) as file:
            file.write(data)
        self._size += len(data)
        return self._size - len(data), len(data)

    def get(self, ticket: tuple[int, int]) -> bytes:
        with self._at(ticket[0]) as file:
            return file.read(ticket[1])

    def pieces(self, size: int, ticket: tuple[int, int] | None = None) -> Iterator[bytes]:
        """What the ticket is for, or else all that was put, `size` bytes at a time."""
        start, length = ticket or (0, self._size)
        return (self.get((start + at, min(size, length - at))) for at in range(0, length, size))

    @contextmanager
    def _at(self, offset: int) -> Iterator[IO[bytes]]:
        import tempfile

        try:
            self._file = self._file or tempfile.TemporaryFile(prefix="tfr-")  # noqa: SIM115
            self._file.seek(offset)
            yield self._file
        except OSError as error:
            raise StorageError(
                f"cannot spill to the temporary folder: {str(error.strerror).lower()}",
                "Set TMPDIR to a folder with room for the whole input, or raise --memory.",
            ) from error
