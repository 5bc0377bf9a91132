// What the sketches are built from: a small hash table, and the words that they are saved as.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "support/wire.h"

namespace tfr::sketch {

// A hash that is never saved, so it may be weaker and quicker than `mix`.
inline uint64_t scatter(uint64_t key) {
  const Wide product = Wide{key ^ 0x2545f4914f6cdd1d} * 0x9e3779b97f4a7c15;
  const uint64_t folded = static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  return folded ^ folded >> 32;
}

// Entries with an int64 `key`, side by side, so that a pass over them is quick.
template <class Entry>
class Table {
 public:
  // A new entry is zero, but for its key.
  TFR_ALWAYS_INLINE Entry& operator[](int64_t key) {
    if (4 * entries.size() >= slots_.size()) grow();
    uint16_t& slot = slot_of(key);
    if (slot) return entries[slot - 1];
    Entry& entry = entries.emplace_back();
    entry.key = key;
    slot = static_cast<uint16_t>(entries.size());
    return entry;
  }

  // Calls `visit(i)` for each `i` below `count`, once the place of `key_at(i)` is on its way into
  // the cache, so that the waits for memory overlap.
  template <class KeyAt, class Visit>
  void each_fetched(size_t count, KeyAt key_at, Visit visit) {
    constexpr size_t kAhead = 8;
    for (size_t i = 0; i < count; ++i) {
      if (i + 2 * kAhead < count && !entries.empty()) {
        prefetch(&slots_[home(key_at(i + 2 * kAhead))]);
        const size_t slot = slots_[home(key_at(i + kAhead))];
        prefetch(entries.data() + slot - (slot != 0));
      }
      visit(i);
    }
  }

  size_t size() const { return entries.size(); }

  // Call this after changing `entries`. It leaves room for `expected` of them.
  void reindex(size_t expected) {
    size_t slots = 8;
    while (slots < 4 * std::max(expected, size())) slots *= 2;
    slots_.assign(slots, 0);
    if (slots_.capacity() > slots) slots_.shrink_to_fit();
    for (size_t i = 0; i < size(); ++i) slot_of(entries[i].key) = static_cast<uint16_t>(i + 1);
  }

  std::vector<Entry> sorted() const {
    std::vector<Entry> copy = entries;
    std::sort(copy.begin(), copy.end(),
              [](const Entry& a, const Entry& b) { return a.key < b.key; });
    return copy;
  }

  std::vector<Entry> entries;

 private:
  size_t home(int64_t key) const { return scatter(key) & (slots_.size() - 1); }

  uint16_t& slot_of(int64_t key) {
    const size_t mask = slots_.size() - 1;
    size_t at = home(key);
    while (slots_[at] && entries[slots_[at] - 1].key != key) at = (at + 1) & mask;
    return slots_[at];
  }

  TFR_NEVER_INLINE void grow() {
    if (size() >= 1 << 15) throw std::length_error("a sketch has outgrown its bound");
    reindex(size() + 1);
  }

  std::vector<uint16_t> slots_;  // An entry's index plus one.
};

template <class... Words>
void put_words(Out& out, Words... words) {
  (out.put_fixed(static_cast<uint64_t>(words)), ...);
}

inline void put_sized(Out& out, Bytes bytes) {
  put_words(out, bytes.size());
  out.put(bytes);
}

class Saved {
 public:
  explicit Saved(Bytes data) : rest_(data) {}
  uint64_t word() { return load<uint64_t>(take(8).data()); }
  Bytes sized() { return take(word()); }

 private:
  Bytes take(uint64_t size) {
    Bytes taken;
    if (!take_bytes(rest_, size, taken)) throw std::invalid_argument("a saved sketch is cut short");
    return taken;
  }

  Bytes rest_;
};

}  // namespace tfr::sketch
