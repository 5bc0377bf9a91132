// Numbers in text, and whether a double keeps them. See `formats/doubles.py`.
#pragma once

#include "columns/column.h"
#include "support/json.h"

namespace tfr::text {

using columns::Unusual;

inline bool is_digit(char sign) { return static_cast<uint8_t>(sign - '0') < 10; }

// Such as "-12.5e3", "007" or ".5".
class Number {
 public:
  // Moves `at` past it. Some byte that no number has must follow. It is quicker if told where that
  // byte is, for then no branch depends on how many digits the fraction has.
  TFR_ALWAYS_INLINE explicit Number(const char*& at, char point = '.', const char* end = nullptr) {
    const char* next = at;
    negative = *next == '-';
    first_ = next += negative;
    uint64_t value = 0;
    for (; is_digit(*next); ++next) value = value * 10 + (*next - '0');
    whole = next - first_;
    if ((has_point = *next == point)) {
      const char* start = ++next;
      if (end && end - first_ >= 8) {
        while (end - next > 8 && add_digits(next + 8, 8, value)) next += 8;
        if (next < end && end - next <= 8 && add_digits(end, end - next, value)) next = end;
      }
      for (; is_digit(*next); ++next) value = value * 10 + (*next - '0');
      fraction = next - start;
    }
    digits_ = value;
    at = (*next | 0x20) == 'e' ? take_exponent(next) : next;
  }

  bool negative, has_point, has_exponent = false;
  size_t whole, fraction = 0;  // How many digits stand before the point, and after it.

  bool has_digits() const { return whole + fraction; }
  bool is_integer() const { return !has_point && !has_exponent; }
  bool is_zero() const { return !digits_; }
  bool starts_with_zero() const { return *first_ == '0'; }
  // Whether JSON allows this spelling.
  bool is_strict() const {
    return whole && (whole == 1 || !starts_with_zero()) && (fraction || !has_point);
  }
  bool fits_int64() const {
    return whole < 19 || (whole == 19 && digits_ <= uint64_t{INT64_MAX} + negative);
  }
  bool is_surely_finite() const { return whole < 100 && exponent_ < 200; }

  int64_t integer() const {
    if (!fits_int64()) throw Unusual();
    return static_cast<int64_t>(negative ? 0 - digits_ : digits_);
  }

  // Gives up unless a double keeps the value.
  TFR_ALWAYS_INLINE double real() const {
    double value;
    if (!has_exponent && is_short()) {  // Both are exact, so their quotient is the nearest.
      value = static_cast<double>(static_cast<int64_t>(digits_)) /
              static_cast<int64_t>(digits::kTens[fraction]);
    } else if (!is_short() || !floats::try_nearest(scientific(), value)) {
      value = checked_magnitude();
    }
    return negative ? -value : value;
  }
  void check_real() const {
    if (!is_short()) checked_magnitude();
  }

 private:
  // Appends the last `count` of the eight bytes before `end`, if those are all digits.
  TFR_ALWAYS_INLINE static bool add_digits(const char* end, size_t count, uint64_t& value) {
    const uint64_t own_bytes = ~uint64_t{0} << 8 * (8 - count);
    uint64_t word = (load<uint64_t>(end - 8) ^ digits::kZeros) & own_bytes;
    if ((word | (word + 0x7676767676767676)) & 0x8080808080808080) return false;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    value = value * digits::kTens[count] + static_cast<uint32_t>(word * 10000 + (word >> 32));
    return true;
  }

  const char* take_exponent(const char* at) {
    const bool down = at[1] == '-';
    const char *start = at + 1 + (down || at[1] == '+'), *next = start;
    int size = 0;
    for (; is_digit(*next) && next - start < 4; ++next) size = size * 10 + (*next - '0');
    if (next == start) return at;
    has_exponent = true;
    exponent_ = down ? -size : size;
    return next;
  }

  bool is_short() const { return whole + fraction <= 15 && exponent_ > -280 && exponent_ < 280; }
  floats::Scientific scientific() const {
    return {digits_, exponent_ - static_cast<int>(fraction)};
  }

  TFR_NEVER_INLINE double checked_magnitude() const {
    size_t count = whole + fraction;
    if (count > 300) throw Unusual();
    for (const char* at = first_; count && (*at == '0' || !is_digit(*at)); ++at)
      count -= *at == '0';
    if (!count) return 0;
    floats::Scientific written = scientific();
    if (count > 19 || written.exponent < -300 || written.exponent > 285) throw Unusual();
    const double value = floats::nearest(written);
    if (count <= 15 || rounds_to(value, written)) return value;
    while (written.digits % 10 == 0) written = {written.digits / 10, written.exponent + 1};
    const floats::Scientific shortest = floats::shortest(value);
    if (shortest.digits != written.digits || shortest.exponent != written.exponent) throw Unusual();
    return value;
  }

  // Whether a normal double, printed to the last place of `written`, surely gives its digits.
  static bool rounds_to(double value, floats::Scientific written) {
    const uint64_t bits = bit_cast<uint64_t>(value);
    const Wide factor = bits << 11 | uint64_t{1} << 63,
               power = floats::PowersOfTen::leading_bits(-written.exponent);
    const Wide product = factor * high_word(power) + high_word(factor * low_word(power));
    const int shift =
        1148 - static_cast<int>(bits >> 52) - floats::PowersOfTen::log2(-written.exponent);
    if (shift < 1 || shift > 127) return false;
    // In halves of the last place. The product is short of the truth by less than 2.
    const auto rounded = [&](Wide scaled) { return ((scaled >> shift) + 1) >> 1; };
    return rounded(product - 1) == written.digits && rounded(product + 2) == written.digits;
  }

  const char* first_;
  uint64_t digits_;  // All of them as one number, which wraps around past 19.
  int exponent_ = 0;
};

constexpr int64_t kExactInDouble = int64_t{1} << 53;

inline bool is_exact_in_double(int64_t value) {
  return -kExactInDouble <= value && value <= kExactInDouble;
}

// To a column of doubles or float32s, unless that changes it, or with `as_is` how it is printed.
inline void add_real(columns::Builder& out, double value, bool as_is) {
  if (out.type.kind == columns::Kind::kDouble) return out.add(value);
  if (std::isfinite(value) && std::fabs(value) > 3.4e38) throw Unusual();
  const float narrow = static_cast<float>(value);
  if (std::isfinite(value) && (as_is || narrow != value) && json::shortest(narrow) != value)
    throw Unusual();
  out.add(narrow);
}

inline void add_whole(columns::Builder& out, int64_t value) {
  if (out.type.width == 4 && value != static_cast<int32_t>(value)) throw Unusual();
  out.add_integer(value);
}

}  // namespace tfr::text
