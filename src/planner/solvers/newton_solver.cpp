#include "planner/search/plan_steps.hpp"
#include "planner/solvers/newton_starts.hpp"
#include "solver/interior_point.hpp"

#include <algorithm>
#include <numeric>

namespace gradplan {
namespace {

/// Parts that interact with no others are solved apart, and where nothing is frozen each keeps its own best
/// start.
class NewtonSolver final : public Solver {
public:
  NewtonSolver(SolverContext& context, SmoothModel model)
      : context_(context), model_(std::move(model)), starts_(context, model_), freezer_(model_.parameters),
        parameters_(model_.parameters.size(), context.search.setup.look_ahead),
        best_(context.ground, context.search.setup.look_ahead) {
    const int steps = context.search.setup.look_ahead;
    Feedback& feedback = candidate_.feedback;
    // A POMDP hides the state that feedback would read.
    const bool has_feedback = context.search.task.model().observation_size == 0;
    parts_.reserve(model_.parts.size());
    for (const SmoothPart& part : model_.parts) {
      parts_.push_back({&part, InteriorPoint(part, context.ground.slots, steps), feedback.links.size()});
      for (const int state : has_feedback && !part.actions.empty() ? part.states : std::vector<int>()) {
        for (const int action : part.actions) {
          feedback.links.push_back({action, static_cast<int>(feedback.states.size())});
        }
        feedback.states.push_back(context.ground.states[state].slot);
        read_states_.push_back(state);
      }
    }
    feedback.expected.resize(steps * feedback.states.size());
    feedback.gains.resize(steps * feedback.links.size());
    candidate_.steps.resize(steps * context.ground.slots.size());
    candidate_.method = "interior-point";
    tidy_steps_ = candidate_.steps;
    context.solutions.reserve(candidate_);
  }

  void begin(const Solution* previous) override {
    for (Part& part : parts_) {
      part.record = {};
    }
    current_ = parts_.size();
    fruitless_starts_ = 0;
    starts_.begin(previous);
  }

  bool hurry() override { return is_hurried_ = current_ < parts_.size(); }
  void suggest(const Solution& solution) override { starts_.suggest(solution); }

  const Solution* advance() override {
    if (std::exchange(is_hurried_, false)) {
      while (current_ < parts_.size()) {
        record(parts_[current_]);
        start_part(current_ + 1);
      }
      return offer();
    }
    if (current_ == parts_.size()) {
      start_next();
    } else if (!parts_[current_].solver.iterate()) {
      record(parts_[current_]);
      start_part(current_ + 1);
      return current_ == parts_.size() ? offer() : nullptr;
    }
    return nullptr;
  }

  [[nodiscard]] bool has_work() const override {
    return current_ < parts_.size() || (!is_proven() && starts_.has_next(is_settled()));
  }

  [[nodiscard]] bool is_promising() const override {
    const int patience = starts_.has_choices()
                             ? kNewton.choice_patience
                             : (model_.has_frozen ? kNewton.frozen_patience : kNewton.patience);
    return has_work() && !starts_.is_warm() && fruitless_starts_ < patience;
  }

  [[nodiscard]] bool is_finishing() const override {
    return current_ < parts_.size() ? is_polishing() : starts_.is_incumbent_ahead() && !is_proven();
  }

  [[nodiscard]] bool is_settled() const override {
    return !model_.has_frozen &&
           std::ranges::all_of(parts_, [](const Part& part) { return part.record.is_settled(); });
  }

private:
  /// The best of a part's starts, and how often it was found.
  struct Record {
    double cost = kInfinity;
    double violation = kInfinity;
    std::optional<double> residual;
    bool is_global = false;
    /// Of the independent starts.
    int minima = 0;
    int finds = 0;
    int starts_since = 0;

    [[nodiscard]] bool is_settled() const {
      const bool is_usual = minima >= kNewton.least_minima && finds >= kNewton.usual_share * minima;
      return residual &&
             (is_global || is_usual || (starts_since >= kNewton.patience && finds >= kNewton.least_finds));
    }
  };

  struct Part {
    const SmoothPart* model;
    InteriorPoint solver;
    std::size_t first_link;
    Record record = {};
  };

  [[nodiscard]] bool is_polishing() const { return starts_.kind() == NewtonStarts::Kind::Polishing; }

  [[nodiscard]] bool is_proven() const {
    return !model_.has_frozen &&
           std::ranges::all_of(parts_, [](const Part& part) { return part.record.is_global; });
  }

