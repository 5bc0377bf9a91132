// Works out an expression's steps for all the records of a table at once.
#pragma once

#include <functional>
#include <utility>

#include "columns/arithmetic.h"
#include "support/float32.h"
#include "support/json.h"

namespace tfr::columns::expression {

constexpr size_t kMostRepeated = 1 << 22;  // Values that a literal list may be spread over.

// Calls `LinearSearch.truths`, on a thread that has let go of the GIL.
inline std::string truths_by(PyObject* search, const std::vector<Bytes>& texts) {
  Out bounds;
  uint64_t size = 0;
  bounds.put_fixed(size);
  for (const Bytes text : texts) bounds.put_fixed(size += text.size() + 1);
  std::string truths;
  std::exception_ptr failure;
  const PyGILState_STATE state = PyGILState_Ensure();
  try {
    const Ref joined(PyBytes_FromStringAndSize(nullptr, size));
    char* at = PyBytes_AsString(joined.get());
    for (const Bytes text : texts) {
      at = std::copy(text.begin(), text.end(), at);
      *at++ = '\xff';
    }
    const Ref made(PyObject_CallFunctionObjArgs(search, joined.get(),
                                                to_bytes(bounds.bytes()).get(), nullptr));
    truths = bytes_of(made.get());
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  PyGILState_Release(state);
  if (failure) std::rethrow_exception(failure);
  return truths;
}

inline bool count_characters(Bytes text, Int& out) {
  out = 0;
  for (const char byte : text) out += (byte & 0xc0) != 0x80;
  uint8_t bits = 0;
  for (const char byte : text) bits |= byte;
  return bits < 0x80 || is_utf8(text);
}

// Gives the values of the steps below one truth or one field.
// At anything odd it marks the record, and goes on.
class Evaluator {
 public:
  Evaluator(const std::deque<Input>& columns, size_t rows)
      : columns_(columns), rows_(rows), asks_(rows, 0) {}

  std::string one_truth(const Step& step) {
    const Series series = evaluate(step);
    const auto& values = series.as<Int>();
    std::string truths(rows_, kUnknown);
    for (size_t row = 0; row < rows_; ++row) {
      const size_t at = series.start(row), count = series.count(row);
      if (asks_[row] || count > 1)
        truths[row] = kAsk;
      else if (count && !series.unknown[at])
        truths[row] = values[at] != 0;
    }
    return truths;
  }

  // Gives up where the rows must be asked about any record.
  Series values(const Step& step) {
    Series series = evaluate(step);
    give_up_unless(std::find(asks_.begin(), asks_.end(), true) == asks_.end());
    return series;
  }

 private:
  Series evaluate(const Step& step) {
    const std::string& op = step.op;
    if (op == "literal") return step.literal;
    if (op == "none") {
      Series unknown = step.literal;
      unknown.unknown[0] = true;
      return unknown;
    }
    if (op == "if") return chosen(step);
    if (op == "slice" || op == "map") {
      const Series in = evaluate(step.args.at(0)), one = evaluate(step.args.at(1)),
                   other = evaluate(step.args.at(2));
      if (op == "slice")
        return std::visit([&](const auto& all) { return sliced(in, all, one, other); }, in.values);
      return std::visit(
          [&](const auto& values, const auto& results) { return mapped(in, values, one, results); },
          in.values, other.values);
    }
    if (step.args.empty()) {
      const Column& column = columns_.at(step.number).column;
      return op == "feature" ? feature(column) : measure(column, op == "length");
    }
    Series series = evaluate(step.args[0]);
    if (step.args.size() == 1) return on_one(step, series);
    for (size_t i = 1; i < step.args.size(); ++i)
      series = on_two(op, series, evaluate(step.args[i]));
    return series;
  }

  // Where the condition has one value, only the branch that it picks can go wrong.
  Series chosen(const Step& step) {
    const Series truths = evaluate(step.args.at(0));
    const std::vector<char> asked = std::exchange(asks_, std::vector<char>(rows_, 0));
    const Series yes = evaluate(step.args.at(1));
    const std::vector<char> asked_yes = std::exchange(asks_, std::vector<char>(rows_, 0));
    const Series no = evaluate(step.args.at(2));
    const std::vector<char> asked_no = std::exchange(asks_, asked);
    const auto& holds = truths.as<Int>();
    const auto choose = [&](const auto& first) {
      using T = ValueOf<decltype(first)>;
      const std::vector<T>& second = no.as<T>();
      Series out;
      auto& made = out.values.emplace<std::vector<T>>();
      const auto add = [&](size_t truth, size_t row, size_t i) {
        const Series& from = holds[truth] ? yes : no;
        const size_t at = from.start(row) + (from.count(row) == 1 ? 0 : i);
        made.push_back((holds[truth] ? first : second)[at]);
        out.unknown.push_back(truths.unknown[truth] || from.unknown[at]);
      };
      out.starts.push_back(0);
      for (size_t row = 0; row < rows_; ++row) {
        const size_t start = truths.start(row), count = truths.count(row);
        if (count == 1 && truths.unknown[start]) {
          made.emplace_back(), out.unknown.push_back(true);
        } else if (count == 1) {
          asks_[row] |= holds[start] ? asked_yes[row] : asked_no[row];
          for (size_t i = 0; i < (holds[start] ? yes : no).count(row); ++i) add(start, row, i);
        } else {
          const auto fits = [&](const Series& one) {
            return one.count(row) == 1 || one.count(row) == count;
          };
          asks_[row] |= asked_yes[row] || asked_no[row] || !fits(yes) || !fits(no);
          for (size_t i = 0; i < count && !asks_[row]; ++i) add(start + i, row, i);
        }
        give_up_unless(made.size() <=
                       first.size() + second.size() + holds.size() + rows_ + kMostRepeated);
        out.starts.push_back(made.size());
      }
      return out;
    };
    return std::visit(choose, yes.values);
  }

  template <class T>
  Series sliced(const Series& in, const std::vector<T>& values, const Series& from,
                const Series& to) {
    give_up_unless(!in.shared || values.size() * rows_ <= kMostRepeated);
    Series out;
    auto& made = out.values.emplace<std::vector<T>>();
    out.starts.push_back(0);
    for (size_t row = 0; row < rows_; ++row) {
      const size_t start = in.start(row);
      const Int count = in.count(row);
      const auto place = [&](const Series& bound) {
        const Int at = bound.as<Int>()[bound.start(row)];
        return start + std::clamp<Int>(at < 0 ? at + count : at, 0, count);
      };
      if (from.count(row) != 1 || to.count(row) != 1) {
        asks_[row] = true;
      } else if (from.unknown[from.start(row)] || to.unknown[to.start(row)] ||
                 (count == 1 && in.unknown[start])) {
        made.emplace_back(), out.unknown.push_back(true);
      } else {
        for (size_t i = place(from), stop = place(to); i < stop; ++i)
          made.push_back(values[i]), out.unknown.push_back(in.unknown[i]);
      }
      out.starts.push_back(made.size());
    }
    return out;
  }

  // The keys are in order.
  template <class T, class Out>
  Series mapped(const Series& in, const std::vector<T>& values, const Series& listed,
                const std::vector<Out>& results) {
    const std::vector<T>& keys = listed.as<T>();
    return each<Out>(in, values, [&](T value, Out& out) {
      const auto found = std::lower_bound(keys.begin(), keys.end(), value);
      const bool is_listed = found != keys.end() && *found == value;
      if (is_listed)
        out = results[found - keys.begin()];
      else if constexpr (std::is_same_v<T, Out>)
        out = value;
      return is_listed || std::is_same_v<T, Out>;
    });
  }

  // A missing feature is one unknown value.
  Series feature(const Column& column) {
    const bool is_list = column.type->kind == Kind::kArray;
    const Column& items = is_list ? column.children[0] : column;
    Series out;
    bool one_each = true;
    for (size_t row = 0; is_list && one_each && row < rows_; ++row) {
      one_each = column.offset(row + 1) - column.offset(row) == !column.is_null(row);
    }
    if (!one_each) out.starts.assign(rows_ + 1, 0);
    for (size_t row = 0; !one_each && row < rows_; ++row) {
      out.starts[row + 1] =
          out.starts[row] + column.offset(row + 1) - column.offset(row) + column.is_null(row);
    }
    const auto fill = [&](auto read) {
      auto* values = out.make<decltype(read(0))>(out.start(rows_));
      for (size_t row = 0, at = 0; row < rows_; ++row) {
        if (column.is_null(row)) {
          out.unknown[at++] = true;
          continue;
        }
        const size_t stop = is_list ? column.offset(row + 1) : row + 1;
        for (size_t i = is_list ? column.offset(row) : row; i < stop; ++i, ++at) {
          if (items.is_null(i))
            out.unknown[at] = true;
          else
            values[at] = read(i);
        }
      }
    };
    const Type& type = *items.type;
    if (type.kind == Kind::kFloat)
      fill([&](size_t i) -> double { return items.at<float>(i); });
    else if (type.kind == Kind::kDouble)
      fill([&](size_t i) { return items.at<double>(i); });
    else if (type.storage == Storage::kBits)
      fill([&](size_t i) -> Int { return items.boolean(i); });
    else if (type.storage == Storage::kBytes)
      fill([&](size_t i) { return items.bytes(i); });
    else if (type.storage == Storage::kNumbers && type.width <= 8)
      fill([&](size_t i) { return items.integer(i); });
    else
      throw Unusual();
    return out;
  }

  Series measure(const Column& column, bool length) {
    Series out;
    Int* values = out.make<Int>(rows_);
    for (size_t row = 0; row < rows_; ++row) {
      const bool missing = column.type->kind == Kind::kNull || column.is_null(row);
      if (!length)
        values[row] = missing;
      else if (column.type->kind == Kind::kArray)
        values[row] = column.offset(row + 1) - column.offset(row);
      else
        values[row] = !missing;
    }
    return out;
  }

  // `work(value, out)` gives false to ask the rows.
  template <class Out, class T, class Work>
  Series each(const Series& in, const std::vector<T>& values, Work work) {
    Series out;
    Out* made = out.make<Out>(values.size());
    out.unknown = in.unknown, out.starts = in.starts, out.shared = in.shared;
    for (size_t i = 0; i < values.size(); ++i) {
      if (!in.unknown[i] && !work(values[i], made[i])) ask_about_value(in, i);
    }
    return out;
  }

  void ask_about_value(const Series& series, size_t i) {
    const auto& starts = series.starts;
    if (series.shared)
      std::fill(asks_.begin(), asks_.end(), true);
    else
      asks_[starts.empty()
                ? i
                : std::upper_bound(starts.begin(), starts.end(), i) - starts.begin() - 1] = true;
  }

  // `work(row, start, stop, out)` gives whether the record's one value is known.
  template <class Out, class Work>
  Series over(const Series& in, Work work) {
    give_up_unless(!in.shared || in.unknown.size() * rows_ <= std::max(kMostRepeated, rows_));
    Series out;
    Out* made = out.make<Out>(rows_);
    for (size_t row = 0; row < rows_; ++row) {
      const size_t start = in.start(row);
      out.unknown[row] = !work(row, start, start + in.count(row), made[row]);
    }
    return out;
  }

  // All the texts go to `search` at once. The rows take any that is not UTF-8.
  Series matches(const Series& in, PyObject* search) {
    give_up_unless(search);
    std::vector<Bytes> texts;
    Series out = each<Int>(in, in.as<Bytes>(), [&](Bytes text, Int& is_searched) {
      is_searched = is_utf8(text);
      if (is_searched) texts.push_back(text);
      return is_searched;
    });
    const std::string truths = truths_by(search, texts);
    auto& values = std::get<std::vector<Int>>(out.values);
    for (size_t i = 0, next = 0; i < values.size(); ++i) {
      if (!values[i]) continue;
      values[i] = truths.at(next++);
      if (values[i] == kAsk) ask_about_value(in, i);
    }
    return out;
  }

  Series on_one(const Step& step, const Series& in) {
    const std::string& op = step.op;
    if (op == "len" || op == "is None") {
      const bool length = op == "len";
      return over<Int>(in, [&](size_t, size_t start, size_t stop, Int& out) {
        const bool missing = stop - start == 1 && in.unknown[start];
        out = length ? stop - start - missing : missing;
        return true;
      });
    }
    if (op == "any" || op == "all") return any_or_all(in, op == "any");
    if (op == "not")
      return each<Int>(in, in.as<Int>(), [](Int a, Int& out) {
        out = !a;
        return true;
      });
    if (op == "size")
      return each<Int>(in, in.as<Bytes>(), [](Bytes a, Int& out) {
        out = a.size();
        return true;
      });
    if (op == "matches") return matches(in, step.function);
    if (op == "chars") return each<Int>(in, in.as<Bytes>(), count_characters);
    if (op == "int" || op == "floor" || op == "ceil" || op == "round") {
      const char how = op[0];
      return each<Int>(in, in.as<double>(), [how](double a, Int& out) {
        if (how == 'i' || how == 'r')
          return to_integer(how == 'i' ? std::trunc(a) : std::nearbyint(a), out);
        return to_integer(how == 'f' ? std::floor(a) : std::ceil(a), out);
      });
    }
    if (op == "log") {
      return each<double>(in, in.as<double>(),
                          [](double a, double& out) { return a > 0 && (out = std::log(a), true); });
    }
    if (op == "sqrt") {
      return each<double>(in, in.as<double>(), [](double a, double& out) {
        return a >= 0 && (out = std::sqrt(a), true);
      });
    }
    if (op == "real") {
      return each<double>(in, in.as<Int>(), [](Int a, double& out) {
        out = static_cast<double>(a);
        return -kExactInDouble <= a && a <= kExactInDouble;
      });
    }
    if (op == "spelled") {
      return each<double>(in, in.as<double>(), [](double a, double& out) {
        out = json::shortest(static_cast<float>(a));
        return true;
      });
    }
    return std::visit([&](const auto& values) { return on_any_type(step, in, values); }, in.values);
  }

  template <class T>
  Series on_any_type(const Step& step, const Series& in, const std::vector<T>& values) {
    const std::string& op = step.op;
    if (op == "index") {
      return over<T>(in, [&](size_t, size_t start, size_t stop, T& out) {
        const size_t at = (step.number < 0 ? stop : start) + step.number;
        if (at < start || at >= stop) return false;
        out = values[at];
        return !in.unknown[at];
      });
    }
    if (op == "min" || op == "max") {
      const bool least = op == "min";
      return over<T>(in, [&](size_t, size_t start, size_t stop, T& best) {
        bool found = false;
        for (size_t i = start; i < stop; ++i) {
          if (in.unknown[i]) continue;
          const T value = values[i];
          if (!found || value != value || (least ? value < best : value > best)) best = value;
          found = true;
        }
        return found;
      });
    }
    if constexpr (std::is_arithmetic_v<T>) {
      if (op == "sum") return sum(in, values);
      if (op == "mean") return mean(in, values);
      if (op == "isnan")
        return each<Int>(in, values, [](T a, Int& out) {
          out = a != a;
          return true;
        });
      if (op == "isfinite") {
        return each<Int>(in, values, [](T a, Int& out) {
          out = std::isfinite(static_cast<double>(a));
          return true;
        });
      }
      if (op == "negative") return each<T>(in, values, [](T a, T& out) { return negate(a, out); });
      if (op == "abs")
        return each<T>(in, values, [](T a, T& out) {
          out = a;
          return !std::signbit(static_cast<double>(a)) || negate(a, out);
        });
    }
    throw std::invalid_argument("no such step");
  }

  template <class T>
  Series sum(const Series& in, const std::vector<T>& values) {
    return over<T>(in, [&](size_t row, size_t start, size_t stop, T& total) {
      bool found = start == stop;
      if (found && std::is_same_v<T, double>)
        asks_[row] = true;  // The rows' 0 is an exact integer.
      for (size_t i = start; i < stop; ++i) {
        if (in.unknown[i]) continue;
        if (!add(total, values[i], total)) asks_[row] = true;
        found = true;
      }
      return found;
    });
  }

  template <class T>
  Series mean(const Series& in, const std::vector<T>& values) {
    return over<double>(in, [&](size_t row, size_t start, size_t stop, double& out) {
      T total{};
      size_t count = 0;
      for (size_t i = start; i < stop; ++i) {
        if (in.unknown[i]) continue;
        if (!add(total, values[i], total)) asks_[row] = true;
        ++count;
      }
      if (std::is_same_v<T, Int> && (total > kExactInDouble || total < -kExactInDouble))
        asks_[row] = true;
      if (count) out = static_cast<double>(total) / count;
      return count > 0;
    });
  }

  Series any_or_all(const Series& in, bool decisive) {
    const auto& values = in.as<Int>();
    return over<Int>(in, [&](size_t, size_t start, size_t stop, Int& out) {
      bool known = true;
      for (size_t i = start; i < stop; ++i) {
        if (in.unknown[i]) {
          known = false;
        } else if ((values[i] != 0) == decisive) {
          out = decisive;
          return true;
        }
      }
      out = !decisive;
      return known;
    });
  }

  // `work(row, i, j, out)` is given the places of a pair, and gives whether its value is known.
  template <class Out, class Work>
  Series pairs(const Series& left, const Series& right, Work work) {
    Series out;
    if (!left.has_one_each() || !right.has_one_each()) out.starts.assign(rows_ + 1, 0);
    for (size_t row = 0; row + 1 < out.starts.size(); ++row) {
      const size_t one = left.count(row), other = right.count(row);
      const bool fit = one == 1 || other == 1 || one == other;
      asks_[row] |= !fit;
      out.starts[row + 1] = out.starts[row] + (!fit ? 0 : one == 1 ? other : one);
    }
    const size_t size = out.start(rows_);
    give_up_unless(size <= left.unknown.size() + right.unknown.size() + rows_ + kMostRepeated);
    Out* made = out.make<Out>(size);
    char* unknown = out.unknown.data();
    if (out.starts.empty()) {
      const size_t i = !left.shared, j = !right.shared;
      for (size_t row = 0; row < rows_; ++row)
        unknown[row] = !work(row, row * i, row * j, made[row]);
      return out;
    }
    for (size_t row = 0; row < rows_; ++row) {
      const size_t left_step = left.count(row) != 1, right_step = right.count(row) != 1;
      size_t i = left.start(row), j = right.start(row);
      for (size_t at = out.starts[row]; at < out.starts[row + 1];
           ++at, i += left_step, j += right_step) {
        unknown[at] = !work(row, i, j, made[at]);
      }
    }
    return out;
  }

  // `work(a, b, out)` gives false to ask the rows.
  template <class Out, class T, class Work>
  Series known_pairs(const Series& left, const Series& right, Work work) {
    const T *a = left.as<T>().data(), *b = right.as<T>().data();
    return pairs<Out>(left, right, [&](size_t row, size_t i, size_t j, Out& out) {
      if (left.unknown[i] || right.unknown[j]) return false;
      if (!work(a[i], b[j], out)) asks_[row] = true;
      return true;
    });
  }

  Series on_two(const std::string& op, const Series& left, const Series& right) {
    if (op != "and" && op != "or") {
      return std::visit(
          [&](const auto& values) { return on_two_of<ValueOf<decltype(values)>>(op, left, right); },
          left.values);
    }
    const bool decisive = op == "or";
    const auto &a = left.as<Int>(), &b = right.as<Int>();
    return pairs<Int>(left, right, [&](size_t, size_t i, size_t j, Int& out) {
      const bool decided = (!left.unknown[i] && (a[i] != 0) == decisive) ||
                           (!right.unknown[j] && (b[j] != 0) == decisive);
      out = decided == decisive;
      return decided || !(left.unknown[i] || right.unknown[j]);
    });
  }

  template <class T>
  Series on_two_of(const std::string& op, const Series& left, const Series& right) {
    const auto test = [&](auto holds) {
      return known_pairs<Int, T>(left, right, [&](T a, T b, Int& out) {
        out = holds(a, b);
        return true;
      });
    };
    if (op == "in") return membership<T>(left, right);
    if (op == "coalesce") {
      const auto &a = left.as<T>(), &b = right.as<T>();
      return pairs<T>(left, right, [&](size_t, size_t i, size_t j, T& out) {
        out = left.unknown[i] ? b[j] : a[i];
        return !left.unknown[i] || !right.unknown[j];
      });
    }
    if (op == "==") return test(std::equal_to<T>());
    if (op == "!=") return test(std::not_equal_to<T>());
    if (op == "<") return test(std::less<T>());
    if (op == "<=") return test(std::less_equal<T>());
    if (op == ">") return test(std::greater<T>());
    if (op == ">=") return test(std::greater_equal<T>());
    if constexpr (std::is_arithmetic_v<T>) {
      const auto calculate = [&](auto work) { return known_pairs<T, T>(left, right, work); };
      if (op == "at least")
        return calculate([](T a, T b, T& out) { return out = a < b ? b : a, true; });
      if (op == "at most")
        return calculate([](T a, T b, T& out) { return out = a > b ? b : a, true; });
      if (op == "+") return calculate([](T a, T b, T& out) { return add(a, b, out); });
      if (op == "-") return calculate([](T a, T b, T& out) { return subtract(a, b, out); });
      if (op == "*") return calculate([](T a, T b, T& out) { return multiply(a, b, out); });
      if (op == "//")
        return calculate([](T a, T b, T& out) {
          T rest;
          return floor_divide(a, b, out, rest);
        });
      if (op == "%")
        return calculate([](T a, T b, T& out) {
          T quotient;
          return floor_divide(a, b, quotient, out);
        });
      if constexpr (std::is_same_v<T, double>) {
        if (op == "/")
          return calculate([](T a, T b, T& out) { return b != 0 && (out = a / b, true); });
      }
    } else {
      if (op == "contains") return test([](Bytes a, Bytes b) { return a.find(b) != Bytes::npos; });
      if (op == "startswith")
        return test([](Bytes a, Bytes b) { return a.substr(0, b.size()) == b; });
      if (op == "endswith")
        return test([](Bytes a, Bytes b) {
          return a.size() >= b.size() && a.substr(a.size() - b.size()) == b;
        });
    }
    throw std::invalid_argument("no such step");
  }

  template <class T>
  Series membership(const Series& left, const Series& right) {
    const auto &values = left.as<T>(), &members = right.as<T>();
    Series out;
    if (!left.has_one_each()) out.starts.assign(rows_ + 1, 0);
    for (size_t row = 0; row + 1 < out.starts.size(); ++row)
      out.starts[row + 1] = out.starts[row] + left.count(row);
    give_up_unless(out.start(rows_) <= values.size() + rows_ + kMostRepeated);
    Int* made = out.make<Int>(out.start(rows_));
    std::vector<T> sorted;  // The members that anything can equal.
    bool any_unknown = false;
    for (size_t row = 0; row < rows_; ++row) {
      if (row == 0 || !right.shared) {
        sorted.clear(), any_unknown = false;
        for (size_t j = right.start(row), stop = j + right.count(row); j < stop; ++j) {
          if (right.unknown[j])
            any_unknown = true;
          else if (members[j] == members[j])
            sorted.push_back(members[j]);
        }
        if (!std::is_sorted(sorted.begin(), sorted.end())) std::sort(sorted.begin(), sorted.end());
      }
      for (size_t i = left.start(row), at = out.start(row); at < out.start(row + 1); ++i, ++at) {
        const auto nearest = std::lower_bound(sorted.begin(), sorted.end(), values[i]);
        made[at] = nearest != sorted.end() && *nearest == values[i];
        out.unknown[at] = left.unknown[i] || (any_unknown && !made[at]);
      }
    }
    return out;
  }

  const std::deque<Input>& columns_;
  const size_t rows_;
  std::vector<char> asks_;
};

}  // namespace tfr::columns::expression
