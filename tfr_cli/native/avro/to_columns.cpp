// Avro rows to columns. See `avro_to_columns` in columns.py.
#include "avro/columns.h"
#include "avro/logical.h"

namespace tfr::avro {
namespace {

using columns::Builder;
using columns::Int128;

// How to read one value, and where it goes. Without `out`, it is passed over.
struct ReadStep : Optional {
  Builder* out = nullptr;
  Kind kind = Kind::kNull;
  std::vector<ReadStep> children = {};
};

ReadStep plan(const Node& node, Builder& out);

// Has a child for each branch. That of null has no `out`.
ReadStep plan_union(const Node& node, Builder& out) {
  ReadStep step{{&node}, &out, Kind::kUnion};
  if (node.op != kUnion) throw Unusual();
  size_t found = 0;
  for (const Node* branch : node.children) {
    if (branch->op != kNull && found == out.type.children.size()) throw Unusual();
    step.children.push_back(branch->op == kNull ? ReadStep{{branch}}
                                                : plan(*branch, out.child(found++)));
  }
  return step;
}

ReadStep plan(const Node& node, Builder& out) {
  if (out.type.kind == Kind::kUnion) return plan_union(node, out);
  ReadStep step{optional_of(node), &out, out.type.kind};
  const Node& value = *step.value;
  require_alike(value, out.type);
  if (step.kind == Kind::kArray) step.children.push_back(plan(*value.children[0], out.child()));
  if (step.kind == Kind::kMap)
    step.children.push_back(plan(*value.children[0], out.child().child(1)));
  if (step.kind == Kind::kRecord) {
    const std::vector<std::string>& wanted = out.type.names;
    size_t found = 0;
    for (size_t i = 0; i < value.children.size(); ++i) {
      const bool is_wanted = found < wanted.size() && field_name(value, i) == wanted[found];
      const Node* field = value.children[i];
      step.children.push_back(is_wanted ? plan(*field, out.child(found++)) : ReadStep{{field}});
    }
    if (found < wanted.size()) throw Unusual();
  }
  return step;
}

// From big-endian two's complement.
Int128 unscaled_of(Bytes stored) {
  const char sign = !stored.empty() && stored[0] & 0x80 ? '\xff' : '\0';
  if (stored.size() > kLongestDecimal) throw Unusual();
  for (; stored.size() > 16; stored.remove_prefix(1)) {
    if (stored[0] != sign || (stored[1] ^ sign) & 0x80) throw Unusual();
  }
  char wide[16];
  std::memset(wide, sign, 16);
  std::copy(stored.begin(), stored.end(), wide + 16 - stored.size());
  return {swap_bytes(load<uint64_t>(wide + 8)),
          static_cast<int64_t>(swap_bytes(load<uint64_t>(wide)))};
}

// Most strings are short, and a copy of a fixed size needs no call.
TFR_ALWAYS_INLINE inline void add_sized(Builder& out, Bytes& in) {
  constexpr size_t kShort = 32, kAhead = 128;
  const bool can_overrun = in.size() > 10 + kShort;
  const Bytes value = take_sized(in);
  if (!can_overrun || value.size() > kShort) return out.add_bytes(value);
  char* at = out.values().room(kAhead);
  prefetch(at + kAhead);  // A processor does not follow so many columns by itself.
  std::memcpy(at, value.data(), kShort);
  out.values().advance_to(at + value.size());
  out.end_bytes();
}

// The items in the next run of an array or map.
uint64_t take_run(Bytes& in) {
  const int64_t count = take_long(in);
  if (count >= 0) return count;
  take_long(in);
  return 0 - static_cast<uint64_t>(count);
}

// The rows are sound, so this checks only that it stays inside them, and the columns' promises.
// Its functions take the unread bytes and return what is left, which keeps those in registers.
class ColumnFiller {
 public:
  explicit ColumnFiller(const Program& program) : skipper_(program, {}, nothing_) {}

  Bytes record(const ReadStep& step, Bytes in) {
    for (const ReadStep& field : step.children) value(field, in);
    step.out->end_record();
    return in;
  }

 private:
  TFR_ALWAYS_INLINE void value(const ReadStep& step, Bytes& in) {
    Builder* const out = step.out;
    if (step.is_union() && take_long(in) * 2 == step.null_tag) return out->add_null();
    switch (step.kind) {
      case Kind::kBoolean:
        return out->add_boolean(take_fixed(in, 1)[0] != 0);
      case Kind::kInt:
        return out->add(static_cast<int32_t>(take_number(in)));
      case Kind::kLong:
        return out->add(take_number(in));
      case Kind::kFloat:
        return out->add(load<uint32_t>(take_fixed(in, 4).data()));
      case Kind::kDouble:
        return out->add(load<uint64_t>(take_fixed(in, 8).data()));
      case Kind::kBytes:
      case Kind::kString:
        return add_sized(*out, in);
      default:
        in = other(step, in);
    }
  }

