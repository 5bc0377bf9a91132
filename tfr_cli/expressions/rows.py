"""Works an expression out for one record. This is the definition of the language.

Every part of an expression gives a list of values, in which None is unknown. A missing feature
is one unknown value, so that it pairs with anything; only `len` and `is None` tell it apart.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from itertools import repeat
from typing import Any

from tfr_cli.expressions.features import PLACE, Bare, Features, values_of_feature
from tfr_cli.expressions.functions import ON_VALUES, mapper, part_of_text, whole_number
from tfr_cli.expressions.shapes import depth_of
from tfr_cli.expressions.text_times import comparison
from tfr_cli.expressions.tree import ExpressionFault, Node
from tfr_cli.expressions.values import (
    ON_ONE,
    ON_TWO,
    alike,
    as_float32,
    described,
    number,
    text,
    truth,
)
from tfr_cli.model.scalars import Misfit
from tfr_cli.model.types import kind_of
from tfr_cli.model.values import FloatList

Values = list[Any]
Evaluate = Callable[[Features], Values]
Condition = Callable[[Features], bool | None]
_KEEP_FLOAT32 = ("negative", "abs", "min", "max")
_QUOTED = 80


class _Placed(ExpressionFault):
    """A fault that already names the part of the expression where it arose."""


def _at(node: Node, fault: ExpressionFault) -> _Placed:
    written = node.text if len(node.text) <= _QUOTED else f"{node.text[:_QUOTED]}…"
    return _Placed(f"{' '.join(written.split())} {fault.cause}", fault.hint, fault.code)


def condition(node: Node) -> Condition:
    """One truth for a record, or None for unknown. It raises Fault."""
    if node.op in ("and", "or"):
        return _short_circuit([condition(arg) for arg in node.args], decisive=node.op == "or")
    if node.op == "not":
        inner = condition(node.args[0])
        return lambda features: None if (found := inner(features)) is None else not found
    evaluate = _evaluator(node)

    def one_truth(features: Features) -> bool | None:
        values = evaluate(features)
        try:
            if len(values) > 1:
                cause = f"gives {len(values):,} values where one truth is needed"
                raise ExpressionFault(
                    cause, "Put it inside any(…) or all(…), or pick one value with x[0]."
                )
            return truth(values[0]) if values and values[0] is not None else None
        except ExpressionFault as fault:
            raise _at(node, fault) from None

    return one_truth


def _short_circuit(parts: list[Condition], decisive: bool) -> Condition:
    def decide(features: Features) -> bool | None:
        result: bool | None = not decisive
        for part in parts:
            if (found := part(features)) is decisive:
                return decisive
            if found is None:
                result = None
        return result

    return decide


def evaluator(node: Node) -> Evaluate:
    """The values of a whole expression, or of the condition of an `if`. It raises Fault.

    Where its parts have one truth each, one part of `and` or `or` can guard the next.
    """
    evaluate = _evaluator(node)
    if node.op not in ("and", "or", "not"):
        return evaluate
    decide = condition(node)

    def guarded(features: Features) -> Values:
        try:
            return evaluate(features)
        except ExpressionFault as fault:
            try:
                return [decide(features)]
            except ExpressionFault:
                raise fault from None

    return guarded


def _evaluator(node: Node) -> Evaluate:
    if node.op in ("literal", "none"):
        values = [None] if node.op == "none" else list(node.value)
        return lambda features: values
    if node.op == "if":
        return _placing(node, _choice(node))
    if node.op in ("position", "file"):
        return lambda features: [_of_record(node, *features[PLACE] or ())]
    if node.op == "new":
        return _placing(node, _unless_stored(node))
    if node.op in ("name", "index", "slice"):
        find = as_stored(node)
        return lambda features: [None] if (found := find(features)) is None else _flat(found)
    if node.op in ("len", "is None"):
        find = as_stored(node.args[0])
        if node.op == "len":
            return lambda features: [len(find(features) or ())]
        return lambda features: [find(features) is None]
    if node.op == "item is None":
        find = as_stored(node.args[0])
        return lambda features: [one is None for one in find(features) or [None]]
    work, args = _work(node), list(map(evaluator if node.op == "truth" else _evaluator, node.args))
    return _placing(node, lambda features: work(*[arg(features) for arg in args]))


def _placing(node: Node, work: Callable[[Features], Any]) -> Callable[[Features], Any]:
    def evaluate(features: Features) -> Any:
        try:
            return work(features)
        except _Placed:
            raise
        except ExpressionFault as fault:
            raise _at(node, fault) from None

    return evaluate


def _choice(node: Node) -> Evaluate:
    """A condition that has one value picks a branch, and the other is not worked out."""
    test, yes, no = map(evaluator, node.args)

    def choose(features: Features) -> Values:
        truths = [None if one is None else truth(one) for one in test(features)]
        if len(truths) == 1:
            return [None] if truths[0] is None else list((yes if truths[0] else no)(features))
        rows = _together(truths, yes(features), no(features))
        return [None if holds is None else one if holds else other for holds, one, other in rows]

    return choose


def _of_record(node: Node, place: Any) -> Any:
    if node.op == "file":
        return place.path.encode(errors="surrogateescape")
    return node.value.get(place.path, 0) + place.record


def _unless_stored(node: Node) -> Evaluate:
    evaluate, name = evaluator(node.args[0]), node.args[1].value

    def checked(features: Features) -> Values:
        if features[name] is not None:
            cause = "is a new name by the first records, but this record has it"
            raise ExpressionFault(cause, "Give --set a name that no record has.")
        return evaluate(features)

    return checked


def _slice(node: Node) -> Callable[[Features], Values | None]:
    """Items of a list, or characters of a text that stands in none."""
    find, *ends = as_stored(node.args[0]), *map(_evaluator, node.args[1:])

    def cut(features: Features) -> Values | None:
        whole, bounds = find(features), [end(features) for end in ends]
        if any(len(bound or ()) != 1 for bound in bounds):
            raise ExpressionFault("needs one number at each end")
        if whole is None or whole == [None] or [None] in bounds:
            return None
        start, stop = (whole_number(value) for bound in bounds for value in bound or ())
        is_text = len(whole) == 1 and isinstance(whole[0], bytes)
        if isinstance(whole, Bare) and node.args[0].op == "name" and not is_text:
            hint = f"To cut its spelling, write str({node.args[0].text})[start:stop]."
            raise ExpressionFault(f"needs a list or text, and has {described(whole[0])}", hint)
        if is_text and not depth_of(node, lambda name: _depth(features[name])):
            return [part_of_text(whole[0], start, stop)]
        part = type(whole)(whole[start:stop])
        return None if part == [None] else part

    return cut


def _depth(values: Values | None) -> int:
    if values is None or isinstance(values, Bare):
        return 0
    return 1 + max((_depth(value) for value in values if isinstance(value, list)), default=0)


def as_stored(node: Node) -> Callable[[Features], Values | None]:
    """With its lists of lists as they are, and None where it is missing."""
    if node.op == "name":
        return lambda features: features[node.value]
    if node.op == "index":
        whole = as_stored(node.args[0])
        return lambda features: _item(whole(features) or [], node.value)
    if node.op == "slice":
        return _placing(node, _slice(node))
    evaluate = _evaluator(node)
    return lambda features: None if (values := evaluate(features)) == [None] else values


def _item(values: Values, index: int) -> Values | None:
    item = values[index] if -len(values) <= index < len(values) else None
    return item if item is None or isinstance(item, list) else type(values)([item])


def _flat(values: Values) -> Values:
    if type(values) is not list or not any(isinstance(value, list) for value in values):
        return values
    parts = [_flat(value) if isinstance(value, list) else [value] for value in values]
    flat = [value for part in parts for value in part]
    return FloatList(flat) if FloatList in map(type, parts) else flat


def _work(node: Node) -> Callable[..., Values]:
    """From the values of the node's arguments to its own."""
    op = node.op
    if op in ("and", "or"):
        join = _pairwise(lambda *two: _any_or_all(two, decisive=op == "or"), takes_unknown=True)
        return lambda *args: reduce(join, args)
    if op == "in":
        return _rounding_literals(node, _membership(node.args[1]))
    if op in ON_TWO:
        on_two = comparison(op, node.value) if node.value else ON_TWO[op]
        return _rounding_literals(node, _pairwise(on_two))
    if op == "coalesce":
        first_known = _pairwise(lambda a, b: b if a is None else a, takes_unknown=True)
        return lambda *args: reduce(first_known, args)
    if op == "cast":
        return _casting(node.value)
    if function := _function(node):
        return lambda *args: [None if None in row else function(*row) for row in _together(*args)]
    each = ON_ONE.get(op)

    def work(values: Values) -> Values:
        if each:
            made: Values = [None if value is None else each(value) for value in values]
        else:
            made = [_OVER_VALUES[op](values)]
        return FloatList(made) if op in _KEEP_FLOAT32 and isinstance(values, FloatList) else made

    return work


