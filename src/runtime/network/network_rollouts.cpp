#include "runtime/network/network_rollouts.hpp"

#include "runtime/trace_range.hpp"

namespace gradplan {

NetworkRollouts::NetworkRollouts(const Backend& backend, const Program& step, const NetworkJob& job,
                                 std::vector<double> start)
    : backend_(backend), start_(std::move(start)), kernel_(backend, step, job, false),
      features_(job.shape.features), horizon_(job.horizon), seed_(job.seed) {}

void NetworkRollouts::load() {
  kernel_.load();
  epoch_ = backend_.device->allocate(sizeof(unsigned));
}

void NetworkRollouts::run(NetworkBank& bank, const NetworkRequest& request) {
  const TraceRange range("judge");
  const int lanes = kernel_.lanes();
  padded_samples_ = kernel_.tiles(request.samples) * lanes;
  if (totals_.rows() < request.count * padded_samples_) {
    totals_ = TiledArray(backend_, request.count * padded_samples_, kernel::kTotalCount, lanes);
  }
  if (request.watches && seen_.rows() < request.count * lanes) {
    const std::int64_t slots = std::int64_t{horizon_} * features_;
    backend_.require_memory(1.0 * request.count * lanes *
                                static_cast<double>(slots * backend_.scalar_bytes()),
                            "normalising the inputs");
    seen_ = TiledArray(backend_, request.count * lanes, slots, lanes);
  }
  kernel::NetworkArguments arguments = kernel_.prepare(start_);
  bank.bind(arguments, false);
  epoch_->upload(&request.epoch, sizeof request.epoch);
  arguments.phase = kernel::Phase::Judge;
  arguments.epoch = static_cast<unsigned*>(epoch_->address());
  arguments.common.plans = request.count;
  arguments.common.samples = request.samples;
  arguments.common.horizon = horizon_;
  arguments.common.seed = seed_;
  arguments.first_network = request.first;
  arguments.discount = request.discount;
  arguments.totals = totals_.output();
  arguments.seen = request.watches && features_ > 0 ? seen_.output() : nullptr;
  kernel_.enqueue(arguments, std::int64_t{request.count} * kernel_.tiles(request.samples));
  backend_.device->finish();
}

double NetworkRollouts::total(int network, int sample, kernel::Result result) const {
  return totals_.get(network * padded_samples_ + sample, result);
}

double NetworkRollouts::seen(int network, int sample, int step, int feature) const {
  return seen_.get(network * kernel_.lanes() + sample, std::int64_t{step} * features_ + feature);
}

} // namespace gradplan
