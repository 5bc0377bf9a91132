"""The first pass of a plan: the types of the records that declare none."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple, Self

from tfr_cli.contracts.profile import FeatureProfile, Profile
from tfr_cli.errors import Problem
from tfr_cli.formats.batch import Batch
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.limits import Limits
from tfr_cli.model.inference import Shape
from tfr_cli.model.schema import Schema
from tfr_cli.model.types import is_sequence_row, optional, record_of
from tfr_cli.model.values import BytesList, FloatList, Int64List, Row
from tfr_cli.native.columns.reshaping import list_lengths
from tfr_cli.native.example.wire import NO_KIND
from tfr_cli.steps.changes import ListLengths

if TYPE_CHECKING:
    from tfr_cli.formats.csv.inference import CsvColumns

_WIRE_KINDS = {1: BytesList, 2: FloatList, 3: Int64List}


class Findings(NamedTuple):
    """All that a plan takes from a profile of Examples."""

    schema: Schema | None
    lengths: dict[str, ListLengths]
    has_one_kind_each: bool
    decoders: frozenset[str]


class TypeProfile:
    """An accumulator of the records' types.

    Records of a declared type are looked at only `with_declared`, for their lists' lengths.
    """

    def __init__(self, limits: Limits, with_declared: bool = False) -> None:
        self._limits, self._with_declared = limits, with_declared
        self.rows = Shape()  # Of a SequenceExample, the context.
        self.feature_lists = Shape()
        self.declared = Shape()
        self.csv: CsvColumns | None = None
        self.decoders: set[str] = set()
        self._examples = Profile(limits)  # One file's, not yet among the shapes.

    def add(self, batch: Batch) -> Iterable[Problem]:
        if cells := batch.infer_cells(self.csv):
            self.csv = cells
        elif examples := batch.examples():
            self._add_examples(examples)
        elif (shape := batch.shape()) and self._add_shape(shape):
            self.decoders |= {batch.decoder} if batch.decoder else set()
        elif batch.schema is None:
            self._add_decoded(batch)
        elif self._with_declared:
            self._add_declared(batch)
        self._check_size()
        return ()

    def _add_shape(self, shape: Shape) -> bool:
        """False if only the rows can tell which records have the form of a SequenceExample."""
        if "feature_lists" not in shape.fields:
            self.rows.merge(shape)
            return True
        if shape.fields.keys() != {"context", "feature_lists"}:
            return False
        if any(part.objects != shape.count for part in shape.fields.values()):
            return False
        self.rows.merge(shape.fields["context"])
        self.feature_lists.merge(shape.fields["feature_lists"])
        return True

    def _csv_columns(self) -> CsvColumns:
        from tfr_cli.formats.csv.inference import CsvColumns

        self.csv = self.csv or CsvColumns()
        return self.csv

    def _add_examples(self, batch: FrameBatch) -> None:
        """The compiled core tallies these, without making rows."""
        strangers = list(self._examples.add(batch))
        self.decoders |= {"example", "bytes"} if strangers and batch.guessed else {"example"}

    def _settle(self) -> None:
        profile, self._examples = self._examples.settle(), Profile(self._limits)
        _note_objects(self.rows, profile.records)
        for name, feature in profile.features.items():
            _note_feature(self.rows.field(name), feature)
        sequences = profile.records if "sequence-example" in profile.decoders else profile.sequences
        _note_objects(self.feature_lists, sequences)
        for name, feature in profile.feature_lists.items():
            shape = self.feature_lists.field(name)
            shape.count += feature.named
            shape.kinds["array"] = None
            shape.items = shape.items or Shape()
            _note_feature(shape.items, feature)

    def _add_declared(self, batch: Batch) -> None:
        if not (columns := batch.own_columns()):
            return self._add_decoded(batch)
        for name, column in columns.table.fields.items():
            if column.type.kind == "array" and (lengths := list_lengths(column)):
                items = column.children[0]
                nested = items.type.kind == "array" and items.null_count < items.length
                self.declared.field(name).lengths |= {2} if nested else {min(n, 2) for n in lengths}
        return None

    def _add_decoded(self, batch: Batch) -> None:
        if batch.decoder:
            self.decoders.add(batch.decoder)
        for item in batch.decode():
            if isinstance(item, Problem):
                self.decoders |= {"bytes"} if item.code == "mixed-payloads" else set()
            elif batch.schema is None:
                self._add_rows(item.rows)
            else:
                self.declared.add(item.rows)

    def _add_rows(self, rows: list[Row]) -> None:
        if lists := [row["feature_lists"] for row in rows if is_sequence_row(row)]:
            self.feature_lists.add(lists)
            rows = [(row.get("context") or {}) if is_sequence_row(row) else row for row in rows]
        self.rows.add(rows)

    def merge(self, later: Self, shift: int) -> None:
        later._settle()
        self.rows.merge(later.rows)
        self.feature_lists.merge(later.feature_lists)
        self.declared.merge(later.declared)
        if later.csv:
            self._csv_columns().merge(later.csv)
        self.decoders |= later.decoders
        self._check_size()

    def _check_size(self) -> None:
        shapes = (self.rows, self.feature_lists, self.declared)
        cells = len(self.csv.columns) if self.csv else 0
        names = max(cells, sum(1 for shape in shapes for _ in shape.names()))
        if names > self._limits.features:
            raise self._limits.exceeded("features", "the number of distinct field names")

    def schema(self) -> Schema | None:
        """Of the records that are neither declared nor CSV. None if there were none."""
        self._settle()
        for shape in (self.rows, self.feature_lists) if "example" in self.decoders else ():
            shape.fields = dict(sorted(shape.fields.items()))
        if not self.feature_lists.count:
            return self.rows.schema() if self.rows.count else None
        lists = self.feature_lists.schema("FeatureLists")
        everywhere = self.feature_lists.count == self.rows.count
        context = self.rows.schema("Context")
        return record_of(
            {"context": context, "feature_lists": lists if everywhere else optional(lists)}
        )

    def findings(self) -> Findings:
        return Findings(
            self.schema(), self.list_lengths(), self.has_one_kind_each(), frozenset(self.decoders)
        )

    def has_one_kind_each(self) -> bool:
        kinds = (shape.features for shape in self.rows.fields.values())
        return all(len(filled | empty) < 2 for filled, empty in kinds)

    def list_lengths(self) -> dict[str, ListLengths]:
        """For each column that holds lists."""
        shapes = [*self.rows.fields.items(), *self.declared.fields.items()]
        shapes += self.csv.lists() if self.csv else []
        lengths: dict[str, set[int]] = {}  # 2 stands for any length above 1.
        for name, shape in shapes:
            if shape.lengths:
                nested = shape.items is not None and "array" in shape.items.kinds
                lengths.setdefault(name, set()).update({2} if nested else shape.lengths)
        return {name: ListLengths(max(seen) <= 1, seen == {1}) for name, seen in lengths.items()}


def _note_objects(shape: Shape, count: int) -> None:
    shape.count += count
    shape.objects += count
    shape.kinds |= {"record": None} if count else {}


def _note_feature(shape: Shape, feature: FeatureProfile) -> None:
    for kind, lengths in sorted(feature.kinds.items(), key=lambda pair: pair[1].first):
        shape.count += lengths.total
        if kind == NO_KIND:
            shape.kinds["null"] = None
        else:
            shape.note_features(_WIRE_KINDS[kind], lengths.kept, feature.text)
