"""From what the user typed to the list of inputs."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tfr_cli.errors import AccessDenied, Notices, Place, Problem, StorageError
from tfr_cli.redaction import numbered, without_secrets
from tfr_cli.storage.base import STDIO, Entry, Input
from tfr_cli.storage.find import names
from tfr_cli.storage.find.listing import describe
from tfr_cli.storage.find.names import named_as_data
from tfr_cli.storage.find.non_data import (
    Skipped,
    note_skipped,
    without_bystanders,
    without_sidecars,
)
from tfr_cli.storage.find.walking import FolderWalker, glob_base
from tfr_cli.storage.overlap import overlapped
from tfr_cli.storage.paths import (
    base_name,
    folder_of,
    is_url,
    is_web,
    plain,
    split_query,
)
from tfr_cli.storage.streams import open_stream, read_exactly

_SMALL_FILE = 1 << 26
_MOST_SUGGESTIONS = 100  # Comparing names is slow, and a list of inputs may be wrong throughout.


class ListedPath(str):
    """A path from --files-from. No shell chose it, so it is taken for a live file of its table."""


class Located(NamedTuple):
    inputs: list[Input]
    problems: list[Problem]  # What is missing or incomplete, and refusals of the rest.
    skipped: list[Skipped]  # Files beside the data that were judged not to be data.
    unfinished: list[str]  # What shows that a job or a copy has not ended.
    has_tfds_info: bool  # Whether a folder that was listed has that file.


def locate(
    specs: Sequence[str],
    is_data: Callable[[Input], bool],
    notices: Notices,
    allow_missing: bool = False,
    finds_text: bool = True,
) -> Located:
    """The inputs in order. `is_data` judges a file in a folder whose name does not.

    With `finds_text`, a folder that has no other data gives its CSV and JSON files.
    """
    finder = _Finder(is_data, allow_missing, finds_text, several=len(specs) > 1)
    paths = [plain(spec) for spec in specs]
    meant, bystanders = without_bystanders(paths, notices)
    for spec in meant:
        try:
            finder.add(spec)
        except StorageError as error:
            finder.missing.append(error.problem)
    found = {input.path for input in finder.inputs}
    skipped = [path for path in finder.skipped if path not in found]
    inputs = finder.inputs
    tables: list[Problem] = []
    links: list[Skipped] = []
    if len(inputs) != 1 or not inputs[0].named:  # One file that is asked for is read as it is.
        from tfr_cli.storage.find.links import without_second_names
        from tfr_cli.storage.find.tables import without_table_logs

        live = {plain(spec) for spec in specs if isinstance(spec, ListedPath)}
        inputs, skipped, tables = without_table_logs(inputs, skipped, finder.walker, live)
        inputs, links = without_second_names(inputs)
    inputs, sidecars = without_sidecars(inputs)
    reason = "it is not like the data beside it" if inputs else "it does not look like data"
    reason += " (name it, or its format with --from, to read it)"
    repeated = sorted(set(finder.walker.repeated))
    left_out = [
        *bystanders,
        *sidecars,
        *(Skipped(path, reason) for path in skipped),
        *(Skipped(path, "it is a backup, or a copy on its way") for path in finder.copies),
        *(Skipped(path, "it links to a folder already read") for path in repeated),
        *links,
    ]
    note_skipped(notices, left_out)
    problems = [*finder.commits.values(), *finder.missing, *finder.walker.problems, *tables]
    swept_up = set(paths) - set(meant) if meant else set()
    leftovers = {*swept_up, *finder.leftovers, *finder.walker.staging}
    return Located(
        _told_apart(inputs),
        [problem.redacted() for problem in problems],
        left_out,
        sorted(filter(_shows_unfinished_job, leftovers)),
        finder.walker.has_seen(names.TFDS_INFO),
    )


def _shows_unfinished_job(path: str) -> bool:
    name = base_name(path)
    return name == names.HADOOP_STAGING or name.endswith(names.HADOOP_COPYING)


def _told_apart(inputs: list[Input]) -> list[Input]:
    """URLs that differ only in their queries need names of their own."""
    urls = {input.url or input.path: input.path for input in inputs if is_web(input.path)}
    sharing, seen, names = Counter(urls.values()), Counter[str](), {}
    for url, shown in urls.items():
        if sharing[shown] > 1:
            seen[shown] += 1
            names[url] = numbered(shown, seen[shown])
    return [
        input._replace(path=names[url], url=url)
        if (url := input.url or input.path) in names
        else input
        for input in inputs
    ]


def read_small(path: str) -> bytes | None:
    """The content of a file of metadata, or None if there is no such file."""
    try:
        entry = describe(path)
    except AccessDenied:
        if is_url(path):  # Many servers answer 403 for what they do not have.
            return None
        raise
    if entry is None or entry.kind != "file":
        return None
    stream = open_stream(_input(path, entry))
    try:
        return read_exactly(stream, _SMALL_FILE if entry.size is None else entry.size)
    finally:
        stream.close()


def stat_input(path: str) -> tuple[int, float] | None:
    """A file's size and time of change, or None if it is gone or has no size."""
    entry = describe(path)
    return None if entry is None or entry.size is None else (entry.size, entry.modified)


