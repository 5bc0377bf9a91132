"""Decoders that other packages install, wrapped so that their mistakes become clear errors."""

from __future__ import annotations

from importlib.metadata import EntryPoint, entry_points
from typing import Any

from tfr_cli.decoders.base import Decoder, DecoderOptions
from tfr_cli.decoders.plain import as_row
from tfr_cli.errors import DataError, TfrError, UsageError
from tfr_cli.limits import Limits
from tfr_cli.model.values import Row

GROUP = "tfr.decoders"


def installed() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=GROUP)}


def load_plugin(entry: EntryPoint, options: DecoderOptions) -> Decoder:
    try:
        plugin = entry.load()(options)
        if not hasattr(plugin, "decode"):
            raise TypeError("it has no decode method")
    except TfrError:
        raise
    except (Exception, SystemExit) as error:
        package = entry.dist.name if entry.dist else entry.module
        raise UsageError(
            f"the plugin '{entry.name}' ({entry.value}) failed to load: {_cause(error)}",
            f"Mend or reinstall the package {package}. Its entry point must name a class that "
            "takes one argument, the options.",
        ) from error
    wrapper = _EncodingPlugin if hasattr(plugin, "encode") else _Plugin
    return wrapper(entry.name, plugin, options.limits)


class _Plugin:
    def __init__(self, name: str, plugin: Any, limits: Limits) -> None:
        self._name, self._plugin, self._limits = name, plugin, limits

    def decode(self, payload: bytes, /) -> Row:
        try:
            return as_row(self._plugin.decode(bytes(payload)), self._limits)
        except TfrError:
            raise
        except (Exception, SystemExit) as error:
            raise DataError(
                f"the '{self._name}' decoder failed: {_cause(error)}",
                "Check that it is the right decoder; -d bytes shows the payload as it is.",
            ) from error


class _EncodingPlugin(_Plugin):
    def encode(self, row: Row, /) -> bytes:
        try:
            payload = self._plugin.encode(row)
            if not isinstance(payload, bytes | bytearray | memoryview):
                raise TypeError(f"it returned {type(payload).__name__}, not bytes")
        except TfrError:
            raise
        except (Exception, SystemExit) as error:
            raise DataError(
                f"the '{self._name}' encoder failed: {_cause(error)}",
                "Check that the record has the form that this encoder takes.",
            ) from error
        return bytes(payload)


def _cause(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
