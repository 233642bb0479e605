#include "planner/search/plan_steps.hpp"
#include "planner/solvers/solver.hpp"

#include <algorithm>
#include <bit>
#include <unordered_set>

namespace gradplan {
namespace {

/// The next states, the reward, the termination, and how many constraints are broken.
std::vector<Value> beam_outputs(const GroundModel& ground) {
  std::vector<Value> outputs = map_to_vector(ground.states, &GroundState::next);
  Value broken = ground.graph->literal(0);
  for (const GroundConstraint& constraint : ground.constraints) {
    broken = broken + (constraint.guard & ~constraint.holds);
  }
  outputs.insert(outputs.end(), {ground.reward, ground.terminal, broken});
  return outputs;
}

/// Goes forward with the best few distinct states, trying random actions in each. It reacts to every state
/// that it reaches, so it can hold a plant that no change to a whole sequence of actions would.
class BeamSolver final : public Solver {
public:
  explicit BeamSolver(SolverContext& context)
      : context_(context), ground_(context.ground), random_(context.search.state.random),
        decoder_(ground_.decoded), step_(beam_outputs(ground_)) {
    candidate_.method = "beam-search";
  }

  void begin(const Solution* /*previous*/) override {
    width_ = kBeam.first_width;
    fruitless_ = 0;
    levels_.clear();
  }

  const Solution* advance() override {
    if (levels_.empty()) {
      start_pass();
    }
    expand();
    select();
    return beam_.empty() || std::ssize(levels_) == context_.search.start.horizon ? end_pass() : nullptr;
  }

  [[nodiscard]] bool has_work() const override { return fruitless_ < kBeam.patience; }
  [[nodiscard]] bool is_promising() const override { return has_work(); }
  [[nodiscard]] bool is_settled() const override { return false; }

private:
  struct Entry {
    double broken = 0;
    double value = 0;
    /// Breaks ties.
    double lot = 0;
    /// Its parent's place in the last level, and its own lane or place.
    int parent = 0;
    int place = 0;

    [[nodiscard]] bool beats(const Entry& other) const {
      return std::tuple(broken, -value, lot) < std::tuple(other.broken, -other.value, other.lot);
    }
  };

  /// The steps that lead to one step's states.
  struct Level {
    std::vector<int> parents;
    std::vector<double> actions;
  };

  void start_pass() {
    const int lanes = width_ * kBeam.branching;
    states_ = Columns(ground_.states.size(), lanes);
    parameters_ = actions_ = Columns(ground_.slots.size(), lanes);
    results_ = Columns(ground_.states.size() + 3, lanes);
    for (std::size_t i = 0; i < ground_.states.size(); ++i) {
      results_[i][0] = context_.search.start.state[ground_.states[i].slot];
    }
    beam_ = {Entry()};
    lanes_ = {0};
    best_ = {kInfinity};
    best_level_ = -1;
    weight_ = 1;
  }

  void draw_parameters(int lane) {
    const double share = random_.log_between(0.5 / static_cast<double>(ground_.slots.size()), 1);
    for (std::size_t i = 0; i < ground_.slots.size(); ++i) {
      const PlanSlot& slot = ground_.slots[i];
      double& value = parameters_[i][lane] = slot.default_value;
      if (random_.chance(share)) {
        const auto [lower, upper] = slot.start_range();
        const double overshoot = slot.kind == ValueKind::Object ? 1 : 0;
        value = slot.kind != ValueKind::Real || random_.chance(0.5)
                    ? random_.between(lower, upper + overshoot)
                    : (random_.chance(0.5) ? lower : upper);
      }
    }
  }

