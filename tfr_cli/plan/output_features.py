"""The features of the records that a job writes: given, kept from the input, or inferred."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import copy
from functools import cached_property, partial
from typing import Any

from tfr_cli.errors import DataError, Place, StorageError, UsageError
from tfr_cli.formats.base import WriteOptions, Writer
from tfr_cli.formats.batch import Batch, Item, RowBatch, map_batches
from tfr_cli.formats.hugging_face import label_names
from tfr_cli.formats.tfds.description import Description, pruned
from tfr_cli.formats.tfds.flattening import FlatteningWriter
from tfr_cli.formats.tfds.folder import FEATURES, Folder, tfds_folders
from tfr_cli.formats.tfds.inference import Found, Inference
from tfr_cli.model.name_patterns import matches
from tfr_cli.model.schema import Schema
from tfr_cli.model.types import kind_of, places_in
from tfr_cli.options.settings import Settings
from tfr_cli.plan.feature_options import (
    changing_options,
    image_paths,
    label_paths,
    looks_at_values,
    names_before,
)
from tfr_cli.plan.field_steps import FieldSteps, field_steps_of
from tfr_cli.plan.given_examples import GivenExamples
from tfr_cli.plan.plan import Plan, as_values, make_plan
from tfr_cli.plan.runner import Runner
from tfr_cli.source.dataset import Dataset
from tfr_cli.source.given_rows import GivenRows
from tfr_cli.steps.changes import names_in

_DECLARED_DTYPES = {"float": "float32", "int": "int32"}


class _Unwrapping(FlatteningWriter):
    """For Examples whose features were inferred: a list that always has one value is that value."""

    def __init__(self, options: WriteOptions, description: Description, bare: set[str]) -> None:
        super().__init__(options, description)
        self._bare = bare

    def encode(self, batch: Batch) -> Iterator[Item]:
        return map_batches(super().encode, map_batches(self._unwrapped, batch.decode()))

    def _unwrapped(self, batch: RowBatch) -> list[RowBatch]:
        rows = [{n: v[0] if v and n in self._bare else v for n, v in r.items()} for r in batch.rows]
        return [RowBatch(rows, batch.places, batch.size)]


def source_folder(dataset: Dataset) -> Folder | None:
    """The TFDS folder of the first input, if every input is in one."""
    folders = tfds_folders(dataset.inputs, dataset.has_tfds_info)
    if not folders or any(input.path not in folders for input in dataset.inputs):
        return None
    return next(iter(folders.values()))


def source_description(dataset: Dataset) -> Description | None:
    """That of the inputs' TFDS folders, which must agree."""
    if not source_folder(dataset):
        return None
    limits = dataset.options.limits
    folders = tfds_folders(dataset.inputs, dataset.has_tfds_info).values()
    first, *others = dict.fromkeys(folder.path + FEATURES for folder in folders)
    description = Description.read(first, limits)
    for path in others if description else ():
        other = Description.read(path, limits)
        name = description.first_difference(other, limits) if description and other else ""
        if name is not None:
            raise features_differ(name, first, path)
    return description


def features_differ(name: str, other: str, path: str) -> DataError:
    where = f", at '{name}'" if name else ""
    hint = "All the splits of a dataset have the same features and labels. Use another folder."
    return DataError(
        f"the features differ from those of {other}{where}", hint, Place(path), "schema"
    )


