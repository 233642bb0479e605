#include "planner/policy/policy_runner.hpp"

#include "compiler/model/non_fluents.hpp"
#include "compiler/programs/episode.hpp"
#include "planner/execution/preview.hpp"

#include <gradplan/error.hpp>

#include <algorithm>

namespace gradplan {

PolicyRunner::PolicyRunner(const Task& task, std::shared_ptr<const PolicyData> data, std::uint64_t seed)
    : task_(task), data_(std::move(data)), seed_(seed), network_(std::get_if<Network>(&data_->content)),
      executor_(task, seed), parameters_(task.slots().size()),
      state_(encode_start(task.dynamics(), task.model().initial_state)),
      observation_(task.dynamics().observation_encoding.size() + task.dynamics().action_encoding.size()),
      last_action_(task.dynamics().action_encoding.size()) {
  if (const auto* function = std::get_if<ValueFunction>(&data_->content)) {
    greedy_ = std::make_unique<GreedyPolicy>(task, *function);
    return;
  }
  std::vector<int> output_of_slot(task.dynamics().action_encoding.size(), -1);
  const std::vector<int> set_slots = network_ != nullptr ? map_to_vector(network_->heads, &Head::slot)
                                                         : std::get<StepPlan>(data_->content).slots;
  for (int output = 0; output < std::ssize(set_slots); ++output) {
    output_of_slot[set_slots[output]] = output;
  }
  sources_ = map_to_vector(task.slots(), [&](const PlanSlot& slot) { return output_of_slot[slot.slot]; });
  if (network_ != nullptr) {
    host_network_.emplace(*network_);
    inputs_.resize(network_->inputs());
  } else {
    outputs_.resize(set_slots.size());
  }
}

void PolicyRunner::continue_from(const PolicyRunner& other) {
  std::copy_n(other.inputs_.begin(), std::min(inputs_.size(), other.inputs_.size()), inputs_.begin());
  observation_ = other.observation_;
  last_action_ = other.last_action_;
  last_step_ = other.last_step_;
}

void PolicyRunner::check_step(int step) const {
  if (step < 0) {
    throw Error(Error::Kind::Usage, "the step cannot be negative");
  }
  if (std::holds_alternative<StepPlan>(data_->content) && step >= data_->horizon) {
    throw Error(Error::Kind::Usage, "step " + std::to_string(step) + " is outside the plan's horizon of " +
                                        std::to_string(data_->horizon));
  }
}

std::span<const double> PolicyRunner::run_network(int step) {
  const std::vector<int>& features = network_->features;
  const auto end_of_window = inputs_.begin() + network_->first_series_input();
  if (step == 0) {
    std::ranges::fill(inputs_, 0);
  } else if (step != last_step_) {
    // Asking again for the same step replaces the newest group instead.
    std::shift_right(inputs_.begin(), end_of_window, std::ssize(features));
    std::ranges::copy_backward(last_action_, observation_.end());
  }
  if (step > 0 || !observes()) {
    const std::vector<double>& encoded = observes() ? observation_ : state_;
    std::ranges::transform(features, inputs_.begin(), [&](int slot) { return encoded[slot]; });
  }
  const CheckedModel& model = task_.model();
  for (auto input = end_of_window; const std::size_t index : network_->series) {
    // It may be a constant here, though it was a series in training.
    const Fluent& fluent = non_fluent_at(model, index);
    const std::int64_t ground = static_cast<std::int64_t>(index) - fluent.offset;
    const int column = model.series_column(fluent, ground);
    for (int lead = 0; lead < network_->series_window; ++lead) {
      *input++ = column >= 0 ? model.series->array().at(model.series->clock(step) + lead, column)
                             : fluent.value_at(ground);
    }
  }
  last_step_ = step;
  inputs_.back() = std::min(1.0, static_cast<double>(step) / data_->horizon);
  return host_network_->run(inputs_);
}

std::span<const double> PolicyRunner::run_plan(int step) {
  const auto& plan = std::get<StepPlan>(data_->content);
  std::ranges::copy(std::span(plan.parameters).subspan(step * outputs_.size(), outputs_.size()),
                    outputs_.begin());
  plan.feedback.apply(step, state_, outputs_);
  return outputs_;
}

void PolicyRunner::choose_parameters(int step) {
  if (greedy_) {
    // Past its horizon, nothing says when the episode will end.
    greedy_->act(state_, step < data_->horizon ? data_->horizon - step : data_->horizon, parameters_);
    return;
  }
  const std::span<const double> outputs = network_ != nullptr ? run_network(step) : run_plan(step);
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    parameters_[i] = sources_[i] < 0 ? task_.slots()[i].default_value : outputs[sources_[i]];
  }
}

std::span<const double> PolicyRunner::act(int step, std::span<const double> input) {
  check_step(step);
  const Dynamics& dynamics = task_.dynamics();
  if (!observes()) {
    check_values(task_.model(), dynamics.state_encoding, input, "state");
  } else if (step > 0) {
    check_values(task_.model(), dynamics.observation_encoding, input, "observation");
    dynamics.observation_encoding.encode(input, observation_);
  }
  encode_start(dynamics, observes() ? task_.model().initial_state : input, step, state_);
  choose_parameters(step);
  const std::span<const double> action = executor_.act(state_, parameters_, step);
  if (observes()) {
    std::ranges::copy(executor_.action(), last_action_.begin());
  }
  acted_step_ = step;
  return action;
}

ExpectedPlan PolicyRunner::expected_plan() const {
  if (acted_step_ < 0) {
    refuse_preview();
  }
  if (observes()) {
    return {acted_step_, {}, {}, {}};
  }
  std::vector<double> state(task_.model().initial_state.size());
  task_.dynamics().state_encoding.decode(state_, state);
  PolicyRunner runner(task_, data_, seed_);
  const int left = acted_step_ < data_->horizon ? data_->horizon - acted_step_ : data_->horizon;
  return Preview(task_.model(), task_.dynamics())
      .play(acted_step_, later_step(acted_step_, left), state, std::bind_front(&PolicyRunner::act, &runner));
}

} // namespace gradplan
