// Columns as framed Examples and SequenceExamples. See columns.py.
#include <optional>

#include "example/feature_values.h"
#include "frames/framing.h"

namespace tfr::columns {
namespace {

constexpr uint32_t kAbsent = UINT32_MAX;
constexpr size_t kSlack = 16;  // What `copy_short` may write past the end.
constexpr auto put_head = FeatureValues::put_head;

// A feature or a feature list, with its value in every row. A cell is one Feature message: a
// row's, or a step's.
class Entry {
 public:
  explicit Entry(PyObject* leaf) : input_(column_of(leaf)), rows_(input_.column) {}

  void measure() {
    cells_ = is_list() ? &rows_.children[0] : &rows_;
    const bool bare = cells_->type->kind != Kind::kArray;
    const Column& scalars = bare ? *cells_ : cells_->children[0];
    const FeatureValues& values = values_.emplace(scalars);
    runs_.resize(cells_->length);
    for (size_t i = 0; i < runs_.size(); ++i) {
      const auto [start, stop] = range(i);
      const bool absent = cells_->is_null(i) || (!bare && scalars.validity && is_all_null(scalars, start, stop));
      const size_t size = absent ? 0 : values.run_size(start, stop);
      give_up_unless(size <= INT32_MAX);
      runs_[i] = absent ? kAbsent : static_cast<uint32_t>(size);
    }
  }

  size_t length() const { return rows_.length; }
  bool is_list() const { return rows_.type->kind == Kind::kArray && rows_.children[0].type->kind == Kind::kArray; }

  // Zero if the row lacks it.
  size_t size(size_t row) const {
    if (is_list_ ? !has_steps(row) : runs_[row] == kAbsent) return 0;
    return field_size(key_size_ + field_size(is_list_ ? steps_size(row) : cell_size(row)));
  }

  char* put(char* at, size_t row) const {
    if (is_list_ ? !has_steps(row) : runs_[row] == kAbsent) return at;
    const size_t body = is_list_ ? steps_size(row) : cell_size(row);
    at = put_head(at, 1, key_size_ + field_size(body));
    at = copy_short(at, Bytes(key_.data(), key_size_), key_.data() + key_.size());
    at = put_head(at, 2, body);
    if (!is_list_) return put_cell(at, row);
    for (size_t i = rows_.offset(row); i < rows_.offset(row + 1); ++i) at = put_cell(put_head(at, 1, cell_size(i)), i);
    return at;
  }

  // None, or how many values float32 changed, and the first one's row and value.
  Ref losses() const {
    if (!values_->losses) return Ref(Py_NewRef(Py_None));
    size_t row = values_->first_loss_at;
    if (cells_->type->kind == Kind::kArray) row = holder(*cells_, row);
    if (is_list_) row = holder(rows_, row);
    return Ref(Py_BuildValue("nnd", static_cast<Py_ssize_t>(values_->losses), static_cast<Py_ssize_t>(row),
                             values_->first_loss));
  }

 private:
  PyObject* column_of(PyObject* leaf) {
    PyObject* column;
    const char* name;
    Py_ssize_t size;
    parse_args(leaf, "s#Opp", &name, &size, &column, &values_are_fields_, &steps_hold_fields_);
    Out key;
    put_field(key, 1, Bytes(name, size));
    key_size_ = key.size();
    key_ = std::string(key.bytes()) + std::string(kSlack, '\0');
    return column;
  }

  std::pair<size_t, size_t> range(size_t i) const {
    if (cells_->type->kind != Kind::kArray) return {i, i + 1};
    return {cells_->offset(i), cells_->offset(i + 1)};
  }

  // A field that is null in every record of a list is missing. Any other null is a misfit.
  bool is_all_null(const Column& scalars, size_t start, size_t stop) const {
    size_t nulls = 0;
    for (size_t i = start; i < stop; ++i) nulls += scalars.is_null(i);
    give_up_unless(!nulls || (values_are_fields_ && nulls == stop - start));
    return nulls;
  }

  bool has_steps(size_t row) const {
    if (rows_.is_null(row)) return false;
    const auto first = runs_.begin() + rows_.offset(row), last = runs_.begin() + rows_.offset(row + 1);
    if (!steps_hold_fields_ || first == last) return true;
    const auto absent = std::count(first, last, kAbsent), empty = std::count(first, last, 0u);
    // Beside empty steps, rows tell a field that is null from one that no record has.
    give_up_unless(!values_are_fields_ || !absent || !empty || absent + empty < last - first);
    return absent < last - first;
  }

