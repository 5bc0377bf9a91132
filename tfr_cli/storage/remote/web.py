"""Web servers, which may lack ranges, lengths and listings, and may compress on the way."""

from email.utils import mktime_tz, parsedate_tz
from typing import Any
from urllib.parse import quote, unquote

from tfr_cli.storage.base import Entry
from tfr_cli.storage.paths import join
from tfr_cli.storage.remote import clients
from tfr_cli.storage.remote.clients import Body, Refusal

_SAFE_IN_NAME = "!$&'()+,;=@"
_SAFE_IN_URL = _SAFE_IN_NAME + "%/:?#*[]"
_BEYOND_END = 416


def describe(url: str) -> Entry:
    """Ask for one byte, since a signed URL is not valid for HEAD."""
    loop, response = _get(url, 0, 1)
    loop.call_soon_threadsafe(response.release)
    if response.url.path.endswith("/") and response.content_type == "text/html":
        return Entry("folder")
    body = _body(loop, response)
    has_ranges = response.status != 200 and not body.encoding
    changed = parsedate_tz(response.headers.get("Last-Modified", ""))
    size = body.total if has_ranges or body.total == 0 else None
    return Entry("file", size, mktime_tz(changed) if changed else 0.0, version=body.version)


def list_folder(url: str) -> dict[str, Entry]:
    """The links of an index page that lead just below it. A page gives no sizes."""
    folder = quote(join(url, ""), _SAFE_IN_URL)
    entries = {}
    for link in _filesystem(url).ls(folder, detail=False):
        name, slash, deeper = link.removeprefix(folder).removeprefix("./").partition("/")
        if name not in ("", ".", "..") and not deeper and not set(name) & set("?#:"):
            entries[quote(unquote(name), _SAFE_IN_NAME)] = Entry("folder" if slash else "file")
    return entries


def request(url: str, start: int, stop: int | None) -> Body:
    return _body(*_get(url, start, stop))


def _filesystem(url: str) -> Any:
    return clients.filesystem(url.partition("://")[0] + "://", encoded=True, get_client=_client)


async def _client(**_: Any) -> Any:
    import aiohttp

    # aiohttp's own timeout would end any download after five minutes.
    timeout = aiohttp.ClientTimeout(total=None, sock_connect=20, sock_read=60)
    headers = {"Accept-Encoding": "identity"}
    connector = aiohttp.TCPConnector(limit=0)  # Interleaving holds every input open.
    return aiohttp.ClientSession(
        connector=connector, timeout=timeout, headers=headers, trust_env=True
    )


def _get(url: str, start: int, stop: int | None) -> tuple[Any, Any]:
    store = _filesystem(url)
    from fsspec.asyn import sync

    async def get() -> Any:
        session = await store.set_session()
        # Re-encoding the URL's escapes would spoil a signature.
        address = store.encode_url(quote(url, _SAFE_IN_URL, errors="surrogateescape"))
        whole = start == 0 and stop is None
        headers = {} if whole else {"Range": clients.range_header(start, stop)}
        return await session.get(address, headers=headers, auto_decompress=False)

    try:
        response = sync(store.loop, get)
    except ValueError as error:
        raise Refusal("the address or the server's certificate is not valid") from error
    if response.status not in (200, 206, _BEYOND_END):
        store.loop.call_soon_threadsafe(response.close)
        raise _error_kind(response.status)(
            f"the server answered {response.status} {response.reason}"
        )
    return store.loop, response


def _error_kind(status: int) -> type[OSError]:
    if status in (404, 410):
        return FileNotFoundError
    if status in (401, 403):
        return PermissionError
    return OSError if status >= 500 or status in (408, 429) else Refusal


def _body(loop: Any, response: Any) -> Body:
    headers = response.headers
    read, close = clients.streamed(
        loop, response.content.read, response.release, response.status == 206
    )
    if response.status == _BEYOND_END:
        total = headers.get("Content-Range", "").rpartition("/")[2]
        return Body(bytes, close, 0, 0, int(total) if total.isdecimal() else 0, "")
    span = 0, response.content_length, response.content_length
    if response.status == 206:
        if not (ranged := clients.parse_range(headers.get("Content-Range", ""))):
            close()
            raise Refusal("the server sent a part of it without saying which")
        span = ranged
    encoding = headers.get("Content-Encoding", "").lower().replace("identity", "")
    version = headers.get("ETag") or headers.get("Last-Modified", "")
    return Body(read, close, *span, version.removeprefix("W/").strip('"'), encoding)
