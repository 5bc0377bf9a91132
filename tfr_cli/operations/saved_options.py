"""The options that statistics were saved with, and whether `drift` treats both sides alike.

Saved statistics have no records left to choose or change. So an option of that kind must have been
given when they were saved, and must be given again for a side that has records.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from tfr_cli.errors import Place, Problem
from tfr_cli.options.settings import Settings
from tfr_cli.options.table import OPTIONS
from tfr_cli.redaction import redacted

SavedOptions = Mapping[str, Any]  # By keyword.

_FLAGS = {option.keyword: option.flag for option in OPTIONS}
_RANDOM = ("sample", "shuffle")  # These leave every distribution as it is.
_BY_POSITION = ("skip", "limit", "tail")
_BY_NAME = ("fields", "drop", "rename")  # These can still be applied to statistics.
_TOKEN = r""""[^"]*"|'[^']*'|`[^`]*`|\w+|\S"""


def options_to_save(settings: Settings) -> dict[str, Any]:
    """Those that choose or change records."""
    values = {one.keyword: getattr(settings, one.keyword) for one in settings.given() if one.step}
    return {
        keyword: list(map(redacted, value)) if isinstance(value, tuple | list) else value
        for keyword, value in values.items()
    }


def spelled(options: SavedOptions) -> str:
    """As on a command line."""
    words = []
    for keyword, value in options.items():
        for one in value if isinstance(value, list) else [value]:
            flag = _FLAGS.get(keyword, keyword)
            words.append(flag if one is True else f"{flag} {shlex.quote(str(one))}")
    return " ".join(words)


def unlike_treatment(
    path: str, saved: SavedOptions | None, settings: Settings, against_records: bool
) -> Iterator[Problem]:
    """`saved` is None for statistics from before their options were stored."""
    given = options_to_save(settings)
    ignored = (*_RANDOM, *_BY_NAME, *(_BY_POSITION if settings.shuffle else ()))
    if late := _not_in(saved or {}, given, ignored):
        hint = f"Save them again, and give `tfr stats` the same options: `{spelled(given)}`."
        if saved is None:
            cause = f"do not say which options they were saved with, such as {spelled(late)}"
        else:
            cause = f"were not saved with {spelled(late)}, which cannot be applied to them now"
        yield _refusal(path, cause, hint)
    elif saved and against_records:
        # A baseline may be a part of its dataset, and still stand for the whole.
        forgotten = _not_in(given, saved, (*_RANDOM, *_BY_POSITION, "fields", "drop"))
        if forgotten:
            cause = f"were saved with {spelled(forgotten)}, which is not given for the other side"
            yield _refusal(path, cause, "Give the same here.")


def left_out(path: str, saved: SavedOptions, name: str) -> Problem:
    """For a feature that only seems to be added or removed."""
    options = spelled({key: saved[key] for key in ("fields", "drop") if key in saved})
    cause = f"were saved with {options}, so they say nothing of the other side's '{name}'"
    return _refusal(path, cause, "Give the same here.")


def _refusal(path: str, cause: str, hint: str) -> Problem:
    return Problem("saved-options", f"these statistics {cause}", hint, Place(path))


def _not_in(others: SavedOptions, options: SavedOptions, ignored: Collection[str]) -> SavedOptions:
    return {
        keyword: value
        for keyword, value in options.items()
        if keyword not in ignored
        and _meaning(keyword, value) != _meaning(keyword, others.get(keyword))
    }


def _meaning(keyword: str, value: Any) -> Any:
    """The same for two spellings that differ in spaces, or in how a list is spread over flags."""
    if not isinstance(value, list):
        return value
    texts = [" ".join(re.findall(_TOKEN, text)) for text in value]
    return " , ".join(sorted(texts) if keyword == "where" else texts)
