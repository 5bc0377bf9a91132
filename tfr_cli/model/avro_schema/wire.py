"""Writing Avro's primitives."""

from tfr_cli.storage.base import Buffer


def long_bytes(value: int) -> bytes:
    """An int or a long: a zigzag varint."""
    out = bytearray()
    put_long(out, value)
    return bytes(out)


def put_long(out: bytearray, value: int) -> None:
    value = (value << 1) ^ (value >> 63)
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    out.append(value)


def sized(data: Buffer) -> bytes:
    """Bytes or a string: the length, then the data."""
    return long_bytes(len(data)) + data
