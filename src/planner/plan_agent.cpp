#include "planner/plan_agent.hpp"

#include "compiler/programs/episode.hpp"
#include "planner/episodes.hpp"
#include "planner/executor.hpp"
#include "planner/search.hpp"
#include "runtime/clock.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <iterator>

namespace gradplan {
namespace {

class PlanAgent final : public Agent {
public:
  PlanAgent(const Model& model, const PlanOptions& options, const std::atomic<bool>& cancelled,
            const OpenBackend& open)
      : task_(checked_model(model), !options.ignore_invariants), setup_(task_, options),
        executor_(task_, stream_seed(options.execution.seed, Stream::Choices)),
        search_(task_, setup_, cancelled, open),
        state_(encode_start(task_.dynamics(), task_.model().initial_state)),
        statistics_{search_.device(), setup_.plans, setup_.samples, 0, now() - start_} {
    if (options.mode == Mode::Hindsight) {
      // Scenarios train as plans, but are samples of one decision.
      std::swap(statistics_.plans, statistics_.samples);
    }
  }

  Progress improve(const Budget& budget) override {
    if (planned_step_ < 0) {
      begin(0, task_.model().initial_state);
    }
    const Progress progress = search_.improve(budget);
    statistics_.epochs += progress.epochs;
    statistics_.optimize_seconds += progress.seconds;
    improved_ = true;
    return progress;
  }

  std::span<const double> act(int step, std::span<const double> state) override {
    check_values(task_.model(), task_.dynamics().state_encoding, state, "state");
    if (step < 0 || step >= setup_.horizon) {
      throw Error(Error::Kind::Usage, "step " + std::to_string(step) + " is outside the horizon of " +
                                          std::to_string(setup_.horizon));
    }
    // What `improve` found before the first action is kept if the episode starts where it assumed.
    const bool prepared =
        !acted_ && step == 0 && planned_step_ == 0 && std::ranges::equal(state, task_.model().initial_state);
    if (setup_.is_online() ? !prepared : planned_step_ < 0) {
      begin(setup_.is_online() ? step : 0,
            setup_.is_online() || step == 0 ? state : task_.model().initial_state);
    }
    if (setup_.is_online() || !improved_) {
      improve(setup_.options.budget);
    }
    acted_ = true;
    encode_start(task_.dynamics(), state, state_);
    return executor_.act(state_, search_.step(setup_.is_online() ? 0 : step), step);
  }

  [[nodiscard]] PolicyData policy() const override {
    if (setup_.is_online()) {
      throw Error(Error::Kind::Usage, "an online planner replans at every step, so it has no plan to keep");
    }
    StepPlan plan;
    for (const PlanSlot& slot : task_.slots()) {
      plan.slots.push_back(slot.slot);
    }
    for (int step = 0; step < setup_.horizon; ++step) {
      std::ranges::copy(search_.step(step), std::back_inserter(plan.parameters));
    }
    return {setup_.horizon, task_.keeps_invariants(), std::move(plan), {}};
  }

  [[nodiscard]] PlanStatistics statistics() const override {
    PlanStatistics result = statistics_;
    result.compile_seconds += search_.late_compile_seconds();
    return result;
  }

  [[nodiscard]] const Task& task() const override { return task_; }
  [[nodiscard]] const Setup& setup() const override { return setup_; }

private:
  void begin(int step, std::span<const double> from) {
    search_.begin(step, from, setup_.is_online() && step > 0 && step == planned_step_ + 1);
    planned_step_ = step;
    improved_ = false;
    statistics_.epochs = step == 0 ? 0 : statistics_.epochs;
  }

  double start_ = now();
  Task task_;
  Setup setup_;
  Executor executor_;
  Search search_;
  std::vector<double> state_;
  PlanStatistics statistics_;
  /// The step that the plans start at, or -1.
  int planned_step_ = -1;
  bool improved_ = false;
  bool acted_ = false;
};

} // namespace

std::unique_ptr<Agent> make_plan_agent(const Model& model, const PlanOptions& options,
                                       const std::atomic<bool>& cancelled, const OpenBackend& open) {
  return std::make_unique<PlanAgent>(model, options, cancelled, open);
}

} // namespace gradplan
