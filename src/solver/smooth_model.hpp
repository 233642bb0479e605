#pragma once

#include "compiler/ground/ground_model.hpp"

namespace gradplan {

/// A function of a step that should not be negative, or should be zero.
struct SmoothRow {
  /// A hinge is part of the cost: being negative has a price. A piece keeps a comparison's outcome.
  enum class Kind : std::uint8_t { Hinge, Piece, Invariant, Precondition };

  Kind kind = Kind::Piece;
  bool equality = false;
  /// The parameter that is a hinge's price. Any other row applies where it is not zero.
  int weight = 0;
  /// The ground constraint that it comes from, or -1.
  int constraint = -1;
};

struct MatrixEntry {
  int row = 0;
  int column = 0;
};

/// Real actions and states that interact with no others. Its variables are the actions and then the states.
/// Its functions are the cost, the next states and the rows.
struct SmoothPart {
  /// Of the ground model.
  std::vector<int> actions;
  std::vector<int> states;
  std::vector<SmoothRow> rows;

  /// Besides the variables it reads parameters from `Array::Tape`, a multiplier for each function from
  /// `Array::Adjoint`, and from `Array::Setting` how far kinks are rounded off.
  std::unique_ptr<Graph> graph = std::make_unique<Graph>();
  std::vector<Value> functions;
  /// The entries of the functions' Jacobian by row, and then the upper ones of the Lagrangian's Hessian.
  std::vector<Value> derivatives;
  std::vector<MatrixEntry> jacobian;
  std::vector<MatrixEntry> hessian;
  /// Whether the cost is quadratic and the other functions are linear, and whether any has a kink. Both hold
  /// only while these parameters are zero, which are the factors of kinks that may be concave.
  bool is_quadratic = false;
  bool has_kinks = false;
  std::vector<int> concave_factors;

  [[nodiscard]] int variables() const { return static_cast<int>(actions.size() + states.size()); }
  [[nodiscard]] int first_row() const { return 1 + static_cast<int>(states.size()); }
};

/// A ground model near one trajectory, as functions that are twice differentiable. Discrete values and the
/// outcomes of comparisons are frozen at the trajectory's, and rows keep them true.
struct SmoothModel {
  /// The first two parameters.
  enum Parameter : std::uint8_t { ConstantCost, Terminal };

  std::vector<SmoothPart> parts;
  /// Nodes of the ground model, to be computed on the trajectory.
  std::vector<Value> parameters;
  /// Those that are the sizes of kinks, which are to be averaged over the steps.
  std::vector<int> sizes;
  /// Whether an action or a state is discrete, and whether anything at all is frozen.
  bool has_discrete = false;
  bool has_frozen = false;
  /// Whether a constraint has alternatives, such as off or above a minimum.
  bool has_alternatives = false;
  /// Roughly, the additions that one step of an iteration takes, and the numbers that it holds.
  double work = 0;
  double memory = 0;
};

/// Empty if no real action matters, or if the derivatives take too many nodes. It adds to the ground model's
/// graph.
std::optional<SmoothModel> make_smooth_model(const GroundModel& ground, double most_nodes = kInfinity);

} // namespace gradplan
