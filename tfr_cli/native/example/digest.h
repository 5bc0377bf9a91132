// A record's 128-bit hash, as diff.py lays it out.
#pragma once

#include <cstdint>

namespace tfr {

struct Digest {
  uint64_t a, b, first, count;

  bool same_hash(const Digest& other) const { return a == other.a && b == other.b; }
  uint64_t side() const { return first >> 63; }
};

}  // namespace tfr
