"""Changing several names as one step: all of them or, after a failure, none."""

import errno
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple, Protocol

from tfr_cli.errors import Place, StorageError, UsageError
from tfr_cli.storage.paths import base_name, failure, folder_of, is_url, plain

TEMPORARY_SUFFIX = ".tfr-tmp"


class Change(NamedTuple):
    path: str
    source: str | None  # The file that takes its place; None to remove it.
    shown: str  # The user's name for `path`, which may be a link to it.


class Names(Protocol):
    """What a disk and a server both do to names. Each method raises OSError."""

    def exists(self, path: str) -> bool: ...
    def keep(self, path: str, backup: str) -> None: ...
    def move(self, source: str, path: str) -> None: ...
    def add(self, source: str, path: str) -> None:
        """Move, or raise FileExistsError if `path` is taken."""

    def remove(self, path: str) -> None: ...


def temporary_name(near: str, run: str = "") -> str:
    """A new hidden name in the folder of `near`, which no reader takes for data."""
    near = resolved(plain(near))
    name = f".{base_name(near)[:48]}.{os.urandom(6).hex()}{run}{TEMPORARY_SUFFIX}"
    return folder_of(near) + name


def resolved(path: str) -> str:
    return os.path.realpath(path) if os.path.islink(path) else path


def already_exists(path: str) -> UsageError:
    hint = "Pass -f/--force to replace it, or choose another output."
    return UsageError("it already exists", hint, Place(path))


def names_at(path: str) -> Names:
    if is_url(path):
        from tfr_cli.storage.remote.uploads import RemoteNames

        return RemoteNames()
    return _LocalNames()


def discard(path: str) -> None:
    with suppress(OSError, StorageError):
        names_at(path).remove(path)


def apply(changes: Sequence[Change], force: bool) -> None:
    """Make the changes in order. Old files live on under hidden names until all are made."""
    undo: list[Callable[[], None]] = []
    backups = []
    try:
        for change in changes:
            # Nothing can fail after the last change, and on a server a backup is a whole copy.
            backup = (
                None if change is changes[-1] else temporary_name(folder_of(change.path) + "old")
            )
            if backup and _keep(change, backup, force):
                backups.append(backup)
                undo.append(partial(_restore, backup, change.path))
                _make(change, force)
            else:
                _make(change, force)
                undo.append(partial(discard, change.path))
    except BaseException:
        for step in reversed(undo):
            with suppress(OSError, StorageError):  # Its backup stays, so nothing is lost.
                step()
        raise
    for backup in backups:
        discard(backup)


def _keep(change: Change, backup: str, force: bool) -> bool:
    names = names_at(change.path)
    try:
        if old := (force or change.source is None) and names.exists(change.path):
            names.keep(change.path, backup)
    except OSError as error:
        raise failure(error, "replace", change.shown) from error
    return old


def _restore(backup: str, path: str) -> None:
    names_at(path).move(backup, path)
    discard(backup)  # Renaming one link onto another of the same file leaves both.


def _make(change: Change, force: bool) -> None:
    names = names_at(change.path)
    try:
        if change.source is None:
            with suppress(FileNotFoundError):
                names.remove(change.path)
        else:
            (names.move if force else names.add)(change.source, change.path)
    except FileExistsError:
        raise already_exists(change.shown) from None
    except OSError as error:
        raise failure(error, "write" if change.source else "remove", change.shown) from error


class _LocalNames:
    def exists(self, path: str) -> bool:
        return os.path.lexists(path)

    def keep(self, path: str, backup: str) -> None:
        try:
            os.link(path, backup, follow_symlinks=False)  # So that the name is never vacant.
        except OSError:
            os.rename(path, backup)

    def move(self, source: str, path: str) -> None:
        try:
            os.replace(source, path)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            import shutil  # One shard's name is a link to another disk.

            closer = temporary_name(path)
            try:
                os.replace(shutil.copyfile(source, closer), path)
            finally:
                discard(closer)
            os.unlink(source)

    def add(self, source: str, path: str) -> None:
        try:
            os.link(source, path)  # Unlike a rename, it fails if the name is taken.
        except OSError:  # Or if this kind of disk has no links.
            if self.exists(path):
                raise FileExistsError(path) from None
            self.move(source, path)
        else:
            discard(source)

    def remove(self, path: str) -> None:
        os.unlink(path)


@contextmanager
def signals_deferred() -> Iterator[None]:
    """Hold back Ctrl-C and its like until the block is over."""
    held: list[int] = []
    handlers = {}
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not None:  # None: not Python's, so not restorable.
                handlers[number] = signal.signal(number, lambda caught, _: held.append(caught))
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])
