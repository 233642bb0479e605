#include "compiler/programs/task.hpp"

#include "compiler/constraints/decode.hpp"
#include "compiler/constraints/max_nondef.hpp"
#include "compiler/passes/continuity.hpp"
#include "compiler/passes/keep_nans.hpp"
#include "compiler/passes/leak_clips.hpp"
#include "compiler/passes/prune.hpp"
#include "compiler/programs/episode.hpp"
#include "kernel/arguments.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

/// Pruning splits loops that ran together, so it must save this much of the work.
constexpr double kLeastSaving = 0.2;
/// A box wider than this many times its default says nothing of the size of a good action.
constexpr double kWidestUseful = 1e4;

/// The augmented Lagrangian's term for `margin >= 0`, whose gradient also moves the multiplier.
Value penalty(const Check& check, Value multiplier) {
  Graph& graph = *multiplier->graph;
  const Value weight = graph.input(Array::Setting, kernel::Penalty, 1);
  const Value slack = graph.input(Array::Setting, kernel::Margin, 1) * (stop(check.scale) + 0.1);
  const Value margin = check.margin->type == ValueKind::Real ? check.margin - slack : check.margin;
  const Value pressure = max(0, multiplier - weight * margin);
  return reduce(Op::Sum, pressure * pressure - multiplier * multiplier) * (0.5 / weight);
}

} // namespace

double PlanSlot::range() const {
  const double natural = std::max(1.0, std::abs(default_value));
  return upper - lower <= kWidestUseful * natural ? upper - lower : 2 * natural;
}

std::pair<double, double> PlanSlot::start_range() const {
  const double from = std::max(lower, std::min(default_value - range() / 2, upper - range()));
  return {from, std::min(upper, from + range())};
}

Task::Task(std::shared_ptr<const CheckedModel> model, bool with_invariants, bool reactive, bool online)
    : model_(std::move(model)), with_invariants_(with_invariants), reactive_(reactive),
      graph_(std::make_unique<Graph>()), dynamics_(lower_model(*model_, *graph_)),
      constraints_(analyse_constraints(dynamics_, with_invariants)) {
  const std::vector<Value> observed = reactive || online ? dynamics_.observations : std::vector<Value>();
  const bool has_idle_actions = add_max_nondef(*model_, dynamics_, true, constraints_, observed);
  if (reactive) {
    features_ = model_->observation_size > 0 ? observed_features(dynamics_)
                                             : state_features(dynamics_, whole_exact_step());
  }
  Program exact = whole_exact_step();
  if (reactive || observed.empty()) {
    choose_slots(exact, has_idle_actions);
  } else {
    Program seen = step_by_actions();
    std::ranges::copy(observed_features(dynamics_).outputs, std::back_inserter(seen.outputs));
    choose_slots(drop_unused_states(harden(decoded(seen))), has_idle_actions);
  }
  if (reactive && !observed.empty()) {
    add_action_features(dynamics_, map_to_vector(slots_, &PlanSlot::slot), features_);
    exact = whole_exact_step();
  }
  exact_step_ = compact_noise(expose_nan_states(finish(exact)));
}

std::vector<Value> Task::range_faults() const {
  const bool sets_numbers =
      std::ranges::any_of(dynamics_.actions, [](Value action) { return action->type != ValueKind::Bool; });
  std::vector<Value> faults;
  for (const Fault& fault : dynamics_.faults) {
    if (sets_numbers && fault.is_range && !fault.occurs.is_constant()) {
      faults.push_back(fault.occurs);
    }
  }
  return faults;
}

Program Task::step_by_actions() const {
  const Episode episode = make_episode(dynamics_);
  Value illegal = graph_->literal(0);
  Value broken = illegal;
  for (const Check& check : constraints_.checks) {
    Value& total = check.invariant ? broken : illegal;
    total = total + reduce(Op::Sum, select(check.broken, max(-check.margin, 1e-6), 0));
  }
  // How far a terminal state lies past an invariant is arbitrary. Counting it as 1 lets the return rank them.
  broken = select(episode.alive_next, broken, less(0, broken));
  for (const Value occurs : range_faults()) {
    illegal = illegal + occurs;
  }
  Program program{episode.states, {{Array::Result, kernel::Alive, episode.alive_next}}};
  for (const auto& [result, value] :
       {std::pair{kernel::Reward, dynamics_.reward}, {kernel::Illegal, illegal}, {kernel::Broken, broken}}) {
    program.outputs.push_back({Array::Result, result, select(episode.alive, value, 0)});
  }
  return program;
}

Program Task::decoded(const Program& program) const {
  return with_actions(program, dynamics_,
                      decode_action(*model_, dynamics_, constraints_, parameters(), Decoding::Exact));
}

Program Task::whole_exact_step() const {
  Program program = step_by_actions();
  program.outputs.insert(program.outputs.end(), features_.outputs.begin(), features_.outputs.end());
  const std::vector<Value> actions =
      decode_action(*model_, dynamics_, constraints_, parameters(), Decoding::Exact);
  return drop_unused_states(harden(with_actions(keep_nans(program), dynamics_, actions)));
}

