// The sketches of all features. The twin is columns.py.
#pragma once

#include <deque>
#include <list>

#include "support/name_index.h"
#include "stats/values.h"

namespace tfr::sketch {

struct Column {
  Column(Bytes name, bool is_list, size_t room)
      : name(name),
        is_list(is_list),
        room(room),
        lengths(false, bucket_room(room)),
        steps(lengths) {}

  Values& values(int kind, uint64_t record) {
    for (Values& values : kinds) {
      if (values.kind == kind) return values;
    }
    return kinds.emplace_back(kind, room, record);
  }

  void merge(Column& other, uint64_t shift) {
    lengths.merge(other.lengths);
    steps.merge(other.steps);
    for (Values& theirs : other.kinds)
      values(theirs.kind, theirs.first() + shift).merge(theirs, shift);
  }

  void save(Out& out) {
    put_sized(out, name);
    put_words(out, is_list);
    lengths.save(out);
    steps.save(out);
    put_words(out, kinds.size());
    kinds.sort([](const Values& a, const Values& b) { return a.kind < b.kind; });
    for (Values& values : kinds) {
      put_words(out, values.kind);
      values.save(out);
    }
  }

  void restore(Saved& in) {
    lengths.restore(in);
    steps.restore(in);
    for (uint64_t left = in.word(); left; --left) values(in.word() & 0xff, 0).restore(in);
  }

  std::string name;
  bool is_list;
  std::list<Values> kinds;
  size_t room;
  Spread lengths, steps;
};

class Columns {
 public:
  static constexpr const char* kName = "tfr.Columns";

  Column& column(Bytes name, bool is_list) {
    const uint32_t id = names_[is_list].find(name);
    return id == NameIndex::kNone ? add(name, is_list) : *named_[is_list][id];
  }

  // The feature at `position` in its record.
  Column& feature(Bytes name, size_t position) {
    const uint32_t id = names_[false].find(name, position);
    return id == NameIndex::kNone ? add(name, false) : *named_[false][id];
  }

  void merge(Columns& later, uint64_t shift) {
    for (Column& theirs : later.all) column(theirs.name, theirs.is_list).merge(theirs, shift);
    sizes.merge(later.sizes);
  }

  std::deque<Column> all;  // In the order they were met.
  Spread sizes{false, 4096};

 private:
  Column& add(Bytes name, bool is_list) {
    size_t room = 16384;
    for (size_t before = all.size(); before >= 32 && room > 256; before /= 2) room /= 2;
    names_[is_list].add(name);
    return *named_[is_list].emplace_back(&all.emplace_back(name, is_list, room));
  }

  NameIndex names_[2];  // Of features, and of feature lists.
  std::vector<Column*> named_[2];
};

}  // namespace tfr::sketch
