"""`pickle`: plain data from a pickle, and a pickle from a row."""

from __future__ import annotations

import io
import pickle
from types import ModuleType
from typing import Any

from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.decoders.json_forms import SPECIAL_FLOATS, as_bytes, is_base64_form
from tfr_cli.decoders.plain import as_row
from tfr_cli.decoders.unpickle.machine import load_plain, refuse_trailing
from tfr_cli.decoders.unpickle.parts import NotPlainError
from tfr_cli.errors import DataError, TfrError
from tfr_cli.model.values import Row

_PROTOCOL = 4  # Fixed, so that the bytes do not change with Python's default.


class PickleDecoder:
    def __init__(self, options: DecoderOptions) -> None:
        self._limits, self._unsafe = options.limits, options.unsafe_pickle

    def decode(self, payload: bytes, /) -> Row:
        try:
            return load_plain(payload, self._limits)
        except NotPlainError:
            if not self._unsafe:
                raise
        return self._unpickle(payload)

    def _unpickle(self, payload: bytes) -> Row:
        stream = io.BytesIO(payload)
        try:
            value = pickle.load(stream, encoding="latin-1")
            refuse_trailing(len(payload) - stream.tell())
            return as_row(value, self._limits, _attributes)
        except TfrError:
            raise
        except (Exception, SystemExit) as error:
            raise DataError(
                f"unpickling failed: {type(error).__name__}: {error}",
                "The modules that the pickle names must be importable here; see PYTHONPATH.",
            ) from error

    def encode(self, row: Row, /) -> bytes:
        stream = io.BytesIO()
        pickler = pickle.Pickler(stream, _PROTOCOL)
        pickler.fast = True  # The memo would make the bytes depend on which objects are shared.
        pickler.dump(_built_in(as_row(row, self._limits)))
        return stream.getvalue()


def _attributes(value: Any) -> Any:
    """An instance as its attributes, and anything else as its text."""
    is_code = callable(value) or isinstance(value, ModuleType)
    return (None if is_code else getattr(value, "__dict__", None)) or str(value)


def _built_in(row: Row) -> Any:
    """`row` without its JSON forms, and without classes that a reader would need tfr for."""
    if isinstance(row, bytes) or is_base64_form(row):
        return as_bytes(row)
    if isinstance(row, dict):
        return {key: _built_in(item) for key, item in row.items()}
    if not isinstance(row, list):
        return row
    if any(type(item) in (int, float) for item in row):  # "NaN" beside numbers is one of them.
        row = [SPECIAL_FLOATS.get(item, item) if isinstance(item, str) else item for item in row]
    return [_built_in(item) for item in row]
