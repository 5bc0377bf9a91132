"""Buckets and other servers, through fsspec: finding, listing and asking for bytes."""

from datetime import datetime
from typing import Any

from tfr_cli.storage.base import Entry
from tfr_cli.storage.paths import is_web, scheme_of
from tfr_cli.storage.remote.clients import (
    Body,
    explained,
    filesystem,
    parse_range,
    range_header,
    retried,
    streamed,
)

_PIECE = 1 << 20


def describe(url: str, purpose: str) -> Entry | None:
    with explained(purpose, url):
        try:
            if is_web(url):
                from tfr_cli.storage.remote import web

                return retried(lambda: web.describe(url))
            return _entry(filesystem(url).info(url))
        except FileNotFoundError:
            return None


def list_folder(url: str) -> dict[str, Entry]:
    with explained("list", url):
        try:
            if is_web(url):
                from tfr_cli.storage.remote import web

                return retried(lambda: web.list_folder(url))
            store = filesystem(url)
            listed = store.ls(url, detail=True)
        except FileNotFoundError:
            return {}
    # A listing may hold the folder's own marker, or the file that was mistaken for a folder.
    own = store._strip_protocol(url).strip("/")
    return {
        name.rpartition("/")[2]: _entry(info)
        for info in listed
        if (name := info["name"].strip("/")) != own
    }


def request(url: str, start: int, stop: int | None) -> Body:
    """Ask for the bytes from `start` up to `stop`. The answer may hold fewer, or all."""
    if is_web(url):
        from tfr_cli.storage.remote import web

        return web.request(url, start, stop)
    store = filesystem(url)
    if scheme_of(url) == "s3":
        return _request_s3(store, url, start, stop)
    data = store.cat_file(url, start, min(stop or start + _PIECE, start + 16 * _PIECE))
    entry, pieces = _entry(store.info(url)), iter([data])
    return Body(
        lambda: next(pieces, b""), lambda: None, start, start + len(data), entry.size, entry.version
    )


def _request_s3(store: Any, url: str, start: int, stop: int | None) -> Body:
    """Unlike fsspec's own reads, this streams a long range and tells which version it is of."""
    bucket, key, _ = store.split_path(url)
    answer = store.call_s3(
        "get_object", store.req_kw, Bucket=bucket, Key=key, Range=range_header(start, stop)
    )
    total = answer["ContentLength"]
    start, stop, total = parse_range(answer.get("ContentRange", "")) or (0, total, total)
    read, close = streamed(store.loop, answer["Body"].read, answer["Body"].close, is_range=True)
    return Body(read, close, start, stop, total, _version(answer))


def _entry(info: dict[str, Any]) -> Entry:
    if info["type"] == "directory":
        return Entry("folder")
    changed = info.get("LastModified") or info.get("mtime") or 0.0
    seconds = changed.timestamp() if isinstance(changed, datetime) else float(changed)
    return Entry("file", info["size"], seconds, version=_version(info))


def _version(info: dict[str, Any]) -> str:
    return str(info.get("ETag") or info.get("generation") or info.get("mtime") or "").strip('"')
