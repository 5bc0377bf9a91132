"""What the targets share: drawing structure from fuzzed bytes, wounds, streams and comparing."""

import io
import json
import os
from pathlib import Path


class Choices:
    """Fuzzed bytes, read as decisions. Once they run out, every decision is the first."""

    def __init__(self, data):
        self._data, self._at = data, 0

    def __bool__(self):
        return self._at < len(self._data)

    def take(self, size):
        self._at += size
        return self._data[self._at - size : self._at]

    def exactly(self, size):
        return self.take(size).ljust(size, b"\0")

    def rest(self):
        return self.take(len(self._data))

    def below(self, bound):
        return int.from_bytes(self.take(1 if bound <= 256 else 2), "little") % bound

    def one_in(self, odds):
        return self.below(odds) == odds - 1

    def pick(self, options):
        return options[self.below(len(options))]

    def some(self, most):
        return range(self.below(most + 1))

    def blob(self, longest):
        return self.take(self.below(longest + 1))

    def integer(self, bits):
        """Signed, of any magnitude, and now and then at an end of the range."""
        if self.one_in(16):
            return self.pick([-(2 ** (bits - 1)), 2 ** (bits - 1) - 1])
        return int.from_bytes(self.blob(bits // 8), "little", signed=True)

    def text(self, longest):
        if self.one_in(3):
            return self.blob(longest).decode(errors="ignore")
        return "".join(self.pick('ab"\\\n\0\x7fé€\u2028\uffff😀') for _ in self.some(longest // 3))


class Wounds:
    """Drawn before the file that they hit, so that mutating the file leaves them in place."""

    def __init__(self, choices, count):
        self._wounds = [
            (choices.below(7), choices.below(65536), 1 + choices.below(64), choices.exactly(4))
            for _ in range(count)
        ]

    def __bool__(self):
        return bool(self._wounds)

    def hit(self, data):
        data = bytearray(data)
        for kind, place, size, noise in self._wounds:
            at = place % (len(data) + 1)
            match kind:
                case 0 if at < len(data):
                    data[at] ^= 1 << size % 8
                case 1:
                    data[at : at + 1 + size % 4] = noise[: 1 + size % 4]
                case 2:
                    data[at : at + size] = bytes(size)
                case 3:
                    del data[at : at + size]
                case 4:
                    data[at:at] = (noise * 16)[:size]
                case 5:
                    data[at:at] = data[int.from_bytes(noise) % (len(data) + 1) :][: size * 2]
                case 6:
                    del data[at:]
        return bytes(data)


class Pipe:
    """Gives at most `step` bytes at a time, and cannot go back."""

    def __init__(self, data, step):
        self._file, self._step = io.BytesIO(data), step

    def readinto(self, target):
        return self._file.readinto(target[: self._step])

    def close(self):
        pass


def on_disk(data, name="input"):
    """An Input called `name`, whose bytes are in the current folder."""
    from tfr_cli.storage.base import Input

    path = Path("input")
    # Truncating to nothing first would make some file systems write through to the disk.
    with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o644), "wb") as file:
        file.write(data)
        file.truncate()
    return Input(name, len(data), copy=str(path))


def exactly(value):
    """A form in which classes, key order and the sign of zero count, and NaN equals NaN."""
    if isinstance(value, dict):
        return type(value).__name__, [(exactly(key), exactly(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return type(value).__name__, [exactly(item) for item in value]
    return bytes(value) if type(value) in (bytes, bytearray, memoryview) else repr(value)


def assert_same(found, expected, what):
    if exactly(found) != exactly(expected):
        spellings = [repr(found), repr(expected)]
        differences = (at for at, (a, b) in enumerate(zip(*spellings, strict=False)) if a != b)
        start = max(0, next(differences, 0) - 200)
        raise AssertionError("\n".join([what, *(text[start : start + 500] for text in spellings)]))


def strict_json(lines):
    """The values of JSON lines that are UTF-8, with no bare NaN and no repeated key."""

    def refuse(constant):
        raise AssertionError(f"a bare {constant}")

    def unique(pairs):
        assert len(dict(pairs)) == len(pairs), f"a repeated key in {pairs}"
        return dict(pairs)

    *whole, rest = bytes(lines).decode().split("\n")
    assert not rest
    return [json.loads(line, parse_constant=refuse, object_pairs_hook=unique) for line in whole]
