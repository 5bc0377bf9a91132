"""Looking at files and folders, local or remote, without reading them."""

import os
import stat
from typing import Final

from tfr_cli.storage.base import Entry
from tfr_cli.storage.changes import version_of
from tfr_cli.storage.paths import failure, is_descriptor, is_url

_INVALID_NAME = 123


def describe(path: str, purpose: str = "read") -> Entry | None:
    """What is at `path`: None if nothing is, and StorageError if there is no telling."""
    if is_url(path):
        from tfr_cli.storage.remote import servers as remote

        return remote.describe(path, purpose)
    try:
        entry = _entry(os.stat(path or "."))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return Entry("broken") if os.path.islink(path) else None
    except OSError as error:
        if _is_impossible_name(error):
            return None
        raise failure(error, purpose, path) from error
    return Entry("pipe") if entry.kind == "file" and is_descriptor(path) else entry


def list_folder(folder: str) -> dict[str, Entry]:
    """The entries of `folder` by name. A folder that is not there has none."""
    if is_url(folder):
        from tfr_cli.storage.remote import servers as remote

        return remote.list_folder(folder)
    try:
        with os.scandir(folder or ".") as children:
            return {child.name: entry for child in children if (entry := _listed(child))}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        if _is_impossible_name(error):
            return {}
        raise failure(error, "list", folder or ".") from error


def _is_impossible_name(error: OSError) -> bool:
    """Windows does not call a name with * or ? absent, but invalid."""
    return getattr(error, "winerror", None) == _INVALID_NAME


def _listed(child: os.DirEntry[str]) -> Entry | None:
    try:
        # On Windows, `child.stat()` has no inode, and the size and time may be out of date.
        return _entry(os.stat(child.path), child.is_symlink())
    except FileNotFoundError:
        return Entry("broken") if child.is_symlink() else None
    except OSError:
        if child.is_symlink():
            return Entry("broken")
        raise


def _entry(status: os.stat_result, link: bool = False) -> Entry:
    if stat.S_ISREG(status.st_mode):
        return Entry("file", status.st_size, status.st_mtime, link=link, version=version_of(status))
    kind: Final = "folder" if stat.S_ISDIR(status.st_mode) else "pipe"
    return Entry(kind, None, status.st_mtime, identity_of(status), link)


def identity_of(status: os.stat_result) -> tuple[int, int] | None:
    """None on a disk that does not number its files, as some of Windows' network drives."""
    return (status.st_dev, status.st_ino) if status.st_ino else None
