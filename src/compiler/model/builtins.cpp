#include "compiler/model/builtins.hpp"

#include <algorithm>
#include <array>

namespace gradplan {
namespace {

using enum Notation;

constexpr auto builtins = std::to_array<Builtin>({
    {Prefix, "~", ExprKind::Not, 1, ValueKind::Bool, Yields::Bool},
    {Prefix, "-", ExprKind::Negate, 1, ValueKind::Real, Yields::Widest},
    {Infix, "+", ExprKind::Add, 2, ValueKind::Real, Yields::Widest},
    {Infix, "-", ExprKind::Subtract, 2, ValueKind::Real, Yields::Widest},
    {Infix, "*", ExprKind::Multiply, 2, ValueKind::Real, Yields::Widest},
    {Infix, "/", ExprKind::Divide, 2, ValueKind::Real, Yields::Real},
    {Infix, "^", ExprKind::And, 2, ValueKind::Bool, Yields::Bool},
    {Infix, "&", ExprKind::And, 2, ValueKind::Bool, Yields::Bool},
    {Infix, "|", ExprKind::Or, 2, ValueKind::Bool, Yields::Bool},
    {Infix, "=>", ExprKind::Implies, 2, ValueKind::Bool, Yields::Bool},
    {Infix, "<=>", ExprKind::Equivalent, 2, ValueKind::Bool, Yields::Bool},
    {Infix, "==", ExprKind::Equal, 2, ValueKind::Object, Yields::Bool},
    {Infix, "~=", ExprKind::NotEqual, 2, ValueKind::Object, Yields::Bool},
    {Infix, "<", ExprKind::Less, 2, ValueKind::Real, Yields::Bool},
    {Infix, "<=", ExprKind::LessEqual, 2, ValueKind::Real, Yields::Bool},
    {Infix, ">", ExprKind::Greater, 2, ValueKind::Real, Yields::Bool},
    {Infix, ">=", ExprKind::GreaterEqual, 2, ValueKind::Real, Yields::Bool},
    {Function, "abs", ExprKind::Abs, 1, ValueKind::Real, Yields::Widest},
    {Function, "sgn", ExprKind::Sign, 1, ValueKind::Real, Yields::Int},
    {Function, "floor", ExprKind::Floor, 1, ValueKind::Real, Yields::Int},
    {Function, "ceil", ExprKind::Ceil, 1, ValueKind::Real, Yields::Int},
    {Function, "round", ExprKind::Round, 1, ValueKind::Real, Yields::Int},
    {Function, "min", ExprKind::Min, 2, ValueKind::Real, Yields::Widest},
    {Function, "max", ExprKind::Max, 2, ValueKind::Real, Yields::Widest},
    {Function, "pow", ExprKind::Pow, 2, ValueKind::Real, Yields::Widest},
    {Function, "div", ExprKind::Div, 2, ValueKind::Int, Yields::Int},
    {Function, "mod", ExprKind::Mod, 2, ValueKind::Int, Yields::Int},
    {Function, "fmod", ExprKind::Fmod, 2, ValueKind::Real, Yields::Real},
    {Function, "log", ExprKind::Log, 2, ValueKind::Real, Yields::Real},
    {Function, "hypot", ExprKind::Hypot, 2, ValueKind::Real, Yields::Real},
    {Function, "sqrt", ExprKind::Sqrt, 1, ValueKind::Real, Yields::Real},
    {Function, "exp", ExprKind::Exp, 1, ValueKind::Real, Yields::Real},
    {Function, "ln", ExprKind::Ln, 1, ValueKind::Real, Yields::Real},
    {Function, "sin", ExprKind::Sin, 1, ValueKind::Real, Yields::Real},
    {Function, "cos", ExprKind::Cos, 1, ValueKind::Real, Yields::Real},
    {Function, "tan", ExprKind::Tan, 1, ValueKind::Real, Yields::Real},
    {Function, "asin", ExprKind::Asin, 1, ValueKind::Real, Yields::Real},
    {Function, "acos", ExprKind::Acos, 1, ValueKind::Real, Yields::Real},
    {Function, "atan", ExprKind::Atan, 1, ValueKind::Real, Yields::Real},
    {Function, "sinh", ExprKind::Sinh, 1, ValueKind::Real, Yields::Real},
    {Function, "cosh", ExprKind::Cosh, 1, ValueKind::Real, Yields::Real},
    {Function, "tanh", ExprKind::Tanh, 1, ValueKind::Real, Yields::Real},
    {Function, "lngamma", ExprKind::LnGamma, 1, ValueKind::Real, Yields::Real},
    {Function, "gamma", ExprKind::GammaFunction, 1, ValueKind::Real, Yields::Real},
    {Function, "arcsin", ExprKind::Asin, 1, ValueKind::Real, Yields::Real},
    {Function, "arccos", ExprKind::Acos, 1, ValueKind::Real, Yields::Real},
    {Function, "arctan", ExprKind::Atan, 1, ValueKind::Real, Yields::Real},
    {Aggregation, "sum", ExprKind::Sum, 1, ValueKind::Real, Yields::Widest},
    {Aggregation, "prod", ExprKind::Product, 1, ValueKind::Real, Yields::Widest},
    {Aggregation, "min", ExprKind::Minimum, 1, ValueKind::Real, Yields::Widest},
    {Aggregation, "max", ExprKind::Maximum, 1, ValueKind::Real, Yields::Widest},
    {Aggregation, "avg", ExprKind::Average, 1, ValueKind::Real, Yields::Real},
    {Aggregation, "forall", ExprKind::Forall, 1, ValueKind::Bool, Yields::Bool},
    {Aggregation, "exists", ExprKind::Exists, 1, ValueKind::Bool, Yields::Bool},
    {Aggregation, "argmax", ExprKind::Argmax, 1, ValueKind::Real, Yields::Object},
    {Aggregation, "argmin", ExprKind::Argmin, 1, ValueKind::Real, Yields::Object},
    {Aggregation, "Discrete", ExprKind::Discrete, 1, ValueKind::Real, Yields::Object},
    {Aggregation, "UnnormDiscrete", ExprKind::UnnormDiscrete, 1, ValueKind::Real, Yields::Object},
    {Aggregation, "det", ExprKind::Determinant, 1, ValueKind::Real, Yields::Real},
    {Distribution, "Bernoulli", ExprKind::Bernoulli, 1, ValueKind::Real, Yields::Bool},
    {Distribution, "Poisson", ExprKind::Poisson, 1, ValueKind::Real, Yields::Int},
    {Distribution, "Geometric", ExprKind::Geometric, 1, ValueKind::Real, Yields::Int},
    {Distribution, "Binomial", ExprKind::Binomial, 2, ValueKind::Real, Yields::Int},
    {Distribution, "NegativeBinomial", ExprKind::NegativeBinomial, 2, ValueKind::Real, Yields::Int},
    {Distribution, "Exponential", ExprKind::Exponential, 1, ValueKind::Real, Yields::Real},
    {Distribution, "Student", ExprKind::Student, 1, ValueKind::Real, Yields::Real},
    {Distribution, "ChiSquare", ExprKind::ChiSquare, 1, ValueKind::Real, Yields::Real},
    {Distribution, "Uniform", ExprKind::Uniform, 2, ValueKind::Real, Yields::Real},
    {Distribution, "Normal", ExprKind::Normal, 2, ValueKind::Real, Yields::Real},
    {Distribution, "Gamma", ExprKind::Gamma, 2, ValueKind::Real, Yields::Real},
    {Distribution, "Weibull", ExprKind::Weibull, 2, ValueKind::Real, Yields::Real},
    {Distribution, "Beta", ExprKind::Beta, 2, ValueKind::Real, Yields::Real},
    {Distribution, "Gumbel", ExprKind::Gumbel, 2, ValueKind::Real, Yields::Real},
    {Distribution, "Laplace", ExprKind::Laplace, 2, ValueKind::Real, Yields::Real},
    {Distribution, "Cauchy", ExprKind::Cauchy, 2, ValueKind::Real, Yields::Real},
    {Distribution, "Pareto", ExprKind::Pareto, 2, ValueKind::Real, Yields::Real},
    {Distribution, "Gompertz", ExprKind::Gompertz, 2, ValueKind::Real, Yields::Real},
    {Distribution, "Kumaraswamy", ExprKind::Kumaraswamy, 2, ValueKind::Real, Yields::Real},
    {Indexed, "MultivariateNormal", ExprKind::MultivariateNormal, 2, ValueKind::Real, Yields::Real},
    {Indexed, "MultivariateStudent", ExprKind::MultivariateStudent, 3, ValueKind::Real, Yields::Real},
    {Indexed, "Dirichlet", ExprKind::Dirichlet, 1, ValueKind::Real, Yields::Real},
    {Indexed, "Multinomial", ExprKind::Multinomial, 2, ValueKind::Real, Yields::Int},
    {Indexed, "cholesky", ExprKind::Cholesky, 1, ValueKind::Real, Yields::Real},
    {Indexed, "inverse", ExprKind::Inverse, 1, ValueKind::Real, Yields::Real},
    {Indexed, "pinverse", ExprKind::PseudoInverse, 1, ValueKind::Real, Yields::Real},
});

} // namespace

const Builtin* find_builtin(Notation notation, std::string_view name) {
  const auto* const found = std::ranges::find_if(
      builtins, [&](const Builtin& builtin) { return builtin.notation == notation && builtin.name == name; });
  return found == builtins.end() ? nullptr : found;
}

std::vector<std::string_view> builtin_names(Notation notation) {
  std::vector<std::string_view> names;
  for (const Builtin& builtin : builtins) {
    if (builtin.notation == notation) {
      names.push_back(builtin.name);
    }
  }
  return names;
}

std::string_view builtin_name(ExprKind kind) {
  const auto* const found = std::ranges::find(builtins, kind, &Builtin::kind);
  return found == builtins.end() ? std::string_view() : found->name;
}

} // namespace gradplan
