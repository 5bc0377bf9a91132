"""The two forms of a dataset's folder: what its files are called, and what describes them."""

from __future__ import annotations

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from tfr_cli.decoders import TFDS
from tfr_cli.errors import DataError, Place, UsageError
from tfr_cli.formats import DEFAULT_FORMAT, TABLE_FORMAT
from tfr_cli.formats.arrow.extra import require_pyarrow
from tfr_cli.formats.base import WriteOptions
from tfr_cli.formats.tfds.description import Description
from tfr_cli.formats.tfds.folder import FEATURES, TEMPLATE, Folder
from tfr_cli.formats.tfds.inference import IMAGE
from tfr_cli.model.types import kind_of, places_in
from tfr_cli.native.frames.framing import FRAMING
from tfr_cli.options.settings import Settings
from tfr_cli.plan.feature_options import looks_at_values
from tfr_cli.plan.given_examples import GivenExamples
from tfr_cli.plan.opening import with_records_as_meant
from tfr_cli.plan.output_features import OutputFeatures, features_differ, source_folder
from tfr_cli.plan.plan import Needs, Plan, make_plan
from tfr_cli.plan.shaper import ShaperWithWriter
from tfr_cli.sinks.target import choose_target
from tfr_cli.source.dataset import Dataset
from tfr_cli.storage.base import Input
from tfr_cli.storage.find.listing import list_folder
from tfr_cli.storage.find.locate import read_small
from tfr_cli.storage.find.names import TFDS_INFO
from tfr_cli.storage.paths import is_url

if TYPE_CHECKING:
    from tfr_cli.formats.parquet.hub_marks import Marks

Shards = list[tuple[int, int]]  # Each one's count of records, and its size.
_METADATA = "metadata.json"  # A builder's own notes.
_KEEPING = {"fields", "drop", "rename", "set"}  # These leave the other columns as they are.
_KEPT_INFO = ("description", "citation", "location", "redistributionInfo", "releaseNotes")


class Form(ABC):
    """One job's folder, whose path ends in a slash."""

    format: str

    def __init__(self, folder: str, dataset: Dataset, settings: Settings) -> None:
        self.folder, self.settings = folder, settings
        self.features = OutputFeatures(dataset, settings)
        self.target = choose_target(folder, settings.replace(to=self.format), dataset.job, str)

    def _nest(self) -> None:
        """From now on, the records of a TFDS folder are read as `-d tfds` gives them."""
        dataset = self.features.dataset
        if self.features.source and not self.settings.decoder:
            settings = self.settings.replace(decoder=TFDS)
            dataset.options = dataset.options._replace(unpacking=None, decoder="example")
            with_records_as_meant(dataset, settings)

    @abstractmethod
    def shard_path(self, split: str, number: int, total: int) -> str: ...

    @abstractmethod
    def old_shards(self) -> dict[str, list[str]]:
        """The paths of those that the folder has, by split."""

    def old_metadata(self) -> list[str]:
        """The paths of the files that describe the folder. The first says that it is complete."""
        return []

    @abstractmethod
    def planner(self, kept: Collection[str]) -> Callable[[Dataset], Plan]:
        """What plans each split. It refuses features unlike those of the `kept` splits."""

    def metadata(self, splits: dict[str, Shards], kept: Collection[str]) -> dict[str, bytes]:
        """The files that describe the folder, by name. The last says that it is complete."""
        return {}


