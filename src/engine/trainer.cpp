#include "engine/trainer.hpp"

#include "core/map_to_vector.hpp"
#include "engine/network/network_trainer.hpp"
#include "engine/plan_trainer.hpp"
#include "engine/shards/sharded_trainer.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <limits>

namespace gradplan {

std::unique_ptr<Trainer> Trainer::make(const Devices& devices, TrainingJob job) {
  if (devices.group) {
    return make_sharded_trainer(devices, std::move(job));
  }
  const Assignment whole{{0, job.members, 0, job.samples}, job.members};
  return make_shard(devices.backend, std::move(job), whole);
}

std::unique_ptr<Trainer> Trainer::make_shard(const Backend& backend, TrainingJob job,
                                             const Assignment& assignment) {
  if (job.network) {
    return std::make_unique<NetworkTrainer>(backend, std::move(job), assignment);
  }
  return std::make_unique<PlanTrainer>(backend, std::move(job), assignment);
}

std::vector<DeviceShare> Trainer::shares() const {
  const DeviceGroup* group = devices_.group.get();
  std::vector<DeviceShare> result = group != nullptr ? group->devices() : std::vector{share_of(backend())};
  const std::vector<Shard> shards =
      group != nullptr ? group->divide(job_).shards : std::vector{Shard{0, job_.members, 0, job_.samples}};
  for (std::size_t device = 0; device < shards.size(); ++device) {
    // Scenarios train as plans, but are samples of one decision.
    result[device].plans = job_.tied ? shards[device].samples : shards[device].members;
    result[device].samples = job_.tied ? shards[device].members : shards[device].samples;
  }
  return result;
}

std::span<const Score> Trainer::evaluate(Evaluator& evaluator, const EvaluationRequest& request) {
  return evaluator.score(store(ParameterStore::kPolicy), request);
}

void Trainer::clear() {
  for (TiledArray& part : store(ParameterStore::Parts().set()).parts) {
    if (part.rows() > 0) {
      part.clear();
    }
  }
  set_neutral(settings());
}

void Trainer::set_neutral(TiledArray& settings) {
  for (int row = 0; row < settings.padded_rows(); ++row) {
    for (const kernel::Setting setting : {kernel::Sharpness, kernel::Penalty, kernel::Discount}) {
      settings.set(row, setting, 1);
    }
  }
}

void Trainer::copy(int from, int to, std::int64_t slots) {
  for (int part = 0; part < Part::kParts; ++part) {
    if (part == Part::Rates) {
      continue;
    }
    if (TiledArray& rows = array(static_cast<Part>(part)); rows.slots() > 0) {
      rows.copy_row(from, to, part < Part::Settings ? std::min(rows.slots(), slots) : rows.slots());
    }
  }
}

OptimizerState Trainer::optimizer_state(int member, std::span<const std::int64_t> slots) {
  const auto read = [&](Part part) {
    constexpr double kLargest = std::numeric_limits<float>::max();
    const TiledArray& moments = array(part);
    return map_to_vector(slots.first(moments.slots() > 0 ? slots.size() : 0), [&](std::int64_t slot) {
      const double moment = moments.get(member, slot);
      return static_cast<float>(std::isnan(moment) ? 0 : std::clamp(moment, -kLargest, kLargest));
    });
  };
  return {static_cast<Optimizer>(job_.rule), settings().get(member, kernel::Age), read(Part::FirstMoments),
          read(Part::SecondMoments)};
}

void Trainer::restore_optimizer(int member, std::span<const std::int64_t> slots,
                                const OptimizerState& state) {
  if (state.optimizer != static_cast<Optimizer>(job_.rule) || state.second_moments.size() != slots.size()) {
    return;
  }
  const auto write = [&](Part part, const std::vector<float>& values) {
    TiledArray& moments = array(part);
    for (std::size_t at = 0; moments.slots() > 0 && at < values.size(); ++at) {
      moments.set(member, slots[at], values[at]);
    }
  };
  write(Part::FirstMoments, state.first_moments);
  write(Part::SecondMoments, state.second_moments);
  settings().set(member, kernel::Age, state.epochs);
}

void Trainer::take_over(Trainer& other) {
  for (const Part part : {Part::Parameters, Part::FirstMoments, Part::SecondMoments, Part::Settings}) {
    take_part(other, part);
  }
}

void Trainer::take_part(Trainer& other, Part part) {
  const TiledArray& from = other.array(part);
  TiledArray& to = array(part);
  std::vector<double> row(std::min(from.slots(), to.slots()));
  for (int member = 0; member < job_.members; ++member) {
    from.read(member, 0, row);
    to.write(member, 0, row);
  }
}

Kernels Kernels::make(const Devices& devices, const TrainingJob& job) {
  return {Trainer::make(devices, job), Evaluator::make(devices.backend, job)};
}

Kernels Kernels::like(const TrainingJob& job, const Trainer& trainer, const Evaluator& evaluator) {
  Kernels kernels{Trainer::make(trainer.devices(), job), Evaluator::make(evaluator.backend(), job)};
  kernels.load();
  return kernels;
}

void Kernels::load() const {
  const bool is_ready = evaluator->backend().device->holds(evaluator->plan().source);
  auto loading =
      std::async(is_ready ? std::launch::deferred : std::launch::async, [&] { evaluator->load(); });
  trainer->load();
  loading.get();
}

} // namespace gradplan
