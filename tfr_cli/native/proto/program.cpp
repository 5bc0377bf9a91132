// A `Program`, from its declaration in decoder.py.
#include "proto/decoder.h"
#include "support/state.h"

namespace tfr::proto {
namespace {

template <class Visit>
void each_item(PyObject* sequence, Visit visit) {
  const Ref items(PySequence_Tuple(sequence));
  for (Py_ssize_t i = 0; i < PyTuple_Size(items.get()); ++i) visit(PyTuple_GetItem(items.get(), i));
}

void require_sound(bool sound) {
  if (!sound) throw std::invalid_argument("the message types are not declared soundly");
}

WireType wire_type_of(FieldType type) {
  if (const size_t width = fixed_width(type)) return width == 8 ? kFixed64 : kFixed32;
  if (type == FieldType::kString || type == FieldType::kBytes || type == FieldType::kMessage)
    return kDelimited;
  return type == FieldType::kGroup ? kGroup : kVarint;
}

Field field_of(PyObject* declared, int message_count) {
  Field field;
  const char* name;
  int type, shown, is_repeated, is_map, is_closed, may_be_bytes;
  PyObject* symbols;
  parse_args(declared, "IsiippiiOpp", &field.number, &name, &type, &shown, &is_repeated, &is_map,
             &field.oneof, &field.message, &symbols, &is_closed, &may_be_bytes);
  field.name = name;
  field.type = static_cast<FieldType>(type);
  field.wire_type = wire_type_of(field.type);
  field.shown = static_cast<Shown>(shown);
  field.is_repeated = is_repeated;
  field.is_map = is_map;
  field.is_closed = is_closed;
  field.may_be_bytes = may_be_bytes;
  const bool has_message = field.type == FieldType::kMessage || field.type == FieldType::kGroup;
  require_sound(has_message == (field.message >= 0) && field.message < message_count);
  require_sound(has_message || !is_map);
  each_item(symbols, [&](PyObject* symbol) {
    int number;
    parse_args(symbol, "is", &number, &name);
    field.symbols[number] = name;
  });
  return field;
}

Message message_of(PyObject* declared, int message_count) {
  constexpr uint32_t kLowNumbers = 256;
  Message message;
  message.is_supported = declared != Py_None;
  if (!message.is_supported) return message;
  each_item(declared, [&](PyObject* item) {
    Field field = field_of(item, message_count);
    if (field.shown == Shown::kAlways) message.always_shown.push_back(message.fields.size());
    message.oneofs = std::max<size_t>(message.oneofs, field.oneof + 1);
    message.fields.push_back(std::move(field));
  });
  const uint32_t highest = message.fields.empty() ? 0 : message.fields.back().number;
  for (uint32_t number = 0; number <= std::min(highest, kLowNumbers); ++number)
    message.low_slots.push_back(message.find_slot(number));
  return message;
}

Dtype dtype_of(PyObject* declared) {
  const char *symbol, *name, *field, *code;
  unsigned int width, parts;
  parse_args(declared, "ssssII", &symbol, &name, &field, &code, &width, &parts);
  require_sound(parts > 0);
  return {symbol, name, field, code[0], width / parts, parts};
}

PyObject* proto_program(PyObject* args) {
  int layout;
  PyObject *messages, *dtypes;
  long long depth, expansion;
  parse_args(args, "iO!OLL", &layout, &PyList_Type, &messages, &dtypes, &depth, &expansion);
  auto program = std::make_unique<Program>();
  program->layout = static_cast<Layout>(layout);
  program->depth_limit = depth;
  program->expansion_limit = expansion;
  const int count = static_cast<int>(PyList_Size(messages));
  require_sound(count > 0);
  each_item(messages, [&](PyObject* one) { program->messages.push_back(message_of(one, count)); });
  each_item(dtypes, [&](PyObject* one) { program->dtypes.push_back(dtype_of(one)); });
  return hold(std::move(program));
}

const Export<proto_program> export_program("proto_program");

}  // namespace

uint32_t Message::find_slot(uint32_t number) const {
  const auto found = std::partition_point(fields.begin(), fields.end(),
                                          [&](const Field& one) { return one.number < number; });
  const bool is_known = found != fields.end() && found->number == number;
  return static_cast<uint32_t>(is_known ? found - fields.begin() : fields.size());
}

}  // namespace tfr::proto
