"""Table folders, whose log says which of their files are current. tfr reads no such log."""

import os
import re
from collections.abc import Container, Iterable
from contextlib import closing
from typing import NamedTuple

from tfr_cli.errors import Place, Problem, StorageError
from tfr_cli.storage.base import Input
from tfr_cli.storage.find.names import is_partition
from tfr_cli.storage.find.walking import FolderWalker
from tfr_cli.storage.paths import base_name, folder_of, is_url, join
from tfr_cli.storage.streams import as_file, open_stream


class _Kind(NamedTuple):
    title: str
    log: str  # The folder that marks it.
    listing: str  # How to list its live files.
    proof: str = ""  # The pattern of a file in there, if other tools use that folder's name too.
    more_bookkeeping: tuple[str, ...] = ()


_SPARK = "Spark's `spark.read.format(FORMAT).load(PATH).inputFiles()`"
_KINDS = (
    _Kind(
        "a Delta Lake table",
        "_delta_log",
        "`deltalake.DeltaTable(PATH).file_uris()`",
        more_bookkeeping=("_change_data", "metadata"),
    ),
    _Kind(
        "an Iceberg table",
        "metadata",
        "`SELECT file_path FROM TABLE.data_files`",
        r".*\.metadata\.json(\.gz)?",
    ),
    _Kind("a Hudi table", ".hoodie", _SPARK),
    _Kind(
        "a Paimon table",
        "snapshot",
        "`SELECT file_path FROM TABLE$files`",
        r"snapshot-\d+",
        ("manifest", "schema", "index"),
    ),
    _Kind("the output of a Spark streaming query", "_spark_metadata", _SPARK),
)
_DATABRICKS = _Kind("the output of Databricks jobs", "", _SPARK)
_MARKS = ("_started_", "_committed_")
_INNER = {"data"}.union(*((kind.log, *kind.more_bookkeeping) for kind in _KINDS))


class _Table(NamedTuple):
    root: str
    kind: _Kind
    in_log: bool = False  # Whether the folder that led here holds bookkeeping, not rows.

    def refusal(self) -> Problem:
        shown = self.root or "./"
        return Problem(
            "table-log",
            f"this is {self.kind.title}, and its log is not read, so rows that were deleted, "
            "replaced or never committed may be among the records",
            f"List its live files with {self.kind.listing}, and read only those; --files-from "
            "takes such a list. "
            "If it marks rows as deleted inside live files, export it with its own engine.",
            Place(shown),
            topic=shown,
        )


def without_table_logs(
    inputs: list[Input], skipped: list[str], walker: FolderWalker, live: Container[str]
) -> tuple[list[Input], list[str], list[Problem]]:
    """The inputs and skipped files that are not bookkeeping, and a refusal for each table.

    The user vouches for the `live` paths.
    """
    paths = [*(input.path for input in inputs), *skipped]
    tables = _tables_around(dict.fromkeys(map(folder_of, paths)), walker)
    logs = {folder for folder, table in tables.items() if table.in_log}
    rows = [input for input in inputs if folder_of(input.path) not in logs]
    if tables and not (rows or any(walker.has_listed(t.root) for t in tables.values())):
        return inputs, skipped, []  # Nothing but a log was asked for.
    doubtful: dict[str, list[str]] = {}
    for input in rows:
        if (input.url or input.path) not in live:
            doubtful.setdefault(folder_of(input.path), []).append(base_name(input.path))
    read = (
        tables.get(folder) or _uncommitted(folder, names, walker)
        for folder, names in doubtful.items()
    )
    refusals = [table.refusal() for table in dict.fromkeys(read) if table]
    return rows, [path for path in skipped if folder_of(path) not in logs], refusals


def _uncommitted(folder: str, names: list[str], walker: FolderWalker) -> _Table | None:
    """Databricks marks every job's output, which is sound if its commits vouch for each file."""
    if not (walker.has_listed(folder) or "-tid-" in names[0]):
        return None
    marks = [name for name in walker.children_if_listable(folder) if name.startswith(_MARKS)]
    if not marks:
        return None
    commits = [_commit(join(folder, name)) for name in marks if name.startswith("_committed_")]
    added = {name for new, _ in commits for name in new}
    removed = {name for _, old in commits for name in old}
    is_known = added or removed or len(commits) < len(marks)
    return _Table(folder, _DATABRICKS) if is_known and set(names) - (added - removed) else None


def _commit(path: str) -> tuple[set[str], set[str]]:
    """The names that it adds, and those that it removes."""
    import json

    try:
        with closing(open_stream(Input(path))) as stream:
            commit = json.loads(as_file(stream).read())
        return set(commit["added"]), set(commit["removed"])
    except (ValueError, LookupError, TypeError, RecursionError, StorageError):
        return set(), set()


def _tables_around(folders: Iterable[str], walker: FolderWalker) -> dict[str, _Table]:
    """The table that each of the folders is part of, for those that are part of one."""
    known: dict[str, _Table | None] = {}

    def around(folder: str) -> _Table | None:
        if folder not in known:
            kind = next((kind for kind in _KINDS if _is_root(folder, kind, walker)), None)
            known[folder] = _Table(folder, kind) if kind else above(folder)
        return known[folder]

    def above(folder: str) -> _Table | None:
        name, parent = base_name(folder), folder_of(folder[:-1])
        if len(parent) >= len(folder) or parent.endswith("://"):
            return None
        if is_partition(name) or name in _INNER or re.fullmatch(r"(bucket-)?\d+", name):
            if is_url(parent) and walker.has_listed(folder):
                walker.children_if_listable(parent)
        elif not walker.has_listed(parent):
            return None
        table = around(parent)
        if table and table.root == parent:
            return table._replace(in_log=name in (table.kind.log, *table.kind.more_bookkeeping))
        return table

    tables = {folder: around(folder) for folder in folders}
    # Hudi keeps a table of its own inside its log.
    return {f: t._replace(in_log=True) if ".hoodie/" in f else t for f, t in tables.items() if t}


def _is_root(folder: str, kind: _Kind, walker: FolderWalker) -> bool:
    log = join(folder, kind.log)
    if walker.has_listed(folder):
        if kind.log not in walker.children(folder):
            return False
    elif is_url(folder) or not os.path.isdir(log):
        return False
    return not kind.proof or any(
        map(re.compile(kind.proof).fullmatch, walker.children_if_listable(log))
    )
