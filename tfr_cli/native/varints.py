"""The variable-length integer that protobuf and Avro share."""


def varint(value: int) -> bytes:
    """A negative number is written as its 64-bit two's complement."""
    value &= 2**64 - 1
    digits = bytearray()
    while value >= 0x80:
        digits.append(value & 0x7F | 0x80)
        value >>= 7
    digits.append(value)
    return bytes(digits)
