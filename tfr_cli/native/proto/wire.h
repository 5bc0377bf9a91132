// Protobuf's wire format. What its libraries do not all read alike counts as malformed.
#pragma once

#include <algorithm>

#include "support/wire.h"

namespace tfr::proto {

enum WireType : uint8_t { kVarint, kFixed64, kDelimited, kGroup, kGroupEnd, kFixed32 };

struct WireField {
  Bytes data;  // Without its tag, its length or a group's closing tag.
  uint32_t number;
  WireType wire_type;
};

// A tag or a length.
TFR_ALWAYS_INLINE inline bool take_varint32(Bytes& in, uint64_t& value) {
  const size_t before = in.size();
  return take_varint(in, value) && before - in.size() <= 5 && value <= UINT32_MAX;
}

// The bytes of a varint that has no more than 64 bits.
TFR_ALWAYS_INLINE inline bool take_varint_bytes(Bytes& in, Bytes& bytes) {
  for (size_t i = 0; i < in.size(); ++i) {
    const uint8_t byte = in[i];
    if (i == 9 && byte > 1) return false;
    if (byte < 0x80) return take_bytes(in, i + 1, bytes);
  }
  return false;
}

inline uint64_t varint_of(Bytes bytes) {
  uint64_t value = 0;
  take_varint(bytes, value);
  return value;
}

inline bool take_group(Bytes& in, WireField& group, int levels);

// `levels` is how deep groups may nest. A closing tag is a field too.
TFR_ALWAYS_INLINE inline bool take_field(Bytes& in, WireField& field, int levels) {
  uint64_t tag, size;
  if (!take_varint32(in, tag) || tag < 8) return false;
  field.number = static_cast<uint32_t>(tag >> 3);
  field.wire_type = static_cast<WireType>(tag & 7);
  switch (field.wire_type) {
    case kVarint:
      return take_varint_bytes(in, field.data);
    case kFixed64:
      return take_bytes(in, 8, field.data);
    case kFixed32:
      return take_bytes(in, 4, field.data);
    case kDelimited:
      return take_varint32(in, size) && take_bytes(in, size, field.data);
    case kGroup:
      return levels > 0 && take_group(in, field, levels - 1);
    default:
      return field.wire_type == kGroupEnd;
  }
}

inline bool take_group(Bytes& in, WireField& group, int levels) {
  const Bytes whole = in;
  WireField inner;
  do {
    group.data = whole.substr(0, whole.size() - in.size());
    if (!take_field(in, inner, levels)) return false;
  } while (inner.wire_type != kGroupEnd);
  return inner.number == group.number;
}

// Whether `run` is nothing but varints of up to ten bytes.
inline bool is_packed_varints(Bytes run) {
  size_t continued = 0, longest = 0;
  for (const uint8_t byte : run) {
    continued = (continued + 1) * (byte >> 7);
    longest = std::max(longest, continued);
  }
  return !continued && longest < 10;
}

}  // namespace tfr::proto