  void expand() {
    const int lanes = width_ * kBeam.branching;
    children_.resize(lanes);
    for (int lane = 0; lane < lanes; ++lane) {
      const int parent = lane % static_cast<int>(beam_.size());
      children_[lane] = {beam_[parent].broken, beam_[parent].value, random_.uniform(), parent, lane};
      for (std::size_t i = 0; i < ground_.states.size(); ++i) {
        states_[i][lane] = results_[i][lanes_[parent]];
      }
      draw_parameters(lane);
    }
    data_ = Columns(ground_.data.size(), lanes);
    for (std::size_t i = 0; i < ground_.data.size(); ++i) {
      std::fill_n(data_[i], lanes, context_.data[i][levels_.size()]);
    }
    for (LaneEvaluator* evaluator : {&decoder_, &step_}) {
      evaluator->bind(Array::State, states_);
      evaluator->bind(Array::Parameter, parameters_);
      evaluator->bind(Array::Action, actions_);
      evaluator->bind(Array::Tape, data_);
      evaluator->run(lanes, evaluator == &decoder_ ? actions_ : results_);
    }
    for (Entry& child : children_) {
      child.value += weight_ * results_[ground_.states.size()][child.place];
      child.broken += results_[ground_.states.size() + 2][child.place];
    }
    weight_ *= context_.search.start.discount;
    std::erase_if(children_, [](const Entry& child) { return !std::isfinite(child.value); });
  }

  [[nodiscard]] std::uint64_t state_hash(int lane) const {
    std::uint64_t hash = 0;
    for (std::size_t i = 0; i < ground_.states.size(); ++i) {
      hash = (std::rotl(hash, 23) ^ std::bit_cast<std::uint64_t>(results_[i][lane])) * 0x9E3779B97F4A7C15ULL;
      hash ^= hash >> 32;
    }
    return hash;
  }

  void select() {
    std::ranges::sort(children_, &Entry::beats);
    Level& level = levels_.emplace_back();
    const bool is_last = std::ssize(levels_) == context_.search.start.horizon;
    std::unordered_set<std::uint64_t> seen;
    beam_.clear();
    lanes_.clear();
    std::vector<int> places;
    for (Entry child : children_) {
      const int lane = child.place;
      const bool ends = is_last || results_[ground_.states.size() + 1][lane] != 0;
      if (ends ? !child.beats(best_) : std::ssize(beam_) == width_ || !seen.insert(state_hash(lane)).second) {
        continue;
      }
      child.place = static_cast<int>(level.parents.size());
      level.parents.push_back(places_.empty() || levels_.size() == 1 ? 0 : places_[child.parent]);
      for (std::size_t i = 0; i < ground_.slots.size(); ++i) {
        level.actions.push_back(actions_[i][lane]);
      }
      if (ends) {
        best_ = child;
        best_level_ = static_cast<int>(levels_.size()) - 1;
      } else {
        beam_.push_back(child);
        lanes_.push_back(lane);
        places.push_back(child.place);
      }
    }
    places_ = std::move(places);
  }

  const Solution* end_pass() {
    const std::size_t width = ground_.slots.size();
    candidate_.steps.resize(width * context_.search.setup.look_ahead);
    fill_no_op(context_.search.task, candidate_.steps);
    for (int step = best_level_, place = best_.place; step >= 0; place = levels_[step--].parents[place]) {
      std::copy_n(&levels_[step].actions[place * width], width, &candidate_.steps[step * width]);
    }
    levels_.clear();
    const bool gains = context_.solutions.offer(candidate_) &&
                       is_worthwhile(candidate_.score, context_.search.incumbent.executed_score());
    fruitless_ = gains ? 0 : fruitless_ + 1;
    const double work =
        1.0 * ground_.graph->size() * context_.search.start.horizon * kBeam.branching * width_;
    width_ *= 4 * work < kBeam.most_work ? 4 : 1;
    return &candidate_;
  }

  SolverContext& context_;
  const GroundModel& ground_;
  Random& random_;
  LaneEvaluator decoder_;
  LaneEvaluator step_;
  Columns states_;
  Columns parameters_;
  Columns actions_;
  Columns data_;
  Columns results_;
  /// The states that go on, with each one's lane of `results_` and its place in the last level.
  std::vector<Entry> beam_;
  std::vector<int> lanes_;
  std::vector<int> places_;
  std::vector<Entry> children_;
  std::vector<Level> levels_;
  /// The best episode that has ended.
  Entry best_;
  int best_level_ = -1;
  double weight_ = 1;
  int width_ = 0;
  int fruitless_ = 0;
  Solution candidate_;
};

} // namespace

std::unique_ptr<Solver> make_beam_solver(SolverContext& context) {
  const double work =
      1.0 * context.ground.graph->size() * context.search.start.horizon * kBeam.branching * kBeam.first_width;
  return work < kBeam.most_work ? std::make_unique<BeamSolver>(context) : nullptr;
}

} // namespace gradplan
