// Columns for C++. `column.py` describes their layout, and what whoever makes one promises.
//
//   PyObject* negated(PyObject* args) {
//     PyObject* source;
//     parse_args(args, "O", &source);
//     const Input input(source);                  // Needs the GIL, as do `Type` and `finish`.
//     Builder out(input.type);
//     without_gil([&] {
//       const Column& column = input.column;
//       for (size_t i = 0; i < column.length; ++i) {
//         if (column.is_null(i)) out.add_null();
//         else if (column.at<int64_t>(i) == INT64_MIN) throw Unusual();
//         else out.add<int64_t>(-column.at<int64_t>(i));
//       }
//     });
//     return out.finish().release();
//   }
//   const FastPath<negated> export_negated("negated");   // `Unusual` becomes None.
#pragma once

#include <algorithm>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "support/binding.h"

namespace tfr::columns {

// Gives up a batch, so that the rows take it.
struct Unusual : std::exception {};

template <PyObject* (*function)(PyObject*)>
PyObject* none_if_unusual(PyObject* args) {
  try {
    return function(args);
  } catch (const Unusual&) {
    return Py_NewRef(Py_None);
  }
}

template <PyObject* (*function)(PyObject*)>
using FastPath = Export<none_if_unusual<function>>;

enum class Kind {
  kNull,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kFixed,
  kEnum,
  kUuid,
  kDecimal,
  kInteger,
  kDate,
  kTime,
  kTimestamp,
  kLocalTimestamp,
  kArray,
  kMap,
  kRecord,
  kUnion,
};

// Work gives up a column with a union anywhere in it, unless it says that it takes those.
enum class Unions { kGivenUp, kTaken };

// Which buffers a column has.
enum class Storage { kNothing, kBits, kNumbers, kBytes, kList, kFields };

// A decimal's unscaled value, in two's complement.
struct Int128 {
  uint64_t low;
  int64_t high;
};

struct Type {
  // From a `ColumnType`, which must outlive this.
  explicit Type(PyObject* column_type, Unions unions = Unions::kGivenUp);

  Kind kind;
  Storage storage;
  bool nullable;
  size_t width;  // The bytes of each value, where they are stored as numbers.
  int64_t size;  // A fixed's bytes, or a decimal's precision.
  int scale;     // Digits after the point, of a decimal or of a moment's seconds.
  std::vector<std::string> names;
  std::vector<Type> children;
  std::vector<bool> shown;  // For each branch of a union: JSON has it under its name.
  PyObject* source;

  bool is_text() const {
    return kind == Kind::kString || kind == Kind::kEnum || kind == Kind::kUuid;
  }
  bool is_moment() const { return kind >= Kind::kDate && kind <= Kind::kLocalTimestamp; }

  // Whether a moment's number lies in the years 1 to 9999, or a time's in one day.
  bool holds_moment(int64_t number) const {
    constexpr int64_t kFirstDay = -719162, kLastDay = 2932896;
    if (kind == Kind::kDate) return kFirstDay <= number && number <= kLastDay;
    if (scale == 9) return true;
    const int64_t in_day = int64_t{86400} * (scale == 3 ? 1000 : 1000000);
    if (kind == Kind::kTime) return 0 <= number && number < in_day;
    return kFirstDay * in_day <= number && number < (kLastDay + 1) * in_day;
  }

  // Whether a decimal has no more digits than the precision.
  bool holds_decimal(Int128 unscaled) const;
};

inline bool bit_at(const char* bits, size_t i) { return bits[i >> 3] >> (i & 7) & 1; }

// A read-only view. Indexes are not checked.
struct Column {
  const Type* type = nullptr;
  size_t length = 0;
  const char* validity = nullptr;
  const char* offsets = nullptr;
  const char* values = nullptr;
  std::vector<Column> children;

