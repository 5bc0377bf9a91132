// CSV cells as columns, parsed as `formats/csv/cells.py` parses them. See csv_rows.py.
#include "text/csv_cells.h"
#include "text/typed.h"

namespace tfr::text {
namespace {

// `word` is in lower case.
bool is_word(Bytes cell, Bytes word) {
  return std::equal(cell.begin(), cell.end(), word.begin(), word.end(),
                    [](char a, char b) { return (a | 0x20) == b; });
}

Bytes trimmed(Bytes cell) {
  while (!cell.empty() && cell.front() == ' ') cell.remove_prefix(1);
  while (!cell.empty() && cell.back() == ' ') cell.remove_suffix(1);
  return cell;
}

// The commonest of `MISSING_WORDS` in formats/csv/numbers.py.
bool is_missing(Bytes cell) {
  for (const Bytes word : {"NA", "N/A", "#N/A", "NULL", "null", "None", "\\N", "-", "?"}) {
    if (cell == word) return true;
  }
  return cell.empty();
}

enum DecimalSign : char { kPoint, kComma, kPointOrComma };

class CellColumn {
 public:
  CellColumn(Builder& out, Latitude latitude, NullBudget& nulls, JsonRules rules, DecimalSign sign)
      : out_(out),
        kind_(out.type.kind),
        json_(out, latitude, nulls),
        rules_(rules),
        as_is_(latitude.as_is),
        sign_(sign) {}

  TFR_ALWAYS_INLINE void add(Bytes cell) {
    if (cell.empty()) return out_.add_null();
    if (sign_ == kComma && cell.find('.') != Bytes::npos) throw Unusual();
    switch (kind_) {
      case Kind::kString:
        return add_text(cell);
      case Kind::kFloat:
      case Kind::kDouble:
        return add_float(cell);
      case Kind::kInt:
      case Kind::kLong:
        return add_integer(cell);
      default:
        return add_other(cell);
    }
  }

 private:
  // Most cells are short, and copies of a fixed size need no call.
  TFR_ALWAYS_INLINE void add_text(Bytes cell) {
    const size_t size = cell.size();
    if (size < 4 || size > 16) return out_.add_bytes(cell);
    char* at = out_.values().room(128);
    prefetch(at + 128);                    // A processor does not follow so many columns by itself.
    const size_t step = size < 8 ? 0 : 4;  // Four words cover any of these sizes.
    for (const size_t start : {size_t{0}, step, size - 4 - step, size - 4})
      std::memcpy(at + start, cell.data() + start, 4);
    out_.values().advance_to(at + size);
    out_.end_bytes();
  }

  TFR_ALWAYS_INLINE void add_float(Bytes cell) {
    const char* at = cell.data();
    const Number number(at, '.', cell.data() + cell.size());
    if (at != cell.data() + cell.size() || !number.has_digits())
      return add_rare_float(trimmed(cell));
    const double value = number.real();
    kind_ == Kind::kDouble ? out_.add(value) : add_real(out_, value, as_is_);
  }

  TFR_NEVER_INLINE void add_rare_float(Bytes cell) {
    if (is_missing(cell)) return out_.add_null();
    const bool has_comma = sign_ != kPoint && cell.find(',') != Bytes::npos;
    const char* at = cell.data();
    const Number number(at, has_comma ? ',' : '.');
    if (at == cell.data() + cell.size() && (has_comma ? number.is_strict() : number.has_digits())) {
      return add_real(out_, number.real(), as_is_);
    }
    using Limits = std::numeric_limits<double>;
    if (is_word(cell, "nan")) return add_real(out_, Limits::quiet_NaN(), false);
    const bool negative = floats::take_sign(cell);
    if (!is_word(cell, "inf") && !is_word(cell, "infinity")) throw Unusual();
    add_real(out_, negative ? -Limits::infinity() : Limits::infinity(), false);
  }

  TFR_ALWAYS_INLINE void add_integer(Bytes cell) {
    if ((cell = trimmed(cell)).empty()) return out_.add_null();
    const char* at = cell.data();
    const Number number(at);
    if (at != cell.data() + cell.size() || !number.has_digits()) {
      if (!is_missing(cell)) throw Unusual();
      return out_.add_null();
    }
    if (number.is_integer()) return add_whole(out_, number.integer());
    const double value = number.real();  // pandas writes 7.0 in a column that has nulls.
    if (!number.is_strict() || std::fabs(value) >= kExactInDouble || value != std::floor(value))
      throw Unusual();
    add_whole(out_, static_cast<int64_t>(value));
  }

  TFR_NEVER_INLINE void add_other(Bytes cell) {
    const Kind kind = out_.type.kind;
    if (kind == Kind::kBoolean) {
      const bool value = cell == "1" || is_word(trimmed(cell), "true");
      if (!value && cell != "0" && !is_word(trimmed(cell), "false")) throw Unusual();
      return out_.add_boolean(value);
    }
    if (kind == Kind::kArray || kind == Kind::kMap || kind == Kind::kRecord) {
      if (cell[0] != (kind == Kind::kArray ? '[' : '{')) throw Unusual();
      return parse_cell(cell, line_, [&](JsonCursor& in) { json_.add(in, rules_); });
    }
    if (Bytes base64;
        (kind == Kind::kBytes || kind == Kind::kFixed) && is_blob_cell(cell, base64)) {
      const size_t start = out_.values().size();
      if (!decode_base64(base64, out_.values())) throw Unusual();
      return end_blob(out_, start, false);
    }
    kind == Kind::kBytes ? out_.add_bytes(cell) : add_spelled(out_, cell);
  }

  Builder& out_;
  const Kind kind_;
  JsonColumn json_;
  Out line_;
  const JsonRules rules_;
  const bool as_is_;
  const DecimalSign sign_;
};

PyObject* csv_to_columns(PyObject* args) {
  View data, decimal_signs;
  PyObject *stated_signs, *column_type;
  int as_is, has_defaults;
  long long depth;
  parse_args(args, "y*O!y*OppL", &data.buffer, &PyTuple_Type, &stated_signs, &decimal_signs.buffer,
             &column_type, &as_is, &has_defaults, &depth);
  const CsvSigns signs(stated_signs);
  const columns::Type type(column_type);
  if (type.kind != Kind::kRecord || type.children.empty()) throw Unusual();
  if (decimal_signs.bytes().size() != type.children.size()) throw Unusual();
  Builder out(type);
  without_gil([&] {
    const Latitude latitude{as_is != 0, has_defaults != 0, true, false};
    const JsonRules rules = JsonRules::of(depth, false);
    NullBudget nulls(data.bytes());
    std::vector<std::unique_ptr<CellColumn>> row;
    for (size_t i = 0; i < type.children.size(); ++i) {
      row.push_back(
          std::make_unique<CellColumn>(out.child(i), latitude, nulls, rules,
                                       static_cast<DecimalSign>(decimal_signs.bytes()[i])));
    }
    for (CsvCells cells(data.bytes(), signs, row.size()); cells.has_row(); out.end_record()) {
      for (const auto& column : row) column->add(cells.value(&column == &row.back()));
    }
  });
  return out.finish().release();
}

const columns::FastPath<csv_to_columns> export_columns("csv_to_columns");

}  // namespace
}  // namespace tfr::text
