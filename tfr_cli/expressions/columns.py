"""Turns an expression into the core's steps for columns of given types.

Whatever the core cannot do exactly becomes "ask", and the rows then judge the records that
reach it.
"""

from __future__ import annotations

from array import array
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from tfr_cli.expressions.text_times import literal_beside, name_passed_on, spelling_of
from tfr_cli.expressions.tree import ARITHMETIC, COMPARISONS, ON_PAIRS, ExpressionFault, Node
from tfr_cli.expressions.values import Moment, as_float32, is_float32_range, moment_of
from tfr_cli.model.scalars import EXACT_IN_DOUBLE
from tfr_cli.model.types import is_moment
from tfr_cli.native.columns.column import Column, ColumnType
from tfr_cli.native.columns.expression import Instruction

# A float32 stays as it is stored for as long as only its order matters. Moments are nanoseconds.
# Mixed are doubles of which the rows have some as integers: alike to compare, but not to add.
_INT, _REAL, _FLOAT32, _MIXED, _TEXT, _DATE, _TIME = range(7)
_NUMBERS = (_INT, _REAL, _FLOAT32, _MIXED)
_TO_INTEGER = ("int", "floor", "ceil", "round")
_SORTS = {
    **dict.fromkeys(("boolean", "int", "long"), _INT),
    **dict.fromkeys(("bytes", "string", "fixed", "enum", "uuid"), _TEXT),
    "double": _REAL,
    "float": _FLOAT32,
}
_NANOS = {"date": 86_400 * 10**9, "millis": 10**6, "micros": 10**3, "nanos": 1}
_CONDITIONS = {"and": "both", "or": "either", "not": "opposite"}
_MEASURES = {"len": "length", "is None": "is missing"}
_ASK = Instruction("ask")


class _ForRows(Exception):
    pass


class _Typed(NamedTuple):
    step: Instruction
    sort: int


def column_at(column: Column, path: str) -> Column | None:
    """As `model.paths.value_at`. None where only the rows can tell, such as inside a map."""
    if column.type.kind == "array":
        items = column_at(column.children[0], path)
        # A list of null records is missing, and not a list of nulls.
        return column.with_items(items) if items and not column.children[0].null_count else None
    if column.type.kind != "record":
        return None
    if path in (fields := column.fields):
        return fields[path]
    parents = [name for name in fields if path.startswith(f"{name}/")]
    return column_at(fields[parents[0]], path[len(parents[0]) + 1 :]) if len(parents) == 1 else None


def named_columns(table: Column, names: Iterable[str]) -> dict[str, Column]:
    """Without those that only the rows can tell. A name that the table lacks is all nulls."""
    columns = {}
    for name in names:
        if column := column_at(table, name):
            columns[name] = column
        elif not any(name.startswith(f"{field}/") for field in table.type.names):
            columns[name] = Column(ColumnType("null", nullable=True), table.length)
    return columns


def planner_for(timed: Collection[str], columns: Mapping[str, Column]) -> Planner:
    """`timed` are the names that are compared `AsTimes`."""
    spellings = {name: _spelling(column) for name, column in columns.items() if name in timed}
    return Planner({name: column.type for name, column in columns.items()}, spellings)


def _spelling(column: Column) -> bytes | None:
    items = column.children[0] if column.type.kind == "array" else column
    return spelling_of(items) if items.offsets and not items.children else None


