#include "planner/search/plan_steps.hpp"
#include "planner/solvers/solver.hpp"
#include "solver/linear_model.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// First the whole program is solved. If that is not finished within a small tree, neighbourhoods of the best
/// plan are solved in turn, and grow while they can be finished.
class LinearSolver final : public Solver {
public:
  LinearSolver(SolverContext& context, UnrolledModel first)
      : context_(context), has_integers_(!first.builder.program.integers.empty()), first_(std::move(first)) {
    const LinearBuilder& builder = first_->builder;
    const auto is_huge = [&](double entry) {
      return std::abs(entry) > kLinear.reach * builder.assumed_limit;
    };
    if (has_integers_ && std::ranges::any_of(builder.program.entries, is_huge)) {
      reach_ = builder.assumed_limit;
      first_.reset();
    }
  }

  static LinearRequest whole_request(const SolverContext& context, const std::set<int>& exact_kinks) {
    const Start& start = context.search.start;
    const GroundModel& ground = context.ground;
    // Without choices, the interior point does better with a square.
    const bool has_choices =
        std::ranges::any_of(ground.slots,
                            [](const PlanSlot& slot) { return slot.kind != ValueKind::Real; }) ||
        std::ranges::any_of(ground.constraints, [](const GroundConstraint& each) { return !each.margin; });
    return {start.state, &context.data, start.horizon, start.discount, &context.backoffs,
            0,           &exact_kinks,  kInfinity,     has_choices};
  }

  void begin(const Solution* /*previous*/) override {
    if (std::exchange(has_begun_, true) || context_.search.setup.is_online()) {
      first_.reset();
    }
    phase_ = Phase::Whole;
    window_ = kLinear.first_window;
    fruitless_ = 0;
  }

  const Solution* advance() override {
    candidate_.score = {};
    phase_ == Phase::Whole ? solve_whole() : solve_neighbourhood();
    return candidate_.score.is_number() ? &candidate_ : nullptr;
  }

  [[nodiscard]] bool has_work() const override {
    // Branching can take all the time that there is, so the population has a round first.
    const bool may_branch = context_.has_population_run;
    return phase_ == Phase::Whole ? !has_integers_ || may_branch
                                  : phase_ == Phase::Neighbourhoods && may_branch;
  }
  [[nodiscard]] bool is_promising() const override { return has_work() && fruitless_ < kLinear.patience; }
  [[nodiscard]] bool is_owed_time() const override {
    return !context_.search.setup.discrete && has_work() && fruitless_ < kLinear.least_patience;
  }
  [[nodiscard]] bool is_settled() const override { return phase_ == Phase::Proven; }

private:
  enum class Phase : std::uint8_t { Whole, Neighbourhoods, Proven, Failed };

  /// Makes exact the relaxed kinks that a solution is above, and says whether there were any.
  bool tighten_kinks(const UnrolledModel& model, std::span<const double> values) {
    const std::size_t before = exact_kinks_.size();
    for (const UnrolledModel::Kink& kink : model.kinks) {
      const double argument = kink.argument.at(values);
      if (kink.result.at(values) > std::max(argument, 0.0) + 1e-6 * (1 + std::abs(argument))) {
        exact_kinks_.insert(kink.id);
      }
    }
    return exact_kinks_.size() > before;
  }

  /// Whether the plan does as well when it is played as the program says.
  bool write_candidate(const UnrolledModel& model, const LinearResult& result) {
    const std::vector<PlanSlot>& slots = context_.ground.slots;
    candidate_.steps.resize(slots.size() * context_.search.setup.look_ahead);
    fill_no_op(context_.search.task, candidate_.steps);
    for (std::size_t i = 0; i < model.actions.size(); ++i) {
      const PlanSlot& slot = slots[i % slots.size()];
      const double value = model.actions[i].at(result.values);
      // The simplex method leaves whole numbers with errors that would break an equality.
      const double whole = std::round(value) + 0.0;
      candidate_.steps[i] = std::clamp(
          std::abs(value - whole) < 1e-11 * (1 + std::abs(value)) ? whole : value, slot.lower, slot.upper);
    }
    candidate_.method = !has_integers_ && exact_kinks_.empty() ? "linear-program" : "mixed-integer-program";
    const Score played =
        context_.solutions.player().play(context_.search.start, candidate_.steps, Feedback());
    return played.is_feasible() &&
           (model.builder.is_approximate ||
            played.value >= -result.cost - kLinear.replay_tolerance * (1e-3 + std::abs(result.cost)));
  }

