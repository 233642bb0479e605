#pragma once

#include "compiler/ir/graph.hpp"
#include "compiler/model/checked_model.hpp"

namespace gradplan {

struct Draw {
  Value value;
  /// Whether the parameters are in range.
  Value valid;
};

/// Writes each distribution as a function of its parameters and of plain noise, so that gradients
/// pass through. A discrete draw carries its mean, for relaxation.
class Samplers {
public:
  explicit Samplers(Graph& graph) : graph_(graph) {}

  Draw scalar(ExprKind kind, Value a, Value b);
  /// One-hot rows from rows of `width` weights.
  Draw discrete(Value weights, int width, bool normalised);
  /// `degrees` is no value for the normal.
  Draw multivariate(Value mean, Value covariance, Value degrees, int width);
  Draw dirichlet(Value concentration, int width);
  Draw multinomial(Value trials, Value probabilities, int width);

private:
  Value uniform(int size);
  Value normal(int size);
  Value exponential(int size);
  Value gamma(Value shape);
  /// The logarithm of a gamma draw, which at small shapes would itself underflow.
  Value log_gamma(Value shape);
  Value student(Value degrees);
  Value bernoulli(Value p);
  Value poisson(Value rate);
  Value binomial(Value trials, Value p);
  Draw count(ExprKind kind, Value a, Value b);

  Graph& graph_;
  int uniforms_ = 0;
  int normals_ = 0;
};

} // namespace gradplan
