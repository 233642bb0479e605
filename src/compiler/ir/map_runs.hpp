#pragma once

#include "compiler/ir/index_map.hpp"
#include "compiler/ir/operations.hpp"

namespace gradplan {

/// Gathers and reduces through an index map on the host. The map's rows are cut into runs with the same
/// pattern of targets, so that a large strided map needs no list and its inner loops vectorise.
class MapRuns {
public:
  MapRuns() = default;
  explicit MapRuns(const IndexMap& map);

  // These do `count` of the map's rows from `first` on. `rows` and `terms` hold only those.
  void gather(const double* source, double* rows, int first, int count) const;
  /// Each target takes its terms in the order of their rows.
  void reduce(Op combine, const double* terms, double* targets, int first, int count) const;

private:
  enum class Shape : std::uint8_t { Repeated, Consecutive, Listed };

  template <class Visit> void for_each_run(int first, int count, const Visit& visit) const;
  template <class Combine>
  void fold(Combine combine, const double* terms, double* targets, int first, int count) const;

  /// A row's target is its run's start plus its entry of the pattern.
  std::vector<int> starts_;
  std::vector<int> pattern_;
  Shape shape_ = Shape::Listed;
};

} // namespace gradplan
