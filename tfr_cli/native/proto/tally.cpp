// What messages hold at each position, for inferring their type. See `Tally` in json_lines.py.
#include "proto/decoder.h"
#include "support/state.h"
#include "text/json_tally.h"

namespace tfr::proto {
namespace {

class Tally {
 public:
  void add(const Value& value) {
    ++count_;
    switch (value.form) {
      case Form::kNull:
        return note(kNull);
      case Form::kNumber:
        return note_numbers(value);
      case Form::kText:
        has_text_ = has_text_ || !text::names_float(value.bytes);
        return note(kString);
      case Form::kBytes:
        return note(kBlob);
      case Form::kObject:
        return add_object(value);
      default:
        return value.is_example ? add_feature(value) : add_list(value);
    }
  }

  // `classes` are Example, BytesList, FloatList and Int64List.
  Ref to_python(PyObject* classes) const {
    Ref samples(PyList_New(0)), fields(PyDict_New());
    for (const Seen kind : order_) add_samples(samples, kind, classes);
    for (uint32_t id = 0; id < fields_.size(); ++id) {
      const Ref field = fields_[id]->to_python(classes);
      check(PyDict_SetItem(fields.get(), to_str(names_[id]).get(), field.get()));
    }
    const Ref items = items_ ? items_->to_python(classes) : Ref(Py_NewRef(Py_None));
    return Ref(Py_BuildValue("(OKKiOO)", samples.get(), count_, objects_, lengths_, fields.get(),
                             items.get()));
  }

 private:
  enum Seen : uint8_t {
    kNull,
    kBytesList = kBytes,
    kFloatList = kFloat,
    kInt64List = kInt64,
    kBoolean,
    kInteger,
    kReal,
    kString,
    kBlob,
    kList,
    kObject,
  };

  void note(Seen kind) {
    if (seen_ >> kind & 1) return;
    seen_ |= 1 << kind;
    order_.push_back(kind);
  }

  void note_numbers(const Value& value) {
    if (value.type == FieldType::kFloat || value.type == FieldType::kDouble) return note(kReal);
    if (value.type == FieldType::kBool) return note(kBoolean);
    note(kInteger);
    value.each_number([&](auto number) {
      if constexpr (std::is_same_v<decltype(number), uint64_t>) {
        most_ = std::max(most_, number);
      } else if constexpr (std::is_same_v<decltype(number), int64_t>) {
        least_ = std::min(least_, number);
        most_ = std::max<uint64_t>(most_, std::max<int64_t>(number, 0));
      }
    });
  }

  size_t note_length(const Value& list) {
    const size_t length = list.count();
    lengths_ |= 1 << std::min<size_t>(length, 2);
    return length;
  }

  void add_list(const Value& list) {
    if (!items_) items_ = std::make_unique<Tally>();
    note(kList);
    if (const size_t length = note_length(list); length && list.form == Form::kNumbers) {
      items_->count_ += length;
      items_->note_numbers(list);
    }
    for (const Value* item = list.first; item; item = item->next) items_->add(*item);
  }

  void add_feature(const Value& list) {
    const Seen kind = list.form == Form::kList         ? kBytesList
                      : list.type == FieldType::kFloat ? kFloatList
                                                       : kInt64List;
    note(kind);
    if (note_length(list)) filled_ |= 1 << kind;
    for (const Value* item = list.first; item && !has_binary_; item = item->next)
      has_binary_ = !is_utf8(item->bytes);
  }

  void add_object(const Value& object) {
    note(kObject);
    ++objects_;
    size_t position = 0;
    for (const Value* member = object.first; member; member = member->next) {
      uint32_t id = names_.find(member->name, position++);
      if (id == NameIndex::kNone) {
        id = names_.add(member->name);
        fields_.push_back(std::make_unique<Tally>());
      }
      fields_[id]->add(*member);
    }
  }

  void add_samples(const Ref& samples, Seen kind, PyObject* classes) const {
    switch (kind) {
      case kNull:
        return append(samples, Py_NewRef(Py_None));
      case kBoolean:
        return append(samples, Py_NewRef(Py_True));
      case kInteger:
        append(samples, PyLong_FromLongLong(least_));
        return append(samples, PyLong_FromUnsignedLongLong(most_));
      case kReal:
        return append(samples, PyFloat_FromDouble(0));
      case kString:
        return append(samples, PyUnicode_FromString(has_text_ ? "" : "NaN"));
      case kBlob:
        return append(samples, PyBytes_FromString(""));
      case kList:
        return append(samples, PyList_New(0));
      case kObject:
        return append(samples, PyDict_New());
      default:
        // Of a feature's values, only the UTF-8 of bytes matters.
        Ref feature(PyObject_CallNoArgs(Ref(PySequence_GetItem(classes, kind)).get()));
        if (filled_ >> kind & 1) append(feature, PyBytes_FromString(has_binary_ ? "\xff" : ""));
        append(samples, feature.release());
    }
  }

  unsigned long long count_ = 0, objects_ = 0;
  int64_t least_ = 0;
  uint64_t most_ = 0;
  uint16_t seen_ = 0, filled_ = 0;  // A bit for each kind; for each kind of feature with values.
  uint8_t lengths_ = 0;
  bool has_text_ = false, has_binary_ = false;
  std::vector<Seen> order_;
  NameIndex names_;
  std::vector<std::unique_ptr<Tally>> fields_;
  std::unique_ptr<Tally> items_;
};

PyObject* tally_protos(PyObject* args) {
  PyObject *capsule, *source, *classes;
  parse_args(args, "OOO", &capsule, &source, &classes);
  const Program& program = held<Program>(capsule);
  const columns::Input payloads(source);
  Tally tally;
  without_gil(
      [&] { each_tree(program, payloads.column, [&](const Value& tree) { tally.add(tree); }); });
  return tally.to_python(classes).release();
}

const columns::FastPath<tally_protos> export_tally("tally_protos");

}  // namespace
}  // namespace tfr::proto
