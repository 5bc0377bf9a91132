// Tallies the kinds, lengths and presence of features. The twin is profile.py.
#include <algorithm>

#include "example/feature_values.h"
#include "example/usual.h"
#include "frames/framing.h"
#include "support/name_index.h"
#include "support/state.h"

namespace tfr {
namespace {

constexpr size_t kLengthsKept = 8;

struct Lengths {
  struct Tally {
    size_t length, count, first;
  };
  size_t count = 0, first = 0;
  bool complete = true;
  std::vector<Tally> tallies;  // Once they are not complete: the least, then the greatest.

  // Whether this record is now the first of something.
  bool add(size_t length, size_t record) {
    if (!count++) first = record;
    for (Tally& tally : tallies) {
      if (tally.length == length) {
        ++tally.count;
        return false;
      }
    }
    return add_new({length, 1, record});
  }

  bool add_new(Tally tally) {
    if (!complete) {
      if (tally.length > tallies[0].length && tally.length < tallies[1].length) return false;
      tallies[tally.length > tallies[1].length] = tally;
      return true;
    }
    tallies.push_back(tally);
    if (tallies.size() > kLengthsKept) {
      const auto [least, most] =
          std::minmax_element(tallies.begin(), tallies.end(),
                              [](const Tally& a, const Tally& b) { return a.length < b.length; });
      tallies = {*least, *most};
      complete = false;
    }
    return true;
  }

  Ref to_python() const {
    Ref kept(PyDict_New());
    for (const Tally& tally : tallies) {
      const Ref value(Py_BuildValue("nn", tally.count, tally.first));
      check(PyDict_SetItem(kept.get(), Ref(PyLong_FromSize_t(tally.length)).get(), value.get()));
    }
    return Ref(Py_BuildValue("nnOO", count, first, complete ? Py_True : Py_False, kept.get()));
  }
};

struct Seen {
  size_t streak = 0;
  size_t last_look = 0;  // Shows that a record has the name twice.
  bool text = true;
  Lengths kinds[4], steps;
};

struct Section {
  NameIndex names;
  std::vector<Seen> seen;

  Seen& of(Bytes name, size_t position) {
    const uint32_t id = names.find(name, position);
    if (id != NameIndex::kNone) return seen[id];
    names.add(name);
    return seen.emplace_back();
  }

  Ref to_python() const {
    Ref all(PyDict_New());
    for (uint32_t id = 0; id < names.size(); ++id) {
      const Seen& one = seen[id];
      Ref kinds(PyDict_New());
      for (int kind = kNoKind; kind <= kInt64; ++kind) {
        if (!one.kinds[kind].count) continue;
        check(PyDict_SetItem(kinds.get(), Ref(PyLong_FromLong(kind)).get(),
                             one.kinds[kind].to_python().get()));
      }
      const Ref steps = one.steps.count ? one.steps.to_python() : Ref(Py_NewRef(Py_None));
      const Ref value(Py_BuildValue("nOOO", one.streak, one.text ? Py_True : Py_False, kinds.get(),
                                    steps.get()));
      check(PyDict_SetItem(all.get(), to_str(names[id]).get(), value.get()));
    }
    return all;
  }
};

// False if the run is not sound, or if it `must_be_text` and is not.
inline bool count_values(const usual::Entry& entry, bool must_be_text, size_t& count) {
  if (entry.is_one_value) {
    count = 1;
    return entry.kind != kBytes || !must_be_text || is_utf8(entry.only_bytes());
  }
  if (entry.kind == kInt64) return count_varints(entry.run, count);
  if (entry.kind == kFloat) {
    count = entry.run.size() / 4;
    return entry.run.size() % 4 == 0;
  }
  count = 0;
  for (Bytes rest = entry.run, value; !rest.empty(); ++count) {
    if (!usual::take_field(rest, 0x0a, value) || (must_be_text && !is_utf8(value))) return false;
  }
  return true;
}

struct Profile {
  static constexpr const char* kName = "profile";
  size_t most_names = 0, records = 0, sequences = 0;
  size_t streaks = 0;  // How many names every record so far has had.
  Section features, lists;

  bool full() const { return features.names.size() + lists.names.size() > most_names; }

  bool add(const ExampleParser& record, uint32_t flags) {
    const size_t streaks_before = std::exchange(streaks, 0);
    bool notable = !records;
    for (const Feature& feature : record.features) {
      if (full()) break;
      notable |= add_values(present(features.of(feature.name, &feature - record.features.data())),
                            feature);
    }
    for (const FeatureList& list : record.lists) {
      if (full()) break;
      Seen& seen = present(lists.of(list.name, &list - record.lists.data()));
      notable |= seen.steps.add(list.count, records);
      for (size_t i = 0; i < list.count; ++i)
        notable |= add_values(seen, record.steps[list.first + i]);
    }
    ++records;
    sequences += (flags & kSequence) != 0;
    return notable || streaks < streaks_before;
  }

