#include "planner/search/search.hpp"

#include "planner/search/nan_origin.hpp"
#include "runtime/clock.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace gradplan {

void Search::train(Pacer& pacer) {
  // Selection tunes the rates where there is any.
  const double cooling = pacer.round(climbing_).selects ? 1 : pacer.cooling();
  while (const int count = cancelled_ ? 0 : pacer.next_launch()) {
    costs_.epoch =
        seconds_of([&] { population_.train(outlook_, epoch_, count, cooling); }) / count / outlook_.horizon;
    // A scenario keeps its noise.
    epoch_ += is_hindsight() ? 0 : count;
  }
}

void Search::report_nan(int plan) {
  population_.read(plan, buffer());
  const Program step = scores_[plan].is_number() ? task_.training(setup_.training).program : task_.judging();
  const CheckedModel& model = task_.model();
  const std::optional<Span> origin =
      nan_origin(step, outlook_, buffer(), static_cast<int>(task_.slots().size()));
  setup_.warn(
      model.quote(origin.value_or(model[model.reward].span),
                  std::string("warning: some plans were restarted because ") +
                      (origin ? "this was not finite under them" : "this reward's gradient overflowed")));
}

void Search::restart_faulty() {
  for (int plan = 0; plan < population_.size(); ++plan) {
    // A gradient that is lost in one sample does little harm, so that alone ends no stochastic plan.
    const bool lost_gradient = population_.take_fault(plan) && !task_.is_stochastic();
    if (lost_gradient || !scores_[plan].is_number()) {
      if (!std::exchange(nan_reported_, true)) {
        report_nan(plan);
      }
      population_.restart(plan, outlook_);
    }
  }
}

void Search::add_multipliers(Pacer& pacer) {
  if (population_.has_multipliers() || task_.multipliers() == 0 || is_over(pacer)) {
    return;
  }
  if (!constrained_trainer_) {
    const double seconds = seconds_of([&] { prepare_multipliers(); });
    late_compile_seconds_ += seconds;
    pacer.excuse(seconds);
  }
  population_.add_multipliers(std::move(constrained_trainer_), outlook_.horizon);
  pacer.note_progress();
}

Champion::Verdict Search::contest(Pacer& pacer, const RoundShape& round) {
  const Champion::Verdict verdict = champion_.contest(outlook_, round.contest_samples);
  if (verdict.milestone) {
    pacer.note_progress();
  }
  return verdict;
}

void Search::judge(Pacer& pacer, const RoundShape& round) {
  const double start = now();
  kernels_.judge->redraw();
  const std::span<const Score> scores = population_.score(*kernels_.judge, outlook_, round.judged_samples);
  scores_.assign(scores.begin(), scores.end());
  population_.calibrate(scores_, outlook_);
  std::iota(order_.begin(), order_.end(), 0);
  const int challengers = std::min(task_.is_stochastic() ? Champion::kChallengers : 1, population_.size());
  std::partial_sort(order_.begin(), order_.begin() + challengers, order_.end(),
                    [&](int a, int b) { return scores_[a].beats(scores_[b]); });
  for (int place = 0; place < challengers; ++place) {
    population_.read(order_[place], buffer());
    champion_.challenge(buffer());
  }
  const Champion::Verdict verdict = contest(pacer, round);
  training_gain_ += verdict.gain;
  // Its kin would go on winning the race and losing the contest.
  for (int plan = 0; verdict.fluke && round.selects && plan < population_.size(); ++plan) {
    if (scores_[plan].beats(champion_.score())) {
      population_.write(plan, champion_.steps(outlook_.horizon));
    }
  }
  restart_faulty();
  if (round.selects) {
    population_.select(scores_, outlook_);
  }
  costs_.judging = (now() - start) / outlook_.horizon / round.judged_rollouts(population_.size());

  // Most constraints never bind. Multipliers are compiled in once the most rewarding plan breaks one.
  const Score& richest = *std::ranges::max_element(scores_, {}, &Score::value);
  if (richest.is_number() && !richest.is_feasible()) {
    add_multipliers(pacer);
  }
}

