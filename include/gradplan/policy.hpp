#pragma once

#include <gradplan/model.hpp>
#include <gradplan/simulator.hpp>
#include <gradplan/statistics.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

namespace gradplan {

enum class PolicyKind {
  Plan,    ///< An action for each step.
  Network, ///< A neural network from the state, or from recent observations, to an action.
  Value,   ///< A value function, which takes the action that it rates highest.
};

enum class Activation { Tanh, Relu, Elu };

/// What a decision expects to follow. Noise takes its middle value.
struct ExpectedPlan {
  /// The step of the decision, whose state and action come first.
  int step = 0;
  /// To the horizon, or as far as was looked ahead.
  Trajectory trajectory;
  /// Each constraint that it breaks, as `FILE:LINE:COLUMN: message`.
  std::vector<std::string> broken;
  /// Why the latest budget ended. A `Policy` spends none.
  std::optional<Status> status;
};

/// A finished plan, network or value function. It needs no compiler and no GPU. Use one copy per thread.
class Policy {
public:
  /// Throws, with the reason, if the file is damaged or was saved for another problem.
  static Policy load(const Model& model, const std::filesystem::path& file);
  /// The file is either replaced whole or left as it was.
  void save(const std::filesystem::path& file) const;

  Policy(const Policy& other);
  Policy(Policy&& other) noexcept;
  Policy& operator=(const Policy& other);
  Policy& operator=(Policy&& other) noexcept;
  ~Policy();

  [[nodiscard]] PolicyKind kind() const;
  /// The steps that it was made for.
  [[nodiscard]] int horizon() const;
  /// What `act` reads: the observation for a network on a POMDP, and otherwise the state.
  [[nodiscard]] Vector input() const;

  /// A legal action, valid until the next call. Step 0 begins an episode; there is no observation yet, so
  /// one is not read. Allocates nothing, unless it has to repair an equality or a rounding error.
  std::span<const double> act(int step, std::span<const double> input);
  /// What the latest `act` expects. Throws before the first.
  [[nodiscard]] ExpectedPlan expected_plan() const;
  /// Whether a plan was made to begin in this state. The other kinds are made for any.
  [[nodiscard]] bool is_made_for(std::span<const double> state) const;
  /// Of series that end before the horizon, or that a network reads and the model lacks. A `horizon` of 0
  /// means the policy's.
  [[nodiscard]] std::vector<std::string> warnings(int horizon = 0) const;

  /// These three are as a `Planner`'s, but nothing is planned again.
  void update(const Model& model);
  void forecast(int step, std::size_t index, std::span<const double> values);
  [[nodiscard]] Model model() const;

  /// Plays whole episodes in the exact model, in f64. A `horizon` of 0 means the policy's.
  Evaluation evaluate(int horizon = 0, const EvaluationOptions& options = {}, std::uint64_t seed = 0);

private:
  friend struct Access;
  struct Impl;
  explicit Policy(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

} // namespace gradplan
