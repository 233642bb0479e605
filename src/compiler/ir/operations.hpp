#pragma once

#include <cstdint>
#include <string_view>

namespace gradplan {

class Value;

enum class Op : std::uint8_t {
  Constant,
  Input,
  Gather,
  // clang-format off
  // Reductions.
  Sum, Product, PositiveProduct, Maximum, Minimum, Any, All,
  // The rest work row by row.
  Negate, Add, Subtract, Multiply, Gate, Divide,
  Not, And, Or, Equal, Less, LessEqual, IsFinite, HasBit, Select,
  Abs, Sign, Floor, Round, Min, Max, Pow, Sqrt, InverseSqrt, Exp, Ln,
  Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Gamma, LnGamma, Digamma,
  GammaDraw, PoissonDraw, BinomialDraw, Series,
  AsBool, SoftSign, Clamp, LeakyMin, LeakyMax, Stop, Through, Either,
  // clang-format on
};

constexpr int kOpCount = static_cast<int>(Op::Either) + 1;

constexpr bool is_reduction(Op op) {
  return op >= Op::Sum && op <= Op::All;
}

constexpr bool is_rowwise(Op op) {
  return op > Op::All;
}

enum class TypeRule : std::uint8_t {
  Bool,
  Int,
  Real,
  Number, ///< The widest operand's type, and at least int.
  Widest, ///< The widest operand's type, a condition aside.
  First,
};

/// All that is known of an operation.
struct Operation {
  Op op;
  /// The function that kernels call.
  std::string_view name;
  int arity;
  TypeRule type;
  /// How many leading operands are conditions.
  int conditions;
  /// Roughly, in additions.
  int cost;
  /// Whether finite operands can give a value or a derivative that is not finite.
  bool partial;
  /// Applies it to `count` rows. The result must overlap no operand. Null for `Series`, which reads its
  /// graph's.
  void (*evaluate)(double* result, int count, const double* const* operands);
  /// The adjoint of one operand of `result`, or no value where it is zero. Null if that is so for all.
  Value (*adjoint)(Value result, int operand, Value seed);
  /// A reduction's pairwise operation and its neutral value.
  Op combine = Op::Add;
  double neutral = 0;
};

const Operation& operation(Op op);

} // namespace gradplan
