// How some numbers are spread. The twin, `native/sketch_spread.py`, explains the method.
#pragma once

#include <utility>

#include "stats/table.h"

namespace tfr::sketch {

constexpr uint64_t kSign = uint64_t{1} << 63;
constexpr uint64_t kImplicit = uint64_t{1} << 52;
constexpr int64_t kInfinity = int64_t{0x7ff} << 52;

inline uint64_t magnitude(int64_t key) {
  const uint64_t sign = key >> 63;
  return (key ^ sign) - sign;
}

inline int64_t signed_as(int64_t like, uint64_t magnitude) {
  const uint64_t sign = like >> 63;
  return (magnitude ^ sign) - sign;
}

inline int64_t key_of(double value) {
  const int64_t bits = load<int64_t>(reinterpret_cast<const char*>(&value));
  return signed_as(bits, bits & ~kSign);
}

// An unsigned number of 192 bits.
struct Sum {
  uint64_t words[3];

  void add(Wide low, uint64_t high = 0) {
    const Wide total = (Wide{words[1]} << 64 | words[0]) + low;
    words[0] = static_cast<uint64_t>(total);
    words[1] = static_cast<uint64_t>(total >> 64);
    words[2] += high + (total < low);
  }
  void add(const Sum& other) { add(Wide{other.words[1]} << 64 | other.words[0], other.words[2]); }
  void add_product(Wide value, uint64_t times) {
    const Wide high = (value >> 64) * times;
    add(Wide{static_cast<uint64_t>(value)} * times);
    add(high << 64, static_cast<uint64_t>(high >> 64));
  }
};

class Spread {
 public:
  Spread(bool floats, size_t room) : floats_(floats), room_(room) {}

  void add(int64_t key, uint64_t count) {
    lowest_ = std::min(lowest_, key);
    highest_ = std::max(highest_, key);
    uint64_t digits = magnitude(key);
    const int64_t exponent = floats_ ? digits >> 52 : 0;
    if (floats_) digits = (digits & (kImplicit - 1)) | (exponent ? kImplicit : 0);
    Moments& moments = moments_[2 * exponent + (key < 0)];
    moments.sum.add(Wide{digits} * count);
    moments.squares.add_product(Wide{digits} * digits, count);
    buckets_[rounded(key)].count += count;
    coarsen_if_crowded();
  }

  // Each item has a `key` and a `count`.
  template <class Item>
  void add_each(const Item* items, size_t count) {
    const auto key_at = [&](size_t i) { return rounded(items[i].key); };
    buckets_.each_fetched(count, key_at, [&](size_t i) { add(items[i].key, items[i].count); });
  }

  // For numbers that mostly repeat the one before, as lengths do.
  void add_usual(int64_t key) {
    if (key != usual_) {
      flush();
      usual_ = key;
    }
    ++repeats_;
  }

  void merge(Spread& other) {
    other.catch_up();
    lowest_ = std::min(lowest_, other.lowest_);
    highest_ = std::max(highest_, other.highest_);
    for (const Moments& theirs : other.moments_.entries) {
      Moments& ours = moments_[theirs.key];
      ours.sum.add(theirs.sum);
      ours.squares.add(theirs.squares);
    }
    if (other.bits_ < bits_) round_to(other.bits_);
    for (const Bucket& bucket : other.buckets_.entries)
      buckets_[rounded(bucket.key)].count += bucket.count;
    coarsen_if_crowded();
  }

  void save(Out& out) {
    catch_up();
    put_words(out, bits_, lowest_, highest_, moments_.size());
    for (const Moments& moments : moments_.sorted()) {
      put_words(out, moments.key);
      out.put_fixed(moments.sum);
      out.put_fixed(moments.squares);
    }
    put_words(out, buckets_.size());
    for (const Bucket& bucket : buckets_.sorted()) put_words(out, bucket.key, bucket.count);
  }

  void restore(Saved& in) {
    bits_ = static_cast<int>(std::clamp<uint64_t>(in.word(), kFewestBits, 64));
    lowest_ = in.word();
    highest_ = in.word();
    for (uint64_t left = in.word(); left; --left) {
      Moments& moments = moments_[in.word()];
      for (uint64_t& word : moments.sum.words) word = in.word();
      for (uint64_t& word : moments.squares.words) word = in.word();
    }
    for (uint64_t left = in.word(); left; --left) {
      Bucket& bucket = buckets_[in.word()];
      bucket.count = in.word();
    }
  }

 private:
  static constexpr int kFewestBits = 4;
  struct Bucket {
    int64_t key;
    uint64_t count;
  };
  struct Moments {
    int64_t key;
    Sum sum, squares;
  };

  int width(uint64_t magnitude) const { return floats_ ? 53 : 64 - leading_zeros(magnitude | 1); }

  int64_t rounded(int64_t key, int bits) const {
    const uint64_t size = magnitude(key);
    const int dropped = std::max(width(size) - bits, 0);
    return signed_as(key, size >> dropped << dropped);
  }
  int64_t rounded(int64_t key) const { return rounded(key, bits_); }

  // Keys that hash alike count as one, so this errs only towards yes.
  bool may_fit(int bits) const {
    constexpr size_t kMarks = 1 << 15;
    bool marked[kMarks] = {};
    size_t count = 0;
    for (const Bucket& bucket : buckets_.entries)
      count += !std::exchange(marked[scatter(rounded(bucket.key, bits)) % kMarks], true);
    return count < room_;
  }

  void coarsen() {
    while (buckets_.size() >= room_ && bits_ > kFewestBits) {
      int fitting = kFewestBits, too_many = bits_;
      if (bits_ < 64 && may_fit(bits_ - 1)) fitting = bits_ - 1;
      while (too_many - fitting > 1) {
        const int middle = (fitting + too_many) / 2;
        (may_fit(middle) ? fitting : too_many) = middle;
      }
      round_to(fitting);
    }
  }

  // The outcome is the same whenever it is done, and a crowd of buckets skips many precisions.
  void coarsen_if_crowded() {
    if (buckets_.size() >= room_ + room_ / 2) coarsen();
  }

  void round_to(int bits) {
    bits_ = bits;
    const std::vector<Bucket> before = std::exchange(buckets_.entries, {});
    buckets_.entries.reserve(room_);
    buckets_.reindex(room_);
    for (const Bucket& bucket : before) buckets_[rounded(bucket.key)].count += bucket.count;
  }

  void flush() {
    if (repeats_) add(usual_, std::exchange(repeats_, 0));
  }

  // To the state of the twin, which puts nothing off.
  void catch_up() {
    flush();
    coarsen();
  }

  int64_t usual_ = 0;
  uint64_t repeats_ = 0;
  bool floats_;
  int bits_ = 64;
  size_t room_;
  int64_t lowest_ = INT64_MAX, highest_ = INT64_MIN;
  Table<Moments> moments_;
  Table<Bucket> buckets_;
};

}  // namespace tfr::sketch
