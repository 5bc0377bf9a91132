// One feature's values of one kind. The twin, `native/sketch_values.py`, explains the method.
#pragma once

#include <functional>
#include <string>

#include "example.h"
#include "sketch_spread.h"

namespace tfr::sketch {

enum Sort { kAll, kNan, kBelow, kAbove, kText, kBinary, kSorts };

// The remainder by a prime, in Montgomery's form, which needs no division.
inline int64_t key_of(Bytes value) {
  constexpr uint64_t kPrime = 0x9e3779b97f4a7c55, kInverse = 0x568c770a7cf6a0fd;
  uint64_t rest = 0;
  const auto take = [&](uint64_t word) {
    rest = static_cast<uint64_t>(Wide{(word - rest) * kInverse} * kPrime >> 64) + (word < rest);
  };
  const size_t size = value.size(), tail = size % 8;
  for (size_t at = 0; at + 8 <= size; at += 8) take(load<uint64_t>(value.data() + at));
  if (tail && size > 8) {
    take(load<uint64_t>(value.data() + size - 8) >> (64 - 8 * tail));
  } else if (tail) {
    uint64_t word = 0;
    for (size_t at = 0; at < size; ++at)
      word |= uint64_t{static_cast<uint8_t>(value[at])} << 8 * at;
    take(word);
  }
  return rest ^ mix(size);
}

inline size_t bucket_room(size_t room) { return std::clamp<size_t>(room, 512, 4096); }

class Values {
 public:
  Values(int kind, size_t room, uint64_t record)
      : kind(kind), room_(room), spread_(kind % 4 == kFloat, bucket_room(room)) {
    tallies_[kAll].first = record;
  }

  void tally(Sort sort, uint64_t record) {
    if (!tallies_[sort].count++) tallies_[sort].first = record;
  }

  void fetch_slot(int64_t key) const { counters_.fetch_slot(key); }
  void fetch_entry(int64_t key) const { counters_.fetch_entry(key); }

  // `value` is empty for a number.
  void add(int64_t key, Bytes value) {
    ++tallies_[kAll].count;
    if (has_bytes()) spread_.add_usual(value.size());
    Counter& counter = counters_[key];
    if (counter.count++) return;
    if (has_bytes())
      counter.preview = put_preview(previews_, value.size(), value.substr(0, kPreview));
    if (counters_.size() >= room_now()) prune();
  }

  void add_not_finite(int64_t key, uint64_t record) {
    ++tallies_[kAll].count;
    tally(magnitude(key) > kInfinity ? kNan : key < 0 ? kBelow : kAbove, record);
  }

  void merge(const Values& other, uint64_t shift) {
    for (int sort = 0; sort < kSorts; ++sort) {
      const Tally& theirs = other.tallies_[sort];
      if (sort != kAll && theirs.count && !tallies_[sort].count)
        tallies_[sort].first = theirs.first + shift;
      tallies_[sort].count += theirs.count;
    }
    spread_.merge(other.spread_);
    merge_registers(other.registers_);
    floor_ += other.floor_;
    for (const Counter& theirs : other.counters_.entries) {
      Counter& ours = counters_[theirs.key];
      if (!ours.count && has_bytes()) ours.preview = other.copy_preview(theirs, previews_);
      ours.count += theirs.count;
      ours.lost += theirs.lost;
    }
    if (counters_.size() >= room_now()) prune();
  }

  void settle() {
    for (const Counter& counter : counters_.entries) spill(counter);
  }

  void save(Out& out) {
    for (const Tally& tally : tallies_) put_words(out, tally.count, tally.first);
    spread_.save(out);
    put_sized(out, registers_);
    put_words(out, floor_, counters_.size());
    const std::vector<Counter> sorted = counters_.sorted();
    for (const Counter& counter : sorted) put_words(out, counter.key, counter.count, counter.lost);
    for (size_t i = 0; has_bytes() && i < sorted.size(); ++i) {
      put_words(out, size_of(sorted[i]));
      put_sized(out, preview_of(sorted[i]));
    }
  }

  void restore(Saved& in) {
    for (Tally& tally : tallies_) tally = {in.word(), in.word()};
    spread_.restore(in);
    registers_ = in.sized();
    floor_ = in.word();
    if (registers_.size() & (registers_.size() - 1))
      throw std::invalid_argument("unsound registers");
    for (uint64_t left = in.word(); left; --left) {
      Counter& counter = counters_[in.word()];
      counter.count = in.word();
      counter.lost = in.word();
    }
    for (size_t i = 0; has_bytes() && i < counters_.size(); ++i) {
      const uint64_t size = in.word();
      const Bytes start = in.sized();
      if (start.size() != std::min<uint64_t>(size, kPreview))
        throw std::invalid_argument("unsound text");
      counters_.entries[i].preview = put_preview(previews_, size, start);
    }
  }

