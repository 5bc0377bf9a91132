// Checks framed Examples against rules. The twin, contract.py, explains the tuples.
#include <algorithm>
#include <cmath>

#include "example/feature_values.h"
#include "frames/framing.h"
#include "support/name_index.h"
#include "support/state.h"

namespace tfr {
namespace {

enum Breach {
  kMissing,
  kType,
  kLength,
  kSteps,
  kMin,
  kMax,
  kValues,
  kFinite,
  kExtra,
  kUnnamed,
  kFlag
};

constexpr size_t kBytesShown = 1024;

template <class T>
Bytes bytes_of(const T& value) {
  return Bytes(reinterpret_cast<const char*>(&value), sizeof value);
}

// Floats that are equal, or both NaN, have the same bits after this.
float normal(float value) { return std::isnan(value) ? NAN : value == 0 ? 0.0f : value; }

struct Counter {
  size_t total = 0, unlisted = 0;
};

struct Rule {
  int kind = kNoKind, required = 0, finite = 0, never_nan = 0;
  size_t min_length = 0, max_length = 0, min_steps = 0, max_steps = 0;
  bool bounded = false, listed = false;
  int64_t min_int = INT64_MIN, max_int = INT64_MAX;
  float min_float = -INFINITY, max_float = INFINITY;
  NameIndex allowed;
  size_t present = 0, last_present = SIZE_MAX;
  size_t values = 0, strays = 0;  // Counted where `listed`.
  Counter counters[kExtra + 1];

  bool allows_length(size_t length) const { return min_length <= length && length <= max_length; }
  bool looks_at_values() const { return bounded || listed || finite || never_nan; }
  bool lacks(Bytes key) { return listed && allowed.find(key) == NameIndex::kNone; }

  template <class Report>
  void check(int64_t value, Report report) {
    if (value < min_int) report(kMin, kInt64, bytes_of(value));
    if (value > max_int) report(kMax, kInt64, bytes_of(value));
    if (lacks(bytes_of(value))) report(kValues, kInt64, bytes_of(value));
  }
  template <class Report>
  void check(float value, Report report) {
    if (value < min_float) report(kMin, kFloat, bytes_of(value));
    if (value > max_float) report(kMax, kFloat, bytes_of(value));
    if (lacks(bytes_of(normal(value)))) report(kValues, kFloat, bytes_of(value));
    if (finite ? !std::isfinite(value) : never_nan && std::isnan(value))
      report(kFinite, kFloat, bytes_of(value));
  }
  template <class Report>
  void check(Bytes value, Report report) {
    if (lacks(value)) report(kValues, kBytes, value.substr(0, kBytesShown));
  }
};

struct Section {
  NameIndex names;
  std::vector<Rule> rules;
  std::vector<uint32_t> watched;  // The required ones whose absences are still listed singly.
  size_t declared = 0;
};

struct Violation {
  size_t row;
  int section;
  std::string name;
  Breach breach;
  Kind kind;  // Of `actual`: int64 for a kind, a count or a flag too.
  std::string actual;
  Py_ssize_t step;
};

// Copies a few features out of records that are being parsed anyway.
struct Excerpts {
  struct Wanted {
    std::string name;
    size_t position = 0;  // In the last record, and so probably in the next.

    const Feature* in(const std::vector<Feature>& sorted) {
      const auto is_there = [&] {
        return position < sorted.size() && sorted[position].name == name;
      };
      if (is_there()) return &sorted[position];
      const auto before = [](const Feature& feature, Bytes key) { return feature.name < key; };
      position =
          std::lower_bound(sorted.begin(), sorted.end(), Bytes(name), before) - sorted.begin();
      return is_there() ? &sorted[position] : nullptr;
    }
  };

  std::vector<Wanted> wanted;
  std::vector<const Feature*> found;
  Out frames;
  bool whole = false;  // Every record since `begin` is in `frames`.

  void begin() {
    frames.truncate(0);
    whole = !wanted.empty();
  }

  void add(const ExampleParser& record, uint32_t flags) {
    if (!(whole = whole && !(flags & kSequence))) return;
    size_t size = 0;
    found.clear();
    for (Wanted& one : wanted) {
      if (const Feature* feature = one.in(record.features); feature && feature->kind) {
        found.push_back(feature);
        size += field_size(entry_size(*feature));
      }
    }
    frames.put_fixed<uint64_t>(field_size(size));
    frames.put_fixed<uint32_t>(0);
    put_head(frames, 1, size);
    for (const Feature* feature : found) put_entry(*feature);
    frames.put_fixed<uint32_t>(0);
  }

  static bool is_packed(const Feature& feature) { return feature.kind != kBytes && feature.count; }
  static size_t list_size(const Feature& feature) {
    return is_packed(feature) ? field_size(feature.values.size()) : feature.values.size();
  }
  static size_t entry_size(const Feature& feature) {
    return field_size(feature.name.size()) + field_size(field_size(list_size(feature)));
  }

