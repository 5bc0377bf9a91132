"""Web servers, which may lack ranges, lengths and listings, and may compress on the way."""

from email.utils import mktime_tz, parsedate_tz
from typing import Any
from urllib.parse import quote, unquote, urljoin

import aiohttp
from fsspec.asyn import sync
from fsspec.implementations.http import HTTPFileSystem

from tfr_cli.storage.base import Entry
from tfr_cli.storage.paths import is_web, join
from tfr_cli.storage.remote import bodies, failures
from tfr_cli.storage.remote.bodies import Body
from tfr_cli.storage.remote.clients import Client
from tfr_cli.storage.remote.failures import Denied, Failure
from tfr_cli.storage.remote.retries import retried

_SAFE_IN_NAME = "!$&'()+,;=@"
_SAFE_IN_URL = _SAFE_IN_NAME + "%/:?#*[]"
_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 10


class Web(Client):
    def __init__(self) -> None:
        self.store = HTTPFileSystem(
            encoded=True, get_client=_session, use_listings_cache=False, skip_instance_cache=True
        )

    def describe(self, url: str) -> Entry:
        """Ask for one byte, since a signed URL is not valid for HEAD."""
        response = retried(url, lambda: sync(self.store.loop, self._get, url, 0, 1))
        self.store.loop.call_soon_threadsafe(response.release)
        if response.url.path.endswith("/") and response.content_type == "text/html":
            return Entry("folder")
        body = self._body(response)
        has_ranges = response.status != 200 and not body.encoding
        changed = parsedate_tz(response.headers.get("Last-Modified", ""))
        size = body.total if has_ranges or body.total == 0 else None
        return Entry("file", size, mktime_tz(changed) if changed else 0.0, version=body.version)

    def list_folder(self, url: str) -> dict[str, Entry]:
        """The links of an index page that lead just below it. A page gives no sizes."""
        folder = quote(join(url, ""), _SAFE_IN_URL)
        entries = {}
        for link in retried(url, lambda: self._links(folder)):
            name, slash, deeper = link.removeprefix(folder).removeprefix("./").partition("/")
            if name not in ("", ".", "..") and not deeper and not set(name) & set("?#:"):
                entries[quote(unquote(name), _SAFE_IN_NAME)] = Entry("folder" if slash else "file")
        return entries

    def request(self, url: str, start: int, stop: int | None) -> Body:
        return self._body(sync(self.store.loop, self._get, url, start, stop))

    def _links(self, folder: str) -> list[str]:
        with failures.aiohttp_failures():
            return list(self.store.ls(folder, detail=False))

    async def _get(self, url: str, start: int, stop: int | None) -> Any:
        """aiohttp would re-encode the escapes of a redirect, which spoils a signature."""
        session, headers = await self.store.set_session(), bodies.range_header(start, stop)
        for _ in range(_MOST_REDIRECTS + 1):
            with failures.aiohttp_failures():
                response = await session.get(
                    self.store.encode_url(quote(url, _SAFE_IN_URL, errors="surrogateescape")),
                    headers=headers,
                    auto_decompress=False,
                    allow_redirects=False,
                )
            if response.status in (200, 206, bodies.BEYOND_END):
                return response
            response.release()
            if response.status not in _REDIRECTS or "Location" not in response.headers:
                raise Failure(failures.answered(response.status, response.reason or ""))
            url = _redirected(url, response.headers["Location"])
        raise Failure(f"the server redirects more than {_MOST_REDIRECTS} times", "Check the URL.")

    def _body(self, response: Any) -> Body:
        version = response.headers.get("ETag") or response.headers.get("Last-Modified", "")
        return bodies.body_of(self.store.loop, response, version.removeprefix("W/").strip('"'))


def _redirected(url: str, location: str) -> str:
    """A password goes along to the same server, and to no other."""
    target = urljoin(url, location)
    if not is_web(target):
        raise Failure("the server redirects to what is no web address", "Check the URL.")
    scheme, _, authority = url.split("/")[:3]
    server = f"{scheme}//{authority.rpartition('@')[2]}/"
    if target.startswith(server):
        return f"{scheme}//{authority}/{target.removeprefix(server)}"
    return target


async def _session(**_: Any) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=bodies.CONNECTIONS),
        headers={"Accept-Encoding": "identity"},
        raise_for_status=_check,
        **bodies.session_options(),
    )


async def _check(response: aiohttp.ClientResponse) -> None:
    status, reason = response.status, response.reason or ""
    if status < 400 or status == bodies.BEYOND_END:
        return
    response.close()
    failures.raise_if_transient(status, reason, response.headers.get("Retry-After", ""))
    said = failures.answered(status, reason)
    if status in (404, 410):
        raise FileNotFoundError(said)
    if status in (401, 403):
        hint = "Check the password, in the URL or in ~/.netrc; a signed URL may have expired."
        raise Denied(said, hint)
    raise Failure(said, "Check the URL.")
