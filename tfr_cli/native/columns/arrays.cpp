// Arrays of numbers that are stored as their little-endian memory. See arrays.py.
#include <cmath>

#include "columns/values.h"

namespace tfr::columns {
namespace {

constexpr uint64_t kValuesInByte = 4;

class ArrayOffsets {
 public:
  ArrayOffsets(std::vector<int64_t> shape, uint64_t width, uint64_t most_unstored)
      : shape_(std::move(shape)), step_(width), room_(most_unstored), ends_(shape_.size()) {
    for (const int64_t size : shape_) {
      give_up_unless(size == -1 || (0 < size && size <= INT32_MAX));
      has_unknown_ |= size < 0;
      step_ *= std::abs(size);
      give_up_unless(0 < step_ && step_ <= INT32_MAX);
      levels.emplace_back().put_fixed<int32_t>(0);
    }
  }

  void add(uint64_t bytes) {
    give_up_unless(has_unknown_ ? bytes % step_ == 0 : bytes == step_);
    const uint64_t unknown = has_unknown_ ? bytes / step_ : 0;
    const auto length_at = [&](size_t depth) {
      return shape_[depth] < 0 ? unknown : static_cast<uint64_t>(shape_[depth]);
    };
    uint64_t values = 1;
    for (uint64_t depth = 0, count = 1; depth < shape_.size(); ++depth)
      values += count *= length_at(depth);
    const uint64_t unstored = values - std::min(values, kValuesInByte * bytes);
    give_up_unless(unstored <= room_);
    room_ -= unstored;
    for (uint64_t depth = 0, lists = 1; depth < shape_.size(); lists *= length_at(depth++)) {
      give_up_unless(ends_[depth] + lists * length_at(depth) <= INT32_MAX);
      for (uint64_t i = 0; i < lists; ++i)
        levels[depth].put_fixed(static_cast<int32_t>(ends_[depth] += length_at(depth)));
    }
  }

  std::deque<Out> levels;

 private:
  const std::vector<int64_t> shape_;
  uint64_t step_;  // The bytes of an array whose unknown size, if it has one, is 1.
  uint64_t room_;
  bool has_unknown_ = false;
  std::vector<uint64_t> ends_;
};

PyObject* array_offsets(PyObject* args) {
  PyObject *source, *sizes;
  unsigned long long width, most_unstored;
  parse_args(args, "OKO!K", &source, &width, &PyTuple_Type, &sizes, &most_unstored);
  const Input input(source);
  give_up_unless(input.type.storage == Storage::kBytes && 0 < width && width <= 8);
  std::vector<int64_t> shape;
  for (Py_ssize_t i = 0; i < PyTuple_Size(sizes); ++i)
    shape.push_back(PyLong_AsLongLong(PyTuple_GetItem(sizes, i)));
  if (PyErr_Occurred()) throw PythonError();
  ArrayOffsets offsets(std::move(shape), width, most_unstored);
  without_gil([&] {
    for (size_t i = 0; i < input.column.length; ++i) offsets.add(input.column.bytes(i).size());
  });
  Ref levels(PyList_New(0));
  for (const Out& level : offsets.levels)
    check(PyList_Append(levels.get(), to_bytes(level.bytes()).get()));
  return levels.release();
}

// What `change` makes of each `Stored` in `data`.
template <class Stored, class Change>
Ref changed(Bytes data, Change change) {
  using Made = decltype(change(Stored{}));
  const size_t count = data.size() / sizeof(Stored);
  Ref made(PyBytes_FromStringAndSize(nullptr, count * sizeof(Made)));
  char* const to = PyBytes_AsString(made.get());
  without_gil([=] {
    for (size_t i = 0; i < count; ++i) {
      const Made value = change(load<Stored>(data.data() + i * sizeof(Stored)));
      std::memcpy(to + i * sizeof(Made), &value, sizeof(Made));
    }
  });
  return made;
}

template <class Stored>
Ref as_longs(Bytes data) {
  return changed<Stored>(data, [](Stored value) { return static_cast<int64_t>(value); });
}

Ref as_bits(Bytes data) {
  std::string bits((data.size() + 7) / 8, '\0');
  without_gil([&] {
    for (size_t i = 0; i < data.size(); ++i)
      bits[i / 8] |= static_cast<char>((data[i] != 0) << i % 8);
  });
  return to_bytes(bits);
}

// The bits of a float32. As Python's `struct` does, it keeps only the sign of a NaN.
uint32_t from_float16(uint16_t half) {
  const uint32_t sign = static_cast<uint32_t>(half & 0x8000) << 16, size = half & 0x7fff;
  if (size >= 0x7c00) return sign | (size == 0x7c00 ? 0x7f800000 : 0x7fc00000);
  if (size >= 0x0400) return sign | ((size << 13) + ((127 - 15) << 23));
  return sign | bit_cast<uint32_t>(static_cast<float>(size) * 0x1p-24f);
}

bool has_nan(Bytes floats) {
  uint32_t found = 0;
  without_gil([&] {
    uint32_t carries = 0;  // The sum of a NaN's magnitude and this reaches the top bit.
    for (size_t at = 0; at + 4 <= floats.size(); at += 4)
      carries |= (load<uint32_t>(floats.data() + at) & 0x7fffffff) + 0x007fffff;
    found = carries >> 31;
  });
  return found;
}

Ref numbers_of(Bytes data, Bytes dtype, PyObject* stored) {
  if (dtype == "float64" || dtype == "int64" || (dtype == "float32" && !has_nan(data)))
    return Ref(Py_NewRef(stored));
  if (dtype == "float32") return changed<uint32_t>(data, quieted);
  if (dtype == "float16") return changed<uint16_t>(data, from_float16);
  if (dtype == "bfloat16")
    return changed<uint16_t>(data, [](uint32_t high) { return quieted(high << 16); });
  if (dtype == "bool") return as_bits(data);
  if (dtype == "int8") return as_longs<int8_t>(data);
  if (dtype == "uint8") return as_longs<uint8_t>(data);
  if (dtype == "int16") return as_longs<int16_t>(data);
  if (dtype == "uint16") return as_longs<uint16_t>(data);
  if (dtype == "int32") return as_longs<int32_t>(data);
  if (dtype == "uint32") return as_longs<uint32_t>(data);
  give_up_unless(dtype == "uint64");
  return changed<uint64_t>(data, [](uint64_t value) { return Int128{value, 0}; });
}

PyObject* array_numbers(PyObject* args) {
  View data;
  const char* dtype;
  parse_args(args, "y*s", &data.buffer, &dtype);
  return numbers_of(data.bytes(), dtype, PyTuple_GetItem(args, 0)).release();
}

const FastPath<array_offsets> export_array_offsets("array_offsets");
const FastPath<array_numbers> export_array_numbers("array_numbers");

}  // namespace
}  // namespace tfr::columns