class TfdsForm(Form):
    format = DEFAULT_FORMAT

    def __init__(self, folder: str, dataset: Dataset, settings: Settings) -> None:
        super().__init__(folder, dataset, settings)
        if self.target.compression != "none":
            raise UsageError("TFDS reads no compressed shard", "Leave out --compression.")
        path = folder.rstrip("/") if is_url(folder) else os.path.abspath(folder)
        *_, self._above, self._parent, self._version = ["", "", *re.split(r"[/\\]", path)]
        if not re.fullmatch(r"\d+\.\d+\.\d+", self._version):
            message = "a TFDS folder's path ends in its name and its version"
            raise UsageError(message, f"Write -o {folder}1.0.0.", Place(folder))
        self._old = Folder(folder)
        features = self.features
        is_flat = not settings.decoder or not (looks_at_values(settings) or features.changes)
        self._copies = features.is_stated and is_flat
        if self._copies:
            dataset.options = dataset.options._replace(unpacking=None)
        else:
            self.settings = features.with_fields_in_place()
            self.features = OutputFeatures(dataset, self.settings)
            self.features.require_known_kinds()
            self._nest()

    @cached_property
    def _info(self) -> dict[str, Any]:
        """All of dataset_info.json but the splits."""
        source = source_folder(self.features.dataset)
        old = source.info if source else {}
        info = {key: old[key] for key in _KEPT_INFO if key in old}
        names = ["disableShuffling", *([] if self.features.changes else ["supervisedKeys"])]
        info |= {key: old[key] for key in names if key in old}
        name = self._parent
        if self._above and (
            self._parent == old.get("configName") or self._above == old.get("name")
        ):
            name, info["configName"] = self._above, self._parent
            if "configDescription" in old:
                info["configDescription"] = old["configDescription"]
        name = re.sub(r"[^a-z0-9_]", "_", name.lower())
        name = name if name[:1].isalpha() else f"dataset_{name}"
        if self._old.splits:
            name = self._old.dataset_name
        return {"name": name, "version": self._version, "fileFormat": self.format, **info}

    def shard_path(self, split: str, number: int, total: int) -> str:
        width = max(5, len(str(total)))
        name = f"{self._info['name']}-{split}.{self.format}-{number:0{width}}-of-{total:0{width}}"
        return self.folder + name

    def old_shards(self) -> dict[str, list[str]]:
        found = {one.name: [self.folder + name for name in one.shards] for one in self._old.splits}
        for name in list_folder(self.folder):
            if match := re.fullmatch(r"\w+-([\w-]+)\.\w+-\d{5,}(-of-\d{5,})?", name):
                found.setdefault(match[1], []).append(self.folder + name)
        return {split: list(dict.fromkeys(paths)) for split, paths in found.items()}

    def old_metadata(self) -> list[str]:
        labels = (name for name in list_folder(self.folder) if name.endswith(".labels.txt"))
        return [self.folder + name for name in (TFDS_INFO, FEATURES, *labels)]

    def planner(self, kept: Collection[str]) -> Callable[[Dataset], Plan]:
        features, path = self.features, self.folder + FEATURES
        old = Description.read(path, features.limits) if kept else None
        for split in kept:
            if not old or all(split != one.name for one in self._old.splits):
                message = f"it has shards of '{split}', but not the metadata that describes them"
                hint = "Put the metadata back, remove the shards, or use another folder."
                raise DataError(message, hint, Place(self.folder), "schema")
        if kept and (
            self._old.file_format != self.format or "alternativeFileFormats" in self._old.info
        ):
            message = "its splits are stored in another format than TFRecord"
            raise DataError(message, "Use another folder.", Place(self.folder), "schema")
        description = features.description(old)
        if old and (name := description.first_difference(old, features.limits)) is not None:
            raise features_differ(name, f"the split {min(kept)}", path)
        self._description = old or description
        if self._copies:
            return lambda part: make_plan(part, self.settings, Needs(self.target))
        make_writer = features.flattening(self.target, description)

        def plan(part: Dataset) -> Plan:
            rows = features.rows_plan(part, minds_splits=True)
            return rows._replace(shaper=ShaperWithWriter(rows.shaper, make_writer))

        return plan

    def metadata(self, splits: dict[str, Shards], kept: Collection[str]) -> dict[str, bytes]:
        info = self._old.info if kept else self._info
        entries = [entry for entry in info.get("splits", ()) if entry["name"] in kept]
        entries += (
            {
                "name": name,
                "shardLengths": [str(records) for records, _ in shards],
                "numBytes": str(sum(size - FRAMING * records for records, size in shards)),
                "filepathTemplate": TEMPLATE,
            }
            for name, shards in splits.items()
        )
        files = self._description.as_files()
        source = source_folder(self.features.dataset)
        if source and not kept and (notes := read_small(source.path + _METADATA)):
            files[_METADATA] = notes
        text = json.dumps(info | {"splits": entries}, indent=2, sort_keys=True)
        return files | {TFDS_INFO: text.encode() + b"\n"}


