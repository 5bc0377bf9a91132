// Reads Examples that are laid out as TensorFlow writes them, in one step for each feature.
// These functions give false for any other layout, sound or not, which is for `ExampleParser`.
#pragma once

#include "example/wire.h"

namespace tfr {

// False if the last is cut short, or one is longer than ten bytes.
bool count_varints(Bytes run, size_t& count);

namespace usual {

// A name, and then a value with at most one run.
struct Entry {
  Bytes name;
  Bytes run;  // As `Feature::values`, but not yet checked.
  Kind kind;
  bool is_one_value;  // The run is known to hold one value.

  // Of a run of bytes that `is_one_value`.
  Bytes only_bytes() const { return Bytes(run.data() + 2, run.size() - 2); }
};

// Takes a length-delimited field whose tag is one byte.
inline bool take_field(Bytes& in, char tag, Bytes& body) {
  if (in.size() < 2 || in[0] != tag) return false;
  uint64_t size = static_cast<uint8_t>(in[1]);
  size_t head = 2;
  if (size >= 0x80) {
    Bytes rest = in.substr(1, 5);
    if (!take_varint(rest, size) || size > INT32_MAX) return false;
    head = rest.data() - in.data();
  }
  if (size > in.size() - head) return false;
  body = Bytes(in.data() + head, size);
  in.remove_prefix(head + size);
  return true;
}

inline bool only_field(Bytes in, char tag, Bytes& body) {
  return take_field(in, tag, body) && in.empty();
}

// The entries of a payload that has features and nothing else.
inline bool entries_of(Bytes payload, Bytes& entries) {
  entries = payload;
  return payload.empty() || only_field(payload, 0x0a, entries);
}

inline bool take_long_entry(Bytes& entries, Entry& entry) {
  Bytes body, feature;
  if (!take_field(entries, 0x0a, body) || !take_field(body, 0x0a, entry.name) ||
      !only_field(body, 0x12, feature)) {
    return false;
  }
  entry.run = Bytes();
  entry.kind = static_cast<Kind>(feature.empty() ? 0 : feature[0] >> 3 & 3);
  entry.is_one_value = false;
  if (!entry.kind) return feature.empty();
  if (!only_field(feature, static_cast<char>(entry.kind << 3 | 2), entry.run)) return false;
  return entry.kind == kBytes || entry.run.empty() || only_field(entry.run, 0x0a, entry.run);
}

// In an entry of under 128 bytes with one field in its list, the two sizes at the start give all
// six bytes between the name and the values.
inline bool take_short_entry(Bytes& entries, Entry& entry) {
  const char* const at = entries.data();
  if (entries.size() < 10) return false;
  const uint32_t head = load<uint32_t>(at);
  const size_t size = head >> 8 & 0xff, name_size = head >> 24;
  if ((head & 0x00ff80ff) != 0x000a000a || name_size + 8 > size || size + 2 > entries.size())
    return false;
  const uint64_t between = load<uint64_t>(at + 2 + name_size) >> 16;
  const uint64_t kind = between >> 19 & 3, value_size = size - name_size - 8;
  if (between != 0x000a02020412 + (kind << 19) + value_size * 0x010001000100 || !kind) return false;
  const char* const values = at + 10 + name_size;
  entry.name = Bytes(at + 4, name_size);
  entry.kind = static_cast<Kind>(kind);
  entry.run = kind == kBytes ? Bytes(values - 2, value_size + 2) : Bytes(values, value_size);
  entry.is_one_value = kind == kBytes || (kind == kFloat && value_size == 4);
  entries.remove_prefix(size + 2);
  return true;
}

inline bool take_entry(Bytes& entries, Entry& entry) {
  if (take_short_entry(entries, entry)) return true;
  // Copies, so that the usual case can keep its own in registers.
  Bytes rest = entries;
  Entry found;
  if (!take_long_entry(rest, found)) return false;
  entries = rest;
  entry = found;
  return true;
}

}  // namespace usual
}  // namespace tfr
