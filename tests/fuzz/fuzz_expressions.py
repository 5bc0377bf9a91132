"""Expressions: any text is parsed or refused, and columns give what the rows do."""

import math
import struct
from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import Decimal

from tests.fuzz.kit import Choices
from tests.random_tables import batch_of
from tfr_cli.errors import DataError, LimitError, UsageError
from tfr_cli.expressions.formula import Formula
from tfr_cli.expressions.judge import Judge
from tfr_cli.expressions.syntax import parse
from tfr_cli.expressions.text_times import with_times
from tfr_cli.expressions.tree import ARITHMETIC, COMPARISONS, FAILED, ON_PAIRS, ExpressionFault
from tfr_cli.formats.batch import RowBatch
from tfr_cli.limits import Limits
from tfr_cli.model.avro_schema.documents import from_avro
from tfr_cli.model.column_types import values_of
from tfr_cli.model.conform import conformer
from tfr_cli.model.paths import type_taken_out, value_at
from tfr_cli.model.scalars import Changes, Misfit
from tfr_cli.model.schema import Array
from tfr_cli.model.types import optional, record_of
from tfr_cli.model.values import jsonable
from tfr_cli.native.floats import shortest

INTEGERS = [0, 1, 2, -1, 3, -7, 2**24 + 1, 2**53, 2**53 + 1, 2**63 - 1, -(2**63), 3_037_000_500]
REALS = [0.0, 1.0, 0.5, -2.5, 4.3, 0.1, -0.0, 4.30000001, 2.0**53, 1e30, math.inf, math.nan]
TEXTS = ["", "a", "ab", "b", "é", "ba", "2024-01-31"]
MOMENTS = ["2024-01-31", "2024-01-31T12:00", "2024-01-31T13:00+01:00", "9999-01-01", "12:00"]
PIECES = [*"`'\"()[],.#\\\n-&=é ", "a", "1", " and ", " not ", " in ", " is ", "None", "len", "'''"]


def _logical(base, kind, **more):
    return from_avro({"type": base, "logicalType": kind, **more})


# Each kind of value, with its family, its type and some values.
KINDS = {
    "long": ("number", "long", INTEGERS),
    "small": ("number", "int", INTEGERS[:6]),
    "flag": ("number", "boolean", [True, False]),
    "double": ("number", "double", REALS),
    "float": ("number", "float", list(map(shortest, REALS))),
    "price": ("number", _logical("bytes", "decimal", precision=9, scale=1), [Decimal("4.3")]),
    "string": ("text", "string", TEXTS),
    "bytes": ("text", "bytes", [b"", b"a", b"\xff", b"ab"]),
    "day": ("moment", _logical("int", "date"), [date(2024, 1, 31), date(1969, 1, 1), date.max]),
    "at": ("moment", _logical("long", "timestamp-millis"), [datetime(2024, 1, 31, 12, tzinfo=UTC)]),
    "clock": ("moment", _logical("long", "time-micros"), [time(12), time(0, 0, 1)]),
}
COLUMNS = {
    **{name: optional(type_) for name, (_, type_, _) in KINDS.items()},
    **{f"{name}s": optional(Array(optional(t))) for name, (_, t, _) in KINDS.items()},
    "user": optional(record_of({"age": optional("long")}, "User")),
    "boxes": optional(Array(optional(record_of({"x": optional("float")}, "Box")))),
    "grid": optional(Array(Array("long"))),
}
SCHEMA = record_of(COLUMNS)
NAMES = {
    family: [f"{n}{s}" for n, kind in KINDS.items() if kind[0] == family for s in ("", "s")]
    for family in ("number", "text", "moment")
}
NAMES["number"] += ["`user/age`", "`boxes/x`", "grid", "gone"]


def seeds(random):
    return (random.randbytes(random.randrange(100, 900)) for _ in range(40))


