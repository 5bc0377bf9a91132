"""Lists of numbers: their shape, and the picture or the sound that they may be."""

from __future__ import annotations

import io
import re
import struct
import wave
import zlib
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

_PNG_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}  # By the number of channels.
_LEAST_SIDE = 8
_LEAST_UNNAMED_SIDE = 16  # Of a grey picture, which only its size tells from any other matrix.


def shape_of(value: Any) -> list[int]:
    """That of a list of numbers, or of equally long lists of those. Empty for anything else."""
    shape, level = [], [value]
    while isinstance(level[0], list):
        length = len(level[0])
        if not length or not all(isinstance(one, list) and len(one) == length for one in level):
            return []
        shape.append(length)
        level = list(chain.from_iterable(level))
    return shape if all(issubclass(kind, int | float) for kind in set(map(type, level))) else []


def flattened(value: Any) -> Iterator[Any]:
    if not isinstance(value, list):
        return iter([value])
    if value and isinstance(value[0], list):
        return chain.from_iterable(map(flattened, value))
    return iter(value)


class Pixels(NamedTuple):
    height: int
    width: int
    channels: int
    data: bytes  # Row by row, with each pixel's channels together.

    def png(self) -> bytes:
        step = self.width * self.channels
        lines = b"".join(b"\0" + self.data[at : at + step] for at in range(0, len(self.data), step))
        colours = _PNG_COLOUR_TYPES[self.channels]
        header = struct.pack(">IIBBBBB", self.width, self.height, 8, colours, 0, 0, 0)
        chunks = b"IHDR" + header, b"IDAT" + zlib.compress(lines, 1), b"IEND"
        framed = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
        return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def pixels_of(value: Any, path: Sequence[object]) -> Pixels | None:
    """For a tensor of bytes, or of floats from 0 to 1, that has the shape of a picture."""
    while isinstance(value, list) and len(value) == 1:  # An Example's one value, or one channel.
        value = value[0]
    if not (isinstance(value, list) and value and isinstance(value[0], list)):
        return None
    shape, name = shape_of(value), "/".join(step for step in path if isinstance(step, str))
    is_named_so = re.search("image|img|pixel|mask", name, re.IGNORECASE) is not None
    if len(shape) == 2:
        is_of_integers = isinstance(value[0][0], int)
        if is_named_so or (is_of_integers and min(shape) >= _LEAST_UNNAMED_SIDE):
            shape.append(1)
    has_channels_first = len(shape) == 3 and shape[0] == 3 and shape[2] >= _LEAST_SIDE
    if has_channels_first:
        shape = [*shape[1:], shape[0]]
    if len(shape) != 3 or min(shape[:2]) < _LEAST_SIDE or shape[2] not in _PNG_COLOUR_TYPES:
        return None
    if (data := _as_bytes(list(flattened(value)))) is None:
        return None
    if has_channels_first:
        planes, area = data, shape[0] * shape[1]
        data = bytearray(len(planes))
        for channel in range(3):
            data[channel::3] = planes[channel * area : (channel + 1) * area]
    return Pixels(shape[0], shape[1], shape[2], bytes(data))


def _as_bytes(numbers: list[Any]) -> bytearray | None:
    if isinstance(numbers[0], int):
        try:
            return bytearray(numbers)
        except (TypeError, ValueError):
            return None
    if all(0 <= number <= 1 for number in numbers):
        return bytearray(round(255 * number) for number in numbers)
    return None


def as_wav(samples: list[float], hertz: int) -> bytes:
    """Floats go from -1 to 1, and integers have 16 bits. Either is made quieter if it is louder."""
    finite = [sample if abs(sample) < 1e30 else 0 for sample in samples]
    full = max(32768 if isinstance(samples[0], int) else 1, *map(abs, finite))
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, hertz, 0, "NONE", ""))
        writer.writeframes(array("h", [round(32767 * sample / full) for sample in finite]))
    return file.getvalue()
