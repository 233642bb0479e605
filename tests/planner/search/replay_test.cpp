#include "planner/search/replay.hpp"

#include "compiler/programs/episode.hpp"
#include "support/models.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {

TEST_CASE("Of two plans that end by breaking an invariant, the one that earns more is better", "[planner]") {
  const Model model = model_of(R"(
    pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = x + u * u; };
    reward = 1;
    state-invariants { x <= 1; };
    termination { x > 1; };)",
                               "horizon = 3;");
  const Task task(checked_model(model), true);
  const Start start{encode_start(task.dynamics(), model.initial_state()), 3, 1};
  Replay replay(task);
  const Score early_and_barely = replay.score(start, std::array{1.01, 0.0, 0.0});
  const Score late_and_far = replay.score(start, std::array{0.0, 5.0, 0.0});
  CHECK(early_and_barely.value == 1);
  CHECK(late_and_far.value == 2);
  CHECK(late_and_far.beats(early_and_barely));
  CHECK(replay.score(start, std::array{0.0, 0.0, 0.0}).beats(late_and_far));
}

} // namespace gradplan::testing
