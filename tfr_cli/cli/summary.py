"""--markdown: a short report, added to the end of a file such as $GITHUB_STEP_SUMMARY."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Self

import click

from tfr_cli.cli import exits
from tfr_cli.cli.options import PATH
from tfr_cli.errors import TfrError, UsageError
from tfr_cli.storage.base import Input

if TYPE_CHECKING:
    from tfr_cli.cli.invocation import Invocation
    from tfr_cli.render.style import Style

_HEADINGS = {
    exits.CLEAN: "✅ tfr {} passed",
    exits.BAD_DATA: "❌ tfr {} failed",
    exits.DROPPED: "⚠️ tfr {} passed, but skipped damaged records",
    exits.NO_VERDICT: "⚠️ tfr {} reached no verdict",
}

option = click.option(
    "--markdown",
    type=PATH,
    metavar="FILE",
    help="Also add a short Markdown report to the end of this file, such as $GITHUB_STEP_SUMMARY.",
)


class Summary:
    """One command's report. If an error stops the command, that error is the report.

    It is then the JUnit report and the page too, so that CI never shows those of an earlier run.
    """

    def __init__(
        self,
        path: str | None,
        command: str,
        run: Invocation,
        named: Sequence[str],
        junit: str | None = None,
        html: str | None = None,
    ) -> None:
        """`named` are the inputs as they were typed. An error may come before they are found."""
        self._path, self._command, self._run = path, command, run
        self._junit, self._html = junit, html
        self._named = [*named, *filter(None, (run.settings.schema, run.files_from))]
        self._inputs: list[Input] = []
        self._is_closed = False

    def __enter__(self) -> Self:
        self.keep_apart_from(list(map(Input, self._named)))
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, TfrError) and not (isinstance(error, UsageError) or self._is_closed):
            texts = (f"error: {error}", self._run.notices.fitted(error.problem.hint))
            with suppress(TfrError):  # The first error is the one to tell.
                self._write_junit(error, texts)
            with suppress(TfrError):
                self._write_page(error, texts)
            with suppress(TfrError):
                self.add(exits.for_error(error), lambda style: _wrapped(texts, style))

    def _write_junit(self, error: TfrError, lines: Sequence[str]) -> None:
        if self._junit is not None:
            from tfr_cli.cli.reports import JUNIT, report_file
            from tfr_cli.render.junit import Case, junit

            case = Case("dataset", lines, error.problem.code, str(error))
            with report_file(self._junit, JUNIT, self._inputs, self._run.settings.force) as write:
                write(junit(self._command, [case]))

    def _write_page(self, error: TfrError, lines: Sequence[str]) -> None:
        if self._html is not None:
            from tfr_cli.cli.reports import PAGE, report_file
            from tfr_cli.render.html_page import page

            title = _HEADINGS[exits.for_error(error)].format(self._command)
            with report_file(self._html, PAGE, self._inputs, self._run.settings.force) as write:
                write(page(self._command, title, filter(None, lines)))

    def keep_apart_from(self, inputs: Sequence[Input]) -> None:
        """Refuses a path that is one of these, or holds data."""
        self._inputs += inputs
        if self._path is not None:
            from tfr_cli.cli.reports import check_appendable

            self._is_closed = True  # Nothing may be added to a file that fails the check.
            check_appendable(self._path, inputs)
            self._is_closed = False

    def add(self, code: int, lines: Callable[[Style], Iterable[str]]) -> None:
        self._is_closed = True
        if self._path is not None:
            from tfr_cli.cli.reports import append
            from tfr_cli.render.markdown import BlockStyle, markdown

            heading = _HEADINGS[code].format(self._command)
            append(self._path, markdown(heading, lines(BlockStyle())))


def _wrapped(texts: Iterable[str], style: Style) -> list[str]:
    from tfr_cli.render.text import safe

    return [style.wrapped(safe(text), 0) for text in texts if text]


def takes_stdout(**reports: bool | str | None) -> bool:
    """Whether one of these reports goes to stdout. Each is a switch or a path, by its flag."""
    places: dict[str, str] = {}
    for name, value in reports.items():
        if value:
            flag = "--" + name.replace("_", "-") + " -" * (value == "-")
            place = "-" if value is True or value == "-" else os.path.realpath(value)
            if (other := places.setdefault(place, flag)) == flag:
                continue
            if place == "-":
                message = f"only one of {other} and {flag} can have stdout"
                raise UsageError(message, "Leave one out, or name a file.")
            raise UsageError(f"{other} and {flag} name the same file", "Give each its own name.")
    return "-" in places
