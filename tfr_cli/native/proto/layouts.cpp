// Events and ranking lists, as event.py and elwc.py show them.
#include <functional>

#include "proto/decoder.h"

namespace tfr::proto {
namespace {

constexpr Bytes kZeros("\0\0\0\0\0\0\0\0", 8);

bool has_unknown_fields(const Value& message) {
  for (const Value* member = message.first; member; member = member->next) {
    if (member->name[0] <= '9') return true;
  }
  return false;
}

}  // namespace

Value* Decoder::event(Value* fields) {
  Value* wall_time = fields->take("wall_time");
  Value* step = fields->take("step");
  if (!wall_time) wall_time = arena_.make(Form::kNumber, kZeros, FieldType::kDouble);
  if (!step) step = arena_.make(Form::kNumber, kZeros, FieldType::kSfixed64);

  const Value* summary = fields->find("summary");
  Value* values = summary ? summary->find("value") : nullptr;
  if (values && !values->next) {
    fields->take("summary");
    for (Value* value = values->first; value; value = value->next) flatten_summary_value(value);
    const Value& lone = *values->first;
    values->name = "values";
    Value** end = &fields->first;
    while (*end) end = &(*end)->next;
    *end = lone.next || has_unknown_fields(lone) ? values : lone.first;
  }
  fields->prepend("wall_time", wall_time);
  fields->prepend("step", step);
  return fields;
}

void Decoder::flatten_summary_value(Value* fields) {
  Value* tag = fields->take("tag");
  if (Value* simple = fields->take("simple_value")) {
    fields->prepend("value", simple);
  } else if (Value* stored = fields->find("tensor")) {
    Value* row = tensor(stored);
    Value* values = row->find("values");
    if (row->find("shape")->bytes.empty() && values->form != Form::kBytes) {
      fields->take("tensor");
      fields->prepend("dtype", row->find("dtype"));
      fields->prepend("value", values);
    } else {
      stored->first = row->first;
    }
  }
  fields->prepend("tag", tag ? tag : arena_.word(""));
}

// Its Examples are left to their own parser, which defines what one is.
Value* Decoder::ranking_list(Bytes payload) {
  constexpr uint32_t kExamples = 1, kContext = 2;
  Value* examples = arena_.make(Form::kList);
  Appender items(examples);
  std::string context;
  for (WireField field; !payload.empty();) {
    require(take_field(payload, field, 0) && field.wire_type == kDelimited);
    require(field.number == kExamples || field.number == kContext);
    if (field.number == kContext) {
      context += field.data;
    } else {
      items.add(example(field.data));
    }
  }
  Value* row = arena_.make(Form::kObject);
  row->prepend("examples", examples);
  row->prepend("context", example(arena_.copy(context)));
  return row;
}

Value* Decoder::example(Bytes payload) {
  constexpr uint32_t kRefused = kMalformed | kForeign | kSequence | kUnknownOuter | kUnknownInner;
  require(!(examples_.parse(payload) & kRefused));
  Value* object = arena_.make(Form::kObject);
  object->is_example = true;
  Appender members(object);
  for (Feature feature : examples_.features) {
    // The parser keeps joined runs only until its next call.
    const std::less<const char*> before;
    const char* at = feature.values.data();
    if (before(at, payload.data()) || !before(at, payload.data() + payload.size()))
      feature.values = arena_.copy(feature.values);
    Value* list = arena_.make(feature.kind == kNoKind ? Form::kNull : Form::kList);
    if (feature.kind == kBytes) {
      Appender items(list);
      feature.each_bytes([&](Bytes item) { items.add(arena_.make(Form::kBytes, item)); });
    } else if (feature.kind != kNoKind) {
      list->form = Form::kNumbers;
      list->type = feature.kind == kFloat ? FieldType::kFloat : FieldType::kInt64;
      list->bytes = feature.values;
    }
    list->is_example = feature.kind != kNoKind;
    members.add(feature.name, list);
  }
  return object;
}

}  // namespace tfr::proto
