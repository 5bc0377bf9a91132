// A column of scalars as the values of features: int64, float32 or bytes.
#pragma once

#include <cmath>

#include "columns/spelling.h"
#include "columns/values.h"
#include "example/wire.h"
#include "support/json.h"

namespace tfr::columns {

class FeatureValues {
 public:
  explicit FeatureValues(const Column& column) : values_(column.values), offsets_(column.offsets) {
    const Type& type = *column.type;
    if (type.kind == Kind::kLong || type.kind == Kind::kFloat) {
      kind = type.kind == Kind::kLong ? kInt64 : kFloat;
    } else if (type.kind == Kind::kBoolean || type.kind == Kind::kInt || type.kind == Kind::kInteger) {
      convert(column, kInt64, [&](size_t i) { own_values_.put_fixed(column.is_null(i) ? 0 : whole(column, i)); });
    } else if (type.kind == Kind::kDouble || type.kind == Kind::kDecimal) {
      convert(column, kFloat, [&](size_t i) { own_values_.put_fixed(column.is_null(i) ? 0.0f : narrow(column, i)); });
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
    if (kind == kBytes) end_ = values_ + offset(column.length);
  }

  tfr::Kind kind = kBytes;
  // The values that float32 changed, and the first of them.
  size_t losses = 0, first_loss_at = 0;
  double first_loss = 0;

  // A run is packed numbers, or the fields of a BytesList.
  size_t run_size(size_t start, size_t stop) const {
    if (kind == kFloat) return 4 * (stop - start);
    size_t size = 0;
    for (size_t i = start; i < stop; ++i) {
      size += kind == kBytes ? field_size(offset(i + 1) - offset(i)) : varint_size(load<uint64_t>(values_ + 8 * i));
    }
    return size;
  }

  // May write 16 bytes past the end that it returns.
  char* put_run(char* at, size_t start, size_t stop) const {
    if (kind == kFloat) {
      for (size_t i = start; i < stop; ++i, at += 4) {
        const uint32_t bits = quieted(load<uint32_t>(values_ + 4 * i));
        std::memcpy(at, &bits, 4);
      }
    } else if (kind == kInt64) {
      for (size_t i = start; i < stop; ++i) at = put_varint(at, load<uint64_t>(values_ + 8 * i));
    } else {
      for (size_t i = start; i < stop; ++i) {
        const Bytes value(values_ + offset(i), offset(i + 1) - offset(i));
        at = copy_short(put_head(at, 1, value.size()), value, end_);
      }
    }
    return at;
  }

  static char* put_varint(char* at, uint64_t value) {
    for (; value >= 0x80; value >>= 7) *at++ = static_cast<char>(value | 0x80);
    *at = static_cast<char>(value);
    return at + 1;
  }
  static char* put_head(char* at, int number, size_t body) {
    *at = static_cast<char>(number << 3 | 2);
    return put_varint(at + 1, body);
  }

 private:
  size_t offset(size_t i) const { return load<uint32_t>(offsets_ + 4 * i); }

  template <class Put>
  void convert(const Column& column, tfr::Kind to, Put put) {
    kind = to;
    for (size_t i = 0; i < column.length; ++i) put(i);
    values_ = own_values_.room(0) - own_values_.size();
    offsets_ = own_offsets_.data();
  }

  static int64_t whole(const Column& column, size_t i) {
    if (column.type->kind != Kind::kInteger) return column.type->width ? column.integer(i) : column.boolean(i);
    const Int128 number = column.at<Int128>(i);
    give_up_unless(number.high == static_cast<int64_t>(number.low) >> 63);
    return static_cast<int64_t>(number.low);
  }

  float narrow(const Column& column, size_t i) {
    const double wide = column.type->kind == Kind::kDouble ? column.at<double>(i) : decimal_as_double(column, i);
    give_up_unless(!std::isfinite(wide) || std::fabs(wide) < 0x1.ffffffp127);
    const float result = static_cast<float>(wide);
    if (result != wide && !std::isnan(wide) && json::shortest(result) != wide && !losses++) {
      first_loss_at = i;
      first_loss = wide;
    }
    return result;
  }

  const char *values_, *offsets_, *end_ = nullptr;
  Out own_values_, own_offsets_;
};

}  // namespace tfr::columns