  void put_entry(const Feature& feature) {
    put_head(frames, 1, entry_size(feature));
    put_field(frames, 1, feature.name);
    put_head(frames, 2, field_size(list_size(feature)));
    put_head(frames, feature.kind, list_size(feature));
    is_packed(feature) ? put_field(frames, 1, feature.values) : frames.put(feature.values);
  }
};

class Checker {
 public:
  static constexpr const char* kName = "checker";
  Section sections[2];
  int extras_allowed = 0;
  uint32_t watched_flags = 0;
  size_t most_listed = 0, most_extras = 0;
  std::vector<Violation> found;
  Excerpts excerpts;

  void check_record(const ExampleParser& record, uint32_t flags, size_t row) {
    row_ = row;
    for (int bit = 0; (flags & watched_flags) >> bit; ++bit) {
      if (flags & watched_flags & 1u << bit) note_number(flags_[bit], 0, "", kFlag, 1 << bit);
    }
    for (const Feature& feature : record.features) {
      if (Rule* rule = feature.kind ? rule_for(0, feature.name) : nullptr) {
        reported_ = 0;
        check_values(*rule, 0, feature.name, feature, -1);
      }
    }
    check_presence(0);
    for (const FeatureList& list : record.lists) {
      if (Rule* rule = rule_for(1, list.name)) check_list(*rule, list, record);
    }
    check_presence(1);
    ++records_;
  }

  // Gives up, and changes nothing, unless every row keeps every rule.
  void pass_rows(const std::deque<columns::FeatureCells>& features, size_t count) {
    Section& section = sections[0];
    std::vector<size_t> present(section.declared);
    for (const columns::FeatureCells& cells : features) {
      const columns::FeatureValues values(cells.scalars());
      const uint32_t id = section.names.find(cells.name());
      if (id < section.declared)
        present[id] = require_kept(section.rules[id], cells, values);
      else
        columns::give_up_unless(extras_allowed || !cells.is_anywhere());
    }
    for (const Rule& rule : sections[1].rules) columns::give_up_unless(!rule.required);
    for (size_t id = 0; id < present.size(); ++id)
      columns::give_up_unless(!section.rules[id].required || present[id] == count);
    for (size_t id = 0; id < present.size(); ++id) section.rules[id].present += present[id];
    records_ += count;
  }

  Ref take_value_counts() {
    Ref all(PyList_New(0));
    for (int section = 0; section < 2; ++section) {
      for (uint32_t id = 0; id < sections[section].declared; ++id) {
        Rule& rule = sections[section].rules[id];
        if (!rule.values) continue;
        append(all, Py_BuildValue("iOnn", section, to_str(sections[section].names[id]).get(),
                                  rule.values, rule.strays));
        rule.values = rule.strays = 0;
      }
    }
    return all;
  }

  Ref take_unlisted() {
    Ref all(PyList_New(0));
    const auto take = [&](Counter& counter, int section, Bytes name, int breach, int flag) {
      if (!counter.unlisted) return;
      append(all,
             Py_BuildValue("iOiin", section, to_str(name).get(), breach, flag, counter.unlisted));
      counter.unlisted = 0;
    };
    for (int bit = 0; bit < 31; ++bit) take(flags_[bit], 0, "", kFlag, 1 << bit);
    for (int section = 0; section < 2; ++section) {
      for (uint32_t id = 0; id < sections[section].rules.size(); ++id) {
        Rule& rule = sections[section].rules[id];
        if (rule.required) {  // Absence is counted by subtraction, so that it costs no time.
          Counter& missing = rule.counters[kMissing];
          missing.unlisted = records_ - rule.present - missing.total;
          missing.total += missing.unlisted;
        }
        for (int breach = 0; breach <= kExtra; ++breach) {
          take(rule.counters[breach], section, sections[section].names[id], breach, 0);
        }
      }
    }
    take(unnamed_, 0, "", kUnnamed, 0);
    return all;
  }

 private:
  void note(Counter& counter, int section, Bytes name, Breach breach, Kind kind, Bytes actual,
            Py_ssize_t step = -1) {
    if (++counter.total > most_listed) {
      ++counter.unlisted;
    } else {
      found.push_back({row_, section, std::string(name), breach, kind, std::string(actual), step});
    }
  }

  void note_number(Counter& counter, int section, Bytes name, Breach breach, int64_t actual = 0) {
    note(counter, section, name, breach, kInt64, bytes_of(actual));
  }

