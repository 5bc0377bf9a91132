"""Columns that stand for rows exactly, without a type to say what the rows are.

A column alone cannot tell a missing field from a null one, or a feature from another list, and it
cannot hold JSON whose values differ in type. Its `Form` says the rest. `--decode` and `--explode`
work on the two together, since the records that they make often have no type until all are read.

Whatever only the rows can do raises `UseRows`.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tfr_cli.model.column_types import UseRows, column_type, or_use_rows, values_of
from tfr_cli.model.conform_columns import conformed
from tfr_cli.model.inference import Shape
from tfr_cli.model.schema import Array, Map, Record, Schema
from tfr_cli.model.types import branches
from tfr_cli.model.values import BytesList, FeatureBytes, Float32, FloatList, Int64List, Row
from tfr_cli.native.columns.column import Column, ColumnType
from tfr_cli.native.columns.forms import is_text, rows_by_value, telling_rows
from tfr_cli.native.columns.kernels import null_column, take
from tfr_cli.native.columns.reshaping import list_lengths
from tfr_cli.native.text.json_printing import Printing, print_json

BYTES = ColumnType("bytes")
_FEATURES = {"long": Int64List, "float": FloatList, "string": BytesList, "bytes": BytesList}
_HOLD_BYTES = ("bytes", "string", "fixed")
_MOST_KEYS = 256  # Of a map that is still looked at a key at a time.
# Pairs of kinds whose values print the same, where the second can hold the first's.
_ALIKE = {
    ("int", "long"),
    ("integer", "long"),
    ("float", "double"),
    ("enum", "string"),
    ("fixed", "bytes"),
    ("string", "bytes"),
    ("bytes", "string"),
    ("timestamp-millis", "timestamp-micros"),
    ("local-timestamp-millis", "local-timestamp-micros"),
}


class Formed(NamedTuple):
    """A column with its form."""

    column: Column
    form: Form

    def take(self, rows: Sequence[int]) -> Formed:
        return Formed(take(self.column, rows), self.form.for_other_rows())

    def shape(self, absent: int = 0) -> Shape:
        """What `Shape.add` would find. `absent` of the nulls stand for no value at all."""
        nulls = self.column.null_count
        shape = self.form.shape(self.column) if nulls < self.column.length else Shape()
        shape.count = self.column.length - absent
        if nulls > absent:
            shape.kinds["null"] = None
        return shape

    def json_lines(self, quote_ints: bool) -> tuple[bytes, bytes]:
        """A line for each value, and the lines' bounds as uint64."""
        return or_use_rows(print_json(*self.form.printable(self.column, quote_ints), quote_ints))

    def table(self, schema: Schema, as_is: bool, ignore_others: bool) -> Column:
        """As `Batch.columns` gives it, or with `as_is` as `Batch.own_columns` does."""
        if self.column.null_count:
            raise UseRows
        decoded = self.form.decoded(self.column, schema, as_is)
        table = or_use_rows(conformed(decoded, schema, ignore_others))
        if as_is and not _print_alike(decoded.type, table.type, in_list=False):
            raise UseRows
        return table


class Form:
    """How a column stands for values. By itself, they are what `values_of` gives."""

    def rows(self, column: Column) -> list[Row]:
        return values_of(column)

    def shape(self, column: Column) -> Shape:
        """Of the values that are not null, of which there are some. It need not count them."""
        kind = column.type.kind
        if kind in ("record", "array"):
            return self.parts(column).form.shape(column)
        if kind == "map":
            return _map_shape(column)
        shape = Shape()
        if kind == "union":
            for branch in sorted(column.children, key=_first_value):
                shape.merge(Formed(branch, self).shape(absent=branch.null_count))
        else:
            shape.add(values_of(take(column, array("Q", or_use_rows(telling_rows(column))))))
        return shape

    def printable(self, column: Column, quote_ints: bool) -> tuple[Column, Printing]:
        return column, Printing()

    def decoded(self, column: Column, schema: Schema, as_is: bool) -> Column:
        """A column that needs no form to become one of `schema`."""
        return column

    def for_other_rows(self) -> Form:
        """Without what it knows of one column's values."""
        return self

    @property
    def is_plain(self) -> bool:
        """Whether the column, printed by itself, gives the values' JSON."""
        return True

    def parts(self, column: Column) -> Formed:
        """The values in the form of `Fields` or of `Lists`."""
        if column.type.kind == "record":
            return Formed(column, Fields(dict.fromkeys(column.type.names, PLAIN)))
        if column.type.kind == "array":
            return Formed(column, Lists(PLAIN))
        raise UseRows

    def elements(self, column: Column, takes_bare: bool) -> Formed:
        """Lists in the form of `Lists`, whose items are then as `values.elements` gives them."""
        lists = self.parts(column)
        if not isinstance(lists.form, Lists):
            raise UseRows
        return lists

    def payloads(self, column: Column) -> Column | None:
        """Each value as bytes, if it is text or bytes."""
        return _as_bytes(column) if column.type.kind in _HOLD_BYTES else None


