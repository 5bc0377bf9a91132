"""TensorFlow's element types, and how each is stored in a TensorProto."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from tfr_cli.decoders.json_forms import as_bool, as_float, as_int, misfit
from tfr_cli.model.values import Row
from tfr_cli.native.floats import shortest


class Dtype(NamedTuple):
    name: str
    number: int
    code: str  # For `struct`.
    field: str  # The typed field that holds the values when tensor_content does not.
    parts: int = 1  # Numbers in one value: two for a complex one.

    @property
    def width(self) -> int:
        return struct.calcsize(f"<{self.code}") * self.parts

    def content(self, typed: Sequence[Any]) -> bytes:
        """A typed field as tensor_content would hold it. Raises struct.error."""
        if self.field == "half_val":
            return struct.pack(f"<{len(typed)}H", *(bits & 0xFFFF for bits in typed))
        return struct.pack(f"<{len(typed)}{self.code}", *typed)

    def unpack(self, content: bytes) -> list[Row]:
        count = len(content) // self.width * self.parts
        numbers = list(struct.unpack(f"<{count}{self.code}", content))
        if self.name == "bfloat16":
            widened = struct.pack(f"<{count}I", *(bits << 16 for bits in numbers))
            return list(struct.unpack(f"<{count}f", widened))
        if self.code == "f":
            numbers = list(map(shortest, numbers))
        if self.parts == 2:
            return [numbers[at : at + 2] for at in range(0, count, 2)]
        return numbers

    def pack(self, numbers: list[Row]) -> bytes:
        bits = 8 * self.width // self.parts
        checked: list[Any]
        if self.name == "bfloat16":
            checked = [_bfloat16_bits(as_float(number, 32)) for number in numbers]
        elif self.code in "efd":
            checked = [as_float(number, bits) for number in numbers]
        elif self.code == "?":
            checked = list(map(as_bool, numbers))
        else:
            checked = [as_int(number, bits, signed=self.code.islower()) for number in numbers]
        try:
            return struct.pack(f"<{len(checked)}{self.code}", *checked)
        except OverflowError:
            largest = max((number for number in checked if number - number == 0), key=abs)
            raise misfit(f"a number that fits {self.name}", largest) from None


def _bfloat16_bits(number: float) -> int:
    """The upper half of a float32, rounded to the nearest and to even."""
    bits = int.from_bytes(struct.pack("<f", number), "little")
    rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    if rounded & 0x7FFF == 0x7F80 and bits & 0xFFFF:
        raise misfit("a number that fits bfloat16", number)
    return rounded


STRING = Dtype("string", 7, "", "string_val")
DTYPES = (
    Dtype("float32", 1, "f", "float_val"),
    Dtype("float64", 2, "d", "double_val"),
    Dtype("int32", 3, "i", "int_val"),
    Dtype("uint8", 4, "B", "int_val"),
    Dtype("int16", 5, "h", "int_val"),
    Dtype("int8", 6, "b", "int_val"),
    STRING,
    Dtype("complex64", 8, "f", "scomplex_val", 2),
    Dtype("int64", 9, "q", "int64_val"),
    Dtype("bool", 10, "?", "bool_val"),
    Dtype("qint8", 11, "b", "int_val"),
    Dtype("quint8", 12, "B", "int_val"),
    Dtype("qint32", 13, "i", "int_val"),
    Dtype("bfloat16", 14, "H", "half_val"),
    Dtype("qint16", 15, "h", "int_val"),
    Dtype("quint16", 16, "H", "int_val"),
    Dtype("uint16", 17, "H", "int_val"),
    Dtype("complex128", 18, "d", "dcomplex_val", 2),
    Dtype("float16", 19, "e", "half_val"),
    Dtype("uint32", 22, "I", "uint32_val"),
    Dtype("uint64", 23, "Q", "uint64_val"),
)
BY_NAME = {dtype.name: dtype for dtype in DTYPES}
BY_NUMBER = {dtype.number: dtype for dtype in DTYPES}
