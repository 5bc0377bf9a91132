"""Paths and URLs as text, and what to say when the system refuses one."""

import errno
import os
import re

from tfr_cli.errors import AccessDenied, Place, StorageError, UsageError
from tfr_cli.redaction import without_secrets
from tfr_cli.storage.base import STDIO

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_DESCRIPTOR = re.compile(r"/dev/std(in|out|err)|/(dev|proc/self)/fd/[0-9]{1,9}")
_ONE_SLASH = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/(?!/)")  # One letter is a Windows drive.
_HINTS = {
    errno.ENOENT: "Check the path.",
    errno.EACCES: "Check the permissions of the file and of its folders.",
    errno.EPERM: "Check the permissions of the file and of its folders.",
    errno.ENOSPC: "Free some space, or write to another disk.",
    errno.EDQUOT: "Free some of your quota, or write to another disk.",
    errno.EFBIG: "Raise the limit on file size (ulimit -f), or write smaller shards.",
    errno.EROFS: "Write to another disk.",
    errno.EMFILE: "Raise the limit on open files (ulimit -n), or lower --jobs.",
    errno.ELOOP: "Mend the symbolic link, which leads back to itself.",
    errno.EISDIR: "Name a file, not a folder.",
    errno.ENOTDIR: "Check the path: one of its folders is a file.",
    errno.ENAMETOOLONG: "Use a shorter name.",
    errno.EBADF: "Check the command's redirections.",
}


def is_url(path: str) -> bool:
    return _URL.match(path) is not None


def is_web(path: str) -> bool:
    return path[:8].lower().startswith(("http://", "https://"))


def scheme_of(url: str) -> str:
    scheme = url.partition("://")[0].lower()
    return {"s3a": "s3", "gcs": "gs"}.get(scheme, scheme)


def plain(path: str) -> str:
    """One spelling of a local path, so that one file does not pass for two."""
    if os.name == "nt":
        path = re.sub(r"^file:/+(?=[A-Za-z]:)", "", path)
    if path.startswith("file:/"):  # Hadoop writes one slash, and others three or a host's name.
        path = re.sub(r"^file:(//(localhost(?=/))?)?", "", path)
    elif _ONE_SLASH.match(path):
        scheme, _, rest = path.partition(":/")
        raise UsageError(
            f"'{without_secrets(f'{scheme}://{rest}').replace('://', ':/', 1)}' is neither a URL "
            "nor a plain path",
            f"Write a URL as {scheme}://…, and as text: pathlib drops one of its slashes. "
            "For a mounted store, give the local path.",
        )
    return with_slashes(path)


def with_slashes(path: str) -> str:
    """Paths are split at "/" alone, which Windows takes as well as its own sign."""
    return path if is_url(path) else path.replace(os.sep, "/")


def is_descriptor(path: str) -> bool:
    """Whether `path` stands for something that this process was handed open."""
    return path == STDIO or _DESCRIPTOR.fullmatch(path) is not None


def split_query(path: str) -> tuple[str, str]:
    """A web address apart from its `?query`, or an S3 object apart from its `?versionId=`.

    Anywhere else, `?` is part of the name.
    """
    if "?" not in path or not (is_web(path) or scheme_of(path) == "s3"):
        return path, ""
    address, mark, query = path.partition("?" if is_web(path) else "?versionId=")
    return address, mark + query


def base_name(path: str) -> str:
    return split_query(path)[0].rstrip("/").rpartition("/")[2]


def folder_of(path: str) -> str:
    """All that comes before the base name, with its slash: "" for the working folder."""
    folder, slash, _ = split_query(path)[0].rpartition("/")
    return folder + slash


def join(folder: str, name: str) -> str:
    return folder + name if not folder or folder.endswith("/") else f"{folder}/{name}"


def anchored(path: str) -> str:
    """`path` as a process with another working folder and other descriptors must write it."""
    if is_url(path) or (os.path.isabs(path) and not is_descriptor(path)):
        return path
    return os.path.realpath(path) if is_descriptor(path) else os.path.join(os.getcwd(), path)


class KeptPath(str):
    """The path of a small file that is read only once: it may be a pipe, and a job may be planned
    more than once."""

    content: bytes | None = None


def read_local(path: str) -> bytes:
    """All of a small local file."""
    kept = path if isinstance(path, KeptPath) else KeptPath(path)
    if kept.content is None:
        try:
            with open(path, "rb") as file:
                kept.content = file.read()
        except OSError as error:
            raise failure(error, "read", path) from error
    return kept.content


def failure(error: OSError, verb: str, path: str) -> StorageError:
    """The explanation of `error`, met while trying to `verb` the file at `path`."""
    reason = os.strerror(error.errno) if error.errno else str(error)
    kind = AccessDenied if isinstance(error, PermissionError) else StorageError
    return kind(
        f"cannot {verb} it: {reason[:1].lower()}{reason[1:]}",
        _HINTS.get(error.errno or 0, "Check the disk or the mount, then try again."),
        Place(path),
    )
