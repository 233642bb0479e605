#pragma once

#include "compiler/ir/program.hpp"
#include "compiler/lower/encoding.hpp"

namespace gradplan {

struct Condition {
  Value holds;
  Span span;
};

/// Something that makes a step of the exact model meaningless.
struct Fault {
  Value occurs;
  Span span;
  std::string message;
  /// Otherwise a value is not a number.
  bool is_range = false;
};

/// One transition of a model as nodes, with inputs from the state, the action and noise.
struct Dynamics {
  Encoding state_encoding;
  Encoding action_encoding;
  Encoding observation_encoding;

  /// The model's, or null.
  std::shared_ptr<const SeriesTable> series{};

  /// One for each field of the encodings. The clock follows the states, if there is one.
  std::vector<Carried> states{};
  std::vector<Value> actions{};
  std::vector<Value> observations{};
  /// One for each field of `Encoding(model, Role::Intermediate)`.
  std::vector<Value> intermediates{};

  Value reward{};
  /// These two are of the next state.
  Value terminal{};
  std::vector<Condition> invariants{};
  std::vector<Condition> preconditions{};
  /// In the order in which the step would meet them.
  std::vector<Fault> faults{};
  std::int64_t terms = 0;
};

/// Non-fluents are folded on the way: what depends on them alone becomes a constant, and the terms
/// that they make neutral are never listed.
Dynamics lower_model(const CheckedModel& model, Graph& graph);

/// The state-invariants as the preconditions of a model whose actions are the state, so that what finds
/// the bounds of actions finds those of states.
Dynamics lower_state_space(const CheckedModel& model, Graph& graph);

} // namespace gradplan
