// The cells of CSV rows, as `formats/csv/rows.py` splits them.
#pragma once

#include "text/json_cursor.h"

namespace tfr::text {

inline std::vector<std::string> byte_strings(PyObject* tuple) {
  std::vector<std::string> texts;
  for (Py_ssize_t i = 0; i < PyTuple_Size(tuple); ++i) {
    View text;
    check(PyObject_GetBuffer(PyTuple_GetItem(tuple, i), &text.buffer, PyBUF_SIMPLE));
    texts.emplace_back(text.bytes());
  }
  return texts;
}

// From a `Signs` of csv_rows.py.
struct CsvSigns {
  explicit CsvSigns(PyObject* signs) {
    PyObject* null_words;
    parse_args(signs, "iiipO!", &delimiter, &quote, &escape, &spaced, &PyTuple_Type, &null_words);
    nulls = byte_strings(null_words);
    // A number must end where its cell does.
    for (const int sign : {delimiter, quote, escape}) {
      if (sign > 127 || Bytes("0123456789+-.eE\r\n").find(static_cast<char>(sign)) != Bytes::npos)
        throw Unusual();
    }
    if (delimiter < 0 || quote == ' ' || quote == ',' || escape == ' ' ||
        (spaced && delimiter == ' '))
      throw Unusual();
  }

  int delimiter, quote, escape, spaced;
  std::vector<std::string> nulls;
};

class CsvCells {
 public:
  // The text ends with a line ending, which stops every loop over bytes.
  CsvCells(Bytes text, const CsvSigns& signs, size_t width)
      : at(text.data()),
        start_(text.data()),
        has_one_column_(width == 1),
        end_(text.data() + text.size()),
        signs_(signs),
        window_(text.data()) {
    if (!text.empty() && !is_line_end(text.back())) throw Unusual();
  }

  const char* at;
  bool has_quoted = false;

  // Passes over empty lines, unless the table has one column: each is then a null.
  bool has_row() {
    if (!has_one_column_) {
      while (at < end_ && is_line_end(*at)) ++at;
    } else if (start_ < at && at < end_ && at[-1] == '\r' && *at == '\n') {
      ++at;
    }
    return at < end_;
  }

  bool ends_in_lone_return() const { return at[-1] == '\r' && (at == end_ || *at != '\n'); }

  // It holds until the next cell is taken, and is followed by a byte that no number has.
  TFR_ALWAYS_INLINE Bytes written(bool is_last) {
    while (signs_.spaced && *at == ' ') ++at;
    const Bytes cell = static_cast<uint8_t>(*at) == signs_.quote ? quoted() : bare();
    if (is_last ? !is_line_end(*at) : *at != signs_.delimiter) throw Unusual();
    ++at;
    return cell;
  }

  // Empty for a null.
  TFR_ALWAYS_INLINE Bytes value(bool is_last) {
    const Bytes cell = written(is_last);
    for (const std::string& word : signs_.nulls) {
      if (cell == word) return {};
    }
    return cell;
  }

  // Passes over some of the row's next cells, of those before any quote, and counts them.
  size_t pass_bare_cells() {
    constexpr int kStep = 32;
    const char delimiter = static_cast<char>(signs_.delimiter);
    const char quote = signs_.quote < 0 ? '\n' : static_cast<char>(signs_.quote);
    const char* next = at;
    size_t count = 0;
    for (; end_ - next >= kStep; next += kStep) {
      uint8_t delimiters = 0, others = 0;
      for (int i = 0; i < kStep; ++i) {
        delimiters += next[i] == delimiter;
        others |= (next[i] == quote) | (next[i] == '\n') | (next[i] == '\r');
      }
      if (others) break;
      count += delimiters;
    }
    if (!count) return 0;
    for (at = next; at[-1] != delimiter;) --at;
    return count;
  }

 private:
  TFR_ALWAYS_INLINE Bytes bare() {
    const char* start = at;
    const size_t passed = start - window_;
    const uint64_t stops = passed < 64 ? stops_ >> passed : 0;
    at = stops ? start + trailing_zeros(stops) : next_stop(start);
    return Bytes(start, at - start);
  }

  // Moves the window on, until it has the first delimiter or line end at or after `from`.
  TFR_NEVER_INLINE const char* next_stop(const char* from) {
    const char delimiter = static_cast<char>(signs_.delimiter);
    for (; end_ - from >= 64; from += 64) {
      char is_stop[64];
      for (int i = 0; i < 64; ++i)
        is_stop[i] = (from[i] == delimiter) | (from[i] == '\n') | (from[i] == '\r');
      uint64_t stops = 0;
      for (int i = 0; i < 64; i += 8)  // The product gathers the lowest bit of each byte.
        stops |= (load<uint64_t>(is_stop + i) * 0x0102040810204080 >> 56) << i;
      if (!stops) continue;
      window_ = from;
      stops_ = stops;
      return from + trailing_zeros(stops);
    }
    while (*from != delimiter && !is_line_end(*from)) ++from;
    return from;
  }

  const char* next_sign(const char* from) const {
    if (signs_.escape < 0) {
      from = static_cast<const char*>(std::memchr(from, signs_.quote, end_ - from));
    } else {
      while (from < end_ && static_cast<uint8_t>(*from) != signs_.quote && *from != signs_.escape)
        ++from;
    }
    if (!from || from == end_) throw Unusual();
    return from;
  }

  Bytes quoted() {
    has_quoted = true;
    unquoted_.truncate(0);
    const char* start = ++at;
    for (;;) {
      at = next_sign(at);
      const bool is_escape = *at != signs_.quote;
      if (at[1] == signs_.quote || (is_escape && at[1] == *at)) {
        unquoted_.put(Bytes(start, at - start));
        unquoted_.put(at[1]);
        start = at += 2;
      } else if (is_escape) {
        ++at;
      } else {
        break;
      }
    }
    const Bytes rest(start, at++ - start);
    if (!unquoted_.size()) return rest;
    unquoted_.put(rest);
    *unquoted_.room(1) = '\n';
    return unquoted_.bytes();
  }

  const char* const start_;
  const bool has_one_column_;
  const char* const end_;
  const CsvSigns& signs_;
  const char* window_;  // At or before `at`.
  uint64_t stops_ = 0;  // A bit for each delimiter and line end in the 64 bytes from there.
  Out unquoted_;
};

// What is inside {"base64":"..."}, if the cell is of that form.
inline bool is_blob_cell(Bytes cell, Bytes& base64) {
  constexpr Bytes kStart = "{\"base64\":\"", kEnd = "\"}";
  if (cell[0] != '{' || !starts_with(cell, kStart) || cell.substr(cell.size() - 2) != kEnd)
    return false;
  if (cell.size() < kStart.size() + kEnd.size()) throw Unusual();
  base64 = cell.substr(kStart.size(), cell.size() - kStart.size() - kEnd.size());
  return true;
}

// Has `parse` take one value from a `JsonCursor`, and requires that to be all of the cell.
template <class Parse>
void parse_cell(Bytes cell, Out& line, Parse parse) {
  line.truncate(0);
  line.put(cell);
  line.put('\n');
  JsonCursor in(line.bytes());
  parse(in);
  in.expect('\n');
  if (in.at != in.end) throw Unusual();
}

}  // namespace tfr::text
