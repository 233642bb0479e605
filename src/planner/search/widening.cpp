#include "planner/search/widening.hpp"

#include "core/resources.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/mapping_choice.hpp"
#include "runtime/mapping_cost.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace gradplan {
namespace {

/// A plan for every lane of every core.
void widen_plans_for_cpu(const Task& task, Setup& setup, int lanes, int cores, double seconds) {
  const double epoch =
      3 * work(task.exact_step()) * setup.look_ahead * setup.samples * lanes / kFit.core_additions;
  const double plans = std::clamp<double>(kFill.most_parameters / setup.plan_size(), 1, 1.0 * lanes * cores);
  if (kFill.least_cpu_epochs * epoch <= seconds) {
    setup.members = std::max(setup.members, static_cast<int>(plans) / lanes * lanes);
  }
}

/// With no time limit, the result would depend on the machine.
void widen_for_cpu(const Task& task, Setup& setup, double weights) {
  const Execution& execution = setup.options.execution;
  if (setup.is_online() || !setup.options.budget.seconds) {
    return;
  }
  const int lanes = identify_processor().vector_bytes / (execution.precision == Precision::F64 ? 8 : 4);
  const int cores = execution.threads > 0 ? std::min(execution.threads, usable_cores()) : usable_cores();
  if (setup.is_network()) {
    widen_networks_for_cpu(setup, weights, lanes, cores);
  } else {
    widen_plans_for_cpu(task, setup, lanes, cores, *setup.options.budget.seconds);
  }
}

double most_ranked_plans(const Setup& setup) {
  return setup.is_online() && named_gpus(setup.options.execution).size() > 1
             ? setup.options.budget.seconds.value_or(0) / kFill.decision_seconds_of_plan
             : kInfinity;
}

/// Doubles the members or the samples, for as long as that is affordable.
void widen_for_gpu(const Task& task, Setup& setup, const Backend& gpu, double weights) {
  // Larger networks go through cuBLAS one after another.
  if (weights * static_cast<double>(gpu.scalar_bytes()) >
      static_cast<double>(gpu.device->info().shared_bytes)) {
    return;
  }
  GpuCostModel model(task.training({setup.options.relax, false}).program);
  const auto epoch = [&](int rollouts) {
    const double lanes = std::ceil(1.0 * rollouts / gpu.device->info().processors);
    const double layers = setup.is_network() ? kFill.layer_cycles + kFill.weight_cycles * weights * lanes : 0;
    return (gpu_step_cycles(model, gpu, rollouts) + layers) * setup.look_ahead / kFill.gpu_hertz;
  };
  const double epochs = setup.is_network() ? kFill.least_network_epochs : kFill.least_gpu_epochs;
  const double longest = std::max(setup.options.budget.seconds.value_or(kFill.usual_seconds) / epochs,
                                  kFill.free_slowdown * epoch(setup.members * setup.samples));
  const double parameters =
      std::min(kFill.most_parameters, static_cast<double>(gpu.device->free_bytes()) / kFill.parameter_bytes);
  const double most_members = setup.is_network()
                                  ? kFill.networks
                                  : std::min<double>(setup.stochastic ? kFill.noisy_plans : kFill.plans,
                                                     parameters / setup.plan_size());
  const int most_samples =
      setup.stochastic ? (setup.is_network() ? kFill.network_samples : kFill.plan_samples) : setup.samples;
  while (epoch(2 * setup.members * setup.samples) <= longest) {
    // Samples come first, since a gradient of one sample is mostly noise.
    if (setup.samples < most_samples) {
      setup.samples *= 2;
    } else if (2 * setup.members <= std::min(most_members, most_ranked_plans(setup))) {
      setup.members *= 2;
    } else {
      break;
    }
  }
}

} // namespace

void widen_networks_for_cpu(Setup& setup, double weights, int lanes, int cores) {
  if (cores < setup.members) {
    return;
  }
  const double affordable = std::min({kFill.most_parameters / weights, 1.0 * cores, 1.0 * kFill.networks});
  setup.members =
      std::max(setup.members, static_cast<int>(std::bit_floor(static_cast<unsigned>(affordable))));
  const double epoch = 3 * weights * lanes * setup.look_ahead / kFit.core_products;
  if (setup.stochastic && kFill.least_network_epochs * epoch <= setup.options.budget.seconds.value_or(0)) {
    setup.samples = std::max(setup.samples, lanes);
  }
}

void widen_for(const Backend& backend, const Task& task, Setup& setup, double weights) {
  if (setup.can_widen() && backend.kind == DeviceKind::Cpu) {
    widen_for_cpu(task, setup, weights);
  }
  // Packed planners fill the device together.
  if (setup.can_widen() && backend.kind == DeviceKind::Gpu && !backend.device->is_packed()) {
    widen_for_gpu(task, setup, backend, weights);
  }
}

OpenBackend widen_batch(const Task& task, Setup& setup, const OpenBackend& open, double weights) {
  const DeviceKind named = named_device(setup.options.execution);
  if (!setup.can_widen() || named == DeviceKind::Reference) {
    return open;
  }
  if (named != DeviceKind::Gpu) {
    widen_for_cpu(task, setup, weights);
    return open;
  }
  Backend gpu = open(named, setup.options.execution);
  if (gpu.kind == DeviceKind::Gpu) {
    widen_for(gpu, task, setup, weights);
  }
  return [open, gpu = std::move(gpu)](DeviceKind kind, const Execution& execution) mutable {
    return gpu.device ? std::exchange(gpu, {}) : open(kind, execution);
  };
}

} // namespace gradplan
