#include "core/files.hpp"
#include "planner/agents/agent.hpp"
#include "support/planning.hpp"
#include "support/searches.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

struct Checkpoints {
  Checkpoints() {
    options.on_checkpoint = [this](Policy policy) { taken.push_back(std::move(policy)); };
  }

  /// On a clock that moves so far each time that it is read.
  PolicyData plan(double tick) const {
    const FakeClock clock(tick);
    const std::unique_ptr<Agent> agent = make_agent(model, options, {cancelled, open_backend, clock});
    agent->improve(options.budget);
    return agent->policy();
  }

  [[nodiscard]] double earned(const PolicyData& data) const {
    return make_policy(model, data).evaluate().mean;
  }

  Model model = bowl();
  PlanOptions options = cpu_options(Mode::Offline, 200);
  std::atomic<bool> cancelled = false;
  std::vector<Policy> taken;
};

} // namespace

TEST_CASE_METHOD(Checkpoints, "A long run takes checkpoints with moments, which change nothing",
                 "[planner]") {
  options.policy = GENERATE(PolicyKind::Plan, PolicyKind::Network);
  const double undisturbed = earned(plan(1e-6));
  REQUIRE(taken.size() == 1);
  CHECK_FALSE(policy_data(taken[0]).optimizer);
  CHECK(taken[0].evaluate().mean == undisturbed);

  taken.clear();
  CHECK(earned(plan(1)) == undisturbed);
  REQUIRE(taken.size() > 8);
  // The first is taken before a round has ended, when the incumbent is still the no-op.
  CHECK(taken[0].evaluate().mean > -2.9);
  const OptimizerState state = policy_data(taken[0]).optimizer.value();
  CHECK(std::ranges::max(state.second_moments) > 0);
}

TEST_CASE_METHOD(Checkpoints, "Training resumes with a checkpoint's moments, through a file", "[planner]") {
  options.policy = GENERATE(PolicyKind::Plan, PolicyKind::Network);
  options.optimizer = Optimizer::Adam;
  options.plans = 1;
  options.learning_rate = 1e-3;
  options.on_progress = [&](const Progress& progress) { cancelled = progress.epochs >= 50; };
  plan(1e-6);
  const ScratchFolder folder;
  taken.back().save(folder.path() / "checkpoint");
  const OptimizerState saved = policy_data(taken.back()).optimizer.value();
  REQUIRE(saved.epochs >= 50);

  cancelled = false;
  options.start = std::make_shared<Policy>(Policy::load(model, folder.path() / "checkpoint"));
  CHECK(policy_data(*options.start).optimizer->first_moments == saved.first_moments);
  plan(1e-6);
  CHECK(policy_data(taken.back()).optimizer->epochs == 2 * saved.epochs);
}

TEST_CASE_METHOD(Checkpoints, "A failure during planning still hands over the incumbent", "[planner]") {
  options.on_progress = [](const Progress& progress) {
    if (progress.epochs > 100) {
      throw Error(Error::Kind::Input, "a late fault");
    }
  };
  CHECK(error_from([&] { plan(1e-6); }) == "a late fault");
  REQUIRE(taken.size() == 1);
  CHECK(taken[0].evaluate().mean > -0.1);
}

} // namespace gradplan::testing
