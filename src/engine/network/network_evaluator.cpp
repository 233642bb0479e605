#include "engine/network/network_evaluator.hpp"

#include "core/trace_range.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {

NetworkEvaluator::NetworkEvaluator(const Backend& backend, const TrainingJob& job)
    : Evaluator(backend, job.objective), kernel_(backend, job, job.network->evaluation_samples, false),
      horizon_(job.horizon), seed_(job.evaluation_seed) {}

void NetworkEvaluator::run(ParameterStore& store, const EvaluationRequest& request) {
  load();
  const TraceRange range("rollouts");
  const int lanes = plan().lanes();
  const int units = request.count * plan().tiles(request.samples);
  samples_ = request.samples;
  totals_.grow(backend(), units * lanes, kernel::kTotalCount, lanes);
  kernel::NetworkArguments arguments{};
  kernel_.bind(arguments, store, request.start, request.noise);
  arguments.phase = kernel::Phase::Evaluate;
  arguments.common.plans = request.count;
  arguments.common.samples = request.samples;
  arguments.common.seed = seed_;
  arguments.discount = request.start.discount;
  arguments.totals = totals_.output();
  if (const int features = kernel_.layout().features; request.records_inputs && features > 0) {
    inputs_.grow(backend(), request.count * lanes, std::int64_t{horizon_} * features, lanes);
    arguments.seen = inputs_.output();
  }
  kernel_.enqueue(arguments, units);
  backend().device->finish();
}

double NetworkEvaluator::total(int row, int sample, kernel::Result result) const {
  return totals_.get(row * plan().tiles(samples_) * plan().lanes() + sample, result);
}

std::vector<RunningMoments> NetworkEvaluator::input_moments(int row) const {
  // Beyond this a state has diverged, and would swamp the rest.
  constexpr double kLargestInput = 1e15;
  std::vector<RunningMoments> features(kernel_.layout().features);
  for (int sample = 0; sample < std::min(samples_, plan().lanes()); ++sample) {
    const double steps = std::min<double>(total(row, sample, kernel::Alive) + 1, horizon_);
    std::int64_t slot = 0;
    for (int step = 0; step < steps; ++step) {
      for (RunningMoments& moments : features) {
        if (const double value = inputs_.get(row * plan().lanes() + sample, slot++);
            std::abs(value) < kLargestInput) {
          const double gap = value - moments.mean;
          moments.mean += gap / ++moments.count;
          moments.squares += gap * (value - moments.mean);
        }
      }
    }
  }
  return features;
}

} // namespace gradplan