class Planner:
    def __init__(
        self, types: Mapping[str, ColumnType], spellings: Mapping[str, bytes | None]
    ) -> None:
        """`types` are those of the columns that the core will be given, in their order.

        `spellings` has the `spelling_of` each that holds text and is compared `AsTimes`.
        """
        self._types, self._spellings = types, spellings
        self._numbers = {name: number for number, name in enumerate(types)}

    @property
    def basis(self) -> object:
        """What its steps depend on, beside the expression."""
        return self._types, self._spellings

    def value(self, node: Node, type_: ColumnType) -> Instruction | None:
        """The steps for a column of this type. None if the core cannot make it."""
        kind = (type_.children[0] if type_.kind == "array" else type_).kind
        try:
            found = self._values(node)
            if kind == "double" or (kind == "float" and found.sort != _FLOAT32):
                return _real(found).step
        except (_ForRows, ExpressionFault):
            return None
        is_made = kind in ("boolean", "int", "long", "float", "string", "bytes")
        return found.step if is_made and found.sort == _SORTS[kind] else None

    def condition(self, node: Node) -> Instruction:
        if node.op in _CONDITIONS:
            return Instruction(_CONDITIONS[node.op], tuple(map(self.condition, node.args)))
        try:
            return Instruction("one", (_truths(self._values(node)),))
        except (_ForRows, ExpressionFault):
            return _ASK

    def _values(self, node: Node) -> _Typed:
        op = node.op
        if op == "name":
            return self._feature(node.value)
        if op == "literal":
            return _literal(node.value)
        if op in _MEASURES and self._is_column(node.args[0]):
            return _Typed(Instruction(_MEASURES[op], value=self._numbers[node.args[0].value]), _INT)
        if op in ("and", "or", "not", "any", "all"):
            return _Typed(
                Instruction(op, tuple(_truths(self._values(arg)) for arg in node.args)), _INT
            )
        if op in ("if", "coalesce"):
            return self._choice(node)
        if op in ("in", *ARITHMETIC, *COMPARISONS, *ON_PAIRS):
            return self._on_two(node)
        _require(bool(node.args))
        first = self._values(node.args[0])
        if op == "new":
            stored = self._types.get(node.args[1].value)
            _require(stored is not None and stored.kind == "null")
            return first
        if op == "slice":
            return self._slice(node, first)
        if op == "clip":
            return _clipped(first, *node.args[1:])
        _require(len(node.args) == 1)
        return _mapped(first, *node.value) if op == "map" else _on_one(node, first)

    def _choice(self, node: Node) -> _Typed:
        test = (_truths(self._values(node.args[0])),) if node.op == "if" else ()
        sides = node.args[len(test) :]
        known = {at: self._values(side) for at, side in enumerate(sides) if side.op != "none"}
        sorts = {side.sort for side in known.values()}
        _require(bool(sorts))
        if len(sorts) > 1 or sorts == {_FLOAT32}:
            known = {at: _real(side) for at, side in known.items()}
            sorts = {_MIXED if sorts & {_INT, _MIXED} else _REAL}
        (sort,) = sorts
        blank = {_TEXT: b"", _REAL: 0.0, _MIXED: 0.0}.get(sort, 0)
        unknown = Instruction("none", value=(blank,))
        steps = (known[at].step if at in known else unknown for at in range(len(sides)))
        return _Typed(Instruction(node.op, (*test, *steps)), sort)

    def _slice(self, node: Node, whole: _Typed) -> _Typed:
        operand = node.args[0]
        is_list = self._is_column(operand) and self._types[operand.value].kind == "array"
        start, stop = map(self._values, node.args[1:])
        _require(is_list or (whole.sort != _TEXT and operand.op != "name"))
        _require(start.sort == stop.sort == _INT)
        return _Typed(Instruction("slice", (whole.step, start.step, stop.step)), whole.sort)

    def _is_column(self, node: Node) -> bool:
        return node.op == "name" and node.value in self._types

    def _feature(self, name: str) -> _Typed:
        type_ = self._types.get(name)
        if not type_:
            raise _ForRows
        kind = (type_.children[0] if type_.kind == "array" else type_).kind
        step = Instruction("feature", value=self._numbers[name])
        if is_moment(kind):
            unit = _literal([_NANOS[kind.rpartition("-")[2]]]).step
            return _Typed(
                Instruction("*", (step, unit)), _TIME if kind.startswith("time-") else _DATE
            )
        if kind not in _SORTS:
            raise _ForRows
        return _Typed(step, _SORTS[kind])

    def _in_one_spelling(self, node: Node) -> tuple[Node, ...]:
        """The sides of a comparison, such that any dates in them are in order as text."""
        names = [name_passed_on(arg) for arg in node.args if arg.op != "literal"]
        _require(bool(names))
        if not all(name and self._feature(name).sort == _TEXT for name in names):
            return node.args
        spelling, *more = {self._spellings.get(name) for name in names}
        if spelling is None or more:
            raise _ForRows

        def respelled(literal: Node) -> Node:
            _require(all(isinstance(one, bytes) for one in literal.value))
            texts = tuple(literal_beside(one, spelling, node.op) for one in literal.value)
            _require(None not in texts)
            return literal._replace(value=texts)

        return tuple(respelled(arg) if arg.op == "literal" else arg for arg in node.args)

    def _on_two(self, node: Node) -> _Typed:
        first, second = self._in_one_spelling(node) if node.value else node.args
        if first.op == "literal":
            right = self._values(second)
            left = _literal_beside(first.value, right.sort, node.op)
        else:
            left = self._values(first)
            is_literal = second.op == "literal"
            right = (
                _literal_beside(second.value, left.sort, node.op)
                if is_literal
                else self._values(second)
            )
        if node.value and left.sort == _TEXT:  # Only a column's own texts have a known spelling.
            _require(all(arg.op == "literal" or name_passed_on(arg) for arg in node.args))
        if node.op in ARITHMETIC and node.op != "/":
            _require(_MIXED not in (left.sort, right.sort))
        calculates_reals = node.op == "/" or (node.op in ARITHMETIC and left.sort != _INT)
        if node.op in ON_PAIRS:
            _require(left.sort == right.sort == _TEXT)
        elif calculates_reals or left.sort != right.sort:
            left, right = _real(left), _real(right)
        sort = left.sort if node.op in ARITHMETIC else _INT
        return _Typed(Instruction(node.op, (left.step, right.step)), sort)


