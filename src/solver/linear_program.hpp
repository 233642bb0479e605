#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

namespace gradplan {

/// Minimises `offset` plus the variables' costs, with rows and variables between their limits.
struct LinearProgram {
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<double> cost;
  std::vector<int> integers;
  double offset = 0;

  /// A row's entries lie between two starts.
  std::vector<int> starts{0};
  std::vector<int> columns;
  std::vector<double> entries;
  std::vector<double> row_lower;
  std::vector<double> row_upper;
};

struct LinearLimits {
  /// Of the branch-and-bound tree.
  int nodes = 0;
  /// Only a solution that costs less is wanted.
  double cutoff = std::numeric_limits<double>::infinity();
  std::function<bool()> should_stop = [] { return false; };
  /// Ends the branching, but not the relaxation that it starts from.
  std::function<bool()> should_stop_branching = [] { return false; };
};

struct LinearResult {
  /// `Infeasible` also covers a cutoff that nothing is below.
  enum class Status : std::uint8_t { Optimal, Infeasible, Unbounded, Unfinished };

  Status status = Status::Unfinished;
  /// Empty if no solution was found.
  std::vector<double> values = {};
  double cost = 0;
  /// No solution costs less.
  double bound = -std::numeric_limits<double>::infinity();
};

/// By Clp, and with integers by Cbc. Integers come back whole, with the rest solved again for them, or if
/// that fails, at an infinite cost.
LinearResult solve(LinearProgram program, LinearLimits limits);

} // namespace gradplan
