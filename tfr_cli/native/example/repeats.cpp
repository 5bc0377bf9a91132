// A table of the digests seen so far. The twin, repeats.py, explains the functions.
#include "example/digest.h"
#include "support/bits.h"
#include "support/state.h"

namespace tfr {
namespace {

// Open addressing. It doubles as it fills, but never past what `room` hashes need.
class DigestTable {
 public:
  static constexpr const char* kName = "digest table";
  static constexpr uint64_t kVacant = UINT64_MAX;
  struct Slot {
    uint64_t a = 0, b = 0, first = kVacant;
  };

  explicit DigestTable(size_t room) : room_(room), slots_(kFewestSlots) {}

  // The slot that has this hash, or the vacant one where it would go.
  Slot& find(uint64_t a, uint64_t b) {
    for (size_t at = home(b);; at = at + 1 == slots_.size() ? 0 : at + 1) {
      Slot& slot = slots_[at];
      if (slot.first == kVacant || (slot.a == a && slot.b == b)) return slot;
    }
  }

  void prefetch(uint64_t b) const { tfr::prefetch(&slots_[home(b)]); }

  bool fill(Slot& vacant, const Digest& digest) {
    if (size_ == room_) return false;
    vacant = {digest.a, digest.b, digest.first};
    if (4 * ++size_ > 3 * slots_.size()) grow();
    return true;
  }

 private:
  size_t home(uint64_t b) const { return high_word(Wide{b} * slots_.size()); }

  void grow() {
    // The last step is a long one, so that the old table is small beside the new.
    const size_t most = room_ / 3 * 4 + kFewestSlots;
    std::vector<Slot> old(4 * slots_.size() >= most ? most : 2 * slots_.size());
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.first != kVacant) find(slot.a, slot.b) = slot;
    }
  }

  static constexpr size_t kFewestSlots = 64;
  size_t room_, size_ = 0;
  std::vector<Slot> slots_;
};

size_t count_of(const View& digests) { return digests.bytes().size() / sizeof(Digest); }

Digest digest_at(const View& digests, size_t i) {
  return load<Digest>(digests.bytes().data() + i * sizeof(Digest));
}

PyObject* new_digest_table(PyObject* args) {
  size_t room;
  parse_args(args, "n", &room);
  return hold(std::make_unique<DigestTable>(room));
}

PyObject* sift_digests(PyObject* args) {
  constexpr size_t kAhead = 8;
  PyObject* state;
  View digests;
  unsigned long long shift;
  parse_args(args, "Oy*K", &state, &digests.buffer, &shift);
  DigestTable& table = held<DigestTable>(state);
  Out repeats, left;
  without_gil([&] {
    for (size_t i = 0, count = count_of(digests); i < count; ++i) {
      if (i + kAhead < count) table.prefetch(digest_at(digests, i + kAhead).b);
      Digest digest = digest_at(digests, i);
      digest.first += shift;
      DigestTable::Slot& slot = table.find(digest.a, digest.b);
      if (slot.first != DigestTable::kVacant) {
        repeats.put_fixed(digest.first);
        repeats.put_fixed(slot.first);
      } else if (!table.fill(slot, digest)) {
        left.put_fixed(digest);
      }
    }
  });
  return Py_BuildValue("OO", to_bytes(repeats.bytes()).get(), to_bytes(left.bytes()).get());
}

PyObject* deal_digests(PyObject* args) {
  View digests;
  unsigned int low_bit, parts;
  parse_args(args, "y*II", &digests.buffer, &low_bit, &parts);
  if (!parts) throw std::invalid_argument("there must be a part");
  std::vector<Out> runs(parts);
  without_gil([&] {
    for (size_t i = 0, count = count_of(digests); i < count; ++i) {
      const Digest digest = digest_at(digests, i);
      runs[(digest.a >> low_bit % 64) % parts].put_fixed(digest);
    }
  });
  Ref all(PyList_New(0));
  for (const Out& run : runs) append(all, to_bytes(run.bytes()).release());
  return all.release();
}

const Export<new_digest_table> export_new_digest_table("new_digest_table");
const Export<sift_digests> export_sift_digests("sift_digests");
const Export<deal_digests> export_deal_digests("deal_digests");

}  // namespace
}  // namespace tfr