  /// Solves, again with exact kinks or with a safety margin while the plan does not play as it should.
  LinearResult::Status solve_until_true(LinearRequest request, const LinearLimits& limits, bool is_whole) {
    using enum LinearResult::Status;
    while (true) {
      request.reach = reach_;
      const std::optional<UnrolledModel> model =
          first_ ? std::exchange(first_, std::nullopt) : unroll_linear(context_.ground, request);
      if (!model || model->builder.is_infeasible) {
        return model ? Infeasible : Unbounded;
      }
      LinearResult result = solve(model->builder.program, limits);
      // Making the integers whole has cost something, so a huge factor let the solver pass off a flag as
      // unset.
      const bool has_leaked =
          std::isinf(result.cost) ||
          (result.status == Optimal && result.cost - result.bound > kLinear.leak * std::abs(result.bound));
      result.status = has_leaked ? Unfinished : result.status;
      if (result.status == Unbounded && !model->kinks.empty()) {
        std::ranges::transform(model->kinks, std::inserter(exact_kinks_, exact_kinks_.end()),
                               &UnrolledModel::Kink::id);
        continue;
      }
      if (result.values.empty() && (result.status != Optimal || !model->builder.program.cost.empty())) {
        return result.status;
      }
      const bool is_true = write_candidate(*model, result);
      candidate_.is_global = is_true && is_whole && result.status == Optimal && !model->builder.is_restricted;
      candidate_.residual =
          candidate_.is_global
              ? std::optional(std::max(result.cost - result.bound, 0.0) / (1e-9 + std::abs(result.cost)))
              : std::nullopt;
      context_.solutions.offer(candidate_);
      if (has_leaked && reach_ == kInfinity) {
        const auto magnitude = [](double value) { return std::abs(value); };
        reach_ = kLinear.reach * (1 + std::abs(std::ranges::max(candidate_.steps, {}, magnitude)));
        continue;
      }
      if (is_true || context_.should_stop()) {
        return is_true ? result.status : Unfinished;
      }
      if (!tighten_kinks(*model, result.values)) {
        if (request.safety >= kLinear.most_safety) {
          return Unfinished;
        }
        request.safety = request.safety == 0 ? kLinear.least_safety : request.safety * 100;
      }
    }
  }

  void solve_whole() {
    using enum LinearResult::Status;
    const bool is_noisy = context_.search.setup.stochastic;
    // With flags alone, the population and the beam do well enough to get most of the time.
    const bool is_mixed = !context_.search.setup.discrete;
    const LinearResult::Status status =
        solve_until_true(whole_request(context_, exact_kinks_),
                         {is_noisy ? 0 : kLinear.first_nodes, kInfinity, context_.should_stop,
                          is_mixed ? context_.should_stop : context_.should_pause},
                         true);
    // Neighbourhoods also refine an estimate.
    const bool goes_on =
        (status == Unfinished || status == Optimal) && (has_integers_ || !exact_kinks_.empty()) && !is_noisy;
    phase_ = status == Optimal && candidate_.is_global ? Phase::Proven
                                                       : (goes_on ? Phase::Neighbourhoods : Phase::Failed);
  }

