#include "runtime/reference/interpreter.hpp"

#include "compiler/model/dependencies.hpp"
#include "parser/diagnostics.hpp"
#include "runtime/reference/evaluator.hpp"
#include "runtime/reference/fault.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

using Cpfs = std::vector<const Cpf*>;

/// The CPFs that a draw can reach, in order.
Cpfs random_cpfs(const CheckedModel& model) {
  std::vector<bool> random(model.fluents.size());
  const auto is_random = [&](ExprId id) {
    return is_draw(model[id].kind) || (reads_cpf(model, model[id]) && random[model[id].fluent]);
  };
  Cpfs cpfs;
  for (const Cpf& cpf : model.cpfs) {
    if (std::ranges::any_of(nodes_of(model, cpf.body), is_random)) {
      random[cpf.fluent] = true;
      cpfs.push_back(&cpf);
    }
  }
  return cpfs;
}

} // namespace

Interpreter::Interpreter(const CheckedModel& model)
    : model_(model), values_{.state = model.initial_state,
                             .action = model.default_action,
                             .intermediate = std::vector<double>(model.intermediate_size),
                             .next = model.initial_state,
                             .observation = std::vector<double>(model.observation_size)},
      evaluator_(model, values_), random_(random_cpfs(model)),
      for_preconditions_(cpfs_behind(model, model.preconditions)),
      for_invariants_(cpfs_behind(model, model.invariants)),
      for_terminations_(cpfs_behind(model, model.terminations)) {}

const Transition& Interpreter::step(std::span<const double> state, std::span<const double> action,
                                    std::uint64_t noise, int step) {
  load(state, Role::State, values_.state);
  load(action, Role::Action, values_.action);
  step_ = values_.step = step;
  evaluator_.reseed(noise);
  for (const Cpf& cpf : model_.cpfs) {
    run(cpf);
  }
  return finish_step();
}

const Transition& Interpreter::redraw(std::uint64_t noise) {
  evaluator_.reseed(noise);
  for (const Cpf* cpf : random_) {
    run(*cpf);
  }
  return finish_step();
}

std::optional<Span> Interpreter::broken_precondition(std::span<const double> state,
                                                     std::span<const double> action, int step) {
  load(state, Role::State, values_.state);
  load(action, Role::Action, values_.action);
  values_.step = step;
  step_.reset();
  if (const std::optional<Span> broken = first_with(false, model_.preconditions, for_preconditions_)) {
    return broken;
  }
  std::int64_t changed = 0;
  for (std::size_t i = 0; i < action.size(); ++i) {
    changed += action[i] != model_.default_action[i] ? 1 : 0;
  }
  return changed > model_.max_nondef_actions.value_or(changed) ? std::optional(model_.max_nondef_span)
                                                               : std::nullopt;
}

std::optional<Span> Interpreter::broken_invariant(std::span<const double> state, int step) {
  values_.step = step;
  load(state, Role::State, values_.state);
  step_.reset();
  return first_with(false, model_.invariants, for_invariants_);
}

std::optional<Span> Interpreter::met_termination(std::span<const double> state, std::uint64_t noise) {
  values_.step = 0;
  load(state, Role::State, values_.state);
  step_.reset();
  evaluator_.reseed(noise);
  return first_with(true, model_.terminations, for_terminations_);
}

/// Object values index other fluents, so one out of range must not get in.
void Interpreter::load(std::span<const double> given, Role role, std::vector<double>& values) const {
  if (given.size() != values.size()) {
    throw Error(Error::Kind::Usage, std::string(role == Role::State ? "a state" : "an action") + " has " +
                                        counted(values.size(), "value") + ", found " +
                                        std::to_string(given.size()));
  }
  for (FluentId id = 0; id < std::ssize(model_.fluents); ++id) {
    const Fluent& fluent = model_.fluents[id];
    for (std::int64_t i = 0; fluent.role == role && fluent.type.kind == ValueKind::Object && i < fluent.size;
         ++i) {
      const double value = given[fluent.offset + i];
      if (!model_.is_of_type(fluent.type, value)) {
        throw Error(Error::Kind::Input, ticked(model_.ground_name(id, i)) + " is " +
                                            reference::format_number(value) +
                                            ", which is not the index of one of its values");
      }
    }
  }
  std::ranges::copy(given, values.begin());
}

