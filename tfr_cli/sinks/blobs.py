"""`cat --raw FEATURE`: the bytes of a feature's values, which are never glued together."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from tfr_cli.errors import DataError, Place, UsageError, did_you_mean
from tfr_cli.formats import PRINTED_FORMAT
from tfr_cli.model.blobs import blob_kind, is_text
from tfr_cli.model.paths import row_parts, row_paths, value_at
from tfr_cli.model.scalars import base64_bytes
from tfr_cli.model.values import Row
from tfr_cli.options.settings import Settings
from tfr_cli.plan.plan import as_values
from tfr_cli.plan.runner import Runner
from tfr_cli.plan.shaper import Shaper
from tfr_cli.sinks.blob_names import FileNames
from tfr_cli.sinks.files import Outputs, Written
from tfr_cli.sinks.target import choose_target
from tfr_cli.source.dataset import Dataset
from tfr_cli.storage.base import STDIO
from tfr_cli.storage.output.transaction import Draft, Transaction
from tfr_cli.storage.paths import join
from tfr_cli.storage.terminal import is_terminal


class _Blob(NamedTuple):
    record: int  # Its place among the records of all the inputs.
    number: int | None  # Its place in the record, if that has several.
    data: bytes
    row: Row
    place: Place


def write_blobs(
    dataset: Dataset, settings: Settings, feature: str, output: str, template: str | None
) -> Written:
    """To stdout or a file, the one value. To a folder, a file for each."""
    names = None if template is None else FileNames(template, output)
    with Outputs(dataset, settings) as outputs:
        runner, files = outputs.start(as_values(settings)), outputs.transaction
        if output == STDIO:
            named = [_print_value(runner, files, feature)]
        else:
            named = list(_save_values(runner, files, feature, output, names))
        return outputs.commit(named, [1] * len(named))._replace(format="")


def _print_value(runner: Runner, outputs: Transaction, feature: str) -> tuple[Draft, str]:
    first, *others = islice(_values(runner, feature), 2)
    if others:
        raise UsageError(
            f"'{feature}' has more than one value, and stdout takes only one",
            "Write a file for each with -o DIR, or choose a record with --skip N -n 1. "
            "For text, leave out --raw and pipe into `jq -r`.",
        )
    if is_terminal(1) and first.data and not is_text(first.data):
        raise UsageError("the value is binary, and stdout is a terminal", "Redirect it to a file.")
    draft, settings = outputs.create(STDIO), runner.plan.settings.replace(to=PRINTED_FORMAT)
    target = choose_target(STDIO, settings, runner.dataset.job, lambda: PRINTED_FORMAT)
    sink = Shaper(target).compressing(draft)
    sink.write(first.data)
    sink.close()
    return draft, STDIO


def _save_values(
    runner: Runner, outputs: Transaction, feature: str, output: str, names: FileNames | None
) -> Iterator[tuple[Draft, str]]:
    for path, data in _with_paths(runner, feature, output, names):
        outputs.claim([path])
        draft = outputs.create(path)
        draft.write(data)
        draft.close()
        yield draft, path


def _with_paths(
    runner: Runner, feature: str, output: str, names: FileNames | None
) -> Iterator[tuple[str, bytes]]:
    values = _values(runner, feature)
    first = list(islice(values, 2))
    if not names and _is_named_as_file(output, first[0].data):
        if len(first) == 1:
            yield output, first[0].data
            return
        runner.dataset.job.notices.note(f"there are several values, so {output} is a folder")
    for record, number, data, row, place in chain(first, values):
        if names:
            yield names.path(row, place, record, number), data
        else:
            name = f"{record:06}" if number is None else f"{record:06}-{number:03}"
            yield join(output, name + blob_kind(data).suffix), data


def _is_named_as_file(output: str, data: bytes) -> bool:
    """A folder's name may have a dot too, as in images.v2."""
    suffix = os.path.splitext(output)[1].lower()
    if not suffix or os.path.isdir(output):
        return False
    from mimetypes import MimeTypes

    return suffix == blob_kind(data).suffix or any(suffix in one for one in MimeTypes().types_map)


def _rows(runner: Runner) -> Iterator[tuple[Place, Row]]:
    for _, batch in runner.batches(lambda batch: batch.decode()):
        yield from ((batch.places[at], row) for at, row in enumerate(batch.rows))
    runner.finish()


def _values(runner: Runner, feature: str) -> Iterator[_Blob]:
    names: set[str] = set()
    found = False
    times_named = Counter(input.path for input in runner.dataset.inputs)
    seen: Counter[Place] = Counter()
    for position, (place, row) in enumerate(_rows(runner)):
        before = runner.records_before[place.path]
        record = before[seen[place]] + (place.record or 0)
        if runner.plan.settings.explode:  # Several have one place.
            record = runner.plan.settings.skip + position
        elif times_named[place.path] > 1:
            seen[place] += 1
        holders = row_parts(row)
        blobs = list(_blobs([value_at(holder, feature) for holder in holders], feature, place))
        for number, data in enumerate(blobs):
            found = True
            yield _Blob(record, number if len(blobs) > 1 else None, data, row, place)
        if not found and len(names) < runner.dataset.options.limits.features:
            names.update(path for holder in holders for path in row_paths(holder))
    if not found:
        hint = did_you_mean(feature, names) or "See the features with `tfr schema`."
        raise UsageError(f"no record has a value for '{feature}'", hint)


def _blobs(value: Row, feature: str, place: Place) -> Iterator[bytes]:
    if isinstance(value, list):
        yield from (blob for item in value for blob in _blobs(item, feature, place))
    elif (data := base64_bytes(value)) is not None:
        yield data
    elif isinstance(value, bytes | str):
        yield value if isinstance(value, bytes) else value.encode()
    elif isinstance(value, dict) and value.keys() == {"bytes", "path"} and value["bytes"]:
        yield from _blobs(value["bytes"], feature, place)  # Hugging Face's image or sound.
    elif value is not None:
        hint = f"Print it with --fields {feature}."
        raise DataError(f"'{feature}' holds neither bytes nor text", hint, place, "schema")
