"""A message's bytes, where a JSON or CSV file had to store them as text."""

from __future__ import annotations

from base64 import b64decode
from contextlib import suppress

from tfr_cli.formats.avro.messages.framing import Framing
from tfr_cli.model.scalars import Misfit, to_bytes
from tfr_cli.model.values import Row


def message_bytes(value: Row, framing: Framing, is_latin1: bool) -> bytes:
    """`is_latin1`: each character was one byte of the file, as in what `kcat -J` saves.

    Connectors and REST proxies save base64, which never begins with a framing's mark.
    """
    if is_latin1 and isinstance(value, str):
        try:
            data = value.encode("latin-1")
        except UnicodeEncodeError:
            raise Misfit("has a character that stands for no byte") from None
    else:
        data = to_bytes(value)
    if not data.startswith(framing.mark):
        with suppress(ValueError):
            if (decoded := b64decode(data, validate=True)).startswith(framing.mark):
                return decoded
    return data