def check(data):
    choices = Choices(data)
    garbled = choices.one_in(4)
    text = _garbled(choices) if garbled else Writer(choices).condition(3)
    with suppress(*(UsageError, LimitError) if garbled else ()):
        rows = [random_row(choices) for _ in range(1 + choices.below(6))]
        source = "--where" if garbled else "a check"  # An option refuses `x + [1]`.
        condition = parse(text, source=source)
        compare(condition, rows)
        compare(with_times(condition, refuses=True), rows)
        formula = parse(random_formula(choices), source=source, is_condition=False)
        compare_values(with_times(formula, True), rows, choices)


def random_formula(choices):
    return Writer(choices).value(choices.pick(["number", "number", "text", "moment"]), 3)


def compare_values(expression, rows, choices):
    """Whether the columns took the batch. Whatever the rows make must be of the result's type."""
    as_feature, old = choices.one_in(4), choices.pick(["", "", *COLUMNS])
    known = {n: (type_taken_out(SCHEMA, n) or (0, "null"))[1] for n in expression.names}
    try:
        formula = Formula(expression, known, COLUMNS.get(old, "null"), as_feature, as_feature)
    except ExpressionFault:
        return False
    batch, changes, made = batch_of(rows, SCHEMA), Changes(), []
    compute = formula.on_values("x", changes)
    for changes.row, row in enumerate(rows):
        try:
            made.append(compute({name: value_at(row, name) for name in known}, batch.places))
        except (Misfit, DataError):
            made.append(Misfit)
            continue
        conformer(formula.type, Changes(), False)(made[-1])
    column = formula.on_columns(batch.table.fields, batch.count, batch.places)
    if column:
        assert not list(changes.problems(batch.places.__getitem__)), expression.text
        assert _printed(values_of(column)) == _printed(made), (expression.text, old, as_feature)
    return bool(column)


def _printed(values):
    return [value is Misfit or repr(jsonable(value)) for value in values]


def compare(expression, rows):
    judge = Judge([expression], Limits())
    columns = batch_of(rows, SCHEMA)
    plain = RowBatch(rows, columns.places, columns.size, SCHEMA)
    (truths,) = judge.verdicts(plain).truths
    assert judge.verdicts(columns).truths == [truths], expression.text
    for at, truth in enumerate(truths):
        assert bool(judge.explain(0, plain, at).fault) == (truth == FAILED)
    return truths


def _garbled(choices):
    text = Writer(choices).condition(1)
    for _ in choices.some(4):
        at = choices.below(len(text) + 1)
        text = text[:at] + choices.pick([*PIECES, choices.text(6)]) + text[at + choices.below(3) :]
    return text


def random_row(choices):
    def value(name):
        if name == "float" and choices.one_in(8):
            return shortest(*struct.unpack("<f", choices.exactly(4)))
        return None if choices.one_in(8) else choices.pick(KINDS[name][2])

    def some(make):
        count = choices.pick([1, 2, 1, 2, 0, 3, None])
        return None if count is None else [make() for _ in range(count)]

    row = {name: value(name) for name in KINDS}
    row |= {f"{name}s": some(lambda name=name: value(name)) for name in KINDS}
    row["user"] = None if choices.one_in(4) else {"age": value("long")}
    row["boxes"] = some(lambda: None if choices.one_in(16) else {"x": value("float")})
    row["grid"] = some(lambda: choices.pick([[], [1], [2, 3]]))
    return row


