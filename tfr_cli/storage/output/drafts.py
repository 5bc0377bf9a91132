"""Outputs that do not have their names yet."""

import os
import stat
import sys
from contextlib import suppress

from tfr_cli.storage.base import Buffer
from tfr_cli.storage.output.sinks import Abortable
from tfr_cli.storage.overlap import Overlap


class Draft:
    def __init__(
        self, sink: Abortable | None, temporary: str | None, uploads: Overlap | None = None
    ) -> None:
        """With `uploads`, closing goes on there while the next draft is written."""
        self.sink = sink  # None once it is closed.
        self.temporary = temporary  # None for stdout, a pipe or a device: those are written as is.
        self.size = 0 if sink else None
        self._uploads = uploads

    def write(self, data: Buffer, /) -> None:
        assert self.sink and self.size is not None, "the draft is closed"
        self.sink.write(data)
        self.size += memoryview(data).nbytes

    def close(self) -> None:
        if self.sink and self._uploads:
            self._uploads.start(self.sink.close, self.size or 0)
        elif self.sink:
            self.sink.close()
        self.sink = None


def inherit_access(path: str, old: str) -> None:
    """Give `path` the permissions of the file that it replaces, and its owner where we may."""
    if sys.platform == "win32":
        return  # The folder decides there, and a read-only draft could not be removed.
    with suppress(OSError):  # Some disks have neither.
        status = os.stat(old)
        for owner in (-1, status.st_gid), (status.st_uid, -1):
            with suppress(OSError):
                os.chown(path, *owner)
        os.chmod(path, stat.S_IMODE(status.st_mode) & 0o777)
