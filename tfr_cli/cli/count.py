from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from tfr_cli.cli import exits, options
from tfr_cli.cli.command import declare
from tfr_cli.cli.invocation import Invocation
from tfr_cli.errors import UsageError
from tfr_cli.operations.count import count
from tfr_cli.render.text import plural, safe
from tfr_cli.source.dataset import Dataset

if TYPE_CHECKING:
    from tfr_cli.operations.count_values import Ranking

_AT_ONCE = 1 << 12  # Values. There may be millions, so they are spelled and written in parts.


@declare(
    "count",
    examples=["tfr count data/ --by label", "tfr count --per-file 'data/train-*.tfrecord.gz'"],
)
@click.option("--per-file", is_flag=True, help="List each file's count and path.")
@options.as_json()
def command(run: Invocation, per_file: bool, as_json: bool) -> int:
    """Count the records.

    A damaged file makes it fail, unless --skip-corrupt is given.
    """
    by = run.settings.by
    if per_file and by is not None and not as_json:
        raise UsageError("--by and --per-file each make a list", "Choose one, or add --json.")
    with run.dataset("Counting") as dataset:
        counts = count(dataset, run.settings)
    by_file = [(file.path, file.records) for file in counts.files]
    splits = {}
    if as_json or per_file:
        from tfr_cli.source.splits import records_by_split

        splits = records_by_split(dataset.inputs, by_file)
    values = None if counts.values is None else _named(counts.values, dataset, by or "")
    if as_json:
        files = [{"path": path, "records": records} for path, records in by_file]
        report: dict[str, Any] = {"records": counts.records, "files": files}
        if splits:
            report["splits"] = splits
        if values is None:
            run.say_json(report)
        else:
            _write(_json_with_values(report, values))
    elif values is not None:
        keys = ("records", "value", "name")
        lines = ("\t".join(_spelled(one[key]) for key in keys if key in one) for one in values)
        _write("\n".join(some) + "\n" for some in _in_parts(lines))
    elif per_file:
        run.say(f"{records}\t{run.path(path)}" for path, records in by_file)
        for name, records in splits.items():  # As notes, so that each line is still a file.
            run.notices.note(f"the split {name} has {plural(records, 'record')}")
    else:
        run.say([str(counts.records)])
    return exits.for_verdict(False, counts.damaged)


def _named(counts: Ranking, dataset: Dataset, feature: str) -> Iterator[dict[str, Any]]:
    """With the name of each that is a label's number."""
    from tfr_cli.formats.tfds.folder import label_names, name_of_label

    names = label_names(dataset.inputs, dataset.options.limits).get(feature, [])
    named = ((one, name_of_label(names, one.value)) for one in counts)
    return (one._asdict() | ({"name": name} if name else {}) for one, name in named)


def _in_parts(items: Iterator[Any]) -> Iterator[list[Any]]:
    return iter(lambda: list(islice(items, _AT_ONCE)), [])


def _json_with_values(report: dict[str, Any], values: Iterator[dict[str, Any]]) -> Iterator[str]:
    yield _json(report)[:-1] + ',"values":['
    for at, some in enumerate(_in_parts(values)):
        yield "," * bool(at) + _json(some)[1:-1]
    yield "]}\n"


def _json(value: Any) -> str:
    import json

    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace").decode()


def _write(parts: Iterable[str]) -> None:
    from tfr_cli.render.style import encoded
    from tfr_cli.storage.output.sinks import stdout_sink

    with suppress(BrokenPipeError):
        for part in parts:
            stdout_sink().write(encoded(part))


def _spelled(value: Any) -> str:
    """Text is bare, and anything else is JSON."""
    if type(value) is int:
        return str(value)
    return safe(value if isinstance(value, str) else _json(value))
