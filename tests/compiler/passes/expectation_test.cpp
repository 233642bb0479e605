#include "compiler/ir/step_evaluator.hpp"
#include "compiler/programs/decision_step.hpp"
#include "support/models.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

Model with_cpfs(const std::string& cpfs) {
  return model_of(R"(
    pvariables {
      a : {state-fluent, bool, default = false}; b : {state-fluent, bool, default = true};
      n : {state-fluent, int, default = 2}; shared : {interm-fluent, bool}; go : {action-fluent, bool, default = false};
    };
    cpfs { shared = Bernoulli(0.5); )" +
                  cpfs + R"( };
    reward = a + b + n + go;)");
}

/// The means of `a`, `b` and `n` after going from the initial state.
std::vector<double> means_after(const Task& task, const DecisionStep& step) {
  REQUIRE(step.slots == std::vector{0, 1, 2});
  StepEvaluator evaluator(step.expected);
  const std::array go{1.0};
  std::vector<double> record(DecisionStep::Next + 3);
  evaluator.start(task.model().initial_state.data());
  evaluator.bind(Array::Parameter, go.data());
  evaluator.run();
  evaluator.write(Array::Record, record.data());
  return {record.begin() + DecisionStep::Next, record.end()};
}

} // namespace

TEST_CASE("Independent draws give the exact chance of each bool", "[passes]") {
  const Task task(checked_model(with_cpfs(R"(
    a' = go ^ (Bernoulli(0.3) | Bernoulli(0.25 * n));
    b' = if (Uniform(0, 1) < 0.2) then a else b;
    n' = n + 1;)")),
                  true);
  const DecisionStep step = make_decision_step(task);
  CHECK(step.is_independent);
  CHECK_THAT(means_after(task, step), Catch::Approx(std::vector{0.65, 0.8, 3.0}));
}

TEST_CASE("Counts take their means, and outcomes that share a draw are not independent", "[passes]") {
  const auto [cpfs, count] =
      GENERATE(std::pair{"a' = shared; b' = ~shared; n' = n;", 2.0},
               std::pair{"a' = shared; b' = Bernoulli(0.5); n' = n + Poisson(1.5);", 3.5},
               std::pair{"a' = shared; b' = Bernoulli(0.5); n' = n + Bernoulli(0.1);", 2.1});
  CAPTURE(cpfs);
  const Task task(checked_model(with_cpfs(cpfs)), true);
  const DecisionStep step = make_decision_step(task);
  CHECK_FALSE(step.is_independent);
  CHECK_THAT(means_after(task, step), Catch::Approx(std::vector{0.5, 0.5, count}));
}

TEST_CASE("States that never affect each other are in different parts", "[passes]") {
  const Task task(checked_model(with_cpfs("a' = a | go; b' = Bernoulli(0.5); n' = n + a;")), true);
  CHECK(make_decision_step(task).parts == std::vector{0, 1, 0});
}

} // namespace gradplan::testing
