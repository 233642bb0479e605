#include "support/expressions.hpp"
#include "support/gpu.hpp"
#include "support/models.hpp"
#include "support/probes.hpp"

#include <gradplan/planner.hpp>

#include <catch2/catch.hpp>

#include <cmath>

namespace gradplan::testing {
namespace {

using kernel::Rule;
constexpr double kRate = 0.125;

/// The gradient is 3 - u.
Model parabola() {
  return model_of(R"(
    pvariables { x : { state-fluent, real, default = 0.0 }; u : { action-fluent, real, default = 0.0 }; };
    cpfs { x' = x; };
    reward = -0.5 * (u - 3) * (u - 3);)",
                  "horizon = 1;");
}

/// Where the rule's definition leads from 0.
double ascended(Rule rule, int epochs) {
  double u = 0;
  double mean = 0;
  double square = rule == Rule::Adagrad ? 0.1 : 0;
  for (int t = 1; t <= epochs; ++t) {
    const double g = 3 - u;
    double step = g;
    if (rule == Rule::RmsProp || rule == Rule::Adagrad) {
      square = rule == Rule::Adagrad ? square + g * g : std::lerp(g * g, square, 0.9);
      step = g / std::sqrt(square);
    } else if (rule == Rule::Adam) {
      mean = std::lerp(g, mean, 0.9);
      square = std::lerp(g * g, square, 0.99);
      step = mean / (1 - std::pow(0.9, t)) / std::sqrt(square / (1 - std::pow(0.99, t)));
    } else if (rule == Rule::Adadelta) {
      square = std::lerp(g * g, square, 0.95);
      step = g * std::sqrt((mean + 1e-8) / (square + 1e-8));
      mean = std::lerp(step * step, mean, 0.95);
    }
    u += kRate * step;
  }
  return u;
}

void check_rule(const Backend& backend, Rule rule, int samples) {
  CAPTURE(rule, samples);
  const Task task(checked_model(parabola()), false);
  const Experiment experiment{.samples = samples, .horizon = 1};
  TrainingJob job = descent_job(task, experiment);
  job.rule = rule;
  const auto trainer = Trainer::make({backend}, job);
  load_plans(*trainer, experiment, {{0}}, kRate);
  // A launch must resume from the moments and the age that the last one left.
  train(*trainer, start_of(task), 1, 0, 2);
  train(*trainer, start_of(task), 1, 2, 3);
  CHECK(read_plans(*trainer)[0][0] == Approx(ascended(rule, 5)).epsilon(backend.f64 ? 1e-9 : 1e-3));
}

} // namespace

TEST_CASE("Each rule takes the steps of its definition", "[optimizer]") {
  const Rule rule = GENERATE(Rule::RmsProp, Rule::Adam, Rule::Descent, Rule::Adagrad, Rule::Adadelta);
  check_rule(backend_of(DeviceKind::Reference), rule, 1);
  check_rule(backend_of(DeviceKind::Cpu, Precision::F32), rule, 1);
}

TEST_CASE("A shared plan takes the same steps", "[optimizer]") {
  check_rule(backend_of(DeviceKind::Cpu, Precision::F32), Rule::Adam, 50);
}

TEST_CASE("The GPU takes the same steps", "[gpu][optimizer]") {
  SKIP_WITHOUT_GPU();
  check_rule(backend_of(DeviceKind::Gpu, Precision::F32), Rule::Adam, GENERATE(1, 50));
}

TEST_CASE("The seven optimizers take their first step at the rate given", "[optimizer]") {
  const auto [optimizer, rule] = GENERATE(table<Optimizer, Rule>({
      {Optimizer::RmsProp, Rule::RmsProp},
      {Optimizer::Adam, Rule::Adam},
      {Optimizer::GradientDescent, Rule::Descent},
      {Optimizer::Adagrad, Rule::Adagrad},
      {Optimizer::Adadelta, Rule::Adadelta},
      {Optimizer::ProximalGradientDescent, Rule::Descent},
      {Optimizer::ProximalAdagrad, Rule::Adagrad},
  }));
  PlanOptions options;
  options.execution = on(DeviceKind::Reference);
  options.budget.epochs = 1;
  options.plans = 1;
  options.optimizer = optimizer;
  options.learning_rate = kRate;
  const Model model = parabola();
  CHECK(Planner(model, options).act(0, model.initial_state())[0] == Approx(ascended(rule, 1)));
}

} // namespace gradplan::testing