  uint64_t first() const { return tallies_[kAll].first; }

  int kind;

 private:
  static constexpr size_t kPreview = 100, kWorkingRoom = 1024, kMostRegisters = 16384;
  struct Tally {
    uint64_t count = 0, first = 0;
  };
  struct Counter {
    int64_t key;
    uint64_t count, lost;
    size_t preview;  // Where `previews_` has the value's size, and then its start.
  };

  bool has_bytes() const { return kind % 4 == kBytes; }
  size_t room_now() const { return floor_ ? std::min(room_, kWorkingRoom) : room_; }

  static size_t put_preview(std::vector<char>& previews, uint64_t size, Bytes start) {
    const size_t at = previews.size();
    previews.resize(at + 8 + start.size());
    std::memcpy(&previews[at], &size, 8);
    std::copy(start.begin(), start.end(), previews.begin() + at + 8);
    return at;
  }
  uint64_t size_of(const Counter& counter) const {
    return load<uint64_t>(&previews_[counter.preview]);
  }
  Bytes preview_of(const Counter& counter) const {
    return Bytes(previews_.data() + counter.preview + 8,
                 std::min<uint64_t>(size_of(counter), kPreview));
  }
  size_t copy_preview(const Counter& counter, std::vector<char>& target) const {
    return put_preview(target, size_of(counter), preview_of(counter));
  }

  void prune() {
    const size_t room = std::min(room_, kWorkingRoom), cut = weight_at(room / 2);
    if (registers_.empty()) registers_.resize(std::min(8 * room_, kMostRegisters));
    std::vector<char> previews;
    std::vector<Counter>& counters = counters_.entries;
    size_t kept = 0;
    for (Counter& counter : counters) {
      if (counter.count - counter.lost <= cut) {
        spill(counter);
        continue;
      }
      counter.lost += cut;
      if (has_bytes()) counter.preview = copy_preview(counter, previews);
      counters[kept++] = counter;
    }
    counters.resize(kept);
    if (counters.capacity() > room) counters.shrink_to_fit();
    counters_.reindex(room);
    previews_ = std::move(previews);
    floor_ += cut;
  }

  // The weight that stands at `rank` from the heaviest. Most are one, and need no ordering.
  uint64_t weight_at(size_t rank) const {
    std::vector<uint64_t> weights;
    for (const Counter& counter : counters_.entries) {
      if (counter.count - counter.lost > 1) weights.push_back(counter.count - counter.lost);
    }
    if (weights.size() <= rank) return 1;
    std::nth_element(weights.begin(), weights.begin() + rank, weights.end(), std::greater<>());
    return weights[rank];
  }

  void spill(const Counter& counter) {
    if (!has_bytes()) spread_.add(counter.key, counter.count);
    if (registers_.empty()) return;
    const uint64_t hash = mix(counter.key ^ kSign);
    char& rank = registers_[hash & (registers_.size() - 1)];
    rank = std::max(rank, static_cast<char>(__builtin_clzll(hash | 0x8000) + 1));
  }

  void merge_registers(Bytes theirs) {
    if (theirs.empty()) return;
    if (registers_.empty()) registers_.resize(std::min(8 * room_, kMostRegisters));
    const std::string ours = registers_;
    registers_.assign(std::min(ours.size(), theirs.size()), 0);
    char* const ranks = registers_.data();
    const size_t size = registers_.size();
    for (const Bytes source : {Bytes(ours), theirs}) {
      for (size_t at = 0; at < source.size(); at += size) {
        for (size_t i = 0; i < size; ++i) ranks[i] = std::max(ranks[i], source[at + i]);
      }
    }
  }

  size_t room_;
  uint64_t floor_ = 0;
  Table<Counter> counters_;
  Tally tallies_[kSorts];
  Spread spread_;
  std::vector<char> previews_;
  std::string registers_;
};

// Holds values back and then adds them together, so that their waits for memory overlap.
class Queue {
 public:
  void add(Values& values, int64_t key, Bytes value = {}) {
    values.fetch_slot(key);
    waiting_[size_++] = {&values, key, value};
    if (size_ == kSize) flush();
  }

  void add(Values& values, double value, uint64_t record) {
    const int64_t key = key_of(value);
    magnitude(key) < kInfinity ? add(values, key) : values.add_not_finite(key, record);
  }

  void flush() {
    for (size_t i = 0; i < size_; ++i) waiting_[i].values->fetch_entry(waiting_[i].key);
    for (size_t i = 0; i < size_; ++i) waiting_[i].values->add(waiting_[i].key, waiting_[i].value);
    size_ = 0;
  }

 private:
  static constexpr size_t kSize = 64;
  struct Waiting {
    Values* values;
    int64_t key;
    Bytes value;
  };

  Waiting waiting_[kSize];
  size_t size_ = 0;
};

}  // namespace tfr::sketch
