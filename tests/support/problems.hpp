#pragma once

#include <gradplan/model.hpp>

#include <string>

namespace gradplan::testing {

/// `o0, o1, ...`
std::string object_list(int count);

/// Tanks joined by a few pipes each: real actions, sparse lists, dense and nested reductions, a bound
/// that reads the state, an invariant and termination. `rain` scales its noise.
Model network(int tanks, double rain = 0.01, double leak = 0.1);
/// Machines that wear out: bool, int and enum states and actions, switch, argmax, nested fluents and
/// max-nondef-actions. Without `chance` it has no draws.
Model workshop(int machines, bool chance = true);
/// Rooms that all exchange heat: products with a square and an oblong matrix, two that share a loop, a dense
/// maximum, and a sum over two axes.
Model rooms(int count);
/// Dials whose settings take much work before they meet the state and its noise.
Model dials(int count);

} // namespace gradplan::testing