  TFR_NEVER_INLINE Bytes other(const ReadStep& step, Bytes in) {
    const Node& node = *step.value;
    if (!step.out) return skipper_.after(node, in);
    Builder& out = *step.out;
    switch (step.kind) {
      case Kind::kRecord:
        return record(step, in);
      case Kind::kUnion:
        return branch(step, out, in);
      case Kind::kArray:
        return array(step.children[0], out, in);
      case Kind::kMap:
        return map(step.children[0], out, in);
      case Kind::kNull:
        out.add_null();
        break;
      case Kind::kFixed:
        out.add_bytes(take_fixed(in, node.size));
        break;
      case Kind::kEnum:
        out.add_bytes(out.type.names.at(take_long(in)));
        break;
      case Kind::kUuid:
        add_uuid(node, out, in);
        break;
      case Kind::kDecimal:
      case Kind::kInteger: {
        const Int128 unscaled =
            unscaled_of(node.op == kFixed ? take_fixed(in, node.size) : take_sized(in));
        if (!out.type.holds_decimal(unscaled)) throw Unusual();
        out.add(unscaled);
        break;
      }
      default: {
        const int64_t moment = take_number(in);
        if (!out.type.holds_moment(moment)) throw Unusual();
        out.add_integer(moment);
      }
    }
    return in;
  }

  Bytes branch(const ReadStep& step, Builder& out, Bytes in) {
    const uint64_t number = take_long(in);
    if (number >= step.children.size()) throw Unusual();
    const ReadStep& chosen = step.children[number];
    if (!chosen.out) {
      out.add_null();
      return in;
    }
    value(chosen, in);
    out.end_union(*chosen.out);
    return in;
  }

  static void add_uuid(const Node& node, Builder& out, Bytes& in) {
    if (node.op == kFixed) {
      put_uuid(out.values(), take_fixed(in, 16));
      return out.end_bytes();
    }
    const Bytes text = take_sized(in);
    if (!is_uuid_text(text, /*any_case=*/false)) throw Unusual();
    out.add_bytes(text);
  }

  Bytes array(const ReadStep& item, Builder& out, Bytes in) {
    const bool copies =
        !item.is_union() && (item.kind == Kind::kFloat || item.kind == Kind::kDouble);
    while (const uint64_t count = take_run(in)) {
      if (count > INT32_MAX) throw Unusual();
      if (copies) {
        item.out->add_numbers(take_fixed(in, count * item.out->type.width).data(), count);
      } else {
        for (uint64_t i = 0; i < count; ++i) value(item, in);
      }
    }
    out.end_list();
    return in;
  }

  Bytes map(const ReadStep& item, Builder& out, Bytes in) {
    Builder& entries = out.child();
    const size_t first = keys_.size();
    while (const uint64_t count = take_run(in)) {
      for (uint64_t i = 0; i < count; ++i) {
        entries.child(0).add_bytes(keys_.emplace_back(take_sized(in)));
        value(item, in);
        entries.end_record();
      }
    }
    if (repeats_a_key(keys_, first)) throw Unusual();
    out.end_list();
    return in;
  }

  struct Skipper : Visitor {
    static constexpr bool kNeedsEveryItem = false;
  } nothing_;
  Walker<Skipper> skipper_;
  std::vector<Bytes> keys_;  // Of the maps that are open.
};

PyObject* avro_to_columns(PyObject* args) {
  PyObject *source, *column_type;
  View data;
  unsigned long long count;
  parse_args(args, "O!y*KO", &PyTuple_Type, &source, &data.buffer, &count, &column_type);
  const Program program(source);
  const columns::Type type(column_type, columns::Unions::kTaken);
  Builder table(type);
  const ReadStep root = plan(program.root(), table);
  if (root.kind != Kind::kRecord || root.is_union()) throw Unusual();
  without_gil([&] {
    for (size_t i = 0; i < type.children.size(); ++i)
      table.child(i).values().room(count * type.children[i].width);
    ColumnFiller reader(program);
    Bytes in = data.bytes();
    for (uint64_t row = 0; row < count; ++row) in = reader.record(root, in);
  });
  return table.finish().release();
}

const columns::FastPath<avro_to_columns> export_to_columns("avro_to_columns");

}  // namespace
}  // namespace tfr::avro
