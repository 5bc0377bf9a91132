import os
import stat
from collections.abc import Iterable

import click

from tfr_cli.cli import options
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.cli.outcome import conclude
from tfr_cli.conversion.target import choose_target
from tfr_cli.engine.dataset import Dataset
from tfr_cli.errors import UsageError
from tfr_cli.formats.detect import claimed_format
from tfr_cli.operations import cat
from tfr_cli.operations.convert import Written, convert
from tfr_cli.operations.pipeline import Pipeline
from tfr_cli.render.style import encoded
from tfr_cli.storage.base import STDIO
from tfr_cli.storage.output.transaction import Transaction

_VIEWS = ("pretty", "raw")


@declare(
    "cat",
    examples=["tfr cat data/ -n 3", "tfr cat data/ --fields label | jq '.label[0]'"],
    shared=[
        options.inputs,
        options.watching,
        lambda: options.writing(_VIEWS),
        options.transforms,
        options.decoding,
    ],
)
@options.output("Write to this file, or with --raw to a file per value in this folder.", False)
@click.option("--with-source", is_flag=True, help="Add each record's file, index and offset.")
@click.option("--raw", metavar="FEATURE", help="Write the bytes of this feature's value.")
def command(run: Invocation, output: str | None, with_source: bool, raw: str | None) -> int:
    """Print records: as JSON lines when piped, and for reading on a terminal."""
    output = output or STDIO
    on_screen = output == STDIO and os.isatty(1)
    form = run.settings.to or (None if with_source else claimed_format(output))
    form = form or ("raw" if raw else "pretty" if on_screen and not with_source else "jsonl")
    if with_source and (raw or form not in ("jsonl", "proto-json", "pretty")):
        raise UsageError("--with-source is for JSON lines", "Leave out --to and --raw.")
    if raw and run.settings.to not in (None, "raw"):
        raise UsageError("--raw writes bytes as they are", "Leave out --to.")
    # A bar would be mixed with what the next program in a pipe prints.
    to_file = output != STDIO or stat.S_ISREG(os.fstat(1).st_mode)
    with run.dataset("Reading" if to_file else None) as dataset:
        if form in ("jsonl", "pretty"):
            cat.suggest_pickle(dataset, run.settings)
        if raw:
            written = _extract(run, dataset, raw, output)
        elif form in _VIEWS or with_source:
            written = _view(run, dataset, form, output)
        else:
            written = convert(dataset, run.settings._replace(to=form), output)
    return conclude(run, written, "value" if raw else "record")


def _extract(run: Invocation, dataset: Dataset, feature: str, output: str) -> Written:
    from tfr_cli.model.blobs import is_text
    from tfr_cli.operations.extract import only_value, save_values

    with cat.viewing(dataset, run.settings) as pipeline:
        if output != STDIO:
            return save_values(pipeline, feature, output)
        value = only_value(pipeline, feature)
    if os.isatty(1) and value and not is_text(value):
        raise UsageError("the value is binary, and stdout is a terminal", "Redirect it to a file.")
    return _write(run, pipeline, [value], output)


def _view(run: Invocation, dataset: Dataset, form: str, output: str) -> Written:
    settings = run.settings._replace(to={"raw": "tfrecord", "pretty": "jsonl"}.get(form, form))
    target = choose_target(output, settings, dataset.job, lambda: form)
    with Pipeline(dataset, settings, target) as pipeline:
        if form == "pretty":
            return _write(run, pipeline, _pretty(run, pipeline, output == STDIO), output)
        pieces = cat.raw_payloads(pipeline) if form == "raw" else cat.lines_with_source(pipeline)
        return _write(run, pipeline, pieces, output)


def _pretty(run: Invocation, pipeline: Pipeline, to_stdout: bool) -> Iterable[bytes]:
    from tfr_cli.render.pretty import pretty

    style = run.style
    width, color = (style.width or 100, style.color) if to_stdout else (100, False)
    for place, row in cat.rows(pipeline):
        yield encoded(pretty(row, str(place), width, color))


def _write(run: Invocation, pipeline: Pipeline, pieces: Iterable[bytes], output: str) -> Written:
    from tfr_cli.conversion.shard_writer import compressing

    with Transaction(pipeline.dataset.inputs, run.settings.force) as outputs:
        outputs.claim([output])
        draft = outputs.create(output)
        sink = compressing(draft, pipeline.conversion.target)
        for piece in pieces:
            sink.write(piece)
        sink.close()
        outputs.commit([(draft, output)])
    return Written({STDIO: 0}, pipeline.policy.dropped)
