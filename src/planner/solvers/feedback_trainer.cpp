#include "compiler/ground/derivatives.hpp"
#include "planner/solvers/solver.hpp"

#include <algorithm>
#include <numeric>

namespace gradplan {
namespace {

/// A step whose action inputs are a plan's parameters, and its adjoint.
struct ClosedStep {
  explicit ClosedStep(const GroundModel& ground) {
    Graph& graph = *ground.graph;
    const auto replace = [](const std::vector<Value>& roots, NodeTable<Value>& replacements) {
      const Program program{{},
                            map_to_vector(roots, [](Value root) { return Output{Array::Record, 0, root}; })};
      return substitute(program, replacements).roots();
    };
    NodeTable<Value> parameters;
    for (int i = 0; i < std::ssize(ground.slots); ++i) {
      const Value clamped = apply(Op::Clamp, ground.actions[i], ground.slots[i].lower, ground.slots[i].upper);
      parameters[graph.input(Array::Parameter, i, 1)] = clamped;
    }
    const std::vector<Value> decoded = replace(ground.decoded, parameters);
    NodeTable<Value> actions;
    for (std::size_t i = 0; i < decoded.size(); ++i) {
      actions[ground.actions[i]] = decoded[i];
    }
    forward = map_to_vector(ground.states, &GroundState::next);
    forward.insert(forward.end(), {ground.reward, ground.terminal});
    forward = replace(forward, actions);

    Value total = graph.literal(0);
    for (int i = 0; i <= std::ssize(ground.states); ++i) {
      total = total + guarded(graph.input(Array::Adjoint, i, 1), forward[i]);
    }
    backward.assign(ground.states.size() + ground.slots.size(), graph.literal(0));
    Dependence varies(true);
    for (const auto& [input, slope] : partials(total, varies)) {
      backward[input->offset + (input->array == Array::Action ? ground.states.size() : 0)] = slope;
    }
  }

  /// The next states, the reward and the termination.
  std::vector<Value> forward;
  /// From adjoints of the next states and the reward, those of the states and the parameters.
  std::vector<Value> backward;
};

/// Adam's state for a list of numbers.
struct AdamState {
  std::vector<double> gradient;
  std::vector<double> first;
  std::vector<double> second;

  void reset(std::size_t size) { second = first = gradient = std::vector<double>(size); }

  double ascent(std::size_t i, int epoch) {
    const double slope = std::isfinite(gradient[i]) ? gradient[i] : 0;
    first[i] = 0.9 * first[i] + 0.1 * slope;
    second[i] += (slope * slope - second[i]) * std::max(0.01, 1.0 / epoch);
    return second[i] > 0 ? first[i] / std::sqrt(second[i]) : 0;
  }
};

/// Trains a plan together with its gains, by backpropagating through the closed loop on fresh noise. The
/// interior point's gains are right only for small noise and a quadratic cost.
class FeedbackTrainer final : public Solver {
public:
  FeedbackTrainer(SolverContext& context, const ClosedStep& step)
      : context_(context), ground_(context.ground), known_(ground_), forward_(step.forward),
        backward_(step.backward), states_(ground_.states.size()), actions_(ground_.slots.size()),
        results_(states_ + 2, kLanes), adjoints_(states_ + 1, kLanes), slopes_(states_ + actions_, kLanes) {
    candidate_.method = "feedback-gradient";
    for (int state = 0; state < std::ssize(ground_.states); ++state) {
      candidate_.feedback.states.push_back(ground_.states[state].slot);
      for (int action = 0; action < std::ssize(ground_.slots); ++action) {
        candidate_.feedback.links.push_back({action, state});
      }
    }
  }

  void begin(const Solution* /*previous*/) override { epoch_ = passes_ = fruitless_ = 0; }

  const Solution* advance() override {
    if (epoch_++ == 0) {
      start_pass();
    }
    simulate();
    differentiate();
    update();
    if (epoch_ % kFeedback.epochs_between_offers != 0) {
      return nullptr;
    }
    context_.solutions.offer(candidate_);
    has_gained_ = has_gained_ || is_worthwhile(candidate_.score, before_);
    if (epoch_ == kFeedback.epochs) {
      epoch_ = 0;
      fruitless_ = has_gained_ ? 0 : fruitless_ + 1;
    }
    return &candidate_;
  }

