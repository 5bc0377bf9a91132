"""One run of a command: its shared options, and its way to stdout and stderr."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tfr_cli.errors import Notices, UsageError
from tfr_cli.options.settings import Settings
from tfr_cli.redaction import redacted
from tfr_cli.render.style import Style, encoded
from tfr_cli.render.text import safe
from tfr_cli.storage.base import Input
from tfr_cli.storage.terminal import is_terminal

if TYPE_CHECKING:
    from tfr_cli.render.progress import ProgressBar
    from tfr_cli.source.dataset import Dataset, Job

_COLORS = {"error": "red", "warning": "yellow", "note": "dim", "hint": "cyan"}


class Invocation:
    """One run of a command."""

    def __init__(self) -> None:
        self.given: dict[str, Any] = {}  # The shared options that are fields of Settings.
        self.inputs: Sequence[str] = ()
        self.files_from: str | None = None
        self.could_take_output = False  # The command has -o, and it is not given.
        self.quiet = self.no_color = self.debug = False
        self.notices = Notices(self._notice)
        self._bar: ProgressBar | None = None
        self._held: list[tuple[str, str]] | None = None  # Notices that wait for a pager to end.

    @cached_property
    def settings(self) -> Settings:
        return Settings(**self.given)

    @property
    def style(self) -> Style:
        """For stdout."""
        return Style(1, self.no_color)

    @contextmanager
    def job(self, label: str | None) -> Iterator[Job]:
        """With a `label`, long work shows a progress bar."""
        from tfr_cli.plan.opening import make_job

        job = make_job(self.settings, self.notices)
        watching = self.settings.watch is not None
        if label and is_terminal(2) and not (self.quiet or watching or job.cluster):
            from tfr_cli.render.progress import ProgressBar

            self._bar = ProgressBar(job.progress, label, Style(2, self.no_color).color)
        try:
            yield job
        finally:
            if self._bar:
                self._bar.close()

    @contextmanager
    def dataset(self, label: str | None, required: bool = True) -> Iterator[Dataset]:
        """The command's inputs. Unless `required` is off, one that is missing stops it."""
        from tfr_cli.plan.opening import open_dataset

        with (
            self.job(label) as job,
            open_dataset(self.specs(), self.settings, job, required) as dataset,
        ):
            if self.files_from:
                dataset.other_files.append(Input(self.files_from))
            yield dataset

    @contextmanager
    def pager(self, wanted: bool) -> Iterator[None]:
        """On a terminal, what is written to stdout meanwhile goes through the user's pager."""
        with ExitStack() as stack:
            if wanted and is_terminal(1):
                from tfr_cli.cli.pager import paged, pager_command

                if command := pager_command():
                    self._held = []
                    stack.callback(self._tell_held)
                    stack.enter_context(paged(command))
            yield

    def _tell_held(self) -> None:
        held, self._held = self._held or [], None
        for level, text in held:
            self.tell(level, text)

    def specs(self) -> list[str]:
        if self.files_from is None:
            if not self.inputs and is_terminal(0):
                raise UsageError("there is no input", "Name a file or folder, or pipe data in.")
            return list(self.inputs or ["-"])
        from tfr_cli.formats.text_forms import as_utf8
        from tfr_cli.storage.find.locate import ListedPath
        from tfr_cli.storage.streams import as_file, open_stream

        lines = as_file(open_stream(Input(self.files_from))).read()
        listed = as_utf8(lines).splitlines()
        return [*self.inputs, *(ListedPath(os.fsdecode(line)) for line in listed if line.strip())]

    def check_strict(self) -> None:
        if self.settings.strict:
            from tfr_cli.plan.problem_policy import check_strict

            check_strict(self.notices, strict=True)

    def path(self, path: str) -> str:
        """A path in a list: exact for a program to read, unless it would break its line."""
        return safe(path) if is_terminal(1) or "\n" in path else path

    def say(self, lines: Iterable[str]) -> None:
        """Write a finished result. If its reader has gone, the verdict still stands."""
        from tfr_cli.storage.output.sinks import stdout_sink

        with self._bar.hidden() if self._bar else nullcontext(), suppress(BrokenPipeError):
            stdout_sink().write(encoded("".join(line + "\n" for line in lines)))

    def say_json(self, document: Any) -> None:
        import json

        text = json.dumps(document, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
        self.say([text.encode(errors="backslashreplace").decode()])

    def tell(self, level: str, text: str) -> None:
        """Write a line to stderr."""
        if self._held is not None:
            self._held.append((level, text))
            return
        label = Style(2, self.no_color)(f"{level}:", _COLORS[level], "bold") if level else ""
        with self._bar.hidden() if self._bar else nullcontext(), suppress(OSError):
            os.write(2, f"{label} {safe(redacted(text))}\n".lstrip().encode())

    def _notice(self, level: str, text: str) -> None:
        if not self.quiet or (level == "warning" and self.settings.strict):
            self.tell(level, text)
