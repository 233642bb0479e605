#include "tf_plan_forms.hpp"

#include <array>
#include <string_view>

namespace gradplan::cli {
namespace {

struct Alias {
  std::string_view brief;
  std::string_view full;
};

constexpr std::array aliases = {
    Alias{"-hr", "--horizon"},          Alias{"-phr", "--planning-horizon"}, Alias{"-lr", "--learning-rate"},
    Alias{"-sch", "--epoch-scheduler"}, Alias{"-ns", "--num-samples"},       Alias{"-nw", "--num-workers"},
};

constexpr int default_horizon = 40;
constexpr int default_epochs = 500;
constexpr int default_batch = 128;
constexpr double default_learning_rate = 0.001;

std::string with_long_name(const std::string& word) {
  for (const Alias& alias : aliases) {
    if (word.starts_with(alias.brief)) {
      const std::string value = word.substr(alias.brief.size());
      return std::string(alias.full) + (value.empty() || value.front() == '=' ? "" : "=") + value;
    }
  }
  return word;
}

} // namespace

std::vector<std::string> with_long_names(std::vector<std::string> words) {
  for (std::string& word : words) {
    if (word == "--") {
      break;
    }
    word = with_long_name(word);
  }
  return words;
}

void apply_tf_plan_defaults(PlanOptions& plan, Mode mode) {
  plan.mode = mode;
  plan.optimizer = plan.optimizer.value_or(Optimizer::GradientDescent);
  plan.learning_rate = plan.learning_rate.value_or(default_learning_rate);
  if (plan.horizon == 0) {
    plan.horizon = default_horizon;
  }
  if (!plan.budget.epochs && !plan.budget.seconds) {
    plan.budget.epochs = default_epochs;
  }
  if (plan.plans == 0 && plan.samples == 0) {
    // tf-plan's batch is plans offline and scenarios online, whether or not the problem is stochastic.
    const int batch = plan.batch > 0 ? plan.batch : default_batch;
    plan.plans = mode == Mode::Offline ? batch : 1;
    plan.samples = mode == Mode::Offline ? 1 : batch;
    plan.batch = 0;
  }
}

} // namespace gradplan::cli
