"""Records of any format as the Examples that they would map to, to be looked at and not written.

Unlike a conversion, this keeps a record in which one value does not fit, so that its other
features are still seen.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from tfr_cli.contracts.contract import Contract, FeatureKey, FeatureRule
from tfr_cli.contracts.leaves import cell_as_written, keep_differences, make_room
from tfr_cli.contracts.table_types import decimal_type, declared_types
from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.errors import Place, Problem, error_for
from tfr_cli.formats.batch import Batch, RowBatch, regular_columns
from tfr_cli.formats.column_batch import ColumnBatch
from tfr_cli.formats.csv.cells import Parse, json_cell
from tfr_cli.formats.row_mapping import map_rows
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.formats.tfrecord.from_columns import feature_columns, framed_examples
from tfr_cli.limits import Limits
from tfr_cli.model.features import KIND_NAMES, Flattener, Layout
from tfr_cli.model.scalars import NULL_RECORD_HINT, Changes, Misfit, shown
from tfr_cli.model.schema import Array, DecimalType, Map, Primitive, Schema
from tfr_cli.model.types import columns_of, holds_payloads, kind_of, optional, record_of, table_type
from tfr_cli.model.values import BytesList, Example, FloatList, Int64List, Row, SequenceExample
from tfr_cli.native.example.columns import FeatureColumn
from tfr_cli.native.example.writer import frame_examples

NO_FEATURES = "no-features"  # The topic of the problem of a record that is not an object.
_CLASSES = (BytesList, FloatList, Int64List, Example, SequenceExample)
_COLUMN_TYPES: dict[str, Primitive] = {"int64": "long", "float": "double", "bytes": "bytes"}
_LIST_OF_TEXT = re.compile(rb'\[["{]')  # `_one_text` may take such a cell for a list.
_FEATURELESS = {"bytes": "opaque bytes", "utf-8": "strings", "tensor": "tensors"}


class Unfit(NamedTuple):
    """A value that is not of its feature's type."""

    cause: str
    kind: str | None  # The kind that it has instead. None: no feature could hold it.


class Mapped(NamedTuple):
    frames: FrameBatch
    unfit: dict[tuple[int, str], Unfit]  # By row and name.

    def left_out(self) -> Iterator[Problem]:
        hint = "A feature is a flat list of int64, float32 or bytes. `tfr cat` shows the value."
        for (row, name), unfit in self.unfit.items():
            if not unfit.kind:
                place = self.frames.places[row]
                yield Problem("schema", f"'{name}' {unfit.cause}", hint, place, topic=name)


