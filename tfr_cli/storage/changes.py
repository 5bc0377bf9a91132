"""Noticing that a file on a disk is no longer the one that was found."""

import os

from tfr_cli.errors import Place, StorageError
from tfr_cli.storage.base import Input
from tfr_cli.storage.find.names import named_as_data
from tfr_cli.storage.paths import failure


def version_of(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_mtime_ns}"


def check_unchanged(input: Input, descriptor: int, may_grow: bool = True) -> None:
    """A file that has only grown, as a log does, is read up to the size that it had."""
    if not (input.version and input.size) or input.copy:
        return
    try:
        status = os.fstat(descriptor)
        inode, changed = map(int, input.version.split())
        if (status.st_size, status.st_mtime_ns) == (input.size, changed):
            return
        is_same_file = inode == status.st_ino
        has_grown = may_grow and is_same_file and status.st_size > input.size
        if has_grown and (named_as_data(input.path) or _ends_a_line(descriptor, input.size)):
            return  # Those formats notice a cut record themselves, and text does not.
    except OSError as error:
        raise failure(error, "read", input.path) from error
    change = "shrank" if status.st_size < input.size else "changed"
    raise StorageError(
        f"it {change if is_same_file else 'was replaced'} after this command found it",
        "Wait until nothing is writing to it, then try again.",
        Place(input.path),
    )


def _ends_a_line(descriptor: int, size: int) -> bool:
    position = os.lseek(descriptor, 0, os.SEEK_CUR)
    os.lseek(descriptor, size - 1, os.SEEK_SET)
    last = os.read(descriptor, 1)
    os.lseek(descriptor, position, os.SEEK_SET)
    return last == b"\n"
