"""HDFS, and any other scheme that fsspec has, by the calls that they all share."""

from datetime import datetime
from typing import Any

import fsspec
from fsspec.implementations.arrow import ArrowFSWrapper

from tfr_cli.storage.base import Entry
from tfr_cli.storage.remote.bodies import Body
from tfr_cli.storage.remote.clients import Client
from tfr_cli.storage.remote.failures import Failure, broken_connection

_LONGEST_RANGE = 1 << 24


class Other(Client):
    def __init__(self, server: str) -> None:
        self.store = fsspec.url_to_fs(server, use_listings_cache=False)[0]

    def describe(self, url: str) -> Entry:
        return _entry(self.store.info(self._path(url)))

    def list_folder(self, url: str) -> dict[str, Entry]:
        # A listing may hold the folder's own marker, or the file that was mistaken for a folder.
        own = self.store._strip_protocol(self._path(url)).strip("/")
        return {
            name.rpartition("/")[2]: _entry(info)
            for info in self.store.ls(self._path(url), detail=True)
            if (name := info["name"].strip("/")) != own
        }

    def request(self, url: str, start: int, stop: int | None) -> Body:
        size = _LONGEST_RANGE if stop is None else min(stop - start, _LONGEST_RANGE)
        try:
            data = self._read(self._path(url), start, size)
        except (ConnectionError, TimeoutError) as error:
            raise broken_connection(error) from error
        if len(data) > size:
            raise Failure("fsspec sent other bytes than were asked for", "Read a local copy.")
        entry, pieces = self.describe(url), iter([data])
        end = start + len(data)
        span = start, end, end if entry.size is None and len(data) < size else entry.size
        return Body(lambda: next(pieces, b""), lambda: None, *span, entry.version)

    def _read(self, path: str, start: int, size: int) -> bytes:
        if not isinstance(self.store, ArrowFSWrapper):
            return bytes(self.store.cat_file(path, start=start, end=start + size))
        # Its cat_file ignores the range in some versions of fsspec, and fails on it in others.
        with self.store.open(path, "rb", seekable=True) as file:
            file.seek(start)
            return bytes(file.read(size))

    def _path(self, url: str) -> str:
        """fsspec would cut an HDFS name at its `#` or `?`, unless it gets the bare path."""
        if isinstance(self.store, ArrowFSWrapper):
            return "/" + url.partition("://")[2].partition("/")[2]
        return url


def _entry(info: dict[str, Any]) -> Entry:
    if info["type"] == "directory":
        return Entry("folder")
    changed = info.get("mtime") or info.get("LastModified") or info.get("last_modified")
    if isinstance(changed, datetime):
        changed = changed.timestamp()
    seconds = changed if isinstance(changed, int | float) else 0.0
    version = info.get("ETag") or info.get("etag") or changed or ""
    return Entry("file", info["size"], seconds, version=str(version).strip('"'))
