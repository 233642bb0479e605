#pragma once

#include <gradplan/execution.hpp>
#include <gradplan/model.hpp>
#include <gradplan/policy.hpp>
#include <gradplan/simulator.hpp>
#include <gradplan/statistics.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace gradplan {

enum class Mode {
  Offline,   ///< Plan once, then follow the plan.
  Online,    ///< Replan at every step, from the last plan shifted by one.
  Hindsight, ///< Online, over noise scenarios that share only their first action.
};

enum class Optimizer {
  RmsProp,
  Adam,
  GradientDescent,
  Adagrad,
  Adadelta,
  ProximalGradientDescent,
  ProximalAdagrad,
};

/// What is maximised, as a function of the random return R.
struct Objective {
  enum class Kind {
    Mean,         ///< E[R]
    Cvar,         ///< The mean of the worst `parameter` share of returns.
    MeanVariance, ///< E[R] - parameter * Var[R]
    Entropic,     ///< -ln(E[exp(-parameter * R)]) / parameter
  };
  Kind kind = Kind::Mean;
  double parameter = 0;
};

/// How long one plan or decision is optimised. With neither limit: until it has converged.
struct Budget {
  /// Exactly this many gradient epochs of the whole batch, unless `seconds` runs out first.
  std::optional<std::int64_t> epochs = {};
  /// `act` aims to have returned by then. Compilation is not counted.
  std::optional<double> seconds = {};
};

/// How far one budget has got.
struct Progress {
  /// The step that the plan starts at.
  int step = 0;
  std::int64_t epochs = 0;
  double seconds = 0;
  /// The best plan's objective in the exact model, on the noise that planning ranks by. Minus infinity
  /// while none has been evaluated. In hindsight mode, the first scenario's plan is evaluated for
  /// `on_progress`.
  double best_return = 0;
  /// The share of the budget that is spent; with none, of the longest time that converging may take.
  double spent = 0;
  /// Under `Planner::evaluate`, where online episodes may run side by side.
  int episode = 0;
};

struct NetworkOptions {
  /// The widths of the hidden layers.
  std::vector<int> hidden = {128, 64};
  Activation activation = Activation::Tanh;
  /// How many recent observations it reads on a POMDP; 0 leaves the choice to the planner.
  int window = 0;
  /// Lets cuBLAS round the factors of its f32 products to TF32.
  bool tf32 = false;
  /// How many steps of each series it reads, from the current one on; 0 leaves the choice to the planner.
  int series_window = 0;
};

/// A count of 0, or an empty value, leaves the choice to the planner.
struct PlanOptions {
  Execution execution = {};
  Mode mode = Mode::Offline;
  /// A network is trained offline.
  PolicyKind policy = PolicyKind::Plan;
  NetworkOptions network = {};
  /// Where training starts. Its kind and shape replace `policy` and those of `network`. Online, a plan seeds
  /// the first decision of each episode.
  std::shared_ptr<const Policy> start = {};
  /// Steps executed; the instance's by default.
  int horizon = 0;
  /// Steps looked ahead when online.
  int look_ahead = 0;
  /// Online, looks `look_ahead` steps ahead at every step, however late: `act` then takes any step, and
  /// `horizon` only says how long `evaluate` plays.
  bool receding = false;
  /// Online, whether a decision starts from the last one's plans.
  bool warm_start = true;
  /// For the plan when offline, and for each decision when online.
  Budget budget = {};
  /// Online, gives each step its own budget. The planner still tunes itself for `budget`.
  std::function<Budget(int step)> step_budget = {};
  /// The plans or networks that train side by side, and the noise samples of each in an epoch.
  int plans = 0;
  int samples = 0;
  /// Plans times samples. Alone it means plans on a deterministic problem, and samples otherwise.
  int batch = 0;
  std::optional<Optimizer> optimizer = {};
  /// In the actions' own units.
  std::optional<double> learning_rate = {};
  Objective objective = {};
  /// Smooths the discrete operations that lie between actions and reward.
  bool relax = true;
  /// Plans as if there were no state-invariants.
  bool ignore_invariants = false;
  /// Called after each round of epochs. Of the planner's members it may call only `cancel`.
  std::function<void(const Progress&)> on_progress = {};
  /// Offline, receives the best plan or network: every half minute, and when a budget ends, is cancelled or
  /// fails. Until the budget is spent it holds the optimizer's moments, which `start` resumes with.
  std::function<void(Policy)> on_checkpoint = {};
  /// Under noise, each ground state-invariant is to hold at each step with at least this probability.
  double confidence = 0.95;
  /// The folder of a bundle, which all kernels then come from. Only for a `Planner`; see bundle.hpp.
  std::filesystem::path bundle = {};
};

/// Finds actions for a model. Use one per thread: only `cancel` and `resume` may be called from another.
class Planner {
public:
  /// Chooses a device, and compiles or finds the kernels in the cache.
  explicit Planner(const Model& model, const PlanOptions& options = {});
  Planner(Planner&& other) noexcept;
  Planner& operator=(Planner&& other) noexcept;
  ~Planner();

  /// Improves the plan or network. Online, that is the plan from the latest state, at first the initial one.
  Progress improve(const Budget& budget);
  /// Improves the plan from this step and state on, such as those that are expected next. `act` for that
  /// step goes on from what was found, whatever its state. Online on a POMDP, `state` is the observation.
  Progress improve(int step, std::span<const double> state, const Budget& budget);

  /// A legal action, valid until the next call. Step 0 begins an episode. Spends the options' budget
  /// at every step when online, and once, unless `improve` was called, when offline. `input` is as for
  /// `Policy::act`.
  std::span<const double> act(int step, std::span<const double> input);
  /// Spends this budget instead, online or not. With 0 epochs, it follows the best plan so far.
  std::span<const double> act(int step, std::span<const double> input, const Budget& budget);
  /// What `act` reads: on a POMDP, the observation for a network or online, and otherwise the state. Online,
  /// its steps must then come in order.
  [[nodiscard]] Vector input() const;
  /// What the latest `act` expects. Throws before the first.
  [[nodiscard]] ExpectedPlan expected_plan() const;

  /// Goes on, from the plans or network that it has, with a model that has other non-fluents. Offline, the
  /// next `act` plans the remaining steps again. Other real values compile nothing, unless they change the
  /// problem's structure. If it throws, the planner is as it was.
  void update(const Model& model);
  /// Gives one of the model's series new values from this step on; `index` is its non-fluent's. It compiles
  /// nothing, and allocates nothing unless the values outnumber the horizon, the look-ahead and any before
  /// them. Offline, the next `act` plans the remaining steps again; a network or a value function just reads
  /// them.
  void forecast(int step, std::size_t index, std::span<const double> values);
  /// The model as it is now, with its forecasts.
  [[nodiscard]] Model model() const;

  /// Plays whole episodes in the exact model, in f64, on noise that planning never sees. Several online
  /// episodes get a new planner each, side by side, so callbacks then come on other threads, one at a time.
  Evaluation evaluate(const EvaluationOptions& options = {});
  /// The best plan or network so far. Throws when online.
  [[nodiscard]] Policy policy() const;

  /// Ends optimisation, now and until `resume`: calls return soon, and follow the best plan so far.
  /// Safe from any thread, and from a signal handler.
  void cancel() noexcept;
  void resume() noexcept;

  [[nodiscard]] PlanStatistics statistics() const;

private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

} // namespace gradplan
