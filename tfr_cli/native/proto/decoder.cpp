// A message of known type, as the protobuf library parses it and `message_row` shows it.
//
// A message's fields are first listed on a stack, and put in order of number. Each value is then
// made from all its occurrences at once, so that nothing needs to be merged afterwards.
#include "proto/decoder.h"

namespace tfr::proto {
namespace {

// Well inside the library's 100 levels, which its releases count differently.
constexpr int64_t kDeepest = 64;
constexpr int64_t kDeepestByNumber = 32;  // As in fields.py.
constexpr uint32_t kNoSlot = UINT32_MAX;

Bytes zero_of(const Field& field) {
  const size_t size = field.wire_type == kVarint ? 1 : fixed_width(field.type);
  return Bytes("\0\0\0\0\0\0\0\0", size);
}

bool is_zero(const Field& field, Bytes data) {
  if (field.wire_type != kVarint) return data == zero_of(field);
  const bool is_wide = field.type == FieldType::kInt64 || field.type == FieldType::kUint64 ||
                       field.type == FieldType::kSint64 || field.type == FieldType::kBool;
  return !(varint_of(data) & (is_wide ? UINT64_MAX : UINT32_MAX));
}

// An entry of a map. Its key is text or a number, and the other of the two is empty.
struct Entry {
  Bytes text;
  uint64_t rank = 0;
  Value* value;

