// Columns as JSON lines and as CSV rows. See writers.py.
#include "text/json_writer.h"
#include "text/signs.h"

namespace tfr::text {
namespace {

using columns::Column;
using columns::Kind;

PyObject* columns_to_json(PyObject* args) {
  PyObject* source;
  int quote_ints;
  parse_args(args, "Op", &source, &quote_ints);
  const columns::Input input(source, columns::Unions::kTaken);
  Out out, bounds;
  without_gil([&] {
    const JsonWriter writer(input.column, quote_ints);
    for (size_t row = 0; row < input.column.length; ++row) {
      bounds.put_fixed<uint64_t>(out.size());
      writer.put(out, row);
      out.put('\n');
    }
    bounds.put_fixed<uint64_t>(out.size());
  });
  return Py_BuildValue("(OO)", to_bytes(out.bytes()).get(), to_bytes(bounds.bytes()).get());
}

// A phone number, a lone sign or a handle.
bool calls_nothing(Bytes text) {
  if (text.empty() || text == "=") return true;
  if (text[0] == '+' || text[0] == '-')
    return text.find_first_not_of("0123456789 ", 1) == Bytes::npos;
  if (text[0] != '@') return false;
  for (const char sign : text.substr(1)) {
    if (static_cast<uint8_t>(sign) > 127) throw columns::Unusual();  // Python knows the letters.
    const bool is_letter = (sign | 0x20) >= 'a' && (sign | 0x20) <= 'z';
    if (!is_letter && sign != '_' && (sign < '0' || sign > '9')) return false;
  }
  return true;
}

// As in formats/csv/formulas.py.
bool is_formula(Bytes text) {
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  if (calls_nothing(text)) return false;
  if (starts_with(text, "\t") || starts_with(text, "\r")) return true;
  text = after_spaces(text);
  for (const Bytes sign :
       {"=", "+", "-", "@", "\xef\xbc\x9d", "\xef\xbc\x8b", "\xef\xbc\x8d", "\xef\xbc\xa0"}) {
    if (starts_with(text, sign)) return true;
  }
  return false;
}

// Python's `repr` turns to an exponent sooner than JSON does, and gives it two digits.
void put_tiny(Out& out, double value) {
  const floats::Scientific number = floats::shortest(value);
  const std::string digits = std::to_string(number.digits);
  const int down = 1 - number.exponent - static_cast<int>(digits.size());
  if (down <= 4) return json::put_double(out, value);
  if (value < 0) out.put('-');
  out.put(digits[0]);
  if (digits.size() > 1) out.put("." + digits.substr(1));
  out.put((down < 10 ? "e-0" : "e-") + std::to_string(down));
}

constexpr Bytes kQuoted = ",;\t|\"\r\n";  // A cell with any of these needs quotes.

class CsvRows {
 public:
  struct Field {
    const Column& column;
    const JsonWriter json;
    const bool is_literal;
    const Kind kind;
    const char* plain_end;  // Where its text ends, if no sign in it forces quotes. Or else null.
    Py_ssize_t formulas = 0, first_formula = 0;
  };

  CsvRows(const Column& table, char delimiter, Bytes literal) : delimiter_(delimiter) {
    if (table.type->kind != Kind::kRecord || table.children.size() != literal.size() ||
        literal.empty()) {
      throw columns::Unusual();
    }
    for (size_t i = 0; i < literal.size(); ++i) {
      const Column& column = table.children[i];
      fields.push_back({column, JsonWriter(column, false), literal[i] != 0, column.type->kind,
                        plain_end(column)});
    }
    for (const char sign : kQuoted) forces_quotes_[static_cast<uint8_t>(sign)] = true;
    forces_quotes_[static_cast<uint8_t>(delimiter)] = true;
    for (int sign = '0'; sign <= 'z'; ++sign) starts_word_[sign] = sign <= '9' || sign >= 'A';
  }

  void put_row(size_t row) {
    const size_t start = out.size();
    for (Field& field : fields) {
      if (!field.column.is_null(row)) put_cell(field, row);
      out.put(delimiter_);
    }
    if (out.size() - start == fields.size()) {  // It would be passed over at the end of the file.
      out.truncate(start);
      out.put("\"\"" + std::string(fields.size(), delimiter_));
    }
    out.data()[out.size() - 1] = '\n';
  }

  Out out;
  std::vector<Field> fields;

 private:
  // One look at all of a column's bytes is far quicker than one at each cell's.
  const char* plain_end(const Column& column) const {
    if (column.type->storage != columns::Storage::kBytes || !column.length) return nullptr;
    const Bytes text(column.values, column.offset(column.length));
    const auto has = [&](char sign) { return text.find(sign) != Bytes::npos; };
    const bool is_plain = !has(delimiter_) && std::none_of(kQuoted.begin(), kQuoted.end(), has);
    return is_plain ? text.data() + text.size() : nullptr;
  }