def _function(node: Node) -> Callable[..., Any] | None:
    if node.op == "matches":
        return lambda value: node.value.is_found_in(text(value))
    if node.op == "sub":
        return lambda value, new: node.value.replaced_in(text(value), text(new))
    return mapper(*node.value) if node.op == "map" else ON_VALUES.get(node.op)


def _casting(cast: Any) -> Callable[[Values], Values]:
    kind = kind_of(cast.leaf(()))

    def converted(value: bytes) -> Any:
        try:
            return (values_of_feature(cast.from_text(bytes(value)), kind) or [None])[0]
        except Misfit as misfit:
            raise ExpressionFault(misfit.cause, misfit.hint) from None

    def work(values: Values) -> Values:
        if not any(isinstance(value, bytes) for value in values):
            return values
        return [converted(value) if isinstance(value, bytes) else value for value in values]

    return work


def _together(*lists: Values) -> Iterator[tuple[Any, ...]]:
    """As `_pairs`, for any number of lists."""
    first, *others = dict.fromkeys(len(one) for one in lists if len(one) != 1) or [1]
    if others:
        raise _unequal(first, others[0])
    return zip(*(one * first if len(one) == 1 else one for one in lists), strict=True)


def _unequal(one: int, other: int) -> ExpressionFault:
    hint = "Rule that out first: len(a) == len(b) and all(a < b)."
    return ExpressionFault(f"pairs {one:,} values with {other:,}", hint)