  size_t steps_size(size_t row) const {
    size_t size = 0;
    for (size_t i = rows_.offset(row); i < rows_.offset(row + 1); ++i) size += field_size(cell_size(i));
    return size;
  }

  // Numbers are one packed field, which an empty list leaves out.
  bool is_packed(size_t i) const { return values_->kind != kBytes && runs_[i]; }
  size_t list_size(size_t i) const { return is_packed(i) ? field_size(runs_[i]) : runs_[i]; }
  size_t cell_size(size_t i) const { return runs_[i] == kAbsent ? 0 : field_size(list_size(i)); }

  char* put_cell(char* at, size_t i) const {
    if (runs_[i] == kAbsent) return at;
    at = put_head(at, values_->kind, list_size(i));
    if (is_packed(i)) at = put_head(at, 1, runs_[i]);
    const auto [start, stop] = range(i);
    return values_->put_run(at, start, stop);
  }

  // The list that holds an item.
  static size_t holder(const Column& lists, size_t item) {
    size_t i = 0;
    while (lists.offset(i + 1) <= item) ++i;
    return i;
  }

  std::string key_;
  size_t key_size_;
  int values_are_fields_, steps_hold_fields_;
  const Input input_;
  const Column& rows_;
  const bool is_list_ = is_list();
  const Column* cells_ = nullptr;
  std::optional<FeatureValues> values_;
  std::vector<uint32_t> runs_;  // The size of each cell's values.
};

struct Record {
  size_t features = 0, lists = 0;
  bool is_sequence = false;

  size_t size() const { return field_size(features) + (is_sequence ? field_size(lists) : 0); }
};

char* put_record(char* frame, const Record& record, const std::deque<Entry>& entries, size_t features, size_t row) {
  char* at = put_head(frame + kHeader, 1, record.features);
  auto entry = entries.begin();
  for (size_t i = 0; i < features; ++i) at = entry++->put(at, row);
  if (record.is_sequence) at = put_head(at, 2, record.lists);
  while (entry != entries.end()) at = entry++->put(at, row);
  const uint64_t length = record.size();
  std::memcpy(frame, &length, 8);
  const uint32_t crcs[] = {masked(crc32c(0, Bytes(frame, 8))), masked(crc32c(0, Bytes(frame + kHeader, length)))};
  std::memcpy(frame + 8, &crcs[0], 4);
  std::memcpy(at, &crcs[1], 4);
  return at + 4;
}

PyObject* frame_columns(PyObject* args) {
  PyObject* leaves;
  Py_ssize_t count;
  View marked;
  parse_args(args, "O!ny*", &PyTuple_Type, &leaves, &count, &marked.buffer);
  std::deque<Entry> entries;
  size_t features = 0;
  for (Py_ssize_t i = 0; i < PyTuple_Size(leaves); ++i) {
    const Entry& entry = entries.emplace_back(PyTuple_GetItem(leaves, i));
    features += !entry.is_list();
    if (entry.length() != static_cast<size_t>(count) || (!entry.is_list() && features != entries.size())) {
      throw std::invalid_argument("the leaves are not features and then lists, of one length");
    }
  }
  std::vector<Record> records(count);
  size_t total = 0;
  bool sequences = false;
  without_gil([&] {
    for (Entry& entry : entries) {
      entry.measure();
      const auto part = entry.is_list() ? &Record::lists : &Record::features;
      for (size_t row = 0; row < records.size(); ++row) records[row].*part += entry.size(row);
    }
    const Bytes bits = marked.bytes();
    for (size_t row = 0; row < records.size(); ++row) {
      sequences |= records[row].is_sequence = records[row].lists || (row / 8 < bits.size() && bit_at(bits.data(), row));
      total += records[row].size() + kFraming;
    }
  });
  const Ref frames(PyBytes_FromStringAndSize(nullptr, total + kSlack));
  char* at = PyBytes_AsString(frames.get());
  without_gil([&] {
    for (size_t row = 0; row < records.size(); ++row) at = put_record(at, records[row], entries, features, row);
  });
  const Ref losses(PyList_New(0)), whole(PyMemoryView_FromObject(frames.get()));
  for (const Entry& entry : entries) check(PyList_Append(losses.get(), entry.losses().get()));
  const Ref written(PySequence_GetSlice(whole.get(), 0, total));
  return PyTuple_Pack(3, written.get(), sequences ? Py_True : Py_False, losses.get());
}

const FastPath<frame_columns> export_frame_columns("frame_columns");

}  // namespace
}  // namespace tfr::columns
