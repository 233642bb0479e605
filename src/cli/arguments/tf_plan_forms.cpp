#include "arguments/tf_plan_forms.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace gradplan::cli {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 6> aliases = {{
    {"-hr", "--horizon"},
    {"-phr", "--planning-horizon"},
    {"-lr", "--learning-rate"},
    {"-sch", "--epoch-scheduler"},
    {"-ns", "--num-samples"},
    {"-nw", "--num-workers"},
}};

constexpr int default_horizon = 40;
constexpr int default_batch = 128;
constexpr double default_learning_rate = 0.001;

std::string with_long_name(const std::string& word) {
  for (const auto& [brief, full] : aliases) {
    if (word.starts_with(brief)) {
      const std::string value = word.substr(brief.size());
      return std::string(full) + (value.empty() || value.front() == '=' ? "" : "=") + value;
    }
  }
  return word;
}

} // namespace

std::vector<std::string> with_long_names(std::vector<std::string> words) {
  std::transform(words.begin(), std::ranges::find(words, "--"), words.begin(), with_long_name);
  return words;
}

void apply_tf_plan_defaults(Options& options, Mode mode) {
  options.tf_plan_command = true;
  PlanOptions& plan = options.plan;
  plan.mode = mode;
  plan.warm_start = options.given.contains("--warm-start");
  plan.optimizer = plan.optimizer.value_or(Optimizer::GradientDescent);
  plan.learning_rate = plan.learning_rate.value_or(default_learning_rate);
  if (plan.horizon == 0) {
    plan.horizon = default_horizon;
  }
  if (!plan.budget.epochs && !plan.budget.seconds) {
    plan.budget.epochs = tf_plan_epochs;
  }
  if (plan.plans == 0 && plan.samples == 0) {
    // tf-plan's batch is plans offline and scenarios online, whether or not the problem is stochastic.
    const int batch = plan.batch > 0 ? plan.batch : default_batch;
    const bool batch_is_plans = mode == Mode::Offline && plan.policy == PolicyKind::Plan;
    plan.plans = batch_is_plans ? batch : 1;
    plan.samples = batch_is_plans ? 1 : batch;
    plan.batch = 0;
  }
}

void apply_schedule(PlanOptions& plan, const EpochSchedule& schedule) {
  plan.budget.epochs = schedule.start;
  plan.step_budget = [schedule, seconds = plan.budget.seconds](int step) {
    const auto [least, most] = std::minmax(schedule.start, schedule.last);
    return Budget{std::clamp<std::int64_t>(schedule.start + std::int64_t{step} * schedule.delta, least, most),
                  seconds};
  };
}

} // namespace gradplan::cli
