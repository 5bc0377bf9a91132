"""The record that a commit of several files keeps in their folder until all are in place."""

import re
from contextlib import closing
from typing import NamedTuple

from tfr_cli.errors import Place, Problem, StorageError
from tfr_cli.storage.base import Input
from tfr_cli.storage.find.listing import describe, list_folder
from tfr_cli.storage.paths import base_name, is_web, join
from tfr_cli.storage.streams import open_stream, read_exactly

JOURNALS = ".tfr-commit"


class Journal(NamedTuple):
    folder: str
    run: str
    old: list[str]  # The names of the files that leave.
    new: list[str]  # And of those that arrive.
    host: str = ""
    pid: int = 0
    touched: float = 0.0  # The writer's last sign of life.

    @property
    def home(self) -> str:
        return join(self.folder, JOURNALS)

    @property
    def path(self) -> str:
        return join(self.home, f"{self.run}.json")

    @property
    def old_folder(self) -> str:
        """Where the files that have left are, under their own names."""
        return join(self.home, self.run)

    def paths(self) -> list[str]:
        return [join(self.folder, name) for name in dict.fromkeys(self.old + self.new)]

    def encoded(self) -> bytes:
        import json

        fields = {"host": self.host, "pid": self.pid, "old": self.old, "new": self.new}
        return json.dumps(fields, indent=1).encode()

    def whereabouts(self) -> str:
        if not self.old:
            return "There were no old files."
        return f"The old files that have left their places are in {self.old_folder}."

    def problem(self) -> Problem:
        first = join(self.folder, (self.new + self.old)[0])
        return Problem(
            "incomplete-write",
            "the dataset is incomplete: a run of tfr is putting its files in place, or was "
            "stopped while it did",
            f"Wait for that run, or repeat it with --force. {self.whereabouts()} "
            f"To read what is here as it is, delete {self.path}.",
            Place(first),
            topic=self.run,
        )


def journals_in(folder: str) -> list[Journal]:
    """The commits in `folder` that have begun and not ended."""
    if is_web(folder):
        return []
    home, journals = join(folder, JOURNALS), []
    for name, entry in sorted(list_folder(home).items()):
        if entry.size and (match := re.fullmatch(r"([0-9a-f]+)\.json", name)):
            text = _read(join(home, name), entry.size)
            if journal := _parse(text, Journal(folder, match[1], [], [], touched=entry.modified)):
                journals.append(journal)
    return journals


def _read(path: str, size: int) -> bytes:
    try:
        with closing(open_stream(Input(path, size))) as stream:
            return read_exactly(stream, size)
    except StorageError:
        if describe(path):
            raise
        return b""  # Its commit has just ended.


def _parse(text: bytes, blank: Journal) -> Journal | None:
    """None for one that is half written: its writer has moved nothing yet."""
    import json

    try:
        fields = json.loads(text)
        old, new = ([n for n in fields[key] if n == base_name(n)] for key in ("old", "new"))
        journal = blank._replace(old=old, new=new, host=fields["host"], pid=int(fields["pid"]))
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    return journal if old or new else None
