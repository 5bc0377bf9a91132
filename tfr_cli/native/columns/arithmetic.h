// Python's arithmetic. Each gives false where Python would raise, or leave int64.
#pragma once

#include <cmath>

#include "columns/series.h"
#include "support/bits.h"

namespace tfr::columns::expression {

constexpr Int kExactInDouble = Int{1} << 53;

inline bool add(Int a, Int b, Int& out) { return checked_add(a, b, out); }
inline bool add(double a, double b, double& out) {
  out = a + b;
  return true;
}

inline bool subtract(Int a, Int b, Int& out) { return checked_subtract(a, b, out); }
inline bool subtract(double a, double b, double& out) {
  out = a - b;
  return true;
}

inline bool multiply(Int a, Int b, Int& out) { return checked_multiply(a, b, out); }
inline bool multiply(double a, double b, double& out) {
  out = a * b;
  return true;
}

inline bool floor_divide(Int a, Int b, Int& quotient, Int& rest) {
  if (b == 0 || a == INT64_MIN) return false;
  quotient = a / b;
  rest = a % b;
  if (rest && (rest < 0) != (b < 0)) --quotient, rest += b;
  return true;
}
inline bool floor_divide(double a, double b, double& quotient, double& rest) {
  if (b == 0) return false;
  rest = std::fmod(a, b);
  double nearly = (a - rest) / b;
  if (rest != 0 && (rest < 0) != (b < 0)) nearly -= 1, rest += b;
  quotient = std::floor(nearly);
  if (nearly - quotient > 0.5) quotient += 1;
  if (rest == 0) rest = std::copysign(0.0, b);
  if (nearly == 0) quotient = std::copysign(0.0, a / b);
  return true;
}

inline bool negate(Int a, Int& out) { return checked_subtract(Int{0}, a, out); }
inline bool negate(double a, double& out) {
  out = -a;
  return true;
}

inline bool to_integer(double whole, Int& out) {
  if (!(std::fabs(whole) < 0x1p63)) return false;
  out = static_cast<Int>(whole);
  return true;
}

}  // namespace tfr::columns::expression
