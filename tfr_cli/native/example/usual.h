// Reads Examples that are laid out as TensorFlow writes them, in one step for each feature.
// These functions give false for any other layout, sound or not, which is for `ExampleParser`.
#pragma once

#include <cstddef>
#include <vector>

#include "example/wire.h"
#include "support/name_index.h"

namespace tfr {

// False if the last is cut short, or one is longer than ten bytes.
bool count_varints(Bytes run, size_t& count);

namespace usual {

constexpr size_t kShortEntry = 128;  // Below so many bytes, each size in an entry takes one.

// A name, and then a value with at most one run.
struct Entry {
  Bytes name;
  Bytes run;  // As `Feature::values`, but not yet checked.
  Kind kind;
  uint32_t id;        // Of its name, or `NameIndex::kNone`.
  bool is_one_value;  // The run is short, and known to hold one value.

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

// In a short entry with one field in its list, the two sizes at the start give all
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

// Takes the entries of one record after another, and finds their names.
//
// An entry often has the name, kind and size of the one at its position in an earlier record. Then
// all its bytes before the values are the same too, and one comparison does for parsing them.
class EntryReader {
 public:
  // Before each record, whose bytes may be read as far as `readable_end`.
  void begin(const char* readable_end) {
    readable_end_ = readable_end;
    if (++records_ % kRecordsRemembered == 0) heads_.clear();
  }

  bool take(Bytes& entries, size_t position, NameIndex& names, Entry& entry) {
    const char* const at = entries.data();
    if (position < heads_.size() && readable_end_ - at >= kHeadBytes) {
      const Head& head = heads_[position];
      if (head.size <= entries.size() && head.is_at(at)) {
        entry = {Bytes(at + 4, head.name_size), Bytes(at + head.run_start, head.run_size),
                 head.kind, head.id, head.is_one_value};
        entries.remove_prefix(head.size);
        return true;
      }
    }
    // Copies, so that the usual case can keep its own in registers.
    Bytes rest = entries;
    Entry found;
    if (!parse(rest, position, names, found)) return false;
    entries = rest;
    entry = found;
    return true;
  }

 private:
  static constexpr size_t kRecordsRemembered = 128;
  static constexpr std::ptrdiff_t kHeadBytes = 32;

  struct Head {
    uint64_t words[kHeadBytes / 8] = {}, masks[kHeadBytes / 8] = {};
    size_t size = SIZE_MAX;  // Of the whole entry. As it stands, no entry is like this.
    uint32_t id = 0;
    uint8_t name_size = 0, run_start = 0, run_size = 0;
    Kind kind = kNoKind;
    bool is_one_value = false;

    bool is_at(const char* at) const {
      uint64_t differences = 0;
      for (size_t i = 0; i < kHeadBytes / 8; ++i)
        differences |= (load<uint64_t>(at + 8 * i) & masks[i]) ^ words[i];
      return !differences;
    }
  };

  bool parse(Bytes& entries, size_t position, NameIndex& names, Entry& entry) {
    const char* const at = entries.data();
    const bool is_short = take_short_entry(entries, entry);
    if (!is_short && !take_long_entry(entries, entry)) return false;
    entry.id = names.find(entry.name, position);
    if (position == heads_.size()) remember(at, entry, is_short);
    return true;
  }

  void remember(const char* at, const Entry& entry, bool is_short) {
    Head& head = heads_.emplace_back();
    const size_t head_size = entry.name.size() + 10;
    if (!is_short || head_size > size_t{kHeadBytes} || entry.id == NameIndex::kNone) return;
    std::memcpy(head.words, at, head_size);
    std::memset(head.masks, 0xff, head_size);
    head.id = entry.id;
    head.name_size = static_cast<uint8_t>(entry.name.size());
    head.run_start = static_cast<uint8_t>(entry.run.data() - at);
    head.run_size = static_cast<uint8_t>(entry.run.size());
    head.size = head.run_start + head.run_size;
    head.kind = entry.kind;
    head.is_one_value = entry.is_one_value;
  }

  std::vector<Head> heads_;
  size_t records_ = 0;
  const char* readable_end_ = nullptr;
};

}  // namespace usual
}  // namespace tfr
