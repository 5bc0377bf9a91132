"""The compressed side of a decompressing stream, and the words for damage found there."""

from collections.abc import Iterator

from tfr_cli.errors import DataError
from tfr_cli.limits import Limits
from tfr_cli.storage.base import Buffer, Stream, rewind

Pieces = Iterator[Buffer]

STEP = 1 << 18
_PIPE_STEP = 1 << 16
# What is kept of a pipe, to decode it again up to any damage. Further in, damage to bzip2 or xz
# can also cost the mebibyte before it.
_PIPE_HISTORY = 1 << 24
_COPY_AGAIN = "Copy or write the file again; `tfr repair` keeps the records before the damage."


class Stored:
    """Compressed bytes, which can be taken in any steps and, as a rule, taken again."""

    def __init__(self, stream: Stream, compression: str, limits: Limits) -> None:
        self.stream, self.compression, self.limits = stream, compression, limits
        self.rereadable = rewind(stream, 0)
        self.offset = 0
        self.portability: dict[str, str] = {}  # One reason for each topic.
        self.misread: dict[str, str] = {}  # The same, where TensorFlow loses records in silence.
        self._held = memoryview(b"")  # Read from the stream, but not yet taken.
        self._last = memoryview(b"")  # What was held before the last take.
        self._history: bytearray | None = None

    def peek(self, size: int) -> bytes:
        """The next `size` bytes, or all that is left."""
        while len(self._held) < size and (more := self._read()):
            self._held = memoryview(b"".join((self._held, more))) if self._held else more
        return bytes(self._held[:size])

    def take(self, most: int) -> memoryview:
        """Up to `most` bytes, waiting only for the first. None at all is the end."""
        self._last = self._held or self._read()
        taken, self._held = self._last[:most], self._last[most:]
        self.offset += len(taken)
        if self._history is not None:
            self._history += taken
            if len(self._history) > _PIPE_HISTORY:
                self._history = None
        return taken

    def take_exactly(self, size: int) -> bytes:
        """`size` bytes, or all that is left."""
        pieces = []
        while size and (piece := self.take(size)):
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)

    def give_back(self, count: int) -> None:
        """Undo the end of the last take."""
        self._held = self._last[len(self._last) - len(self._held) - count :]
        self.offset -= count

    def remember(self) -> None:
        """Let even a pipe return to this offset, for as long as that is cheap."""
        self._history = None if self.rereadable else bytearray()

    def return_to(self, offset: int) -> bool:
        if self._history is not None:
            self._held = memoryview(self._history + self._held)
            self._history = None
        elif rewind(self.stream, self.offset + len(self._held) - offset):
            self._held = memoryview(b"")
        else:
            return False
        self.offset = offset
        return True

    def _read(self) -> memoryview:
        piece = memoryview(bytearray(STEP if self.rereadable else _PIPE_STEP))
        filled = count = self.stream.readinto(piece)
        # A file never keeps us waiting, and even steps give the same result on every run.
        while self.rereadable and count and filled < STEP:
            count = self.stream.readinto(piece[filled:])
            filled += count
        return piece[:filled]

    def truncated(self) -> DataError:
        return DataError(
            f"the {self.compression} stream stops short of its end, at compressed offset "
            f"{self.offset + len(self._held)}",
            "The file was cut short, or its writer was never closed. " + _COPY_AGAIN,
            code="truncated",
        )

    def damaged(self, cause: str, offset: int) -> DataError:
        return DataError(
            f"the {self.compression} data is damaged at or before compressed offset {offset} "
            f"({cause})",
            _COPY_AGAIN,
            code="compression",
        )

    def foreign(self) -> DataError:
        """The error for bytes that do not begin a stream, where one must begin."""
        if not self.offset:
            return DataError(
                f"it is not {self.compression}: there is no such header at compressed offset 0",
                "Leave out --input-compression, and tfr will recognise it from the content.",
                code="compression",
            )
        return self.trailing(self.offset, zeros=not any(self.peek(64)))

    def trailing(self, offset: int, zeros: bool) -> DataError:
        return DataError(
            f"{'zeros' if zeros else 'stray bytes'} follow the end of the {self.compression} "
            f"stream, at compressed offset {offset}",
            "Something padded, overwrote or appended to the file. " + _COPY_AGAIN,
            code="compression",
        )