class ExampleMapper:
    """Rows that declare no type are typed by `contract`, or `schema`, or else their own values.

    Under a contract, a value that no feature could hold becomes one of the wrong kind. A
    number that is past a feature's range stands at its end. `for_comparing` instead lets no value
    fit that the mapping would make equal to another.
    """

    def __init__(
        self,
        limits: Limits,
        schema: Schema | None = None,
        contract: Contract | None = None,
        for_comparing: bool = False,
    ) -> None:
        self._limits, self._schema, self._contract = limits, schema, contract
        self._for_comparing = for_comparing
        self._untyped = self._adapted(_declared(contract) if contract else Layout(schema), schema)
        self._typed: tuple[Schema | None, Layout, bool] = (None, self._untyped, False)
        self._latest: tuple[Batch, ColumnBatch | None] | None = None
        self._cell_schema = cache(partial(_cell_schema, contract))

    def map(self, batch: Batch) -> Iterator[Mapped | Problem]:
        """Raises DataError for payloads of a type that never has features."""
        require_features(batch)
        columns = batch.own_columns()
        # Typed columns no longer tell `007` from `7`, as a comparison must.
        if not columns and batch.cell_names and not self._for_comparing:
            columns = self.plain_columns(batch)
        layout = self.layout_of(batch.schema)
        is_plain = columns and not holds_payloads(columns.schema) and not self._is_retyped(batch)
        direct = framed_examples(columns) if columns and is_plain else None
        if direct and not (self._for_comparing and direct.losses):
            yield Mapped(self._frames(direct.frames, batch), {})
            return
        for item in self.rows(batch):
            if isinstance(item, Problem):
                yield item
                continue
            made = frame_examples(item.rows, layout.kinds(), _CLASSES)
            if made and not (self._for_comparing and made[1]):
                yield Mapped(self._frames(made[0], item), {})
            else:
                yield from self._flattened(item, layout)

    def wide_rows(self, batch: Batch) -> Iterator[RowBatch]:
        """The features of the records that have any, with their floats as doubles."""
        flatten = _TolerantFlattener(self.layout_of(batch.schema), stand_ins=True)
        for rows in self.rows(batch):
            if not isinstance(rows, Problem):
                mapped = map_rows(rows, lambda row: _widened(flatten.with_unfit(row)[0]))
                yield from (item for item in mapped if not isinstance(item, Problem))

    def _adapted(self, layout: Layout, schema: Schema | None) -> Layout:
        if self._for_comparing:
            keep_differences(layout)
        else:
            make_room(layout, self._number_kinds(schema))
        return layout

    def _number_kinds(self, schema: Schema | None) -> dict[FeatureKey, str]:
        """The kinds of the features that are decimals, by the contract or by their table."""
        rules = dict(self._contract.rules()) if self._contract else {}
        kinds = {key: str(rule.type) for key, rule in rules.items() if decimal_type(rule)}
        for key, type_ in declared_types(schema).items():
            if isinstance(type_, DecimalType) and kind_of(type_) == "decimal":
                is_float = type_.scale or (key in rules and rules[key].type == "float")
                kinds.setdefault(key, "float" if is_float else "int64")
        return kinds

    def _is_retyped(self, batch: Batch) -> bool:
        """Whether the contract takes a column of numbers as another kind than it maps to."""
        return self._typed[0] is batch.schema and self._typed[2]

    def layout_of(self, schema: Schema | None) -> Layout:
        typed = self._typed
        if schema is not None and schema is not typed[0]:
            layout = Layout(table := table_type(schema, self._limits))
            own_kinds = layout.kinds()
            self._adapted(layout, table)
            typed = self._typed = schema, layout, layout.kinds() != own_kinds
        return self._untyped if schema is None else typed[1]

    def _frames(self, data: Any, rows: Batch) -> FrameBatch:
        decoding = DecoderOptions(self._limits)
        return FrameBatch.framed(data, rows.count, rows.places, "sequence-example", decoding)

    def _flattened(self, batch: RowBatch, layout: Layout) -> Iterator[Mapped | Problem]:
        flatten = _TolerantFlattener(layout, stand_ins=self._contract is not None)
        for item in map_rows(batch, flatten.with_unfit):
            if isinstance(item, Problem):
                yield item
                continue
            made = frame_examples([example for example, _ in item.rows], {}, _CLASSES)
            assert made, "flattened rows are plainly typed"
            unfit = {
                (row, name): one
                for row, (_, found) in enumerate(item.rows)
                for name, one in found.items()
            }
            yield Mapped(self._frames(made[0], item), unfit)

    def rows(self, batch: Batch) -> Iterator[RowBatch | Problem]:
        """The records, not yet flattened. A cell that is not of its type goes by its looks."""
        # A payload of another type than its file's is an error here.
        return batch.read_as(None).decode_leniently(self._cell_parser)

    def plain_columns(self, batch: Batch) -> ColumnBatch | None:
        """Those of records that are all alike. The latest batch's are kept, for several checks."""
        if not self._latest or self._latest[0] is not batch:
            columns = self.cell_columns(batch) if batch.cell_names else regular_columns(batch)
            self._latest = batch, columns
        return self._latest[1]

    def feature_columns(self, batch: Batch) -> tuple[FeatureColumn, ...] | None:
        columns = self.plain_columns(batch)
        return feature_columns(columns) if columns else None

    def cell_columns(self, batch: Batch) -> ColumnBatch | None:
        """Cells of text as `rows` would type them, if the contract gives a type for each."""
        schema = self._cell_schema(tuple(batch.cell_names or ()))
        if not schema or not (columns := batch.typed_as(schema).columns(schema)):
            return None
        texts = (one.values or b"" for one in columns.table.children if one.type.kind == "bytes")
        return None if any(map(_LIST_OF_TEXT.search, texts)) else columns

    def _cell_parser(self, name: str, parser: Callable[[Schema | None], Parse]) -> Parse:
        parse = self._typed_parser(name, parser)
        return partial(cell_as_written, parse) if self._for_comparing else parse

    def _typed_parser(self, name: str, parser: Callable[[Schema | None], Parse]) -> Parse:
        if not self._contract:
            return parser(columns_of(self._schema or "null").get(name))
        rule = self._contract.feature_lists.get(name) or self._contract.features.get(name)
        if not rule and name in self._untyped.children:  # Its cells are JSON, of nested fields.
            return parser(Map("null"))
        if not rule or not rule.type:
            return parser(None)
        if name in self._contract.features and _is_one_text(rule):
            return _one_text(parser("bytes"), self._limits)
        return parser(Array("string" if decimal_type(rule) else _COLUMN_TYPES[rule.type]))


