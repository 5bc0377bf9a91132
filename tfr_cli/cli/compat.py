from contextlib import ExitStack
from functools import partial

import click

from tfr_cli.cli import exits, options, summary
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.cli.options import PATH
from tfr_cli.errors import UsageError


@declare(
    "compat",
    examples=[
        "tfr schema data/ --as avro --drop id > new.avsc && tfr convert data/ -o old.avro",
        "tfr compat old.avro new.avsc --junit report.xml",
    ],
)
@click.argument("old", type=PATH, nargs=-1, required=True)
@click.argument("new", type=PATH)
@click.option(
    "--mode",
    type=click.Choice(["backward", "forward", "full"], case_sensitive=False),
    default="backward",
    help="backward: NEW must read what each OLD wrote. forward: each OLD must read what NEW "
    "writes. full: both.  [default: backward]",
)
@options.as_json("Print the report as JSON.")
@click.option("--junit", type=PATH, metavar="FILE", help="Also write the report as JUnit XML.")
@summary.option
def command(
    run: Invocation,
    old: tuple[str, ...],
    new: str,
    mode: str,
    as_json: bool,
    junit: str | None,
    markdown: str | None,
) -> int:
    """Check that a new Avro schema can read what older ones wrote.

    Each of OLD and NEW is an .avsc file or an Avro dataset, of which only the headers are read.
    If the schemas are not compatible, it lists every cause with its fix, and exits 1.
    """
    from tfr_cli.cli.reports import JUNIT, report_file
    from tfr_cli.operations.compat import compat
    from tfr_cli.plan.opening import open_dataset
    from tfr_cli.render.compat import compat_junit, compat_lines

    for_people = not summary.takes_stdout(json=as_json, junit=junit, markdown=markdown)
    if (*old, new).count("-") > 1:
        raise UsageError("a pipe is named twice, and can be read only once", "Name it once.")
    settings = run.settings
    run.notices.lacking |= {"--allow-empty"}  # No hint is to offer it, since it gives no schema.
    with (
        summary.Summary(markdown, "compat", run, [*old, new], junit) as page,
        run.job(None) as job,
        ExitStack() as files,
    ):
        earlier = [files.enter_context(open_dataset([one], settings, job)) for one in old]
        latest = files.enter_context(
            open_dataset([new], settings.replace(allow_missing=False), job)
        )
        inputs = [input for side in (*earlier, latest) for input in side.files_read]
        page.keep_apart_from(inputs)
        write_junit = files.enter_context(report_file(junit, JUNIT, inputs))
        found = compat(earlier, latest, mode, settings)
        run.check_strict()
        if junit is not None:
            write_junit(compat_junit(found))
        code = exits.for_verdict(not found.ok, 0)
        broken_first = sorted(found.comparisons, key=lambda one: not one.breaks)
        page.add(code, partial(compat_lines, found._replace(comparisons=broken_first)))
    if as_json:
        run.say_json(found.as_json())
    elif for_people and not (run.quiet and found.ok):
        run.say(compat_lines(found, run.style))
    return code
