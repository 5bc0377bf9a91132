"""Examples in every encoding that protobuf allows, and in some that it does not."""

import struct

from tests.support import varint

NAMES = ("a", "b", "ab", "", "é", 'q"\n', "image/encoded", "\0", "z" * 40)
_FLOATS = (0.0, -0.0, 1.0, 4.3, 1e-45, 1e-5, 1e16, 3.4e38, 2.0**-96, float("inf"), float("nan"))
_BLOBS = (b"", b"a", b"\xff\xd8\xff\xe0", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xc0\x80")


class Builder:
    def __init__(self, choices):
        self._choices = choices
        self._oddness = choices.pick([256, 256, 64, 16])

    def payload(self):
        choices = self._choices
        parts = [self._map(1, self._feature)]
        while choices.one_in(4):
            parts.append(self._map(1, self._feature) if choices.one_in(3) else self._lists())
        return self._message(parts)

    def _odd(self):
        return self._choices.one_in(self._oddness)

    def _number(self, value):
        spelled = varint(value)
        if not self._odd():
            return spelled
        padding = b"\x80" * self._choices.below(10) + self._choices.pick([b"\0", b"\0", b"\x7e"])
        return spelled[:-1] + bytes([spelled[-1] | 0x80]) + padding

    def _field(self, number, body):
        return self._number(number << 3 | 2) + self._number(len(body)) + body

    def _message(self, parts):
        choices = self._choices
        if self._odd():
            at, change = choices.below(len(parts) + 1), choices.below(4)
            if change == 0:
                del parts[at : at + 1]
            elif change == 1:
                parts.reverse()
            else:
                parts.insert(at, self._stranger() if change == 2 else choices.blob(6))
        return b"".join(parts)

    def _stranger(self):
        number, wire_type = self._choices.pick([1, 2, 3, 4, 2**29 - 1]), self._choices.below(6)
        bodies = (b"\1", bytes(8), b"\0", varint(number << 3 | 4), b"", bytes(4))
        return varint(number << 3 | wire_type) + bodies[wire_type]

    def _map(self, number, value):
        choices, entries = self._choices, []
        for _ in choices.some(4):
            name = choices.blob(4) if choices.one_in(12) else choices.pick(NAMES).encode()
            parts = [self._field(1, name), self._field(2, value())]
            if self._odd():
                parts.append(self._field(choices.pick([1, 2]), value()))
            entries.append(self._field(1, self._message(parts)))
        return self._field(number, self._message(entries))

    def _lists(self):
        def steps():
            return self._message([self._field(1, self._feature()) for _ in self._choices.some(3)])

        return self._map(2, steps)

    def _feature(self):
        count = self._choices.below(4) if self._odd() else 1
        kinds = [self._choices.pick([3, 2, 1, 3, 2, 1, 0]) for _ in range(count)]
        return self._message([self._field(kind, self._list(kind)) for kind in kinds if kind])

    def _list(self, kind):
        choices, parts = self._choices, []
        for _ in range(2 if self._odd() else 1):
            values = [self._value(kind) for _ in range(choices.pick([1, 0, 1, 2, 3, 5, 11]))]
            if kind == 1:
                parts += [self._field(1, value) for value in values]
            elif choices.one_in(6):
                parts += [(b"\x0d" if kind == 2 else b"\x08") + value for value in values]
            else:
                parts.append(self._field(1, b"".join(values)))
        return self._message(parts)

    def _value(self, kind):
        choices = self._choices
        if kind == 3:
            return self._number(choices.integer(64))
        if kind == 2:
            known = choices.one_in(2)
            return struct.pack("<f", choices.pick(_FLOATS)) if known else choices.exactly(4)
        padding = b"x" * choices.pick([0, 0, 0, 7, 15, 31])
        if choices.one_in(2):
            return padding + choices.text(12).encode()
        return padding + (choices.pick(_BLOBS) if choices.one_in(2) else choices.blob(8))
