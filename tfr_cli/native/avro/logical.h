// Logical values as text, spelled as `logical.py` and `as_text` spell them.
#pragma once

#include <algorithm>
#include <string>

#include "avro/walk.h"

namespace tfr::avro {

constexpr int64_t kFirstDay = -719162;  // 0001-01-01
constexpr int64_t kLastDay = 2932896;   // 9999-12-31
constexpr size_t kLongestDecimal = 1024;

inline int64_t ticks_in_second(const Node& node) {
  return node.scale == 3 ? 1000 : node.scale == 6 ? 1000000 : 1000000000;
}

struct Moment {
  int64_t day, tick;
};

inline Moment split_days(const Node& node, int64_t value) {
  if (node.logical == kDate) return {value, 0};
  const int64_t in_day = 86400 * ticks_in_second(node);
  const int64_t tick = value % in_day;
  return tick < 0 ? Moment{value / in_day - 1, tick + in_day} : Moment{value / in_day, tick};
}

inline bool in_range(const Node& node, int64_t value) {
  const int64_t day = split_days(node, value).day;
  return node.logical == kTime ? day == 0 : kFirstDay <= day && day <= kLastDay;
}

inline void put_digits(Out& out, uint64_t value, int width) {
  char* at = out.room(width);
  for (int i = width; i-- > 0; value /= 10) at[i] = '0' + value % 10;
  out.advance_to(at + width);
}

inline void put_date(Out& out, int64_t day) {
  // Whole cycles of 400, 100, 4 and 1 years. Each may end with a leap day, hence the caps.
  int64_t left = day - kFirstDay, year = 1 + left / 146097 * 400;
  left %= 146097;
  const int64_t centuries = std::min<int64_t>(left / 36524, 3);
  left -= centuries * 36524;
  year += centuries * 100 + left / 1461 * 4;
  left %= 1461;
  const int64_t years = std::min<int64_t>(left / 365, 3);
  left -= years * 365;
  year += years;
  const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  const int lengths[] = {31, 28 + leap, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  int month = 0;
  while (left >= lengths[month]) left -= lengths[month++];
  put_digits(out, year, 4);
  out.put('-');
  put_digits(out, month + 1, 2);
  out.put('-');
  put_digits(out, left + 1, 2);
}

inline void put_time(Out& out, const Node& node, int64_t tick) {
  const int64_t second = tick / ticks_in_second(node), fraction = tick % ticks_in_second(node);
  put_digits(out, second / 3600, 2);
  out.put(':');
  put_digits(out, second / 60 % 60, 2);
  out.put(':');
  put_digits(out, second % 60, 2);
  if (!fraction) return;
  out.put('.');
  put_digits(out, node.scale == 3 ? fraction * 1000 : fraction, node.scale == 9 ? 9 : 6);
}

// For a value that is `in_range`.
inline void put_moment(Out& out, const Node& node, int64_t value) {
  const Moment moment = split_days(node, value);
  if (node.logical != kTime) put_date(out, moment.day);
  if (node.logical >= kTimestamp) out.put('T');
  if (node.logical != kDate) put_time(out, node, moment.tick);
  if (node.logical == kTimestamp) out.put("+00:00");
}

// The digits of a big-endian two's complement number, without its sign.
inline std::string magnitude_of(Bytes stored, bool negative) {
  std::string number(stored), digits;
  if (negative) {
    for (char& byte : number) byte = ~byte;
    for (size_t i = number.size(); i-- > 0 && ++number[i] == 0;) {
    }
  }
  for (size_t top = 0; (top = number.find_first_not_of('\0', top)) != number.npos;) {
    uint64_t rest = 0;
    for (size_t i = top; i < number.size(); ++i) {
      rest = rest << 8 | static_cast<uint8_t>(number[i]);
      number[i] = static_cast<char>(rest / 1000000000);
      rest %= 1000000000;
    }
    for (int i = 0; i < 9; ++i, rest /= 10) digits += '0' + rest % 10;
  }
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.empty() ? "0" : std::string(digits.rbegin(), digits.rend());
}

inline void put_decimal(Out& out, Bytes stored, int64_t scale) {
  const bool negative = !stored.empty() && stored[0] & 0x80;
  std::string text = magnitude_of(stored, negative);
  const int64_t count = text.size(), exponent = count - 1 - scale;
  if (exponent <= -1000 || (exponent >= 1000 && scale < 0)) {
    if (count > 1) text.insert(1, ".");
    text += (exponent < 0 ? "E" : "E+") + std::to_string(exponent);
  } else if (scale > 0) {
    text.insert(0, std::max<int64_t>(-exponent, 0), '0');
    text.insert(text.size() - scale, ".");
  } else if (text != "0") {
    text.append(-scale, '0');
  }
  if (negative) out.put('-');
  out.put(text);
}

// Leaves the unscaled number in `stored`. False if the bytes are not a big-decimal.
inline bool split_big_decimal(Bytes& stored, int64_t& scale) {
  try {
    Bytes rest = stored;
    stored = take_sized(rest);
    scale = take_long(rest);
    return rest.empty() && scale == static_cast<int32_t>(scale);
  } catch (const Fault&) {
    return false;
  }
}

inline void put_uuid(Out& out, Bytes stored) {
  for (size_t i = 0; i < stored.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) out.put('-');
    out.put("0123456789abcdef"[stored[i] >> 4 & 15]);
    out.put("0123456789abcdef"[stored[i] & 15]);
  }
}

// With no branch on any one letter, since those are random.
inline bool is_uuid_text(Bytes text, bool any_case = true) {
  constexpr Bytes kForm = "00000000-0000-0000-0000-000000000000";
  if (text.size() != kForm.size()) return false;
  const uint8_t to_lower = any_case ? 0x20 : 0;
  uint8_t misfits = 0;
  for (size_t i = 0; i < kForm.size(); ++i) {
    const uint8_t digit = text[i] - '0', letter = (text[i] | to_lower) - 'a';
    const bool is_hex = (digit < 10) | (letter < 6), wants_hyphen = kForm[i] == '-';
    misfits |= (wants_hyphen & (text[i] != '-')) | (!wants_hyphen & !is_hex);
  }
  return !misfits;
}

inline void put_duration(Out& out, Bytes stored) {
  const auto next = [&] { return load<uint32_t>(take_fixed(stored, 4).data()); };
  const uint32_t months = next(), days = next(), millis = next();
  out.put("P" + std::to_string(months) + "M" + std::to_string(days) + "DT");
  out.put(std::to_string(millis / 1000));
  if (millis % 1000) {
    out.put('.');
    put_digits(out, millis % 1000, 3);
  }
  out.put('S');
}

}  // namespace tfr::avro
