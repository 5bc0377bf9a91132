"""Keeps, drops and renames the features of framed Examples, without making rows of them."""

import struct

from tfr_cli.native import Buffer, compiled
from tfr_cli.native.example.views import walk
from tfr_cli.native.example.wire import BYTES, FLOAT, SEQUENCE, Feature
from tfr_cli.native.example.writer import field
from tfr_cli.native.frames.framing import pack_frames
from tfr_cli.native.varints import varint


@compiled
def project_examples(
    frames: Buffer, reject: int, as_sequence: bool, names: dict[str, str | None], others: bool, /
) -> tuple[bytes, int, int]:
    """The new frames, and the count and size of the old ones that they stand for.

    `names` gives a feature's new name, or None to drop it; `others` keeps those not named.
    Stops as `native.examples` does, and also where two features would get one name.
    """

    def entries(bodies: dict[str, bytes]) -> bytes | None:
        renamed = ((names.get(old, old if others else None), body) for old, body in bodies.items())
        kept = sorted((name, body) for name, body in renamed if name is not None)
        if len(dict(kept)) < len(kept):
            return None
        return b"".join(field(1, field(1, name.encode()) + field(2, body)) for name, body in kept)

    payloads, size = [], 0
    for record, end in walk(frames, reject):
        features = entries({name: _encoded(feature) for name, feature in record.features.items()})
        lists = entries(
            {
                name: b"".join(field(1, _encoded(step)) for step in steps)
                for name, steps in record.lists.items()
            }
        )
        if features is None or lists is None:
            break
        is_sequence = as_sequence or record.flags & SEQUENCE
        payloads.append(field(1, features) + (field(2, lists) if is_sequence else b""))
        size = end
    return pack_frames(payloads), len(payloads), size


def _encoded(feature: Feature) -> bytes:
    values = feature.values
    if feature.kind == BYTES:
        return field(BYTES, b"".join(field(1, value) for value in values))
    if feature.kind == FLOAT:
        run = struct.pack(f"<{len(values)}f", *values)
    else:
        run = b"".join(map(varint, values))
    return field(feature.kind, run and field(1, run)) if feature.kind else b""
