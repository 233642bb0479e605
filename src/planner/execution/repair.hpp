#pragma once

#include "compiler/programs/task.hpp"
#include "engine/host_step.hpp"

namespace gradplan {

/// Finds a legal action near one that breaks a constraint with no projection, by trying it in f64.
class Repair {
public:
  /// `legality` runs `legality_program`.
  Repair(const Task& task, HostStep& legality, std::uint64_t seed);

  ~Repair();

  /// All are encoded. Equalities may hold only within their tolerance. On failure `action` is the one with
  /// the least violation.
  bool make_legal(std::span<const double> state, std::span<const double> preferences,
                  std::span<double> action);

private:
  /// One ground action: a slot, or an enum's row of them.
  struct Ground {
    int slot = 0;
    int width = 1;
    ValueKind kind = ValueKind::Real;
    double lower = 0;
    double upper = 0;
  };

  /// Zero exactly if the action is legal.
  double violation(std::span<const double> action);
  bool project(std::span<double> action);
  bool solve_linear(std::span<double> action);
  bool search(std::span<const double> preferences, std::span<double> action);
  bool descend_gradient(std::span<double> action);
  bool walk(std::span<double> action);
  void move(const Ground& ground, double gap, std::span<double> action);
  void approach(std::span<const double> preferences, std::span<double> action);

  struct Solvers;

  const Task& task_;
  /// Made when they are first needed.
  std::unique_ptr<Solvers> solvers_;
  HostStep& legality_;
  Random random_;
  std::vector<Ground> grounds_;
  std::vector<double> usual_;
  /// How many actions one search may try.
  int most_tries_;
  std::span<const double> state_;
  std::vector<double> wanted_;
  std::vector<double> trial_;
  /// The slots of a ground action before a move.
  std::vector<double> before_;
  std::vector<int> order_;
};

} // namespace gradplan
