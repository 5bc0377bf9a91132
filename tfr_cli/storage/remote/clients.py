"""What every kind of server needs: its fsspec client, retries, and failures explained."""

import re
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from tfr_cli.errors import Place, StorageError, TfrError
from tfr_cli.storage.paths import scheme_of, without_secrets

T = TypeVar("T")

PAUSES = (0.05, 0.2, 0.5, 1.5)  # Seconds before each new try.
_EXTRAS = {"s3": "s3", "gs": "gcs", "http": "http", "https": "http", "hdfs": "hdfs"}
_CHUNK = 1 << 18  # The most that asyncio takes from a socket at once.
_GATHERED = 4 << 20
_CONNECTIONS = 1 << 20


class Body(NamedTuple):
    """A server's answer to a request for a range of bytes."""

    read: Callable[[], bytes]  # The next piece; nothing at the end.
    close: Callable[[], None]
    start: int  # 0 from a server that ignores ranges.
    stop: int | None  # None if only the end of the answer will tell.
    total: int | None  # The size of the whole object.
    version: str
    encoding: str = ""  # A compression that the server may have added on the way.


class Refusal(OSError):
    """A server's answer that asking again will not change."""


def filesystem(url: str, **options: Any) -> Any:
    scheme, host = scheme_of(url), url.split("/")[2]
    try:
        import fsspec

        if scheme not in _EXTRAS and scheme not in fsspec.available_protocols():
            raise StorageError(
                f"the scheme {scheme}:// is unknown",
                f"Use a local path, or one of {', '.join(f'{known}://' for known in _EXTRAS)}.",
                Place(without_secrets(url)),
            )
        if scheme == "s3":  # Interleaving holds every input open, and would wait for ever on ten.
            own = fsspec.config.conf.get("s3", {}).get("config_kwargs", {})
            options["config_kwargs"] = {"max_pool_connections": _CONNECTIONS, **own}
        return fsspec.url_to_fs(f"{scheme}://{host}", use_listings_cache=False, **options)[0]
    except ImportError as error:
        extra = _EXTRAS.get(scheme)
        raise StorageError(
            f"support for {scheme}:// is not installed",
            f"Install the '{extra}' extra: pip install '.[{extra}]' in tfr's source folder, or "
            f"pip install 'tfr-cli[{extra}] @ git+URL' with the URL of its repository."
            if extra
            else "Install fsspec and its package for this scheme.",
            Place(without_secrets(url)),
        ) from error


@contextmanager
def explained(verb: str, url: str) -> Iterator[None]:
    """Turn a client's failure into StorageError. Their exceptions have no common base."""
    try:
        yield
    except TfrError:
        raise
    except Exception as error:
        reason = re.sub(r"\?\S+|(?<=://)[^/\s]*@", "", str(error)).partition("\n")[0]
        hint = "Check the address and the connection, then try again."
        if isinstance(error, FileNotFoundError):
            reason, hint = "no such object or bucket", "Check the URL."
        elif isinstance(error, PermissionError) or "Credentials" in type(error).__name__:
            hint = "Check your credentials and their rights; a signed URL may have expired."
        raise StorageError(
            f"cannot {verb} it: {reason.rstrip('.') or type(error).__name__}",
            hint,
            Place(without_secrets(url)),
        ) from error


def is_final(error: Exception) -> bool:
    return isinstance(error, TfrError | Refusal | FileNotFoundError | PermissionError)


def retried(attempt: Callable[[], T]) -> T:
    for pause in PAUSES:
        try:
            return attempt()
        except Exception as error:
            if is_final(error):
                raise
        time.sleep(pause)
    return attempt()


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
            raise chunk
        return chunk

    return next_chunk, lambda: loop.call_soon_threadsafe(close)


def range_header(start: int, stop: int | None) -> str:
    return f"bytes={start}-{'' if stop is None else stop - 1}"


def parse_range(header: str) -> tuple[int, int, int | None] | None:
    """The start, stop and total of a Content-Range."""
    match = re.fullmatch(r"bytes (\d+)-(\d+)/(?:(\d+)|\*)", header)
    return match and (int(match[1]), int(match[2]) + 1, int(match[3]) if match[3] else None)
