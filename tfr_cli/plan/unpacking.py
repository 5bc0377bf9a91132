"""-d tfds, --decode, --explode and --load: checking them, and the reader that applies them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from tfr_cli.decoders import TFDS
from tfr_cli.errors import Place, Problem, UsageError
from tfr_cli.formats import FORMATS, Format
from tfr_cli.formats.base import Contents, OpenInput, Reader, ReadOptions, Span
from tfr_cli.formats.batch import BATCH_BYTES, Batch, Item, RowBatch, map_batches
from tfr_cli.formats.empty import EmptyReader
from tfr_cli.model.paths import no_such_field, retyped_at, row_paths, type_at
from tfr_cli.model.schema import Schema
from tfr_cli.model.types import record_of, table_type
from tfr_cli.options.settings import Settings
from tfr_cli.options.table import For
from tfr_cli.plan.scan import first_pass
from tfr_cli.source.dataset import Dataset
from tfr_cli.steps.registry import steps_of
from tfr_cli.steps.unpack import Unpack
from tfr_cli.storage.base import STDIO
from tfr_cli.storage.paths import folder_of
from tfr_cli.threads import ordered_map

_GROWTH = 3  # About how much larger unpacking makes a batch, to bound the work done ahead.


class UnpackingSteps(NamedTuple):
    """The steps that look inside the stored records. They are part of the source."""

    steps: tuple[Unpack, ...]
    stored_type: Schema | None = None  # To read the stored records as: see `ReadOptions.schema`.

    def traits(self, stored: Format) -> Format:
        """What the records of such files are, once unpacked."""
        has_type = stored.declares_schema or bool(stored.holds_text_cells and self.stored_type)
        for step in self.steps:
            has_type = step.gives_type(has_type)
        return stored._replace(
            title=f"unpacked {stored.title}",
            declares_schema=has_type,
            holds_payloads=False,
            holds_text_cells=False,
            uses_avro_schema=False,
            skips_columns=False,
        )

    def with_declared_types(self, inferred: Schema, stored: Schema) -> Schema:
        """The type of the unpacked records, in which only what a step names is `inferred`."""
        schema: Schema | None = stored
        untyped: list[str] = []
        for step in self.steps:
            if not step.gives_type(True):
                untyped.append(step.name)
            elif not any(f"{step.name}/".startswith(f"{name}/") for name in untyped):
                schema = step.type_after(schema)
        for name in untyped:
            if not (schema and name):
                return inferred
            if not any(name.startswith(f"{other}/") for other in untyped):
                found = type_at(inferred, name)
                schema = retyped_at(schema, name, lambda _: found, "--decode")  # noqa: B023
        return schema or inferred

    def reader(self, source: OpenInput, options: ReadOptions) -> Reader:
        stored = options._replace(unpacking=None, schema=self.stored_type, keep=True)
        reader = source.reader(stored)
        return reader if isinstance(reader, EmptyReader) else _UnpackingReader(reader, self.steps)


class _UnpackingReader(Reader):
    """Record numbers and offsets stay those of the stored records."""

    def __init__(self, stored: Reader, steps: tuple[Unpack, ...]) -> None:
        super().__init__(stored.source, stored.options)
        self._stored = stored
        self._steps: list[tuple[Unpack, Schema | None]] = []
        declared = stored.schema or stored.options.schema
        self.schema = declared and table_type(declared, self.options.limits)
        for step in steps:
            self.schema = step.type_after(self.schema)
            self._steps.append((step, self.schema))

    def batches(self, span: Span) -> Iterator[Item]:
        items = map_batches(self._pieces, self._stored_items(span))
        is_live = self.source.input.size is None  # To read ahead would be to wait.
        jobs = 1 if is_live or not self._steps else max(self.options.ahead_jobs, 1)
        # The first batch is all that a look needs, and may teach a decoder what the rest holds.
        for item in islice(items, 1):
            yield from self._unpacked(item)
        with closing(ordered_map(self._unpacked, items, jobs, _weight)) as results:
            yield from chain.from_iterable(results)

    def can_cut(self, count: int) -> bool:
        return self._stored.can_cut(count)

    def pass_over(self, span: Span) -> Span:
        return self._stored.pass_over(span)

    def contents(self) -> Contents:
        return self._stored.contents()

    def prepare_blocks(self) -> None:
        self._stored.prepare_blocks()

    def read_block(self, data: bytes, place: Place) -> Iterator[Item]:
        return chain.from_iterable(map(self._unpacked, self._stored.read_block(data, place)))

    def portability(self) -> list[Problem]:
        return self._stored.portability()

    def _pieces(self, batch: Batch) -> Iterable[Batch]:
        """So that a batch is of about the usual size once it is unpacked."""
        growth = max((step.growth for step, _ in self._steps), default=1)
        if batch.size * growth <= _GROWTH * BATCH_BYTES or growth == 1:
            return [batch]
        rows, length = (
            range(batch.count),
            max(batch.count * BATCH_BYTES // (batch.size * growth), 1),
        )
        return (batch.take(rows[start : start + length]) for start in rows[::length])

    def _unpacked(self, item: Item, at: int = 0) -> Iterable[Item]:
        """From the step `at` on. Work on columns begins now, and work on rows as they are taken."""
        if isinstance(item, Problem) or at == len(self._steps):
            return [item]
        (step, schema), go_on = self._steps[at], partial(self._unpacked, at=at + 1)
        if (made := step.on_columns(item, schema)) is None:
            rows = map_batches(partial(step.on_rows, schema=schema), [item])
            return chain.from_iterable(map(go_on, rows))
        results = map(go_on, made)
        return chain(next(results, ()), chain.from_iterable(results))

    def _stored_items(self, span: Span) -> Iterator[Item]:
        self.stored_size = 0
        for item in self._stored.batches(span):
            self._follow()
            self.stored_size += 0 if isinstance(item, Problem) else item.size
            yield item
        self._follow()

    def _follow(self) -> None:
        for name in ("began", "position", "next_record", "codec", "checksummed"):
            setattr(self, name, getattr(self._stored, name))


def _weight(item: Item) -> int:
    return _GROWTH * item.size if isinstance(item, Batch) else 0


def unpack(dataset: Dataset, settings: Settings) -> None:
    """Checks the steps against the inputs. Every reader of the dataset then applies them."""
    named = [step for step in steps_of(settings, For.DECODING) if isinstance(step, Unpack)]
    stored_type = dataset.options.schema or _cell_types(dataset)
    steps = [_tfds_step(dataset)] if settings.decoder == TFDS and dataset.inputs else []

    def use_steps() -> None:
        dataset.options = dataset.options._replace(
            unpacking=UnpackingSteps(tuple(steps), stored_type)
        )

    use_steps()
    for step in named:
        # A declared type is checked by each reader.
        if dataset.inputs and not all(form.declares_schema for form in dataset.distinct_formats()):
            _require_field(dataset, step)
        steps.append(step)
        use_steps()


def _tfds_step(dataset: Dataset) -> Unpack:
    from tfr_cli.formats.tfds.folder import FEATURES, Folder, tfds_folders
    from tfr_cli.steps.nest_features import NestFeatures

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


def _cell_types(dataset: Dataset) -> Schema | None:
    """A column of CSV has one type, which only a pass over all its cells can find."""
    if not (dataset.inputs and all(form.holds_text_cells for form in dataset.distinct_formats())):
        return None
    from tfr_cli.plan.type_profile import TypeProfile

    dataset.rewindable()
    found = first_pass(dataset, partial(TypeProfile, dataset.options.limits), dataset.options).csv
    return found.schema() if found else record_of({})


def _require_field(dataset: Dataset, step: Unpack) -> None:
    """Reads on until a record has the field, with a value that the step can use."""
    names: set[str] = set()
    is_named = False
    with closing(dataset.look_ahead(dataset.options)) as items:
        for item in map_batches(_first_row_first, items):
            if isinstance(item, Problem):
                if item.severity == "error" and not dataset.options.recover:
                    return  # The job will tell of it.
                continue
            for row in item.rows:
                values = step.values_in(row)
                if any(map(step.can_use, values)):
                    return
                is_named |= bool(values)
                if len(names) < dataset.options.limits.features:
                    names.update(row_paths(row))
    if is_named:
        raise step.unusable()
    if names:
        raise no_such_field(step.flag, step.name, names)


def _first_row_first(batch: Batch) -> Iterator[RowBatch | Problem]:
    """The rows, with the first decoded alone, since that one is nearly always enough."""
    for rows in filter(None, (range(batch.count)[:1], range(1, batch.count))):
        yield from batch.take(rows).decode()