class HubForm(Form):
    format = TABLE_FORMAT

    def __init__(self, folder: str, dataset: Dataset, settings: Settings) -> None:
        super().__init__(folder, dataset, settings)
        require_pyarrow("Parquet")
        self._nest()
        self._files = list_folder(f"{folder}data/")

    def shard_path(self, split: str, number: int, total: int) -> str:
        return f"{self.folder}data/{split}-{number:05}-of-{total:05}.parquet"

    def old_shards(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in sorted(self._files):
            if match := re.fullmatch(r"(\w+)-\d{5,}-of-\d{5,}(-[0-9a-f]{16})?\.parquet", name):
                found.setdefault(match[1], []).append(f"{self.folder}data/{name}")
        return found

    def planner(self, kept: Collection[str]) -> Callable[[Dataset], Plan]:
        from tfr_cli.formats.parquet.hub import HubWriter
        from tfr_cli.formats.parquet.hub_marks import marks_in, stored_schema

        old, settings = None, self.settings.replace(unwrap=True)
        if not self.features.holds_examples or self.settings.output_schema:
            settings = self.settings
        if kept:
            path = self.old_shards()[min(kept)][0]
            old = stored_schema(Input(path, self._files[path.rpartition("/")[2]].size))
        first: list[Any] = []  # The marks and the schema that every split shares.

        def plan(part: Dataset) -> Plan:
            made = make_plan(part, settings, Needs(self.target))
            target = made.shaper.target
            marks = first[0] if first else self._marks(target, marks_in(old).labels if old else {})
            shaper = ShaperWithWriter(made.shaper, partial(HubWriter, target, marks))
            schema = HubWriter(target, marks).arrow_schema
            first.extend([] if first else [marks, old or schema])
            ours, theirs = _meanings(schema), _meanings(first[1])
            for name in sorted({*ours, *theirs}):
                if ours.get(name) != theirs.get(name):
                    raise features_differ(name, "the other splits", self.folder)
            return made._replace(shaper=shaper)

        return plan

    def _marks(self, target: WriteOptions, kept_labels: dict[str, list[str]]) -> Marks:
        from tfr_cli.formats.parquet.hub_marks import Marks, marks_in, stored_schema

        features, dataset = self.features, self.features.dataset
        if features.given or features.is_stated:
            description = features.description(None)
            if features.given:
                rows = WriteOptions(DEFAULT_FORMAT, decoding=target.decoding)
                for _ in features.each_batch(features.flattening(rows, description)().encode):
                    pass  # A record that does not fit raises.
            nodes, labels = dict(description.features(features.limits).tensors()), {}
            classes = {"/".join(names): tensor.classes for names, tensor in nodes.items()}
            for path, names in description.labels().items():
                labels[path] = names or list(map(str, range(classes[path] or 0)))
            return Marks(list(description.images()), {p: n for p, n in labels.items() if n}, {})
        source = Marks((), {}, {})
        if dataset.formats() == [self.format] * len(dataset.inputs) and dataset.inputs[0].size:
            source = marks_in(stored_schema(dataset.inputs[0]))
        places = list(places_in(target.schema)) if target.schema else []
        paths = {path: features.name_before(path) for path, _ in places}
        earlier = features.source.labels() if features.source else source.labels
        labels = {path: earlier[old] for path, old in paths.items() if earlier.get(old)}
        images = [path for path, old in paths.items() if old in source.images]
        has_bytes = any("bytes" in map(kind_of, choices) for _, choices in places)
        is_changed = not all(map(features.stays, labels))
        if features.labels or features.images or is_changed or (has_bytes and not images):
            found = features.found.each()
            images += [path for path, one in found.items() if one.kinds == {IMAGE}]
            labels = {
                p: n for p, n in labels.items() if p in found and found[p].numbers_fit(len(n))
            }
            for path in features.labels:
                names = found[path].label_names(labels.get(path) or kept_labels.get(path))
                labels[path] = names or list(map(str, range(found[path].classes(names))))
        others = {
            path: source.others[old]
            for path, old in paths.items()
            if old in source.others and features.stays(path) and old not in source.labels
        }
        drawn = dataset.found.each() if isinstance(dataset, GivenExamples) else {}
        dtypes = {
            path: min(one.kinds)
            for path, old in paths.items()
            if (one := drawn.get(old)) and one.is_typed and len(one.kinds) == 1
            if features.stays(path) and path not in labels and not one.misfit
        }
        return Marks(images, labels, others if features.changes <= _KEEPING else {}, dtypes)


def _meanings(schema: Any) -> dict[str, object]:
    """What `datasets` makes of each column, whichever fields may be null."""
    from tfr_cli.formats.parquet.hub_marks import marks_in

    marks = marks_in(schema)
    spelled = {f.name: re.sub(r" not null|\b(item|element): ", "", str(f.type)) for f in schema}
    return {
        path: (spelled.get(path), marks.labels.get(path), path in marks.images)
        for path in (*spelled, *marks.labels, *marks.images)
    }


FORMS: dict[str, type[Form]] = {"tfds": TfdsForm, "hf": HubForm}
