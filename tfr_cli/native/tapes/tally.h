// The types of the values on some tapes.
#pragma once

#include <type_traits>

#include "tapes/values.h"
#include "text/typed.h"

namespace tfr::tapes {

// The values at one position: the root, a field, or the items of a list.
class Tally {
 public:
  void add(Cursor& in) {
    ++count_;
    switch (const Tag tag = in.tag()) {
      case Tag::kNull:
      case Tag::kFalse:
      case Tag::kTrue:
        return note(tag);
      case Tag::kLong:
        note_number(in.integer());
        return note(tag);
      case Tag::kDate:
      case Tag::kLocalTimestamp:
      case Tag::kTimestamp:
        in.integer();
        return note(tag);
      case Tag::kDouble:
        in.real();
        return note(tag);
      case Tag::kString:
        has_text_ |= !text::names_float(in.bytes());
        return note(tag);
      case Tag::kBytes:
        in.bytes();
        return note(tag);
      case Tag::kList: {
        size_t length = 0;
        for (Tally& inner = items(); in.has_more(); ++length) inner.add(in);
        return note_list(length);
      }
      case Tag::kNumbers:
        return add_numbers(in.numbers());
      case Tag::kObject:
        return add_object(in);
      default:
        throw Unusual();
    }
  }

  Ref to_tuple(PyObject* loaders) const {
    const Ref samples(PyList_New(0)), fields(PyDict_New());
    for (const Tag tag : tags_) {
      append(samples, sample(tag, loaders));
      if (tag == Tag::kLong) append(samples, to_python(most_));
    }
    for (uint32_t id = 0; id < fields_.size(); ++id) {
      check(PyDict_SetItem(fields.get(), to_str((*names_)[id]).get(),
                           fields_[id]->to_tuple(loaders).get()));
    }
    const Ref inner = items_ ? items_->to_tuple(loaders) : Ref(Py_NewRef(Py_None));
    return Ref(Py_BuildValue("(OKKiOO)", samples.get(), count_, objects_, lengths_, fields.get(),
                             inner.get()));
  }

 private:
  void note(Tag tag) {
    const unsigned bit = 1u << static_cast<int>(tag);
    if (!(seen_ & bit)) tags_.push_back(tag);
    seen_ |= bit;
  }
  void note_number(int64_t number) {
    least_ = std::min(least_, number);
    most_ = std::max(most_, number);
  }
  void note_list(size_t length) {
    note(Tag::kList);
    lengths_ |= 1 << std::min<size_t>(length, 2);
  }
  Tally& items() {
    if (!items_) items_ = std::make_unique<Tally>();
    return *items_;
  }

  void add_numbers(Numbers numbers) {
    Tally& inner = items();
    const size_t length = numbers.count();
    note_list(length);
    inner.count_ += length;
    if (length) inner.note(numbers.are_real() ? Tag::kDouble : Tag::kLong);
    numbers.each([&](auto number) {
      if constexpr (std::is_integral_v<decltype(number)>) inner.note_number(number);
    });
  }

  void add_object(Cursor& in) {
    if (!names_) names_ = std::make_unique<NameIndex>();
    note(Tag::kObject);
    ++objects_;
    for (size_t position = 0; in.has_more(); ++position) {
      const Bytes name = in.key();
      uint32_t id = names_->find(name, position);
      if (id == NameIndex::kNone) {
        id = names_->add(name);
        fields_.push_back(std::make_unique<Tally>());
      }
      fields_[id]->add(in);
    }
  }

  Ref sample(Tag tag, PyObject* loaders) const {
    switch (tag) {
      case Tag::kNull:
        return Ref(Py_NewRef(Py_None));
      case Tag::kFalse:
      case Tag::kTrue:
        return Ref(Py_NewRef(Py_True));
      case Tag::kLong:
        return to_python(least_);
      case Tag::kDouble:
        return to_python(0.0);
      case Tag::kString:
        return to_str(has_text_ ? "" : "NaN");
      case Tag::kBytes:
        return to_bytes("");
      case Tag::kList:
        return Ref(PyList_New(0));
      case Tag::kObject:
        return Ref(PyDict_New());
      default:
        return moment(loaders, tag, 0);
    }
  }

  unsigned long long count_ = 0, objects_ = 0;
  int64_t least_ = INT64_MAX, most_ = INT64_MIN;
  unsigned seen_ = 0, lengths_ = 0;  // A bit for each tag; for lists of none, one, and more.
  bool has_text_ = false;            // A string that names no float.
  std::vector<Tag> tags_;            // In order of appearance.
  std::unique_ptr<NameIndex> names_;
  std::vector<std::unique_ptr<Tally>> fields_;
  std::unique_ptr<Tally> items_;
};

}  // namespace tfr::tapes
