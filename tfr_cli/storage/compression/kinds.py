"""The compressions: their names, their suffixes, and how to tell one from its first bytes."""

import re

from tfr_cli.errors import UsageError, near_miss
from tfr_cli.storage.paths import split_query

WRITABLE = ("none", "gzip", "zlib", "bzip2", "xz", "zstd")
READABLE = (*WRITABLE, "hadoop-snappy", "hadoop-lz4", "tf-snappy")
# The `compression_type` that TensorFlow needs. It reads no other compression.
TENSORFLOW_TYPES = {"none": "", "gzip": "GZIP", "zlib": "ZLIB", "tf-snappy": "SNAPPY"}

GZIP_MAGIC = b"\x1f\x8b\x08"
XZ_MAGIC = b"\xfd7zXZ\x00"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
SKIPPABLE_MAGIC = b"\x2a\x4d\x18"  # After a first byte from 0x50 to 0x5f.

_ALIASES = {
    "": "none",
    "uncompressed": "none",
    "gz": "gzip",
    "deflate": "zlib",
    "bz2": "bzip2",
    "lzma": "xz",
    "zst": "zstd",
    "zstandard": "zstd",
    "lz4": "hadoop-lz4",
    "snappy": "hadoop-snappy",
}
_SUFFIXES = {
    **{name: name for name in ("gzip", "zlib", "bzip2", "xz", "zstd")},
    **{name: _ALIASES[name] for name in ("gz", "deflate", "bz2", "lzma", "zst", "lz4", "snappy")},
    "zz": "zlib",
}


def canonical(name: str, writing: bool = False) -> str | None:
    """Our name for a compression, or None where the content or the suffix should decide."""
    folded = name.lower().replace("_", "-")
    # Two layouts go by "snappy", and `recognise` tells them apart.
    if folded == "auto" or (folded == "snappy" and not writing):
        return None
    known = WRITABLE if writing else READABLE
    compression = _ALIASES.get(folded, folded)
    if compression in known:
        return compression
    choices = f"Choose one of {', '.join(known)}."
    if compression in READABLE:
        raise UsageError(f"{name} compression can be read but not written", choices)
    close = near_miss(folded, known)
    raise UsageError(
        f"unknown compression '{name}'", f"Did you mean {close}? {choices}" if close else choices
    )


def split_suffix(path: str) -> tuple[str, str | None]:
    """`path` without its compression suffix, and the compression that the suffix claims."""
    path = split_query(path)[0]
    stem, dot, suffix = path.rpartition(".")
    claimed = _SUFFIXES.get(suffix.lower()) if dot else None
    return (stem, claimed) if claimed else (path, None)


def suffix_of(compression: str) -> str:
    """The usual one, for a compression that can be written."""
    short = {"gzip": ".gz", "zlib": ".deflate", "bzip2": ".bz2", "zstd": ".zst", "none": ""}
    return short.get(compression, f".{compression}")


def recognise(head: bytes, path: str) -> str:
    """The compression of a file that starts with `head`, and not with a TFRecord's header."""
    if not head:
        return "none"
    claimed = split_suffix(path)[1]
    for compression, magic in (("gzip", GZIP_MAGIC), ("xz", XZ_MAGIC), ("zstd", ZSTD_MAGIC)):
        cut_short = magic.startswith(head) and (len(head) > 1 or claimed == compression)
        if head.startswith(magic) or cut_short:
            return compression
    if is_skippable_frame(head):
        return "zstd"
    if _is_bzip2(head, claimed == "bzip2"):
        return "bzip2"
    if _is_zlib(head, claimed == "zlib"):
        return "zlib"
    if is_lzma_alone(head) and (head[0] == 0x5D or claimed == "xz"):
        return "xz"
    if head[0] == 0 or (head[4:5] == b"\0" and claimed in ("hadoop-snappy", "hadoop-lz4")):
        from tfr_cli.storage.compression.blocks import recognise_blocks

        return recognise_blocks(head, claimed)
    return "none"


def is_skippable_frame(head: bytes) -> bool:
    return head[1:4] == SKIPPABLE_MAGIC and head[0] >> 4 == 5


def has_zlib_header(head: bytes) -> bool:
    """Deflate, a window of at most 32 KiB, no preset dictionary, and the two bytes' check."""
    header = int.from_bytes(head[:2])
    return header & 0x8F20 == 0x0800 and header % 31 == 0


def is_lzma_alone(head: bytes) -> bool:
    """It has no magic: a byte of settings, a round dictionary size, and a likely length."""
    if len(head) < 12 or head[0] >= 225:
        return False
    dictionary = int.from_bytes(head[1:5], "little")
    is_round = dictionary >= 4096 and dictionary // (dictionary & -dictionary) in (1, 3)
    return is_round and (head[5:12] == b"\xff" * 7 or head[10:12] == b"\0\0")


def _is_bzip2(head: bytes, claimed: bool) -> bool:
    if not re.match(rb"BZh[1-9]", head):
        return claimed and b"BZh".startswith(head)
    return head[4:10] == b"1AY&SY" or claimed or not _is_text(head)


def _is_zlib(head: bytes, claimed: bool) -> bool:
    """Two bytes are a weak signature: "x^", "HK" and "8O" all pass for it."""
    if not has_zlib_header(head):
        return claimed and head == b"x"
    if _is_text(head):
        return claimed and len(head) < 12
    if claimed or head[0] == 0x78:
        return True
    import zlib

    try:
        return bool(zlib.decompressobj().decompress(head, 1 << 16))
    except zlib.error:
        return False


def _is_text(head: bytes) -> bool:
    """Compressed bytes soon hold a control character, and sooner still are not UTF-8."""
    if re.search(rb"[\x00-\x08\x0e-\x1f]", head):
        return False
    return len(head) >= 128 or "\ufffd" not in head.decode(errors="replace")[:-1]
