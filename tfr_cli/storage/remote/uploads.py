"""Writing and renaming on a server."""

from contextlib import suppress

from tfr_cli.storage.base import Buffer
from tfr_cli.storage.paths import folder_of, scheme_of
from tfr_cli.storage.remote.failures import explained
from tfr_cli.storage.remote.servers import describe, filesystem

_PART = 1 << 25  # S3 takes 10,000 parts, so an object may reach 335 GB.


class Upload:
    def __init__(self, url: str, shown: str) -> None:
        self._shown = shown
        with explained("write", shown):
            store = filesystem(url)
            if not store.async_impl:  # Buckets have no folders, and must not be created.
                store.makedirs(folder_of(url), exist_ok=True)
            self._file = store.open(url, "wb", block_size=_PART)

    def write(self, data: Buffer, /) -> None:
        with explained("write", self._shown):
            self._file.write(data)

    def close(self) -> None:
        with explained("write", self._shown):
            self._file.close()

    def abort(self) -> None:
        with suppress(Exception):
            self._file.discard()  # Or the parts sent so far would stay, unseen but paid for.
            self._file.closed = True
        with suppress(Exception):
            self._file.close()


class RemoteNames:
    """fsspec's `copy`, `rm` and general `mv` would take a window's brackets for a glob."""

    def exists(self, path: str) -> bool:
        entry = describe(path, "write")
        return entry is not None and entry.kind == "file"

    def keep(self, path: str, backup: str) -> None:
        with explained("replace", path):
            filesystem(path).cp_file(path, backup)

    def move(self, source: str, path: str) -> None:
        with explained("write", path):
            if scheme_of(path) == "hdfs":
                filesystem(path).mv(source, path)
                return
            filesystem(path).cp_file(source, path)
        with suppress(Exception):  # The output is in place, so this must not count as a failure.
            self.remove(source)

    def add(self, source: str, path: str) -> None:
        if self.exists(path):
            raise FileExistsError(path)
        self.move(source, path)

    def remove(self, path: str) -> None:
        with explained("remove", path), suppress(FileNotFoundError):
            filesystem(path).rm_file(path)
