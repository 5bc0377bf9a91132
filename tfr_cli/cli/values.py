"""The kinds of value that options take."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import click

from tfr_cli.engine.quantities import parse_count, parse_duration, parse_size
from tfr_cli.errors import UsageError
from tfr_cli.formats.csv.dialect import one_character
from tfr_cli.storage.paths import with_slashes


def parse_delimiter(text: str) -> str:
    try:
        return one_character("it", text)
    except UsageError:
        raise ValueError(f"{text!r} is not one character, such as ';' or 'tab'") from None


class Parsed(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """A value that a function reads. `choices` are offered by completion, and not enforced."""

    def __init__(
        self, name: str, parse: Callable[[str], Any] = str, choices: Sequence[str] = ()
    ) -> None:
        self.name, self._parse, self.choices = name, parse, choices

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except (ValueError, OverflowError) as error:
            self.fail(str(error), param, ctx)


class _Count(click.IntRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(Parsed("count", parse_count).convert(value, param, ctx), param, ctx)


FEATURE = Parsed("feature")  # Completion offers the input's names for it.
SIZE = Parsed("size", parse_size)
DURATION = Parsed("duration", parse_duration)
# click.Path would refuse URLs and globs, and word its own errors.
PATH = Parsed("path", with_slashes)
COUNT = _Count(min=0)
POSITIVE = _Count(min=1)