  [[nodiscard]] bool has_work() const override {
    return context_.has_population_run && fruitless_ < kFeedback.patience;
  }
  [[nodiscard]] bool is_promising() const override { return has_work(); }
  [[nodiscard]] bool is_settled() const override { return false; }

private:
  static constexpr int kLanes = kFeedback.samples;

  /// What one step of an epoch keeps for the way back.
  struct Taped {
    Columns data;
    Columns states;
    Columns parameters;
    /// The discount, or 0 once a sample has ended.
    std::vector<double> weights;
  };

  [[nodiscard]] int horizon() const { return context_.search.start.horizon; }
  [[nodiscard]] std::size_t link(int step, std::size_t state, std::size_t action) const {
    return (step * states_ + state) * actions_ + action;
  }

  void start_pass() {
    Search& search = context_.search;
    const std::size_t steps = search.setup.look_ahead;
    before_ = context_.solutions.compare_with_incumbent();
    has_gained_ = false;
    const Solution* best = context_.solutions.winner();
    const std::span<const double> plan =
        best != nullptr ? best->steps : search.incumbent.policy(search.setup.look_ahead);
    candidate_.steps.assign(plan.begin(), plan.end());
    Feedback& feedback = candidate_.feedback;
    feedback.expected.assign(steps * states_, 0);
    feedback.gains.assign(steps * states_ * actions_, 0);
    const Feedback none;
    const Feedback& given = best != nullptr ? best->feedback : none;
    for (std::size_t i = 0; i < given.links.size(); ++i) {
      const auto [action, read] = given.links[i];
      const std::size_t state =
          std::ranges::find(feedback.states, given.states[read]) - feedback.states.begin();
      for (int step = 0; step < horizon() && state < states_; ++step) {
        feedback.gains[link(step, state, action)] = given.gains[step * given.links.size() + i];
        feedback.expected[step * states_ + state] = given.expected[step * given.states.size() + read];
      }
    }
    tape_.assign(horizon(), {Columns(ground_.data.size(), kLanes), Columns(states_, kLanes),
                             Columns(actions_, kLanes), std::vector<double>(kLanes)});
    spreads_.assign(steps * states_, 0);
    of_steps_.reset(candidate_.steps.size());
    of_gains_.reset(feedback.gains.size());
    rate_ = kFeedback.rates[passes_++ % kFeedback.rates.size()];
  }

  /// Expects a state's mean, without changing what the plan does, so that gains and steps train apart.
  void centre(int step) {
    Feedback& feedback = candidate_.feedback;
    for (std::size_t state = 0; state < states_; ++state) {
      const std::span<const double> values(tape_[step].states[state], kLanes);
      const double mean = std::reduce(values.begin(), values.end()) / kLanes;
      const auto square = [&](double x) { return (x - mean) * (x - mean); };
      const double spread =
          std::sqrt(std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(), square) / kLanes);
      if (!std::isfinite(spread)) {
        continue;
      }
      const double shift = mean - std::exchange(feedback.expected[step * states_ + state], mean);
      for (std::size_t action = 0; action < actions_; ++action) {
        candidate_.steps[step * actions_ + action] += feedback.gains[link(step, state, action)] * shift;
      }
      spreads_[step * states_ + state] = spread > 1e-9 * std::abs(mean) ? spread : 0;
    }
  }

  void bind(LaneEvaluator& evaluator, const Taped& step) const {
    evaluator.bind(Array::State, step.states);
    evaluator.bind(Array::Action, step.parameters);
    evaluator.bind(Array::Tape, step.data);
    evaluator.bind(Array::Adjoint, adjoints_);
  }

  void choose_parameters(int step) {
    Taped& now = tape_[step];
    for (std::size_t action = 0; action < actions_; ++action) {
      std::fill_n(now.parameters[action], kLanes, candidate_.steps[step * actions_ + action]);
      for (std::size_t state = 0; state < states_; ++state) {
        const double gain = candidate_.feedback.gains[link(step, state, action)];
        const double expected = candidate_.feedback.expected[step * states_ + state];
        for (int lane = 0; lane < kLanes; ++lane) {
          now.parameters[action][lane] += gain * (now.states[state][lane] - expected);
        }
      }
    }
  }

