#include "engine/evaluator.hpp"

#include "engine/network/network_evaluator.hpp"
#include "engine/rollouts.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <numeric>
#include <utility>

namespace gradplan {
namespace {

/// From the returns of some episodes, which it reorders, and their mean amounts of missed constraints.
Score score_returns(std::span<double> returns, double illegal, double broken, const Objective& objective) {
  const int samples = static_cast<int>(returns.size());
  Score score{illegal, broken, 0};
  const auto mean_of = [&](int count, auto term) {
    return std::transform_reduce(returns.begin(), returns.begin() + count, 0.0, std::plus(), term) / count;
  };
  const double mean = score.value = score.level = mean_of(samples, std::identity());
  if (!std::isfinite(mean + score.illegal + score.broken)) {
    return {};
  }
  const double variance = mean_of(samples, [&](double total) { return (total - mean) * (total - mean); });
  score.spread = std::sqrt(variance);
  const double parameter = objective.parameter;
  if (objective.kind == Objective::Kind::Cvar) {
    const int worst = std::clamp(static_cast<int>(std::ceil(parameter * samples)), 1, samples);
    std::ranges::nth_element(returns, returns.begin() + worst - 1);
    score.level = returns[worst - 1];
    score.value = mean_of(worst, std::identity());
  } else if (objective.kind == Objective::Kind::MeanVariance) {
    score.value = mean - parameter * variance;
  } else if (objective.kind == Objective::Kind::Entropic) {
    const double extreme = parameter > 0 ? std::ranges::min(returns) : std::ranges::max(returns);
    const double moment =
        mean_of(samples, [&](double total) { return std::exp(-parameter * (total - extreme)); });
    score.value = score.level = extreme - std::log(moment) / parameter;
  }
  return score;
}

class PlanEvaluator final : public Evaluator {
public:
  PlanEvaluator(const Backend& backend, const TrainingJob& job)
      : Evaluator(backend, job.objective, job.rounds_on_device),
        rollouts_(backend, job.exact_step, job.actions,
                  {job.members * (round().is_on_gpu() ? job.samples : 1)}),
        horizon_(job.horizon), seed_(job.evaluation_seed), has_belief_(job.has_belief) {}

  [[nodiscard]] const KernelPlan& plan() const override { return rollouts_.plan(); }
  void load() override {
    auto loading = std::async(round().must_compile() ? std::launch::async : std::launch::deferred,
                              [this] { round().load(); });
    rollouts_.load();
    loading.get();
  }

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

  void run(ParameterStore& store, const EvaluationRequest& request) override {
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
  }

  [[nodiscard]] double total(int row, int sample, kernel::Result result) const override {
    return rollouts_.total(row, sample, result);
  }

  [[nodiscard]] kernel::ScoreArguments totals() const override { return rollouts_.totals(); }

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

void Evaluator::reserve(int count, int samples) {
  if (count > std::ssize(scores_.items)) {
    scores_ = {round_, std::vector<Score>(count)};
  }
  returns_.reserve(samples);
}

bool Evaluator::run_and_reduce(ParameterStore& store, const EvaluationRequest& request) {
  Evaluator::reserve(request.count, request.samples);
  run(store, request);
  steps_ += std::int64_t{request.count} * request.samples * request.start.horizon;
  const bool weighs_variance = objective_.kind == Objective::Kind::MeanVariance;
  if (round_.is_on_gpu() && (objective_.kind == Objective::Kind::Mean || weighs_variance)) {
    kernel::ScoreArguments arguments = totals();
    arguments.variance_weight = weighs_variance ? objective_.parameter : 0;
    arguments.scores = scores_.address();
    round_.score(arguments);
    return true;
  }
  returns_.resize(request.samples);
  for (int row = 0; row < request.count; ++row) {
    double illegal = 0;
    double broken = 0;
    for (int sample = 0; sample < request.samples; ++sample) {
      returns_[sample] = total(row, sample, kernel::Reward);
      illegal += total(row, sample, kernel::Illegal) / request.samples;
      broken += total(row, sample, kernel::Broken) / request.samples;
    }
    scores_.items[row] = score_returns(returns_, illegal, broken, objective_);
  }
  return false;
}

std::span<const Score> Evaluator::score(ParameterStore& store, const EvaluationRequest& request) {
  const bool is_on_gpu = run_and_reduce(store, request);
  return is_on_gpu ? scores_.fetch(request.count)
                   : std::span<const Score>(scores_.items).first(request.count);
}

const Score* Evaluator::score_for_round(ParameterStore& store, const EvaluationRequest& request) {
  return run_and_reduce(store, request) ? scores_.address() : scores_.send();
}

} // namespace gradplan