  bool is_null(size_t i) const { return validity && !bit_at(validity, i); }
  bool boolean(size_t i) const { return bit_at(values, i); }
  template <class T>
  T at(size_t i) const {
    return load<T>(values + i * sizeof(T));
  }
  // An int, a long or a moment, whichever its width.
  int64_t integer(size_t i) const { return type->width == 4 ? at<int32_t>(i) : at<int64_t>(i); }
  // A list's items are those of `children[0]` from `offset(i)` up to `offset(i + 1)`.
  size_t offset(size_t i) const { return load<uint32_t>(offsets + 4 * i); }
  Bytes bytes(size_t i) const { return Bytes(values + offset(i), offset(i + 1) - offset(i)); }
  // The child that holds the value of a union, which must not be null.
  size_t branch(size_t i) const {
    size_t found = 0;
    while (found + 1 < children.size() && children[found].is_null(i)) ++found;
    return found;
  }
};

// A Python `Column` as an argument. It checks that every offset stays inside its buffer.
class Input {
 public:
  explicit Input(PyObject* source, Unions unions = Unions::kGivenUp);
  Input(const Input&) = delete;

 private:
  Column view(PyObject* source, const Type& of);
  Bytes hold(PyObject* buffer, size_t least);

  std::deque<View> held_;
  std::deque<std::string> no_values_;

 public:
  const Type type;
  const Column column;
};

// Makes a column, a value at a time. Call only the `add` that suits the type.
class Builder {
 public:
  explicit Builder(const Type& of) : type(of) {
    for (const Type& child : type.children) children_.push_back(std::make_unique<Builder>(child));
    if (type.storage == Storage::kBytes || type.storage == Storage::kList)
      offsets_.put_fixed<int32_t>(0);
  }

  const Type& type;
  size_t length() const { return length_; }
  Builder& child(size_t i = 0) { return *children_[i]; }

  // Makes room for so many more offsets or numbers, though not for the children's.
  void reserve(size_t count);

  // Gives up if the type is not nullable.
  void add_null() {
    if (!type.nullable) throw Unusual();
    add_absent();
  }
  // A null whatever the type, as the field of a null record is.
  void add_absent();

  void add_boolean(bool value) {
    if (length_ % 8 == 0) values_.put('\0');
    values_.data()[length_ / 8] |= static_cast<char>(value << length_ % 8);
    ++length_;
  }
  template <class T>
  void add(T value) {
    values_.put_fixed(value);
    ++length_;
  }
  void add_integer(int64_t value) {
    type.width == 4 ? add(static_cast<int32_t>(value)) : add(value);
  }
  // Numbers that already have the column's layout.
  void add_numbers(const char* numbers, size_t count) {
    values_.put(Bytes(numbers, count * type.width));
    length_ += count;
  }
  void add_bytes(Bytes value) {
    values_.put(value);
    end_bytes();
  }
  // To write in place: put the bytes of one value here and call `end_bytes`, or put several
  // numbers and call `end_numbers`.
  Out& values() { return values_; }
  void end_bytes() { end_at(values_.size()); }
  void end_numbers() { length_ = values_.size() / type.width; }
  // After the items of an array, or the entries of a map, were added to `child()`.
  void end_list() { end_at(children_[0]->length_); }
  // Ends a list for each of `count` items that were added to `child()` after the last list.
  void end_lists_of_one(size_t count);
  // Ends a value or a list at this many bytes or items, where several were added at once.
  void end_at(size_t offset) {
    if (offset > INT32_MAX) throw Unusual();
    offsets_.put_fixed(static_cast<int32_t>(offset));
    ++length_;
  }
  // After `count` values were added to each child.
  void end_record(size_t count = 1) { length_ += count; }
  // After a value was added to this one child of a union.
  void end_union(const Builder& branch) {
    for (const auto& other : children_) {
      if (other.get() != &branch) other->add_absent();
    }
    ++length_;
  }

  // Values of a column that is stored alike.
  void add_range(const Column& from, size_t start, size_t stop);
  void add_rows(const Column& from, const size_t* rows, size_t count);
  // Marks a value that was added as null. It must be empty, or have null fields.
  void set_null(size_t i) {
    if (validity_.size() <= i / 8) validity_.resize(i / 8 + 64, '\xff');
    validity_[i / 8] &= static_cast<char>(~(1 << i % 8));
  }

  // What was added so far. Adding more spoils the view.
  Column view();
  // The Python `Column`. This is the builder's last use.
  Ref finish();

 private:
  void add_offsets(const Column& from, size_t start, size_t stop, size_t base);

  size_t length_ = 0;
  std::string validity_;  // Reaches only as far as the last null.
  Out offsets_, values_;
  std::vector<std::unique_ptr<Builder>> children_;
};

}  // namespace tfr::columns
