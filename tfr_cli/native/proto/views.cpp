// Messages checked, as JSON, and as Python objects. See decoder.py.
#include "proto/decoder.h"
#include "support/json.h"
#include "support/name_index.h"
#include "support/state.h"

namespace tfr::proto {
namespace {

class Printer {
 public:
  explicit Printer(bool quote_ints) : quote_ints_(quote_ints) {}

  Out out;

  // Each value is followed by a comma, which whatever closes then replaces.
  void put(const Value& value) {
    switch (value.form) {
      case Form::kNull:
        return out.put("null,");
      case Form::kNumber:
        return put_numbers(value);
      case Form::kNumbers:
        out.put('[');
        put_numbers(value);
        return close(']');
      case Form::kText:
        return put_text(value.bytes, ',');
      case Form::kBytes:
        json::put_bytes(out, value.bytes);
        return out.put(',');
      case Form::kList:
        out.put('[');
        for (const Value* item = value.first; item; item = item->next) put(*item);
        return close(']');
      case Form::kObject:
        out.put('{');
        for (const Value* member = value.first; member; member = member->next) {
          put_text(member->name, ':');
          put(*member);
        }
        return close('}');
    }
  }

  void end_line() { out.data()[out.size() - 1] = '\n'; }

 private:
  void close(char sign) {
    if (out.bytes().back() == ',') out.truncate(out.size() - 1);
    out.put(sign);
    out.put(',');
  }

  TFR_ALWAYS_INLINE void put_text(Bytes text, char then) {
    char* at = out.room(text.size() + 3);
    uint8_t escapes = 0;
    for (size_t i = 0; i < text.size(); ++i) escapes |= json::needs_escape(at[i + 1] = text[i]);
    if (escapes) {
      json::put_string(out, text);
    } else {
      at[0] = at[text.size() + 1] = '"';
      out.advance_to(at + text.size() + 2);
    }
    out.put(then);
  }

  void put_numbers(const Value& value) {
    value.each_number([&](auto number) {
      put_number(number);
      out.put(',');
    });
  }
  void put_number(bool truth) { out.put(truth ? "true" : "false"); }
  void put_number(float number) { json::put_float(out, number); }
  void put_number(double number) { json::put_double(out, number); }
  void put_number(int64_t number) { json::put_int(out, number, quote_ints_); }
  void put_number(uint64_t number) {
    if (quote_ints_) out.put('"');
    char* at = out.room(20);
    out.advance_to(std::to_chars(at, at + 20, number).ptr);
    if (quote_ints_) out.put('"');
  }

  const bool quote_ints_;
};

class RowMaker {
 public:
  // `classes` are Example, BytesList, FloatList and Int64List. With None, rows have no classes,
  // and each float32 is widened exactly.
  explicit RowMaker(PyObject* classes) : classes_(classes == Py_None ? nullptr : classes) {}

  Ref make(const Value& value) {
    switch (value.form) {
      case Form::kNull:
        return Ref(Py_NewRef(Py_None));
      case Form::kText:
        return to_str(value.bytes);
      case Form::kBytes:
        return to_bytes(value.bytes);
      case Form::kObject:
        return object(value);
      case Form::kNumber: {
        PyObject* made = nullptr;
        value.each_number([&](auto number) { made = object_of(number); });
        return Ref(made);
      }
      default:
        return list(value);
    }
  }

 private:
  static PyObject* object_of(bool truth) { return PyBool_FromLong(truth); }
  PyObject* object_of(float number) const {
    return PyFloat_FromDouble(classes_ ? json::shortest(number) : number);
  }
  static PyObject* object_of(double number) { return PyFloat_FromDouble(number); }
  static PyObject* object_of(int64_t number) { return PyLong_FromLongLong(number); }
  static PyObject* object_of(uint64_t number) { return PyLong_FromUnsignedLongLong(number); }

  Ref instance(Py_ssize_t of) {
    return Ref(PyObject_CallNoArgs(Ref(PySequence_GetItem(classes_, of)).get()));
  }

  Ref object(const Value& value) {
    Ref made = value.is_example && classes_ ? instance(0) : Ref(PyDict_New());
    for (const Value* member = value.first; member; member = member->next)
      check(PyDict_SetItem(made.get(), key(member->name), make(*member).get()));
    return made;
  }

  Ref list(const Value& value) {
    const Kind kind = value.form == Form::kList         ? kBytes
                      : value.type == FieldType::kFloat ? kFloat
                                                        : kInt64;
    const bool has_class = value.is_example && classes_;
    Ref made = has_class ? instance(kind) : Ref(PyList_New(value.count()));
    Py_ssize_t next = 0;
    const auto add = [&](Ref item) {
      check(has_class ? PyList_Append(made.get(), item.get())
                      : PyList_SetItem(made.get(), next++, item.release()));
    };
    if (value.form == Form::kNumbers)
      value.each_number([&](auto number) { add(Ref(object_of(number))); });
    for (const Value* item = value.first; item; item = item->next) add(make(*item));
    return made;
  }

  // Rows share the strings of their keys.
  PyObject* key(Bytes name) {
    const uint32_t id = names_.find(name);
    if (id != NameIndex::kNone) return keys_[id].get();
    names_.add(name);
    return keys_.emplace_back(to_str(name)).get();
  }

  PyObject* classes_;
  NameIndex names_;
  std::vector<Ref> keys_;
};

PyObject* check_protos(PyObject* args) {
  PyObject *capsule, *source;
  parse_args(args, "OO", &capsule, &source);
  const Program& program = held<Program>(capsule);
  const columns::Input payloads(source);
  without_gil([&] { each_tree(program, payloads.column, [](const Value&) {}); });
  return Py_NewRef(Py_True);
}

PyObject* protos_to_json(PyObject* args) {
  PyObject *capsule, *source;
  int quote_ints;
  parse_args(args, "OOp", &capsule, &source, &quote_ints);
  const Program& program = held<Program>(capsule);
  const columns::Input payloads(source);
  Printer printer(quote_ints);
  Out bounds;
  without_gil([&] {
    bounds.put_fixed<uint64_t>(0);
    each_tree(program, payloads.column, [&](const Value& tree) {
      printer.put(tree);
      printer.end_line();
      bounds.put_fixed<uint64_t>(printer.out.size());
    });
  });
  return Py_BuildValue("OO", to_bytes(printer.out.bytes()).get(), to_bytes(bounds.bytes()).get());
}

PyObject* protos_to_rows(PyObject* args) {
  PyObject *capsule, *source, *classes;
  parse_args(args, "OOO", &capsule, &source, &classes);
  const columns::Input payloads(source);
  RowMaker maker(classes);
  Ref rows(PyList_New(0));
  each_tree(held<Program>(capsule), payloads.column,
            [&](const Value& tree) { append(rows, maker.make(tree).release()); });
  return rows.release();
}

const columns::FastPath<check_protos> export_check("check_protos");
const columns::FastPath<protos_to_json> export_json("protos_to_json");
const columns::FastPath<protos_to_rows> export_rows("protos_to_rows");

}  // namespace
}  // namespace tfr::proto
