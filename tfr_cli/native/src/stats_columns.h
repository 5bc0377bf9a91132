// The sketches of all features. The twin is native/stats_columns.py.
#pragma once

#include <deque>
#include <list>
#include <unordered_map>

#include "sketch_values.h"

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

  void merge(const Column& other, uint64_t shift) {
    lengths.merge(other.lengths);
    steps.merge(other.steps);
    for (const Values& theirs : other.kinds)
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
  Column* follower = nullptr;  // The one that came after it last time.
  std::list<Values> kinds;
  size_t room;
  Spread lengths, steps;
};

class Columns {
 public:
  Column& column(Bytes name, bool is_list) {
    Column*& guess = last_ ? last_->follower : last_;
    if (!guess || guess->is_list != is_list || guess->name != name) guess = find(name, is_list);
    return *(last_ = guess);
  }

  void merge(const Columns& later, uint64_t shift) {
    for (const Column& theirs : later.all) column(theirs.name, theirs.is_list).merge(theirs, shift);
    sizes.merge(later.sizes);
  }

  std::deque<Column> all;  // In the order they were met.
  Spread sizes{false, 4096};

 private:
  Column* find(Bytes name, bool is_list) {
    auto& index = by_name_[is_list];
    if (const auto found = index.find(name); found != index.end()) return found->second;
    size_t room = 16384;
    for (size_t before = all.size(); before >= 32 && room > 256; before /= 2) room /= 2;
    Column& made = all.emplace_back(name, is_list, room);
    return index[made.name] = &made;
  }

  Column* last_ = nullptr;
  std::unordered_map<Bytes, Column*> by_name_[2];
};

}  // namespace tfr::sketch