def _declared(contract: Contract) -> Layout:
    sections = contract.features, contract.feature_lists
    kinds = [{name: rule.type for name, rule in one.items() if rule.type} for one in sections]
    return Layout.declared(*kinds)


def _cell_schema(contract: Contract | None, names: tuple[str, ...]) -> Schema | None:
    types = {}
    for name in names:
        rule = contract and name not in contract.feature_lists and contract.features.get(name)
        if not rule or not rule.type or decimal_type(rule):
            return None
        is_one = _is_one_text(rule) if rule.type == "bytes" else rule.max_length == 1
        item = _COLUMN_TYPES[rule.type]
        types[name] = optional(item if is_one else Array(item))
    return record_of(types)


def _widened(value: Any) -> Any:
    """A FloatList would be compared as float32."""
    if isinstance(value, dict):
        return type(value)({name: _widened(one) for name, one in value.items()})
    return list(map(_widened, value)) if type(value) in (list, FloatList) else value


def _is_one_text(rule: FeatureRule) -> bool:
    return rule.type == "bytes" and rule.min_length == rule.max_length == 1


def _one_text(parse: Callable[[str], Row], limits: Limits) -> Callable[[str], Row]:
    """Where one text is expected, a cell such as `[1, 2]` is that text, and not a list."""

    def one_text(cell: str) -> Row:
        values: Any = json_cell(cell, limits) if cell.startswith(('["', "[{")) else []
        is_one = len(values) == 1 and isinstance(values[0], str | bytes)
        return values if is_one else parse(cell)

    return one_text


def featureless(batch: Batch) -> str | None:
    """What the payloads are, if they are of a type that never has features."""
    if not batch.decoder:
        return _FEATURELESS["bytes"] if holds_payloads(batch.schema) else None
    if batch.decoder == "proto" and (frames := batch.frames()) and not frames.decoding.descriptor:
        return "protobuf messages of an unknown type"
    return _FEATURELESS.get(batch.decoder)


def require_features(batch: Batch) -> None:
    if what := featureless(batch):
        message = f"the payloads are {what}, which have no features"
        hint = "See them with `tfr cat`, or name their type with --decoder or --descriptor."
        raise error_for(_no_features(message, hint)._replace(place=Place(batch.places[0].path)))


def _no_features(message: str, hint: str) -> Problem:
    return Problem("schema", message, hint, topic=NO_FEATURES)


class _TolerantFlattener(Flattener):
    def __init__(self, layout: Layout, stand_ins: bool) -> None:
        super().__init__(layout, Changes())
        self._stand_ins = stand_ins
        self._unfit: dict[str, Unfit] = {}

    def with_unfit(self, row: Row) -> tuple[Row, dict[str, Unfit]]:
        if not isinstance(row, dict):
            hint = "Only objects have features. `tfr cat` shows the records as they are."
            hint = NULL_RECORD_HINT if row is None else hint
            message = f"the record is {shown(row)}, which has no features"
            raise error_for(_no_features(message, hint))
        self._unfit = {}
        return self(row), self._unfit

    def _put(self, target: dict[str, Any], name: str, key: str, value: Row, steps: bool) -> None:
        try:
            super()._put(target, name, key, value, steps)
        except Misfit as misfit:
            leaf = (self._layout.feature_lists if steps else self._layout.features).get(key)
            expected = leaf and leaf.kind
            own = self._by_own_values(name, value if steps else [value])
            kind = next((type(step) for step in own if step is not None), None)
            if kind is expected:
                kind = None
            self._unfit[name] = Unfit(misfit.cause, KIND_NAMES[kind] if kind else None)
            if not kind:
                own = [Int64List() if expected is BytesList else BytesList()]
            if kind or self._stand_ins:
                target[name] = own if steps else own[0]

    def _by_own_values(self, name: str, steps: Row) -> list[Any]:
        try:
            return self._steps(name, None, steps)
        except Misfit:
            return []
