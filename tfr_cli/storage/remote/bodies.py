"""A server's answer to a request for a range of bytes."""

import re
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from tfr_cli.storage.remote import retries
from tfr_cli.storage.remote.failures import Failure, broken_connection

BEYOND_END = 416
CONNECTIONS = 1 << 20  # Interleaving holds every input open, and would wait for ever on fewer.
_CHUNK = 1 << 18  # The most that asyncio takes from a socket at once.
_GATHERED = 4 << 20
_LONGEST_HEADER = 1 << 18


class Body(NamedTuple):
    read: Callable[[], bytes]  # The next piece; nothing at the end.
    close: Callable[[], None]
    start: int  # 0 from a server that ignores ranges.
    stop: int | None  # None if only the end of the answer will tell.
    total: int | None  # The size of the whole object.
    version: str
    encoding: str = ""  # A compression that the server may have added on the way.


def session_options() -> dict[str, Any]:
    """For aiohttp, whose own timeout would end any download after five minutes."""
    import aiohttp

    stall = retries.STALL
    return {
        "timeout": aiohttp.ClientTimeout(total=None, connect=stall, sock_read=stall),
        "max_line_size": _LONGEST_HEADER,
        "max_field_size": _LONGEST_HEADER,
        "trust_env": True,
    }


def range_header(start: int, stop: int | None) -> dict[str, str]:
    if start == 0 and stop is None:
        return {}
    return {"Range": f"bytes={start}-{'' if stop is None else stop - 1}"}


def parse_range(header: str) -> tuple[int, int, int | None] | None:
    """The start, stop and total of a Content-Range."""
    match = re.fullmatch(r"bytes (\d+)-(\d+)/(?:(\d+)|\*)", header)
    return match and (int(match[1]), int(match[2]) + 1, int(match[3]) if match[3] else None)


def streamed(
    loop: Any, read: Callable[[int], Any], close: Callable[[], object], is_range: bool
) -> tuple[Callable[[], bytes], Callable[[], None]]:
    """Blocking forms of an answer's methods.

    A visit to the loop's thread is costly. All of a range is on its way, so one visit gathers many
    chunks of it, each as it comes: aiohttp would copy those that it hands over together.
    """
    from fsspec.asyn import sync

    arrived: deque[bytes | Exception] = deque()

    async def gather() -> None:
        wanted = _GATHERED if is_range else 1
        try:
            while wanted > 0:
                arrived.append(chunk := await read(_CHUNK))
                wanted -= len(chunk) or wanted
        except Exception as error:
            arrived.append(error)

    def next_chunk() -> bytes:
        if not arrived:
            sync(loop, gather)
        if isinstance(chunk := arrived.popleft(), Exception):
            raise broken_connection(chunk) from chunk
        return chunk

    return next_chunk, lambda: loop.call_soon_threadsafe(close)


def body_of(loop: Any, response: Any, version: str) -> Body:
    """Of one of aiohttp's responses."""
    headers = response.headers
    read, close = streamed(loop, response.content.read, response.release, response.status == 206)
    if response.status == BEYOND_END:
        total = headers.get("Content-Range", "").rpartition("/")[2]
        return Body(bytes, close, 0, 0, int(total) if total.isdecimal() else 0, "")
    span = 0, response.content_length, response.content_length
    if response.status == 206:
        if not (ranged := parse_range(headers.get("Content-Range", ""))):
            close()
            raise Failure("the server sent a part of it without saying which")
        span = ranged
    encoding = headers.get("Content-Encoding", "").lower().replace("identity", "")
    return Body(read, close, *span, version, encoding)
