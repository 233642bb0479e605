#include "planner/network/network_agent.hpp"

#include "planner/network/network_placement.hpp"
#include "planner/network/network_search.hpp"
#include "planner/policy/follower.hpp"
#include "runtime/clock.hpp"

namespace gradplan {
namespace {

class NetworkAgent final : public Agent {
public:
  NetworkAgent(const Model& model, const PlanOptions& options, const std::atomic<bool>& cancelled,
               const OpenBackend& open)
      : task_(checked_model(model), !options.ignore_invariants, true), setup_(task_, options),
        blueprint_(task_, setup_), race_(blueprint_, setup_, place_networks(blueprint_, setup_, open)),
        search_(blueprint_, setup_, race_, cancelled) {
    follow_champion();
    const Backend& backend = race_.kernels().backend;
    statistics_ = {backend.kind, setup_.plans, setup_.samples, 0, now() - start_};
    statistics_.shares = device_shares(backend, setup_);
  }

  Progress improve(const Budget& budget) override {
    const Progress progress = search_.improve(budget);
    statistics_.epochs += progress.epochs;
    statistics_.optimize_seconds += progress.seconds;
    statistics_.rollout_steps = search_.rollout_steps();
    improved_ = true;
    if (progress.epochs > 0) {
      follow_champion();
    }
    return progress;
  }

  std::span<const double> act(int step, std::span<const double> input) override {
    if (!improved_) {
      improve(setup_.options.budget);
    }
    return follower_->act(step, input);
  }

  void continue_from(const Agent& before) override {
    follower_->continue_from(*dynamic_cast<const NetworkAgent&>(before).follower_);
  }

  [[nodiscard]] PolicyData policy() const override {
    // Without the state, the host cannot foresee an invariant.
    return {setup_.horizon, task_.keeps_invariants() && !observes(), race_.champion(),
            race_.champion_recipe().by_name()};
  }

  [[nodiscard]] PlanStatistics statistics() const override { return statistics_; }
  [[nodiscard]] const Task& task() const override { return task_; }
  [[nodiscard]] const Setup& setup() const override { return setup_; }
  [[nodiscard]] bool observes() const override { return blueprint_.idle().observes; }

private:
  void follow_champion() {
    auto follower = std::make_unique<Follower>(task_, std::make_shared<const PolicyData>(policy()),
                                               stream_seed(setup_.options.execution.seed, Stream::Choices));
    if (follower_) {
      follower->continue_from(*follower_);
    }
    follower_ = std::move(follower);
  }

  double start_ = now();
  Task task_;
  Setup setup_;
  Blueprint blueprint_;
  NetworkRace race_;
  NetworkSearch search_;
  std::unique_ptr<Follower> follower_;
  PlanStatistics statistics_;
  bool improved_ = false;
};

} // namespace

std::unique_ptr<Agent> make_network_agent(const Model& model, const PlanOptions& options,
                                          const std::atomic<bool>& cancelled, const OpenBackend& open) {
  return std::make_unique<NetworkAgent>(model, options, cancelled, open);
}

} // namespace gradplan
