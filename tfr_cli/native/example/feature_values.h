// A column of scalars as the values of features: int64, float32 or bytes.
#pragma once

#include <cmath>

#include "columns/spelling.h"
#include "columns/values.h"
#include "example/wire.h"
#include "support/float32.h"

namespace tfr::columns {

inline char* write_varint(char* at, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *at++ = static_cast<char>(value | 0x80);
  *at = static_cast<char>(value);
  return at + 1;
}

inline char* write_head(char* at, int number, size_t body) {
  *at = static_cast<char>(number << 3 | 2);
  return write_varint(at + 1, body);
}

// A run is packed numbers, or the fields of a BytesList. This is passed by value: the compiler
// must assume that each byte written may change whatever lies behind a pointer.
template <tfr::Kind of>
struct Runs {
  static constexpr tfr::Kind kind = of;
  const char *values, *offsets = nullptr, *end = nullptr;

  Bytes bytes(size_t i) const {
    const size_t start = load<uint32_t>(offsets + 4 * i);
    return Bytes(values + start, load<uint32_t>(offsets + 4 * i + 4) - start);
  }

  auto at(size_t i) const {
    if constexpr (kind == kFloat)
      return load<float>(values + 4 * i);
    else if constexpr (kind == kInt64)
      return load<int64_t>(values + 8 * i);
    else
      return bytes(i);
  }

  size_t size(size_t start, size_t stop) const {
    if (kind == kFloat) return 4 * (stop - start);
    size_t total = 0;
    for (size_t i = start; i < stop; ++i) {
      total += kind == kBytes ? field_size(bytes(i).size())
                              : varint_size(load<uint64_t>(values + 8 * i));
    }
    return total;
  }

  // May write 16 bytes past the end that it returns.
  char* write(char* at, size_t start, size_t stop) const {
    for (size_t i = start; i < stop; ++i) {
      if constexpr (kind == kFloat) {
        const uint32_t bits = quieted(load<uint32_t>(values + 4 * i));
        std::memcpy(std::exchange(at, at + 4), &bits, 4);
      } else if constexpr (kind == kInt64) {
        at = write_varint(at, load<uint64_t>(values + 8 * i));
      } else {
        const Bytes value = bytes(i);
        at = copy_short(write_head(at, 1, value.size()), value, end);
      }
    }
    return at;
  }
};

class FeatureValues {
 public:
  explicit FeatureValues(const Column& column) : values_(column.values), offsets_(column.offsets) {
    const Type& type = *column.type;
    if (type.kind == Kind::kLong || type.kind == Kind::kFloat) {
      kind = type.kind == Kind::kLong ? kInt64 : kFloat;
    } else if (type.kind == Kind::kBoolean || type.kind == Kind::kInt ||
               type.kind == Kind::kInteger || (type.kind == Kind::kDecimal && !type.scale)) {
      convert(column, kInt64,
              [&](size_t i) { own_values_.put_fixed(column.is_null(i) ? 0 : whole(column, i)); });
    } else if (type.kind == Kind::kDouble || type.kind == Kind::kDecimal) {
      convert(column, kFloat, [&](size_t i) {
        own_values_.put_fixed(column.is_null(i) ? 0.0f : narrow(column, i));
      });
    } else if (type.is_moment()) {
      own_offsets_.put_fixed<uint32_t>(0);
      convert(column, kBytes, [&](size_t i) {
        if (!column.is_null(i)) put_spelled(own_values_, column, i);
        give_up_unless(own_values_.size() <= INT32_MAX);
        own_offsets_.put_fixed(static_cast<uint32_t>(own_values_.size()));
      });
    } else {
      give_up_unless(type.storage == Storage::kBytes);
    }
    if (kind == kBytes) end_ = values_ + load<uint32_t>(offsets_ + 4 * column.length);
  }

  tfr::Kind kind = kBytes;
  // The values that float32 changed, and the first of them.
  size_t losses = 0, first_loss_at = 0;
  double first_loss = 0;

  // Calls `work` with the `Runs` of the right kind.
  template <class Work>
  void visit(Work work) const {
    if (kind == kFloat)
      work(Runs<kFloat>{values_});
    else if (kind == kInt64)
      work(Runs<kInt64>{values_});
    else
      work(Runs<kBytes>{values_, offsets_, end_});
  }

