#pragma once

#include "compiler/model/checked_model.hpp"
#include "runtime/reference/matrices.hpp"
#include "runtime/reference/random.hpp"

#include <optional>
#include <span>
#include <vector>

/// RDDL's distributions. A parameter out of range is a `Fault` that names it.
namespace gradplan::reference {

/// A distribution of one or two parameters, in RDDL's order.
double draw_scalar(ExprKind kind, double a, double b, Random& random);
/// `Discrete` or `UnnormDiscrete`.
int draw_discrete(ExprKind kind, std::span<const double> weights, Random& random);

/// Student's t with `degrees`, and otherwise the normal.
std::vector<double> draw_multivariate(std::span<const double> mean, const Matrix& covariance,
                                      std::optional<double> degrees, Random& random);
std::vector<double> draw_dirichlet(std::span<const double> alpha, Random& random);
std::vector<double> draw_multinomial(double trials, std::span<const double> probabilities, Random& random);

} // namespace gradplan::reference
