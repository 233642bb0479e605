#include "engine/network/network_evaluator.hpp"

#include "core/trace_range.hpp"

#include <algorithm>

namespace gradplan {

NetworkEvaluator::NetworkEvaluator(const Backend& backend, const TrainingJob& job)
    : Evaluator(backend, job), kernel_(backend, job, job.network->evaluation_samples, false),
      horizon_(job.horizon), seed_(job.evaluation_seed) {}

Evaluator::Totals NetworkEvaluator::run(ParameterStore& store, const EvaluationRequest& request) {
  kernel_.load();
  const TraceRange range("rollouts");
  const int lanes = plan().lanes();
  const int units = request.count * plan().tiles(request.samples);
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
    recorded_samples_ = std::min(request.samples, lanes);
  }
  kernel_.enqueue(arguments, units);
  backend().device->finish();
  return {totals_};
}

} // namespace gradplan