class _Feature(Form):
    """Lists of the classes that an Example's features have."""

    def rows(self, column: Column) -> list[Row]:
        items = column.children[0]
        class_ = _FEATURES[items.type.kind]
        lists: list[Any] = values_of(column.with_items(self.payloads(items) or items))
        return [None if values is None else class_(values) for values in lists]

    def shape(self, column: Column) -> Shape:
        items, shape = column.children[0], Shape()
        text = items.type.kind != "bytes" or bool(is_text(items))
        shape.note_features(_FEATURES[items.type.kind], or_use_rows(list_lengths(column)), text)
        return shape

    def parts(self, column: Column) -> Formed:
        raise UseRows

    def elements(self, column: Column, takes_bare: bool) -> Formed:
        is_long = column.children[0].type.kind == "long"
        return Formed(column, Lists(PLAIN if is_long else FEATURE_VALUE))


class _FeatureValue(Form):
    """`Float32` or `FeatureBytes`."""

    def rows(self, column: Column) -> list[Row]:
        class_ = Float32 if column.type.kind == "float" else FeatureBytes
        values: list[Any] = values_of(self.payloads(column) or column)
        return [None if value is None else class_(value) for value in values]

    def shape(self, column: Column) -> Shape:
        shape, kind = Shape(), column.type.kind
        if kind == "float":
            shape.add([Float32()])
        else:
            shape.add([FeatureBytes() if kind == "string" or is_text(column) else b""])
        return shape


PLAIN, FEATURE, FEATURE_VALUE = Form(), _Feature(), _FeatureValue()


class Lists(Form):
    def __init__(self, items: Form) -> None:
        self.items = items

    def items_of(self, column: Column) -> Formed:
        return Formed(column.children[0], self.items)

    def rows(self, column: Column) -> list[Row]:
        items = self.items.rows(column.children[0])
        pairs = zip(column.bounds(), presence(column), strict=True)
        return [items[start:stop] if is_there else None for (start, stop), is_there in pairs]

    def shape(self, column: Column) -> Shape:
        shape = Shape()
        shape.kinds["array"] = None
        shape.lengths = {min(length, 2) for length in or_use_rows(list_lengths(column))}
        shape.items = self.items_of(column).shape()
        return shape

    def printable(self, column: Column, quote_ints: bool) -> tuple[Column, Printing]:
        items, how = self.items.printable(column.children[0], quote_ints)
        return column.with_items(items), Printing(inner=(how,))

    def decoded(self, column: Column, schema: Schema, as_is: bool) -> Column:
        if self.is_plain or column.null_count == column.length:
            return column
        if not isinstance(wanted := _only_branch(schema), Array):
            raise UseRows
        items = self.items.decoded(column.children[0], wanted.items, as_is)
        # A list is printed whole, so the order of the keys in it shows, and which are missing.
        made, own = Formed(items, PLAIN), self.items_of(column)
        if as_is and made.json_lines(False) != own.json_lines(False):
            raise UseRows
        return column.with_items(items)

    def for_other_rows(self) -> Form:
        return Lists(self.items.for_other_rows())

    @property
    def is_plain(self) -> bool:
        return self.items.is_plain

    def parts(self, column: Column) -> Formed:
        return Formed(column, self)


