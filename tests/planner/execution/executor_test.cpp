#include "planner/execution/executor.hpp"

#include "compiler/programs/episode.hpp"
#include "support/models.hpp"

#include <catch2/catch.hpp>

#include <array>

namespace gradplan::testing {

TEST_CASE("An action that misses an equality by rounding is executed almost as it is", "[constraints]") {
  const auto [first, second, third] =
      GENERATE(std::array{1.0, 1.0, 1.0}, std::array{0.3, 7.0, 1.9}, std::array{250.0, -0.01, 33.0});
  const std::string sum = std::to_string(first) + " * u(@a) + " + std::to_string(second) + " * u(@b) + " +
                          std::to_string(third) + " * u(@c)";
  const Model model = model_of(R"(
    types { t : {@a, @b, @c}; };
    pvariables { x : {state-fluent, real, default = 0}; u(t) : {action-fluent, real, default = 0}; };
    cpfs { x' = x; };
    reward = sum_{?i : t} u(?i) * u(?i);
    action-preconditions { )" + sum +
                                   " == 1; };",
                               "horizon = 1;");
  const Task task(checked_model(model), true);
  Executor executor(task, 0);
  const std::vector<double> state = encode_start(task.dynamics(), task.model().initial_state);
  Random random(1);
  double furthest = 0;
  for (int trial = 0; trial < 500; ++trial) {
    std::array wanted{random.uniform() / first, random.uniform() / second, 0.0};
    wanted[2] = (1 - first * wanted[0] - second * wanted[1]) / third;
    const std::span<const double> action = executor.act(state, wanted, 0);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      furthest = std::max(furthest, std::abs(action[i] - wanted[i]));
    }
  }
  CHECK(furthest < 1e-9);
}

TEST_CASE("A repeated step is executed again wherever the state bears on it", "[constraints]") {
  const auto executed = [](const std::string& constraint) {
    const Model model = model_of(R"(
      pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0}; };
      cpfs { x' = x + u; };
      reward = x';
      action-preconditions { )" + constraint +
                                     "; };",
                                 "horizon = 4;");
    const Task task(checked_model(model), true);
    Executor executor(task, 0);
    std::vector<double> actions;
    for (const auto& [x, u] : {std::pair{5.0, 3.0}, {2.0, 3.0}, {5.0, 3.0}, {5.0, 1.0}}) {
      actions.push_back(executor.act(encode_start(task.dynamics(), std::array{x}), std::array{u}, 0)[0]);
    }
    return actions;
  };
  CHECK(executed("u <= 2.5") == std::vector{2.5, 2.5, 2.5, 1.0});
  CHECK(executed("u <= x") == std::vector{3.0, 2.0, 3.0, 1.0});
  CHECK(std::abs(executed("u * u * u * u <= x * x * x")[1]) <
        1.7); // This has no projection, and is repaired.
}

} // namespace gradplan::testing
