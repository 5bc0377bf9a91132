"""What the stand-ins for a pickle's classes have in common."""

from __future__ import annotations

from typing import Any, Self, TypeVar

from tfr_cli.decoders.plain import Deferred
from tfr_cli.errors import DataError
from tfr_cli.limits import Limits

_Kind = TypeVar("_Kind")
_COPIES = 4  # Old protocols wrap bytes in text, in bytes, in an array: honest data is copied too.


class NotPlainError(DataError):
    """The pickle needs code of its own choosing to run."""

    @classmethod
    def naming(cls, what: str) -> Self:
        return cls(
            f"the pickle asks for {what}, which is not plain data",
            "If you trust the file, --unsafe-pickle lets it run any code that it names.",
        )


class Budget:
    """Counts what calls copy and build, since any number of them can share one large argument."""

    def __init__(self, payload_size: int, limits: Limits) -> None:
        self._limits = limits
        self._left = _COPIES * payload_size + limits.expansion

    def spend(self, values: int) -> None:
        self._left -= values
        if self._left < 0:
            raise self._limits.exceeded("expansion", "the number of values that a pickle builds")


class Stateful(Deferred):
    """An object that a pickle makes empty and then fills with BUILD."""

    def build(self, state: Any, budget: Budget) -> None:
        raise NotImplementedError


def expect(value: Any, kind: type[_Kind]) -> _Kind:
    if type(value) is not kind:
        raise TypeError(f"it has {type(value).__name__} where {kind.__name__} belongs")
    return value


def text(value: Any) -> str:
    """A short name, which Python 2 wrote as bytes."""
    name = value.decode() if isinstance(value, bytes) else expect(value, str)
    if len(name) > 1000:
        raise ValueError(f"it has a name of {len(name):,} characters")
    return name


def binary(value: Any) -> bytes:
    return bytes(value) if isinstance(value, bytearray) else expect(value, bytes)
