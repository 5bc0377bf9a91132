"""Decoding rows whose values remember their branch, in unions of branches that look alike."""

from __future__ import annotations

from typing import Any

from tfr_cli.model.avro_schema.graph import ParsedSchema, Type
from tfr_cli.model.branches import in_branch
from tfr_cli.native.avro import program as avro
from tfr_cli.native.avro.logical import logical_value
from tfr_cli.native.avro.program import Node, Program

_LOOKS = {"long": "int", "double": "float", "enum": "string", "fixed": "bytes", "map": "record"}


def _looks(type_: Type) -> str:
    if type_.logical == "duration" or type_.logical.endswith("-nanos"):
        return "string"
    return _LOOKS.get(type_.kind, type_.kind)


def with_branch_names(parsed: ParsedSchema, program: Program) -> Program | None:
    """`program`, with each such branch in a record that names it. None if there is none."""
    nodes = list(program.nodes)
    for number, union in enumerate(parsed.types):
        looks = [_looks(branch) for branch in union.children] if union.kind == "union" else []
        if len(set(looks)) == len(looks):
            continue
        children = list(nodes[number].children)
        for at, branch in enumerate(union.children):
            if looks.count(looks[at]) > 1:
                name = branch.name or branch.kind
                nodes.append(Node(avro.RECORD, avro.BRANCH, 0, 0, 0, (children[at],), (name,)))
                children[at] = len(nodes) - 1
        nodes[number] = nodes[number]._replace(children=tuple(children))
    if len(nodes) == len(program.nodes):
        return None
    # The rows are known to be within the limits, which the added records must not count towards.
    root = nodes[len(program.nodes) - 1]
    return program._replace(nodes=(*nodes, root), depth=min(2 * program.depth + 1, 2**62))


def value_in_branch(node: Node, stored: Any) -> Any:
    if node.logical != avro.BRANCH:
        return logical_value(node, stored)
    ((name, value),) = stored.items()
    return in_branch(value, name)
