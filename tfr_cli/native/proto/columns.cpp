// Messages as a column of a given type, as `model/conform.py` would make their rows.
#include "proto/decoder.h"
#include "support/state.h"
#include "text/typed.h"

namespace tfr::proto {
namespace {

using columns::Builder;
using ColumnKind = columns::Kind;

class TreeColumn : public text::TypedColumn<TreeColumn> {
 public:
  using TypedColumn::TypedColumn;

  void add(const Value& value) {
    if (value.form == Form::kNull) return add_null();
    if (kind_ == ColumnKind::kArray) return add_array(value);
    switch (value.form) {
      case Form::kNumber:
        return add_numbers(value);
      case Form::kText:
        if (kind_ == ColumnKind::kEnum) return text::add_spelled(out_, value.bytes);
        require(kind_ == ColumnKind::kString || (kind_ == ColumnKind::kBytes && !latitude_.as_is));
        return out_.add_bytes(value.bytes);
      case Form::kBytes:
        return add_bytes(value.bytes, !latitude_.as_is);
      case Form::kObject:
        return kind_ == ColumnKind::kMap ? add_map(value) : add_record(value);
      default:
        throw Unusual();
    }
  }

 private:
  void add_bytes(Bytes bytes, bool may_be_text) {
    require(kind_ == ColumnKind::kBytes ||
            (kind_ == ColumnKind::kString && may_be_text && is_utf8(bytes)));
    out_.add_bytes(bytes);
  }

  void add_numbers(const Value& value) {
    if ((value.type == FieldType::kFloat && kind_ == ColumnKind::kFloat) ||
        (value.type == FieldType::kDouble && kind_ == ColumnKind::kDouble)) {
      return out_.add_numbers(value.bytes.data(), value.bytes.size() / out_.type.width);
    }
    value.each_number([&](auto number) { add_number(number); });
  }

  void add_number(bool truth) {
    require(kind_ == ColumnKind::kBoolean);
    out_.add_boolean(truth);
  }
  void add_number(float number) { add_number(json::shortest(number)); }
  void add_number(double number) {
    require(kind_ == ColumnKind::kDouble || kind_ == ColumnKind::kFloat);
    text::add_real(out_, number, latitude_.as_is);
  }
  void add_number(int64_t number) {
    if (kind_ == ColumnKind::kLong || kind_ == ColumnKind::kInt)
      return text::add_whole(out_, number);
    if (kind_ == ColumnKind::kInteger)
      return add_wide({static_cast<uint64_t>(number), number >> 63});
    require(!latitude_.as_is && text::is_exact_in_double(number));
    add_number(static_cast<double>(number));
  }
  void add_number(uint64_t number) {
    if (number <= INT64_MAX) return add_number(static_cast<int64_t>(number));
    add_wide({number, 0});
  }
  void add_wide(columns::Int128 number) {
    require(kind_ == ColumnKind::kInteger && out_.type.holds_decimal(number));
    out_.add(number);
  }

  void add_array(const Value& value) {
    TreeColumn& items = children_[0];
    if (!value.is_list()) {
      require(!latitude_.as_is);
      items.add(value);
    } else if (value.form == Form::kNumbers) {
      // A feature keeps its kind, even when it is empty.
      const bool is_float = value.type == FieldType::kFloat;
      require(!value.is_example ||
              items.kind_ == (is_float ? ColumnKind::kFloat : ColumnKind::kLong));
      items.add_numbers(value);
    } else if (value.is_example) {
      require(items.kind_ == ColumnKind::kBytes || items.kind_ == ColumnKind::kString);
      for (const Value* item = value.first; item; item = item->next)
        items.add_bytes(item->bytes, true);
    } else {
      for (const Value* item = value.first; item; item = item->next) items.add(*item);
    }
    out_.end_list();
  }

  void add_map(const Value& object) {
    Builder& entries = out_.child();
    for (const Value* member = object.first; member; member = member->next) {
      entries.child(0).add_bytes(member->name);
      children_[0].add(*member);
      entries.end_record();
    }
    out_.end_list();
  }

  void add_record(const Value& object) {
    require(kind_ == ColumnKind::kRecord);
    const bool in_order = keeps_order();
    size_t position = 0, found = 0;
    for (const Value* member = object.first; member; member = member->next, ++position) {
      const uint32_t id = names_.find(member->name, position);
      if (id == NameIndex::kNone) {
        require(latitude_.ignore_others || (!latitude_.as_is && member->form == Form::kNull));
        continue;
      }
      require(!in_order || id == position);
      children_[id].add(*member);
      ++found;
    }
    end_record(found);
  }
};

PyObject* protos_to_column(PyObject* args) {
  PyObject *capsule, *source, *column_type;
  int as_is, has_defaults, ignore_others;
  parse_args(args, "OOOppp", &capsule, &source, &column_type, &as_is, &has_defaults,
             &ignore_others);
  const Program& program = held<Program>(capsule);
  const columns::Input input(source);
  const columns::Column& payloads = input.column;
  require(input.type.storage == columns::Storage::kBytes);
  const columns::Type type(column_type);
  Builder out(type);
  without_gil([&] {
    text::NullBudget nulls(Bytes(payloads.values, payloads.offset(payloads.length)));
    TreeColumn column(out, {as_is != 0, has_defaults != 0, false, ignore_others != 0}, nulls);
    each_tree(program, payloads, [&](const Value& tree) { column.add(tree); });
  });
  return out.finish().release();
}

const columns::FastPath<protos_to_column> export_column("protos_to_column");

}  // namespace
}  // namespace tfr::proto