  void simulate() {
    const Start& start = context_.search.start;
    for (int lane = 0; lane < kLanes; ++lane) {
      known_.start(start.state);
      for (Taped& step : tape_) {
        known_.step(step.data, lane, &context_.search.state.random);
      }
    }
    for (int step = 0; step < horizon(); ++step) {
      Taped& now = tape_[step];
      for (int lane = 0; lane < kLanes; ++lane) {
        now.weights[lane] =
            step == 0
                ? 1
                : (results_[states_ + 1][lane] == 0 ? start.discount * tape_[step - 1].weights[lane] : 0);
        for (std::size_t state = 0; state < states_; ++state) {
          now.states[state][lane] =
              step == 0 ? start.state[ground_.states[state].slot] : results_[state][lane];
        }
      }
      centre(step);
      choose_parameters(step);
      bind(forward_, now);
      forward_.run(kLanes, results_);
    }
  }

  void differentiate() {
    std::ranges::fill(adjoints_.all(), 0);
    for (int step = horizon() - 1; step >= 0; --step) {
      const Taped& now = tape_[step];
      std::ranges::copy(now.weights, adjoints_[states_]);
      bind(backward_, now);
      backward_.run(kLanes, slopes_);
      for (std::size_t state = 0; state < states_; ++state) {
        std::copy_n(slopes_[state], kLanes, adjoints_[state]);
      }
      for (std::size_t action = 0; action < actions_; ++action) {
        const double* slope = slopes_[states_ + action];
        of_steps_.gradient[step * actions_ + action] = std::reduce(slope, slope + kLanes);
        for (std::size_t state = 0; state < states_; ++state) {
          const double gain = candidate_.feedback.gains[link(step, state, action)];
          const double expected = candidate_.feedback.expected[step * states_ + state];
          double sum = 0;
          for (int lane = 0; lane < kLanes; ++lane) {
            sum += slope[lane] * (now.states[state][lane] - expected);
            adjoints_[state][lane] += gain * slope[lane];
          }
          of_gains_.gradient[link(step, state, action)] = sum;
        }
      }
    }
  }

  void update() {
    const double rate = rate_ * std::pow(kFeedback.annealing, std::pow(1.0 * epoch_ / kFeedback.epochs, 2));
    for (int step = 0; step < horizon(); ++step) {
      for (std::size_t action = 0; action < actions_; ++action) {
        const double length = rate * ground_.slots[action].range();
        candidate_.steps[step * actions_ + action] +=
            length * of_steps_.ascent(step * actions_ + action, epoch_);
        for (std::size_t state = 0; state < states_; ++state) {
          const std::size_t i = link(step, state, action);
          const double spread = spreads_[step * states_ + state] * std::sqrt(states_);
          candidate_.feedback.gains[i] += spread > 0 ? length / spread * of_gains_.ascent(i, epoch_) : 0;
        }
      }
    }
  }

  SolverContext& context_;
  const GroundModel& ground_;
  KnownData known_;
  LaneEvaluator forward_;
  LaneEvaluator backward_;
  std::size_t states_;
  std::size_t actions_;
  Columns results_;
  Columns adjoints_;
  Columns slopes_;
  std::vector<Taped> tape_;
  /// Each state's standard deviation at each step.
  std::vector<double> spreads_;
  AdamState of_steps_;
  AdamState of_gains_;
  Solution candidate_;
  /// Of a pass, which starts from the best plan and anneals its rate.
  Score before_;
  double rate_ = 0;
  int epoch_ = 0;
  bool has_gained_ = false;
  int passes_ = 0;
  int fruitless_ = 0;
};

} // namespace

std::unique_ptr<Solver> make_feedback_trainer(SolverContext& context, double seconds) {
  const GroundModel& ground = context.ground;
  const auto links = static_cast<double>(ground.states.size() * ground.slots.size());
  const double step = 3 * (static_cast<double>(ancestors(ground.roots()).size()) + links) +
                      kSolvers.known_cost * work(ground.known);
  const double first_offer =
      step * context.search.setup.look_ahead * kFeedback.samples * kFeedback.epochs_between_offers;
  if (links == 0 || context.search.task.model().observation_size > 0 ||
      first_offer > kNewton.additions * seconds) {
    return nullptr;
  }
  return std::make_unique<FeedbackTrainer>(context, ClosedStep(ground));
}

} // namespace gradplan