class OutputFeatures:
    """Works out a job's features, with a pass over its records only where nothing states them."""

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self.dataset, self.settings, self.limits = dataset, settings, dataset.options.limits
        self.images, self.labels = image_paths(settings), label_paths(settings)
        self.source = source_description(dataset)
        self.parts = [dataset]  # The splits, to each of which the options apply alone.
        self.steps = field_steps_of(settings)
        self.name_before = names_before(self.steps)
        self.changes = changing_options(settings)
        self._chooses = looks_at_values(settings)
        self._types: list[Schema] = []
        self._bare: set[str] = set()

    @cached_property
    def given(self) -> Description | None:
        if not (path := self.settings.features):
            return None
        if self.images or self.labels:
            message = "--features already says which features are images and labels"
            raise UsageError(message, "Leave out --image and --label.")
        if not (description := Description.read(path, self.limits)):
            raise StorageError("there is no such file", "Name a features.json.", Place(path))
        return description

    @property
    def is_stated(self) -> bool:
        """Whether the source's features hold, but for those that are left out."""
        is_marked = self.images or self.labels or self.given
        # Of nested rows, --fields makes new fields at the top.
        selecting = {"drop"} if self.dataset.options.unpacking else {"fields", "drop"}
        return bool(self.source and not is_marked and self.changes <= selecting)

    @cached_property
    def holds_examples(self) -> bool:
        """Whether the records are flat Examples."""
        if self.dataset.options.unpacking or isinstance(self.dataset, GivenRows):
            return False
        first = self.dataset.first_batch()
        return bool(first and first.decoder == "example")

    def selected(self) -> Description:
        """The source's features, as --fields and --drop leave them."""
        assert self.source
        if not self.changes:
            return self.source
        steps = FieldSteps([step.with_groups(step.reads) for step in self.steps.steps])
        if not (root := pruned(self.source.root, lambda path: bool(steps.name_after(path)))):
            raise UsageError("no feature is left to write", "Check --fields and --drop.")
        return self.source._replace(root=root)

    def with_fields_in_place(self) -> Settings:
        """With --fields as a --drop of the others, so that `steps/action` stays inside `steps`."""
        settings = self.settings
        if not (self.source and settings.fields) or self.changes & {
            "pack",
            "explode",
            "decode",
            "load",
        }:
            return settings
        nodes, names = self.source.nodes(), names_in("--fields", settings.fields)
        paths = [*filter(None, nodes), *(name for name in self.steps.made if name not in nodes)]
        chosen = [[path for path in paths if path == name or matches(name, path)] for name in names]
        if not all(chosen):
            return settings  # The plan names the mistake.
        wanted = [f"{path}/" for own in chosen for path in own]
        others = [
            path
            for path in paths
            if not any(one.startswith(f"{path}/") or path.startswith(one) for one in wanted)
        ]
        return settings.replace(fields=(), drop=(*settings.drop, *others))

    def rows_plan(self, dataset: Dataset, minds_splits: bool = False) -> Plan:
        needs = as_values(self.settings)._replace(minds_splits=minds_splits)
        return make_plan(dataset, self.settings, needs)

    def each_batch(self, make: Callable[[Batch], Iterator[Any]]) -> Iterator[Any]:
        """A pass of its own, which leaves the warnings to the real one."""
        for part in self.parts:
            part.rewindable()
            quiet = copy(part)
            quiet.job = part.job._replace(notices=part.job.notices.silent())
            plan = self.rows_plan(quiet)
            self._types += filter(None, [plan.shaper.shaping.row_type])
            yield from (batch for _, batch in Runner(plan, quiet).batches(make))

    @cached_property
    def found(self) -> Found:
        self.dataset.rewindable()
        if isinstance(self.dataset, GivenExamples) and not self.changes and not self._chooses:
            found = self.dataset.found
        else:
            found = Found("", self.images, self.labels)
            for batch in self.each_batch(lambda batch: batch.decode()):
                if batch.schema and batch.schema not in self._types:
                    self._types.append(batch.schema)
                for at, row in enumerate(batch.rows):
                    found.add(row, batch.places[at])
        if not found.kinds:
            raise NoRecords
        found.require("--image", self.images)
        found.require("--label", self.labels)
        return found

    def earlier(self) -> Description | None:
        """What the input says of its features."""
        if isinstance(self.dataset, GivenExamples) and (self.changes or self._chooses):
            drawn = self.dataset.found
            arrays = {path for path, one in drawn.each().items() if one.is_typed}
            whole = Inference((), None, str, bool, self.limits).description(drawn.without_misfits())
            root = pruned(whole.root, arrays.__contains__)
            return Description(root, {}) if root else None
        labels = {} if self.source else label_names(self.dataset.inputs)
        return Description.of_labels(labels) if labels else self.source

    def description(self, kept: Description | None, float_dtype: str = "float64") -> Description:
        """`kept` is that of the splits that the folder has already."""
        if self.given:
            return self.given
        if self.is_stated:
            return self.selected()
        found = self.found
        if self.holds_examples:
            self._bare = {name for name, one in found.fields.items() if one.sizes == [1]}
            for name in self._bare:
                found.fields[name].sizes = []
        if earlier := self.earlier():
            inference = Inference(self.labels, earlier, self.name_before, self.stays, self.limits)
        else:
            inference = Inference(self.labels, kept, str, lambda _: False, self.limits)
        inference.float_dtype = float_dtype
        kinds: dict[str, set[str]] = {}
        for path, choices in (place for type_ in self._types for place in places_in(type_)):
            kinds.setdefault(path, set()).update(set(map(kind_of, choices)) - {"array"})
        for kind, dtype in _DECLARED_DTYPES.items():
            inference.declared |= {path: dtype for path, own in kinds.items() if own == {kind}}
        for path in self._cast_paths:
            if kinds.get(path) == {"long"}:
                inference.declared[path] = "int64"
        return inference.description(found)

    @cached_property
    def _cast_paths(self) -> set[str]:
        casts = (step for step in self.steps.steps if step.flag == "--cast")
        return {self.steps.name_after(name) or name for step in casts for name in step.reads}

    def stays(self, path: str) -> bool:
        """Whether a path of the output has the values that it had in the input."""
        is_made = self.name_before(path) in self.steps.made or path in self._cast_paths
        return not (is_made or path in self.images or self.settings.fill_null)

    def flattening(self, target: WriteOptions, description: Description) -> Callable[[], Writer]:
        """What makes the writer. It pickles."""
        for path, reason in description.features(self.limits).flat.items():
            message = f"'{path}' cannot be written anew: {reason}"
            raise DataError(message, "Leave it out with --drop.", code="schema")
        if self._bare:
            return partial(_Unwrapping, target, description, self._bare)
        is_flat = bool(self.given) and not self.changes - {"fields", "drop", "rename"}
        is_flat &= self.holds_examples
        omits_texts = bool(self.source) and not self.given
        return partial(FlatteningWriter, target, description, is_flat, omits_texts)

    def require_known_kinds(self) -> None:
        """A feature that stays flat is no longer in its place, once the records are nested."""
        for path, reason in self.source.features(self.limits).flat.items() if self.source else ():
            if self.steps.name_after(path) is not None:
                message = f"'{path}' can only be copied, and the options change records: {reason}"
                raise DataError(message, "Leave it out with --drop.", code="schema")


class NoRecords(DataError):
    def __init__(self) -> None:
        message = "there is no record to write, and a dataset needs one"
        super().__init__(message, "Check the options that choose records.", code="schema")
