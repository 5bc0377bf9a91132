"""Plans what -d tfds, --decode, --explode and --load do, and checks them against the inputs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Self

from tfr_cli.engine.dataset import Dataset
from tfr_cli.errors import DataError, Place, Problem, UsageError
from tfr_cli.formats import FORMATS
from tfr_cli.formats.base import Span
from tfr_cli.formats.batch import Batch, RowBatch, map_batches
from tfr_cli.formats.unpacking.decode import Decode
from tfr_cli.formats.unpacking.explode import Explode, not_a_list
from tfr_cli.formats.unpacking.load import Load
from tfr_cli.formats.unpacking.names import changed_at, no_such_field
from tfr_cli.formats.unpacking.step import Step, Unpacking
from tfr_cli.model.paths import row_paths
from tfr_cli.model.values import Row, Schema
from tfr_cli.storage.base import STDIO
from tfr_cli.storage.paths import folder_of


def unpack(
    dataset: Dataset,
    tfds: bool,
    decode: Sequence[str],
    explode: Sequence[str],
    load: Sequence[str],
    load_from: str | None,
) -> None:
    """From now on, every reader of the dataset gives the unpacked records."""
    decoding = dataset.options.decoding
    named: list[Decode | Explode | Load] = [Decode.parse(text, decoding) for text in decode]
    named += map(Explode, explode)
    named += (Load.parse(text, load_from, decoding.limits) for text in load)
    stored_type = dataset.options.schema or _cell_types(dataset)
    steps = [_tfds_step(dataset)] if tfds and dataset.inputs else []

    def use_steps() -> None:
        dataset.options = dataset.options._replace(unpacking=Unpacking(tuple(steps), stored_type))

    use_steps()
    for step in named:
        # A declared type is checked by each reader.
        if dataset.inputs and not all(form.declares_schema for form in dataset.distinct_formats()):
            _require_field(dataset, step)
        steps.append(step)
        use_steps()


def _tfds_step(dataset: Dataset) -> Step:
    from tfr_cli.formats.tfds.folder import FEATURES, Folder, tfds_folders
    from tfr_cli.formats.tfds.step import NestFeatures

    hint = "Name the folder that TFDS wrote, or leave out -d tfds to read flat Examples."
    known = tfds_folders(dataset.inputs, asked=True)
    folders: dict[str, Folder] = {}
    for input, form in zip(dataset.inputs, dataset.formats(), strict=True):
        folder = known.get(input.path) or Folder(folder_of(input.path))
        folder = folders.setdefault(folder.path, folder)
        if input.path == STDIO or folder.features_text is None:
            message = f"-d tfds needs the {FEATURES} beside it, and there is none"
            raise UsageError(message, hint, Place(input.path))
        if not FORMATS[form].holds_payloads:
            message = f"-d tfds is for Examples, and this file is {FORMATS[form].title}"
            raise UsageError(message, "Leave out -d tfds.", Place(input.path))
    limits = dataset.options.limits
    found = {path: folder.features(limits) for path, folder in folders.items()}
    first, features = next(iter(found.items()))
    assert features
    if other := next((path for path in found if found[path] != features), None):
        message = f"its features differ from those in {first}{FEATURES}"
        raise UsageError(message, "Name one version's folder.", Place(other + FEATURES))
    for key, reason in features.flat.items():
        dataset.job.notices.note(f"{f'{key!r}' if key else 'the record'} stays flat: {reason}")
    return NestFeatures(features, limits)


class _CellTypes:
    def __init__(self) -> None:
        from tfr_cli.formats.csv.inference import CsvColumns

        self.columns = CsvColumns()

    def add(self, batch: Batch) -> Iterable[Problem]:
        if cells := batch.as_cells():
            self.columns.add(cells)
        return ()

    def merge(self, later: Self, shift: int) -> None:
        self.columns.merge(later.columns)


def _cell_types(dataset: Dataset) -> Schema | None:
    """A column of CSV has one type, which only a pass over all its cells can find."""
    if not (dataset.inputs and all(form.holds_text_cells for form in dataset.distinct_formats())):
        return None
    dataset.rewindable()
    return dataset.summarise(_CellTypes).columns.schema()


def _require_field(dataset: Dataset, step: Decode | Explode | Load) -> None:
    """Reads on until a record has the field, and for --explode has a list there."""
    option = f"--{type(step).__name__.lower()}"
    names: set[str] = set()
    values: list[Row] = []
    is_named = False
    for batch in _looked_at(dataset):
        if batch is None:
            if names and not is_named:
                error = no_such_field(option, step.name, names).problem
                dataset.job.notices.warn(f"{error.message} so far. {error.hint}")
            return
        for row in batch.rows:
            changed_at(row, step.name, values.append)
            if any(isinstance(value, list) or option != "--explode" for value in values):
                return
            is_named, values = is_named or bool(values), []
            if len(names) < dataset.options.limits.features:
                names.update(row_paths(row))
    if is_named:
        raise not_a_list(step.name)
    if names:
        raise no_such_field(option, step.name, names)


def _looked_at(dataset: Dataset) -> Iterator[RowBatch | None]:
    """The rows, and None where the search must end early: at damage, or a pipe's first batch."""
    for input in dataset.inputs:
        try:
            with dataset.reader(input, dataset.options, last=False) as reader:
                for item in reader.batches(Span()):
                    for rows in map_batches(lambda batch: batch.decode(), [item]):
                        if not isinstance(rows, Problem):
                            yield rows
                        elif rows.severity == "error":
                            yield None
                    if input.size is None:
                        yield None
        except DataError:
            yield None
