"""The Python twin of the walk over Avro's binary rows."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from struct import Struct
from types import GeneratorType
from typing import Any

from tfr_cli.native import Buffer
from tfr_cli.native.avro import program as avro
from tfr_cli.native.avro.program import Fault, Node, Program

_FLOAT, _DOUBLE = Struct("<f"), Struct("<d")


class Cursor:
    """Reads primitives, strictly. Raises Fault."""

    def __init__(self, data: Buffer) -> None:
        self.data, self.at = bytes(data), 0

    def long(self) -> int:
        data, at = self.data, self.at
        try:
            value, shift = data[at], 7
            while value >> shift:
                at += 1
                if shift == 63 and data[at] > 1:
                    raise Fault(avro.BAD_NUMBER)
                value += (data[at] - 1) << shift  # The 1 is the last byte's continuation bit.
                shift += 7
        except IndexError:
            raise Fault(avro.CUT) from None
        self.at = at + 1
        return (value >> 1) ^ -(value & 1)

    def int32(self) -> int:
        value = self.long()
        if not -(2**31) <= value < 2**31:
            raise Fault(avro.BAD_NUMBER)
        return value

    def index(self, count: int, fault: int) -> int:
        index = self.long()
        if not 0 <= index < count:
            raise Fault(fault)
        return index

    def fixed(self, size: int) -> bytes:
        start = self.at
        self.at += size
        if self.at > len(self.data):
            raise Fault(avro.CUT)
        return self.data[start : self.at]

    def sized(self) -> bytes:
        size = self.long()
        if size < 0:
            raise Fault(avro.BAD_LENGTH)
        return self.fixed(size)

    def text(self) -> str:
        try:
            return self.sized().decode()
        except UnicodeDecodeError:
            raise Fault(avro.BAD_TEXT) from None

    def boolean(self) -> bool:
        byte = self.fixed(1)[0]
        if byte > 1:
            raise Fault(avro.BAD_BOOLEAN)
        return bool(byte)

    def float32(self) -> Any:
        return _FLOAT.unpack(self.fixed(4))[0]

    def double(self) -> Any:
        return _DOUBLE.unpack(self.fixed(8))[0]

    def runs(self) -> Iterator[int]:
        """The counts of an array's or map's runs. The caller reads each run's items."""
        while count := self.long():
            end = None
            if count < 0:
                size = self.long()
                end = self.at + size
                if not self.at <= end <= len(self.data):
                    raise Fault(avro.BAD_RUN)
            yield abs(count)
            if end not in (None, self.at):
                raise Fault(avro.BAD_RUN)


Container = Generator[Any, Any, Any]


class Walker(Cursor):
    """Reads rows. Containers are generators, so that no nesting can overflow the stack.

    `finish(node, value)` turns a stored value, or a container of finished ones, into its result.
    """

    def __init__(
        self,
        program: Program,
        data: Buffer,
        finish: Callable[[Node, Any], Any],
        every_item: bool = True,
    ) -> None:
        """Without `every_item`, one null stands for a run of them."""
        super().__init__(data)
        self.values = 0  # How many have been passed, in all rows.
        self.repeated_key = False
        self._program, self._nodes, self._finish = program, program.nodes, finish
        self._every_item = every_item
        self._unstored = 0  # How many more values the row may have that take no bytes.
        self._primitives: tuple[Callable[[], Any], ...] = (
            *(type(None), self.boolean, self.int32, self.long),
            *(self.float32, self.double, self.sized, self.text),
        )

    def row(self, node: int = -1) -> Any:
        """The next value of the row's type, or of another node's."""
        self._unstored = self._program.expansion
        stack: list[Container] = []
        value = self._enter(self._nodes[node])
        while True:
            if type(value) is GeneratorType:
                if len(stack) >= self._program.depth:
                    raise Fault(avro.TOO_DEEP)
                stack.append(value)
                value = None
            elif not stack:
                return value
            try:
                value = stack[-1].send(value)
            except StopIteration as done:
                stack.pop()
                value = done.value

    def _enter(self, node: Node) -> Any:
        """A finished scalar, or the generator that reads a container."""
        while (op := node.op) == avro.UNION:
            node = self._nodes[node.children[self.index(len(node.children), avro.BAD_BRANCH)]]
            self._unstored += bool(node.hollow)  # The index stored this one.
        if node.hollow:
            if node.hollow > self._unstored:
                raise Fault(avro.TOO_MANY)
            self._unstored -= 1
        self.values += 1
        if op < avro.FIXED:
            return self._finish(node, self._primitives[op]())
        if op == avro.FIXED:
            return self._finish(node, self.fixed(node.size))
        if op == avro.ENUM:
            return self._finish(node, node.names[self.index(node.size, avro.BAD_SYMBOL)])
        if op == avro.RECORD:
            return self._record(node)
        return self._array(node) if op == avro.ARRAY else self._map(node)

    def _record(self, node: Node) -> Container:
        fields = {}
        for name, child in zip(node.names, node.children, strict=True):
            value = self._enter(self._nodes[child])
            fields[name] = (yield value) if type(value) is GeneratorType else value
        return self._finish(node, fields)

    def _array(self, node: Node) -> Container:
        items, child = [], self._nodes[node.children[0]]
        for count in self.runs():
            if count * child.hollow > self._unstored:
                raise Fault(avro.TOO_MANY)
            if child.hollow and not self._every_item:
                self._unstored -= (count - 1) * child.hollow
                self.values += (count - 1) * child.hollow
                count = 1
            for _ in range(count):
                value = self._enter(child)
                items.append((yield value) if type(value) is GeneratorType else value)
        return self._finish(node, items)

    def _map(self, node: Node) -> Container:
        entries: dict[str, Any] = {}
        for count in self.runs():
            for _ in range(count):
                key = self.text()
                self.repeated_key |= key in entries
                entries[key] = yield self._enter(self._nodes[node.children[0]])
        return self._finish(node, entries)
