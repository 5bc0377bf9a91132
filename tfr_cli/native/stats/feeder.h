// Byte strings on their way to the sketches.
#pragma once

#include "stats/columns.h"
#include "support/binding.h"

namespace tfr::sketch {

inline Bytes bytes_in(PyObject* object) {
  char* data;
  Py_ssize_t size;
  if (!object) throw PythonError();
  check(PyBytes_AsStringAndSize(object, &data, &size));
  return Bytes(data, size);
}

inline bool is_text(Bytes value) {
  constexpr uint64_t kOnes = 0x0101010101010101, kHighBits = 0x80 * kOnes;
  uint64_t seen = 0;
  for (size_t at = 0; at < value.size(); at += 8) {
    if (at + 8 <= value.size()) {
      const uint64_t word = load<uint64_t>(value.data() + at);
      seen |= word;
      // Whether any byte is below 0x20 or is 0x7f; it errs only towards yes.
      if (!(((word - 0x20 * kOnes) | ((word ^ 0x7f * kOnes) - kOnes)) & ~word & kHighBits))
        continue;
    }
    for (const uint8_t byte : value.substr(at, 8)) {
      seen |= byte;
      if ((byte < 0x20 && byte != '\t' && byte != '\n' && byte != '\r') || byte == 0x7f)
        return false;
    }
  }
  return !(seen & kHighBits) || is_utf8(value);
}

// Feeds byte strings to their sketches, and sets aside those that begin with a mark.
class Feeder {
 public:
  explicit Feeder(PyObject* marks) {
    for (Py_ssize_t i = 0; i < PyTuple_Size(marks); ++i) {
      marks_.push_back(bytes_in(PyTuple_GetItem(marks, i)));
      leads_[static_cast<uint8_t>(marks_.back().at(0))] = true;
    }
  }

  void add(const Column& column, Values& values, Bytes value, uint64_t record) {
    values.add(value);
    if (!is_marked(value)) return values.tally(is_text(value) ? kText : kBinary, record);
    marked_.push_back({&column, record, value});
  }

  // Values that the parser joined are about to be overwritten. Those in `lasting` stay.
  void end_record(Bytes lasting) {
    for (; checked_ < marked_.size(); ++checked_) {
      Bytes& value = marked_[checked_].value;
      const bool inside =
          value.data() >= lasting.data() && value.data() < lasting.data() + lasting.size();
      if (!inside) value = copies_.emplace_back(value);
    }
  }

  Ref finish() {
    Ref found(PyList_New(0));
    for (const auto& [column, record, value] : marked_) {
      const Ref item(Py_BuildValue("OOKO", to_bytes(column->name).get(),
                                   column->is_list ? Py_True : Py_False,
                                   static_cast<unsigned long long>(record), to_bytes(value).get()));
      check(PyList_Append(found.get(), item.get()));
    }
    return found;
  }

 private:
  struct Marked {
    const Column* column;
    uint64_t record;
    Bytes value;
  };

  bool is_marked(Bytes value) const {
    if (value.empty() || !leads_[static_cast<uint8_t>(value[0])]) return false;
    return std::any_of(marks_.begin(), marks_.end(), [&](Bytes mark) {
      const auto fits = [](char wanted, char found) { return wanted == found || wanted == '?'; };
      return mark.size() <= value.size() &&
             std::equal(mark.begin(), mark.end(), value.begin(), fits);
    });
  }

  bool leads_[256] = {};
  std::vector<Bytes> marks_;
  std::vector<Marked> marked_;
  std::deque<std::string> copies_;
  size_t checked_ = 0;
};

}  // namespace tfr::sketch
