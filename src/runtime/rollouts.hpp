#pragma once

#include "runtime/loaded_kernel.hpp"

namespace gradplan {

struct RolloutRequest {
  std::span<const double> start;
  /// Laid out as the training kernel has them; null for a program without parameters.
  const TiledArray* plans = nullptr;
  /// How many of them, and their slots for each step: 0 repeats the first step.
  int count = 1;
  int step_slots = 0;
  int samples = 1;
  int horizon = 1;
  double discount = 1;
  /// The noise, which all plans share.
  unsigned seed = 0;
  unsigned epoch = 0;
  unsigned first_sample = 0;
  int redraws = 0;
  kernel::Recording recording = kernel::Recording::None;
};

/// Runs episodes of an exact step program in batches.
class Rollouts {
public:
  /// Prepares the source for about `rollouts` at a time. The program's graph must outlive this.
  Rollouts(const Backend& backend, const Program& step, int parameters, int rollouts,
           const std::optional<Mapping>& mapping = std::nullopt);

  [[nodiscard]] const KernelPlan& plan() const { return plan_; }
  [[nodiscard]] const Backend& backend() const { return backend_; }
  /// Compiles, if that has not been done.
  void load();
  /// Allocates now what runs of up to this many plans and samples need.
  void reserve(int count, int samples);
  void run(const RolloutRequest& request);

  /// Of the last run.
  [[nodiscard]] double total(int plan, int sample, kernel::Result result) const;
  /// Rows are steps or samples, as the request asked.
  [[nodiscard]] const TiledArray& record() const { return record_; }

private:
  [[nodiscard]] int tiles(int count) const;

  Backend backend_;
  Program step_;
  KernelPlan plan_;
  std::optional<LoadedKernel> kernel_;
  TiledArray totals_;
  TiledArray record_;
  /// Plans that live on another device.
  TiledArray copies_;
  std::vector<double> row_;
  bool across_plans_ = false;
  int samples_ = 0;
};

} // namespace gradplan
