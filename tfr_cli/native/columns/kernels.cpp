// Choosing and widening the values of columns. See kernels.py.
#include "columns/column.h"
#include "support/json.h"

namespace tfr::columns {
namespace {

PyObject* slice_column(PyObject* args) {
  PyObject* source;
  Py_ssize_t start, stop;
  parse_args(args, "Onn", &source, &start, &stop);
  const Input input(source, Unions::kTaken);
  if (start < 0 || stop < start || static_cast<size_t>(stop) > input.column.length) {
    throw std::out_of_range("a slice past the end of a column");
  }
  Builder out(input.type);
  without_gil([&] { out.add_range(input.column, start, stop); });
  return out.finish().release();
}

PyObject* take_column(PyObject* args) {
  PyObject* source;
  View wanted;
  parse_args(args, "Oy*", &source, &wanted.buffer);
  const Input input(source, Unions::kTaken);
  Builder out(input.type);
  without_gil([&] {
    std::vector<size_t> rows(wanted.count());
    for (size_t i = 0; i < rows.size(); ++i) {
      if (wanted[i] >= input.column.length)
        throw std::out_of_range("a row past the end of a column");
      rows[i] = wanted[i];
    }
    out.add_rows(input.column, rows.data(), rows.size());
  });
  return out.finish().release();
}

PyObject* null_column(PyObject* args) {
  PyObject* source;
  Py_ssize_t length;
  parse_args(args, "On", &source, &length);
  const Type type(source, Unions::kTaken);
  Builder out(type);
  for (Py_ssize_t i = 0; i < length; ++i) out.add_absent();
  return out.finish().release();
}

bool is_long(Int128 value) { return value.high == static_cast<int64_t>(value.low) >> 63; }

void widen(const Column& column, Builder& out) {
  const Kind from = column.type->kind, to = out.type.kind;
  const bool whole = from == Kind::kInt || from == Kind::kLong;
  const bool is_stamp = from == Kind::kTimestamp || from == Kind::kLocalTimestamp;
  for (size_t i = 0; i < column.length; ++i) {
    if (column.is_null(i)) {
      out.add_absent();
    } else if (whole && to == Kind::kLong) {
      out.add<int64_t>(column.integer(i));
    } else if (whole && to == Kind::kDouble && column.integer(i) >> 53 == column.integer(i) >> 63) {
      out.add(static_cast<double>(column.integer(i)));
    } else if (from == Kind::kFloat && to == Kind::kDouble) {
      out.add(json::shortest(column.at<float>(i)));
    } else if (from == Kind::kBytes && to == Kind::kString && is_utf8(column.bytes(i))) {
      out.add_bytes(column.bytes(i));
    } else if (from == Kind::kInteger && to == Kind::kLong && is_long(column.at<Int128>(i))) {
      out.add(column.at<Int128>(i).low);
    } else if (from == Kind::kInteger && to == from &&
               out.type.holds_decimal(column.at<Int128>(i))) {
      out.add(column.at<Int128>(i));
    } else if (is_stamp && to == from && column.type->scale == 3 && out.type.scale == 6) {
      out.add<int64_t>(column.integer(i) * 1000);
    } else {
      throw Unusual();
    }
  }
}

PyObject* widen_column(PyObject* args) {
  PyObject *source, *wanted;
  parse_args(args, "OO", &source, &wanted);
  const Input input(source);
  const Type type(wanted);
  Builder out(type);
  without_gil([&] { widen(input.column, out); });
  return out.finish().release();
}

PyObject* join_branches(PyObject* args) {
  PyObject *source, *wanted;
  parse_args(args, "OO", &source, &wanted);
  const Input input(source, Unions::kTaken);
  const Type type(wanted);
  const Column& column = input.column;
  if (input.type.kind != Kind::kUnion || !type.children.empty()) throw Unusual();
  for (const Type& branch : input.type.children) {
    if (branch.kind != type.kind || branch.width != type.width) throw Unusual();
  }
  Builder out(type);
  without_gil([&] {
    for (size_t i = 0; i < column.length; ++i)
      out.add_range(column.children[column.branch(i)], i, i + 1);
  });
  return out.finish().release();
}

const FastPath<join_branches> export_join_branches("join_branches");
const FastPath<widen_column> export_widen_column("widen_column");
const FastPath<slice_column> export_slice_column("slice_column");
const FastPath<take_column> export_take_column("take_column");
const FastPath<null_column> export_null_column("null_column");

}  // namespace
}  // namespace tfr::columns
