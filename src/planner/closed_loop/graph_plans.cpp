#include "planner/closed_loop/graph_plans.hpp"

#include "planner/closed_loop/constants.hpp"
#include "planner/closed_loop/graph_search.hpp"

#include <algorithm>

namespace gradplan {
namespace {

class GraphPlans final : public Method {
public:
  GraphPlans(Search& search, PlanPopulation& population, const Backend& cpu, DecisionStep transition)
      : search_(search), population_(population), model_(search.task, std::move(transition), &cpu),
        graph_(model_, nullptr, cpu, search.setup.look_ahead) {}

  void begin(Pacer& pacer) override {
    has_work_ = !pacer.has_fixed_epochs();
    seconds_ = 0;
    offered_.clear();
  }

  void improve(Pacer& pacer) override {
    if (!has_work_) {
      return;
    }
    const std::string_view finder = search_.method();
    const bool leads = finder == kName || finder == "start";
    const bool is_owed =
        pacer.is_stalling() && seconds_ < (leads ? kGraphPlans.leading_seconds : kGraphPlans.least_seconds);
    if (is_owed) {
      pacer.postpone_stall();
    }
    if (pacer.has_spare_time() &&
        (is_owed ||
         2 * seconds_ <= (leads ? kGraphPlans.leading_share : kGraphPlans.share) * pacer.seconds())) {
      take_turn(pacer);
    }
  }

private:
  static constexpr const char* kName = "graph-search";

  void take_turn(Pacer& pacer) {
    const double start = pacer.seconds();
    const double length = std::min(std::max(seconds_, kGraphPlans.first_seconds), pacer.seconds_to_cap() / 2);
    const StateGraph::Solution solution = graph_.improve(
        {search_.start.state, 1, search_.start.horizon},
        [&] { return pacer.is_cancelled() ? 0 : start + length - pacer.seconds(); }, length / 2);
    has_work_ = graph_.can_grow();
    if (const StateGraph* solved = graph_.solved()) {
      solved->likeliest_path(path_);
      offer(pacer);
    }
    const Score& best = search_.incumbent.score();
    if (solution.is_closed && graph_.is_exact(solution) && solution.action >= 0 &&
        !search_.setup.stochastic && best.is_feasible() &&
        best.value >= solution.score.value - 1e-6 * std::abs(solution.score.value)) {
      pacer.set_solved(true);
    }
    seconds_ += std::max(pacer.seconds() - start, length);
  }

  void offer(Pacer& pacer) {
    if (path_ == offered_) {
      return;
    }
    offered_ = path_;
    path_.resize(search_.start.horizon); // The default action is the first.
    std::vector<double> steps;
    for (const int action : path_) {
      std::ranges::copy(model_.actions.row(action), std::back_inserter(steps));
    }
    search_.incumbent.add_challenger(steps);
    if (search_.compare(pacer, kName).winner == 0) {
      population_.adopt(steps);
    }
  }

  Search& search_;
  PlanPopulation& population_;
  DecisionModel model_;
  GraphSearch graph_;
  bool has_work_ = false;
  /// What its turns have had of this budget.
  double seconds_ = 0;
  std::vector<int> path_;
  std::vector<int> offered_;
};

} // namespace

std::unique_ptr<Method> make_graph_plans(Search& search, PlanPopulation& population, const Backend& host) {
  const Setup& setup = search.setup;
  const double one_batch = kClosedLoop.work_seconds * work(search.task.exact_step()) * setup.actions;
  if (host.kind != DeviceKind::Cpu || !setup.chooses_method() || setup.options.budget.epochs ||
      one_batch > kGraphPlans.first_seconds || setup.look_ahead > ValueNetwork::kMostSteps ||
      !ActionSet(search.task).is_complete()) {
    return nullptr;
  }
  DecisionStep transition = make_decision_step(search.task);
  if (!transition.is_independent || why_no_decision_model(search.task, transition, host.f64) != nullptr) {
    return nullptr;
  }
  return std::make_unique<GraphPlans>(search, population, host, std::move(transition));
}

} // namespace gradplan
