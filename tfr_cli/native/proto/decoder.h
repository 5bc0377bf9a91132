// Makes the tree of each payload. Wherever `decode` in Python would refuse one, and at forms that
// hardly occur, it throws `Unusual`. The declarations are explained in decoder.py.
#pragma once

#include <map>

#include "example/wire.h"
#include "proto/values.h"
#include "proto/wire.h"

namespace tfr::proto {

enum class Layout { kMessage, kEvent, kTensor, kRankingList };
enum class Shown { kIfPresent, kAlways, kUnlessZero };

struct Field {
  std::string name;
  uint32_t number;
  FieldType type;
  WireType wire_type;  // Of one value.
  Shown shown;
  bool is_repeated, is_map, is_closed, may_be_bytes;
  int oneof, message;  // Or -1.
  std::map<int32_t, std::string> symbols;

  bool is_extension() const { return name[0] == '['; }
  bool is_packable() const { return is_repeated && wire_type != kDelimited && wire_type != kGroup; }
};

struct Message {
  bool is_supported = true;
  std::vector<Field> fields;           // In order of number. A field's place here is its slot.
  std::vector<uint32_t> always_shown;  // Slots.
  std::vector<uint32_t> low_slots;     // By number, for the low ones.
  size_t oneofs = 0;

  // Past the last field, for an unknown number.
  uint32_t slot_of(uint32_t number) const {
    return number < low_slots.size() ? low_slots[number] : find_slot(number);
  }
  uint32_t find_slot(uint32_t number) const;
};

struct Dtype {
  std::string symbol, name, field;
  char code;
  size_t width, parts;  // `width` is that of one part.
};

// All that a decoder knows. It never changes, so threads share it.
struct Program {
  static constexpr char kName[] = "tfr.proto.Program";

  Layout layout;
  std::vector<Message> messages;  // The first is the payloads' own.
  std::vector<Dtype> dtypes;
  int64_t depth_limit;
  uint64_t expansion_limit;
};

class Decoder {
 public:
  explicit Decoder(const Program& program) : program_(program) {}

  // The tree lasts until the next call.
  const Value& decode(Bytes payload);

 private:
  // A field as it stands on the wire, among those of its message.
  struct Occurrence : WireField {
    uint32_t slot;
    uint32_t position;
  };
  struct Range {
    size_t start, stop;  // In `stack_`.
  };

  // `start` is where its message's occurrences begin.
  TFR_ALWAYS_INLINE void push(const WireField& field, uint32_t slot, size_t start) {
    stack_.push_back({field, slot, static_cast<uint32_t>(stack_.size() - start)});
  }

  // decoder.cpp
  Value* root(Bytes payload);
  Value* message(const Message& type, Range pieces, int levels);
  void scan(const Message& type, Bytes body, size_t start, int levels);
  void push_closed(const Message& type, uint32_t slot, Bytes number, size_t start);
  void drop_overridden(const Message& type, size_t start, int levels);
  void sort_by_slot(Range range);
  Value* field_value(const Field& field, Range found, int levels);
  Value* single(const Field& field, Range found, int levels);
  Value* scalar(const Field& field, Bytes data);
  Value* numbers(const Field& field, Range found);
  Value* map(const Field& field, Range found, int levels);

  // by_number.cpp
  void add_by_number(Appender& members, Range found, int levels);
  Value* unknown_value(WireField field, int levels);
  Value* unknown_message(Bytes body, int levels);

  // layouts.cpp
  Value* event(Value* fields);
  void flatten_summary_value(Value* fields);
  Value* ranking_list(Bytes payload);
  Value* example(Bytes payload);

  // tensors.cpp
  Value* tensor(Value* fields);
  void count_unstored(uint64_t values);
  Value* tensor_numbers(const Dtype& dtype, const Value* stored, size_t count);
  Value* nested(Value* flat, const size_t* lengths, size_t rank);

  const Program& program_;
  Arena arena_;
  std::vector<Occurrence> stack_;  // Those of each message that is open.
  std::vector<uint32_t> winners_;
  std::vector<size_t> shape_;
  ExampleParser examples_;
  uint64_t unstored_ = 0;  // The values and lists that this payload's tensors were filled with.
  uint64_t surplus_ = 0;   // How much more all the rows weigh than their payloads explain.
};

// Visits the tree of each value in a column of bytes.
template <class Visit>
void each_tree(const Program& program, const columns::Column& payloads, Visit visit) {
  require(payloads.type->storage == columns::Storage::kBytes);
  Decoder decoder(program);
  for (size_t i = 0; i < payloads.length; ++i) {
    require(!payloads.is_null(i));
    visit(decoder.decode(payloads.bytes(i)));
  }
}

}  // namespace tfr::proto
