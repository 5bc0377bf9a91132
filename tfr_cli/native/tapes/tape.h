// The layout of a tape, and a cursor that reads one. See tapes.py.
#pragma once

#include "columns/column.h"

namespace tfr::tapes {

using columns::Unusual;

// A value is its tag, and then what the comment says. No tag is the first byte of a pickle.
enum class Tag : uint8_t {
  kNull,
  kFalse,
  kTrue,
  kLong,            // A zigzag varint, as for the three moments.
  kDate,            // Days.
  kLocalTimestamp,  // Microseconds.
  kTimestamp,       // Microseconds.
  kDouble,          // Eight bytes.
  kString,          // A varint length, and UTF-8.
  kBytes,           // A varint length, and the bytes.
  kList,            // Values, up to kEnd.
  kObject,          // A kString and a value for each member, up to kEnd.
  kNumbers,         // A list in numpy's memory: a byte for its Dtype, a varint length, the bytes.
  kEnd,
};

// A float32 stands for the double that has its shortest spelling.
enum class Dtype : uint8_t { kI8, kI16, kI32, kI64, kU8, kU16, kU32, kF32, kF64 };

// Calls `work` with a zero of the dtype.
template <class Work>
void with_dtype(Dtype dtype, Work work) {
  switch (dtype) {
    case Dtype::kI8:
      return work(int8_t{});
    case Dtype::kI16:
      return work(int16_t{});
    case Dtype::kI32:
      return work(int32_t{});
    case Dtype::kI64:
      return work(int64_t{});
    case Dtype::kU8:
      return work(uint8_t{});
    case Dtype::kU16:
      return work(uint16_t{});
    case Dtype::kU32:
      return work(uint32_t{});
    case Dtype::kF32:
      return work(float{});
    case Dtype::kF64:
      return work(double{});
  }
  throw Unusual();
}

struct Numbers {
  Dtype dtype;
  Bytes memory;

  bool are_real() const { return dtype >= Dtype::kF32; }

  // Calls `take` with each, in its own type.
  template <class Take>
  void each(Take take) const {
    with_dtype(dtype, [&](auto zero) {
      for (size_t at = 0; at + sizeof zero <= memory.size(); at += sizeof zero)
        take(load<decltype(zero)>(memory.data() + at));
    });
  }
  size_t count() const {
    size_t width = 1;
    with_dtype(dtype, [&](auto zero) { width = sizeof zero; });
    return memory.size() / width;
  }
};

// Gives up at bytes that are no tape.
class Cursor {
 public:
  explicit Cursor(Bytes tapes) : rest_(tapes) {}

  bool is_done() const { return rest_.empty(); }
  Tag peek() const {
    if (rest_.empty()) throw Unusual();
    return static_cast<Tag>(rest_[0]);
  }
  Tag tag() { return static_cast<Tag>(take(1)[0]); }
  // Whether a list or an object has more. If not, this passes its end.
  bool has_more() {
    if (peek() != Tag::kEnd) return true;
    rest_.remove_prefix(1);
    return false;
  }
  Bytes key() {
    if (tag() != Tag::kString) throw Unusual();
    return bytes();
  }

  // What follows a tag.
  int64_t integer() {
    const uint64_t zigzag = varint();
    return static_cast<int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
  }
  double real() { return load<double>(take(8).data()); }
  Bytes bytes() { return take(varint()); }
  Numbers numbers() {
    const Dtype dtype = static_cast<Dtype>(take(1)[0]);
    return {dtype, bytes()};
  }

 private:
  uint64_t varint() {
    uint64_t value;
    if (!take_varint(rest_, value)) throw Unusual();
    return value;
  }
  Bytes take(uint64_t size) {
    Bytes taken;
    if (!take_bytes(rest_, size, taken)) throw Unusual();
    return taken;
  }

  Bytes rest_;
};

}  // namespace tfr::tapes
