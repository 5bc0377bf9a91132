"""Folders as they are seen in a bucket, which has only keys.

fsspec's listings tidy the keys, and so lose those with `//`, and a folder beside an object.
"""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress

from tfr_cli.storage.base import Entry
from tfr_cli.storage.paths import join, split_query
from tfr_cli.storage.remote.clients import Client


class Bucket(Client):
    @abstractmethod
    def describe_object(self, url: str) -> Entry: ...

    @abstractmethod
    def keys(self, bucket: str, prefix: str, page: int) -> Iterator[tuple[str, Entry]]:
        """The objects and folders just below `prefix`. A folder's key ends with its slash."""

    def describe(self, url: str) -> Entry:
        key = bucket_and_key(url)[1]
        if split_query(url)[1]:
            return self.describe_object(url)
        if not key or key.endswith("/"):
            if self._holds_keys(url) or not key:
                return Entry("folder")
            raise FileNotFoundError(url)
        try:
            entry = self.describe_object(url)
        except (FileNotFoundError, PermissionError):  # A right may cover only what is below it.
            if self._shows_keys(url):
                return Entry("folder")
            raise
        # Some tools mark a folder with an empty object of its name.
        return Entry("folder") if entry.size == 0 and self._shows_keys(url) else entry

    def list_folder(self, url: str) -> dict[str, Entry]:
        """A folder keeps its slash where its name is empty, or is also that of an object."""
        bucket, prefix = bucket_and_key(join(url, ""))
        listed = {key[len(prefix) :]: entry for key, entry in self.keys(bucket, prefix, 1000)}
        listed.pop("", None)  # The folder's own marker.
        for name in [name for name in listed if name.endswith("/") and name != "/"]:
            namesake = listed.get(name[:-1])
            if namesake is None or namesake.size == 0:
                listed[name[:-1]] = listed.pop(name)
        return listed

    def _holds_keys(self, url: str) -> bool:
        return any(self.keys(*bucket_and_key(join(url, "")), page=1))

    def _shows_keys(self, url: str) -> bool:
        with suppress(PermissionError):
            return self._holds_keys(url)
        return False


def bucket_and_key(url: str) -> tuple[str, str]:
    bucket, _, key = split_query(url)[0].partition("://")[2].partition("/")
    return bucket, key
