#pragma once

#include "compiler/model/checked_model.hpp"

namespace gradplan::reference {

/// One of RDDL's functions, from `abs` to `lngamma`. Those of one argument ignore `b`. Outside its
/// domain a function is NaN.
double apply_function(ExprKind kind, double a, double b);

} // namespace gradplan::reference