  // Null for a name that is not in the contract.
  Rule* rule_for(int number, Bytes name) {
    Section& section = sections[number];
    uint32_t id = section.names.find(name);
    if (id < section.declared) {
      Rule& rule = section.rules[id];
      ++rule.present;
      rule.last_present = records_;
      return &rule;
    }
    if (extras_allowed) return nullptr;
    if (id == NameIndex::kNone && extras_ < most_extras) {
      ++extras_;
      id = section.names.add(name);
      section.rules.emplace_back();
    }
    if (id != NameIndex::kNone) {
      note_number(section.rules[id].counters[kExtra], number, name, kExtra);
    } else if (std::exchange(last_unnamed_, records_) != records_) {
      note_number(unnamed_, number, name, kUnnamed);
    }
    return nullptr;
  }

  void check_presence(int number) {
    Section& section = sections[number];
    size_t kept = 0;
    for (const uint32_t id : section.watched) {
      Rule& rule = section.rules[id];
      if (rule.last_present != records_) {
        note_number(rule.counters[kMissing], number, section.names[id], kMissing);
        if (rule.counters[kMissing].total >= most_listed) continue;
      }
      section.watched[kept++] = id;
    }
    section.watched.resize(kept);
  }

  void check_list(Rule& rule, const FeatureList& list, const ExampleParser& record) {
    if (list.count < rule.min_steps || list.count > rule.max_steps) {
      note_number(rule.counters[kSteps], 1, list.name, kSteps, list.count);
    }
    reported_ = 0;
    for (size_t step = 0; step < list.count; ++step) {
      check_values(rule, 1, list.name, record.steps[list.first + step], step);
    }
  }

  void check_values(Rule& rule, int section, Bytes name, const Feature& feature, Py_ssize_t step) {
    const auto report = [&](Breach breach, Kind kind, Bytes actual) {
      rule.strays += breach == kValues;
      if (reported_ & 1u << breach) return;
      reported_ |= 1u << breach;
      note(rule.counters[breach], section, name, breach, kind, actual, step);
    };
    if (feature.kind && feature.kind != rule.kind)
      return report(kType, kInt64, bytes_of<int64_t>(feature.kind));
    if (!rule.allows_length(feature.count))
      report(kLength, kInt64, bytes_of<int64_t>(feature.count));
    if (!rule.looks_at_values()) return;
    if (rule.listed) rule.values += feature.count;
    const auto check = [&](auto value) { rule.check(value, report); };
    if (feature.kind == kInt64)
      feature.each_int(check);
    else if (feature.kind == kFloat)
      feature.each_float(check);
    else
      feature.each_bytes(check);
  }

  // How many rows have the feature.
  static size_t require_kept(Rule& rule, const columns::FeatureCells& cells,
                             const columns::FeatureValues& values) {
    if (values.kind == rule.kind && !rule.looks_at_values() &&
        cells.are_all_lists_within(rule.min_length, rule.max_length)) {
      return cells.rows();
    }
    const auto give_up = [](Breach, Kind, Bytes) { throw columns::Unusual(); };
    size_t present = 0;
    values.visit([&](const auto runs) {
      cells.each_row([&](size_t, size_t start, size_t stop) {
        ++present;
        columns::give_up_unless(runs.kind == rule.kind && rule.allows_length(stop - start));
        for (size_t i = start; rule.looks_at_values() && i < stop; ++i)
          rule.check(runs.at(i), give_up);
      });
    });
    return present;
  }

