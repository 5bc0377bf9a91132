// Finding the plain rows of CSV text. See csv_rows.py.
#include "text/csv_cells.h"

namespace tfr::text {
namespace {

// With no branch, so that the compiler takes many bytes at once.
bool is_ascii(Bytes text) {
  uint8_t all = 0;
  for (const char sign : text) all |= sign;
  return all < 0x80;
}

class RowFinder {
 public:
  RowFinder(PyObject* signs, size_t width, PyObject* header, bool trusts_quotes)
      : signs_(signs),
        width_(width),
        header_(byte_strings(header)),
        trusts_quotes_(trusts_quotes) {}

  void run(Bytes block, uint64_t offset) {
    block = block.substr(0, block.find_last_of("\r\n") + 1);
    if (width_ == 1) block = without_empty_end(block);
    if (!is_ascii(block) && !is_utf8(block)) throw Unusual();
    CsvCells cells(block, signs_, width_);
    for (const char* ending = cells.at;; ending = cells.at - 1) {
      const bool has_row = cells.has_row();
      line += count_line_ends(Bytes(ending, cells.at - ending));
      const uint64_t start = cells.at - block.data();
      bounds.put_fixed(start);
      if (!has_row) return;
      const uint64_t first_line = line + 1;
      try {
        line += take_row(cells);
      } catch (const Unusual&) {
        return;
      }
      offsets.put_fixed(offset + start);
      lines.put_fixed(first_line);
    }
  }

  Out bounds, offsets, lines;
  unsigned long long line = 0;

 private:
  // Empty rows are records only where another follows.
  Bytes without_empty_end(Bytes block) const {
    const std::string padding = std::string(" \t\r\n") + static_cast<char>(signs_.delimiter);
    const size_t last = block.find_last_not_of(padding);
    if (last == Bytes::npos) return {};
    const size_t ending = block.find_first_of("\r\n", last);
    return block.substr(0, ending + (starts_with(block.substr(ending), "\r\n") ? 2 : 1));
  }

  // Gives the number of line endings inside it.
  size_t take_row(CsvCells& cells) const {
    const char* start = cells.at;
    bool is_header = header_.size() == width_;
    cells.has_quoted = false;
    for (size_t i = 0; i < width_; ++i) {
      if (i == 1 && !is_header) i += cells.pass_bare_cells();
      if (i >= width_) throw Unusual();
      const Bytes cell = cells.written(i + 1 == width_);
      is_header = is_header && cell == header_[i];
    }
    const Bytes row(start, cells.at - 1 - start);
    if (width_ == 1 && cells.ends_in_lone_return()) throw Unusual();
    if ((is_header && width_ > 1) || (!row.empty() && is_blank(row))) throw Unusual();
    if (!cells.has_quoted || (row.find('\n') == Bytes::npos && row.find('\r') == Bytes::npos))
      return 0;
    if (!trusts_quotes_ && may_swallow_rows(row)) throw Unusual();
    return count_line_ends(row);
  }

  bool is_blank(Bytes row) const {
    while (!(row = after_spaces(row)).empty() && row[0] == signs_.delimiter) row.remove_prefix(1);
    return row.empty();
  }

  // Whether each line has as many delimiters as a whole row.
  bool may_swallow_rows(Bytes row) const {
    for (;;) {
      const Bytes first = row.substr(0, row.find_first_of("\r\n"));
      if (std::count(first.begin(), first.end(), signs_.delimiter) + size_t{1} != width_)
        return false;
      if (first.size() == row.size()) return true;
      row.remove_prefix(first.size());
      row.remove_prefix(starts_with(row, "\r\n") ? 2 : 1);
    }
  }

  const CsvSigns signs_;
  const size_t width_;
  const std::vector<std::string> header_;
  const bool trusts_quotes_;
};

PyObject* find_csv_rows(PyObject* args) {
  View block;
  PyObject *signs, *header;
  Py_ssize_t width;
  long long offset, line;
  int trusts_quotes;
  parse_args(args, "y*O!nO!pLL", &block.buffer, &PyTuple_Type, &signs, &width, &PyTuple_Type,
             &header, &trusts_quotes, &offset, &line);
  if (width < 1) throw Unusual();
  RowFinder finder(signs, width, header, trusts_quotes);
  finder.line = line;
  without_gil([&] { finder.run(block.bytes(), offset); });
  return Py_BuildValue("(OOOK)", to_bytes(finder.bounds.bytes()).get(),
                       to_bytes(finder.offsets.bytes()).get(), to_bytes(finder.lines.bytes()).get(),
                       finder.line);
}

const columns::FastPath<find_csv_rows> export_find("find_csv_rows");

}  // namespace
}  // namespace tfr::text
