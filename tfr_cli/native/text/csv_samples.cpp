// Picks the few cells that `formats/csv/inference.py` must see. See csv_rows.py.
#include "text/csv_cells.h"
#include "text/json_tally.h"

namespace tfr::text {
namespace {

// Cells of one look are alike to inference, so that the first stands for all.
enum Look { kLong, kInexact, kDouble, kComma, kGroupedPoint, kGroupedComma, kBlob, kList, kOther };

class Sampler {
 public:
  Sampler(bool is_text, uint32_t fractions, JsonRules rules)
      : is_text_(is_text), rules_(rules), fractions_(fractions) {}

  TFR_ALWAYS_INLINE void add(Bytes cell, size_t row) {
    if (cell.empty()) return;
    ++filled_;
    if (is_text_ && !(cell[0] == '{' && starts_with(cell, "{\"base64\"")) && cell != "\\N") return;
    const uint32_t fractions = fractions_;
    Look look = number_look(cell, '.');
    if (look == kOther) look = rare_look(cell);
    if (look == kOther || !(looks_ >> look & 1) || fractions != fractions_) keep(cell, row);
    looks_ |= 1 << look;
  }

  Ref to_python() const {
    if (gave_up_) return Ref(Py_NewRef(Py_None));
    Ref samples(PyList_New(cells_.size()));
    for (uint32_t id = 0; id < cells_.size(); ++id) {
      Ref sample(Py_BuildValue("(Onn)", to_str(cells_[id]).get(), counts_[id], rows_[id]));
      PyList_SetItem(samples.get(), id, sample.release());
    }
    const Ref lists = looks_ >> kList & 1 ? lists_.to_python() : Ref(Py_NewRef(Py_None));
    return Ref(Py_BuildValue("(nOO)", filled_, samples.get(), lists.get()));
  }

 private:
  TFR_ALWAYS_INLINE Look number_look(Bytes cell, char point) {
    const char* at = cell.data();
    const Number number(at, point, cell.data() + cell.size());
    if (at != cell.data() + cell.size() || !number.is_strict() || !number.is_surely_finite())
      return kOther;
    if (number.is_integer()) {
      if (!number.fits_int64() || (number.negative && number.is_zero())) return kOther;
      return is_exact_in_double(number.integer()) ? kLong : kInexact;
    }
    if (!number.has_point && cell.find_first_of("+-", 1) == Bytes::npos) return kOther;  // 12E3
    if (!number.has_exponent && number.fraction < 16)
      fractions_ |= 1u << (2 * number.fraction + (cell.back() == '0'));
    const bool is_grouped = number.fraction == 3 && number.whole <= 3 && !number.has_exponent &&
                            !number.starts_with_zero();
    if (point == ',') return is_grouped ? kGroupedComma : kComma;
    return is_grouped ? kGroupedPoint : kDouble;
  }

  TFR_NEVER_INLINE Look rare_look(Bytes cell) {
    if (gave_up_) return kList;
    try {
      if (cell[0] == '[') {
        // Text such as "[deleted]" is no list in any parser's eyes.
        const Bytes inside = after_spaces(cell.substr(1));
        if (inside.empty() || Bytes("\"[]{-0123456789tfnNI").find(inside[0]) == Bytes::npos)
          return kOther;
        parse_cell(cell, scratch_, [&](JsonCursor& in) { lists_.add(in, rules_); });
        return kList;
      }
      scratch_.truncate(0);
      if (Bytes base64; is_blob_cell(cell, base64) && decode_base64(base64, scratch_)) return kBlob;
    } catch (const Unusual&) {
      gave_up_ = true;
    }
    return number_look(cell, ',');
  }

  TFR_NEVER_INLINE void keep(Bytes cell, size_t row) {
    uint32_t id = cells_.find(cell);
    if (id == NameIndex::kNone) {
      id = cells_.add(cell);
      rows_.push_back(row);
      counts_.push_back(0);
    }
    ++counts_[id];
  }

  const bool is_text_;
  const JsonRules rules_;
  bool gave_up_ = false;
  unsigned looks_ = 0;
  uint32_t fractions_;  // Two bits for each length that was seen: whether it ended in 0 or not.
  Py_ssize_t filled_ = 0;
  NameIndex cells_;
  std::vector<Py_ssize_t> rows_, counts_;
  Tally lists_;
  Out scratch_;
};

PyObject* sample_csv_cells(PyObject* args) {
  View data, is_text, fractions;
  PyObject* stated_signs;
  long long depth;
  parse_args(args, "y*O!y*y*L", &data.buffer, &PyTuple_Type, &stated_signs, &is_text.buffer,
             &fractions.buffer, &depth);
  const CsvSigns signs(stated_signs);
  std::vector<std::unique_ptr<Sampler>> samplers;
  for (const char flag : is_text.bytes()) {
    const auto seen = static_cast<uint32_t>(fractions[samplers.size()]);
    samplers.push_back(std::make_unique<Sampler>(flag, seen, JsonRules::of(depth, false)));
  }
  if (samplers.empty()) throw Unusual();
  without_gil([&] {
    CsvCells cells(data.bytes(), signs, samplers.size());
    for (size_t row = 0; cells.has_row(); ++row) {
      for (const auto& sampler : samplers)
        sampler->add(cells.value(&sampler == &samplers.back()), row);
    }
  });
  Ref result(PyList_New(samplers.size()));
  for (size_t i = 0; i < samplers.size(); ++i)
    PyList_SetItem(result.get(), i, samplers[i]->to_python().release());
  return result.release();
}

const columns::FastPath<sample_csv_cells> export_sample("sample_csv_cells");

}  // namespace
}  // namespace tfr::text
