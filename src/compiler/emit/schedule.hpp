#pragma once

#include "compiler/emit/mapping.hpp"
#include "compiler/ir/program.hpp"

namespace gradplan {

/// One loop over `size` rows. Nodes that no stage lists are computed wherever they are used.
struct Stage {
  int size = 1;
  std::vector<Value> nodes;
  /// Indices into `Program::roots`.
  std::vector<int> roots;
};

struct Schedule {
  std::vector<Stage> stages;
  /// The listed nodes that another loop reads, and that therefore need work memory.
  NodeTable<bool> stored;
};

/// Whether an input arrives in registers rather than in memory that any row can be read from.
bool is_in_registers(Value input, const Mapping& mapping, bool prefetch);
/// About how many instructions one row of a node takes, from the values that it gathers.
int cost_of_term(Value term);
/// Whether a reduction has so few rows that all the workers should first compute its terms, in a stage.
bool spreads_terms(Value reduction, const Mapping& mapping);
/// Whether a reduction is dense, and has many cheap terms to each of several rows, as a matrix product has.
bool is_contraction(Value reduction);
/// How many of its rows a worker sums side by side, so that they share loads and hide each other's latency.
int tile_rows(Value reduction, const Mapping& mapping);
/// Whether a reduction to one row is so short that each worker of a block goes through all its terms.
bool reduces_alone(Value reduction, const Mapping& mapping);
/// Whether a reduction to one row otherwise combines the workers' registers.
bool reduces_registers(Value reduction, const Mapping& mapping);

/// Fuses nodes into as few loops as their gathers and reductions allow, each as late as possible.
Schedule schedule(const Program& program, const Mapping& mapping, bool prefetch);

} // namespace gradplan
