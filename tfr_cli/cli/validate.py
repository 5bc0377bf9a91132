from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import click

from tfr_cli.cli import exits, options, summary
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.cli.options import PATH
from tfr_cli.operations.validate.report import Validation, validate
from tfr_cli.options.settings import Settings
from tfr_cli.plan.summaries import FileSummary
from tfr_cli.render.validation import file_lines, report_lines, summary_lines
from tfr_cli.source.dataset import Dataset


@declare(
    "validate",
    examples=[
        "tfr validate data/*.tfrecord.gz",
        "tfr validate data/ --decoder example --strict --junit report.xml",
    ],
)
@options.as_json("Print the report as JSON.")
@click.option("--junit", type=PATH, metavar="FILE", help="Also write the report as JUnit XML.")
@summary.option
@click.option("--list-bad", is_flag=True, help="Print only the paths of the files that fail.")
def command(
    run: Invocation, as_json: bool, junit: str | None, markdown: str | None, list_bad: bool
) -> int:
    """Check every file to its end, then the dataset as a whole.

    TFRecord payloads are parsed only with --schema or --decoder. An .avsc file is checked as an
    Avro schema.
    """
    for_people = not summary.takes_stdout(
        json=as_json, list_bad=list_bad, junit=junit, markdown=markdown
    )

    def on_arrival(file: FileSummary) -> None:
        if for_people:
            run.say(file_lines(file, run.style))

    with (
        summary.Summary(markdown, "validate", run, run.inputs, junit) as page,
        run.dataset("Validating", required=False) as dataset,
        ExitStack() as files,
    ):
        page.keep_apart_from(dataset.files_read)
        if junit is not None:
            from tfr_cli.cli.reports import JUNIT, report_file

            write_junit = files.enter_context(report_file(junit, JUNIT, dataset.files_read))
        report = _report(dataset, run.settings, on_arrival)
        codes = {problem.code for problem in report.failures()}
        code = (
            exits.BAD_DATA if codes - {"unreadable"} else exits.NO_VERDICT if codes else exits.CLEAN
        )
        if junit is not None:
            from tfr_cli.render.junit import validation_junit

            write_junit(validation_junit(report))
        page.add(code, partial(summary_lines, report, dataset.specs))
    if as_json:
        run.say_json(report.as_json())
    elif list_bad:
        run.say(map(run.path, report.bad_files()))
        for problem, _ in report.problems:
            run.tell(problem.severity, str(problem))
    elif for_people and not (run.quiet and report.ok):
        run.say(report_lines(report, run.style, list_files=run.settings.watch is None))
    return code


def _report(
    dataset: Dataset, settings: Settings, on_arrival: Callable[[FileSummary], None]
) -> Validation:
    if not (settings.schema or any(one.path.lower().endswith(".avsc") for one in dataset.inputs)):
        return validate(dataset, settings, on_arrival)
    from tfr_cli.operations.validate.avro_schemas import validate_with_schemas

    return validate_with_schemas(dataset, settings, on_arrival)
