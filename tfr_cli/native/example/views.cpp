// Examples as flags, as JSON and as Python objects. The twin is native/examples.py.
#include <algorithm>
#include <memory>
#include <optional>
#include <string>

#include "support/binding.h"
#include "example/wire.h"
#include "frames/framing.h"
#include "support/json.h"

namespace tfr {
namespace {

struct Walked {
  Py_ssize_t count = 0, size = 0;
};

// Parses and visits each record, up to the first that has a flag in `reject`.
template <class Visit>
Walked walk(ExampleParser& parser, Bytes frames, uint32_t reject, Visit visit) {
  Walked walked;
  for (Bytes payload; take_frame(frames, payload); ++walked.count) {
    const uint32_t flags = parser.parse(payload);
    if (flags & (reject | kMalformed)) break;
    visit(parser, flags);
    walked.size += payload.size() + kFraming;
  }
  return walked;
}

template <class Visit>
Walked walk(Bytes frames, uint32_t reject, Visit visit) {
  ExampleParser parser;
  return walk(parser, frames, reject, visit);
}

struct Style {
  int as_sequence, quote_ints;
  std::vector<std::string> unwrap;  // Sorted.

  void set_unwrap(PyObject* names) {
    Ref iterator(PyObject_GetIter(names));
    while (PyObject* next = PyIter_Next(iterator.get())) {
      const Ref name(next);
      Py_ssize_t size;
      const char* text = PyUnicode_AsUTF8AndSize(name.get(), &size);
      if (!text) throw PythonError();
      unwrap.emplace_back(text, size);
    }
    std::sort(unwrap.begin(), unwrap.end());
  }
};

// `spill` is called between values, and may empty the output.
template <class Spill>
class Printer {
 public:
  Printer(Out& out, const Style& style, Spill spill) : out_(out), style_(style), spill_(spill) {}

  void line(const ExampleParser& record, uint32_t flags) {
    const bool sequence = style_.as_sequence || flags & kSequence;
    if (sequence) out_.put("{\"context\":");
    object(record.features, [&](const Feature& feature) {
      const auto& names = style_.unwrap;
      values(feature,
             feature.count <= 1 && std::binary_search(names.begin(), names.end(), feature.name));
    });
    if (sequence) {
      out_.put(",\"feature_lists\":");
      object(record.lists, [&](const FeatureList& list) {
        out_.put('[');
        for (size_t i = 0; i < list.count; ++i) {
          if (i) out_.put(',');
          values(record.steps[list.first + i], false);
        }
        out_.put(']');
      });
      out_.put('}');
    }
    out_.put('\n');
  }

 private:
  template <class Entry, class Value>
  void object(const std::vector<Entry>& entries, Value value) {
    out_.put('{');
    for (const Entry& entry : entries) {
      if (&entry != entries.data()) out_.put(',');
      json::put_string(out_, entry.name);
      out_.put(':');
      value(entry);
    }
    out_.put('}');
  }

  void values(const Feature& feature, bool bare) {
    if (!feature.kind || (bare && !feature.count)) return out_.put("null");
    if (!bare) out_.put('[');
    bool first = true;
    const auto separate = [&] {
      if (!std::exchange(first, false)) out_.put(',');
      spill_();
    };
    if (feature.kind == kInt64) {
      const bool quoted = style_.quote_ints;
      feature.each_int([&](int64_t value) {
        spill_();
        char* at = out_.room(23);
        *at = ',';
        out_.advance_to(json::spell_int(at + !std::exchange(first, false), value, quoted));
      });
    } else if (feature.kind == kFloat) {
      feature.each_float([&](float value) { separate(), json::put_float(out_, value); });
    } else {
      feature.each_bytes([&](Bytes value) { separate(), blob(value); });
    }
    if (!bare) out_.put(']');
  }

  void blob(Bytes value) {
    constexpr size_t kPiece = 3 << 18;
    if (value.size() <= kPiece) return json::put_bytes(out_, value);
    const bool text = is_utf8(value);
    out_.put(text ? "\"" : "{\"base64\":\"");
    for (size_t at = 0; at < value.size(); at += kPiece) {
      (text ? json::put_escaped : json::put_base64)(out_, value.substr(at, kPiece));
      spill_();
    }
    out_.put(text ? "\"" : "\"}");
  }

