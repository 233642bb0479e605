#pragma once

#include "compiler/programs/task.hpp"
#include "engine/plan_trainer.hpp"
#include "engine/rollouts.hpp"
#include "engine/round/plan_rates.hpp"
#include "kernel/optimizer.hpp"

#include <vector>

namespace gradplan::testing {

using Rows = std::vector<std::vector<double>>;

Backend backend_of(DeviceKind kind, Precision precision = Precision::F64, int threads = 2);
/// An H100 for which kernels can be written, but not loaded.
Backend paper_gpu(Precision precision);

/// One epoch, or one batch of episodes, with everything fixed.
struct Experiment {
  int plans = 1;
  int samples = 1;
  int horizon = 3;
  bool checkpoints = false;
  bool relax = true;
  double discount = 1;
  double hardness = 0;
  double sampling = 0;
  unsigned seed = 1;
  std::optional<Mapping> mapping = std::nullopt;
};

/// For each plan its steps' parameters, inside their box and exact in f32.
Rows random_plans(const Task& task, const Experiment& experiment);
/// The same for `simulation_program`, whose parameters are encoded actions.
Rows random_actions(const Task& task, const Experiment& experiment);

/// Plain gradient steps at a rate of one in an open box, so that a step is the gradient.
TrainingJob descent_job(const Program& step, std::size_t slots, const Experiment& experiment);
/// The same for the relaxed step of a task.
TrainingJob descent_job(const Task& task, const Experiment& experiment);
void load_plans(Trainer& trainer, const Experiment& experiment, const Rows& plans, double rate = 1);
void train(Trainer& trainer, std::span<const double> start, int horizon, unsigned first_epoch, int epochs);
Rows read_plans(Trainer& trainer);
/// The gradient of each plan's mean return.
Rows gradients(const Backend& backend, const Task& task, const Experiment& experiment, const Rows& plans);
Rows gradients(const Backend& backend, const Program& step, std::span<const double> start,
               const Experiment& experiment, const Rows& plans);
/// The first plan's gradient by central differences, on the noise that training draws.
std::vector<double> finite_differences(const Program& step, std::span<const double> start,
                                       const Experiment& experiment, std::vector<double> plan);
std::vector<double> start_of(const Task& task);

/// What a simulation kernel says of some sequences of encoded actions.
struct Simulated {
  /// Each `kernel::Result`, for every sample of every plan.
  Rows totals;
  /// Of the first plan: each step of its first sample, and the first step of each sample.
  Rows first_episode;
  Rows first_steps;
};

Simulated simulate(const Backend& backend, const Task& task, const Experiment& experiment,
                   const Rows& actions);

/// The largest difference as a share of the largest expected value, or of `floor` if that is more.
/// Infinite if the sizes differ or either holds a NaN.
double distance(std::span<const double> found, std::span<const double> expected, double floor = 1);
double distance(const Rows& found, const Rows& expected, double floor = 1);
double largest(std::span<const double> values);

} // namespace gradplan::testing
