#pragma once

#include "compiler/ir/program.hpp"

namespace gradplan {

/// Whether a node is a bool that is true with the probability that its second operand gives.
bool is_bernoulli(Value node);

/// Replaces each draw by its mean, and bools that follow from one by probabilities, as if they were
/// independent. Other functions are taken at the mean. Needs a program that has not been hardened.
Program expectation(const Program& program);

/// Whether those are the true probabilities, and say all about a step: only the next states are random, they
/// are bools, and no draw reaches them by two ways.
bool has_independent_outcomes(const Program& program);

} // namespace gradplan