  // As `add`, for a record in the usual layout whose names are all known, and whose bytes change
  // nothing. It needs neither sorting nor copying. For any other, it changes nothing, and is false.
  bool add_usual(Bytes payload, const char* readable_end, bool& notable) {
    Bytes entries;
    if (!usual::entries_of(payload, entries)) return false;
    const size_t look = ++looks_, known = features.seen.size();
    found_.resize(known);
    reader_.begin(readable_end);
    Found *const first = found_.data(), *next = first;
    for (; !entries.empty(); ++next) {
      usual::Entry entry;
      if (!reader_.take(entries, next - first, features.names, entry)) return false;
      if (entry.id == NameIndex::kNone) return false;
      Seen& seen = features.seen[entry.id];
      if (std::exchange(seen.last_look, look) == look) return false;
      *next = {&seen, &seen.kinds[entry.kind], 1};
      if (!count_values(entry, seen.text, next->count)) return false;
    }
    const size_t streaks_before = std::exchange(streaks, 0), record = records;
    bool is_first = !record;
    for (const Found* found = first; found != next; ++found) {
      present(*found->seen);
      is_first |= found->lengths->add(found->count, record);
    }
    ++records;
    notable = is_first || streaks < streaks_before;
    return true;
  }

  // Returns the notable rows, some of them twice. If it gives up, it has changed nothing.
  std::vector<size_t> add(const std::deque<columns::FeatureCells>& table, size_t count) {
    columns::give_up_unless(features.names.size() + lists.names.size() + table.size() <=
                            most_names);
    std::vector<Kind> kinds;
    for (const auto& cells : table) kinds.push_back(columns::FeatureValues(cells.scalars()).kind);
    std::vector<size_t> notable{0};
    streaks = 0;
    for (size_t i = 0; i < table.size(); ++i) {
      if (!table[i].is_anywhere()) continue;
      Seen& seen = features.of(table[i].name(), i);
      table[i].each_row([&](size_t row, size_t start, size_t stop) {
        seen.streak += seen.streak == records + row;
        if (seen.kinds[kinds[i]].add(stop - start, records + row)) notable.push_back(row);
      });
      if (seen.streak == records + count)
        ++streaks;
      else if (seen.streak > records)
        notable.push_back(seen.streak - records);
      const columns::Column& scalars = table[i].scalars();
      if (scalars.type->storage == columns::Storage::kBytes && !scalars.type->is_text()) {
        seen.text = seen.text && holds_text(scalars);
      }
    }
    records += count;
    return notable;
  }

  Seen& present(Seen& seen) {
    const bool unbroken = seen.streak == records;
    seen.streak += unbroken;
    streaks += unbroken;
    return seen;
  }

  bool add_values(Seen& seen, const Feature& feature) {
    if (feature.kind == kBytes && seen.text) {
      feature.each_bytes([&](Bytes value) { seen.text = seen.text && is_utf8(value); });
    }
    return seen.kinds[feature.kind].add(feature.count, records);
  }

 private:
  struct Found {
    Seen* seen;
    Lengths* lengths;
    size_t count;
  };

  usual::EntryReader reader_;
  std::vector<Found> found_;
  size_t looks_ = 0;
};

Ref list_of(const std::vector<size_t>& rows) {
  Ref list(PyList_New(0));
  for (const size_t row : rows) append(list, PyLong_FromSize_t(row));
  return list;
}

PyObject* new_profile(PyObject* args) {
  auto profile = std::make_unique<Profile>();
  parse_args(args, "n", &profile->most_names);
  return hold(std::move(profile));
}

PyObject* profile_examples(PyObject* args) {
  PyObject* state;
  View frames;
  unsigned int reject;
  parse_args(args, "Oy*I", &state, &frames.buffer, &reject);
  Profile& profile = held<Profile>(state);
  std::vector<size_t> notable;
  size_t count = 0, size = 0;
  without_gil([&] {
    ExampleParser parser;
    for (Bytes rest = frames.bytes(), payload; !profile.full() && take_frame(rest, payload);
         ++count) {
      bool is_notable;
      if (!profile.add_usual(payload, rest.data() + rest.size(), is_notable)) {
        const uint32_t flags = parser.parse(payload);
        if (flags & (reject | kMalformed)) break;
        is_notable = profile.add(parser, flags);
      }
      if (is_notable) notable.push_back(count);
      size += payload.size() + kFraming;
    }
  });
  return Py_BuildValue("(OO)nn", list_of(notable).get(), profile.full() ? Py_True : Py_False, count,
                       size);
}

PyObject* profile_columns(PyObject* args) {
  PyObject *state, *features;
  Py_ssize_t count;
  parse_args(args, "OO!n", &state, &PyTuple_Type, &features, &count);
  Profile& profile = held<Profile>(state);
  const auto table = columns::FeatureCells::each_of(features);
  std::vector<size_t> notable;
  without_gil([&] { notable = profile.add(table, count); });
  return list_of(notable).release();
}

PyObject* read_profile(PyObject* args) {
  PyObject* state;
  parse_args(args, "O", &state);
  const Profile& profile = held<Profile>(state);
  return Py_BuildValue("nOO", profile.sequences, profile.features.to_python().get(),
                       profile.lists.to_python().get());
}

const Export<new_profile> export_new_profile("new_profile");
const Export<profile_examples> export_profile_examples("profile_examples");
const columns::FastPath<profile_columns> export_profile_columns("profile_columns");
const Export<read_profile> export_read_profile("read_profile");

}  // namespace
}  // namespace tfr
