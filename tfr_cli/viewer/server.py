"""The web server: its routes, and the guard that every request passes first."""

from __future__ import annotations

import gc
import hmac
import json
import secrets
import socket
import sys
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from typing import Any
from urllib.parse import quote

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tfr_cli.errors import StorageError, TfrError, UsageError
from tfr_cli.viewer.attention import NotYet, patiently
from tfr_cli.viewer.choice import Choice
from tfr_cli.viewer.faults import error_as_json
from tfr_cli.viewer.session import Session
from tfr_cli.viewer.values import Path

LOOPBACK = "127.0.0.1"
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' blob:; media-src 'self' blob:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # Records stay off the browser's disk.
}
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_VALUE_SECONDS = 10
_LONGEST_REQUEST = 1 << 20  # A filter travels in the address.


class Server:
    """Listens from the moment that it is made, so its address can be opened before it runs."""

    def __init__(self, port: int) -> None:
        try:
            self._socket = socket.create_server((LOOPBACK, port))
        except OSError as error:
            cause = str(error.strerror).partition(" (")[0].lower()
            hint = "Give another --port, or leave it out for a free one."
            raise StorageError(f"cannot listen on port {port}: {cause}", hint) from None
        # asyncio leaves this off for a socket that it is given, and small answers would wait.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._port, self._token = self._socket.getsockname()[1], secrets.token_urlsafe(24)
        self._ticket = secrets.token_urlsafe(24)
        self.url = f"http://{LOOPBACK}:{self._port}/?token={self._token}"
        # Other users can read a browser's command line, so it is given an address that works once.
        self.url_to_open = f"http://{LOOPBACK}:{self._port}/?ticket={self._ticket}"

    def run(self, session: Session) -> None:
        """Until Ctrl-C, which is raised again."""
        guard = Middleware(_Guard, token=self._token, ticket=self._ticket, port=self._port)
        config = uvicorn.Config(
            Starlette(routes=_routes(session), middleware=[guard]),
            http="h11",
            ws="none",
            loop="asyncio",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=1,
            h11_max_incomplete_event_size=_LONGEST_REQUEST,
        )
        # A request then waits less for its turn beside a pass that runs in Python.
        sys.setswitchinterval(0.001)
        # Short jobs put off collecting cycles. Here each request leaves one, with its answer.
        gc.set_threshold(1000)
        uvicorn.Server(config).run([self._socket])

    def close(self) -> None:
        self._socket.close()


class _Guard:
    """Lets in only requests for this server by its own name, that have the token or its cookie.

    The first request with the ticket is sent on to the address with the token.
    """

    def __init__(self, app: ASGIApp, token: str, ticket: str, port: int) -> None:
        self._app, self._token, self._port = app, token, port
        self._unused_ticket = ticket
        self._hosts = {f"{name}:{port}" for name in (LOOPBACK, "localhost")}
        if port == 80:
            self._hosts |= {LOOPBACK, "localhost"}
        # A browser gives a cookie to every port of its host, so two viewers need two names.
        self._cookie_name = f"tfr-view-{port}"
        self._cookie = hmac.new(token.encode(), b"cookie", "sha256").hexdigest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        has_token = _is_same(request.query_params.get("token"), self._token)
        ticket = request.query_params.get("ticket")
        has_ticket = bool(ticket) and _is_same(ticket, self._unused_ticket)
        refusal = self._refusal(request, has_token or has_ticket)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if has_token and not refusal:
                    cookie = f"{self._cookie_name}={self._cookie}"
                    headers.append("Set-Cookie", f"{cookie}; HttpOnly; SameSite=Strict; Path=/")
            await send(message)

        answer = self._app
        if refusal:
            answer = PlainTextResponse(refusal, 403)
        elif has_ticket:
            self._unused_ticket = ""
            answer = RedirectResponse(f"/?token={self._token}", 303)
        await answer(scope, receive, send_with_headers)

    def _refusal(self, request: Request, has_token: bool) -> str:
        if request.headers.get("host", "").lower() not in self._hosts:
            return (
                f"This viewer answers only at {LOOPBACK}:{self._port}. Over ssh, forward the same "
                f"port: ssh -L {self._port}:{LOOPBACK}:{self._port}.\n"
            )
        # A page on another port of this machine is of the same site, and so sends the cookie too.
        is_own = request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        has_cookie = _is_same(request.cookies.get(self._cookie_name), self._cookie)
        if has_token or (has_cookie and is_own):
            return ""
        return "Open the whole address that `tfr view` printed, with its token.\n"