  Out& out_;
  const Style& style_;
  Spill spill_;
};

// The names of the last record as Python's strings. The next one mostly has the same.
class Keys {
 public:
  void become(const std::vector<Feature>& features) {
    size_t same = 0;
    while (same < std::min(keys_.size(), features.size()) &&
           keys_[same].first == features[same].name) {
      ++same;
    }
    are_unchanged_ = same == features.size() && same == keys_.size();
    if (are_unchanged_) return;
    blank_.reset();
    while (keys_.size() > same) keys_.pop_back();
    for (; same < features.size(); ++same)
      keys_.emplace_back(features[same].name, to_str(features[same].name));
  }

  PyObject* operator[](size_t i) const { return keys_[i].second.get(); }

  // A dict to give a value for each key. A copy of one that has the keys need never grow.
  PyObject* new_dict() {
    if (!are_unchanged_) return PyDict_New();
    if (!blank_) {
      Ref blank(PyDict_New());
      for (const auto& key : keys_) check(PyDict_SetItem(blank.get(), key.second.get(), Py_None));
      blank_.emplace(std::move(blank));
    }
    return PyDict_Copy(blank_->get());
  }

 private:
  std::vector<std::pair<std::string, Ref>> keys_;
  std::optional<Ref> blank_;
  bool are_unchanged_ = false;
};

// What decoding learns from one record for the next. `Records` asks for one at a time, so this is
// kept between calls. A call takes it away while it works, since another thread may run meanwhile.
struct Learned {
  static constexpr size_t kLargestKept = 1 << 16;  // In bytes of frames, which bound its size.
  static inline Learned* kept = nullptr;

  ExampleParser parser;
  Keys keys;
};

class RowBuilder {
 public:
  // `types` is None, or the classes Example, BytesList, FloatList, Int64List, SequenceExample.
  RowBuilder(PyObject* types, Keys& keys)
      : types_(types == Py_None ? nullptr : types), keys_(keys) {}

  Ref row(const ExampleParser& record, bool sequence) {
    keys_.become(record.features);
    Ref features = make(0, [&] { return keys_.new_dict(); });
    for (size_t i = 0; i < record.features.size(); ++i)
      check(PyDict_SetItem(features.get(), keys_[i], values(record.features[i]).get()));
    if (!sequence) return features;
    Ref lists(PyDict_New());
    for (const FeatureList& list : record.lists) {
      Ref steps(PyList_New(list.count));
      for (size_t i = 0; i < list.count; ++i) {
        PyList_SetItem(steps.get(), i, values(record.steps[list.first + i]).release());
      }
      check(PyDict_SetItem(lists.get(), to_str(list.name).get(), steps.get()));
    }
    Ref row = make(4, PyDict_New);
    check(PyDict_SetItemString(row.get(), "context", features.get()));
    check(PyDict_SetItemString(row.get(), "feature_lists", lists.get()));
    return row;
  }

 private:
  template <class Plain>
  Ref make(Py_ssize_t type, Plain plain) {
    if (!types_) return Ref(plain());
    return Ref(PyObject_CallNoArgs(Ref(PySequence_GetItem(types_, type)).get()));
  }

  Ref values(const Feature& feature) {
    if (!feature.kind) return Ref(Py_NewRef(Py_None));
    Ref list = make(feature.kind, [&] { return PyList_New(feature.count); });
    Py_ssize_t next = 0;
    const auto add = [&](Ref value) {
      check(types_ ? PyList_Append(list.get(), value.get())
                   : PyList_SetItem(list.get(), next++, value.release()));
    };
    if (feature.kind == kInt64) {
      feature.each_int([&](int64_t value) { add(Ref(PyLong_FromLongLong(value))); });
    } else if (feature.kind == kFloat) {
      feature.each_float([&](float value) {
        add(Ref(PyFloat_FromDouble(types_ ? json::shortest(value) : value)));
      });
    } else {
      feature.each_bytes([&](Bytes value) { add(to_bytes(value)); });
    }
    return list;
  }

