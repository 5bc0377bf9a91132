"""The three ways to frame an Avro message, and how to tell them from other bytes."""

from __future__ import annotations

import re
from typing import NamedTuple

from tfr_cli.errors import Problem
from tfr_cli.storage.compression.kinds import GZIP_MAGIC, XZ_MAGIC, ZSTD_MAGIC, split_suffix
from tfr_cli.storage.peekable import Peekable

MOST_ID = 2**31 - 1  # Confluent's clients hold an id in a Java int.
BARE_HINT = "If it is a bare Avro message, give --from avro-datum --schema FILE.avsc."


class Framing(NamedTuple):
    """A message is a header and a row. The header is a mark, then the key of the row's schema."""

    name: str  # Its format's.
    mark: bytes
    key_size: int

    @property
    def header_size(self) -> int:
        return len(self.mark) + self.key_size

    def key_in(self, header: bytes) -> str:
        """For a sentence: "the schema id 7"."""
        key = header[len(self.mark) :]
        if self == CONFLUENT:
            return f"the schema id {int.from_bytes(key)}"
        return f"the fingerprint {key.hex()}"


BARE = Framing("avro-datum", b"", 0)
SINGLE = Framing("avro-single", b"\xc3\x01", 8)
CONFLUENT = Framing("confluent", b"\0", 4)
FRAMINGS = {framing.name: framing for framing in (BARE, SINGLE, CONFLUENT)}


def confluent_header(schema_id: int) -> bytes:
    return CONFLUENT.mark + schema_id.to_bytes(CONFLUENT.key_size)


def framing_of(head: bytes) -> Framing | None:
    """The framing that these first bytes suggest. Ids count up from 1, so they begin with zero."""
    if head.startswith(SINGLE.mark) and any(head[4:8]):
        return SINGLE
    return CONFLUENT if re.match(rb"(?s)\0\0(?!\0\0\0)...", head) else None


def length_prefixed(head: bytes) -> Problem | None:
    """The refusal for what `kcat -f %R%s` saves, whose first length would pass for an id."""
    framing, length = framing_of(head[4:]), int.from_bytes(head[:4])
    if not (framing and framing.header_size <= length < 1 << 24):
        return None
    return Problem(
        "unknown-format",
        "this looks like Avro messages with a length before each, as `kcat -f %R%s` saves them",
        "Save the topic again without -f, or with `kcat -J` to keep the keys.",
    )


def unstated_messages(head: bytes) -> Problem | None:
    """The refusal for framed messages that were taken for something else."""
    if prefixed := length_prefixed(head):
        return prefixed
    if not (framing := framing_of(head)):
        return None
    key = framing.key_in(head[: framing.header_size])
    kind = "Confluent's framing" if framing == CONFLUENT else "the single-object encoding"
    return Problem(
        "unknown-format",
        f"this looks like an Avro message in {kind}, with {key}",
        f"Give --from {framing.name}, and --schema with its .avsc or a folder of them.",
    )


def compression_around(stream: Peekable, format: str, path: str) -> str | None:
    """That of a stream of messages, or None where the usual signs can be trusted.

    Messages can pass for the compressions that have no firm signature: a first field of 60 does
    for zlib. A live pipe must not be kept waiting for more bytes, either.
    """
    head = stream.peek(len(XZ_MAGIC), wait=False)
    is_signed = head.startswith((GZIP_MAGIC, XZ_MAGIC, ZSTD_MAGIC)) or re.match(rb"BZh\d1A", head)
    is_marked = head.lstrip(b"\n").startswith(FRAMINGS[format].mark) or not head.strip(b"\n")
    return "none" if is_marked and not (is_signed or split_suffix(path)[1]) else None
