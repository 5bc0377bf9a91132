// Feeding, merging and saving the sketches of a dataset's features. The twin is sketches.py.
#include "support/binding.h"
#include "frames/framing.h"
#include "support/state.h"
#include "stats/feeder.h"

namespace tfr::sketch {
namespace {

void add_feature(Column& column, const Feature& feature, uint64_t record, Feeder& feeder) {
  if (feature.kind || column.is_list) column.lengths.add_usual(feature.count);
  if (!feature.kind) return;
  Values& values = column.values(feature.kind, record);
  if (feature.kind == kInt64) {
    feature.each_int([&](int64_t value) { values.add(value); });
  } else if (feature.kind == kFloat) {
    feature.each_float([&](float value) { values.add(value, record); });
  } else {
    feature.each_bytes([&](Bytes value) { feeder.add(column, values, value, record); });
  }
}

// False once there are more than `most` columns.
bool add_record(Columns& columns, const ExampleParser& parsed, uint64_t record, size_t most,
                Feeder& feeder) {
  size_t position = 0;
  for (const Feature& feature : parsed.features) {
    add_feature(columns.feature(feature.name, position++), feature, record, feeder);
    if (columns.all.size() > most) return false;
  }
  for (const FeatureList& list : parsed.lists) {
    Column& column = columns.column(list.name, true);
    column.steps.add_usual(list.count);
    for (size_t i = 0; i < list.count; ++i)
      add_feature(column, parsed.steps[list.first + i], record, feeder);
    if (columns.all.size() > most) return false;
  }
  return true;
}

PyObject* stats_add_examples(PyObject* args) {
  PyObject *capsule, *marks;
  View frames;
  unsigned int reject;
  unsigned long long first, most;
  parse_args(args, "Oy*IKKO!", &capsule, &frames.buffer, &reject, &first, &most, &PyTuple_Type,
             &marks);
  Columns& columns = held<Columns>(capsule);
  Feeder feeder(marks);
  Py_ssize_t count = 0, size = 0;
  without_gil([&] {
    ExampleParser parser;
    for (Bytes rest = frames.bytes(), payload; take_frame(rest, payload); ++count) {
      if (parser.parse(payload) & (reject | kMalformed)) break;
      const bool fits = add_record(columns, parser, first + count, most, feeder);
      feeder.end_record(payload);
      if (!fits) break;
      size += payload.size() + kFraming;
    }
  });
  return Py_BuildValue("Onn", feeder.finish().get(), count, size);
}

PyObject* stats_add_values(PyObject* args) {
  PyObject *capsule, *items, *marks;
  View name, rows;
  int is_list, kind;
  unsigned long long first;
  parse_args(args, "Oy*piOy*KO!", &capsule, &name.buffer, &is_list, &kind, &items, &rows.buffer,
             &first, &PyTuple_Type, &marks);
  Column& column = held<Columns>(capsule).column(name.bytes(), is_list);
  Values& values = column.values(kind, first + rows[0]);
  Feeder feeder(marks);
  if (kind % 4 == kBytes) {
    const Py_ssize_t count = PyList_Size(items);
    check(count < 0 ? -1 : 0);
    for (Py_ssize_t i = 0; i < count; ++i) {
      feeder.add(column, values, bytes_in(PyList_GetItem(items, i)), first + rows[i]);
    }
    return feeder.finish().release();
  }
  View numbers;
  check(PyObject_GetBuffer(items, &numbers.buffer, PyBUF_SIMPLE));
  for (size_t i = 0; i < numbers.count(); ++i) {
    const char* number = numbers.bytes().data() + 8 * i;
    if (kind % 4 == kFloat) {
      values.add(load<double>(number), first + rows[i]);
    } else {
      values.add(load<int64_t>(number));
    }
  }
  return feeder.finish().release();
}

PyObject* stats_add_lengths(PyObject* args) {
  PyObject* capsule;
  View name, lengths, steps;
  int is_list;
  parse_args(args, "Oy*py*y*", &capsule, &name.buffer, &is_list, &lengths.buffer, &steps.buffer);
  Column& column = held<Columns>(capsule).column(name.bytes(), is_list);
  for (size_t i = 0; i < lengths.count(); ++i) column.lengths.add_usual(lengths[i]);
  for (size_t i = 0; i < steps.count(); ++i) column.steps.add_usual(steps[i]);
  Py_RETURN_NONE;
}

PyObject* stats_add_sizes(PyObject* args) {
  PyObject* capsule;
  View offsets;
  unsigned long long framing;
  parse_args(args, "Oy*K", &capsule, &offsets.buffer, &framing);
  Spread& sizes = held<Columns>(capsule).sizes;
  for (size_t i = 1; i < offsets.count(); ++i)
    sizes.add_usual(offsets[i] - offsets[i - 1] - framing);
  Py_RETURN_NONE;
}

PyObject* stats_merge(PyObject* args) {
  PyObject *capsule, *other;
  unsigned long long shift;
  parse_args(args, "OOK", &capsule, &other, &shift);
  Columns &columns = held<Columns>(capsule), &later = held<Columns>(other);
  if (&columns == &later) throw std::invalid_argument("sketches cannot merge with themselves");
  without_gil([&] { columns.merge(later, shift); });
  Py_RETURN_NONE;
}

PyObject* stats_width(PyObject* args) {
  PyObject* capsule;
  parse_args(args, "O", &capsule);
  return PyLong_FromSize_t(held<Columns>(capsule).all.size());
}

PyObject* stats_save_sizes(PyObject* args) {
  PyObject* capsule;
  parse_args(args, "O", &capsule);
  Out out;
  held<Columns>(capsule).sizes.save(out);
  return to_bytes(out.bytes()).release();
}

PyObject* stats_save_column(PyObject* args) {
  PyObject* capsule;
  Py_ssize_t index;
  int settled;
  parse_args(args, "Onp", &capsule, &index, &settled);
  Column copy = held<Columns>(capsule).all.at(index);
  if (settled) std::for_each(copy.kinds.begin(), copy.kinds.end(), std::mem_fn(&Values::settle));
  Out out;
  copy.save(out);
  return to_bytes(out.bytes()).release();
}

PyObject* stats_count_ranks(PyObject* args) {
  View registers;
  parse_args(args, "y*", &registers.buffer);
  size_t counts[256] = {}, ranks = 256;
  for (const uint8_t rank : registers.bytes()) ++counts[rank];
  while (ranks && !counts[ranks - 1]) --ranks;
  Ref list(PyList_New(0));
  for (size_t rank = 0; rank < ranks; ++rank) append(list, PyLong_FromSize_t(counts[rank]));
  return list.release();
}

PyObject* stats_open(PyObject* args) {
  PyObject* saved;
  parse_args(args, "O!", &PyList_Type, &saved);
  auto columns = std::make_unique<Columns>();
  for (Py_ssize_t i = 0; i < PyList_Size(saved); ++i) {
    Saved in(bytes_in(PyList_GetItem(saved, i)));
    if (i == 0) {
      columns->sizes.restore(in);
      continue;
    }
    const Bytes name = in.sized();
    columns->column(name, in.word()).restore(in);
  }
  return hold(std::move(columns));
}

const Export<stats_open> export_open("stats_open");
const Export<stats_add_examples> export_add_examples("stats_add_examples");
const Export<stats_add_values> export_add_values("stats_add_values");
const Export<stats_add_lengths> export_add_lengths("stats_add_lengths");
const Export<stats_add_sizes> export_add_sizes("stats_add_sizes");
const Export<stats_merge> export_merge("stats_merge");
const Export<stats_width> export_width("stats_width");
const Export<stats_save_sizes> export_save_sizes("stats_save_sizes");
const Export<stats_save_column> export_save_column("stats_save_column");
const Export<stats_count_ranks> export_count_ranks("stats_count_ranks");

}  // namespace
}  // namespace tfr::sketch
