"""Kinds of blob, and the sizes of images."""

import gzip
import io
import random
import struct
import wave

import numpy as np
import pytest

from tfr_cli.model.blobs import blob_kind, image_size

RIFF = b"RIFF\0\0\0\0WEBP"
EXIF_THUMBNAIL = b"\xff\xe1\0\x0b\xff\xc0\0\x11\x08\0\x01\0\x01"
IMAGES = [
    ("JPEG", b"\xff\xd8" + EXIF_THUMBNAIL + b"\xff\xff\xc2\0\x11\x08\x01\xe0\x02\x80"),
    ("PNG", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 640, 480)),
    ("GIF", b"GIF89a" + struct.pack("<HH", 640, 480)),
    ("BMP", b"BM" + bytes(12) + struct.pack("<Iii", 40, 640, -480)),
    ("WebP", RIFF + b"VP8 " + bytes(10) + struct.pack("<HH", 640, 480)),
    ("WebP", RIFF + b"VP8L" + bytes(5) + struct.pack("<I", 639 | 479 << 14)),
    ("WebP", RIFF + b"VP8X" + bytes(8) + b"\x7f\x02\0\xdf\x01\0"),
    ("TIFF", b"MM\0*" + struct.pack(">IHHHIH2xHHII", 8, 2, 256, 3, 1, 640, 257, 4, 1, 480)),
]


@pytest.mark.parametrize("name, data", IMAGES, ids=[name for name, _ in IMAGES])
def test_images_whole_cut_and_wounded(name, data):
    assert (blob_kind(data).name, image_size(memoryview(data))) == (name, (640, 480))
    rng = random.Random(3)
    for at in range(len(data)):
        assert image_size(data[:at]) is None
        sides = image_size(data[:at] + rng.randbytes(1) + data[at + 1 :])
        assert sides is None or min(sides) > 0


def test_files_that_libraries_write():
    array, sound = io.BytesIO(), io.BytesIO()
    np.save(array, np.eye(2))
    with wave.open(sound, "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
    blobs = [array.getvalue(), sound.getvalue(), gzip.compress(b"")]
    assert [blob_kind(blob).suffix for blob in blobs] == [".npy", ".wav", ".gz"]


def test_a_bare_mp3_needs_two_frames():
    frame = b"\xff\xfb\x90\x00".ljust(417, b"\0")
    assert blob_kind(frame * 2).name == "MP3"
    assert blob_kind(frame + bytes(417)).name == "binary"


@pytest.mark.parametrize(
    "text", ["", "BMW 3 series, 2019 model", "ID3 tags", "GIF89a is old", "OggS", "é\n"]
)
def test_text_that_begins_like_a_signature(text):
    assert blob_kind(text.encode()).name == "text"
