"""Parses an expression with Python's own parser, and refuses all that the language lacks."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any

from tfr_cli.errors import LimitError, UsageError, near_miss
from tfr_cli.expressions.tree import FUNCTIONS, OF_RECORD, ON_PAIRS, ExpressionFault, Node
from tfr_cli.limits import Limits
from tfr_cli.model.paths import group_hint

if TYPE_CHECKING:
    from tfr_cli.expressions.patterns import Pattern

_DEEPEST = 200  # Python's parser goes no further, whatever the 'depth' limit is.
_SHOWN = 40  # Characters on each side of a mistake.
_OPERATORS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.In: "in", ast.And: "and", ast.Or: "or",
}  # fmt: skip
# Text in quotes comes first, so that nothing inside it is taken for one of the others.
_PIECES = re.compile(
    r"""(?P<text>(?P<quote>'''|\"\"\"|'|")(?:\\.|(?!(?P=quote))[^\\])*+(?P=quote)?)"""
    r"|(?P<name>`[^`]*`?)|(?P<comment>#)|(?P<space>\s)",
    re.DOTALL,
)
_BACKTICKS = "Put a name that is not an identifier between backticks, as in `image/width`."
_LOGIC = "Join conditions with and, or, not, in lower case."
_LANGUAGE = "docs/expressions.md lists what an expression may hold."
_APPENDING = (
    "To add to every value, leave out the brackets. To lengthen the list, use "
    "`tfr sql 'select * replace (ids || [0] as ids) from data'`."
)
# Each key lists the absent functions that get its hint.
_INSTEAD_OF = {
    "date day month year to_date strftime": "Cut a timestamp's spelling: str(ts)[:10] is its day, "
    "and str(ts)[:7] its month.",
    "length": "Write chars(x) for a text's characters, and len(x) for a list's values.",
    "split words count": "Count a text's words with "
    r"chars(sub(strip(text), r'\S+\s*', 'w')), or use `tfr sql`.",
    "test search regexp_matches": "Write matches(x, r'pattern').",
    "gsub regexp_replace": "Write sub(x, r'pattern', 'new').",
    "fromjson json": "Open a field's JSON with --decode NAME=json.",
}
_HINTS: dict[type[ast.AST], str] = {
    ast.Attribute: "Write contains(text, 'a') for a method, `a/b` for a nested field, "
    "and `a.b` for a name that has a dot.",
    ast.Tuple: "Write a list in square brackets, as in [1, 2].",
    ast.Set: "Write a list in square brackets, as in [1, 2].",
    ast.GeneratorExp: "Operators work value by value, as in any(x > 0).",
    ast.ListComp: "Operators work value by value, as in any(x > 0).",
    **dict.fromkeys((ast.BitAnd, ast.BitOr, ast.Invert), _LOGIC),
}
_ARGUMENTS = {
    **dict.fromkeys((*ON_PAIRS, "matches"), "x, 'a'"),
    **dict.fromkeys(OF_RECORD, ""),
    "clip": "x, low, high",
    "replace": "x, 'old', 'new'",
    "sub": "x, r'pattern', 'new'",
    "map": "x, {old: new}",
    "coalesce": "a, b",
    "round": "x, digits",
}
_COUNTS = ("no argument", "one argument", "two arguments", "three arguments")
_MOST_DIGITS = 400
_END = 2**62  # Of a slice that has none.


def parse(
    text: str,
    limits: Limits = Limits(),  # noqa: B008
    source: str = "--where",
    is_condition: bool = True,
) -> Node:
    """`source` says in messages where the text came from."""
    if len(text) > limits.expression:
        raise limits.exceeded("expression", f"{source}, with {len(text):,} characters,")
    tree = _Parser(text.strip(), limits, source).parse(is_condition)
    # The middle of a chained comparison is worked out twice, which nesting would multiply.
    if next(islice(tree.walk(), limits.expression, None), None):
        raise limits.exceeded("expression", f"the number of steps in {source}")
    return tree


def unknown_name(expression: Node, name: str, known: Iterable[str], source: str) -> UsageError:
    """The error for a name that no record has."""
    known = list(known)
    bare = (k for k in known if name in k and k in expression.text and not k.isidentifier())
    if (whole := max(bare, key=len, default=None)) and f"`{whole}`" not in expression.text:
        hint = f"Put the whole name between backticks: `{whole}`."
    elif group := group_hint(name, known):
        hint = group
    elif meant := near_miss(name, known):
        hint = f"Did you mean {meant if meant.isidentifier() else f'`{meant}`'}?"
    elif name.lower() in ("true", "false"):
        hint = f"Write {name.capitalize()}."
    elif name.lower() in ("null", "none", "nan"):
        hint = "Ask whether a feature is missing with `x is None`, and for NaN with isnan(x)."
    else:
        hint = f'If it is text, put it in quotes: "{name}". `tfr schema` lists the names.'
    return UsageError(f"{source} names '{name}', which no record has", hint)


class _Parser:
    def __init__(self, text: str, limits: Limits, source: str) -> None:
        self._text, self._limits, self._source = text, limits, source
        self._quoted: set[int] = set()  # Where each name between backticks starts.
        self._code = _PIECES.sub(self._as_python, text)
        self._indent = len(self._code) - len(self._code.lstrip())
        # The parser counts UTF-8 bytes, and the text is cut by characters.
        sizes = (len(letter.encode(errors="replace")) for letter in self._code)
        self._places = [at for at, size in enumerate(sizes) for _ in range(size)] + [len(text)]

    def _as_python(self, piece: re.Match[str]) -> str:
        """One line, as long as the text, so that places in the two are the same."""
        found, start = piece[0], piece.start()
        if piece["comment"]:
            raise self._error("'#' has no meaning here", _BACKTICKS, start)
        if piece["space"]:
            return " "
        if piece["text"]:
            if "\n" in found or "\r" in found:
                raise self._error("this text has a line break", r"Write it as \n.", *piece.span())
            return found
        if len(found) < 3 or not found.endswith("`"):
            raise self._error("this backtick starts no name", _BACKTICKS, start)
        self._quoted.add(start + 1)
        return f" {'_' * (len(found) - 2)} "

    def parse(self, is_condition: bool) -> Node:
        if not self._text:
            wanted = "a condition, such as 'label > 0'" if is_condition else "a value after the ="
            raise UsageError(f"{self._source} is empty", f"Give {wanted}.")
        if odd := re.search("[\0\ud800-\udfff]", self._text):
            raise self._error("this is not text", r"Write bytes as in b'\xff'.", odd.start())
        try:
            with warnings.catch_warnings(action="ignore"):  # Such as of "\d" in a pattern.
                tree = ast.parse(self._code.lstrip(), mode="eval")
        except SyntaxError as error:
            raise self._not_python(error) from None
        except (RecursionError, MemoryError):
            raise self._too_deep() from None
        return self._condition(tree.body, 1) if is_condition else self._or_none(tree.body, 1)

    def _not_python(self, error: SyntaxError) -> UsageError | LimitError:
        if "too many nested" in error.msg:
            return self._too_deep()
        at = error.offset - 1 + self._indent if error.offset else len(self._text)
        around = self._text[max(at - 1, 0) : at + 2]
        if re.search("[&|]|!(?!=)", around) or re.search(r"\b(AND|OR|NOT)\b", self._code):
            hint = _LOGIC
        elif re.search("(?<![=<>!])=(?!=)", around):
            hint = "Compare with ==."
        elif self._text[at : at + 1] == ".":
            hint = "The syntax is Python's, not jq's: write a for .a, and `a/b` for .a.b."
        else:
            hint = f"The syntax is Python's. {_BACKTICKS}"
        return self._error(re.split(r"[.;] | \(", error.msg)[0], hint, at)

    def _too_deep(self) -> LimitError:
        what = f"the nesting of {self._source}"
        if self._limits.depth < _DEEPEST:
            return self._limits.exceeded("depth", what)
        return LimitError(f"{what} is past {_DEEPEST} levels", "Write it in several parts.")

    def _error(self, cause: str, hint: str, start: int, stop: int = 0) -> UsageError:
        first, last = max(start - _SHOWN, 0), start + 2 * _SHOWN
        lead, trail = "…" * (first > 0), "…" * (last < len(self._text))
        line = "".join(c if c.isprintable() else " " for c in self._text[first:last])
        marks = " " * (len(lead) + start - first) + "^" * max(min(stop, last) - start, 1)
        error = UsageError(f"{self._source}: {cause}", hint)
        error.add_note(f"| {lead}{line}{trail}")
        error.add_note(f"| {marks}")
        return error

    def _span(self, node: ast.expr) -> tuple[int, int]:
        offsets = node.col_offset, node.end_col_offset or 0
        start, stop = (self._places[offset + self._indent] for offset in offsets)
        backtick_before = start in self._quoted
        backtick_after = self._text[stop : stop + 1] == "`" and self._code[stop - 1] == "_"
        return start - backtick_before, stop + backtick_after

    def _written(self, node: ast.expr) -> str:
        return self._text[slice(*self._span(node))]

    def _refusal(self, node: ast.expr, cause: str, hint: str) -> UsageError:
        return self._error(cause, hint, *self._span(node))

    def _condition(self, node: ast.expr, depth: int) -> Node:
        made = self._node(node, depth)
        if made.op == "literal" and not all(isinstance(value, bool) for value in made.value):
            hint = "Compare it with a feature, as in label in [1, 2]. " + _BACKTICKS
            raise self._refusal(node, "this is a value, where a condition is needed", hint)
        return made

    def _or_none(self, node: ast.expr, depth: int) -> Node:
        return Node("none", "None") if self._written(node) == "None" else self._node(node, depth)

    def _node(self, node: ast.expr, depth: int) -> Node:
        if depth > min(self._limits.depth, _DEEPEST):
            raise self._too_deep()
        text, depth = self._written(node), depth + 1
        match node:
            case ast.Name():
                if text.count("/") > self._limits.depth:  # Each may be a step into a record.
                    raise self._too_deep()
                return Node("name", text, value=text.strip("`"))
            case ast.Constant() | ast.UnaryOp(ast.USub() | ast.UAdd(), ast.Constant()):
                return Node("literal", text, value=(self._constant(node),))
            case ast.List(items):
                values = tuple(map(self._constant, items))
                if len({isinstance(value, bytes) for value in values}) > 1:
                    raise self._refusal(node, "this list mixes text and numbers", "Keep to one.")
                return Node("literal", text, value=values)
            case ast.UnaryOp(ast.USub(), operand):
                return Node("negative", text, (self._node(operand, depth),))
            case ast.UnaryOp(ast.Not(), operand):
                return Node("not", text, (self._condition(operand, depth),))
            case ast.BoolOp(op, operands):
                args = tuple(self._condition(operand, depth) for operand in operands)
                return Node(_OPERATORS[type(op)], text, args)
            case ast.BinOp(left, ast.Add(), right) if self._seems_to_append(left, right):
                cause = "+ adds value by value, and does not join lists"
                raise self._refusal(node, cause, _APPENDING)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                args = (self._node(left, depth), self._node(right, depth))
                return Node(_OPERATORS[type(op)], text, args)
            case ast.Compare():
                return self._comparison(node, text, depth)
            case ast.IfExp(test, body, otherwise):
                sides = self._or_none(body, depth), self._or_none(otherwise, depth)
                return Node("if", text, (self._condition(test, depth), *sides))
            case ast.Subscript(operand, ast.Slice(start, stop, None)):
                bounds = self._bound(start, 0, depth), self._bound(stop, _END, depth)
                return Node("slice", text, (self._node(operand, depth), *bounds))
            case ast.Subscript(_, ast.Slice()):
                raise self._refusal(node, "a slice has no step", "Write x[start:stop].")
            case ast.Subscript(operand, index):
                return Node("index", text, (self._node(operand, depth),), self._position(index))
            case ast.Call(ast.Name()):
                return self._call(node, text, depth)
        culprit = node.func if isinstance(node, ast.Call) else getattr(node, "op", node)
        hint = _HINTS.get(type(culprit), _LANGUAGE)
        raise self._refusal(node, "an expression cannot hold this", hint)

    def _seems_to_append(self, *sides: ast.expr) -> bool:
        """As `ids + [0]` does. A saved contract's check keeps its meaning."""
        has_list_of_one = any(isinstance(one, ast.List) and len(one.elts) == 1 for one in sides)
        return has_list_of_one and self._source.startswith("--")

    def _constant(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(None):
                hint = "Write `x is None`, or `x is not None`."
                raise self._refusal(node, "None is not a value", hint)
            case ast.Constant(str(value)):
                return value.encode(errors="surrogatepass")
            case ast.Constant(int() | float() | bytes() as value):
                return value
            case ast.UnaryOp(ast.USub() | ast.UAdd() as op, ast.Constant(int() | float() as value)):
                return -value if isinstance(op, ast.USub) else +value
        hint = "Write a number, text in quotes, bytes, True or False."
        raise self._refusal(node, "this is not a plain value", hint)

    def _bound(self, node: ast.expr | None, default: int, depth: int) -> Node:
        if node is None:
            return Node("literal", "", value=(default,))
        made = self._node(node, depth)
        if made.op == "literal" and [type(value) for value in made.value] != [int]:
            raise self._refusal(node, "a slice's ends must be whole numbers", "Write x[0:3].")
        return made

    def _position(self, node: ast.expr) -> int:
        if not re.fullmatch(r"-?\s*[0-9]{1,18}", self._written(node)):
            hint = "Write x[0] for the first value, x[-1] for the last, and `a/b` for a field."
            raise self._refusal(node, "an index must be a whole number", hint)
        return int(self._constant(node))

    def _comparison(self, node: ast.Compare, text: str, depth: int) -> Node:
        links, left = [], self._node(node.left, depth)
        for op, operand in zip(node.ops, node.comparators, strict=True):
            if isinstance(op, ast.Is | ast.IsNot):
                if len(node.ops) > 1 or self._written(operand) != "None":
                    raise self._refusal(node, "'is' goes only with None", "Compare with ==.")
                link = Node("is None", text, (left,))
            else:
                right = self._node(operand, depth)
                symbol = "in" if isinstance(op, ast.NotIn) else _OPERATORS[type(op)]
                link, left = Node(symbol, text, (left, right)), right
            negated = isinstance(op, ast.NotIn | ast.IsNot)
            links.append(Node("not", text, (link,)) if negated else link)
        return links[0] if len(links) == 1 else Node("and", text, tuple(links))

    def _call(self, node: ast.Call, text: str, depth: int) -> Node:
        name = self._written(node.func)
        if name not in FUNCTIONS:
            meant = near_miss(name, FUNCTIONS)
            hint = f"Did you mean {meant}?" if meant else f"Choose {', '.join(FUNCTIONS)}."
            hint = next((own for names, own in _INSTEAD_OF.items() if name in names.split()), hint)
            raise self._refusal(node.func, "there is no such function", hint)
        usage = _ARGUMENTS.get(name, "x")
        wanted, given = len(usage.split(", ")) if usage else 0, len(node.args)
        fits = (
            given == wanted or (name, given) == ("round", 1) or (name == "coalesce" and given > 2)
        )
        if node.keywords or not fits:
            raise self._refusal(node, f"{name} takes {_COUNTS[wanted]}", f"Write {name}({usage}).")
        if name in OF_RECORD and not self._source.startswith("--"):
            hint = "A contract holds wherever a record is."
            raise self._refusal(node, f"a check cannot use {name}()", hint)
        if name == "map":
            return Node(name, text, (self._node(node.args[0], depth),), self._mapping(node.args[1]))
        if name in ("matches", "sub"):
            operand, pattern = self._node(node.args[0], depth), self._pattern(node.args[1])
            more = (self._replacement(node.args[2], pattern, depth),) if name == "sub" else ()
            return Node(name, text, (operand, *more), pattern)
        if name == "round" and given == 2:
            digits = self._written(node.args[1])
            if not re.fullmatch("-?[0-9]{1,3}", digits) or abs(int(digits)) > _MOST_DIGITS:
                hint = "Write round(x, 2)."
                raise self._refusal(node.args[1], "the digits must be a small whole number", hint)
        return Node(name, text, tuple(self._node(arg, depth) for arg in node.args))

    def _mapping(self, node: ast.expr) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        hint = "Write map(x, {1: 0, 2: 1})."
        if not (isinstance(node, ast.Dict) and node.keys and all(node.keys)):
            raise self._refusal(node, "map needs pairs of old and new values", hint)
        keys = tuple(self._constant(key) for key in node.keys if key)
        values = tuple(
            None if self._written(one) == "None" else self._constant(one) for one in node.values
        )
        for side in (keys, values):
            if len({isinstance(value, bytes) for value in side if value is not None}) > 1:
                raise self._refusal(
                    node, "this mixes text and numbers", "Keep to one on each side."
                )
        if len(set(keys)) < len(keys):
            raise self._refusal(node, "this has a key twice", "Give each old value once.")
        return keys, values

    def _replacement(self, node: ast.expr, pattern: Pattern, depth: int) -> Node:
        made = self._node(node, depth)
        try:
            for value in made.value if made.op == "literal" else ():
                pattern.check_replacement(value)
        except ExpressionFault as fault:
            raise self._refusal(node, f"sub {fault.cause}", fault.hint) from None
        return made

    def _pattern(self, node: ast.expr) -> Pattern:
        from tfr_cli.expressions.patterns import Pattern

        hint = r"Give a regular expression in Python's syntax, such as r'^\d+$'."
        if not (isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)):
            raise self._refusal(node, "a pattern must be text in quotes", hint)
        try:
            with warnings.catch_warnings(action="ignore"):
                return Pattern(node.value, self._limits)
        except (re.error, ValueError, OverflowError, RecursionError) as error:
            raise self._refusal(node, f"the pattern is wrong: {error}", hint) from None
