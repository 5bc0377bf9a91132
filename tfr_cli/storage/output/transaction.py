"""Outputs that appear under their names only when all of them are whole."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache

from tfr_cli.errors import Place, StorageError, UsageError
from tfr_cli.storage.base import STDIO, Buffer, Input
from tfr_cli.storage.find.listing import describe, list_folder
from tfr_cli.storage.output import renames
from tfr_cli.storage.output.renames import Change, resolved, signals_deferred, temporary_name
from tfr_cli.storage.output.sinks import (
    Abortable,
    descriptor_of,
    open_direct,
    open_sink,
    stdout_sink,
)
from tfr_cli.storage.paths import (
    base_name,
    failure,
    folder_of,
    is_descriptor,
    is_url,
    is_web,
    plain,
    scheme_of,
    without_secrets,
)

__all__ = ["Draft", "Transaction", "open_sink", "stdout_sink", "temporary_name"]


class Draft:
    """A sink on an output that does not have its name yet."""

    def __init__(self, sink: Abortable | None, temporary: str | None) -> None:
        self.sink = sink  # None once it is closed.
        self.temporary = temporary  # None for stdout, a pipe or a device: those are written as is.

    def write(self, data: Buffer, /) -> None:
        assert self.sink, "the draft is closed"
        self.sink.write(data)

    def close(self) -> None:
        if self.sink:
            self.sink.close()
            self.sink = None


class Transaction:
    """One run's outputs. Unless it is committed, it leaves everything as it was."""

    def __init__(self, inputs: Sequence[Input], force: bool) -> None:
        self._force = force
        self._inputs = {key: input.path for input in inputs if (key := _identity(input.path, 0))}
        self._replaced: dict[str, None] = {}  # The claimed files that exist, in order.
        self._drafts: list[Draft] = []
        self._temporaries: set[str] = set()
        self._new_folders: list[str] = []
        self._shared_folders: set[str] = set()
        self._run = os.urandom(4).hex()

    def __enter__(self) -> Transaction:
        return self

    def __exit__(self, *_: object) -> None:
        with signals_deferred():
            for draft in self._drafts:
                if draft.sink:
                    draft.sink.abort()
            for path in [*self._temporaries, *self._strays()]:
                renames.discard(path)
            for folder in reversed(self._new_folders):
                with suppress(OSError):  # It holds the output, or someone else's.
                    os.rmdir(folder)

    def claim(self, paths: Iterable[str]) -> None:
        """Declare outputs, present or future, that this run replaces or else removes."""
        paths = [plain(path) for path in paths]
        for path in paths:  # First, because --force is no answer to this.
            self._check_not_input(path)
        for path in paths:
            if _holds_file(path):
                if not self._force:
                    raise renames.already_exists(path)
                self._replaced[path] = None

    def create(self, near: str) -> Draft:
        """A new draft in the folder of `near`, which is also the name that errors give."""
        near = plain(near)
        if _is_direct(near):
            draft = Draft(open_direct(near), None)
        else:
            temporary = temporary_name(near)
            self._make_folder(folder_of(temporary), near)
            self._temporaries.add(temporary)
            draft = Draft(open_sink(temporary, near), temporary)
        self._drafts.append(draft)
        return draft

    def share(self, near: str) -> str:
        """Prepare for other processes to write at `temporary_name(near, run)`, and give `run`.

        Whatever they leave there and is not committed is removed at the end.
        """
        folder = folder_of(temporary_name(near))
        self._make_folder(folder, near)
        self._shared_folders.add(folder)
        return self._run

    def adopt(self, temporary_path: str) -> Draft:
        """Take charge of a file that another process has written and closed."""
        self._temporaries.add(temporary_path)
        return Draft(None, temporary_path)

    def commit(self, named: Sequence[tuple[Draft, str]]) -> None:
        """Name the drafts, then remove the other claimed files and all that described either."""
        changes = []
        for draft, path in named:
            draft.close()
            if draft.temporary:
                path = plain(path)
                self._check_not_input(path)
                self._check_replaceable(path)
                self._make_folder(folder_of(path), path)
                changes.append(Change(resolved(path), draft.temporary, path))
        _check_distinct(changes)
        changes += self._removals(changes)
        with signals_deferred():
            renames.apply(changes, self._force)
            self._temporaries -= {change.source for change in changes}
            self._replaced.clear()

    def _removals(self, written: list[Change]) -> list[Change]:
        kept = {_spelling(name) for change in written for name in (change.path, change.shown)}
        stale = [path for path in self._replaced if _spelling(path) not in kept]
        sidecars = [
            sidecar
            for path in [*stale, *(name for c in written for name in (c.path, c.shown))]
            for sidecar in (f"{folder_of(path)}.{base_name(path)}.crc", f"{path}.idx")
        ]
        for sidecar in _files_among(sidecars):
            if _spelling(sidecar) not in kept and _identity(sidecar, 1) not in self._inputs:
                stale.append(sidecar)
        return [Change(path, None, path) for path in dict.fromkeys(stale)]

    def _check_not_input(self, path: str) -> None:
        if (input := self._inputs.get(_identity(path, 1))) is not None:
            which = "an input" if input == path != STDIO else f"the input {input}"
            raise UsageError(
                f"the output is also {'stdin' if input == STDIO else which}",
                "Write under another name or to another folder: inputs are never changed.",
                Place("stdout" if path == STDIO else path),
            )

    def _check_replaceable(self, path: str) -> None:
        if _holds_file(path) and not self._force:
            raise renames.already_exists(path)
        if _is_direct(path):
            hint = "Remove it, or choose another output."
            raise UsageError("a shard cannot replace a pipe or a device", hint, Place(path))

    def _make_folder(self, folder: str, output: str) -> None:
        folder = folder.rstrip("/")
        if not folder or is_url(output) or os.path.isdir(folder):
            return
        self._make_folder(folder_of(folder), output)
        try:
            with suppress(FileExistsError):  # Made meanwhile; or a file, which opening will tell.
                os.mkdir(folder)
                self._new_folders.append(folder)
        except OSError as error:
            raise failure(error, "make a folder for", output) from error

    def _strays(self) -> list[str]:
        ending = self._run + renames.TEMPORARY_SUFFIX
        found = []
        for folder in self._shared_folders:
            with suppress(StorageError):
                found += [folder + name for name in list_folder(folder) if name.endswith(ending)]
        return found


