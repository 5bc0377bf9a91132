// Avro rows straight to framed Examples.
#include <algorithm>

#include "avro/walk.h"
#include "frames/framing.h"
#include "support/json.h"

namespace tfr::avro {
namespace {

constexpr int kBytesList = 1;
constexpr size_t kFieldStart = 11;  // The most that a tag and a length take.

char* start_field(char* at, int number, size_t body) {
  *at++ = static_cast<char>(number << 3 | 2);
  for (; body >= 0x80; body >>= 7) *at++ = static_cast<char>(body | 0x80);
  *at++ = static_cast<char>(body);
  return at;
}

void put_field_start(Out& out, int number, size_t body) {
  out.advance_to(start_field(out.room(kFieldStart), number, body));
}

struct Column {
  Bytes name;
  int kind = 0;  // Its field number in Feature.
  std::vector<Bytes> symbols;
  bool present = false;
  size_t begin = 0, end = 0;  // Its values in this row, within `Packer::values_`.
  unsigned long long losses = 0, first_loss_row = 0;
  double first_loss = 0;

  // Numbers are one packed field, which an empty list leaves out.
  bool packed() const { return kind != kBytesList && end > begin; }
  size_t list_size() const { return packed() ? field_size(end - begin) : end - begin; }
  size_t entry_size() const {
    return field_size(name.size()) + field_size(field_size(list_size()));
  }
};

class Packer : public Visitor {
 public:
  Packer(const Program& program, PyObject* features) : columns(PyTuple_Size(features)) {
    column_of_.resize(program.nodes.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      PyObject *name, *feature = PyTuple_GetItem(features, i);
      Py_ssize_t index;
      if (!PyTuple_Check(feature)) throw std::invalid_argument("a feature is a tuple");
      parse_args(feature, "Uin", &name, &columns[i].kind, &index);
      columns[i].name = utf8_of(name);
      claim(program.nodes.at(index), columns[i]);
    }
  }

  void null(const Node&) { unfit |= in_array_; }
  void boolean(const Node& node, bool value) { integer(node, value); }
  void integer(const Node& node, int64_t value) {
    add(node, [&] { values_.put_varint(value); });
  }
  void real(const Node& node, float value) {
    uint32_t bits;
    std::memcpy(&bits, &value, 4);
    if (std::isnan(value)) bits |= 0x400000;  // Quiet, as a trip through a double leaves it.
    add(node, [&] { values_.put_fixed(bits); });
  }
  void real(const Node& node, double value) {
    const float narrow = static_cast<float>(value);
    unfit |= std::isinf(narrow) && std::isfinite(value);
    if (narrow != value && std::isfinite(value) && json::shortest(narrow) != value) {
      if (Column& column = column_at(node); !column.losses++) {
        column.first_loss_row = row_;
        column.first_loss = value;
      }
    }
    real(node, narrow);
  }
  void bytes(const Node& node, Bytes value) {
    add(node, [&] {
      put_field_start(values_, 1, value.size());
      values_.put(value);
    });
  }
  void symbol(const Node& node, size_t i) { bytes(node, column_at(node).symbols.at(i)); }
  void open(const Node& node) {
    in_array_ = node.op == kArray;
    if (in_array_) add(node, [] {});
  }
  void close(const Node&) { in_array_ = false; }

  void end_row() {
    size_t size = 0;
    for (const Column& column : columns) {
      if (column.present) size += field_size(column.entry_size());
    }
    const size_t frame = begin_frame(out);
    put_field_start(out, 1, size);
    for (Column& column : columns) {
      if (std::exchange(column.present, false)) put_entry(column);
    }
    end_frame(out, frame);
    values_.truncate(0);
    ++row_;
  }

  std::vector<Column> columns;
  Out out;
  bool unfit = false;

 private:
  // A feature owns its node, and the array and unions on the way down to its values.
  void claim(const Node& node, Column& column) {
    if (std::exchange(column_of_[node.index], &column)) throw std::invalid_argument("not a tree");
    for (size_t i = 0; node.op == kEnum && i < node.size; ++i) {
      column.symbols.push_back(utf8_of(PyTuple_GetItem(node.names, i)));
    }
    for (const Node* child : node.children) claim(*child, column);
  }

  Column& column_at(const Node& node) {
    if (!column_of_[node.index]) throw std::invalid_argument("a value has no feature");
    return *column_of_[node.index];
  }

  template <class Put>
  void add(const Node& node, Put put) {
    Column& column = column_at(node);
    if (!std::exchange(column.present, true)) column.begin = values_.size();
    put();
    column.end = values_.size();
  }

  void put_entry(const Column& column) {
    const size_t size = column.end - column.begin, list = column.list_size();
    char* at = out.room(5 * kFieldStart + column.name.size() + size);
    at = start_field(at, 1, column.entry_size());
    at = start_field(at, 1, column.name.size());
    at = std::copy(column.name.begin(), column.name.end(), at);
    at = start_field(at, 2, field_size(list));
    at = start_field(at, column.kind, list);
    if (column.packed()) at = start_field(at, 1, size);
    out.advance_to(std::copy_n(values_.data() + column.begin, size, at));
  }

  std::vector<Column*> column_of_;
  Out values_;
  uint64_t row_ = 0;
  bool in_array_ = false;
};

PyObject* avro_examples(PyObject* args) {
  PyObject *source, *features;
  View data;
  unsigned long long count;
  parse_args(args, "O!y*KO!", &PyTuple_Type, &source, &data.buffer, &count, &PyTuple_Type,
             &features);
  const Program program(source);
  Packer packer(program, features);
  without_gil([&] {
    Walker walker(program, data.bytes(), packer);
    for (uint64_t row = 0; row < count && !packer.unfit; ++row) {
      walker.row();
      packer.end_row();
    }
  });
  if (packer.unfit) Py_RETURN_NONE;
  Ref losses(PyList_New(0));
  for (const Column& column : packer.columns) {
    if (!column.losses) continue;
    const Ref loss(Py_BuildValue("OKdK", to_str(column.name).get(), column.first_loss_row,
                                 column.first_loss, column.losses));
    check(PyList_Append(losses.get(), loss.get()));
  }
  return Py_BuildValue("OO", to_bytes(packer.out.bytes()).get(), losses.get());
}

const Export<avro_examples> export_examples("avro_examples");

}  // namespace
}  // namespace tfr::avro