class Fields(Form):
    """Records of `row_class`. In a field that is `omitted`, a null means that it is missing."""

    def __init__(
        self,
        forms: Mapping[str, Form],
        omitted: frozenset[str] = frozenset(),
        row_class: type[dict[str, Any]] = dict,
    ) -> None:
        self.forms, self.omitted, self.row_class = forms, omitted, row_class

    def field(self, column: Column, name: str) -> Formed:
        return Formed(column.children[column.type.names.index(name)], self.forms[name])

    def with_field(self, column: Column, name: str, new: Formed) -> Formed:
        """The records, as plain dicts, with other values in one field."""
        fields, omitted = column.fields, self.omitted
        if name in omitted and new.column.null_count > fields[name].null_count:
            if fields[name].null_count > column.null_count:
                raise UseRows  # Some records lack it, and others have a null there.
            omitted -= {name}
        changed = column.with_fields(fields | {name: new.column})
        return Formed(changed, Fields({**self.forms, name: new.form}, omitted))

    def rows(self, column: Column) -> list[Row]:
        rows = [self.row_class() for _ in range(column.length)]
        for name, field in column.fields.items():
            kept = presence(field if name in self.omitted else column)
            for row, value, is_kept in zip(rows, self.forms[name].rows(field), kept, strict=True):
                if is_kept:
                    row[name] = value
        return [row if there else None for row, there in zip(rows, presence(column), strict=True)]

    def shape(self, column: Column) -> Shape:
        shape, nulls, first = Shape(), column.null_count, _first_value(column)
        shape.kinds["record"], shape.objects = None, column.length - nulls

        def first_with(pair: tuple[str, Column]) -> int:
            return _first_value(pair[1]) if pair[0] in self.omitted else first

        for name, field in sorted(column.fields.items(), key=first_with):
            absent = field.null_count if name in self.omitted else nulls
            if absent < column.length:
                shape.fields[name] = Formed(field, self.forms[name]).shape(absent)
        return shape

    def printable(self, column: Column, quote_ints: bool) -> tuple[Column, Printing]:
        if self.is_plain:
            return column, Printing()
        fields, inner = {}, []
        for name, field in column.fields.items():
            fields[name], how = self.forms[name].printable(field, quote_ints)
            inner.append(how._replace(omits_null=name in self.omitted))
        return column.with_fields(fields), Printing(inner=tuple(inner))

    def decoded(self, column: Column, schema: Schema, as_is: bool) -> Column:
        fields, wanted = column.fields, _only_branch(schema)
        if isinstance(wanted, Map) and not fields:
            return _empty_maps(column, schema)
        if not isinstance(wanted, Record):
            if self.is_plain or column.null_count == column.length:
                return column
            raise UseRows
        for field in wanted.fields:
            if own := fields.get(field.name):
                has_default = field.default is not None and field.name in self.omitted
                if has_default and own.null_count > column.null_count:
                    raise UseRows
                fields[field.name] = self.forms[field.name].decoded(own, field.type, as_is)
        return column.with_fields(fields)

    def for_other_rows(self) -> Form:
        forms = {name: form.for_other_rows() for name, form in self.forms.items()}
        return Fields(forms, self.omitted, self.row_class)

    @property
    def is_plain(self) -> bool:
        return not self.omitted and all(form.is_plain for form in self.forms.values())

    def parts(self, column: Column) -> Formed:
        return Formed(column, self)


def sparse_fields(
    records: Column, forms: Mapping[str, Form], row_class: type[dict[str, Any]] = dict
) -> Formed:
    """Records in which every field that is null is missing."""
    nulls = records.null_count
    omitted = frozenset(name for name, one in records.fields.items() if one.null_count > nulls)
    return Formed(records, Fields(forms, omitted, row_class))


def presence(column: Column) -> Iterator[bool]:
    """For each value, whether it is not null."""
    if column.validity is None:
        return iter([column.type.kind != "null"] * column.length)
    bits = f"{int.from_bytes(column.validity, 'little'):0{column.length}b}"
    return map("1".__eq__, bits[::-1][: column.length])


def _first_value(column: Column) -> int:
    """The first row that is not null, if there is one."""
    bits = int.from_bytes(b"\1" if column.validity is None else column.validity, "little")
    return (bits & -bits).bit_length() - 1


def _as_bytes(column: Column) -> Column:
    return column._replace(type=BYTES._replace(nullable=column.type.nullable))


def _only_branch(schema: Schema) -> Schema | None:
    choices = branches(schema)
    return choices[0] if len(choices) == 1 else None


def _empty_maps(records: Column, schema: Schema) -> Column:
    """A table has a map where no record has any field."""
    type_ = or_use_rows(column_type(schema))._replace(nullable=records.type.nullable)
    entries = or_use_rows(null_column(type_.children[0], 0))
    offsets = bytes(4 * (records.length + 1))
    return Column(type_, records.length, records.validity, offsets, children=(entries,))


def _map_shape(maps: Column) -> Shape:
    (keys, values), shape = maps.children[0].children, Shape()
    groups = or_use_rows(rows_by_value(keys))
    if len(groups) > _MOST_KEYS:
        shape.add([row for row in values_of(maps) if row is not None])
        return shape
    shape.kinds["record"], shape.objects = None, maps.length - maps.null_count
    for key, rows in groups.items():
        shape.fields[key.decode()] = Formed(take(values, array("Q", rows)), PLAIN).shape()
    return shape


def _print_alike(own: ColumnType, wanted: ColumnType, in_list: bool) -> bool:
    """For a column that has been made to fit another type."""
    if own.kind != wanted.kind:
        return own.kind == "null" or (own.kind, wanted.kind) in _ALIKE
    if own.kind not in ("record", "union"):
        pairs = zip(own.children, wanted.children, strict=True)
        return all(_print_alike(one, other, in_list=True) for one, other in pairs)
    if in_list and own.names != wanted.names:
        return False
    fields = dict(zip(own.names, own.children, strict=True))
    named = zip(wanted.names, wanted.children, strict=True)
    return all(_print_alike(fields[n], type_, in_list) for n, type_ in named if n in fields)