class _Finder:
    def __init__(
        self, is_data: Callable[[Input], bool], allow_missing: bool, finds_text: bool, several: bool
    ) -> None:
        self._is_data, self._allow_missing, self._several = is_data, allow_missing, several
        self._finds_text = finds_text
        self.walker = FolderWalker()
        self.inputs: list[Input] = []
        self.missing: list[Problem] = []
        self.skipped: list[str] = []
        self.copies: list[str] = []
        self.leftovers: list[str] = []
        self.commits: dict[str, Problem] = {}  # The unfinished ones that concern the inputs.

    def add(self, spec: str) -> None:
        if spec == STDIO:
            self.inputs.append(Input(STDIO))
        elif (self._several or not is_url(spec)) and self._is_unsettled(spec):
            return  # One object alone is whole or absent, which is not worth a request.
        elif spec and (entry := _describe_unless_pattern(spec)):
            self._add_existing(spec, entry)
        elif split_query(spec)[1] and not is_web(spec):  # A version is of one object.
            self._absent(spec, "no object has this name and version")
        elif (base := glob_base(spec)) is not None:
            self._add_glob(spec, base)
        elif members := _shards_named_by(spec):
            self._add_shards(spec, members)
        else:
            self._absent(spec, "no such file or folder")

    def _add_existing(self, path: str, entry: Entry) -> None:
        if entry.kind == "broken":
            self._dangling(path)
        elif entry.kind == "folder":
            # Several folders such as out/day=1 and out/day=2 are the shell's reading of out/*.
            outer = names.innermost_partitions(path) if self._several else []
            self._extend(self._in_folder(path, outer))
        else:
            self.inputs.append(_input(path, entry, _partitions_above(path), named=True))

    def _in_folder(self, folder: str, outer: list[str]) -> list[Input]:
        found: list[Input] = []
        unnamed: list[Input] = []
        for path, entry in sorted(self.walker.files(folder)):
            if self._passed_over(path) or self._is_unsettled(path):
                continue
            below = path[len(folder) :].split("/")[:-1]
            input = _input(path, entry, names.parse_partitions(outer + below))
            if names.copy_of(path) is not None:
                self.copies.append(input.path)
            elif entry.kind == "broken" and named_as_data(path):
                self._dangling(path)
            elif entry.kind == "file":
                (found if named_as_data(path) else unnamed).append(input)
            else:
                self.skipped.append(input.path)
        verdicts = overlapped(self._holds_data, unnamed, remote=is_url(folder))
        found += (input for input, is_data in zip(unnamed, verdicts, strict=True) if is_data)
        others = [input for input, is_data in zip(unnamed, verdicts, strict=True) if not is_data]
        if others and not found and self._finds_text:
            from tfr_cli.storage.find.text_parts import text_parts

            found = text_parts(others)
            others = sorted(set(others) - set(found), key=lambda input: input.path)
        # A shard that is too damaged to recognise is still named like its fellows.
        shapes = {names.shape_of(input.path) for input in found} if others else set()
        for input in others:
            if names.shape_of(input.path) in shapes:
                found.append(input)
            else:
                self.skipped.append(input.path)
        return found

    def _passed_over(self, path: str) -> bool:
        name = base_name(path)
        if names.is_tfds_companion(name):
            return names.TFDS_INFO in self.walker.children(folder_of(path))
        if names.is_leftover(name):
            self.leftovers.append(path)
            return True
        return names.is_companion(name)

    def _is_unsettled(self, path: str) -> bool:
        journal = self.walker.unsettled(folder_of(path)).get(base_name(path))
        if journal:
            self.commits[journal.run] = journal.problem()
        return journal is not None

    def _holds_data(self, input: Input) -> bool:
        try:
            return self._is_data(input)
        except StorageError:
            return True  # It may be data, so reading it must fail aloud.

    def _add_glob(self, spec: str, base: str) -> None:
        problems = len(self.walker.problems)
        matches = self.walker.glob(base, split_query(spec)[0][len(base) :])
        if not matches and len(self.walker.problems) == problems:
            self._absent(spec, "no file matches this pattern")
        found = []
        outer = names.innermost_partitions(base)
        for path, entry in sorted(matches.items()):
            if self._passed_over(path) or self._is_unsettled(path):
                continue
            folders = outer + path[len(base) :].split("/")
            if entry.kind == "folder":
                if not names.is_staging(base_name(path)):
                    found += self._in_folder(path, folders)
            elif entry.kind == "broken":
                self._dangling(path)
            else:
                found.append(_input(path, entry, names.parse_partitions(folders[:-1])))
        self._extend(found)

    def _add_shards(self, spec: str, members: list[str]) -> None:
        # One listing is far cheaper than a question for each shard, but not every server lists.
        listed = self.walker.children_if_listable(folder_of(spec))
        if any(map(self._is_unsettled, members)):
            return
        partitions = _partitions_above(spec)
        if listed:
            entries = [listed.get(base_name(path)) for path in members]
        else:
            entries = overlapped(describe, members, remote=is_url(spec))
        absent = []
        for number, (path, entry) in enumerate(zip(members, entries, strict=True)):
            if entry and entry.kind == "file":
                self.inputs.append(_input(path, entry, partitions))
            else:
                absent.append(number)
        if len(absent) == len(members):
            self._absent(spec, f"none of its shards exists, such as {base_name(members[0])}")
        elif absent:
            from tfr_cli.storage.find.absent import missing_shards

            self.missing.append(missing_shards(spec, members, absent))

    def _extend(self, found: list[Input]) -> None:
        by_path = {input.path: input for input in found}
        self.inputs += [by_path[path] for path in sorted(by_path)]

    def _dangling(self, path: str) -> None:
        message = "it is a symbolic link that leads to no file"
        hint = "Restore what it points to, or remove the link."
        self.missing.append(Problem("unreadable", message, hint, Place(path), topic=path))

    def _absent(self, spec: str, message: str) -> None:
        if self._allow_missing:
            return
        from tfr_cli.storage.find.absent import probably_meant

        meant = probably_meant(spec) if len(self.missing) < _MOST_SUGGESTIONS else None
        other_way = ", or pass --allow-missing" if self._several else ""
        hint = f"Did you mean {meant}?" if meant else f"Check the path{other_way}."
        shown = spec or "''"
        self.missing.append(Problem("unreadable", message, hint, Place(shown), topic=shown))


def _shards_named_by(spec: str) -> list[str] | None:
    from tfr_cli.storage.find.shards import expand_shard_spec

    return expand_shard_spec(spec)


def _describe_unless_pattern(spec: str) -> Entry | None:
    try:
        return describe(spec)
    except AccessDenied:  # Many servers answer 403 for what they do not have.
        if is_url(spec) and (glob_base(spec) is not None or _shards_named_by(spec)):
            return None
        raise


def _input(
    path: str, entry: Entry, partitions: names.Partitions = (), named: bool = False
) -> Input:
    if is_web(path) and entry == Entry("file") and not named:  # An index page gives only names.
        entry = describe(path) or entry
    shown = without_secrets(path)
    url = None if shown == path else path
    return Input(shown, entry.size, partitions, named, url=url, version=entry.version)


def _partitions_above(path: str) -> names.Partitions:
    return names.parse_partitions(names.innermost_partitions(folder_of(path)))
