"""An expression once it is parsed, and what it can come to for one record."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tfr_cli.errors import Code

# FAILED: the expression cannot be worked out for the record. UNREADABLE: it does not decode.
FALSE, TRUE, UNKNOWN, FAILED, UNREADABLE = range(5)

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
ARITHMETIC = ("+", "-", "*", "/", "//", "%")
OVER_VALUES = ("len", "any", "all", "min", "max", "sum", "mean")
ON_EACH = ("abs", "isnan", "isfinite", "size", "kind", "width", "height")
ON_PAIRS = ("contains", "startswith", "endswith")
ON_NUMBERS = ("int", "float", "str", "round", "floor", "ceil", "clip", "log", "sqrt")
ON_TEXT = ("chars", "lower", "upper", "strip", "replace", "sub", "sha256", "matches")
OF_RECORD = ("position", "file")
FUNCTIONS = (
    *OVER_VALUES,
    *ON_EACH,
    *ON_PAIRS,
    *ON_NUMBERS,
    *ON_TEXT,
    "map",
    "coalesce",
    *OF_RECORD,
)


class Node(NamedTuple):
    """`op` is an operator, a function, or one of these:

    name       `value` is the feature's name
    literal    `value` is a tuple of numbers, or of bytes
    index      `value` is the position in `args[0]`
    slice      `args` are the values, the start and the stop
    if         `args` are the condition and the two branches
    cast       `value` is the `TextCast` that any text in `args[0]` takes
    new        `args[0]`, which stands for the name `args[1]` while the record lacks that
    item is None   `is None` for each item of the list `args[0]`
    negative, is None, none, truth

    The `value` of `matches` and `sub` is a `Pattern`; of `map`, its keys and their values; of
    `position`, how many records come before each input; and of a comparison, maybe an `AsTimes`.
    """

    op: str
    text: str  # As it was written, for messages.
    args: tuple[Node, ...] = ()
    value: Any = None

    def walk(self) -> Iterator[Node]:
        """Itself and all below it, in the order of the text."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.args)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.value for node in self.walk() if node.op == "name"))

    @property
    def needs_place(self) -> bool:
        return any(node.op in OF_RECORD for node in self.walk())


def all_of(expressions: Sequence[Node]) -> Node:
    if len(expressions) == 1:
        return expressions[0]
    return Node("and", " and ".join(f"({one.text})" for one in expressions), tuple(expressions))


class ExpressionFault(Exception):
    """Why an expression cannot be worked out for a record."""

    def __init__(self, cause: str, hint: str = "", code: Code = "schema") -> None:
        super().__init__(cause, hint, code)
        self.cause, self.hint, self.code = cause, hint, code