class Writer:
    """Mostly expressions whose types fit, since any other soon fails."""

    def __init__(self, choices):
        self.choices, self.pick = choices, choices.pick

    def condition(self, depth):
        form = self.choices.below(12 if depth else 7)
        family = self.pick(["number", "number", "number", "text", "moment"])

        def value(family=family):
            return self.value(family, depth)

        def inner():
            return self.condition(depth - 1)

        return [
            lambda: f"{value()} {self.pick(COMPARISONS)} {value()}",
            lambda: f"{value()} {self.pick(COMPARISONS)} {self.literal(family)}",
            lambda: f"{self.literal(family)} < {value()} <= {value()}",
            lambda: f"{value()} {self.pick(['in', 'not in'])} {self.members(family, depth)}",
            lambda: f"{value()} is {self.pick(['', 'not '])}None",
            lambda: f"{self.pick(ON_PAIRS)}({value('text')}, {value('text')})",
            lambda: f"{self.pick(['isnan', 'isfinite', 'abs'])}({value('number')})",
            lambda: f"not {inner()}",
            lambda: f"({inner()}) {self.pick(['and', 'or'])} ({inner()})",
            lambda: f"({inner()}) and ({inner()}) and ({inner()}) or matches(string, 'a$')",
            lambda: f"any({inner()})",
            lambda: f"all({inner()})",
        ][form]()

    def members(self, family, depth):
        if self.choices.one_in(2):
            return self.value(family, depth)
        return f"[{', '.join(self.literal(family) for _ in self.choices.some(3))}]"

    def literal(self, family):
        if family != "number":
            return repr(self.pick(MOMENTS if family == "moment" else [*TEXTS, b"\xff"]))
        return repr(self.pick([*INTEGERS, *REALS[:-2], True, 2**70, 1e300, 3.4028235e38]))

    def value(self, family, depth):
        if self.choices.one_in(32):
            family = self.pick(list(NAMES))
        if depth and self.choices.one_in(3):
            return self.computed(family, depth)
        form = self.choices.below(5 if not depth else 7 if family != "number" else 13)
        if form < 5:
            return self.pick(NAMES[family]) if form < 4 else self.members(family, 0)

        def value(family=family):
            return self.value(family, depth - 1)

        return [
            lambda: f"({value()})[{self.pick([0, -1, 1, -3])}]",
            lambda: f"{self.pick(['min', 'max'])}({value()})",
            lambda: f"({value()} {self.pick(ARITHMETIC)} {value()})",
            lambda: f"({value()} {self.pick(ARITHMETIC)} {self.literal(family)})",
            lambda: f"{self.pick(['sum', 'abs', '-'])}({value()})",
            lambda: f"len({value(self.pick(list(NAMES)))})",
            lambda: f"size({value('text')})",
            lambda: f"({self.condition(depth - 1)})",
        ][form - 5]()

    def computed(self, family, depth):
        def value(family=family):
            return self.value(family, depth - 1)

        def side():
            return self.pick([value, value, lambda: self.literal(family), lambda: "None"])()

        def end():
            return self.pick(["", "", "1", "2", "-1", "small"])

        def mapping(keys):
            return f"map({value(keys)}, {{{self.literal(keys)}: {self.literal(family)}}})"

        forms = [
            lambda: f"({side()} if {self.condition(depth - 1)} else {side()})",
            lambda: f"coalesce({value()}, {self.pick([value, lambda: self.literal(family)])()})",
            lambda: f"({value()})[{end()}:{end()}]",
        ]
        if family != "moment":
            forms += [lambda: mapping(family), lambda: mapping(self.pick(["number", "text"]))]
        if family == "text":
            forms += [
                lambda: f"({value()} + {value()})",
                lambda: f"{self.pick(['lower', 'upper', 'strip', 'sha256'])}({value()})",
                lambda: f"str({value(self.pick(list(NAMES)))})",
                lambda: f"replace({value()}, 'a', {value()})",
                lambda: f"sub({value()}, '(a)|b', r'\\1-')",
            ]
        if family == "number":
            functions = ["int", "float", "round", "floor", "ceil", "log", "sqrt", "mean"]
            forms += [
                lambda: f"{self.pick(functions)}({value()})",
                lambda: f"{self.pick(functions)}({value()})",
                lambda: f"round({value()}, {self.pick([0, 1, -1])})",
                lambda: f"clip({value()}, {self.pick([0, -0.5, 2])}, {self.pick([1, 4.3])})",
                lambda: f"chars({value('text')})",
            ]
        return self.pick(forms)()
