"""A page that needs no network and runs no script."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from importlib.resources import files

from tfr_cli import __version__
from tfr_cli.render.html_parts import Markup, tag
from tfr_cli.render.stats.words import ESTIMATE


def page(command: str, title: str, overview: Iterable[str], *sections: str) -> bytes:
    css = files(__package__).joinpath("page.css").read_text("utf-8")
    digest = b64encode(sha256(css.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'sha256-{digest}'; base-uri 'none'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        Markup(f'<meta http-equiv="Content-Security-Policy" content="{policy}">'),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{title} · tfr {command}"),
        tag("style", Markup(css)),
    )
    body = tag(
        "body",
        tag("header", tag("h1", title), tag("p", (tag("span", fact) for fact in overview))),
        sections,
        tag("footer", f"Made by tfr {__version__}. {ESTIMATE} marks an estimate."),
    )
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n".encode()
