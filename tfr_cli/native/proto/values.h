// One decoded payload as a tree, from which its JSON, its row, its tally and its columns are made.
#pragma once

#include <charconv>
#include <type_traits>

#include "columns/column.h"

namespace tfr::proto {

using columns::Unusual;

inline void require(bool usual) {
  if (!usual) throw Unusual();
}

// A field's type, numbered as in descriptor.proto.
enum class FieldType : uint8_t {
  kDouble = 1,
  kFloat,
  kInt64,
  kUint64,
  kInt32,
  kFixed64,
  kFixed32,
  kBool,
  kString,
  kGroup,
  kMessage,
  kBytes,
  kUint32,
  kEnum,
  kSfixed32,
  kSfixed64,
  kSint32,
  kSint64,
};

// The bytes of each number, or 0 for varints.
inline size_t fixed_width(FieldType type) {
  using T = FieldType;
  if (type == T::kDouble || type == T::kFixed64 || type == T::kSfixed64) return 8;
  return type == T::kFloat || type == T::kFixed32 || type == T::kSfixed32 ? 4 : 0;
}

enum class Form : uint8_t {
  kNull,
  kNumber,   // `bytes` has one, as the wire has it.
  kNumbers,  // A list. `bytes` has them packed.
  kText,
  kBytes,
  kList,
  kObject,
};

struct Value {
  Bytes name;  // In an object.
  Bytes bytes;
  Value* first = nullptr;  // Of a list or an object.
  Value* next = nullptr;
  Form form = Form::kNull;
  FieldType type = FieldType::kBytes;  // Of its numbers.
  bool is_example = false;             // Or one of an Example's features. Their rows have classes.

  bool is_list() const { return form == Form::kList || form == Form::kNumbers; }

  // How many numbers, items or members it has.
  size_t count() const {
    size_t found = 0;
    if (form == Form::kNumber || form == Form::kNumbers) {
      if (const size_t width = fixed_width(type)) return bytes.size() / width;
      for (const uint8_t byte : bytes) found += byte < 0x80;
    }
    for (const Value* inner = first; inner; inner = inner->next) ++found;
    return found;
  }

  Value* find(Bytes wanted) const {
    Value* member = first;
    while (member && member->name != wanted) member = member->next;
    return member;
  }

  // Unlinks a member. Null if there is none.
  Value* take(Bytes wanted) {
    Value** link = &first;
    while (*link && (*link)->name != wanted) link = &(*link)->next;
    return *link ? std::exchange(*link, (*link)->next) : nullptr;
  }

  void prepend(Bytes key, Value* member) {
    member->name = key;
    member->next = std::exchange(first, member);
  }

  // Visits each number as a bool, int64_t, uint64_t, float or double.
  template <class Visit>
  TFR_ALWAYS_INLINE void each_number(Visit visit) const {
    switch (type) {
      case FieldType::kDouble:
        return each_fixed<double, double>(visit);
      case FieldType::kFloat:
        return each_fixed<float, float>(visit);
      case FieldType::kFixed64:
        return each_fixed<uint64_t, uint64_t>(visit);
      case FieldType::kFixed32:
        return each_fixed<uint32_t, int64_t>(visit);
      case FieldType::kSfixed64:
        return each_fixed<int64_t, int64_t>(visit);
      case FieldType::kSfixed32:
        return each_fixed<int32_t, int64_t>(visit);
      case FieldType::kBool:
        return each_varint([&](uint64_t bits) { visit(bits != 0); });
      case FieldType::kUint64:
        return each_varint(visit);
      default:
        return each_varint([&](uint64_t bits) { visit(integer_of(bits)); });
    }
  }

  // For one number of a signed type.
  int64_t integer() const {
    int64_t found = 0;
    each_varint([&](uint64_t bits) { found = integer_of(bits); });
    return found;
  }

 private:
  template <class Stored, class Visited, class Visit>
  void each_fixed(Visit& visit) const {
    for (size_t at = 0; at < bytes.size(); at += sizeof(Stored))
      visit(Visited{load<Stored>(bytes.data() + at)});
  }

  template <class Visit>
  void each_varint(Visit visit) const {
    uint64_t bits;
    for (Bytes rest = bytes; take_listed_varint(rest, bits);) visit(bits);
  }

  int64_t integer_of(uint64_t bits) const {
    if (type == FieldType::kInt64) return static_cast<int64_t>(bits);
    if (type != FieldType::kSint64) bits = static_cast<uint32_t>(bits);
    if (type == FieldType::kUint32) return static_cast<int64_t>(bits);
    if (type == FieldType::kSint32 || type == FieldType::kSint64)
      return static_cast<int64_t>((bits >> 1) ^ (0 - (bits & 1)));
    return static_cast<int32_t>(bits);
  }
};

// Adds to the end of a list or an object that was empty.
class Appender {
 public:
  explicit Appender(Value* parent) : link_(&parent->first) {}

  void add(Value* item) {
    *link_ = item;
    link_ = &item->next;
  }
  void add(Bytes name, Value* member) {
    member->name = name;
    add(member);
  }

 private:
  Value** link_;
};

// Holds a tree, and the bytes that it does not share with its payload, until `clear`.
class Arena {
 public:
  // With its payload's size, this bounds the `weight` of a row.
  size_t weight = 0;

  void clear() {
    weight = used_ = 0;
    if (blocks_.size() > 1) blocks_.erase(blocks_.begin(), blocks_.end() - 1);
  }

  char* room(size_t size) {
    size = (size + 7) / 8 * 8;
    if (size >= capacity_ - used_) grow(size);
    return blocks_.back().get() + std::exchange(used_, used_ + size);
  }

  Value* make(Form form, Bytes bytes = {}, FieldType type = FieldType::kBytes) {
    ++weight;
    return new (room(sizeof(Value))) Value{{}, bytes, nullptr, nullptr, form, type, false};
  }

  // Text that the payload does not hold, such as an enum's name.
  Value* word(Bytes text) {
    weight += text.size();
    return make(Form::kText, text);
  }

  Bytes copy(Bytes bytes) {
    char* at = room(bytes.size());
    std::copy(bytes.begin(), bytes.end(), at);
    return Bytes(at, bytes.size());
  }

  template <class Integer>
  Bytes digits(Integer number) {
    char* at = room(20);
    return Bytes(at, std::to_chars(at, at + 20, number).ptr - at);
  }

 private:
  TFR_NEVER_INLINE void grow(size_t size) {
    capacity_ = std::max(size, capacity_ + capacity_ / 2) + 4096;
    blocks_.push_back(std::unique_ptr<char[]>(new char[capacity_]));
    used_ = 0;
  }

  std::vector<std::unique_ptr<char[]>> blocks_;
  size_t capacity_ = 0, used_ = 0;  // Of the last block.
};

}  // namespace tfr::proto
