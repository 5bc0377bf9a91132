"""Paths that come from data, and so must stay inside the folder that the user chose."""

import os
import posixpath
from urllib.parse import quote

from tfr_cli.storage.paths import is_url, is_web, join, with_slashes


def path_inside(folder: str, name: str) -> str | None:
    """Where `name` leads from `folder`. None if that is outside it, even by a symbolic link."""
    if is_url(name) or "\0" in name:
        return None
    name = posixpath.normpath(with_slashes(name))
    if is_url(folder):
        if name.partition("/")[0] in ("", ".", ".."):
            return None
        return join(folder, quote(name) if is_web(folder) else name)
    path = os.path.join(folder or ".", name)
    root = os.path.join(os.path.realpath(folder), "")
    return with_slashes(path) if os.path.realpath(path).startswith(root) else None
