"""Writing on a server."""

from contextlib import suppress

from tfr_cli.storage.base import Buffer
from tfr_cli.storage.paths import folder_of
from tfr_cli.storage.remote.failures import explained
from tfr_cli.storage.remote.servers import filesystem

_PART = 1 << 25  # S3 takes 10,000 parts, so an object may reach 335 GB.


class Upload:
    def __init__(self, url: str, shown: str) -> None:
        self._shown = shown
        make_folder(folder_of(url), shown)
        with explained("write", shown):
            self._file = filesystem(url).open(url, "wb", block_size=_PART)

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


def make_folder(folder: str, shown: str) -> None:
    with explained("write", shown):
        store = filesystem(folder)
        if not store.async_impl:  # Buckets have no folders, and must not be created.
            store.makedirs(folder, exist_ok=True)