void Search::climb(Pacer& pacer, const RoundShape& round) {
  constexpr double kLeastMoves = 6;
  constexpr double kLeastClimbing = 0.15;
  constexpr double kMostClimbing = 3;
  // Under noise a gain is hard to prove, so the share would shrink even where the moves do good.
  constexpr double kLeastNoisyClimbing = 0.5;
  climbing_credit_ += round.local_moves;
  if (climbing_credit_ < kLeastMoves || is_over(pacer) || !pacer.has_spare_time()) {
    return;
  }
  if (!climber_) {
    climber_.emplace(task_, *kernels_.judge, round.climbers, setup_.look_ahead, random_);
  }
  climber_->start(champion_.steps(outlook_.horizon), outlook_, round.move_samples);
  for (int moves = static_cast<int>(std::exchange(climbing_credit_, 0));
       moves > 0 && !cancelled_ && pacer.has_spare_time(); --moves) {
    climber_->climb(outlook_, round.move_samples, population_.trainer());
  }
  double gain = 0;
  if (climber_->take_best(buffer())) {
    champion_.challenge(buffer());
    gain = contest(pacer, round).gain;
    population_.adopt(champion_.steps(outlook_.horizon));
  }
  // Effort goes to whichever gained more for it.
  const double trained = std::exchange(training_gain_, 0);
  const double factor = gain > trained * climbing_ ? 1.4 : (trained > 0 ? 0.6 : 1);
  climbing_ = std::clamp(climbing_ * factor, task_.is_stochastic() ? kLeastNoisyClimbing : kLeastClimbing,
                         kMostClimbing);
}

void Search::follow_first_scenario() {
  population_.read(0, buffer());
  champion_.adopt(buffer());
}

Progress Search::improve(const Budget& budget) {
  Pacer pacer(task_, setup_, budget, costs_, outlook_.horizon, warm_);
  pacer.excuse(-std::exchange(preparation_seconds_, 0));
  const auto progress = [&] {
    return Progress{step_, pacer.epochs(), pacer.seconds(), champion_.value(), pacer.spent()};
  };
  if (is_hindsight()) {
    add_multipliers(pacer);
  } else if (setup_.options.objective.kind != Objective::Kind::Mean && !is_over(pacer)) {
    const int samples = shape_round(task_, setup_, budget, 1, 0).judged_samples;
    population_.calibrate(population_.score(*kernels_.judge, outlook_, samples), outlook_);
  }
  while (!is_over(pacer)) {
    pacer.begin_round();
    train(pacer);
    if (const RoundShape round = pacer.round(climbing_); round.judged_samples > 0) {
      judge(pacer, round);
      climb(pacer, round);
    }
    if (setup_.options.on_progress) {
      if (is_hindsight()) {
        follow_first_scenario();
        champion_.contest(outlook_, kScenarioSamples);
      }
      setup_.options.on_progress(progress());
    }
  }
  if (pacer.epochs() == 0 && budget.seconds > 0 && budget.epochs != 0 && !cancelled_ &&
      !task_.slots().empty()) {
    // One slow measurement must not stop all later decisions.
    costs_ = {0.8 * costs_.epoch, 0.8 * costs_.judging};
    if (setup_.options.execution.on_warning && !std::exchange(haste_reported_, true)) {
      setup_.warn("warning: the time was too short for even one epoch, so the plan was not improved");
    }
  }
  const Progress result = progress();
  if (is_hindsight()) {
    follow_first_scenario();
  } else if (pacer.epochs() > 0 && !cancelled_ && may_end_idly()) {
    champion_.rest_at_end(outlook_, pacer.round(0).contest_samples);
  }
  return result;
}

} // namespace gradplan
