#include "solver/linear_program.hpp"

#include <CbcHeuristicDiveCoefficient.hpp>
#include <CbcModel.hpp>
#include <CglFlowCover.hpp>
#include <CglGomory.hpp>
#include <CglMixedIntegerRounding2.hpp>
#include <CglProbing.hpp>
#include <ClpEventHandler.hpp>
#include <OsiClpSolverInterface.hpp>

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

/// A solution within this share of the bound counts as optimal.
constexpr double kOptimalGap = 1e-6;

using Stop = std::function<bool()>;

class SimplexStop final : public ClpEventHandler {
public:
  explicit SimplexStop(const Stop& stop) : stop_(&stop) {}
  int event(Event which) override { return which == endOfIteration && (*stop_)() ? 0 : -1; }
  [[nodiscard]] ClpEventHandler* clone() const override { return new SimplexStop(*this); }

private:
  const Stop* stop_;
};

void load(const LinearProgram& program, ClpSimplex& simplex) {
  const CoinPackedMatrix matrix(false, static_cast<int>(program.cost.size()),
                                static_cast<int>(program.row_lower.size()),
                                static_cast<int>(program.entries.size()), program.entries.data(),
                                program.columns.data(), program.starts.data(), nullptr);
  simplex.setLogLevel(0);
  simplex.loadProblem(matrix, program.lower.data(), program.upper.data(), program.cost.data(),
                      program.row_lower.data(), program.row_upper.data());
}

LinearResult solve_relaxation(const LinearProgram& program, ClpSimplex& simplex) {
  using enum LinearResult::Status;
  simplex.dual();
  // The dual method can take a problem that is unbounded for infeasible, and may leave errors of its scaling.
  if (simplex.isProvenPrimalInfeasible() || simplex.isProvenDualInfeasible() ||
      simplex.secondaryStatus() != 0) {
    simplex.primal();
  }
  if (!simplex.isProvenOptimal()) {
    return {simplex.isProvenPrimalInfeasible() ? Infeasible
                                               : (simplex.isProvenDualInfeasible() ? Unbounded : Unfinished)};
  }
  const double cost = simplex.objectiveValue() + program.offset;
  const double* values = simplex.primalColumnSolution();
  return {Optimal, {values, values + program.cost.size()}, cost, cost};
}

LinearResult branch(const LinearProgram& program, const ClpSimplex& relaxed, const LinearLimits& limits) {
  ClpSimplex copy(relaxed);
  OsiClpSolverInterface solver(&copy);
  solver.messageHandler()->setLogLevel(0);
  // Clp would otherwise put a handler of its own on SIGINT.
  ClpSolve without_signals;
  without_signals.setSpecialOption(2, 1);
  solver.setSolveOptions(without_signals);
  solver.setInteger(program.integers.data(), static_cast<int>(program.integers.size()));
  CbcModel model(solver);
  model.setLogLevel(0);
  model.setMaximumNodes(limits.nodes);
  model.setAllowableFractionGap(kOptimalGap);
  model.setIntegerTolerance(1e-8);
  model.setCutoff(std::min(limits.cutoff - program.offset, model.getCutoff()));
  // The trees are small and many, so quick nodes pay more than careful ones.
  model.setMaximumCutPassesAtRoot(10);
  model.setNumberStrong(2);
  model.setNumberBeforeTrust(1);
  // Cbc looks up only between nodes, so it is stopped from within the simplex method.
  bool has_stopped = false;
  const Stop stop = [&] {
    has_stopped = has_stopped || limits.should_stop() || limits.should_stop_branching();
    if (has_stopped) {
      model.setMaximumSeconds(0);
      model.sayEventHappened();
    }
    return has_stopped;
  };
  const SimplexStop handler(stop);
  dynamic_cast<OsiClpSolverInterface&>(*model.solver()).getModelPtr()->passInEventHandler(&handler);

  CglProbing probing;
  CglGomory gomory;
  CglMixedIntegerRounding2 rounding_cuts;
  CglFlowCover covers;
  for (CglCutGenerator* cuts :
       std::initializer_list<CglCutGenerator*>{&probing, &gomory, &rounding_cuts, &covers}) {
    model.addCutGenerator(cuts, -99);
  }
  CbcRounding rounding(model);
  CbcHeuristicDiveCoefficient diving(model);
  model.addHeuristic(&rounding);
  if (std::isinf(limits.cutoff)) {
    model.addHeuristic(&diving);
  }
  model.branchAndBound();

  const double* best = model.bestSolution();
  const bool is_finished = model.status() == 0 && !has_stopped;
  using enum LinearResult::Status;
  return {is_finished ? (best != nullptr ? Optimal : Infeasible) : Unfinished,
          best != nullptr ? std::vector(best, best + program.cost.size()) : std::vector<double>(),
          model.getObjValue() + program.offset, model.getBestPossibleObjValue() + program.offset};
}

