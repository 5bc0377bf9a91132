// Lists of numbers of one length, tallied by position. The twin is vectors.py.
#include "support/binding.h"
#include "frames/framing.h"
#include "support/state.h"
#include "stats/columns.h"

namespace tfr::sketch {
namespace {

struct Vectors {
  std::string name;
  bool is_list;
  size_t width;
  Kind kind;
  std::string numbers;

  void add(const Feature& list, size_t most) {
    if (list.count != width || list.kind != kind || kind == kBytes || width < 2 || width > most) {
      width = 0;
      kind = kInt64;
      numbers.clear();
    } else if (kind == kFloat) {
      list.each_float([&](double value) { put(value); });
    } else {
      list.each_int([&](int64_t value) { put(value); });
    }
  }

  template <class Number>
  void put(Number value) {
    numbers.append(reinterpret_cast<char*>(&value), sizeof value);
  }
};

class Gathered {
 public:
  explicit Gathered(size_t most) : most_(most) {}

  void add(Bytes name, bool is_list, size_t position, const Feature& list) {
    if (!list.count) return;
    uint32_t id = names_[is_list].find(name, position);
    if (id == NameIndex::kNone) {
      id = names_[is_list].add(name);
      places_[is_list].push_back(all.size());
      all.push_back({std::string(name), is_list, list.count, list.kind, {}});
    }
    all[places_[is_list][id]].add(list, most_);
  }

  std::vector<Vectors> all;

 private:
  size_t most_;
  NameIndex names_[2];  // Of features, and of feature lists.
  std::vector<size_t> places_[2];
};

PyObject* example_vectors(PyObject* args) {
  View frames;
  unsigned long long most;
  parse_args(args, "y*K", &frames.buffer, &most);
  Gathered gathered(most);
  without_gil([&] {
    ExampleParser parser;
    for (Bytes rest = frames.bytes(), payload; take_frame(rest, payload);) {
      if (parser.parse(payload) & kMalformed) break;
      size_t position = 0;
      for (const Feature& feature : parser.features)
        gathered.add(feature.name, false, position++, feature);
      position = 0;
      for (const FeatureList& list : parser.lists) {
        for (size_t i = 0; i < list.count; ++i)
          gathered.add(list.name, true, position, parser.steps[list.first + i]);
        ++position;
      }
    }
  });
  Ref found(PyList_New(0));
  for (const Vectors& one : gathered.all) {
    append(found, Py_BuildValue("OOnsO", to_bytes(one.name).get(), one.is_list ? Py_True : Py_False,
                                static_cast<Py_ssize_t>(one.width), one.kind == kFloat ? "d" : "q",
                                to_bytes(one.numbers).get()));
  }
  return found.release();
}

template <class Number>
void add_every(Values& values, Bytes numbers, size_t first, size_t width) {
  for (size_t at = first; at < numbers.size() / sizeof(Number); at += width) {
    const Number number = load<Number>(numbers.data() + at * sizeof(Number));
    if (std::is_integral_v<Number> && values.kind == kInt64) {
      values.add(static_cast<int64_t>(number));
    } else {
      values.add(static_cast<double>(number), 0);
    }
  }
}

PyObject* stats_add_vectors(PyObject* args) {
  PyObject* capsule;
  View name, numbers;
  int is_list, kind, code;
  unsigned int width;
  parse_args(args, "Oy*piICy*", &capsule, &name.buffer, &is_list, &kind, &width, &code,
             &numbers.buffer);
  Columns& columns = held<Columns>(capsule);
  const auto add = code == 'i'   ? add_every<int32_t>
                   : code == 'q' ? add_every<int64_t>
                   : code == 'f' ? add_every<float>
                                 : add_every<double>;
  without_gil([&] {
    for (size_t at = 0; at < width; ++at) {
      const std::string column = std::string(name.bytes()) + '/' + std::to_string(at);
      add(columns.column(column, is_list).values(kind, 0), numbers.bytes(), at, width);
    }
  });
  Py_RETURN_NONE;
}

const Export<example_vectors> export_example_vectors("example_vectors");
const Export<stats_add_vectors> export_add_vectors("stats_add_vectors");

}  // namespace
}  // namespace tfr::sketch
