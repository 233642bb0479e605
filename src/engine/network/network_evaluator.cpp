#include "engine/network/network_evaluator.hpp"

#include "core/trace_range.hpp"

#include <algorithm>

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
    moments_.grow(backend(), request.count * lanes, std::int64_t{3} * features, lanes);
    arguments.seen = inputs_.output();
    arguments.moments = moments_.output();
  }
  kernel_.enqueue(arguments, units);
  backend().device->finish();
}

double NetworkEvaluator::total(int row, int sample, kernel::Result result) const {
  return totals_.get(row * plan().tiles(samples_) * plan().lanes() + sample, result);
}

std::vector<RunningMoments> NetworkEvaluator::input_moments(int row) const {
  std::vector<RunningMoments> features(kernel_.layout().features);
  for (int sample = 0; sample < std::min(samples_, plan().lanes()); ++sample) {
    std::int64_t slot = 0;
    const auto next = [&] { return moments_.get(row * plan().lanes() + sample, slot++); };
    for (RunningMoments& all : features) {
      const RunningMoments own{next(), next(), next()};
      const double gap = own.mean - all.mean;
      const double share = own.count / std::max(all.count + own.count, 1.0);
      all = {all.count + own.count, all.mean + share * gap,
             all.squares + own.squares + all.count * share * gap * gap};
    }
  }
  return features;
}

} // namespace gradplan
