"""Keeping a commit's journals fresh, so that others can tell a live writer from a dead one."""

import os
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from tfr_cli.errors import Place, StorageError
from tfr_cli.storage.find.journals import Journal
from tfr_cli.storage.output.renames import discard_folder, remove_all
from tfr_cli.storage.overlap import overlapped
from tfr_cli.storage.paths import failure, is_url

LEASE = 60  # Seconds of silence after which a writer counts as dead.
_TRUSTED = 45  # A writer that was silent this long stops: the rest allows for clocks that differ.
_BEAT = 10


def this_host() -> str:
    """The same for all processes whose ids mean the same, which a container's need not."""
    if sys.platform == "win32":
        return ""  # There, asking after a process with os.kill would stop it.
    try:
        return f"{os.uname().nodename} {os.readlink('/proc/self/ns/pid')}"
    except OSError:
        return os.uname().nodename


def is_alive(journal: Journal) -> bool:
    if journal.host and journal.host == this_host() and journal.pid > 0:
        try:
            os.kill(journal.pid, 0)
        except (ProcessLookupError, OverflowError):
            return False
        except PermissionError:
            pass
    return time.time() - journal.touched < LEASE


class Lease:
    def __init__(self, journals: Sequence[Journal]) -> None:
        self.journals = journals
        self.remote = any(is_url(journal.folder) for journal in journals)
        self._renewed = time.time()
        self._stopped = threading.Event()
        self._renewing = threading.Lock()

    def take(self) -> None:
        overlapped(_write, self.journals, self.remote)
        threading.Thread(target=self._keep_fresh, daemon=True).start()

    def check(self) -> None:
        if self._stopped.is_set() or time.time() - self._renewed > _TRUSTED:
            raise StorageError(
                "this run stood still for so long that another may have taken over its files",
                place=Place(self.journals[0].path),
            )

    def abandon(self) -> None:
        """Leave the journals where they are."""
        self._stopped.set()

    def release(self) -> None:
        self._stopped.set()
        with self._renewing:  # On a server, a late renewal would bring a journal back.
            remove_all(journal.path for journal in self.journals)

    def tidy(self) -> None:
        for journal in self.journals:
            discard_folder(journal.old_folder)
            discard_folder(journal.home)

    def _keep_fresh(self) -> None:
        while not self._stopped.wait(_BEAT):
            with self._renewing, suppress(StorageError, OSError):
                self.check()
                began = time.time()
                overlapped(_renew, self.journals, self.remote)
                self.check()
                self._renewed = began


def _write(journal: Journal) -> None:
    if is_url(journal.folder):
        from tfr_cli.storage.remote.uploads import Upload, make_folder

        make_folder(journal.old_folder, journal.path)
        upload = Upload(journal.path, journal.path)
        upload.write(journal.encoded())
        return upload.close()
    try:
        while not os.path.isdir(journal.old_folder):
            try:
                os.makedirs(journal.old_folder)
            except FileNotFoundError:  # A run that has just ended took the empty folder away.
                if os.path.islink(journal.home) or not os.path.isdir(journal.folder or "."):
                    raise
        with open(journal.path, "xb") as file:
            file.write(journal.encoded())
    except OSError as error:
        raise failure(error, "write", journal.path) from error


def _renew(journal: Journal) -> None:
    if is_url(journal.folder):
        _write(journal)
    else:
        os.utime(journal.path)