Program Task::by_parameters(const Program& program) const {
  return prune(drop_unused_states(decoded(program)), kept_);
}

/// The optimizer keeps a plan in its box, but nothing keeps a network's numbers there.
std::vector<Value> Task::parameters() const {
  std::vector<Value> inputs = parameter_inputs(dynamics_);
  for (std::size_t i = 0; reactive_ && i < inputs.size(); ++i) {
    if (const Interval& box = constraints_.bounds[i].box; dynamics_.actions[i]->type != ValueKind::Bool) {
      inputs[i] = apply(Op::Clamp, inputs[i], box.lower, box.upper);
    }
  }
  return inputs;
}

void Task::choose_slots(const Program& exact, bool must_prune) {
  NodeTable<RowMask> live = live_rows(exact);
  RowMask matters(dynamics_.action_encoding.size());
  double all_rows = 0;
  double live_count = 0;
  for (const Value node : exact.nodes()) {
    const auto count = static_cast<double>(std::ranges::count(live[node], 1));
    all_rows += node.is_constant() ? 0 : node->size;
    live_count += node.is_constant() ? 0 : count;
    if (node->is_input(Array::Parameter)) {
      std::ranges::copy(live[node], matters.begin() + node->offset);
    }
    stochastic_ |= (node->is_input(Array::Uniform) || node->is_input(Array::Normal)) && count > 0;
  }
  if (must_prune || live_count < (1 - kLeastSaving) * all_rows) {
    kept_ = matters;
    kept_.push_back(1);
  }
  for (int i = 0; i < static_cast<int>(dynamics_.actions.size()); ++i) {
    const Field& field = dynamics_.action_encoding.fields()[i];
    const Interval& box = constraints_.bounds[i].box;
    const double value = model_->fluents[field.fluent].default_value;
    for (int row = 0; row < field.size(); ++row) {
      const double usual =
          field.kind == ValueKind::Object ? static_cast<double>(row % field.width == value) : value;
      const double lower = box.lower->value(row);
      const double upper = std::max(lower, box.upper->value(row));
      if (kept_.empty() || matters[field.offset + row] != 0) {
        slots_.push_back({field.offset + row, i, field.kind, lower, upper, std::clamp(usual, lower, upper)});
      }
    }
  }
}

Program Task::finish(const Program& program) const {
  return kept_.empty() ? drop_unused_states(program) : prune(drop_unused_states(program), kept_);
}

int Task::multipliers() const {
  int count = 0;
  for (const Check& check : constraints_.checks) {
    count += check.projected ? 0 : check.margin->size;
  }
  return count;
}

Relaxed Task::training(const TrainingOptions& options) const {
  const Episode episode = make_episode(dynamics_);
  Value reward = dynamics_.reward;
  int offset = dynamics_.action_encoding.size();
  for (const Check& check : constraints_.checks) {
    if (options.penalties && !check.projected) {
      graph_->span = check.span;
      const int size = check.margin->size;
      reward = reward - penalty(check, options.multipliers ? graph_->input(Array::Parameter, offset, size)
                                                           : graph_->literal(0, size));
      offset += size;
    }
  }
  reward = options.shape_reward ? options.shape_reward(dynamics_, reward) : reward;
  Program whole{episode.states, {{Array::Result, kernel::Reward, select(episode.alive, reward, 0)}}};
  whole.outputs.insert(whole.outputs.end(), features_.outputs.begin(), features_.outputs.end());
  std::vector<Value> actions = decode_action(*model_, dynamics_, constraints_, parameters(),
                                             options.relax ? Decoding::Smooth : Decoding::Exact);
  for (std::size_t i = 0; options.shape_action && i < actions.size(); ++i) {
    actions[i] = options.shape_action(dynamics_.action_encoding.fields()[i], actions[i]);
  }
  if (options.leaks) {
    whole = leak_clips(whole);
  }
  const Program step = invert_divisors(compact_noise(finish(with_actions(whole, dynamics_, actions))));
  if (!options.relax) {
    return {harden(step), {}};
  }
  const auto lower = map_to_vector(slots_, [](const PlanSlot& slot) { return slot.start_range().first; });
  const auto upper = map_to_vector(slots_, [](const PlanSlot& slot) { return slot.start_range().second; });
  const std::vector<double> start = encode_start(dynamics_, model_->initial_state);
  return relax(step, continuous_comparisons(step, {start, lower, upper}));
}

Program Task::decoding() const {
  Program program;
  const std::vector<Value> actions =
      decode_action(*model_, dynamics_, constraints_, parameter_inputs(dynamics_), Decoding::Careful);
  for (std::size_t i = 0; i < actions.size(); ++i) {
    program.outputs.push_back({Array::Record, dynamics_.actions[i]->offset, actions[i]});
  }
  return harden(program);
}

} // namespace gradplan
