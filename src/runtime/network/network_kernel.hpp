#pragma once

#include "runtime/loaded_kernel.hpp"
#include "runtime/network/network_layout.hpp"

namespace gradplan {

/// The size and the method of training networks.
struct NetworkJob {
  NetworkShape shape;
  /// The heads, and the multipliers that follow them.
  int parameters = 0;
  int networks = 1;
  int samples = 1;
  int horizon = 1;
  kernel::Rule rule = kernel::Rule::Adam;
  kernel::Risk risk = kernel::Risk::Mean;
  double risk_parameter = 0;
  unsigned seed = 0;
  bool tf32 = false;
  /// Whether a library multiplies the layers; chosen by size unless given.
  std::optional<bool> stepwise = std::nullopt;
  std::optional<Mapping> mapping = std::nullopt;
};

/// A network's training or judging kernel, and how it lies on its device.
class NetworkKernel {
public:
  /// Prepares the source. `step` records the features, and its graph must outlive this.
  NetworkKernel(const Backend& backend, const Program& step, const NetworkJob& job, bool trains);

  [[nodiscard]] const KernelPlan& plan() const { return plan_; }
  [[nodiscard]] const Sweeps& sweeps() const { return sweeps_; }
  [[nodiscard]] bool is_stepwise() const { return stepwise_; }
  [[nodiscard]] int lanes() const { return plan_.body.mapping.lanes; }
  [[nodiscard]] int tiles(int samples) const { return (samples + lanes() - 1) / lanes(); }
  /// Of one tile, over the horizon.
  [[nodiscard]] std::int64_t tape_slots() const { return tape_slots_; }

  /// Compiles, if that has not been done. The members below need it.
  void load();
  /// What every launch has. They stay the same for as long as `start` does.
  kernel::NetworkArguments prepare(std::span<const double> start);
  /// For up to `units` teams.
  void enqueue(const kernel::NetworkArguments& arguments, std::int64_t units);

private:
  void plan_memory(KernelBody body, int horizon, bool trains);

  Backend backend_;
  kernel::NetworkLayout layout_;
  TrainingForm form_;
  Sweeps sweeps_;
  KernelPlan plan_;
  bool stepwise_ = false;
  std::int64_t near_slots_ = 0;
  std::int64_t tape_slots_ = 0;
  std::optional<LoadedKernel> kernel_;
};

} // namespace gradplan
