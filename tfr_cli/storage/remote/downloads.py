"""Reading a URL as a stream that survives dropped connections and notices changes."""

import io
import threading
import time
import zlib
from contextlib import closing, suppress
from typing import Any

from tfr_cli.errors import DataError, LimitError, Place, StorageError
from tfr_cli.limits import Limits
from tfr_cli.storage.base import Input, Stream
from tfr_cli.storage.compression.decompress import decompress
from tfr_cli.storage.compression.kinds import GZIP_MAGIC, split_suffix
from tfr_cli.storage.peekable import Peekable
from tfr_cli.storage.remote import servers
from tfr_cli.storage.remote.bodies import Body
from tfr_cli.storage.remote.failures import Failure, Transient, explained
from tfr_cli.storage.remote.retries import Tries

_FIRST_RANGE = 1 << 18  # Small, so that a look at the first records fetches little.
_LONGEST_RANGE = 1 << 30
_ENCODINGS = {"gzip": "gzip", "x-gzip": "gzip", "deflate": "zlib", "zstd": "zstd"}


def open_download(input: Input, start: int, stop: int | None) -> Stream:
    download = Download(input, start, None if stop is None else stop - start)
    if input.size is not None:
        return download
    stream = Peekable(download)
    stream.peek(1)  # Only the answer tells whether the server has compressed it.
    if not download.encoding:
        return stream
    compression = _ENCODINGS.get(download.encoding)
    if compression is None:
        stream.close()
        raise StorageError(
            f"the server insists on the Content-Encoding '{download.encoding}'",
            "Download it with `curl --compressed`, and read that copy.",
            Place(input.path),
        )
    # Some servers call a stored .gz file's own compression an encoding.
    if split_suffix(input.path)[1] == compression and not _is_gzipped_twice(stream.peek(1024)):
        return stream
    return _Decoded(decompress(stream, compression, Limits()), input.path)


def _is_gzipped_twice(head: bytes) -> bool:
    with suppress(zlib.error):
        return zlib.decompressobj(31).decompress(head, 3) == GZIP_MAGIC
    return False


class _Decoded:
    """A fault in the server's own compression says nothing about the data."""

    def __init__(self, stream: Stream, path: str) -> None:
        self._stream, self._path = stream, path

    def readinto(self, target: memoryview, /) -> int:
        try:
            return self._stream.readinto(target)
        except LimitError:
            raise
        except DataError as error:
            message = f"the transfer is broken: {error.problem.message}"
            raise StorageError(message, "Try again.", Place(self._path)) from error

    def close(self) -> None:
        self._stream.close()


class Download:
    """Asks for ever longer ranges, or for the whole where the server has no ranges."""

    def __init__(self, input: Input, start: int, first_range: int | None = None) -> None:
        self._input, self._url = input, input.url or input.path
        self._size, self._version = input.size, input.version
        self.encoding = ""
        self._range = first_range or _FIRST_RANGE
        self._position = start  # Of the next byte that is wanted from the server.
        self._body: Body | None = None
        self._body_position = 0
        self._tries = Tries(self._url)
        self._failure: StorageError | None = None
        self._latest = memoryview(b"")  # The bytes that came last, which end at `_position`.
        self._piece = self._latest  # What is still unread of them.
        self._beginning: threading.Thread | None = None
        self._is_closed = False

    def begin(self) -> None:
        """Send the first request from a thread, which a stalled server cannot make us wait for."""

        def fetch() -> None:
            self._fetch()
            if self._is_closed:
                self._hang_up()

        self._beginning = threading.Thread(target=fetch, daemon=True)
        self._beginning.start()

    def readinto(self, target: memoryview, /) -> int:
        while self._beginning and self._beginning.is_alive():
            self._beginning.join(1)  # On Windows, a wait without a timeout sees no signal.
        filled = 0
        while filled < len(target):
            if not self._piece:
                # The rest of a range is on its way, and small reads cost the reader more.
                if filled and not (self._body and self._input.size):
                    break
                self._fetch()
                if self._failure and not filled:  # What has come is handed over first.
                    raise self._failure
                if not self._piece:
                    break
            count = min(len(target) - filled, len(self._piece))
            target[filled : filled + count] = self._piece[:count]
            self._piece, filled = self._piece[count:], filled + count
        return filled

    def rewind(self, count: int) -> bool:
        if self._input.size is None:
            return False
        back = count + len(self._piece)
        if back <= len(self._latest):
            self._piece = self._latest[len(self._latest) - back :]
        else:
            self._position -= back
            self._piece = self._latest = memoryview(b"")
            self._failure = None
            self._hang_up()
        return True

    def close(self) -> None:
        self._is_closed = True
        self._hang_up()

    def _hang_up(self) -> None:
        body, self._body = self._body, None
        if body:
            body.close()

    def _fetch(self) -> None:
        try:
            if not self._failure:
                with explained("read", self._url):
                    self._piece = self._next_piece()
                    self._latest = self._piece or self._latest
        except StorageError as error:
            self._failure = error

    def _next_piece(self) -> memoryview:
        while self._size is None or self._position < self._size:
            self._tries.begin()
            try:
                piece = self._receive()
            except Exception as error:
                self._hang_up()
                if self._is_closed:
                    raise
                if self._position and self._size is None and not self._version:
                    raise  # Nothing would show that a second answer is the same as the first.
                time.sleep(self._tries.pause_after(error))
            else:
                self._tries.succeeded()
                return piece
        return memoryview(b"")

    def _receive(self) -> memoryview:
        while self._size is None or self._position < self._size:
            body = self._body or self._request()
            data = body.read()
            if not data and self._position != body.total:
                if body.stop is not None or self._body_position < self._position:
                    raise Transient(f"the connection ended at byte {self._position:,}")
                if self._size is not None:
                    raise Transient(f"only {self._position:,} of {self._size:,} bytes came")
                self._size = self._position
            piece = memoryview(data)[self._position - self._body_position :]
            self._body_position += len(data)
            if self._body_position == body.stop:
                self._hang_up()
                if body.stop < self._position:
                    raise Transient("the server sent another range than was asked for")
            if piece:
                self._position += len(piece)
                return piece
        return memoryview(b"")

    def _request(self) -> Body:
        size = self._input.size
        stop = None if size is None else min(size, self._position + self._range)
        self._body = body = servers.client(self._url).request(self._url, self._position, stop)
        self._range = min(16 * self._range, _LONGEST_RANGE)
        self._body_position = body.start
        resized = None not in (self._size, body.total) and self._size != body.total
        if resized or (self._version and body.version and self._version != body.version):
            raise StorageError(
                "it changed on the server while being read",
                "Wait until nothing is writing to it, then try again.",
                Place(self._input.path),
            )
        if body.start > self._position or (body.encoding and size is not None):
            raise Failure("the server sent other bytes than were asked for")
        if self._size is None:
            self._size = body.total
        self._version, self.encoding = self._version or body.version, body.encoding
        return body


class SeekableDownload(io.RawIOBase):
    """Each read is a request for just those bytes."""

    def __init__(self, input: Input) -> None:
        self._input, self._position = input, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0, /) -> int:
        self._position = offset + (0, self._position, self._input.size or 0)[whence]
        return self._position

    def readinto(self, target: Any, /) -> int:
        view, filled = memoryview(target).cast("B"), 0
        with closing(Download(self._input, self._position, len(view))) as download:
            while filled < len(view) and (count := download.readinto(view[filled:])):
                filled += count
        self._position += filled
        return filled
