#include "compiler/ir/map_runs.hpp"

#include <algorithm>
#include <numeric>

namespace gradplan {
namespace {

/// Starting a shorter run costs more than reading its targets from a list.
constexpr int kShortestRun = 32;

} // namespace

MapRuns::MapRuns(const IndexMap& map) {
  if (map.listed || map.from < kShortestRun) {
    starts_ = {0};
    pattern_ = map.targets();
    return;
  }
  auto inner = map.axes.end();
  for (int length = 1; length < kShortestRun; length *= inner->extent) {
    --inner;
  }
  starts_ = strided_map({map.axes.begin(), inner}, map.offset, map.to)->targets();
  pattern_ = strided_map({inner, map.axes.end()}, 0, map.to)->targets();
  const auto has_stride = [&](int stride) {
    return std::ranges::adjacent_find(pattern_, [&](int a, int b) { return b - a != stride; }) ==
           pattern_.end();
  };
  if (has_stride(0)) {
    shape_ = Shape::Repeated;
  } else if (has_stride(1)) {
    shape_ = Shape::Consecutive;
  }
}

/// Calls `visit(rows done, the run's start, the pattern from there on, length)`.
template <class Visit> void MapRuns::for_each_run(int first, int count, const Visit& visit) const {
  if (starts_.size() == 1) {
    visit(0, starts_[0], pattern_.data() + first, count);
    return;
  }
  const int period = static_cast<int>(pattern_.size());
  for (int done = 0, run = first / period, within = first % period; done < count; ++run, within = 0) {
    const int length = std::min(period - within, count - done);
    visit(done, starts_[run], pattern_.data() + within, length);
    done += length;
  }
}

void MapRuns::gather(const double* source, double* rows, int first, int count) const {
  for_each_run(first, count, [&](int done, int start, const int* pattern, int length) {
    if (shape_ == Shape::Listed) {
      std::transform(pattern, pattern + length, rows + done, [&](int at) { return source[start + at]; });
    } else if (shape_ == Shape::Repeated) {
      std::fill_n(rows + done, length, source[start]);
    } else {
      std::copy_n(source + start + pattern[0], length, rows + done);
    }
  });
}

template <class Combine>
void MapRuns::fold(Combine combine, const double* terms, double* targets, int first, int count) const {
  for_each_run(first, count, [&](int done, int start, const int* pattern, int length) {
    const double* from = terms + done;
    double* to = targets + start;
    if (shape_ == Shape::Listed) {
      for (int term = 0; term < length; ++term) {
        to[pattern[term]] = combine(to[pattern[term]], from[term]);
      }
    } else if (shape_ == Shape::Repeated) {
      *to = std::accumulate(from, from + length, *to, combine);
    } else {
      to += pattern[0];
      std::transform(to, to + length, from, to, combine);
    }
  });
}

void MapRuns::reduce(Op combine, const double* terms, double* targets, int first, int count) const {
  const auto with = [&](auto function) { fold(function, terms, targets, first, count); };
  switch (combine) {
  case Op::Add: with([](double a, double b) { return a + b; }); break;
  case Op::Multiply: with([](double a, double b) { return a * b; }); break;
  case Op::Max:
  case Op::Or: with([](double a, double b) { return std::max(a, b); }); break;
  default: with([](double a, double b) { return std::min(a, b); });
  }
}

} // namespace gradplan
