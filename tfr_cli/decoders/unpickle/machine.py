"""Runs a pickle's opcodes without Python's unpickler.

Restricting that one is not enough: it hashes keys, which a small pickle can make endless or deep
enough to crash the interpreter, and it allocates whatever a length or a memo index asks for.
"""

from __future__ import annotations

import struct
from collections.abc import Callable
from pickle import HIGHEST_PROTOCOL
from pickletools import genops
from typing import Any

from tfr_cli.decoders.plain import Members, Pairs, as_row
from tfr_cli.decoders.unpickle import builders
from tfr_cli.decoders.unpickle.builders import Global
from tfr_cli.decoders.unpickle.parts import Budget, NotPlainError, Stateful, expect
from tfr_cli.errors import DataError
from tfr_cli.limits import Limits
from tfr_cli.model.values import Row

_LITERALS = frozenset(
    {
        *("INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "LONG4", "FLOAT", "BINFLOAT"),
        *("UNICODE", "SHORT_BINUNICODE", "BINUNICODE", "BINUNICODE8"),
        *("SHORT_BINBYTES", "BINBYTES", "BINBYTES8", "BYTEARRAY8", "NONE"),
    }
)
_MALFORMED = (ValueError, TypeError, LookupError, ArithmeticError, struct.error)


def load_plain(payload: bytes, limits: Limits) -> Row:
    machine = _Machine(Budget(len(payload), limits))
    try:
        return as_row(machine.run(payload), limits)
    except _MALFORMED as error:
        cause = "it refers to a value that it never made" if isinstance(error, LookupError) else ""
        raise DataError(
            f"the payload is not a valid pickle: {cause or str(error)[:200]}",
            "Try -d auto, or -d bytes to see the payload as it is.",
        ) from None


def refuse_trailing(count: int) -> None:
    if count:
        raise DataError(
            f"the pickle ends {count:,} byte{'s' * (count > 1)} before its payload does",
            "A record must hold one pickle and nothing else; -d bytes shows all of it.",
        )


class _Machine:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.stack: list[Any] = []
        self.below: list[list[Any]] = []  # The stacks under each open mark.
        self.memo: dict[int, Any] = {}

    def run(self, payload: bytes) -> Any:
        for opcode, argument, at in genops(bytes(payload)):
            name = opcode.name
            if name in _LITERALS:
                self.stack.append(argument)
            elif step := _STEPS.get(name):
                step(self, argument)
            elif name == "STOP":
                refuse_trailing(len(payload) - (at or 0) - 1)
            else:
                raise NotPlainError.naming(f"an object from outside itself (opcode {name})")
        if self.below or len(self.stack) != 1:
            raise ValueError("it does not leave exactly one value")
        return self.stack[0]

    def push(self, value: Any) -> None:
        self.stack.append(value)

    def take(self, count: int) -> list[Any]:
        return [self.stack.pop() for _ in range(count)][::-1]

    def mark(self, _: None) -> None:
        self.below.append(self.stack)
        self.stack = []

    def marked(self) -> list[Any]:
        items, self.stack = self.stack, self.below.pop()
        return items

    def check_protocol(self, protocol: int) -> None:
        if protocol > HIGHEST_PROTOCOL:
            raise ValueError(f"protocol {protocol} is unknown")

    def put(self, index: int | None) -> None:
        # Larger integers can be chosen to share one hash.
        if index is not None and not 0 <= index < 2**32:
            raise ValueError("a memo index is out of range")
        self.memo[len(self.memo) if index is None else index] = self.stack[-1]

    def extend(self, items: list[Any], kind: type[list[Any]]) -> None:
        expect(self.stack[-1], kind).extend(items)

    def find(self, module: Any, name: Any) -> None:
        self.push(builders.find(expect(module, str), expect(name, str)))

    def call(self, function: Any, arguments: Any) -> None:
        self.push(builders.call(expect(function, Global), expect(arguments, tuple), self.budget))

    def call_with_keywords(self, function: Any, arguments: Any, keywords: Any) -> None:
        if keywords:
            raise NotPlainError.naming("a call with keyword arguments")
        self.call(function, arguments)

    def instance(self, names: str | None) -> None:
        arguments = self.marked()
        function = builders.find(*names.split(" ", 1)) if names else arguments.pop(0)
        self.call(function, tuple(arguments))

    def build(self, _: None) -> None:
        state = self.stack.pop()
        if not isinstance(self.stack[-1], Stateful):
            raise NotPlainError.naming("attributes on a plain value")
        self.stack[-1].build(state, self.budget)


def _pairs(items: list[Any]) -> Pairs:
    return Pairs(zip(items[::2], items[1::2], strict=True))


_STEPS: dict[str, Callable[[_Machine, Any], object]] = {
    "PROTO": _Machine.check_protocol,
    "FRAME": lambda machine, _: None,
    "READONLY_BUFFER": lambda machine, _: None,
    "MARK": _Machine.mark,
    "POP": lambda machine, _: machine.stack.pop() if machine.stack else machine.marked(),
    "POP_MARK": lambda machine, _: machine.marked(),
    "DUP": lambda machine, _: machine.push(machine.stack[-1]),
    "NEWTRUE": lambda machine, _: machine.push(True),
    "NEWFALSE": lambda machine, _: machine.push(False),
    **dict.fromkeys(("PUT", "BINPUT", "LONG_BINPUT", "MEMOIZE"), _Machine.put),
    **dict.fromkeys(
        ("GET", "BINGET", "LONG_BINGET"), lambda machine, index: machine.push(machine.memo[index])
    ),
    **dict.fromkeys(  # Python 2's strings are bytes.
        ("STRING", "BINSTRING", "SHORT_BINSTRING"),
        lambda machine, text: machine.push(text.encode("latin-1")),
    ),
    "EMPTY_TUPLE": lambda machine, _: machine.push(()),
    "TUPLE1": lambda machine, _: machine.push(tuple(machine.take(1))),
    "TUPLE2": lambda machine, _: machine.push(tuple(machine.take(2))),
    "TUPLE3": lambda machine, _: machine.push(tuple(machine.take(3))),
    "TUPLE": lambda machine, _: machine.push(tuple(machine.marked())),
    "EMPTY_LIST": lambda machine, _: machine.push([]),
    "LIST": lambda machine, _: machine.push(machine.marked()),
    "APPEND": lambda machine, _: machine.extend(machine.take(1), list),
    "APPENDS": lambda machine, _: machine.extend(machine.marked(), list),
    "EMPTY_DICT": lambda machine, _: machine.push(Pairs()),
    "DICT": lambda machine, _: machine.push(_pairs(machine.marked())),
    "SETITEM": lambda machine, _: machine.extend(_pairs(machine.take(2)), Pairs),
    "SETITEMS": lambda machine, _: machine.extend(_pairs(machine.marked()), Pairs),
    "EMPTY_SET": lambda machine, _: machine.push(Members()),
    "FROZENSET": lambda machine, _: machine.push(Members(machine.marked())),
    "ADDITEMS": lambda machine, _: machine.extend(machine.marked(), Members),
    "GLOBAL": lambda machine, names: machine.find(*names.split(" ", 1)),
    "STACK_GLOBAL": lambda machine, _: machine.find(*machine.take(2)),
    "REDUCE": lambda machine, _: machine.call(*machine.take(2)),
    "NEWOBJ": lambda machine, _: machine.call(*machine.take(2)),
    "NEWOBJ_EX": lambda machine, _: machine.call_with_keywords(*machine.take(3)),
    "INST": _Machine.instance,
    "OBJ": _Machine.instance,
    "BUILD": _Machine.build,
}