  void freeze() {
    const GroundPath& path = starts_.path();
    freezer_.bind(Array::State, path.states);
    freezer_.bind(Array::Action, path.actions);
    freezer_.bind(Array::Tape, context_.data);
    freezer_.run(path.steps, parameters_);
    const std::span<const double> ends(parameters_[SmoothModel::Terminal], path.steps);
    horizon_ = std::min(static_cast<int>(std::ranges::find(ends, 1) - ends.begin()) + 1, path.steps);
    for (const int size : model_.sizes) {
      const std::span<double> values(parameters_[size], horizon_);
      const double mean = std::reduce(values.begin(), values.end()) / horizon_;
      std::ranges::fill(values, mean > 0 && std::isfinite(mean) ? mean : 1);
    }
  }

  void start_next() {
    ++fruitless_starts_;
    if (!starts_.choose(is_settled())) {
      return;
    }
    freeze();
    has_gained_ = model_.has_frozen;
    for (std::size_t i = 0; i < context_.ground.slots.size() && model_.has_frozen; ++i) {
      std::copy_n(starts_.path().actions[i], horizon_, best_.actions[i]);
    }
    start_part(0);
  }

  void start_part(std::size_t first) {
    const auto is_done = [&](const Record& record) {
      return !model_.has_frozen && (record.is_global || (record.is_settled() && !is_polishing()));
    };
    for (current_ = first; current_ < parts_.size() && is_done(parts_[current_].record);) {
      ++current_;
    }
    if (current_ < parts_.size()) {
      const GroundPath& path = starts_.path();
      parts_[current_].solver.start({&parameters_, &path.states, &path.actions, &context_.backoffs, horizon_,
                                     context_.search.start.discount, starts_.barrier(), starts_.simulates()});
    }
  }

  void record(Part& part) {
    Record& record = part.record;
    InteriorPoint& solver = part.solver;
    const double cost = solver.cost();
    const double violation = solver.violation() < kNewton.feasible ? 0 : solver.violation();
    const bool is_minimum = solver.has_converged() && violation == 0;
    const bool is_same = violation == record.violation &&
                         std::abs(cost - record.cost) <= kNewton.same_cost * std::abs(cost) + 1e-9;
    const bool is_better =
        solver.is_consistent() && std::isfinite(cost) &&
        (is_same ? is_minimum && !record.residual
                 : std::pair(violation * 1.01, cost) < std::pair(record.violation, record.cost));
    const bool counts = is_minimum && starts_.kind() == NewtonStarts::Kind::Independent;
    record.minima += counts ? 1 : 0;
    record.finds = (is_better && !is_same ? 0 : record.finds) + (counts && (is_same || is_better) ? 1 : 0);
    record.starts_since = is_better && !is_same ? 0 : record.starts_since + 1;
    if (!is_better && !model_.has_frozen && std::isfinite(record.cost)) {
      return;
    }
    has_gained_ = true;
    const bool is_usable = solver.is_consistent() && std::isfinite(cost);
    record.cost = is_usable ? cost : std::numeric_limits<double>::max();
    record.violation = is_usable ? violation : kInfinity;
    record.residual = is_minimum ? std::optional(solver.residual()) : std::nullopt;
    record.is_global = is_minimum && solver.is_convex();
    keep(part);
  }

  void keep(Part& part) {
    part.solver.write(best_.states, best_.actions);
    Feedback& feedback = candidate_.feedback;
    const std::size_t width = context_.ground.slots.size();
    const std::vector<int>& actions = part.model->actions;
    for (int step = 0; step < horizon_; ++step) {
      for (int i = 0; i < std::ssize(actions); ++i) {
        const PlanSlot& slot = context_.ground.slots[actions[i]];
        double value = std::clamp(best_.actions[actions[i]][step], slot.lower, slot.upper);
        for (const double limit : {slot.lower, slot.upper}) {
          value = std::abs(value - limit) < kNewton.at_limit * slot.range() ? limit : value;
        }
        tidy_steps_[step * width + actions[i]] = part.solver.is_idle(i, step) ? slot.default_value : value;
      }
      double* gains = feedback.gains.data() + step * feedback.links.size() + part.first_link;
      for (int state = 0; state < std::ssize(part.model->states) && !feedback.links.empty(); ++state) {
        gains = std::ranges::transform(part.solver.gains(step, state), gains, [](double gain) {
                  return std::isfinite(gain) ? gain : 0;
                }).out;
      }
    }
  }

