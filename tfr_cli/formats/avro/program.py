"""Compiles an Avro schema to the programs that the row walker runs."""

from __future__ import annotations

from tfr_cli.limits import Limits
from tfr_cli.model.avro_schema.graph import WIDE_INTEGER, ParsedSchema, Type
from tfr_cli.native.avro import program as avro
from tfr_cli.native.avro.program import Feature, Node, Program

_LOGICAL = {
    "": avro.PLAIN,
    "decimal": avro.DECIMAL,
    "big-decimal": avro.BIG_DECIMAL,
    "uuid": avro.UUID,
    "duration": avro.DURATION,
    "date": avro.DATE,
    "time": avro.TIME,
    "timestamp": avro.TIMESTAMP,
    "local-timestamp": avro.LOCAL_TIMESTAMP,
}
_DIGITS = {"millis": 3, "micros": 6, "nanos": 9}
_FEATURE_KINDS = {
    **dict.fromkeys(("string", "bytes", "enum", "fixed"), 1),
    **dict.fromkeys(("float", "double"), 2),
    **dict.fromkeys(("boolean", "int", "long"), 3),
}
_HUGE = 2**62  # Stands for anything larger, which the core's integers could not hold.


def node_of(type_: Type, children: tuple[int, ...] = (), zero_width: int = 0) -> Node:
    logical, _, unit = type_.logical.rpartition("-")
    meaning = _LOGICAL[logical if unit in _DIGITS else type_.logical]
    if meaning == avro.DECIMAL and WIDE_INTEGER in type_.json and not type_.scale:
        meaning = avro.WIDE_INTEGER
    return Node(
        op=avro.KINDS.index(type_.kind),
        logical=meaning,
        size=type_.size or len(type_.symbols),
        scale=_DIGITS.get(unit, type_.scale),
        zero_width_values=zero_width,
        children=children,
        names=tuple(type_.symbols or (field.label for field in type_.fields)),
    )


def compile_rows(parsed: ParsedSchema, limits: Limits) -> Program:
    numbers = {type_: number for number, type_ in enumerate(parsed.types)}
    zero_width: dict[Type, int] = {}
    nodes = []
    for type_ in parsed.types:
        inside = [zero_width.get(child, 0) for child in type_.children]
        takes_no_bytes = (
            type_.kind in ("null", "record", "fixed") and not type_.size and all(inside)
        )
        zero_width[type_] = min(1 + sum(inside), _HUGE) if takes_no_bytes else 0
        nodes.append(
            node_of(type_, tuple(map(numbers.__getitem__, type_.children)), zero_width[type_])
        )
    return _program(nodes, limits)


def _program(nodes: list[Node], limits: Limits) -> Program:
    return Program(tuple(nodes), min(limits.depth, _HUGE), min(limits.expansion, _HUGE))


def compile_examples(root: Type, limits: Limits) -> tuple[Program, tuple[Feature, ...]] | None:
    """The program and sorted features for `avro_examples`, if the schema is plain enough."""
    if root.kind != "record" or "tfr.payload" in root.json:
        return None
    flattener = _Flattener(limits)
    try:
        flattener.add_record(root, "", ())
    except (_NotPlain, RecursionError):
        return None
    return _program(flattener.nodes, limits), tuple(sorted(flattener.features))


class _NotPlain(Exception):
    """The schema needs the general mapping to an Example."""


class _Flattener:
    """Gives each use of a type a node of its own, so that a node belongs to one feature."""

    def __init__(self, limits: Limits) -> None:
        self.nodes: list[Node] = []
        self.features: list[Feature] = []
        self._names: set[str] = set()
        self._most = limits.features

    def add_record(self, record: Type, prefix: str, outer: tuple[Type, ...]) -> int:
        if record in outer:
            raise _NotPlain
        children = []
        for field in record.fields:
            name, value = prefix + field.label, _not_null(field.type)
            if name in self._names or len(self._names) >= self._most:
                raise _NotPlain
            self._names.add(name)
            if value.kind == "record":
                node = self.add_record(value, f"{name}/", (*outer, record))
            elif value.kind == "null":
                node = self._add(value)
            else:
                node = self._add_feature(name, value)
            children.append(self._add_union(field.type, node))
        return self._add(record, *children)

    def _add_feature(self, name: str, value: Type) -> int:
        item = _not_null(value.children[0]) if value.kind == "array" else value
        if item.logical or item.kind not in _FEATURE_KINDS:
            raise _NotPlain
        node = self._add(item)
        if value.kind == "array":
            node = self._add(value, self._add_union(value.children[0], node))
        self.features.append(Feature(name, _FEATURE_KINDS[item.kind], node))
        return node

    def _add_union(self, type_: Type, value: int) -> int:
        """The node for `type_`, given the one for its branch that is not null."""
        if type_.kind != "union":
            return value
        branches = [self._add(b) if b.kind == "null" else value for b in type_.children]
        return self._add(type_, *branches)

    def _add(self, type_: Type, *children: int) -> int:
        zero_width = type_.kind == "fixed" and not type_.size
        self.nodes.append(node_of(type_, children, zero_width=int(zero_width)))
        return len(self.nodes) - 1


def _not_null(type_: Type) -> Type:
    if type_.kind != "union":
        return type_
    others = [branch for branch in type_.children if branch.kind != "null"]
    if len(others) != 1:
        raise _NotPlain
    return others[0]
