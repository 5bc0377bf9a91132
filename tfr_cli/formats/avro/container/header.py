"""The header of an Avro file: magic, metadata and sync marker."""

from typing import NamedTuple

from tfr_cli.errors import DataError, Place, error_for
from tfr_cli.formats.avro.container.window import AvroWindow
from tfr_cli.model.avro_schema.wire import long_bytes, sized

MAGIC = b"Obj\x01"
SYNC_BYTES = 16
_LONGEST_ENTRY = 2**30
HEADER_HINT = "No row can be read without the header. Copy or write the file again."


class Header(NamedTuple):
    schema: bytes  # JSON.
    codec: str
    metadata: dict[str, bytes]  # The other entries. Keys that are not UTF-8 hold surrogates.
    sync: bytes
    end: int


def read_header(window: AvroWindow, place: Place) -> Header:
    """The header at `place`. Raises DataError."""
    start = place.offset or 0
    if not MAGIC.startswith(window.get(start, start + len(MAGIC))):
        raise DataError(
            "the file does not start with Avro's magic bytes",
            "Rows without the header of an Avro container file cannot be read.",
            place,
            "unknown-format",
        )
    try:
        entries, at = _read_entries(window, start + len(MAGIC))
        if not window.reach(at + SYNC_BYTES):
            raise EOFError
        if "avro.schema" not in entries:
            raise ValueError("it has no schema")
    except EOFError:
        if window.failure:
            raise error_for(window.failure._replace(place=place)) from None
        message = "the file ends inside its Avro header"
        raise DataError(message, HEADER_HINT, place, "truncated") from None
    except ValueError as error:
        message = f"the Avro header is damaged: {error}"
        raise DataError(message, HEADER_HINT, place, "avro-block") from None
    schema, codec = entries.pop("avro.schema"), entries.pop("avro.codec", b"null")
    sync = bytes(window.get(at, at + SYNC_BYTES))
    return Header(schema, codec.decode(errors="replace"), entries, sync, at + SYNC_BYTES)


def _read_entries(window: AvroWindow, at: int) -> tuple[dict[str, bytes], int]:
    def take() -> bytes:
        nonlocal at
        size, start = window.long(at)
        if not 0 <= size <= _LONGEST_ENTRY:
            raise ValueError(f"an entry claims {size:,} bytes")
        at = start + size
        if not window.reach(at):
            raise EOFError
        return bytes(window.get(start, at))

    entries: dict[str, bytes] = {}
    while True:
        count, at = window.long(at)
        if not count:
            return entries, at
        if count < 0:
            _, at = window.long(at)
        for _ in range(abs(count)):
            key = take().decode(errors="surrogateescape")
            entries[key] = take()


def header_bytes(schema: bytes, codec: str, metadata: dict[str, bytes]) -> bytes:
    """A header that ends in a sync marker derived from the rest, so that output repeats."""
    from hashlib import blake2b

    entries = {**metadata, "avro.schema": schema, "avro.codec": codec.encode()}
    pairs = (sized(key.encode(errors="surrogateescape")) + sized(entries[key]) for key in entries)
    start = MAGIC + long_bytes(len(entries)) + b"".join(pairs) + b"\0"
    return start + blake2b(start, digest_size=SYNC_BYTES).digest()