  PyObject* types_;
  Keys& keys_;
};

PyObject* inspect_example(PyObject* args) {
  View payload;
  parse_args(args, "y*", &payload.buffer);
  return PyLong_FromUnsignedLong(ExampleParser().parse(payload.bytes()));
}

PyObject* scan_examples(PyObject* args) {
  View frames;
  unsigned int reject;
  parse_args(args, "y*I", &frames.buffer, &reject);
  Walked walked;
  without_gil(
      [&] { walked = walk(frames.bytes(), reject, [](const ExampleParser&, uint32_t) {}); });
  return Py_BuildValue("nn", walked.count, walked.size);
}

PyObject* examples_to_json(PyObject* args) {
  View frames;
  unsigned int reject;
  Style style;
  PyObject* unwrap;
  parse_args(args, "y*IppO", &frames.buffer, &reject, &style.as_sequence, &style.quote_ints,
             &unwrap);
  style.set_unwrap(unwrap);
  Out out;
  Walked walked;
  without_gil([&] {
    Printer printer(out, style, [] {});
    walked = walk(frames.bytes(), reject, [&](const ExampleParser& record, uint32_t flags) {
      printer.line(record, flags);
    });
  });
  return Py_BuildValue("Onn", to_bytes(out.bytes()).get(), walked.count, walked.size);
}

PyObject* stream_examples_json(PyObject* args) {
  View frames;
  Style style;
  PyObject *unwrap, *write;
  parse_args(args, "y*ppOO", &frames.buffer, &style.as_sequence, &style.quote_ints, &unwrap,
             &write);
  style.set_unwrap(unwrap);
  Out out;
  const auto flush = [&] {
    Ref(PyObject_CallFunctionObjArgs(write, to_bytes(out.bytes()).get(), nullptr));
    out.truncate(0);
  };
  Printer printer(out, style, [&] { out.size() >> 20 ? flush() : void(); });
  walk(frames.bytes(), 0,
       [&](const ExampleParser& record, uint32_t flags) { printer.line(record, flags); });
  flush();
  return Py_NewRef(Py_None);
}

PyObject* decode_examples(PyObject* args) {
  View frames;
  unsigned int reject;
  int as_sequence;
  PyObject* types;
  parse_args(args, "y*IpO", &frames.buffer, &reject, &as_sequence, &types);
  std::unique_ptr<Learned> learned(std::exchange(Learned::kept, nullptr));
  if (!learned) learned = std::make_unique<Learned>();
  RowBuilder builder(types, learned->keys);
  Ref rows(PyList_New(0));
  const auto add = [&](const ExampleParser& record, uint32_t flags) {
    check(PyList_Append(rows.get(), builder.row(record, as_sequence || flags & kSequence).get()));
  };
  const Walked walked = walk(learned->parser, frames.bytes(), reject, add);
  if (!Learned::kept && frames.bytes().size() <= Learned::kLargestKept)
    Learned::kept = learned.release();
  return Py_BuildValue("Onn", rows.get(), walked.count, walked.size);
}

PyObject* shortest(PyObject* args) {
  double value;
  parse_args(args, "d", &value);
  // Past the midpoint between the largest float32 and 2^128, narrowing gives infinity.
  if (std::fabs(value) >= 0x1.ffffffp127) return PyFloat_FromDouble(std::copysign(HUGE_VAL, value));
  return PyFloat_FromDouble(json::shortest(static_cast<float>(value)));
}

const Export<inspect_example> export_inspect_example("inspect_example");
const Export<scan_examples> export_scan_examples("scan_examples");
const Export<examples_to_json> export_examples_to_json("examples_to_json");
const Export<stream_examples_json> export_stream_examples_json("stream_examples_json");
const Export<decode_examples> export_decode_examples("decode_examples");
const Export<shortest> export_shortest("shortest");

}  // namespace
}  // namespace tfr