  bool operator<(const Entry& other) const {
    return rank != other.rank ? rank < other.rank : text < other.text;
  }
};

}  // namespace

const Value& Decoder::decode(Bytes payload) {
  require(payload.size() <= INT32_MAX);
  arena_.clear();
  stack_.clear();
  unstored_ = 0;
  const Value* tree = root(payload);
  // `--decode` counts a row's weight beyond four for each byte. Stored text and numbers are one.
  surplus_ += arena_.weight - std::min(arena_.weight, 3 * payload.size());
  require(surplus_ <= program_.expansion_limit);
  return *tree;
}

Value* Decoder::root(Bytes payload) {
  if (program_.layout == Layout::kRankingList) return ranking_list(payload);
  push({payload, 0, kDelimited}, 0, 0);
  const int levels = static_cast<int>(std::min(program_.depth_limit, kDeepest));
  Value* fields = message(program_.messages[0], {0, 1}, levels);
  if (program_.layout == Layout::kMessage) return fields;
  if (program_.layout == Layout::kTensor) return tensor(fields);
  // Unknown fields stand last, so here the payload has no other.
  require(payload.empty() || (fields->first && fields->first->name[0] > '9'));
  return event(fields);
}

// A number that a closed enum lacks is an unknown field.
void Decoder::push_closed(const Message& type, uint32_t slot, Bytes number, size_t start) {
  const Field& field = type.fields[slot];
  const int64_t wide = static_cast<int64_t>(varint_of(number));
  const bool is_known = field.symbols.count(static_cast<int32_t>(wide));
  // For the others, the library's releases differ.
  require(wide == static_cast<int32_t>(wide) && (is_known || (wide >= 0 && !field.is_extension())));
  push({number, field.number, kVarint}, is_known ? slot : type.fields.size(), start);
}

void Decoder::scan(const Message& type, Bytes body, size_t start, int levels) {
  const uint32_t unknown = static_cast<uint32_t>(type.fields.size());
  for (WireField found; !body.empty();) {
    require(take_field(body, found, levels) && found.wire_type != kGroupEnd);
    const uint32_t slot = type.slot_of(found.number);
    const Field* field = slot == unknown ? nullptr : &type.fields[slot];
    if (field && found.wire_type == field->wire_type) {
      if (field->is_closed) {
        push_closed(type, slot, found.data, start);
      } else {
        push(found, slot, start);
      }
    } else if (!field || found.wire_type != kDelimited || !field->is_packable()) {
      require(!field || field->type != FieldType::kGroup);  // The library's releases differ.
      push(found, unknown, start);
    } else if (field->is_closed) {
      require(!field->is_extension());  // It may be listed with no values.
      for (Bytes number; !found.data.empty(); push_closed(type, slot, number, start))
        require(take_varint_bytes(found.data, number));
    } else {
      const size_t width = fixed_width(field->type);
      require(width ? found.data.size() % width == 0 : is_packed_varints(found.data));
      push(found, slot, start);
    }
  }
}

// Of a oneof, only the last member stays, from where it last took over. The rest must still parse.
void Decoder::drop_overridden(const Message& type, size_t start, int levels) {
  const size_t stop = stack_.size();
  const uint32_t settled = kNoSlot - 1;
  std::vector<size_t> dropped;
  winners_.assign(type.oneofs, kNoSlot);
  for (size_t at = stop; at-- > start;) {
    const uint32_t slot = stack_[at].slot;
    if (slot == type.fields.size() || type.fields[slot].oneof < 0) continue;
    uint32_t& winner = winners_[type.fields[slot].oneof];
    winner = winner == kNoSlot || winner == slot ? slot : settled;
    if (winner == settled) dropped.push_back(at);
  }
  if (dropped.empty()) return;
  for (const size_t at : dropped) {
    single(type.fields[stack_[at].slot], {at, at + 1}, levels);
    stack_[at].slot = kNoSlot;
  }
  const auto is_dropped = [](const Occurrence& one) { return one.slot == kNoSlot; };
  stack_.erase(std::remove_if(stack_.begin() + start, stack_.end(), is_dropped), stack_.end());
}

void Decoder::sort_by_slot(Range range) {
  const auto first = stack_.begin() + range.start, last = stack_.begin() + range.stop;
  const auto before = [](const Occurrence& a, const Occurrence& b) {
    return a.slot != b.slot ? a.slot < b.slot : a.position < b.position;
  };
  if (!std::is_sorted(first, last, before)) std::sort(first, last, before);
}

// `levels` is how many messages may still open, with this one.
Value* Decoder::message(const Message& type, Range pieces, int levels) {
  require(type.is_supported && --levels >= 0);
  const size_t start = stack_.size();
  for (size_t at = pieces.start; at < pieces.stop; ++at) scan(type, stack_[at].data, start, levels);
  if (type.oneofs) drop_overridden(type, start, levels);
  const size_t stop = stack_.size();
  sort_by_slot({start, stop});

  Value* object = arena_.make(Form::kObject);
  Appender members(object);
  const uint32_t unknown = static_cast<uint32_t>(type.fields.size());
  auto shown = type.always_shown.begin();
  for (Range found{start, start};; found.start = found.stop) {
    uint32_t slot = found.start < stop ? stack_[found.start].slot : unknown;
    if (shown != type.always_shown.end() && *shown <= slot) slot = *shown++;
    while (found.stop < stop && stack_[found.stop].slot == slot) ++found.stop;
    if (slot == unknown) {
      const int64_t by_number = std::min(kDeepestByNumber, program_.depth_limit / 2 - 2);
      if (found.start < stop) add_by_number(members, found, static_cast<int>(by_number));
      break;
    }
    const Field& field = type.fields[slot];
    if (Value* value = field_value(field, found, levels)) members.add(field.name, value);
  }
  stack_.resize(start);
  return object;
}

// Null if the field is not shown.
Value* Decoder::field_value(const Field& field, Range found, int levels) {
  if (!field.is_repeated) {
    Value* value = single(field, found, levels);
    const bool is_hidden =
        field.shown == Shown::kUnlessZero && is_zero(field, stack_[found.stop - 1].data);
    return is_hidden ? nullptr : value;
  }
  if (field.is_map) return map(field, found, levels);
  if (field.is_packable()) return numbers(field, found);
  Value* list = arena_.make(Form::kList);
  Appender items(list);
  for (size_t at = found.start; at < found.stop; ++at)
    items.add(single(field, {at, at + 1}, levels));
  return list;
}

// A message is merged from its occurrences. Of anything else, the last one counts.
Value* Decoder::single(const Field& field, Range found, int levels) {
  if (field.message >= 0) return message(program_.messages[field.message], found, levels);
  if (found.start == found.stop) return scalar(field, zero_of(field));
  for (; found.start + 1 < found.stop; ++found.start) scalar(field, stack_[found.start].data);
  return scalar(field, stack_[found.start].data);
}

Value* Decoder::scalar(const Field& field, Bytes data) {
  if (field.type == FieldType::kBytes) return arena_.make(Form::kBytes, data);
  if (field.type == FieldType::kString) {
    if (is_utf8(data)) return arena_.make(Form::kText, data);
    require(field.may_be_bytes);
    return arena_.make(Form::kBytes, data);
  }
  if (field.type == FieldType::kEnum) {
    const auto symbol = field.symbols.find(static_cast<int32_t>(varint_of(data)));
    if (symbol != field.symbols.end()) return arena_.word(symbol->second);
  }
  return arena_.make(Form::kNumber, data, field.type);
}

// Packed runs and single values, in any mix, are one run once they are joined.
Value* Decoder::numbers(const Field& field, Range found) {
  Bytes run = found.start < found.stop ? stack_[found.start].data : Bytes();
  if (found.stop - found.start > 1) {
    size_t size = 0;
    for (size_t at = found.start; at < found.stop; ++at) size += stack_[at].data.size();
    char* joined = arena_.room(size);
    run = Bytes(joined, size);
    for (size_t at = found.start; at < found.stop; ++at)
      joined = std::copy(stack_[at].data.begin(), stack_[at].data.end(), joined);
  }
  if (run.empty() && field.shown != Shown::kAlways) {
    require(!field.is_extension());
    return nullptr;
  }
  if (field.type != FieldType::kEnum) return arena_.make(Form::kNumbers, run, field.type);
  Value* list = arena_.make(Form::kList);
  Appender items(list);
  for (Bytes number; !run.empty(); items.add(scalar(field, number)))
    require(take_varint_bytes(run, number));
  return list;
}

Value* Decoder::map(const Field& field, Range found, int levels) {
  std::vector<Entry> entries;
  entries.reserve(found.stop - found.start);
  for (size_t at = found.start; at < found.stop; ++at) {
    const Value* pair = message(program_.messages[field.message], {at, at + 1}, levels);
    // With an unknown field, the library makes the whole entry one.
    require(pair->count() == 2 && pair->first->form != Form::kBytes);
    const Value& key = *pair->first;
    Entry entry{{}, 0, key.next};
    if (key.form == Form::kText) {
      entry.value->name = entry.text = key.bytes;
    } else {
      key.each_number([&](auto number) {
        using Number = decltype(number);
        if constexpr (std::is_same_v<Number, bool>) {
          entry.value->name = number ? "true" : "false";
          entry.rank = number;
        } else if constexpr (std::is_integral_v<Number>) {
          entry.value->name = arena_.digits(number);
          entry.rank = static_cast<uint64_t>(number) ^ uint64_t { std::is_signed_v<Number> } << 63;
        }
      });
    }
    entries.push_back(entry);
  }
  if (!std::is_sorted(entries.begin(), entries.end()))
    std::stable_sort(entries.begin(), entries.end());
  Value* object = arena_.make(Form::kObject);
  Appender members(object);
  for (size_t i = 0; i < entries.size(); ++i) {
    if (i + 1 == entries.size() || entries[i] < entries[i + 1]) members.add(entries[i].value);
  }
  return object;
}

}  // namespace tfr::proto