def _is_same(given: str | None, secret: str) -> bool:
    return hmac.compare_digest((given or "").encode(errors="replace"), secret.encode())


def _routes(session: Session) -> list[Route]:
    def value(query: _Query) -> Response:
        # An <img> cannot ask again.
        asked = partial(session.download, query.choice, query.number("row"), query.path)
        data, media_type, name = patiently(asked, _VALUE_SECONDS)
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, errors='replace')}",
            "Content-Security-Policy": "default-src 'none'; sandbox",
        }
        return Response(data, headers=headers, media_type=media_type)

    answers: dict[str, Callable[[_Query], Any]] = {
        "about": lambda _: session.about(),
        "progress": lambda q: session.progress(q.choice, q.number("tallied")),
        "rows": lambda q: session.rows(q.choice, q.number("start"), q.number("count"), q.columns),
        "find": lambda q: session.find(q.choice, q.number("position")),
        "record": lambda q: session.record(q.choice, q.number("row")),
        "node": lambda q: session.node(q.choice, q.number("row"), q.path, q.number("start")),
        "check": lambda q: session.names_in(q.text("where")),
        "value": value,
    }
    routes = [Route(f"/api/{name}", _endpoint(session, one)) for name, one in answers.items()]
    own_files = {f"/{file.name}": file for file in files(__package__).joinpath("static").iterdir()}
    own_files["/"] = own_files.pop("/index.html")
    own_files["/page.css"] = files("tfr_cli.render").joinpath("page.css")
    for path, file in own_files.items():
        if media_type := _MEDIA_TYPES.get(file.name[file.name.rfind(".") :]):
            routes.append(Route(path, _constant(file.read_bytes(), media_type)))
    return routes


def _constant(data: bytes, media_type: str) -> Callable[[Request], Any]:
    async def endpoint(request: Request) -> Response:
        return Response(data, media_type=media_type)

    return endpoint


def _endpoint(session: Session, answer: Callable[[_Query], Any]) -> Callable[[Request], Response]:
    """It runs on a thread. 202 says to ask again, and 400 has an error to show."""

    def endpoint(request: Request) -> Response:
        try:
            found, status = answer(_Query(session, request)), 200
        except NotYet:
            found, status = {}, 202
        except TfrError as error:
            found, status = error_as_json(error), 400
        if isinstance(found, Response):
            return found
        return Response(json.dumps(found, separators=(",", ":")), status, None, "application/json")

    return endpoint


class _Query:
    """The parameters of a request, checked."""

    def __init__(self, session: Session, request: Request) -> None:
        self._session, self._parameters = session, request.query_params

    def text(self, name: str) -> str:
        return self._parameters.get(name, "")

    def number(self, name: str) -> int:
        text = self.text(name) or "0"
        if not (text.isascii() and text.isdigit() and len(text) < 19):
            raise UsageError(f"'{text[:40]}' is no whole number", "Give one from 0 upwards.")
        return int(text)

    @property
    def choice(self) -> Choice:
        return self._session.choice(
            self.text("split"), self.text("where"), bool(self.text("broken"))
        )

    @property
    def columns(self) -> list[str]:
        return self._parameters.getlist("column")

    @property
    def path(self) -> Path:
        try:
            steps = json.loads(self.text("path") or "[]")
        except (ValueError, RecursionError):
            steps = None
        if not isinstance(steps, list):
            raise UsageError("the path to a value must be a JSON list", "Load the page again.")
        return tuple(steps)