  size_t records_ = 0, row_ = 0, extras_ = 0, last_unnamed_ = SIZE_MAX;
  uint32_t reported_ = 0;  // The breaches of the feature at hand, each of which counts once.
  Counter flags_[31], unnamed_;
};

template <class Visit>
void each_item(PyObject* items, Visit visit) {
  const Ref iterator(PyObject_GetIter(items));
  while (PyObject* item = PyIter_Next(iterator.get())) visit(Ref(item).get());
  if (PyErr_Occurred()) throw PythonError();
}

void allow(Rule& rule, PyObject* value) {
  View text;
  long long integer;
  float number;
  const Ref one(PyTuple_Pack(1, value));
  Bytes key;
  if (rule.kind == kInt64) {
    parse_args(one.get(), "L", &integer), key = bytes_of(integer);
  } else if (rule.kind == kFloat) {
    parse_args(one.get(), "f", &number), number = normal(number), key = bytes_of(number);
  } else {
    parse_args(one.get(), "y*", &text.buffer), key = text.bytes();
  }
  if (rule.allowed.find(key) == NameIndex::kNone) rule.allowed.add(key);
}

void add_rule(Section& section, PyObject* fields) {
  const char* name;
  Py_ssize_t name_size;
  PyObject *range, *values;
  Rule& rule = section.rules.emplace_back();
  parse_args(fields, "s#ip(nn)(nn)OOpp", &name, &name_size, &rule.kind, &rule.required,
             &rule.min_length, &rule.max_length, &rule.min_steps, &rule.max_steps, &range, &values,
             &rule.finite, &rule.never_nan);
  rule.bounded = range != Py_None;
  if (rule.bounded && rule.kind == kInt64) parse_args(range, "LL", &rule.min_int, &rule.max_int);
  if (rule.bounded && rule.kind == kFloat)
    parse_args(range, "ff", &rule.min_float, &rule.max_float);
  rule.listed = values != Py_None;
  if (rule.listed) each_item(values, [&](PyObject* value) { allow(rule, value); });
  if (section.names.find(Bytes(name, name_size)) != NameIndex::kNone)
    throw std::invalid_argument("a name is repeated");
  const uint32_t id = section.names.add(Bytes(name, name_size));
  if (rule.required) section.watched.push_back(id);
  ++section.declared;
}

PyObject* new_checker(PyObject* args) {
  auto checker = std::make_unique<Checker>();
  PyObject* rules[2];
  parse_args(args, "OOpInn", &rules[0], &rules[1], &checker->extras_allowed,
             &checker->watched_flags, &checker->most_listed, &checker->most_extras);
  checker->watched_flags &= INT32_MAX;
  for (int section = 0; section < 2; ++section) {
    each_item(rules[section],
              [&](PyObject* fields) { add_rule(checker->sections[section], fields); });
  }
  return hold(std::move(checker));
}

Ref actual_of(const Violation& violation) {
  const char* data = violation.actual.data();
  if (violation.kind == kBytes) return to_bytes(violation.actual);
  if (violation.kind == kFloat) return Ref(PyFloat_FromDouble(load<float>(data)));
  return Ref(PyLong_FromLongLong(load<int64_t>(data)));
}

PyObject* check_examples(PyObject* args) {
  PyObject* state;
  View frames;
  unsigned int reject;
  parse_args(args, "Oy*I", &state, &frames.buffer, &reject);
  Checker& checker = held<Checker>(state);
  size_t count = 0, size = 0;
  checker.found.clear();
  checker.excerpts.begin();
  without_gil([&] {
    ExampleParser parser;
    for (Bytes rest = frames.bytes(), payload; take_frame(rest, payload); ++count) {
      const uint32_t flags = parser.parse(payload);
      if (flags & (reject | kMalformed)) break;
      checker.check_record(parser, flags, count);
      checker.excerpts.add(parser, flags);
      size += payload.size() + kFraming;
    }
  });
  Ref found(PyList_New(0));
  for (const Violation& one : checker.found) {
    append(found, Py_BuildValue("niOiOn", one.row, one.section, to_str(one.name).get(), one.breach,
                                actual_of(one).get(), one.step));
  }
  return Py_BuildValue("Onn", found.get(), count, size);
}

PyObject* pass_columns(PyObject* args) {
  PyObject *state, *features;
  Py_ssize_t count;
  parse_args(args, "OO!n", &state, &PyTuple_Type, &features, &count);
  Checker& checker = held<Checker>(state);
  const auto cells = columns::FeatureCells::each_of(features);
  without_gil([&] { checker.pass_rows(cells, count); });
  return Py_NewRef(Py_True);
}

PyObject* keep_excerpts(PyObject* args) {
  PyObject *state, *names;
  parse_args(args, "OO", &state, &names);
  each_item(names, [&](PyObject* name) {
    View text;
    parse_args(Ref(PyTuple_Pack(1, name)).get(), "y*", &text.buffer);
    held<Checker>(state).excerpts.wanted.push_back({std::string(text.bytes())});
  });
  return Py_NewRef(Py_None);
}

PyObject* last_excerpts(PyObject* args) {
  PyObject* state;
  parse_args(args, "O", &state);
  const Excerpts& excerpts = held<Checker>(state).excerpts;
  columns::give_up_unless(excerpts.whole);
  return to_bytes(excerpts.frames.bytes()).release();
}

PyObject* take_value_counts(PyObject* args) {
  PyObject* state;
  parse_args(args, "O", &state);
  return held<Checker>(state).take_value_counts().release();
}

PyObject* take_unlisted(PyObject* args) {
  PyObject* state;
  parse_args(args, "O", &state);
  return held<Checker>(state).take_unlisted().release();
}

const Export<new_checker> export_new_checker("new_checker");
const Export<check_examples> export_check_examples("check_examples");
const columns::FastPath<pass_columns> export_pass_columns("pass_columns");
const columns::FastPath<keep_excerpts> export_keep_excerpts("keep_excerpts");
const columns::FastPath<last_excerpts> export_last_excerpts("last_excerpts");
const Export<take_value_counts> export_take_value_counts("take_value_counts");
const Export<take_unlisted> export_take_unlisted("take_unlisted");

}  // namespace
}  // namespace tfr
