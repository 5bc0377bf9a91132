"""Reads just some named features of a batch, as columns where it can."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tfr_cli.errors import LimitError, Problem
from tfr_cli.formats.batch import Batch, RowBatch
from tfr_cli.formats.column_batch import ColumnBatch
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.limits import Limits
from tfr_cli.model.name_patterns import parents
from tfr_cli.model.schema import Array, Schema
from tfr_cli.model.types import columns_of, is_sequence, optional, record_of, table_type, types_in
from tfr_cli.model.values import BytesList, FeatureBytes, Float32, FloatList, Int64List, Row
from tfr_cli.native.example.projection import project_examples

_TYPES: dict[type, Schema] = {
    Int64List: Array("long"),
    FloatList: Array("float"),
    BytesList: Array("bytes"),
    bool: "boolean",
    int: "long",
    float: "double",
    Float32: "double",
    str: "string",
    bytes: "bytes",
    FeatureBytes: "bytes",
}


class FieldReader:
    """Reads some named fields of batches.

    It remembers the last batch's types, since the next most likely has them too.
    """

    def __init__(self, names: Sequence[str], limits: Limits) -> None:
        self._names, self._limits = names, limits
        self._declared: tuple[Schema | None, Schema | None] = None, None
        self._learned: dict[bool, Schema] = {}  # For Examples, and for other undeclared records.
        above = (parent for name in names for parent in parents(name))
        self._parents = dict.fromkeys((*above, "feature_lists"))  # Fields that may hold a name.

    def type_of(self, batch: Batch) -> Schema | None:
        """The declared type of the fields that hold the names."""
        declared, narrowed = self._declared
        if batch.schema is not declared:
            narrowed = None if batch.schema is None else self._narrowed(batch.schema)
            self._declared = batch.schema, narrowed
        return narrowed

    def _narrowed(self, declared: Schema) -> Schema | None:
        try:
            schema = table_type(declared, self._limits)
        except (LimitError, RecursionError):
            return None
        if is_sequence(schema) or not (fields := columns_of(schema)):
            return schema
        wanted = {*self._names, *self._parents}
        return record_of({name: type_ for name, type_ in fields.items() if name in wanted})

    def columns(self, batch: Batch) -> ColumnBatch | None:
        """The fields that hold the names, and maybe others."""
        if batch.cell_names:
            return batch.own_columns()
        if batch.schema is not None:
            schema = self.type_of(batch)
            return batch.columns(schema, ignore_others=True) if schema else None
        if batch.holds_examples not in self._learned and batch.count:
            list(self.decode(batch.take(range(1))))
        if not (schema := self._learned.get(batch.holds_examples)):
            return None
        if columns := batch.own_columns(schema, ignore_others=True):
            return columns
        return None if batch.holds_examples else self._by_shape(self._only_named(batch) or batch)

    def _only_named(self, batch: Batch) -> Batch | None:
        """Each name as a field of its own, so that uneven values beside it do not matter."""
        from tfr_cli.formats.formed_batch import FormedBatch
        from tfr_cli.model import form_paths
        from tfr_cli.model.column_types import UseRows, or_use_rows

        try:
            column, form = form_paths.records(or_use_rows(batch.formed()))
            if "feature_lists" in form.forms:
                return None
            records = form.parts(column)
            named = {name: form_paths.taken_out(records, name)[1] for name in self._names}
        except UseRows:
            return None
        return FormedBatch(form_paths.with_members(column, named), batch.places)

    def _by_shape(self, batch: Batch) -> ColumnBatch | None:
        """For values that one row does not show the type of, such as nested ones."""
        if not (shape := batch.shape()) or "feature_lists" in shape.fields:
            return None
        schema = self._narrowed(shape.schema())
        # A float32 in a table is compared as one, but in a row only inside a feature.
        if not schema or "float" in types_in(schema):
            return None
        return batch.own_columns(schema, ignore_others=True)

    def decode(self, batch: Batch) -> Iterator[RowBatch | Problem]:
        """As `Batch.decode`, but the rows may lack the features that are not named."""
        frames = batch.examples()
        for part in self._projected(frames) if frames else [batch]:
            for item in part.decode():
                if not isinstance(item, Problem) and batch.schema is None:
                    self._learn_types(item.rows, bool(frames))
                yield item

    def _projected(self, frames: FrameBatch) -> Iterator[FrameBatch]:
        names: dict[str, str | None] = {name: name for name in self._names}
        as_sequence = frames.decoder == "sequence-example"
        for data, run in frames.runs(
            lambda data, reject: project_examples(data, reject, as_sequence, names, False)
        ):
            yield run.repacked(data, run.count, run.places) if isinstance(data, bytes) else run

    def _learn_types(self, rows: list[Row], are_examples: bool) -> None:
        """A field that no record has had yet is null, so a batch that has it comes here again."""
        before = columns_of(self._learned.get(are_examples, "null"))
        types: dict[str, Schema] = {}
        for name in self._names:
            found = (_type_of(row.get(name)) for row in rows if isinstance(row, dict))
            types[name] = optional(next(filter(None, found), before.get(name, "null")))
        if not are_examples:  # Nested values are left to the rows.
            types |= dict.fromkeys(self._parents, "null")
        if types != before or not types:
            self._learned[are_examples] = record_of(types)


def _type_of(value: Row) -> Schema | None:
    if type(value) is list and value and (item := _TYPES.get(type(value[0]))):
        return Array(optional(item))
    return _TYPES.get(type(value))