  TFR_ALWAYS_INLINE void put_cell(Field& field, size_t row) {
    const Column& column = field.column;
    switch (field.kind) {
      case Kind::kInt:
      case Kind::kLong:
        return json::put_int(out, column.integer(row), false);
      case Kind::kFloat: {
        const float value = column.at<float>(row);
        return is_ordinary(value) ? json::put_float(out, value) : put_double(json::shortest(value));
      }
      case Kind::kDouble:
        return put_double(column.at<double>(row));
      case Kind::kBytes:
      case Kind::kFixed:
        if (!is_utf8(column.bytes(row))) return put_json(field, row);
        [[fallthrough]];
      case Kind::kEnum:
      case Kind::kString:
        return put_text(field, row);
      case Kind::kBoolean:
      case Kind::kArray:
      case Kind::kMap:
      case Kind::kRecord:
        return put_json(field, row);
      default:
        return columns::put_spelled(out, column, row);
    }
  }

  static bool is_ordinary(double value) {
    return value == 0 || (std::fabs(value) > 2e-4 && std::isfinite(value));
  }

  void put_double(double value) {
    if (is_ordinary(value)) return json::put_double(out, value);
    if (std::isfinite(value)) return put_tiny(out, value);
    out.put(std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
  }

  void put_json(const Field& field, size_t row) {
    scratch_.truncate(0);
    field.json.put(scratch_, row);
    put_quoted_if(false, scratch_.bytes());
  }

  TFR_ALWAYS_INLINE void put_text(Field& field, size_t row) {
    const Bytes text = field.column.bytes(row);
    const char first = text.empty() ? ' ' : text[0];
    if (starts_word_[static_cast<uint8_t>(first)])
      return field.plain_end ? put_plain(text, field.plain_end) : put_quoted_if(false, text);
    if (field.is_literal || !is_formula(text))
      return put_quoted_if(after_spaces(text).empty(), text);
    if (!field.formulas++) field.first_formula = row;
    put_quoted_if(false, "'" + std::string(text));
  }

  // Most cells are short, and a copy of a fixed size needs no call.
  TFR_ALWAYS_INLINE void put_plain(Bytes text, const char* readable_end) {
    constexpr int kShort = 32;
    if (text.size() > kShort || readable_end - text.data() < kShort) return out.put(text);
    char* at = out.room(kShort);
    std::memcpy(at, text.data(), kShort);
    out.advance_to(at + text.size());
  }

  TFR_ALWAYS_INLINE void put_quoted_if(bool must, Bytes text) {
    char* at = out.room(text.size());
    for (const char sign : text) must |= forces_quotes_[static_cast<uint8_t>(*at++ = sign)];
    if (!must) return out.advance_to(at);
    at = out.room(2 * text.size() + 2);
    *at++ = '"';
    for (const char sign : text) {
      at[0] = at[1] = sign;
      at += 1 + (sign == '"');
    }
    *at++ = '"';
    out.advance_to(at);
  }

  const char delimiter_;
  bool forces_quotes_[256] = {}, starts_word_[256] = {};
  Out scratch_;
};

PyObject* columns_to_csv(PyObject* args) {
  PyObject* source;
  int delimiter;
  View literal;
  parse_args(args, "OCy*", &source, &delimiter, &literal.buffer);
  // Any other might stand in a number or a date, which would then need quotes.
  if (delimiter > 127 || Bytes(",;\t|\x01").find(static_cast<char>(delimiter)) == Bytes::npos)
    throw columns::Unusual();
  const columns::Input input(source);
  CsvRows rows(input.column, static_cast<char>(delimiter), literal.bytes());
  Out bounds;
  without_gil([&] {
    for (size_t row = 0; row < input.column.length; ++row) {
      bounds.put_fixed<uint64_t>(rows.out.size());
      rows.put_row(row);
    }
    bounds.put_fixed<uint64_t>(rows.out.size());
  });
  Ref formulas(PyList_New(0));
  for (size_t i = 0; i < rows.fields.size(); ++i) {
    const CsvRows::Field& field = rows.fields[i];
    if (!field.formulas) continue;
    const Ref found(
        Py_BuildValue("(nnn)", field.first_formula, static_cast<Py_ssize_t>(i), field.formulas));
    check(PyList_Append(formulas.get(), found.get()));
  }
  return Py_BuildValue("(OOO)", to_bytes(rows.out.bytes()).get(), to_bytes(bounds.bytes()).get(),
                       formulas.get());
}

const columns::FastPath<columns_to_json> export_json("columns_to_json");
const columns::FastPath<columns_to_csv> export_csv("columns_to_csv");

}  // namespace
}  // namespace tfr::text
