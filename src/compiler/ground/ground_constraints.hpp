#pragma once

#include "compiler/ir/program.hpp"

namespace gradplan {

/// Where `guard` holds, so must `holds`.
struct GroundConstraint {
  Value guard;
  Value holds;
  /// For a comparison, what must be zero or at least zero. Other conditions have none.
  Value margin = {};
  bool equality = false;
  /// Whether a margin of zero breaks it.
  bool strict = false;
  bool invariant = false;
  /// Whether it keeps a distribution's parameter in range, which nothing repairs at execution.
  bool is_range = false;
};

/// Whether nodes of a ground model depend on its states or actions. It follows the graph as that grows.
class Dependence {
public:
  /// If `smoothly`, only through real inputs, and not through comparisons or signs.
  explicit Dependence(bool smoothly = false) : smoothly_(smoothly) {}

  bool operator()(Value node);

private:
  enum class Answer : std::uint8_t { Unknown, No, Yes };

  bool smoothly_;
  NodeTable<Answer> answers_;
};

/// Splits conditions into comparisons, at conjunctions, `abs`, `min` and `max`, and at alternatives that data
/// decide. Parts that no action can change are left out.
class ConstraintSplitter {
public:
  /// With `chooses_branches` it splits all alternatives, for a smooth solver: the new guards pick the one
  /// that is nearest to holding, and only comparisons of reals are kept.
  explicit ConstraintSplitter(bool chooses_branches = false)
      : chooses_branches_(chooses_branches), varies_(chooses_branches) {}

  /// Reads only `guard`, `holds` and `invariant`.
  void add(const GroundConstraint& whole);
  std::vector<GroundConstraint> take() { return std::move(found_); }

private:
  struct Part {
    Value guard;
    Value condition;
    bool wanted = true;
  };

  bool split_logic(const Part& part);
  void add_order(Value guard, Value small, Value large, bool strict);
  /// How far a condition is from losing the wanted value.
  Value robustness(Value condition, bool wanted, int depth = 0);

  bool chooses_branches_;
  Dependence varies_;
  bool invariant_ = false;
  std::vector<Part> pending_;
  std::vector<GroundConstraint> found_;
};

} // namespace gradplan
