#include "compiler/ir/operations.hpp"

#include "compiler/ir/graph.hpp"
#include "kernel/special.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

namespace gradplan {
namespace {

using D = double;
using V = Value;

/// Below this a root's slope stops growing, so that a norm has a zero gradient at zero.
constexpr double kSmallestRoot = 1e-6;

template <class Function> constexpr int arity_of() {
  if constexpr (std::is_invocable_v<Function, D>) {
    return 1;
  } else {
    return std::is_invocable_v<Function, D, D> ? 2 : 3;
  }
}

template <class Function> void evaluate_rows(D* __restrict result, int count, const D* const* x) {
  for (long row = 0; row < count; ++row) {
    if constexpr (arity_of<Function>() == 1) {
      result[row] = Function{}(x[0][row]);
    } else if constexpr (arity_of<Function>() == 2) {
      result[row] = Function{}(x[0][row], x[1][row]);
    } else {
      result[row] = Function{}(x[0][row], x[1][row], x[2][row]);
    }
  }
}

/// A choice between two doubles vectorises, where a conversion from bool does not.
constexpr D truth(bool holds) {
  return holds ? 1.0 : 0.0;
}

using Adjoint = V (*)(V, int, V);

struct Traits {
  TypeRule type = TypeRule::Real;
  int cost = 1;
  bool partial = false;
  int conditions = 0;
};

template <class Function>
Operation rowwise(Op op, std::string_view name, Traits traits, Function /*function*/,
                  Adjoint adjoint = nullptr) {
  return {op,          name,           arity_of<Function>(),     traits.type, traits.conditions,
          traits.cost, traits.partial, &evaluate_rows<Function>, adjoint};
}

Operation reduction(Op op, std::string_view name, TypeRule type, Op combine, D neutral,
                    Adjoint adjoint = nullptr) {
  return {op, name, 1, type, type == TypeRule::Bool ? 1 : 0, 1, false, nullptr, adjoint, combine, neutral};
}

V spread(V y, V value) {
  return gather(value, y->map);
}

V product_adjoint(V y, int /*operand*/, V g) {
  const V zero = equal(y[0], 0);
  const V factor = select(zero, 1, y[0]);
  const V zeros = spread(y, sum(zero, y->map));
  const V others = spread(y, guarded(g, reduce(Op::Product, factor, y->map))) / factor;
  return select(equal(zeros, zero), others, 0);
}

/// Ties share the adjoint. The tolerance covers a term that is rounded differently when recomputed.
V extremum_adjoint(V y, int /*operand*/, V g) {
  const V best = spread(y, y);
  const V wins = less_equal(abs(y[0] - best), 4e-7 * abs(best));
  return select(wins, spread(y, g / max(sum(wins, y->map), 1)), 0);
}

/// On a tie the operand that is not constant wins, so that a plan can leave `max[0, x]` at 0.
V choice_adjoint(V y, int operand, V g) {
  const int favoured = y[0].is_constant() ? 1 : 0;
  const V a = y[favoured];
  const V b = y[1 - favoured];
  const V wins = y->op == Op::Min ? less_equal(a, b) : less_equal(b, a);
  return operand == favoured ? select(wins, g, 0) : select(wins, 0, g);
}

/// Outside its bounds the value still receives an adjoint that would lead it back inside.
V clamp_adjoint(V y, int operand, V g) {
  const V below = less(y[0], y[1]);
  const V above = less(y[2], y[0]);
  if (operand == 0) {
    return select(above, min(g, 0), select(below, max(g, 0), g));
  }
  return select(operand == 1 ? below : above, g, 0);
}

/// The same for a share of that adjoint, which is the third operand.
V leaky_adjoint(V y, int operand, V g) {
  const bool is_min = y->op == Op::LeakyMin;
  const V wins = is_min ? less_equal(y[0], y[1]) : less_equal(y[1], y[0]);
  if (operand == 0) {
    return select(wins, g, y[2] * (is_min ? min(g, 0) : max(g, 0)));
  }
  return operand == 1 ? select(wins, 0, g) : V();
}

V power_adjoint(V y, int operand, V g) {
  const V base = select(equal(y[0], 0), kSmallestRoot * kSmallestRoot, y[0]);
  return guarded(g, operand == 0 ? y[1] * power(base, y[1] - 1) : y * apply(Op::Ln, base));
}

/// The draw is d v^3 with d = shape - 1/3 and v = 1 + x / sqrt(9 d), for the accepted normal x.
V gamma_draw_adjoint(V y, int operand, V g) {
  const V v = power(y / (y[0] - 1.0 / 3), 1.0 / 3);
  return operand == 0 ? guarded(g, v * v * (1.5 - 0.5 * v)) : V();
}

V multiply_adjoint(V y, int operand, V g) {
  if (y[0] == y[1]) {
    return operand == 0 ? guarded(2 * g, y[0]) : V();
  }
  return guarded(g, y[1 - operand]);
}

/// The root is spelled as the kernels' `soft_sign` spells it, so that their compiler computes it once.
V soft_sign_adjoint(V y, int /*operand*/, V g) {
  const V x = apply(Op::Clamp, y[0], -1e9, 1e9);
  const V root = apply(Op::InverseSqrt, 1 + x * x);
  return guarded(g, root * root * root);
}

V arc_slope(V x) {
  return apply(Op::InverseSqrt, max(1 - x * x, kSmallestRoot * kSmallestRoot));
}

std::array<Operation, kOpCount> define_operations() {
  using enum TypeRule;
  const Traits number{Number};
  const Traits smooth{Real, 12};
  const Traits partial{Real, 12, true};
  const Traits slow{Real, 100, true};
  const Adjoint pass = [](V, int, V g) { return g; };
  // clang-format off
  return {{
    {Op::Constant, "constant", 0, First, 0, 0, false, nullptr, nullptr},
    {Op::Input, "input", 0, First, 0, 0, false, nullptr, nullptr},
    {Op::Gather, "gather", 1, First, 0, 1, false, nullptr, [](V y, int, V g) { return sum(g, y->map); }},

    reduction(Op::Sum, "sum", Number, Op::Add, 0, [](V y, int, V g) { return spread(y, g); }),
    reduction(Op::Product, "product", Number, Op::Multiply, 1, product_adjoint),
    reduction(Op::PositiveProduct, "positive_product", Real, Op::Multiply, 1,
              [](V y, int, V g) { return spread(y, g * y) / y[0]; }),
    reduction(Op::Maximum, "maximum", Number, Op::Max, -kInfinity, extremum_adjoint),
    reduction(Op::Minimum, "minimum", Number, Op::Min, kInfinity, extremum_adjoint),
    reduction(Op::Any, "any", Bool, Op::Or, 0),
    reduction(Op::All, "all", Bool, Op::And, 1),

    rowwise(Op::Negate, "negate", number, [](D a) { return -a; }, [](V, int, V g) { return -g; }),
    rowwise(Op::Add, "add", number, [](D a, D b) { return a + b; }, pass),
    rowwise(Op::Subtract, "subtract", number, [](D a, D b) { return a - b; },
            [](V, int i, V g) { return i == 0 ? g : -g; }),
    rowwise(Op::Multiply, "multiply", number, [](D a, D b) { return a * b; }, multiply_adjoint),
    // A product that is zero whenever its first factor is, whatever the second.
    rowwise(Op::Gate, "gate", number, [](D a, D b) { return a == 0 ? 0 : a * b; },
            [](V y, int i, V g) { return guarded(g, i == 1 ? y[0] : select(apply(Op::IsFinite, y[1]), y[1], 0)); }),
    rowwise(Op::Divide, "divide", {Real, 4, true}, [](D a, D b) { return a / b; },
            [](V y, int i, V g) { return i == 0 ? guarded(g, 1 / y[1]) : -guarded(g, y * (1 / y[1])); }),

    rowwise(Op::Not, "logical_not", {Bool, 1, false, 1}, [](D a) { return truth(a == 0); }),
    rowwise(Op::And, "logical_and", {Bool, 1, false, 2}, [](D a, D b) { return a != 0 ? truth(b != 0) : 0; }),
    rowwise(Op::Or, "logical_or", {Bool, 1, false, 2}, [](D a, D b) { return a != 0 ? 1 : truth(b != 0); }),
    rowwise(Op::Equal, "equal", {Bool}, [](D a, D b) { return truth(a == b); }),
    rowwise(Op::Less, "less", {Bool}, [](D a, D b) { return truth(a < b); }),
    rowwise(Op::LessEqual, "less_equal", {Bool}, [](D a, D b) { return truth(a <= b); }),
    rowwise(Op::IsFinite, "is_finite", {Bool}, [](D a) { return std::isfinite(a); }),
    // Of a whole number and a power of two.
    rowwise(Op::HasBit, "has_bit", {Bool}, [](D a, D bit) { return std::fmod(a, 2 * bit) >= bit; }),
    rowwise(Op::Select, "select", {Widest, 1, false, 1}, [](D c, D a, D b) { return c != 0 ? a : b; },
            [](V y, int i, V g) { return i == 0 ? V() : select(y[0], i == 1 ? g : 0, i == 1 ? 0 : g); }),

    rowwise(Op::Abs, "absolute", number, [](D a) { return std::abs(a); },
            [](V y, int, V g) { return select(less(y[0], 0), -g, select(less(0, y[0]), g, 0)); }),
    rowwise(Op::Sign, "sign", {Int, 3}, [](D a) { return static_cast<int>(a > 0) - static_cast<int>(a < 0); }),
    rowwise(Op::Floor, "round_down", {Int}, [](D a) { return std::floor(a); }),
    rowwise(Op::Round, "round_even", {Int}, [](D a) { return std::nearbyint(a); }),
    rowwise(Op::Min, "smaller", number, [](D a, D b) { return std::min(a, b); }, choice_adjoint),
    rowwise(Op::Max, "larger", number, [](D a, D b) { return std::max(a, b); }, choice_adjoint),
    rowwise(Op::Pow, "power", {Real, 30, true}, [](D a, D b) { return std::pow(a, b); }, power_adjoint),
    rowwise(Op::Sqrt, "square_root", {Real, 5, true}, [](D a) { return std::sqrt(a); },
            [](V y, int, V g) { return guarded(g, 0.5 / max(y, kSmallestRoot)); }),
    rowwise(Op::InverseSqrt, "inverse_root", {Real, 3}, [](D a) { return 1 / std::sqrt(a); },
            [](V y, int, V g) { return guarded(g, -0.5 * y * y * y); }),
    rowwise(Op::Exp, "exponential", partial, [](D a) { return std::exp(a); },
            [](V y, int, V g) { return guarded(g, y); }),
    rowwise(Op::Ln, "logarithm", partial, [](D a) { return std::log(a); },
            [](V y, int, V g) { return guarded(g, 1 / y[0]); }),
    rowwise(Op::Sin, "sine", smooth, [](D a) { return std::sin(a); },
            [](V y, int, V g) { return guarded(g, apply(Op::Cos, y[0])); }),
    rowwise(Op::Cos, "cosine", smooth, [](D a) { return std::cos(a); },
            [](V y, int, V g) { return -guarded(g, apply(Op::Sin, y[0])); }),
    rowwise(Op::Tan, "tangent", smooth, [](D a) { return std::tan(a); },
            [](V y, int, V g) { return guarded(g, 1 + y * y); }),
    rowwise(Op::Asin, "arc_sine", partial, [](D a) { return std::asin(a); },
            [](V y, int, V g) { return guarded(g, arc_slope(y[0])); }),
    rowwise(Op::Acos, "arc_cosine", partial, [](D a) { return std::acos(a); },
            [](V y, int, V g) { return -guarded(g, arc_slope(y[0])); }),
    rowwise(Op::Atan, "arc_tangent", smooth, [](D a) { return std::atan(a); },
            [](V y, int, V g) { return guarded(g, 1 / (1 + y[0] * y[0])); }),
    rowwise(Op::Sinh, "hyperbolic_sine", partial, [](D a) { return std::sinh(a); },
            [](V y, int, V g) { return guarded(g, apply(Op::Cosh, y[0])); }),
    rowwise(Op::Cosh, "hyperbolic_cosine", partial, [](D a) { return std::cosh(a); },
            [](V y, int, V g) { return guarded(g, apply(Op::Sinh, y[0])); }),
    rowwise(Op::Tanh, "hyperbolic_tangent", smooth, [](D a) { return std::tanh(a); },
            [](V y, int, V g) { return guarded(g, 1 - y * y); }),
    rowwise(Op::Gamma, "gamma_function", slow, [](D a) { return std::tgamma(a); },
            [](V y, int, V g) { return guarded(g, y * apply(Op::Digamma, y[0])); }),
    rowwise(Op::LnGamma, "log_gamma", slow, [](D a) { return kernel::special::log_gamma(a); },
            [](V y, int, V g) { return guarded(g, apply(Op::Digamma, y[0])); }),
    rowwise(Op::Digamma, "digamma", slow, [](D a) { return kernel::special::digamma(a); }),

    // The last operand of a draw is uniform noise.
    rowwise(Op::GammaDraw, "gamma_draw", slow, [](D a, D u) { return kernel::special::gamma_draw(a, u); },
            gamma_draw_adjoint),
    rowwise(Op::PoissonDraw, "poisson_draw", {Int, 100},
            [](D rate, D u) { return kernel::special::poisson_draw(rate, u); }),
    rowwise(Op::BinomialDraw, "binomial_draw", {Int, 100},
            [](D n, D p, D u) { return kernel::special::binomial_draw(n, p, u); }),

    // Of a clock and a column.
    {Op::Series, "f.series", 2, Real, 0, 3, false, nullptr, nullptr},

    // A number known to be 0 or 1.
    rowwise(Op::AsBool, "first", {Bool, 0}, [](D a) { return a; }, pass),
    // A sigmoid with polynomial tails, whose slope is still there far from the threshold.
    rowwise(Op::SoftSign, "soft_sign", {Real, 6}, [](D a) { return std::sin(std::atan(a)); }, soft_sign_adjoint),
    rowwise(Op::Clamp, "clamp", {Number, 2}, [](D a, D low, D high) { return std::min(std::max(a, low), high); },
            clamp_adjoint),
    rowwise(Op::LeakyMin, "leaky_min", {}, [](D a, D limit, D) { return std::min(a, limit); }, leaky_adjoint),
    rowwise(Op::LeakyMax, "leaky_max", {}, [](D a, D limit, D) { return std::max(a, limit); }, leaky_adjoint),
    // Hides a value from gradients and from relaxation.
    rowwise(Op::Stop, "first", {First, 0}, [](D a) { return a; }),
    // The first operand's value with the second's gradient.
    rowwise(Op::Through, "first", {First, 0}, [](D a, D) { return a; },
            [](V, int i, V g) { return i == 1 ? g : V(); }),
    // An exact value, and the smooth stand-in that relaxation may mix in.
    rowwise(Op::Either, "first", {First, 0}, [](D a, D) { return a; }),
  }};
  // clang-format on
}

} // namespace

const Operation& operation(Op op) {
  static const std::array<Operation, kOpCount> table = define_operations();
  return table[static_cast<int>(op)];
}

} // namespace gradplan
