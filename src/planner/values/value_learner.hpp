#pragma once

#include "planner/values/value_worker.hpp"
#include "runtime/cpu/thread_pool.hpp"

#include <deque>
#include <functional>

namespace gradplan {

/// Learns a value function by temporal differences, with several workers whose networks are averaged after
/// each window. It is kept from one decision to the next.
class ValueLearner {
public:
  /// The model must be prepared for sampling.
  ValueLearner(DecisionModel& model, int workers, int threads, double confidence, std::uint64_t seed);

  /// Goes on from a function, whose origin and units the model takes. Its learning rate may be as low as
  /// after `most_windows`.
  void continue_from(const ValueFunction& function, int most_windows);
  [[nodiscard]] ValueFunction function() const;
  /// Starts new episodes from a root, which must outlive them.
  void begin(const Root& root);
  /// The steps that each lane plays in the next window. They grow, since early policies soon change.
  [[nodiscard]] int window() const;
  /// Plays and fits one window with each worker.
  void train();
  /// After `begin`, plays a window of greedy episodes. Returns whether each lane has finished so many.
  bool test(int episodes);
  /// Of those episodes.
  [[nodiscard]] Returns returns() const;
  /// The parameters of the action that is best on average over the root's states. While `seconds_left`
  /// allows, the network's best few and the `proposed` one are compared by short rollouts, and the worse half
  /// is dropped from time to time (Karnin, Koren and Somekh, 2013). Valid until the next call.
  std::span<const float> best_action(std::span<const double> proposed,
                                     const std::function<double()>& seconds_left);
  [[nodiscard]] int windows() const { return windows_; }
  /// How many episodes are played side by side.
  [[nodiscard]] int episodes() const { return static_cast<int>(workers_.size()) * model_.lanes(); }

private:
  template <class Work> void on_all(const Work& work);
  /// Lists the network's best actions with different effects, the best first.
  void list_candidates();
  void refine_candidates();
  void drop_worst_candidate();

  DecisionModel& model_;
  const Root* root_ = nullptr;
  Random random_;
  ThreadPool pool_;
  std::deque<ValueWorker> workers_;
  /// The workers' mean, and its mean over recent windows, which has less noise and is the one that acts.
  ValueNetwork mean_;
  ValueNetwork average_;
  int windows_ = 0;
  BreakPrice break_price_;
  std::vector<Tile> tiles_;
  std::vector<int> steps_;
  std::vector<float> state_;
  Tile refined_;
  /// The actions that are still compared, one after another, and their rollouts' totals, in all and on each
  /// thread.
  std::vector<float> candidates_;
  std::vector<double> totals_;
  std::vector<std::vector<double>> own_totals_;
  std::vector<int> ranking_;
};

} // namespace gradplan
