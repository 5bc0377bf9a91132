"""The Python API. Its keywords are the commands' options, with `_` for `-`."""

from __future__ import annotations

import os
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from tfr_cli.engine import quantities
from tfr_cli.engine.dataset import Dataset
from tfr_cli.engine.presence import require_inputs
from tfr_cli.engine.problem_policy import check_strict
from tfr_cli.engine.settings import Settings
from tfr_cli.errors import Notices, Problem, UsageError, near_miss
from tfr_cli.formats import DEFAULT_FORMAT
from tfr_cli.model import values

Path = str | os.PathLike[str]
Inputs = Path | Iterable[Path]

_PARSERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("memory", "size"), quantities.parse_size),
    **dict.fromkeys(("watch", "idle_timeout"), quantities.parse_duration),
    "sample": quantities.parse_fraction,
}
_REPEATABLE = (
    "columns",
    "null",
    "fill_null",
    "pack",
    "cast",
    "fields",
    "drop",
    "rename",
    "beam_option",
)
_LEAST = {
    "skip": 0,
    "skip_lines": 0,
    "limit": 0,
    "sample": 0,
    "jobs": 1,
    "shards": 1,
    "records": 1,
    "size": 1,
}
_LAYOUT = ("shards", "records", "size", "ratio", "by", "template", "suffix")


class ValidationReport(dict[str, Any]):
    """The report of `tfr validate --json`. It is true when the dataset passes."""

    @property
    def ok(self) -> bool:
        return bool(self["ok"])

    @property
    def records(self) -> int:
        return int(self["records"])

    def __bool__(self) -> bool:
        return self.ok


def read(inputs: Inputs, decoder: str = "auto", **options: Any) -> Iterator[Any]:
    """The records, as `tfr cat` selects them. An Example is a dict of lists.

    Damage raises DataError, after the good records before it, unless `skip_corrupt` is set.
    """
    # Building Python objects holds the GIL, so more threads would only take turns.
    named = None if decoder == "auto" else decoder
    settings = _settings({"jobs": 1, **options, "decoder": named})
    return _records(_dataset(inputs, settings), settings)


def write(records: Iterable[Any], output: Path, **options: Any) -> dict[str, int]:
    """Write as `tfr convert` does, or as `tfr split` with `shards`, `size` or `ratio`.

    Gives each file's path with its count of records. Nothing appears until all is written.
    """
    from tfr_cli.engine.given_rows import GivenRows
    from tfr_cli.formats.detect import claimed_format
    from tfr_cli.operations.convert import convert
    from tfr_cli.operations.split import Layout, split

    if isinstance(records, str | bytes | Mapping):
        raise UsageError("`records` is one record, not several", "Put it in a list.")
    if "shard_records" in options:  # The command's --records, whose name is taken here.
        options["records"] = options.pop("shard_records")
    layout = Layout(**{n: _value(n, options.pop(n)) for n in _LAYOUT if n in options})
    path, settings = os.fspath(output), _settings(options)
    if not (settings.to or claimed_format(path + (layout.suffix or ""))):
        settings = settings._replace(to=DEFAULT_FORMAT)
    # One thread reads, so that `records` is drawn on the caller's own.
    job = settings.job(Notices(_warn))._replace(jobs=1)
    with GivenRows(records, settings.read_options(), job) as dataset:
        if any(layout):
            return split(dataset, settings, path, layout).files
        return convert(dataset, settings, path).files


def count(inputs: Inputs, *, no_verify: bool = False, **options: Any) -> int:
    """The number of records. Damage raises DataError."""
    from tfr_cli.operations.count import count

    settings = _settings(options)
    with _dataset(inputs, settings) as dataset:
        files = count(dataset, verify=not no_verify)
        check_strict(dataset.job.notices, settings.strict)
        return sum(file.records for file in files)


def validate(
    inputs: Inputs,
    *,
    expect_count: int | None = None,
    allow_empty: bool = False,
    partial: bool = False,
    **options: Any,
) -> ValidationReport:
    """Check as `tfr validate` does. Problems are in the report, and are not raised."""
    from tfr_cli.operations.validate.report import Expectations, validate

    settings, expected = _settings(options), Expectations(expect_count, allow_empty, partial)
    with _dataset(inputs, settings, required=False) as dataset:
        return ValidationReport(validate(dataset, settings, expected).as_json())


def _records(dataset: Dataset, settings: Settings) -> Iterator[Any]:
    from tfr_cli.formats.batch import Batch, RowBatch
    from tfr_cli.operations.cat import viewing

    def make(batch: Batch) -> Iterator[RowBatch | Problem]:
        if decoded := batch.as_rows():  # Into the types that keep their kinds.
            return iter([RowBatch(list(map(_plain, decoded.rows)), batch.places, batch.size)])
        return batch.decode(exact=True)

    with dataset, viewing(dataset, settings) as pipeline:
        unwrap = pipeline.conversion.target.style.unwrap
        for _, batch in pipeline.run(make):
            yield from (
                (values.unwrapped(row, unwrap) for row in batch.rows) if unwrap else batch.rows
            )
        pipeline.finish()


def _plain(value: Any) -> Any:
    if isinstance(value, values.FloatList):
        from array import array

        return array("f", value).tolist()
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return list(map(_plain, value)) if isinstance(value, list) else value


def _warn(level: str, text: str) -> None:
    if level == "warning":
        warnings.warn(text, stacklevel=_depth_of_caller())


def _depth_of_caller() -> int:
    """So that a warning shows the user's own line, and their filters by module apply."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
    packages = (frame.f_globals.get("__name__", "").partition(".")[0] for frame in frames)
    ours = ("tfr_cli", "contextlib")
    return next((depth for depth, name in enumerate(packages, 1) if name not in ours), 1)


def _dataset(inputs: Inputs, settings: Settings, required: bool = True) -> Dataset:
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    dataset = settings.dataset([os.fspath(path) for path in paths], settings.job(Notices(_warn)))
    if required and settings.watch is None:
        require_inputs(dataset, settings.allow_missing)
    return dataset


def _settings(options: dict[str, Any]) -> Settings:
    if "from" in options:
        options["from_"] = options.pop("from")
    for name in options.keys() - Settings._fields:
        meant = near_miss(name, [*Settings._fields, *_LAYOUT])
        raise TypeError(f"unexpected keyword '{name}'" + (f": is it '{meant}'?" if meant else ""))
    return Settings(**{n: _value(n, value) for n, value in options.items() if value is not None})


def _value(name: str, value: Any) -> Any:
    """A keyword takes what its flag takes, and also Python's own way to say the same."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if name in _REPEATABLE or (name == "ratio" and isinstance(value, Mapping)):
        texts = _as_flags(value)
        return ",".join(texts) if name == "ratio" else texts
    try:
        if name in _PARSERS and isinstance(value, str):
            value = _PARSERS[name](value)
    except ValueError as error:
        raise UsageError(f"{name}: {error}") from None
    most = 1 if name == "sample" else float("inf")
    if name in _LEAST and value is not None and not _LEAST[name] <= value <= most:
        raise UsageError(f"{name} cannot be {value}")
    return value


def _as_flags(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{name}={','.join(_as_flags(item))}" for name, item in value.items()]
    return list(map(str, value if isinstance(value, list | tuple) else [value]))
