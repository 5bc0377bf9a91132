// A TensorProto as its dtype, shape and nested values. See tensor.py, which keeps the rare forms.
#include <cmath>
#include <limits>

#include "proto/decoder.h"

namespace tfr::proto {
namespace {

constexpr size_t kHighestRank = 32;
constexpr size_t kMostUnstored = 16;  // In a payload. Enough for scalars that are left at zero.

double half_as_double(uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  double size = exponent ? std::ldexp(fraction + 1024, exponent - 25) : std::ldexp(fraction, -24);
  if (exponent == 31) size = fraction ? std::numeric_limits<double>::quiet_NaN() : HUGE_VAL;
  return bits >> 15 ? -size : size;
}

// One of an integer or 16-bit dtype, from `tensor_content`.
int64_t stored_integer(const Dtype& dtype, const char* at) {
  uint64_t bits = 0;
  std::memcpy(&bits, at, dtype.width);
  const bool is_signed = dtype.code >= 'a';
  const uint64_t sign = is_signed ? uint64_t{1} << (8 * dtype.width - 1) : 0;
  return static_cast<int64_t>((bits ^ sign) - sign);
}

FieldType type_in_tree(const Dtype& dtype) {
  if (dtype.code == '?') return FieldType::kBool;
  if (dtype.code == 'f') return FieldType::kFloat;
  if (dtype.code == 'd' || dtype.field == "half_val") return FieldType::kDouble;
  return dtype.code == 'Q' ? FieldType::kFixed64 : FieldType::kSfixed64;
}

size_t width_in_tree(FieldType type) { return std::max<size_t>(fixed_width(type), 1); }

}  // namespace

void Decoder::count_unstored(uint64_t values) {
  unstored_ += values;
  require(unstored_ <= std::min<uint64_t>(kMostUnstored, program_.expansion_limit));
  arena_.weight += values;
}

// All its `count` numbers in one list, each of the same width.
Value* Decoder::tensor_numbers(const Dtype& dtype, const Value* stored, size_t count) {
  const FieldType type = type_in_tree(dtype);
  const size_t width = width_in_tree(type);
  const bool is_content = stored && stored->form == Form::kBytes;
  const size_t given = !stored ? 0 : is_content ? count : stored->count();
  require(given <= count && given % dtype.parts == 0);
  require(!is_content || stored->bytes.size() == count * dtype.width);
  count_unstored(count - given);
  const bool is_real = dtype.code == 'f' || dtype.code == 'd';
  if (is_real && stored && given == count) return arena_.make(Form::kNumbers, stored->bytes, type);

  char* const start = arena_.room(count * width);
  char* at = start;
  const bool is_half = dtype.field == "half_val", is_brain_float = is_half && dtype.code == 'H';
  const auto put = [&](int64_t number) {
    if (is_half) {
      const uint16_t bits = static_cast<uint16_t>(number);
      number = bit_cast<int64_t>(is_brain_float ? bit_cast<float>(uint32_t{bits} << 16)
                                                : half_as_double(bits));
    } else if (type == FieldType::kBool) {
      number = number != 0;
    } else {
      require(stored_integer(dtype, reinterpret_cast<const char*>(&number)) == number);
    }
    std::memcpy(std::exchange(at, at + width), &number, width);
  };
  if (is_real && stored) {
    at = std::copy(stored->bytes.begin(), stored->bytes.end(), at);
  } else if (is_content) {
    for (size_t i = 0; i < count; ++i)
      put(stored_integer(dtype, stored->bytes.data() + i * dtype.width));
  } else if (stored) {
    stored->each_number([&](auto number) { put(static_cast<int64_t>(number)); });
  }
  // The last value, or zero, fills the rest.
  for (; at < start + count * width; ++at) *at = given ? *(at - width * dtype.parts) : '\0';
  return arena_.make(Form::kNumbers, Bytes(start, count * width), type);
}

// Takes values off the front of `flat`.
Value* Decoder::nested(Value* flat, const size_t* lengths, size_t rank) {
  if (rank < 2 && flat->form == Form::kNumbers) {
    const size_t size = (rank ? lengths[0] : 1) * width_in_tree(flat->type);
    Bytes taken;
    take_bytes(flat->bytes, size, taken);
    return arena_.make(rank ? Form::kNumbers : Form::kNumber, taken, flat->type);
  }
  if (!rank) {
    Value* item = flat->first;
    flat->first = std::exchange(item->next, nullptr);
    return item;
  }
  Value* list = arena_.make(Form::kList);
  Appender items(list);
  for (size_t i = 0; i < lengths[0]; ++i) items.add(nested(flat, lengths + 1, rank - 1));
  return list;
}

// Takes `fields` apart.
Value* Decoder::tensor(Value* fields) {
  const Value* symbol = fields->take("dtype");
  require(symbol && symbol->form == Form::kText);
  const auto dtype = std::find_if(program_.dtypes.begin(), program_.dtypes.end(),
                                  [&](const Dtype& one) { return one.symbol == symbol->bytes; });
  require(dtype != program_.dtypes.end());

  Value* shape = fields->take("tensor_shape");
  const Value* dims = shape ? shape->take("dim") : nullptr;
  require(!shape || !shape->first);
  shape_.clear();
  uint64_t size = 1, lists = 0;
  for (Value* dim = dims ? dims->first : nullptr; dim; dim = dim->next) {
    const Value* given = dim->take("size");
    const uint64_t length = given ? given->integer() : 0;
    lists += size;
    size *= length;
    require(!dim->first && length <= INT32_MAX && size <= INT32_MAX);
    shape_.push_back(length);
  }
  const size_t rank = shape_.size();
  require(rank <= kHighestRank && static_cast<int64_t>(rank) <= program_.depth_limit);
  count_unstored(lists - std::min(lists, 4 * size + 1));

  const bool is_strings = !dtype->width;
  Value* stored = fields->take(dtype->field);
  if (!stored && !is_strings) stored = fields->take("tensor_content");
  require(!fields->first);
  if (is_strings) {
    if (!stored) stored = arena_.make(Form::kList);
    require(stored->count() == size);
  } else {
    stored = tensor_numbers(*dtype, stored, size * dtype->parts);
  }

  char* lengths = arena_.room(8 * rank);
  for (size_t i = 0; i < rank; ++i) {
    const uint64_t length = shape_[i];
    std::memcpy(lengths + 8 * i, &length, 8);
  }
  if (dtype->parts > 1) shape_.push_back(dtype->parts);
  Value* row = arena_.make(Form::kObject);
  row->prepend("values", nested(stored, shape_.data(), shape_.size()));
  row->prepend("shape",
               arena_.make(Form::kNumbers, Bytes(lengths, 8 * rank), FieldType::kSfixed64));
  row->prepend("dtype", arena_.word(dtype->name));
  return row;
}

}  // namespace tfr::proto
