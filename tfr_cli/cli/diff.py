from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from tfr_cli.cli import exits, options, summary
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.cli.options import FEATURE, PATH
from tfr_cli.errors import UsageError

if TYPE_CHECKING:
    from tfr_cli.render.style import Style
    from tfr_cli.source.dataset import Dataset


@declare(
    "diff",
    examples=["tfr diff data/ train.tfrecord", "tfr diff --unordered --json data/ train.tfrecord"],
)
@click.argument("a", type=PATH)
@click.argument("b", type=PATH)
@click.option("--unordered", is_flag=True, help="Ignore the order of the records.")
@click.option(
    "--key",
    "keys",
    type=FEATURE,
    multiple=True,
    metavar="a,b",
    help="Pair the records by these fields, in any order.",
)
@click.option("--overlap", is_flag=True, help="Look for records in both, and exit 1 if any.")
@click.option(
    "--by", type=FEATURE, metavar="FEATURE", help="With --overlap, compare only this feature."
)
@options.as_json()
@summary.option
def command(
    run: Invocation,
    a: str,
    b: str,
    unordered: bool,
    keys: Sequence[str],
    overlap: bool,
    by: str | None,
    as_json: bool,
    markdown: str | None,
) -> int:
    """Compare two datasets by content, and exit 1 if they differ.

    Sharding, compression, format and the order of fields are ignored. A and B are each a file, a
    folder, a quoted glob, shards such as train@8, a URL, or - for stdin.
    """
    from tfr_cli.plan.opening import open_dataset

    if a == b == "-":
        raise UsageError("stdin can be only one of the two datasets", "Name a file for the other.")
    if by is not None and not overlap:
        raise UsageError("--by names the values that --overlap looks for", "Add --overlap.")
    if keys and overlap:
        raise UsageError("--key and --overlap do not go together", "--overlap takes --by FEATURE.")
    summary.takes_stdout(json=as_json, markdown=markdown)
    settings = run.settings
    with (
        summary.Summary(markdown, "diff", run, [a, b]) as page,
        run.job("Comparing") as job,
        open_dataset([a], settings, job) as first,
        open_dataset([b], settings, job) as second,
    ):
        page.keep_apart_from([*first.files_read, *second.files_read])
        if overlap:
            found = _overlap(run, first, second, by)
        else:
            found = _difference(run, first, second, unordered, keys)
        run.check_strict()
        code = exits.for_verdict(found.has_failed, found.damaged)
        page.add(code, found.lines)
    if as_json:
        run.say_json(found.document())
    elif markdown != "-" and (found.has_failed or not run.quiet):
        run.say(found.lines(run.style))
    return code


class _Verdict(NamedTuple):
    has_failed: bool
    damaged: int
    document: Callable[[], Any]
    lines: Callable[[Style], Iterable[str]]


def _difference(
    run: Invocation, a: Dataset, b: Dataset, unordered: bool, keys: Sequence[str]
) -> _Verdict:
    from tfr_cli.operations.diff.compare import diff
    from tfr_cli.render.diff import difference_json, difference_lines

    if keys:
        from tfr_cli.operations.diff.keyed import diff_by_key
        from tfr_cli.steps.changes import names_in

        keys = names_in("--key", keys)
        difference = diff_by_key(a, b, run.settings, keys)
    else:
        difference = diff(a, b, run.settings, unordered)
    document = partial(difference_json, difference, keys)
    lines = partial(difference_lines, difference, keys=keys)
    return _Verdict(not difference.equal, difference.damaged, document, lines)


def _overlap(run: Invocation, a: Dataset, b: Dataset, by: str | None) -> _Verdict:
    from tfr_cli.operations.diff.overlap import overlap
    from tfr_cli.render.overlap import overlap_json, overlap_lines

    found = overlap(a, b, run.settings, by)
    document, lines = partial(overlap_json, found), partial(overlap_lines, found)
    return _Verdict(bool(found.shared), found.damaged, document, lines)
