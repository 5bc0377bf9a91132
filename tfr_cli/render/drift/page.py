"""The drift report as one page, with each feature's new histogram over its baseline's."""

from __future__ import annotations

from collections.abc import Iterator

from tfr_cli.operations.drift import Drift
from tfr_cli.render.drift import words
from tfr_cli.render.drift.pictures import Picture, pictures
from tfr_cli.render.html_page import page
from tfr_cli.render.html_parts import Markup, bar, chart, note, section, table, tag
from tfr_cli.render.stats.page_features import MOST_FEATURES
from tfr_cli.render.stats.words import name_of, share, type_of
from tfr_cli.render.text import plural
from tfr_cli.stats.drift.aspects import VALUES
from tfr_cli.stats.drift.verdicts import FeatureDrift

_HEADINGS = ("Feature", "Distance", "Missing", "What moved", "Distribution")
_STEADY_VALUES = 4


def drift_page(drift: Drift) -> bytes:
    legend = [
        tag("span", f"{title}: {side.name}, {plural(side.records, 'record')}", class_=f"key {key}")
        for title, key, side in (
            ("baseline", "earlier", drift.baseline),
            ("new", "later", drift.new),
        )
    ]
    shown, more = drift.features[:MOST_FEATURES], len(drift.features) - MOST_FEATURES
    return page(
        "drift",
        words.verdict(drift),
        legend,
        _section("Drifted", [one for one in shown if one.drifted], drift),
        _section("Steady", [one for one in shown if not one.drifted], drift),
        note(f"{plural(more, 'more feature')} can be seen with --json.") if more > 0 else "",
    )


def _section(title: str, features: list[FeatureDrift], drift: Drift) -> str:
    listing = table(_HEADINGS, (_row(feature, drift) for feature in features), "features drift")
    return section(title, tag("div", listing, class_="card")) if features else ""


def _row(feature: FeatureDrift, drift: Drift) -> Iterator[str]:
    kinds = feature.new.kinds or feature.baseline.kinds
    about = (type_of(kinds[0]) if kinds else "no values") + " feature list" * feature.new.is_list
    yield tag("div", tag("code", name_of(feature.new)), tag("small", about))
    yield tag(
        "div",
        tag("span", words.distance(feature), class_="flag" if feature.drifted else None),
        tag("small", f"limit {feature.limit:g}"),
        title=f"At most {feature.distance + feature.error:.4f}" if feature.error else None,
    )
    before = share(feature.baseline.missing, drift.baseline.records)
    after = share(feature.new.missing, drift.new.records)
    yield tag("span", after if before == after else f"{before} → {after}", class_="muted")
    clauses = (tag("div", clause) for clause in words.clauses(feature))
    yield tag("div", clauses, class_=None if feature.drifted else "muted")
    yield tag("div", (_drawing(picture, feature.drifted) for picture in pictures(feature)))


def _drawing(picture: Picture, in_full: bool) -> Markup:
    title = "" if picture.aspect == VALUES else tag("small", picture.aspect)
    shares = list(zip(picture.labels, picture.before, picture.after, strict=True))
    if picture.ends:
        tips = [f"{label}: {words.change(before, after)}" for label, before, after in shares]
        earlier, later = (
            [(height, tip, False) for height, tip in zip(heights, tips, strict=True)]
            for heights in (picture.before, picture.after)
        )
        return tag("div", title, chart(later, *picture.ends, earlier))
    highest = max(*picture.before, *picture.after)
    rows = (
        [tag("code", label), bar(after, highest, before), words.change(before, after)]
        for label, before, after in shares[: None if in_full else _STEADY_VALUES]
    )
    return tag("div", title, table((), rows, "top"))
