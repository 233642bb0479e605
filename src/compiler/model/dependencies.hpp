#pragma once

#include "compiler/model/checked_model.hpp"
#include "parser/diagnostics.hpp"

#include <span>

namespace gradplan {

/// Sorts the model's CPFs so that each reads only earlier ones. A cycle is an error that names its
/// members. Needs exactly one CPF for each fluent that takes one.
void order_cpfs(CheckedModel& model, Diagnostics& diagnostics);

/// Sorts `state_action_constraints` into the model's preconditions and invariants, and checks that no
/// condition reads what is unknown when it is applied. Needs the CPFs in order.
void place_conditions(CheckedModel& model, std::span<const ExprId> state_action_constraints,
                      Diagnostics& diagnostics);

/// The nodes of an expression, each once, in no particular order.
std::vector<ExprId> nodes_of(const CheckedModel& model, ExprId root);

/// The intermediate fluents that an expression reads directly, each once.
std::vector<FluentId> intermediates_read(const CheckedModel& model, ExprId root);

/// The CPFs that `conditions` read, directly or not, in order.
std::vector<const Cpf*> cpfs_behind(const CheckedModel& model, std::span<const ExprId> conditions);

/// Whether the node reads a value that a CPF computes in the same step.
bool reads_cpf(const CheckedModel& model, const Expr& node);

} // namespace gradplan
