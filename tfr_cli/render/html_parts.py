"""The pieces that pages are made of. Any text that is not `Markup` is escaped."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

from tfr_cli.render.text import safe

Bar = tuple[float, str, bool]  # A height, a tooltip, and whether it gathers outliers.


class Markup(str):
    """Text that is HTML already."""


def tag(name: str, /, *children: str | Iterable[str], **attributes: object) -> Markup:
    """An attribute's name has _ for -, and may end in one, as `class_` does."""
    opening = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(safe(str(value)))}"'
        for key, value in attributes.items()
        if value is not None
    )
    if name in ("img", "meta"):
        return Markup(f"<{name}{opening}>")
    parts = (part for child in children for part in ([child] if isinstance(child, str) else child))
    inner = "".join(part if isinstance(part, Markup) else escape(safe(part)) for part in parts)
    return Markup(f"<{name}{opening}>{inner}</{name}>")


def section(title: str, *children: str | Iterable[str]) -> Markup:
    return tag("section", tag("h2", title), *children)


def table(headings: Sequence[str], rows: Iterable[Iterable[str]], class_: str) -> Markup:
    head = tag("thead", tag("tr", (tag("th", heading) for heading in headings))) if headings else ""
    body = tag("tbody", (tag("tr", (tag("td", cell) for cell in row)) for row in rows))
    return tag("table", head, body, class_=class_)


def note(text: str) -> Markup:
    return tag("p", text, class_="note")


def bar(part: float, whole: float, earlier: float | None = None) -> Markup:
    """`earlier` is a part to draw behind it."""

    def rect(amount: float, class_: str | None) -> Markup:
        length = max(100 * amount / whole, 0.5) if amount else 0
        return tag("rect", width=f"{length:.1f}%", height="100%", class_=class_)

    if earlier is None:
        return tag("svg", rect(part, None), class_="bar")
    return tag("svg", rect(earlier, "earlier"), rect(part, "later"), class_="bar")


def chart(bars: Sequence[Bar], left: str, right: str, earlier: Sequence[Bar] = ()) -> Markup:
    """`earlier` bars are drawn behind the others, to the same scale."""
    highest, step = max(count for count, _, _ in (*bars, *earlier)), 100 / len(bars)

    def rect(at: int, count: float, tooltip: str, class_: str | None) -> Markup:
        height = max(100 * count / highest, 3) if count else 0
        return tag(
            "rect",
            tag("title", tooltip),
            x=f"{(at + 0.06) * step:.2f}%",
            y=f"{100 - height:.1f}%",
            width=f"{0.88 * step:.2f}%",
            height=f"{height:.1f}%",
            class_=class_,
        )

    drawn = [rect(at, count, tooltip, "earlier") for at, (count, tooltip, _) in enumerate(earlier)]
    for at, (count, tooltip, is_tail) in enumerate(bars):
        drawn.append(rect(at, count, tooltip, "later" if earlier else "tail" if is_tail else None))
    axis = tag("div", tag("span", left), tag("span", right), class_="axis")
    return tag(
        "div", tag("svg", drawn, role="img", aria_label=f"{left} to {right}"), axis, class_="chart"
    )