 private:
  template <class Put>
  void convert(const Column& column, tfr::Kind to, Put put) {
    kind = to;
    for (size_t i = 0; i < column.length; ++i) put(i);
    values_ = own_values_.room(0) - own_values_.size();
    offsets_ = own_offsets_.data();
  }

  static int64_t whole(const Column& column, size_t i) {
    if (column.type->kind != Kind::kInteger && column.type->kind != Kind::kDecimal)
      return column.type->width ? column.integer(i) : column.boolean(i);
    const Int128 number = column.at<Int128>(i);
    give_up_unless(number.high == static_cast<int64_t>(number.low) >> 63);
    return static_cast<int64_t>(number.low);
  }

  static bool changes_decimal(const Column& column, size_t i, double wide, float narrow) {
    if (narrow != wide && json::shortest(narrow) != wide) return true;
    if (column.type->size <= 15 || !wide) return false;
    // The double speaks for the decimal only if that has no more than 15 significant digits.
    Out text;
    put_spelled(text, column, i);
    const Bytes digits = text.bytes();
    give_up_unless(digits.find_last_of("123456789") - digits.find_first_of("123456789") < 15);
    return false;
  }

  float narrow(const Column& column, size_t i) {
    const double wide =
        column.type->kind == Kind::kDouble ? column.at<double>(i) : decimal_as_double(column, i);
    give_up_unless(!std::isfinite(wide) || std::fabs(wide) < 0x1.ffffffp127);
    const float result = static_cast<float>(wide);
    const bool changes = column.type->kind == Kind::kDouble
                             ? changes_in_float32(wide, result)
                             : changes_decimal(column, i, wide, result);
    if (changes && !losses++) {
      first_loss_at = i;
      first_loss = wide;
    }
    return result;
  }

  const char *values_, *offsets_, *end_ = nullptr;
  Out own_values_, own_offsets_;
};

// A `FeatureColumn`, to be looked at as the feature that it would become in each row.
class FeatureCells {
 public:
  explicit FeatureCells(PyObject* feature) : input_(column_of(feature)), rows_(input_.column) {
    give_up_unless(scalars().children.empty() && (&scalars() == &rows_ || !scalars().validity));
  }

  // All the features of a tuple.
  static std::deque<FeatureCells> each_of(PyObject* features) {
    std::deque<FeatureCells> all;
    for (Py_ssize_t i = 0; i < PyTuple_Size(features); ++i)
      all.emplace_back(PyTuple_GetItem(features, i));
    return all;
  }

  Bytes name() const { return name_; }
  const Column& scalars() const {
    return rows_.type->kind == Kind::kArray ? rows_.children[0] : rows_;
  }
  bool is_anywhere() const {
    for (size_t row = 0; row < rows_.length; ++row) {
      if (!rows_.is_null(row)) return true;
    }
    return false;
  }

  // Whether every row has a list of from `least` to `most` values.
  bool are_all_lists_within(size_t least, size_t most) const {
    if (&scalars() == &rows_ || rows_.validity || least > std::min<size_t>(most, INT32_MAX))
      return false;
    const uint32_t range = static_cast<uint32_t>(std::min<size_t>(most, INT32_MAX) - least);
    uint32_t outside = 0;
    for (size_t row = 0; row < rows_.length; ++row)
      outside |= static_cast<uint32_t>(rows_.offset(row + 1) - rows_.offset(row) - least) > range;
    return !outside;
  }
  size_t rows() const { return rows_.length; }

  // Calls `visit` with each row that has the feature, and the range of its scalars.
  template <class Visit>
  void each_row(Visit visit) const {
    const bool is_list = &scalars() != &rows_;
    for (size_t row = 0; row < rows_.length; ++row) {
      if (!rows_.is_null(row))
        visit(row, is_list ? rows_.offset(row) : row, is_list ? rows_.offset(row + 1) : row + 1);
    }
  }

 private:
  PyObject* column_of(PyObject* feature) {
    PyObject *column, *unused;
    const char* name;
    Py_ssize_t size;
    parse_args(feature, "s#OOO", &name, &size, &column, &unused, &unused);
    name_ = Bytes(name, size);
    return column;
  }

  Bytes name_;
  const Input input_;
  const Column& rows_;
};

}  // namespace tfr::columns
