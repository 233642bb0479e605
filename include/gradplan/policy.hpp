#pragma once

#include <gradplan/model.hpp>
#include <gradplan/simulator.hpp>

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
  /// Plays whole episodes in the exact model, in f64. A `horizon` of 0 means the policy's.
  Evaluation evaluate(int horizon = 0, const EvaluationOptions& options = {}, std::uint64_t seed = 0);

private:
  friend struct Access;
  struct Impl;
  explicit Policy(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

} // namespace gradplan
