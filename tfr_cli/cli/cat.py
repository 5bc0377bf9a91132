import os
import stat
from functools import partial

import click

from tfr_cli.cli import options
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.cli.options import FEATURE
from tfr_cli.cli.outcome import conclude
from tfr_cli.errors import Place, UsageError
from tfr_cli.formats import PRINTED_FORMAT
from tfr_cli.formats.detect import claimed_format
from tfr_cli.model.values import Row
from tfr_cli.operations.cat import PRETTY, RAW, VIEW_NAMES, cat, check_view
from tfr_cli.options.settings import Settings
from tfr_cli.plan.opening import for_a_look, for_printing
from tfr_cli.render.style import Style, encoded
from tfr_cli.sinks.target import check_suffix
from tfr_cli.source.dataset import Dataset
from tfr_cli.storage.base import STDIO
from tfr_cli.storage.terminal import is_terminal


@declare(
    "cat",
    examples=["tfr cat data/ -n 3", "tfr cat data/ --fields label | jq '.label[0]'"],
    more_formats=VIEW_NAMES,
)
@options.output("Write to this file. With --raw and several values, to this folder.", False)
@click.option("--with-source", is_flag=True, help="Add each record's file, index and offset.")
@click.option("--full", is_flag=True, help="Do not shorten long values on a terminal.")
@click.option("--no-pager", is_flag=True, help="Do not use a pager.")
@click.option("--raw", type=FEATURE, metavar="FEATURE", help="Write only this feature's bytes.")
@click.option(
    "--name", metavar="TEMPLATE", help="Name the files of --raw, as in '{label}/{#}.jpg'."
)
def command(
    run: Invocation,
    output: str | None,
    with_source: bool,
    full: bool,
    no_pager: bool,
    raw: str | None,
    name: str | None,
) -> int:
    """Print records: laid out for reading on a terminal, and as JSON lines in a pipe."""
    output = output or STDIO
    form = run.settings.to or _usual_form(output, with_source, raw)
    check_view(form, with_source, raw)
    if name is not None and not (raw and output != STDIO):
        raise UsageError("--name is for the files of --raw", "Give --raw FEATURE -o DIR.")
    if output == STDIO and (form == PRETTY or run.settings.limit is not None):
        run.settings = for_a_look(run.settings, prints_records=form in (PRETTY, PRINTED_FORMAT))
    elif output == STDIO and form == PRINTED_FORMAT:
        run.settings = for_printing(run.settings)
    style = run.style if output == STDIO else None
    pages = output == STDIO and not no_pager and run.settings.watch is None
    # A bar would be mixed with what the next program in a pipe prints.
    to_file = output != STDIO or stat.S_ISREG(os.fstat(1).st_mode)
    with run.dataset("Reading" if to_file else None) as dataset, run.pager(pages):
        if raw:
            from tfr_cli.sinks.blobs import write_blobs

            written = write_blobs(dataset, run.settings, raw, output, name)
        else:
            if not run.settings.to and form != PRETTY:
                check_suffix(output, form, is_printed=True)
            labels = _label_names(dataset, run.settings) if form == PRETTY else {}
            show = partial(_pretty, style, full, labels)
            written = cat(dataset, run.settings.replace(to=form), output, with_source, show)
    return conclude(run, written, "value" if raw else "record")


def _usual_form(output: str, with_source: bool, raw: str | None) -> str:
    if raw:
        return RAW
    if with_source:
        return PRINTED_FORMAT
    on_screen = output == STDIO and is_terminal(1)
    return claimed_format(output) or (PRETTY if on_screen else PRINTED_FORMAT)


def _label_names(dataset: Dataset, settings: Settings) -> dict[str, list[str]]:
    from tfr_cli.formats.tfds.folder import label_names

    # After those, a label's name may be another field's.
    return (
        {} if settings.rename or settings.pack else label_names(dataset.inputs, settings.limits())
    )


def _pretty(
    style: Style | None, full: bool, labels: dict[str, list[str]], row: Row, place: Place
) -> bytes:
    from tfr_cli.render.pretty import pretty, with_label_names

    width, color = (style.width or 100, style.color) if style else (100, False)
    return encoded(pretty(with_label_names(row, labels), str(place), width, color, full))