  /// Plays the better of the best solution and the incumbent.
  Score play_reference() {
    Search& search = context_.search;
    Solutions& solutions = context_.solutions;
    solutions.compare_with_incumbent();
    const Solution* best = solutions.winner();
    return best != nullptr
               ? solutions.player().play(search.start, best->steps, best->feedback, &context_.path)
               : solutions.player().play(search.start, search.incumbent.policy(search.start.horizon),
                                         Feedback(), &context_.path);
  }

  void solve_neighbourhood() {
    using enum LinearResult::Status;
    Random& random = context_.search.state.random;
    const int horizon = context_.search.start.horizon;
    const Score before = play_reference();
    LinearRequest request = whole_request(context_, exact_kinks_);
    const std::vector<PlanSlot>& slots = context_.ground.slots;
    const auto flags = static_cast<double>(std::ranges::count_if(slots, &PlanSlot::is_categorical));
    const bool is_whole = window_ >= horizon;
    std::vector<char> free_slots;
    if (flags > 2 && random.chance(0.4) && !is_whole) {
      // As many choices as a window has, but along the whole horizon.
      const double share = std::max(window_ / horizon, 2 / flags);
      free_slots =
          map_to_vector(slots, [&](const PlanSlot&) { return static_cast<char>(random.chance(share)); });
      request.free_slots = free_slots;
    } else {
      const int length = static_cast<int>(std::ceil(window_));
      request.first_free_step =
          std::clamp(random.below(horizon + length / 2) - length * 3 / 4, 0, std::max(horizon - length, 0));
      request.last_free_step = request.first_free_step + length - 1;
    }
    // After an early end there is no plan to keep.
    request.reference = is_whole && context_.path.steps < horizon ? nullptr : &context_.path.actions;
    request.horizon = is_whole ? horizon : context_.path.steps;
    const double slack = kLinear.replay_tolerance * std::abs(before.value);
    const int nodes = is_whole ? kLinear.first_nodes * (2 + fruitless_) : kLinear.nodes;
    // The whole program may find the best plan again, which proves it.
    const double cutoff = before.is_feasible() ? -before.value + (is_whole ? slack : -slack) : kInfinity;
    const LinearResult::Status status =
        solve_until_true(request, {nodes, cutoff, context_.should_stop, context_.should_pause}, is_whole);
    const bool has_gained = is_worthwhile(candidate_.score, before);
    fruitless_ = has_gained ? 0 : fruitless_ + 1;
    window_ =
        std::max(window_ * (status == Unfinished ? kLinear.shrink : (has_gained ? 1 : kLinear.growth)), 1.0);
    if (is_whole && status != Unfinished && (candidate_.is_global || !has_gained)) {
      phase_ = status == Optimal && candidate_.is_global ? Phase::Proven : Phase::Failed;
    }
  }

  SolverContext& context_;
  bool has_integers_;
  /// What showed that the model is linear.
  std::optional<UnrolledModel> first_;
  double reach_ = kInfinity;
  bool has_begun_ = false;
  std::set<int> exact_kinks_;
  Phase phase_ = Phase::Whole;
  /// The steps that a neighbourhood frees, and how many in a row have gained nothing.
  double window_ = 0;
  int fruitless_ = 0;
  Solution candidate_;
};

} // namespace

std::unique_ptr<Solver> make_linear_solver(SolverContext& context, double seconds) {
  const std::set<int> no_kinks;
  const LinearRequest request = LinearSolver::whole_request(context, no_kinks);
  if (1.0 * context.ground.graph->size() * request.horizon > kLinear.nodes_of_second * seconds) {
    return nullptr;
  }
  std::optional<UnrolledModel> model = unroll_linear(context.ground, request);
  // Without noise in it, a program says little of what discrete choices are worth. Online, those are all that
  // it adds to the interior point, which allocates nothing.
  const Setup& setup = context.search.setup;
  if (!model || (model->builder.program.integers.empty() ? setup.is_online() : setup.stochastic)) {
    return nullptr;
  }
  return std::make_unique<LinearSolver>(context, std::move(*model));
}

} // namespace gradplan