std::span<double> Interpreter::storage(const Fluent& fluent) {
  if (fluent.role == Role::Observation) {
    return std::span(values_.observation).subspan(fluent.offset, fluent.size);
  }
  return std::span(fluent.role == Role::State ? values_.next : values_.intermediate)
      .subspan(fluent.offset, fluent.size);
}

void Interpreter::run(const Cpf& cpf) {
  const bool refuse_nan = model_.fluents[cpf.fluent].role != Role::Intermediate;
  const std::span<double> results = storage(model_.fluents[cpf.fluent]);
  std::int64_t ground = 0;
  const auto subject = [&] { return "the CPF of " + ticked(model_.ground_name(cpf.fluent, ground)); };
  evaluator_.forget_tensors();
  try {
    evaluator_.for_each_binding(cpf.parameters, [&] {
      results[ground] = evaluator_.evaluate(cpf.body);
      if (refuse_nan && std::isnan(results[ground])) {
        blame_intermediate(cpf.body);
        raise(cpf.span, subject(), "the value is NaN");
      }
      ++ground;
      return true;
    });
  } catch (const reference::Fault& fault) {
    raise(evaluator_.fault_site(), subject(), fault.what());
  }
}

/// Raises the error of the first intermediate fluent that handed its NaN on to this expression, if any did.
void Interpreter::blame_intermediate(ExprId nan) {
  const auto first_nan = [&](FluentId fluent) {
    const std::span<double> values = storage(model_.fluents[fluent]);
    return std::ranges::find_if(values, [](double value) { return std::isnan(value); }) - values.begin();
  };
  std::vector<bool> read(model_.fluents.size());
  const auto mark_reads = [&](ExprId root) {
    for (const FluentId fluent : intermediates_read(model_, root)) {
      read[fluent] = true;
    }
  };
  mark_reads(nan);
  const Cpf* origin = nullptr;
  for (std::size_t i = model_.cpfs.size(); i-- > 0;) {
    if (const Cpf& cpf = model_.cpfs[i];
        read[cpf.fluent] && first_nan(cpf.fluent) < model_.fluents[cpf.fluent].size) {
      origin = &cpf;
      mark_reads(cpf.body);
    }
  }
  if (origin != nullptr) {
    raise(origin->span, "the CPF of " + ticked(model_.ground_name(origin->fluent, first_nan(origin->fluent))),
          "the value is NaN");
  }
}

double Interpreter::evaluate_closed(ExprId root, const char* subject) {
  evaluator_.forget_tensors();
  try {
    return evaluator_.evaluate(root);
  } catch (const reference::Fault& fault) {
    raise(evaluator_.fault_site(), subject, fault.what());
  }
}

/// The place of the first condition that has this truth value.
std::optional<Span> Interpreter::first_with(bool truth, std::span<const ExprId> conditions,
                                            const Cpfs& inputs) {
  for (const Cpf* cpf : inputs) {
    run(*cpf);
  }
  for (const ExprId condition : conditions) {
    if ((evaluate_closed(condition, "a condition") != 0) == truth) {
      return model_[condition].span;
    }
  }
  return std::nullopt;
}

const Transition& Interpreter::finish_step() {
  transition_.reward = evaluate_closed(model_.reward, "the reward");
  if (std::isnan(transition_.reward)) {
    blame_intermediate(model_.reward);
    raise(model_[model_.reward].span, "the reward", "the value is NaN");
  }
  transition_.next = values_.next;
  transition_.observation = values_.observation;
  transition_.terminal = !model_.terminations.empty() && next_state_terminates();
  return transition_;
}

/// Leaves the step's own state and intermediate fluents as they were, for `redraw`.
bool Interpreter::next_state_terminates() {
  std::ranges::swap_ranges(values_.state, values_.next);
  ++values_.step;
  const bool terminal = first_with(true, model_.terminations, for_terminations_).has_value();
  --values_.step;
  std::ranges::swap_ranges(values_.state, values_.next);
  for (const Cpf* cpf : for_terminations_) {
    run(*cpf);
  }
  return terminal;
}

void Interpreter::raise(const Span& span, const std::string& subject, const std::string& problem) const {
  const std::string when = step_ ? " at step " + std::to_string(*step_) : "";
  throw Error(Error::Kind::Input, model_.quote(span, "in " + subject + when + ": " + problem));
}

} // namespace gradplan
