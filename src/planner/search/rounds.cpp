#include "planner/search/rounds.hpp"

#include <algorithm>

namespace gradplan {
namespace {

int whole_tiles(double samples, double least_tiles) {
  return static_cast<int>(std::clamp(samples / kSamples.tile, least_tiles, kSamples.most_tiles)) *
         kSamples.tile;
}

RoundShape network_round(const Setup& setup, const Budget& budget, double epochs) {
  const double trained = epochs * std::max(setup.samples, kBatch.network_samples);
  const int samples = setup.stochastic ? whole_tiles(trained / kSamples.trained_per_network_ranking, 1) : 1;
  return {samples, kSamples.network_challengers, samples, !budget.epochs};
}

RoundShape plan_round(const Setup& setup, const Budget& budget, double epochs) {
  const bool can_select = setup.members >= kLeastSelectedPlans;
  const double rollouts = epochs * setup.members * setup.samples;
  const double plan_size = setup.plan_size();
  RoundShape shape{.evaluation_samples = 1,
                   .challengers = 1,
                   .comparison_samples = 1,
                   .selects = !budget.epochs && can_select,
                   .move_plans = static_cast<int>(
                       std::clamp(kLocalSearch.most_parameters / plan_size, 1.0, kLocalSearch.plans)),
                   .move_samples = 1};
  if (setup.stochastic) {
    const double least =
        setup.options.objective.kind == Objective::Kind::Mean ? kSamples.least : kSamples.least_under_risk;
    const double most = can_select ? std::clamp(kSamples.most_rollouts / setup.members, least, kSamples.most)
                                   : kSamples.most_without_selection;
    shape.evaluation_samples =
        static_cast<int>(std::clamp(rollouts / setup.members / kSamples.trained_per_ranking, least, most));
    shape.challengers = std::min(kSamples.plan_challengers, setup.members);
    shape.comparison_samples =
        whole_tiles(rollouts / kSamples.trained_per_comparison, least / kSamples.least);
    shape.move_samples = kSamples.tile;
    if (setup.is_short_of_time && least == kSamples.least) {
      shape.evaluation_samples = std::min(
          shape.evaluation_samples, static_cast<int>(std::max(epochs / kSamples.trained_per_ranking, 1.0)));
      shape.comparison_samples = std::min(
          shape.comparison_samples,
          static_cast<int>(std::max(rollouts / kSamples.trained_per_comparison, kFit.least_samples)));
    }
  }
  // A batch of moves fills the device as an epoch does.
  const int filling = setup.members * std::min(setup.samples, kFill.plan_samples) / shape.move_samples;
  shape.move_plans = std::max(shape.move_plans,
                              static_cast<int>(std::min<double>(filling, kFill.most_parameters / plan_size)));
  shape.move_batches = budget.epochs ? 0 : std::min(rollouts / shape.move_plans / shape.move_samples, epochs);
  return shape;
}

/// The look-ahead shrinks once the end of the episode is in sight.
double mean_horizon_share(const Setup& setup) {
  const double full = setup.look_ahead;
  const double steps = std::max<double>(setup.horizon, full);
  return setup.is_online() ? ((steps - full) * full + full * (full + 1) / 2) / steps / full : 1;
}

} // namespace

RoundShape shape_round(const Setup& setup, const Budget& budget, double epochs) {
  return setup.is_hindsight() || setup.is_value()
             ? RoundShape{}
             : (setup.is_network() ? network_round : plan_round)(setup, budget, epochs);
}

RoundShape largest_round(const Setup& setup, const Budget& budget) {
  return shape_round(setup, budget,
                     budget.epochs ? static_cast<double>(fixed_round_epochs(setup.pacing(), *budget.epochs))
                                   : setup.pacing().most_round_epochs);
}

std::int64_t fixed_round_epochs(const Pacing& pacing, std::int64_t epochs) {
  const int rest = pacing.rounds_up && epochs % pacing.fixed_rounds > 0 ? 1 : 0;
  return std::max<std::int64_t>(epochs / pacing.fixed_rounds + rest, pacing.least_fixed_epochs);
}

Workload expected_workload(const Setup& setup) {
  const Budget& budget = setup.options.budget;
  Workload workload{setup.is_online() ? setup.horizon : 1, mean_horizon_share(setup)};
  workload.seconds = budget.seconds.value_or(kInfinity);
  workload.round_epochs = kTypical.round_epochs;
  if (budget.epochs) {
    workload.epochs = static_cast<double>(*budget.epochs);
    workload.round_epochs = std::clamp<double>(
        workload.epochs, 1, static_cast<double>(fixed_round_epochs(setup.pacing(), *budget.epochs)));
  } else if (!budget.seconds) {
    workload.epochs = setup.is_online() ? kTypical.online_epochs : kTypical.offline_epochs;
    workload.seconds = setup.is_online() ? kOnlineCapSeconds : kOfflineCapSeconds;
  }
  workload.epochs = setup.actions == 0 ? 0 : workload.epochs;
  return workload;
}

RoundShape expected_round(const Setup& setup, const Workload& workload) {
  RoundShape round = shape_round(setup, setup.options.budget, workload.round_epochs);
  round.move_batches *= kLocalSearch.usual_share;
  return round;
}

} // namespace gradplan
