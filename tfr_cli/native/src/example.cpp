#include "example.h"

#include <algorithm>
#include <numeric>
#include <type_traits>

namespace tfr {
namespace {

enum WireType { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

constexpr uint32_t tag(uint32_t number, WireType type) { return number << 3 | type; }

struct Field {
  uint64_t tag;
  Bytes value;  // Without its tag or length.
  Bytes whole;
};

bool take_field(Bytes& in, Field& field, uint32_t& flags) {
  const char* start = in.data();
  uint64_t number;
  if (!take_varint(in, field.tag) || field.tag < 8 || field.tag >> 32 || in.data() - start > 5) {
    return false;
  }
  const char* value = in.data();
  if (value - start > 1 && field.tag < 0x80) flags |= kOddLayout;
  switch (field.tag & 7) {
    case kVarint:
      if (!take_varint(in, number)) return false;
      field.value = Bytes(value, in.data() - value);
      break;
    case kDelimited:
      if (!take_varint(in, number) || in.data() - value > 5) return false;
      if (!take_bytes(in, number, field.value)) return false;
      break;
    case kFixed64:
    case kFixed32:
      if (!take_bytes(in, (field.tag & 7) == kFixed64 ? 8 : 4, field.value)) return false;
      break;
    default:
      return false;
  }
  field.whole = Bytes(start, in.data() - start);
  return true;
}

// False if the last is cut short, or one is longer than ten bytes.
bool count_varints(Bytes run, size_t& count) {
  constexpr uint64_t kHighBits = 0x8080808080808080;
  count = 0;
  bool maybe_long = false;
  size_t i = 0;
  for (; i + 8 <= run.size(); i += 8) {
    const uint64_t ends = ~load<uint64_t>(run.data() + i) & kHighBits;
    count += (ends >> 7) * 0x0101010101010101 >> 56;
    // Ten bytes without an end cover at least one aligned group of four.
    maybe_long |= !(ends >> 32) | !(ends << 32);
  }
  for (; i < run.size(); ++i) count += static_cast<uint8_t>(run[i]) < 0x80;
  if (run.size() > 10) {
    size_t open = 0;
    for (const char byte : run.substr(maybe_long || run.size() < 16 ? 0 : run.size() - 16)) {
      open = byte & 0x80 ? open + 1 : 0;
      if (open == 10) return false;
    }
  }
  return run.empty() || !(run.back() & 0x80);
}

// The first eight bytes as a number that sorts as they do.
uint64_t sort_key(Bytes name) {
  uint64_t key = 0;
  const size_t size = std::min<size_t>(name.size(), 8);
  for (size_t i = 0; i < size; ++i) key |= uint64_t{static_cast<uint8_t>(name[i])} << (56 - 8 * i);
  return key;
}

}  // namespace

uint32_t ExampleParser::parse(Bytes payload) {
  flags_ = 0;
  payload_size_ = payload.size();
  joined_.truncate(0);
  unsorted_.clear();
  lists.clear();
  steps.clear();
  if (!parse_message(payload)) return kMalformed;
  sort_features();
  sort_and_keep_last(lists);
  return flags_;
}

bool ExampleParser::parse_message(Bytes payload) {
  bool known = false;
  for (Field field; !payload.empty();) {
    if (!take_field(payload, field, flags_)) return false;
    if (field.tag == tag(1, kDelimited)) {
      known = true;
      if (!parse_map(field.value, unsorted_)) return false;
    } else if (field.tag == tag(2, kDelimited)) {
      known = true;
      flags_ |= kSequence;
      if (!parse_map(field.value, lists)) return false;
    } else {
      flags_ |= kUnknownOuter;
    }
  }
  if (flags_ && !known) flags_ |= kForeign;
  return true;
}

// Nearly every entry is short and has one run of values, and then all its bytes are foreseen.
inline bool ExampleParser::parse_usual_entry(Bytes& body) {
  const auto* at = reinterpret_cast<const uint8_t*>(body.data());
  if (body.size() < 10 || at[0] != 0x0a || at[1] >= 0x80 || at[2] != 0x0a) return false;
  const size_t size = at[1], name_size = at[3];
  if (size + 2 > body.size() || name_size + 8 > size) return false;
  const uint8_t* value = at + 4 + name_size;
  const size_t run_size = size - name_size - 8;
  const int kind = value[2] >> 3;
  if (value[0] != 0x12 || value[1] != run_size + 4 || (value[2] & 7) != kDelimited || kind < kBytes ||
      kind > kInt64 || value[3] != run_size + 2 || value[4] != 0x0a || value[5] != run_size) {
    return false;
  }
  const Bytes name(body.data() + 4, name_size);
  Bytes run(name.data() + name_size + 6, run_size);
  size_t count = 1;
  if (kind == kBytes) {
    run = Bytes(run.data() - 2, run_size + 2);
  } else if (kind == kFloat) {
    if (run_size % 4) return false;
    count = run_size / 4;
  } else if (!count_varints(run, count)) {
    return false;
  }
  // Six bytes follow the name and four precede it, so a short one can be tested in one load.
  const bool ascii = name_size >= 2 && name_size <= 8 &&
                     !((load<uint64_t>(name.data()) & 0x8080808080808080) << (64 - 8 * name_size));
  if (!ascii && !is_utf8(name)) return false;
  Feature& feature = unsorted_.emplace_back();
  feature.name = name;
  feature.values = run;
  feature.count = count;
  feature.kind = static_cast<Kind>(kind);
  body.remove_prefix(size + 2);
  return true;
}

template <class Entry>
bool ExampleParser::parse_map(Bytes body, std::vector<Entry>& entries) {
  for (Field field, part; !body.empty();) {
    if (std::is_same_v<Entry, Feature> && parse_usual_entry(body)) continue;
    if (!take_field(body, field, flags_)) return false;
    if (field.tag != tag(1, kDelimited)) {
      flags_ |= kUnknownInner;
      continue;
    }
    Entry entry;
    bool has_key = false, has_value = false;
    while (!field.value.empty()) {
      if (!take_field(field.value, part, flags_)) return false;
      if (part.tag == tag(1, kDelimited)) {
        if (!is_utf8(part.value)) return false;
        if (has_key || has_value) flags_ |= kOddLayout;
        entry.name = part.value;
        has_key = true;
      } else if (part.tag == tag(2, kDelimited)) {
        if (!parse_value(part.value, entry)) return false;
        if (has_value) flags_ |= kOddLayout;
        has_value = true;
      } else {
        flags_ |= kUnknownInner;
      }
    }
    if (!has_key || !has_value) flags_ |= kPartialEntry;
    entries.push_back(entry);
  }
  return true;
}

bool ExampleParser::parse_value(Bytes body, FeatureList& list) {
  if (!list.count) list.first = steps.size();
  for (Field field; !body.empty();) {
    if (!take_field(body, field, flags_)) return false;
    if (field.tag != tag(1, kDelimited)) {
      flags_ |= kUnknownInner;
      continue;
    }
    if (!parse_value(field.value, steps.emplace_back())) return false;
    ++list.count;
  }
  return true;
}

bool ExampleParser::parse_value(Bytes body, Feature& feature) {
  for (Field field; !body.empty();) {
    if (!take_field(body, field, flags_)) return false;
    const uint64_t kind = field.tag >> 3;
    if ((field.tag & 7) != kDelimited || kind > kInt64) {
      flags_ |= kUnknownInner;
      continue;
    }
    if (feature.kind) flags_ |= feature.kind == kind ? kSplitList : kTwoKinds;
    if (feature.kind != kind) feature = Feature{feature.name, Bytes(), 0, static_cast<Kind>(kind)};
    if (!parse_list(field.value, feature)) return false;
  }
  return true;
}

bool ExampleParser::parse_list(Bytes body, Feature& feature) {
  const uint32_t unpacked = tag(1, feature.kind == kFloat ? kFixed32 : kVarint);
  size_t runs = 0;
  bool packed = false;
  for (Field field; !body.empty(); ++runs) {
    if (!take_field(body, field, flags_)) return false;
    if (feature.kind == kBytes && field.tag == tag(1, kDelimited)) {
      append(feature, field.whole, 1);
    } else if (feature.kind != kBytes && field.tag == unpacked) {
      append(feature, field.value, 1);
    } else if (field.tag == tag(1, kDelimited)) {
      size_t count = field.value.size() / 4;
      if (feature.kind == kFloat ? field.value.size() % 4 : !count_varints(field.value, count)) {
        return false;
      }
      append(feature, field.value, count);
      packed = true;
    } else {
      flags_ |= kUnknownInner;
    }
  }
  if (packed && runs > 1) flags_ |= kSplitList;
  return true;
}

inline void ExampleParser::append(Feature& feature, Bytes run, size_t count) {
  feature.count += count;
  const Bytes before = feature.values;
  if (before.empty()) {
    feature.values = run;
  } else if (before.data() + before.size() == run.data()) {
    feature.values = Bytes(before.data(), before.size() + run.size());
  } else {
    // Each byte of the payload is copied at most once, so what is joined never moves.
    if (!joined_.size()) joined_.room(payload_size_);
    if (before.data() + before.size() != joined_.data() + joined_.size()) joined_.put(before);
    joined_.put(run);
    const size_t size = before.size() + run.size();
    feature.values = Bytes(joined_.data() + joined_.size() - size, size);
  }
}

void ExampleParser::sort_features() {
  const size_t count = unsorted_.size();
  keys_.resize(count);
  for (size_t i = 0; i < count; ++i) keys_[i] = sort_key(unsorted_[i].name);
  const auto before = [this](uint32_t a, uint32_t b) {
    return keys_[a] != keys_[b] ? keys_[a] < keys_[b] : unsorted_[a].name < unsorted_[b].name;
  };
  const auto in_order = [&] {
    for (size_t i = 1; i < count; ++i) {
      if (!before(order_[i - 1], order_[i])) return false;
    }
    return true;
  };
  if (order_.size() != count || !in_order()) {
    order_.resize(count);
    std::iota(order_.begin(), order_.end(), 0);
    if (!in_order()) std::sort(order_.begin(), order_.end(), before);
    if (!in_order()) {  // A name is there twice.
      features = unsorted_;
      return sort_and_keep_last(features);
    }
  }
  features.resize(count);
  for (size_t i = 0; i < count; ++i) features[i] = unsorted_[order_[i]];
}

template <class Entry>
void ExampleParser::sort_and_keep_last(std::vector<Entry>& entries) {
  if (entries.size() < 2) return;
  std::stable_sort(entries.begin(), entries.end(),
                   [](const Entry& a, const Entry& b) { return a.name < b.name; });
  size_t kept = 0;
  for (const Entry& entry : entries) {
    if (kept && entries[kept - 1].name == entry.name) {
      --kept;
      if constexpr (std::is_same_v<Entry, Feature>) {
        if (entries[kept].kind && !entry.kind) flags_ |= kKindlessDuplicate;
      }
    }
    entries[kept++] = entry;
  }
  entries.resize(kept);
}

}  // namespace tfr