  /// If `is_tidy`, actions that an interior point leaves next to a limit are at it, and idle ones do nothing.
  void write_candidate(bool is_tidy) {
    const std::vector<PlanSlot>& slots = context_.ground.slots;
    Feedback& feedback = candidate_.feedback;
    fill_no_op(context_.search.task, candidate_.steps);
    for (int step = 0; step < horizon_; ++step) {
      for (std::size_t i = 0; i < slots.size(); ++i) {
        const std::size_t at = step * slots.size() + i;
        candidate_.steps[at] = is_tidy && slots[i].kind == ValueKind::Real
                                   ? tidy_steps_[at]
                                   : std::clamp(best_.actions[i][step], slots[i].lower, slots[i].upper);
      }
      for (std::size_t i = 0; i < read_states_.size(); ++i) {
        const double expected = best_.states[read_states_[i]][step];
        feedback.expected[step * read_states_.size() + i] = std::isfinite(expected) ? expected : 0;
      }
    }
    std::fill(feedback.gains.begin() + horizon_ * std::ssize(feedback.links), feedback.gains.end(), 0);
  }

  const Solution* offer() {
    if (!has_gained_) {
      return nullptr;
    }
    double expected = 0;
    double weight = 1;
    for (int step = 0; step < horizon_; ++step, weight *= context_.search.start.discount) {
      expected -= weight * parameters_[SmoothModel::ConstantCost][step];
    }
    // What is frozen might have been chosen better, so only a smooth model's minimum counts as an optimum.
    std::optional<double> residual = model_.has_frozen ? std::nullopt : std::optional(0.0);
    for (const Part& part : parts_) {
      expected -= part.record.cost;
      residual = residual && part.record.residual ? std::max(residual, part.record.residual) : std::nullopt;
    }
    const Solution* best = context_.solutions.best();
    const Score before = best != nullptr ? best->score : Score();
    if (model_.has_frozen && !context_.search.setup.stochastic && before.is_feasible() &&
        starts_.count() > 1 && !(expected > before.value)) {
      return nullptr;
    }
    candidate_.residual = residual;
    candidate_.is_global = residual && is_proven();
    for (const bool is_tidy : {true, false}) {
      write_candidate(is_tidy);
      context_.solutions.offer(candidate_);
      const Score& score = candidate_.score;
      if (score.is_feasible() &&
          (context_.search.setup.stochastic || score.value > expected - kSolvers.tie * std::abs(expected))) {
        break;
      }
    }
    fruitless_starts_ = is_worthwhile(candidate_.score, before) ? 0 : fruitless_starts_;
    return &candidate_;
  }

  SolverContext& context_;
  SmoothModel model_;
  NewtonStarts starts_;
  LaneEvaluator freezer_;
  Columns parameters_;
  std::vector<Part> parts_;
  /// The part that is being solved, or their count between starts.
  std::size_t current_ = 0;
  int horizon_ = 0;
  bool has_gained_ = false;
  bool is_hurried_ = false;
  int fruitless_starts_ = 0;
  /// Each part's best.
  GroundPath best_;
  std::vector<double> tidy_steps_;
  /// The ground states that the feedback reads.
  std::vector<int> read_states_;
  Solution candidate_;
};

} // namespace

std::unique_ptr<Solver> make_newton_solver(SolverContext& context, double seconds) {
  // Online, the derivatives are made once, before the first decision.
  std::optional<SmoothModel> model = make_smooth_model(
      context.ground, context.search.setup.is_online() ? kInfinity : kNewton.nodes_of_second * seconds);
  const double steps = context.search.setup.look_ahead;
  if (!model || model->memory * steps > kNewton.most_memory) {
    return nullptr;
  }
  const Search& search = context.search;
  // A decision looks only as far as its time allows.
  const double horizon = search.setup.is_online() && search.setup.options.look_ahead == 0
                             ? std::min(steps, kNewton.least_look_ahead)
                             : steps;
  const bool is_quick = std::ranges::all_of(model->parts, &SmoothPart::is_quadratic) ||
                        (search.setup.is_online() && !search.setup.stochastic);
  if (model->work * horizon * (is_quick ? kNewton.least_quick_iterations : kNewton.least_iterations) >
      kNewton.additions * seconds) {
    return nullptr;
  }
  return std::make_unique<NewtonSolver>(context, std::move(*model));
}

} // namespace gradplan
