#pragma once

#include "engine/trainer.hpp"

namespace gradplan {

/// A network's training or evaluation kernel, and how it is mapped to its device.
class NetworkKernel {
public:
  /// Prepares the source, for `samples` of each of the job's networks.
  NetworkKernel(const Backend& backend, const TrainingJob& job, int samples, bool trains);

  [[nodiscard]] const TrainerCode& code() const { return code_; }
  [[nodiscard]] const KernelPlan& plan() const { return code_.plan; }
  [[nodiscard]] const kernel::NetworkLayout& layout() const { return layout_; }
  [[nodiscard]] bool is_stepwise() const { return stepwise_; }
  /// Of one tile, over the horizon.
  [[nodiscard]] std::int64_t tape_slots() const { return tape_slots_; }
  /// With the optimizer's moments if it trains.
  [[nodiscard]] ParameterStore make_store(int rows) const;

  /// Compiles, if that has not been done. The members below need it.
  void load();
  /// Brings the device up to date, and fills in what every launch has.
  void bind(kernel::NetworkArguments& arguments, ParameterStore& store, const Start& start, unsigned epoch);
  /// For up to `units` teams.
  void enqueue(const kernel::NetworkArguments& arguments, std::int64_t units);

private:
  void plan_memory(const Mapping& mapping, int parameters);

  Backend backend_;
  NetworkJob job_;
  int horizon_;
  bool trains_;
  kernel::NetworkLayout layout_;
  TrainerCode code_;
  bool stepwise_ = false;
  std::int64_t near_slots_ = 0;
  std::int64_t tape_slots_ = 0;
  std::optional<LoadedKernel> kernel_;
  TiledArray first_features_;
  std::unique_ptr<Buffer> epoch_;
};

} // namespace gradplan
