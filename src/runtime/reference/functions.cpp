#include "runtime/reference/functions.hpp"

#include <gradplan/error.hpp>

#include <cmath>

namespace gradplan::reference {
namespace {

/// Unlike C's, it takes the sign of the divisor.
double floored_remainder(double a, double b) {
  const double remainder = std::fmod(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder + 0.0;
}

double sign(double x) {
  return x == 0 || std::isnan(x) ? x + 0.0 : std::copysign(1.0, x);
}

/// `std::lgamma` writes to a global, which interpreters on two threads would share.
double log_gamma(double x) {
  int ignored_sign = 0;
  return ::lgamma_r(x, &ignored_sign);
}

} // namespace

double apply_function(ExprKind kind, double a, double b) {
  // Adding zero turns -0 into 0, since an int has only the one.
  switch (kind) {
  case ExprKind::Abs: return std::abs(a);
  case ExprKind::Sign: return sign(a);
  case ExprKind::Floor: return std::floor(a) + 0.0;
  case ExprKind::Ceil: return std::ceil(a) + 0.0;
  case ExprKind::Round: return std::nearbyint(a) + 0.0;
  case ExprKind::Min: return a < b || std::isnan(a) ? a : b;
  case ExprKind::Max: return a > b || std::isnan(a) ? a : b;
  case ExprKind::Div: return ((a - floored_remainder(a, b)) / b) + 0.0;
  case ExprKind::Mod:
  case ExprKind::Fmod: return floored_remainder(a, b);
  case ExprKind::Pow: return b == 2 ? a * a : std::pow(a, b);
  case ExprKind::Sqrt: return std::sqrt(a);
  case ExprKind::Exp: return std::exp(a);
  case ExprKind::Ln: return std::log(a);
  case ExprKind::Log: return std::log(a) / std::log(b);
  case ExprKind::Hypot: return std::hypot(a, b);
  case ExprKind::Sin: return std::sin(a);
  case ExprKind::Cos: return std::cos(a);
  case ExprKind::Tan: return std::tan(a);
  case ExprKind::Asin: return std::asin(a);
  case ExprKind::Acos: return std::acos(a);
  case ExprKind::Atan: return std::atan(a);
  case ExprKind::Sinh: return std::sinh(a);
  case ExprKind::Cosh: return std::cosh(a);
  case ExprKind::Tanh: return std::tanh(a);
  case ExprKind::GammaFunction: return std::tgamma(a);
  case ExprKind::LnGamma: return log_gamma(a);
  default: throw Error(Error::Kind::Internal, "the interpreter met an operation that is not a function");
  }
}

} // namespace gradplan::reference