def _pairs(left: Values, right: Values) -> Iterator[tuple[Any, Any]]:
    if len(left) == 1:
        return zip(repeat(left[0]), right)
    if len(right) == 1:
        return zip(left, repeat(right[0]))
    if len(left) != len(right):
        raise _unequal(len(left), len(right))
    return zip(left, right, strict=True)


def _pairwise(
    work: Callable[[Any, Any], Any], takes_unknown: bool = False
) -> Callable[[Values, Values], Values]:
    return lambda left, right: [
        work(one, other) if takes_unknown or not (one is None or other is None) else None
        for one, other in _pairs(left, right)
    ]


def _rounding_literals(
    node: Node, work: Callable[[Values, Values], Values]
) -> Callable[[Values, Values], Values]:
    first, second = (
        [as_float32(value) for value in arg.value] if arg.op == "literal" else None
        for arg in node.args
    )
    return lambda left, right: work(
        first if first and isinstance(right, FloatList) else left,
        second if second and isinstance(left, FloatList) else right,
    )


def _membership(members: Node) -> Callable[[Values, Values], Values]:
    sets: dict[int, frozenset[Any]] = {}  # A literal's values, and those rounded to float32.

    def is_in(value: Any, among: Values) -> bool | None:
        if members.op == "literal" and among and type(value) in (int, float, bytes):
            alike(value, among[0])
            if id(among) not in sets:
                sets[id(among)] = frozenset(among)
            return value in sets[id(among)]
        return _any_or_all(_pairwise(ON_TWO["=="])([value], among), decisive=True)

    return lambda values, among: [None if one is None else is_in(one, among) for one in values]


def _any_or_all(values: Values | tuple[Any, ...], decisive: bool) -> bool | None:
    truths = [None if value is None else truth(value) for value in values]
    return decisive if decisive in truths else None if None in truths else not decisive


def _extreme(values: Values, beats: str) -> Any:
    best = None
    for value in values:
        if value is not None:
            value, best = alike(value, value if best is None else best)
            if ON_TWO[beats](value, best) or value != value:
                best = value  # Nothing beats a NaN, so it stays.
    return best


def _sum(values: Values) -> Any:
    known = [value for value in values if value is not None]
    return reduce(ON_TWO["+"], known, 0) if known or not values else None


def _mean(values: Values) -> Any:
    known = [number(value) for value in values if value is not None]
    return ON_TWO["/"](_sum(known), len(known)) if known else None


_OVER_VALUES: dict[str, Callable[[Values], Any]] = {
    "any": lambda values: _any_or_all(values, decisive=True),
    "all": lambda values: _any_or_all(values, decisive=False),
    "min": lambda values: _extreme(values, "<"),
    "max": lambda values: _extreme(values, ">"),
    "sum": _sum,
    "mean": _mean,
}
