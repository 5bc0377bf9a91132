// Tapes as columns. See tapes.py.
#include "tapes/tally.h"

namespace tfr::tapes {
namespace {

using columns::Builder;
using columns::Kind;
using text::Latitude;
using text::NullBudget;

// Adds values to a column of a given type, as `model/conform.py` would make them.
class TapeColumn : public text::TypedColumn<TapeColumn> {
 public:
  using TypedColumn::TypedColumn;

  void add(Cursor& in) {
    if (kind_ == Kind::kArray && in.peek() != Tag::kNull) return add_array(in);
    switch (const Tag tag = in.tag()) {
      case Tag::kNull:
        return add_null();
      case Tag::kFalse:
      case Tag::kTrue:
        require(kind_ == Kind::kBoolean);
        return out_.add_boolean(tag == Tag::kTrue);
      case Tag::kLong:
        return add_number(in.integer());
      case Tag::kDate:
        require(kind_ == Kind::kDate);
        return out_.add_integer(in.integer());
      case Tag::kLocalTimestamp:
      case Tag::kTimestamp:
        require(kind_ == (tag == Tag::kTimestamp ? Kind::kTimestamp : Kind::kLocalTimestamp));
        require(out_.type.scale == 6);
        return out_.add_integer(in.integer());
      case Tag::kDouble:
        return add_number(in.real());
      case Tag::kString:
        if (kind_ == Kind::kString || kind_ == Kind::kBytes) return out_.add_bytes(in.bytes());
        return text::add_spelled(out_, in.bytes());
      case Tag::kBytes:
        return add_bytes(in.bytes());
      case Tag::kObject:
        return kind_ == Kind::kMap ? add_map(in) : add_record(in);
      default:
        throw Unusual();
    }
  }

 private:
  static void require(bool fits) {
    if (!fits) throw Unusual();
  }

  void add_number(double number) {
    require(kind_ == Kind::kDouble || kind_ == Kind::kFloat);
    text::add_real(out_, number, latitude_.as_is);
  }
  void add_number(int64_t number) {
    if (kind_ == Kind::kLong || kind_ == Kind::kInt) return text::add_whole(out_, number);
    require(!latitude_.as_is && text::is_exact_in_double(number));
    add_number(static_cast<double>(number));
  }

  void add_bytes(Bytes bytes) {
    if (kind_ == Kind::kString) require(is_utf8(bytes));
    if (kind_ == Kind::kFixed) require(bytes.size() == static_cast<size_t>(out_.type.size));
    require(kind_ == Kind::kBytes || kind_ == Kind::kString || kind_ == Kind::kFixed);
    out_.add_bytes(bytes);
  }

  void add_numbers(Numbers numbers) {
    const bool is_laid_out = (numbers.dtype == Dtype::kF32 && kind_ == Kind::kFloat) ||
                             (numbers.dtype == Dtype::kF64 && kind_ == Kind::kDouble) ||
                             (numbers.dtype == Dtype::kI64 && kind_ == Kind::kLong);
    if (is_laid_out) return out_.add_numbers(numbers.memory.data(), numbers.count());
    numbers.each([&](auto number) { add_number(widened(number)); });
  }

  void add_array(Cursor& in) {
    TapeColumn& items = children_[0];
    if (in.peek() == Tag::kNumbers) {
      in.tag();
      items.add_numbers(in.numbers());
    } else if (in.peek() == Tag::kList) {
      for (in.tag(); in.has_more();) items.add(in);
    } else {
      require(!latitude_.as_is);
      items.add(in);
    }
    out_.end_list();
  }

  void add_map(Cursor& in) {
    Builder& entries = out_.child();
    while (in.has_more()) {
      entries.child(0).add_bytes(in.key());
      children_[0].add(in);
      entries.end_record();
    }
    out_.end_list();
  }

  void add_record(Cursor& in) {
    require(kind_ == Kind::kRecord);
    const bool in_order = keeps_order();
    size_t found = 0;
    for (size_t position = 0; in.has_more(); ++position) {
      const uint32_t id = names_.find(in.key(), position);
      if (id == NameIndex::kNone) {
        require(latitude_.ignore_others || (!latitude_.as_is && in.peek() == Tag::kNull));
        skipped_.add(in);
        continue;
      }
      require((!in_order || id == position) && out_.child(id).length() == out_.length());
      children_[id].add(in);
      ++found;
    }
    end_record(found);
  }

  Tally skipped_;
};

PyObject* tapes_to_columns(PyObject* args) {
  View tapes;
  PyObject* column_type;
  int as_is, has_defaults, ignore_others;
  parse_args(args, "y*Oppp", &tapes.buffer, &column_type, &as_is, &has_defaults, &ignore_others);
  const columns::Type type(column_type);
  Builder out(type);
  without_gil([&] {
    NullBudget nulls(tapes.bytes());
    const Latitude latitude{as_is != 0, has_defaults != 0, false, ignore_others != 0};
    TapeColumn records(out, latitude, nulls);
    for (Cursor in(tapes.bytes()); !in.is_done();) records.add(in);
  });
  return out.finish().release();
}

const columns::FastPath<tapes_to_columns> export_columns("tapes_to_columns");

}  // namespace
}  // namespace tfr::tapes