def _identity(path: str, standard: int) -> object:
    """What all names of one file share; None if it is no file. "-" is descriptor `standard`."""
    if is_url(path):
        return _spelling(path)
    try:
        if is_descriptor(path):
            status = os.fstat(standard if path == STDIO else descriptor_of(path))
        else:
            status = os.stat(path)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _spelling(path: str) -> str:
    """One way to write a path, whether or not it exists."""
    if not is_url(path):
        return os.path.abspath(path)
    return f"{scheme_of(path)}://{os.path.normpath(path.partition('://')[2])}"


def _is_direct(path: str) -> bool:
    if is_descriptor(path):
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _files_among(paths: list[str]) -> list[str]:
    listing = cache(list_folder)  # On a server, one listing is cheaper than many questions.
    return [
        path
        for path in paths
        if (base_name(path) in listing(folder_of(path)) if is_url(path) else os.path.isfile(path))
    ]


def _holds_file(path: str) -> bool:
    """Whether writing to `path` would replace a file. Refuses what can never be an output."""
    if is_web(path):
        hint = "Write to a local file or to a bucket, such as s3://bucket/name."
        raise UsageError("a web address cannot be written", hint, Place(without_secrets(path)))
    if not path:
        raise UsageError("the output's name is empty", "Name a file, or give - for stdout.")
    if _is_direct(path):
        return False
    entry = describe(path, "write")
    if path.endswith("/") or (entry and entry.kind == "folder"):
        hint = f"Name a file in it, such as {path.rstrip('/')}/data.tfrecord."
        raise UsageError("the output is a folder", hint, Place(path))
    return entry is not None and entry.kind == "file"


def _check_distinct(changes: list[Change]) -> None:
    seen = set()
    for change in changes:
        if (name := _spelling(change.path)) in seen:
            hint = "Give each output a name of its own."
            raise UsageError("two outputs would be the same file", hint, Place(change.shown))
        seen.add(name)