LinearResult solve_scaled(const LinearProgram& program, const LinearLimits& limits) {
  ClpSimplex simplex;
  load(program, simplex);
  const SimplexStop handler(limits.should_stop);
  simplex.passInEventHandler(&handler);
  LinearResult result = solve_relaxation(program, simplex);
  if (result.values.empty() || result.cost >= limits.cutoff) {
    return {result.values.empty() ? result.status : LinearResult::Status::Infeasible};
  }
  const auto is_whole = [&](int column) {
    return result.values[column] == std::round(result.values[column]);
  };
  if (std::ranges::all_of(program.integers, is_whole)) {
    return result;
  }
  result = branch(program, simplex, limits);
  if (!result.values.empty()) {
    for (const int column : program.integers) {
      const double whole = result.values[column] = std::round(result.values[column]);
      simplex.setColumnBounds(column, whole, whole);
    }
    const ClpEventHandler never;
    simplex.passInEventHandler(&never);
    if (LinearResult fixed = solve_relaxation(program, simplex); !fixed.values.empty()) {
      result.values = std::move(fixed.values);
      result.cost = fixed.cost;
    } else {
      result.cost = std::numeric_limits<double>::infinity();
    }
  }
  return result;
}

/// Scaling by it rounds nothing.
double power_of_two(double size) {
  return std::ldexp(1.0, std::ilogb(size));
}

/// Brings narrow variables and small rows up to a size of one. Returns each variable's unit.
std::vector<double> scale_up(LinearProgram& program) {
  std::vector<double> units;
  units.reserve(program.cost.size());
  for (std::size_t i = 0; i < program.cost.size(); ++i) {
    const double size = std::max(std::abs(program.lower[i]), std::abs(program.upper[i]));
    const double unit = units.emplace_back(size > 0 && size < 1 ? power_of_two(size) : 1);
    program.lower[i] /= unit;
    program.upper[i] /= unit;
    program.cost[i] *= unit;
  }
  for (std::size_t row = 0; row < program.row_lower.size(); ++row) {
    double largest = 0;
    for (int i = program.starts[row]; i < program.starts[row + 1]; ++i) {
      largest = std::max(largest, std::abs(program.entries[i] *= units[program.columns[i]]));
    }
    const double unit = largest > 0 && largest < 1 ? power_of_two(largest) : 1;
    for (int i = program.starts[row]; i < program.starts[row + 1]; ++i) {
      program.entries[i] /= unit;
    }
    program.row_lower[row] /= unit;
    program.row_upper[row] /= unit;
  }
  return units;
}

/// In which the least costs are well above the solver's tolerance, as far as the greatest allow.
double cost_unit(const LinearProgram& program) {
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
  for (const double cost : program.cost) {
    least = cost != 0 ? std::min(least, std::abs(cost)) : least;
    most = std::max(most, std::abs(cost));
  }
  return most > 0 ? power_of_two(std::max(std::min(least, 1e-2 * most), 1e-7 * most)) : 1;
}

} // namespace

LinearResult solve(LinearProgram program, LinearLimits limits) {
  // The solver's tolerances are absolute, and a model's units are whatever its author likes.
  const std::vector<double> units = scale_up(program);
  const double unit = cost_unit(program);
  for (double& cost : program.cost) {
    cost /= unit;
  }
  program.offset /= unit;
  limits.cutoff /= unit;
  LinearResult result = solve_scaled(program, limits);
  std::ranges::transform(result.values, units, result.values.begin(), std::multiplies());
  result.cost *= unit;
  result.bound *= unit;
  return result;
}

} // namespace gradplan
