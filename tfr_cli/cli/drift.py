from contextlib import ExitStack
from functools import partial

import click

from tfr_cli.cli import exits, options, summary
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.cli.options import PATH
from tfr_cli.errors import StorageError


@declare(
    "drift",
    examples=[
        "tfr drift data/ train.tfrecord --drop id",
        "tfr stats data/ --json > baseline.json && tfr drift baseline.json data/ --html drift.html",
    ],
)
@click.argument("baseline", type=PATH)
@click.argument("new", type=PATH)
@options.as_json("Print the report as JSON.")
@click.option("--junit", type=PATH, metavar="FILE", help="Also write the report as JUnit XML.")
@click.option("--html", type=PATH, metavar="FILE", help="Also write an HTML page of histograms.")
@summary.option
def command(
    run: Invocation,
    baseline: str,
    new: str,
    as_json: bool,
    junit: str | None,
    html: str | None,
    markdown: str | None,
) -> int:
    """Compare each feature's distribution, and exit 1 if any has drifted.

    BASELINE and NEW are each a dataset, or a file saved by `tfr stats --json`. A feature has
    drifted if it was added or removed, if its type changed, or if the distance between its two
    distributions is more than --max-drift and more than chance explains. Give an option such as
    --where both here and when you save the statistics.
    """
    from tfr_cli.cli.reports import JUNIT, PAGE, report_file
    from tfr_cli.operations.drift import drift, located
    from tfr_cli.render.drift.document import drift_document, drift_junit
    from tfr_cli.render.drift.terminal import drift_lines

    on_stdout = summary.takes_stdout(json=as_json, junit=junit, html=html, markdown=markdown)
    settings = run.settings
    with (
        summary.Summary(markdown, "drift", run, [baseline, new], junit, html) as page,
        run.job("Reading") as job,
        located([baseline], [new], settings, job) as sides,
        ExitStack() as files,
    ):
        inputs = [input for side in sides for input in side.files_read]
        page.keep_apart_from(inputs)
        write_page = files.enter_context(report_file(html, PAGE, inputs, settings.force))
        write_junit = files.enter_context(report_file(junit, JUNIT, inputs, settings.force))
        found = drift(sides, settings)
        if found.no_verdict:
            if as_json:
                run.say_json(drift_document(found))
            hint = "Compare more records, or compare these one by one with `tfr diff`."
            if not (found.baseline.records and found.new.records):
                hint = "Check the path, and any option that chooses records."
            raise StorageError(f"drift cannot be judged: {found.no_verdict}", hint)
        if html is not None:
            from tfr_cli.render.drift.page import drift_page

            write_page(drift_page(found))
        if junit is not None:
            write_junit(drift_junit(found))
        code = exits.for_verdict(bool(found.drifted), found.damaged)
        page.add(code, partial(drift_lines, found))
    if as_json:
        run.say_json(drift_document(found))
    elif not on_stdout and (found.drifted or not run.quiet):
        run.say(drift_lines(found, run.style))
    return code
