// Fields that no type declares, as `decode_fields` in fields.py shows them.
#include <cmath>

#include "proto/decoder.h"

namespace tfr::proto {
namespace {

// As `is_text` in model/blobs.py.
bool is_plain_text(Bytes data) {
  const auto is_control = [](uint8_t byte) {
    return (byte < 0x20 && byte != '\t' && byte != '\n' && byte != '\r') || byte == 0x7f;
  };
  return std::none_of(data.begin(), data.end(), is_control) && is_utf8(data);
}

// Whether a serializer would write this: in order, unpadded, and without groups.
bool is_canonical(Bytes body) {
  uint32_t last = 0;
  for (WireField field; !body.empty(); last = field.number) {
    const size_t before = body.size();
    if (!take_field(body, field, 0) || field.wire_type == kGroupEnd) return false;
    size_t size =
        field.wire_type == kVarint ? varint_size(varint_of(field.data)) : field.data.size();
    if (field.wire_type == kDelimited) size += varint_size(size);
    if (field.number < last || before - body.size() != varint_size(field.number << 3) + size)
      return false;
  }
  return true;
}

}  // namespace

// In order of each number's first appearance. One that is repeated has a list.
void Decoder::add_by_number(Appender& members, Range found, int levels) {
  for (size_t at = found.start; at < found.stop; ++at) stack_[at].slot = stack_[at].number;
  sort_by_slot(found);
  for (size_t at = found.start; at < found.stop; ++at) {
    const bool is_first = at == found.start || stack_[at].number != stack_[at - 1].number;
    stack_[at].slot = is_first ? stack_[at].position : stack_[at - 1].slot;
  }
  sort_by_slot(found);

  for (size_t at = found.start; at < found.stop;) {
    const uint32_t number = stack_[at].number;
    const auto goes_on = [&] { return at < found.stop && stack_[at].number == number; };
    Value* value = unknown_value(stack_[at++], levels);
    if (goes_on()) {
      Value* list = arena_.make(Form::kList);
      Appender items(list);
      items.add(std::exchange(value, list));
      while (goes_on()) items.add(unknown_value(stack_[at++], levels));
    }
    members.add(arena_.digits(number), value);
  }
}

Value* Decoder::unknown_value(WireField field, int levels) {
  const Bytes data = field.data;
  if (field.wire_type == kVarint) return arena_.make(Form::kNumber, data, FieldType::kInt64);
  if (field.wire_type == kDelimited) {
    if (is_plain_text(data)) return arena_.make(Form::kText, data);
    if (levels > 0 && is_canonical(data)) return unknown_message(data, levels - 1);
    return arena_.make(Form::kBytes, data);
  }
  Value* tagged = arena_.make(Form::kObject);
  if (field.wire_type == kGroup) {
    require(levels > 1);
    tagged->prepend("group", unknown_message(data, levels - 2));
    return tagged;
  }
  const bool is_wide = field.wire_type == kFixed64;
  const double size = std::fabs(is_wide ? load<double>(data.data()) : load<float>(data.data()));
  if ((1e-20 < size && size < 1e20) || data.find_first_not_of('\0') == Bytes::npos) {
    const FieldType type = is_wide ? FieldType::kDouble : FieldType::kFloat;
    tagged->prepend(is_wide ? "double" : "float", arena_.make(Form::kNumber, data, type));
  } else {
    const FieldType type = is_wide ? FieldType::kFixed64 : FieldType::kFixed32;
    tagged->prepend(is_wide ? "fixed64" : "fixed32", arena_.make(Form::kNumber, data, type));
  }
  return tagged;
}

Value* Decoder::unknown_message(Bytes body, int levels) {
  const size_t start = stack_.size();
  for (WireField field; !body.empty(); push(field, 0, start))
    require(take_field(body, field, levels));
  Value* object = arena_.make(Form::kObject);
  Appender members(object);
  add_by_number(members, {start, stack_.size()}, levels);
  stack_.resize(start);
  return object;
}

}  // namespace tfr::proto
