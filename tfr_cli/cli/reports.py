"""The files that --junit, --html and --markdown name."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from tfr_cli.errors import Place, UsageError
from tfr_cli.formats.detect import claimed_format, format_by_signature
from tfr_cli.storage.base import Input
from tfr_cli.storage.compression.kinds import recognise
from tfr_cli.storage.find.listing import describe
from tfr_cli.storage.output.claims import is_direct
from tfr_cli.storage.output.sinks import open_direct
from tfr_cli.storage.output.transaction import Transaction
from tfr_cli.storage.paths import failure, is_url, plain
from tfr_cli.storage.streams import open_stream, read_exactly

_HEAD = 4096
_JSON_OR_XML = rb'(?i)(\xef\xbb\xbf)?\s*(\{|\[\s*[\[{"]|<\?xml|<!doctype|<testsuite)'


class ReportKind(NamedTuple):
    """A kind of report, and how to know an earlier one by its first bytes."""

    flag: str
    title: str
    start: bytes  # A pattern.
    usual_name: str
    other_way: str = ", or remove the file"


JUNIT = ReportKind("--junit", "a JUnit report", rb"(<\?xml[^>]*>)?\s*<testsuites?\b", "report.xml")
PAGE = ReportKind(
    "--html",
    "a page of tfr's",
    rb"""(?s)<!doctype html>\n<html lang="en">.*default-src 'none'; img-src data:;""",
    "report.html",
    ", or pass -f/--force",
)


@contextmanager
def report_file(
    path: str | None, kind: ReportKind, inputs: Sequence[Input], force: bool = False
) -> Iterator[Callable[[bytes], None]]:
    """Gives the function that writes it. A path that will not do is refused before the work."""
    if path is None:
        yield lambda _: None
        return
    with Transaction(inputs, force=True) as outputs:
        outputs.claim([path])
        _check_replaceable(plain(path), kind, force)

        def write(content: bytes) -> None:
            with suppress(BrokenPipeError):
                draft = outputs.create(path)
                draft.write(content)
                outputs.commit([(draft, path)])

        yield write


def _check_replaceable(path: str, kind: ReportKind, force: bool) -> None:
    """`--junit *.tfrecord` names a shard, so not even --force lets a report replace records."""
    if is_direct(path) or not (entry := describe(path, "write")) or entry.kind != "file":
        return
    with closing(open_stream(Input(path, entry.size))) as stream:
        head = read_exactly(stream, _HEAD)
    if re.match(kind.start, head):
        return
    is_data = claimed_format(path) or format_by_signature(head) or recognise(head, path) != "none"
    if is_data or (head and not force):  # An empty file is what mktemp makes.
        message = f"{kind.flag} would replace this file, which is not {kind.title}"
        hint = f"Give the report a name of its own, as in {kind.flag} {kind.usual_name}"
        other_way = "" if is_data else kind.other_way
        raise UsageError(message, f"{hint}{other_way}.", Place(path))


def check_appendable(path: str, inputs: Sequence[Input]) -> None:
    """Other programs write to a CI job's summary too, so any text will do that is not data."""
    with Transaction(inputs, force=True) as outputs:
        if is_url(path := plain(path)):
            hint = "Name a local file, and copy it there afterwards."
            raise UsageError("--markdown cannot add to a file at a URL", hint, Place(path))
        outputs.claim([path])
    if not is_direct(path) and _is_data(path):
        hint = "Give the report a name of its own, as in --markdown summary.md."
        raise UsageError("--markdown would add to a data file", hint, Place(path))


def _is_data(path: str) -> bool:
    head = b""
    if os.path.isfile(path):
        with closing(open_stream(Input(path))) as stream:
            head = read_exactly(stream, _HEAD)
    if b"\0" in head or format_by_signature(head) or recognise(head, "") != "none":
        return True
    if os.path.realpath(path).lower().endswith((".md", ".markdown")):
        return False
    if path == os.environ.get("GITHUB_STEP_SUMMARY"):  # It has no suffix, and prose has commas too.
        return False
    if claimed_format(path) or claimed_format(os.path.realpath(path)):
        return True
    rows = re.sub(rb'"[^"]*"', b"", head).splitlines()[: -1 if len(head) == _HEAD else None]
    counts = ({row.count(sign) for row in rows} for sign in b",;\t")
    is_table = len(rows) > 1 and any(len(one) == 1 and one != {0} for one in counts)
    return is_table or bool(re.match(_JSON_OR_XML, head))


def append(path: str, text: str) -> None:
    """In one write, so that the reports of jobs that run side by side stay whole."""
    if is_direct(path := plain(path)):
        with suppress(BrokenPipeError), closing(open_direct(path)) as sink:
            sink.write(text.encode())
        return
    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, "ab") as file:
            # Only an empty line ends a table or a block of HTML that stands before it.
            file.write((b"\n\n" if file.tell() else b"") + text.encode())
    except OSError as error:
        raise failure(error, "write", path) from error
