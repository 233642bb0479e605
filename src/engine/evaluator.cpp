#include "engine/evaluator.hpp"

#include "engine/network/network_evaluator.hpp"
#include "engine/rollouts.hpp"

#include <algorithm>
#include <future>
#include <utility>

namespace gradplan {
namespace {

class PlanEvaluator final : public Evaluator {
public:
  PlanEvaluator(const Backend& backend, const TrainingJob& job)
      : Evaluator(backend, job), rollouts_(backend, job.exact_step, job.actions,
                                           {job.members * (round().is_on_gpu() ? job.samples : 1)}),
        horizon_(job.horizon), seed_(job.evaluation_seed), has_belief_(job.has_belief) {}

  [[nodiscard]] const KernelPlan& plan() const override { return rollouts_.plan(); }

  [[nodiscard]] ParameterStore make_store(int rows) const override {
    const int actions = plan().body.sizes.parameters;
    ParameterStore store{{}, actions, kernel::kPlanHeader};
    // Padding a few rows to a whole tile would only add to each transfer.
    store[ParameterStore::Parameters] = {backend(), rows, store.header + std::int64_t{actions} * horizon_,
                                         2 * rows > plan().lanes() ? plan().lanes() : 1};
    return store;
  }

  void reserve(int count, int samples) override {
    Evaluator::reserve(count, samples);
    rollouts_.reserve(count, samples, has_belief_);
  }

private:
  const TiledArray* particles_of(const Start& start) {
    if (start.particles.empty()) {
      return nullptr;
    }
    if (std::exchange(belief_, start.belief) != start.belief || particles_.rows() == 0) {
      particles_.grow(backend(), std::max(start.particle_count(), plan().lanes()), std::ssize(start.state),
                      plan().lanes());
      for (int row = 0; row < particles_.rows(); ++row) {
        particles_.write(row, 0, start.particle(row));
      }
    }
    return &particles_;
  }

  void load_rollouts() override { rollouts_.load(); }

  Totals run(ParameterStore& store, const EvaluationRequest& request) override {
    rollouts_.run({.start = request.start.state,
                   .sample_starts = particles_of(request.start),
                   .first_start_tile = request.noise * plan().tiles(request.samples),
                   .actions = &store[ParameterStore::Parameters],
                   .step_slots = store.step_slots,
                   .count = request.count,
                   .samples = request.samples,
                   .horizon = request.start.horizon,
                   .discount = request.start.discount,
                   .seed = seed_,
                   .epoch = request.noise});
    return {rollouts_.totals(), rollouts_.is_across_rows()};
  }

  Rollouts rollouts_;
  int horizon_;
  unsigned seed_;
  bool has_belief_;
  TiledArray particles_;
  unsigned belief_ = 0;
};

} // namespace

std::unique_ptr<Evaluator> Evaluator::make(const Backend& backend, const TrainingJob& job) {
  if (job.network) {
    return std::make_unique<NetworkEvaluator>(backend, job);
  }
  return std::make_unique<PlanEvaluator>(backend, job);
}

void Evaluator::load() {
  auto loading = std::async(round_.must_compile() ? std::launch::async : std::launch::deferred,
                            [this] { round_.load(); });
  load_rollouts();
  loading.get();
}

void Evaluator::reserve(int count, int /*samples*/) {
  if (count > std::ssize(scores_.items)) {
    scores_ = {round_, std::vector<Score>(count)};
  }
}

std::span<const Score> Evaluator::score(ParameterStore& store, const EvaluationRequest& request) {
  score_for_round(store, request);
  return scores_.fetch(request.count);
}

const Score* Evaluator::score_for_round(ParameterStore& store, const EvaluationRequest& request) {
  Evaluator::reserve(request.count, request.samples);
  const Totals totals = run(store, request);
  steps_ += std::int64_t{request.count} * request.samples * request.start.horizon;
  round_.score({round_.reads(totals.rows), totals.across_members ? 1 : 0, request.count, request.samples,
                static_cast<kernel::Risk>(objective_.kind), objective_.parameter, scores_.address()});
  return scores_.address();
}

} // namespace gradplan