def _require(is_possible: bool) -> None:
    if not is_possible:
        raise _ForRows


def _on_one(node: Node, arg: _Typed) -> _Typed:
    op = node.op
    if op == "cast":
        _require(arg.sort != _TEXT)
        return arg
    if op == "truth":
        return _Typed(_truths(arg), _INT)
    if op in _TO_INTEGER:
        return arg if arg.sort == _INT else _Typed(Instruction(op, (_real(arg).step,)), _INT)
    if op in ("float", "log", "sqrt"):
        return _real(arg) if op == "float" else _Typed(Instruction(op, (_real(arg).step,)), _REAL)
    if op == "matches":
        _require(arg.sort == _TEXT)
        return _Typed(Instruction(op, (arg.step,), node.value.linear.truths), _INT)
    if op in ("size", "chars"):
        _require(arg.sort == _TEXT)
    elif op not in ("len", "is None", "index", "min", "max"):
        _require(op in ("negative", "abs", "sum", "mean", "isnan", "isfinite"))
        _require(arg.sort in _NUMBERS and arg.sort != _MIXED)
    if op in ("sum", "mean") and arg.sort == _FLOAT32:
        arg = _real(arg)
    gives_int = op in ("len", "is None", "size", "chars", "isnan", "isfinite")
    sort = _INT if gives_int else _REAL if op == "mean" else arg.sort
    return _Typed(Instruction(op, (arg.step,), node.value), sort)


def _clipped(arg: _Typed, low: Node, high: Node) -> _Typed:
    _require(arg.sort in _NUMBERS and low.op == high.op == "literal")
    sides = [arg, _literal(low.value), _literal(high.value)]
    sort = _REAL if arg.sort in (_REAL, _FLOAT32) else _MIXED
    if all(side.sort == _INT for side in sides):
        sort = _INT
    else:
        sides = list(map(_real, sides))
    _require(len(low.value) == len(high.value) == 1 and low.value <= high.value)
    raised = Instruction("at least", (sides[0].step, sides[1].step))
    return _Typed(Instruction("at most", (raised, sides[2].step)), sort)


def _mapped(arg: _Typed, keys: Sequence[Any], values: Sequence[Any]) -> _Typed:
    _require(None not in values)
    pairs = sorted(zip(keys, values, strict=True))
    old, new = (_literal(side) for side in zip(*pairs, strict=True))
    _require(arg.sort == old.sort and {old.sort, new.sort} <= {_INT, _TEXT})
    return _Typed(Instruction("map", (arg.step, old.step, new.step)), new.sort)


def _truths(arg: _Typed) -> Instruction:
    _require(arg.sort in _NUMBERS)
    return arg.step if arg.sort == _INT else Instruction("!=", (arg.step, _literal([0.0]).step))


def _real(arg: _Typed) -> _Typed:
    _require(arg.sort in _NUMBERS)
    if arg.sort in (_REAL, _MIXED):
        return arg._replace(sort=_REAL)
    return _Typed(Instruction("real" if arg.sort == _INT else "spelled", (arg.step,)), _REAL)


def _literal(values: Sequence[Any]) -> _Typed:
    _require(len({isinstance(value, float) for value in values}) == 1)
    sort = _TEXT if isinstance(values[0], bytes) else _REAL
    if isinstance(values[0], Moment):
        sort, values = _TIME if values[0].is_time else _DATE, [value.nanos for value in values]
    elif isinstance(values[0], int):
        sort = _INT
    _require(all(-(2**63) <= value < 2**63 for value in values if isinstance(value, int)))
    return _Typed(Instruction("literal", value=tuple(values)), sort)


def _literal_beside(values: Sequence[Any], sort: int, op: str) -> _Typed:
    only_compared = op == "in" or op in COMPARISONS
    if any(isinstance(value, bytes) for value in values):
        if sort in (_DATE, _TIME):
            values = [moment_of(value, sort == _TIME) for value in values]
    elif sort == _FLOAT32 and only_compared and all(map(is_float32_range, values)):
        return _literal(array("f", map(as_float32, values)).tolist())._replace(sort=_FLOAT32)
    elif sort == _FLOAT32:
        values = list(map(as_float32, values))
    elif only_compared and any(isinstance(value, float) for value in values):
        _require(all(isinstance(value, float) or abs(value) < EXACT_IN_DOUBLE for value in values))
        values = list(map(float, values))
    return _literal(values)
