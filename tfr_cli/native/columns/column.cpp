// The parts of `column.h` that are not in a hot loop.
#include "columns/column.h"

#include <array>

namespace tfr::columns {
namespace {

struct KindName {
  Bytes name;
  Kind kind;
  Storage storage;
  size_t width = 0;
  int scale = 0;
};

constexpr KindName kKinds[] = {
    {"null", Kind::kNull, Storage::kNothing},
    {"boolean", Kind::kBoolean, Storage::kBits},
    {"int", Kind::kInt, Storage::kNumbers, 4},
    {"long", Kind::kLong, Storage::kNumbers, 8},
    {"float", Kind::kFloat, Storage::kNumbers, 4},
    {"double", Kind::kDouble, Storage::kNumbers, 8},
    {"bytes", Kind::kBytes, Storage::kBytes},
    {"string", Kind::kString, Storage::kBytes},
    {"array", Kind::kArray, Storage::kList},
    {"map", Kind::kMap, Storage::kList},
    {"record", Kind::kRecord, Storage::kFields},
    {"union", Kind::kUnion, Storage::kFields},
    {"fixed", Kind::kFixed, Storage::kBytes},
    {"enum", Kind::kEnum, Storage::kBytes},
    {"uuid", Kind::kUuid, Storage::kBytes},
    {"decimal", Kind::kDecimal, Storage::kNumbers, 16},
    {"integer", Kind::kInteger, Storage::kNumbers, 16},
    {"date", Kind::kDate, Storage::kNumbers, 4},
    {"time-millis", Kind::kTime, Storage::kNumbers, 4, 3},
    {"time-micros", Kind::kTime, Storage::kNumbers, 8, 6},
    {"timestamp-millis", Kind::kTimestamp, Storage::kNumbers, 8, 3},
    {"timestamp-micros", Kind::kTimestamp, Storage::kNumbers, 8, 6},
    {"timestamp-nanos", Kind::kTimestamp, Storage::kNumbers, 8, 9},
    {"local-timestamp-millis", Kind::kLocalTimestamp, Storage::kNumbers, 8, 3},
    {"local-timestamp-micros", Kind::kLocalTimestamp, Storage::kNumbers, 8, 6},
    {"local-timestamp-nanos", Kind::kLocalTimestamp, Storage::kNumbers, 8, 9},
};

PyObject* column_class = nullptr;

PyObject* use_column_class(PyObject* args) {
  parse_args(args, "O", &column_class);
  Py_INCREF(column_class);
  return Py_NewRef(Py_None);
}

const Export<use_column_class> export_use_column_class("use_column_class");

void require(bool sound) {
  if (!sound) throw std::invalid_argument("a column does not match its type");
}

PyObject* item(PyObject* tuple, size_t i) {
  PyObject* found = PyTuple_GetItem(tuple, i);
  if (!found) throw PythonError();
  return found;
}

// A name with a lone surrogate has no UTF-8.
Bytes text_of(PyObject* text) {
  Py_ssize_t size;
  if (const char* utf8 = PyUnicode_AsUTF8AndSize(text, &size)) return Bytes(utf8, size);
  PyErr_Clear();
  throw Unusual();
}

// As pairs of the high and the low half.
constexpr std::array<std::array<uint64_t, 2>, 39> powers_of_ten() {
  std::array<std::array<uint64_t, 2>, 39> powers{{{0, 1}}};
  for (size_t i = 1; i < powers.size(); ++i) {
    const uint64_t high = powers[i - 1][0], low = powers[i - 1][1];
    const uint64_t carry = ((low >> 32) * 10 + ((low & 0xffffffff) * 10 >> 32)) >> 32;
    powers[i] = {high * 10 + carry, low * 10};
  }
  return powers;
}

template <size_t width>
void gather(Out& out, const char* values, const size_t* rows, size_t count) {
  char* at = out.room(count * width);
  for (size_t i = 0; i < count; ++i) std::memcpy(at + i * width, values + rows[i] * width, width);
  out.advance_to(at + count * width);
}

Ref bytes_or_none(bool present, Bytes bytes) {
  return present ? to_bytes(bytes) : Ref(Py_NewRef(Py_None));
}

bool has_offsets(const Type& type) {
  return type.storage == Storage::kBytes || type.storage == Storage::kList;
}

}  // namespace

Type::Type(PyObject* column_type, Unions unions) : source(column_type) {
  PyObject *kind_name, *name_tuple, *child_tuple, *shown_tuple;
  int is_nullable;
  long long stated_size;
  require(PyTuple_Check(source));
  parse_args(source, "UpLiO!O!O!", &kind_name, &is_nullable, &stated_size, &scale, &PyTuple_Type,
             &name_tuple, &PyTuple_Type, &child_tuple, &PyTuple_Type, &shown_tuple);
  const Bytes name = text_of(kind_name);
  const KindName* found = std::find_if(std::begin(kKinds), std::end(kKinds),
                                       [&](const KindName& row) { return row.name == name; });
  require(found != std::end(kKinds));
  kind = found->kind;
  if (kind == Kind::kUnion && unions == Unions::kGivenUp) throw Unusual();
  storage = found->storage;
  width = found->width;
  nullable = is_nullable || kind == Kind::kNull;
  size = stated_size;
  if (is_moment()) scale = found->scale;
  for (Py_ssize_t i = 0; i < PyTuple_Size(name_tuple); ++i)
    names.emplace_back(text_of(item(name_tuple, i)));
  children.reserve(PyTuple_Size(child_tuple));
  for (Py_ssize_t i = 0; i < PyTuple_Size(child_tuple); ++i)
    children.emplace_back(item(child_tuple, i), unions);
  for (Py_ssize_t i = 0; i < PyTuple_Size(shown_tuple); ++i)
    shown.push_back(item(shown_tuple, i) == Py_True);
  require(kind != Kind::kUnion || (children.size() > 1 && shown.size() == children.size()));
  require(children.size() ==
          (storage == Storage::kFields ? names.size() : storage == Storage::kList));
  require(width != 16 || (0 <= scale && scale <= size && size <= 38));
  if (kind == Kind::kMap) {
    require(children[0].children.size() == 2 && children[0].children[0].kind == Kind::kString);
  }
}

bool Type::holds_decimal(Int128 unscaled) const {
  static constexpr auto kPowers = powers_of_ten();
  uint64_t high = unscaled.high, low = unscaled.low;
  if (unscaled.high < 0) {
    low = ~low + 1;
    high = ~high + (low == 0);
  }
  return high < kPowers[size][0] || (high == kPowers[size][0] && low < kPowers[size][1]);
}

Input::Input(PyObject* source, Unions unions)
    : type(item(source, 0), unions), column(view(source, type)) {}

Bytes Input::hold(PyObject* buffer, size_t least) {
  View& held = held_.emplace_back();
  check(PyObject_GetBuffer(buffer, &held.buffer, PyBUF_SIMPLE));
  require(held.bytes().size() >= least);
  return held.bytes();
}

Column Input::view(PyObject* source, const Type& of) {
  Column result;
  result.type = &of;
  const size_t length = result.length = PyLong_AsSize_t(item(source, 1));
  if (PyErr_Occurred()) throw PythonError();
  require(length <= INT32_MAX);
  if (of.kind == Kind::kNull) {
    result.validity = no_values_.emplace_back(length / 8 + 1, '\0').data();
    return result;
  }
  if (item(source, 2) != Py_None) result.validity = hold(item(source, 2), (length + 7) / 8).data();
  size_t inner_length = length;
  if (has_offsets(of)) {
    result.offsets = hold(item(source, 3), 4 * (length + 1)).data();
    uint32_t falls = result.offset(0);  // Unlike a bool, it lets the loop use vectors.
    for (size_t i = 0; i < length; ++i) {
      falls |= load<uint32_t>(result.offsets + 4 * i) > load<uint32_t>(result.offsets + 4 * i + 4);
    }
    require(!falls);
    inner_length = result.offset(length);
  }
  if (of.storage == Storage::kBits) result.values = hold(item(source, 4), (length + 7) / 8).data();
  if (of.storage == Storage::kNumbers)
    result.values = hold(item(source, 4), length * of.width).data();
  if (of.storage == Storage::kBytes) result.values = hold(item(source, 4), inner_length).data();
  result.children.reserve(of.children.size());
  for (size_t i = 0; i < of.children.size(); ++i) {
    result.children.push_back(view(item(item(source, 5), i), of.children[i]));
    require(result.children[i].length == inner_length);
  }
  return result;
}

void Builder::reserve(size_t count) {
  has_offsets(type) ? offsets_.room(4 * count) : values_.room(type.width * count);
}

void Builder::end_lists_of_one(size_t count) {
  const uint32_t last = load<uint32_t>(offsets_.data() + 4 * length_);
  if (last + count > INT32_MAX) throw Unusual();
  char* at = offsets_.room(4 * count);
  for (uint32_t i = 0; i < static_cast<uint32_t>(count); ++i) {
    const uint32_t offset = last + i + 1;
    std::memcpy(at + 4 * size_t{i}, &offset, 4);
  }
  offsets_.advance_to(at + 4 * count);
  length_ += count;
}

void Builder::add_absent() {
  set_null(length_);
  switch (type.storage) {
    case Storage::kBits:
      return add_boolean(false);
    case Storage::kNumbers:
      return add_numbers("\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0", 1);
    case Storage::kBytes:
      return end_bytes();
    case Storage::kList:
      return end_list();
    default:
      for (const auto& field : children_) field->add_absent();
      ++length_;
  }
}

void Builder::add_offsets(const Column& from, size_t start, size_t stop, size_t base) {
  if (base + from.offset(stop) - from.offset(start) > INT32_MAX) throw Unusual();
  const uint32_t shift = static_cast<uint32_t>(base - from.offset(start));
  const char* ends = from.offsets + 4 * (start + 1);
  char* at = offsets_.room(4 * (stop - start));
  for (size_t i = 0; i < stop - start; ++i) {
    const uint32_t offset = load<uint32_t>(ends + 4 * i) + shift;
    std::memcpy(at + 4 * i, &offset, 4);
  }
  offsets_.advance_to(at + 4 * (stop - start));
  length_ += stop - start;
}

void Builder::add_range(const Column& from, size_t start, size_t stop) {
  if (start == stop) return;
  if (from.validity) {
    for (size_t i = start; i < stop; ++i) {
      if (!bit_at(from.validity, i)) set_null(length_ + i - start);
    }
  }
  switch (type.storage) {
    case Storage::kBits:
      for (size_t i = start; i < stop; ++i) add_boolean(from.boolean(i));
      return;
    case Storage::kNumbers:
      return add_numbers(from.values + start * type.width, stop - start);
    case Storage::kBytes:
      add_offsets(from, start, stop, values_.size());
      return values_.put(
          Bytes(from.values + from.offset(start), from.offset(stop) - from.offset(start)));
    case Storage::kList:
      add_offsets(from, start, stop, child().length_);
      return child().add_range(from.children[0], from.offset(start), from.offset(stop));
    default:
      for (size_t i = 0; i < children_.size(); ++i)
        child(i).add_range(from.children[i], start, stop);
      length_ += stop - start;
  }
}

void Builder::add_rows(const Column& from, const size_t* rows, size_t count) {
  if (from.validity) {
    for (size_t i = 0; i < count; ++i) {
      if (!bit_at(from.validity, rows[i])) set_null(length_ + i);
    }
  }
  switch (type.storage) {
    case Storage::kBits:
      for (size_t i = 0; i < count; ++i) add_boolean(from.boolean(rows[i]));
      return;
    case Storage::kNumbers:
      (type.width == 4   ? gather<4>
       : type.width == 8 ? gather<8>
                         : gather<16>)(values_, from.values, rows, count);
      return end_numbers();
    case Storage::kBytes:
      for (size_t i = 0; i < count; ++i) add_bytes(from.bytes(rows[i]));
      return;
    case Storage::kList:
      for (size_t i = 0; i < count; ++i) {
        child().add_range(from.children[0], from.offset(rows[i]), from.offset(rows[i] + 1));
        end_list();
      }
      return;
    default:
      for (size_t i = 0; i < children_.size(); ++i)
        child(i).add_rows(from.children[i], rows, count);
      length_ += count;
  }
}

Column Builder::view() {
  if (!validity_.empty()) validity_.resize((length_ + 7) / 8, '\xff');
  Column result{&type,           length_,        validity_.empty() ? nullptr : validity_.data(),
                offsets_.data(), values_.data(), {}};
  for (const auto& field : children_) result.children.push_back(field->view());
  return result;
}

Ref Builder::finish() {
  require(column_class);
  if (!validity_.empty()) validity_.resize((length_ + 7) / 8, '\xff');
  Ref children(PyTuple_New(children_.size()));
  for (size_t i = 0; i < children_.size(); ++i) {
    require(type.storage == Storage::kList || child(i).length_ == length_);
    PyTuple_SetItem(children.get(), i, child(i).finish().release());
    children_[i].reset();
  }
  const bool has_values =
      type.children.empty() && type.storage != Storage::kNothing && type.kind != Kind::kRecord;
  Ref length(PyLong_FromSize_t(length_));
  Ref validity = bytes_or_none(!validity_.empty(), validity_);
  Ref offsets = bytes_or_none(has_offsets(type), offsets_.bytes());
  Ref values = bytes_or_none(has_values, values_.bytes());
  // `tuple.__new__` spares the Python frame of a named tuple's own constructor.
  Ref arguments(Py_BuildValue("((OOOOOO))", type.source, length.get(), validity.get(),
                              offsets.get(), values.get(), children.get()));
  const auto new_tuple = reinterpret_cast<newfunc>(PyType_GetSlot(&PyTuple_Type, Py_tp_new));
  return Ref(new_tuple(reinterpret_cast<PyTypeObject*>(column_class), arguments.get(), nullptr));
}

}  // namespace tfr::columns
