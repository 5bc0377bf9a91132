#include "example/wire.h"

#include <algorithm>
#include <numeric>
#include <type_traits>

#include "example/usual.h"

namespace tfr {
namespace {

enum WireType { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

constexpr uint32_t tag(uint32_t number, WireType type) { return number << 3 | type; }

struct Field {
  uint64_t tag;
  Bytes value;  // Without its tag or length.
  Bytes whole;
};

bool take_any_field(Bytes& in, Field& field, uint32_t& flags) {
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

inline bool take_field(Bytes& in, Field& field, uint32_t& flags) {
  const bool is_short = in.size() >= 2 && in[0] == 0x0a && static_cast<uint8_t>(in[1]) < 0x80;
  const size_t size = is_short ? in[1] + 2 : 0;
  if (!is_short || size > in.size()) return take_any_field(in, field, flags);
  field.tag = tag(1, kDelimited);
  field.value = Bytes(in.data() + 2, size - 2);
  field.whole = Bytes(in.data(), size);
  in.remove_prefix(size);
  return true;
}

// Up to eight bytes as a number that sorts as they do. They may be read past, up to `end`.
inline uint64_t sort_key(const char* at, size_t size, const char* end) {
  uint64_t word = 0;
  size = std::min<size_t>(size, 8);
  end - at >= 8 ? std::memcpy(&word, at, 8) : std::memcpy(&word, at, size);
  return swap_bytes(word) & ~(~uint64_t{0} >> 4 * size >> 4 * size);
}

// Nearly every feature is short and has one run of values, and then all its bytes are foreseen.
inline bool parse_usual_feature(const char* body, size_t size, Feature& feature) {
  if (size < 4 || size >= 0x80) return false;
  const uint32_t head = load<uint32_t>(body), kind = head >> 3 & 31;
  const uint32_t foreseen = tag(kind, kDelimited) | (size - 2) << 8 | 0x0a << 16 | (size - 4) << 24;
  if (head != foreseen || kind < kBytes || kind > kInt64) return false;
  const size_t skipped = kind == kBytes ? 2 : 4;
  const Bytes run(body + skipped, size - skipped);
  size_t count = kind == kBytes ? 1 : run.size() / 4;
  if (kind == kInt64 ? !count_varints(run, count) : kind == kFloat && size % 4) return false;
  feature.values = run;
  feature.count = count;
  feature.kind = static_cast<Kind>(kind);
  return true;
}

}  // namespace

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

uint32_t ExampleParser::parse(Bytes payload) {
  flags_ = 0;
  payload_ = payload;
  joined_.truncate(0);
  unsorted_.clear();
  lists.clear();
  steps.clear();
  if (!parse_message(payload) || flags_ & kMalformed) return kMalformed;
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

// A short entry of a name and then a value.
inline bool ExampleParser::parse_usual_entry(Bytes& body) {
  const auto* at = reinterpret_cast<const uint8_t*>(body.data());
  if (body.size() < 10 || at[0] != 0x0a || at[1] >= 0x80 || at[2] != 0x0a) return false;
  const size_t size = at[1], name_size = at[3];
  if (size + 2 > body.size() || name_size + 8 > size) return false;
  const size_t value_size = size - name_size - 4;
  if (at[4 + name_size] != 0x12 || at[5 + name_size] != value_size) return false;
  const Bytes name(body.data() + 4, name_size);
  // Six bytes follow the name, so a short one can be tested in one load.
  const bool ascii = name_size >= 2 && name_size <= 8 &&
                     !((load<uint64_t>(name.data()) & 0x8080808080808080) << (64 - 8 * name_size));
  if (!ascii && !is_utf8(name)) return false;
  Feature& feature = unsorted_.emplace_back();
  feature.name = name;
  const char* value = name.data() + name_size + 2;
  if (!parse_usual_feature(value, value_size, feature) &&
      !parse_value(Bytes(value, value_size), feature)) {
    flags_ |= kMalformed;
  }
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
    // A list of Examples parses as one, with no values, whose names are the inner ones' entries.
    if (!has_value && entry.name.find(tag(2, kDelimited)) != Bytes::npos)
      flags_ |= kForeign | kUnknownInner;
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
    Feature& step = steps.emplace_back();
    if (!parse_usual_feature(field.value.data(), field.value.size(), step) &&
        !parse_value(field.value, step)) {
      return false;
    }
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
      runs += append_unpacked(body, feature);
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

// Takes the values that follow with a tag each, as far as that needs no care for the list's end.
size_t ExampleParser::append_unpacked(Bytes& body, Feature& feature) {
  const bool floats = feature.kind == kFloat;
  const char unpacked = static_cast<char>(tag(1, floats ? kFixed32 : kVarint));
  const char *in = body.data(), *const end = in + body.size();
  if (body.size() < 9 || *in != unpacked) return 0;
  move_to_joined(feature);
  char *const start = joined_.data() + joined_.size(), *out = start;
  size_t count = 0;
  for (; end - in >= 9 && *in == unpacked; ++count) {
    const uint64_t word = load<uint64_t>(in + 1), ends = ~word & 0x8080808080808080;
    if (!floats && !ends) break;
    const size_t size = floats ? 4 : trailing_zeros(ends) / 8 + 1;
    std::memcpy(out, &word, 8);
    out += size;
    in += size + 1;
  }
  joined_.advance_to(out);
  body = Bytes(in, end - in);
  feature.values = Bytes(feature.values.data(), feature.values.size() + (out - start));
  feature.count += count;
  return count;
}

// Each byte of the payload is copied at most once, so what is joined never moves.
void ExampleParser::move_to_joined(Feature& feature) {
  const Bytes values = feature.values;
  if (!joined_.size()) joined_.room(payload_.size());
  if (values.data() + values.size() == joined_.data() + joined_.size()) return;
  feature.values = Bytes(joined_.data() + joined_.size(), values.size());
  joined_.put(values);
}

inline void ExampleParser::append(Feature& feature, Bytes run, size_t count) {
  feature.count += count;
  const Bytes before = feature.values;
  if (before.empty()) {
    feature.values = run;
  } else if (before.data() + before.size() == run.data()) {
    feature.values = Bytes(before.data(), before.size() + run.size());
  } else {
    move_to_joined(feature);
    joined_.put(run);
    feature.values = Bytes(feature.values.data(), before.size() + run.size());
  }
}

void ExampleParser::sort_features() {
  const size_t count = unsorted_.size();
  keys_.resize(count);
  const char* end = payload_.data() + payload_.size();
  for (size_t i = 0; i < count; ++i) {
    const Bytes name = unsorted_[i].name;
    const uint64_t first = name.empty() ? 0 : sort_key(name.data(), name.size(), end);
    const uint64_t second = name.size() <= 8 ? 0 : sort_key(name.data() + 8, name.size() - 8, end);
    keys_[i] = SortKey{first} << 64 | second;
  }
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
