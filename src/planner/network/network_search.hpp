#pragma once

#include "planner/network/network_race.hpp"

#include <atomic>

namespace gradplan {

/// Spends a budget on a race of networks. A heat starts with a full field, thins it to what the device
/// runs side by side, and cools the rates towards its end.
class NetworkSearch {
public:
  NetworkSearch(const Blueprint& blueprint, const Setup& setup, NetworkRace& race,
                const std::atomic<bool>& cancelled)
      : blueprint_(blueprint), setup_(setup), race_(race), cancelled_(cancelled) {}

  Progress improve(const Budget& budget);
  [[nodiscard]] std::int64_t rollout_steps() const { return rollout_steps_; }

private:
  struct Heat {
    Budget budget;
    double start = 0;
    std::int64_t first_epoch = 0;
  };

  void train_round(const Heat& heat);
  void run_heat(const Budget& budget);
  void converge();
  void report();
  [[nodiscard]] double spent(const Heat& heat) const;
  [[nodiscard]] int runners_at(double spent) const;
  [[nodiscard]] int judged_samples(std::int64_t epochs) const;
  [[nodiscard]] Progress progress() const;

  const Blueprint& blueprint_;
  const Setup& setup_;
  NetworkRace& race_;
  const std::atomic<bool>& cancelled_;
  /// Of the call under way.
  Budget budget_;
  double start_ = 0;
  double reported_ = 0;
  std::int64_t epochs_ = 0;
  std::int64_t rollout_steps_ = 0;
  /// The latest measured: one network's epoch, and the judging of all.
  double epoch_seconds_ = 0;
  double judging_seconds_ = 0;
};

} // namespace gradplan
