"""Writes the small dataset that the manual's examples and its picture use.

Usage: python tests/demo_data.py DIR
"""

import gzip
import random
import struct
import sys
import zlib
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from tests.support import example, frames

SHARD_RECORDS = (250, 250, 250, 250)
SIDE = 48
BACKGROUND = (241, 238, 230)
COLOURS = {
    "red": (222, 82, 70),
    "amber": (238, 168, 52),
    "green": (64, 160, 108),
    "blue": (58, 124, 214),
    "violet": (140, 96, 200),
}
# A shape's half-width, as a share of its radius, at a height from -1 to 1.
SHAPES = {"disc": lambda y: (1 - y * y) ** 0.5, "triangle": lambda y: (y + 1) / 2}
USERS = [f"user-{number:03}" for number in range(120)]
TAGS = ("new", "checked", "outdoor", "night", "blurred", "café")


def png(rows, colour):
    """An image of two colours, with a byte for each pixel."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", SIDE, SIDE, 8, 3, 0, 0, 0),
        b"PLTE" + bytes(BACKGROUND + colour),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row for row in rows)),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


def drawing(half_width, x, y, radius):
    rows = [bytearray(SIDE) for _ in range(SIDE)]
    for row in range(y - radius, y + radius):
        half = round(radius * half_width((row + 0.5 - y) / radius))
        rows[row][x - half : x + half] = b"\1" * (2 * half)
    return rows


def record(rng, number):
    label = rng.choices(range(10), weights=range(14, 4, -1))[0]
    radius = rng.randint(7, 17)
    x, y = (rng.randint(radius + 1, SIDE - radius - 1) for _ in "xy")
    shape, colour = list(SHAPES.values())[label % 2], list(COLOURS.values())[label // 2]
    return example(
        {
            "id": [number],
            "image/encoded": [png(drawing(shape, x, y, radius), colour)],
            "image/object/bbox/xmax": [(x + radius) / SIDE],
            "image/object/bbox/xmin": [(x - radius) / SIDE],
            "image/object/bbox/ymax": [(y + radius) / SIDE],
            "image/object/bbox/ymin": [(y - radius) / SIDE],
            "label": [label],
            "score": [round(rng.betavariate(5, 2), 3)],
            "tags": rng.sample(TAGS, rng.randint(0, 3)) or bytes,
            "user": [USERS[int(len(USERS) * rng.random() ** 2)]],
        }
    )


def write_demo(folder):
    rng, first = random.Random(0), 0
    folder.mkdir(parents=True, exist_ok=True)
    for shard, count in enumerate(SHARD_RECORDS):
        data = frames(record(rng, number) for number in range(first, first + count))
        name = f"train-{shard:05}-of-{len(SHARD_RECORDS):05}.tfrecord.gz"
        (folder / name).write_bytes(gzip.compress(data, 6, mtime=0))
        first += count


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write_demo(Path(sys.argv[1]))
