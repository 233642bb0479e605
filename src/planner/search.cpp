#include "planner/search.hpp"

#include "compiler/programs/episode.hpp"
#include "planner/nan_origin.hpp"
#include "runtime/clock.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace gradplan {
namespace {
double knob(const char* n, double d) {
  const char* e = getenv(n);
  return e ? atof(e) : d;
}

/// So that deadlines and cancellation are noticed.
constexpr double kLaunchSeconds = 0.01;
/// With no budget: the cap, and how long the champion must stand still.
constexpr double kOfflineCapSeconds = 10;
constexpr double kOnlineCapSeconds = 1;
constexpr int kPatienceRounds = 40;
constexpr int kWarmPatienceRounds = 8;
constexpr std::int64_t kHindsightEpochs = 500;

constexpr int kFixedRounds = 8;
constexpr double kLeastRoundEpochs = 25;
constexpr double kMostRoundEpochs = 400;
/// Fewer plans than this cannot tune the rate by racing, so it cools down instead.
constexpr int kLeastRacers = 8;

} // namespace

Search::Search(const Task& task, const Setup& setup, const std::atomic<bool>& cancelled)
    : task_(task), setup_(setup), cancelled_(cancelled),
      random_(stream_seed(setup.options.execution.seed, Stream::Choices)),
      kernels_(place_kernels(task, setup)), population_(task, setup, std::move(kernels_.trainer), random_),
      champion_(task, *kernels_.judge, setup.look_ahead),
      outlook_{encode_start(task.dynamics(), task.model().initial_state), setup.look_ahead,
               task.model().discount * knob("DISC", 1)},
      steps_(task.slots().size() * setup.look_ahead), order_(setup.plans) {}

void Search::begin(int step, std::span<const double> state, bool warm) {
  if (warm) {
    population_.shift(outlook_.horizon);
    champion_.shift(outlook_.horizon);
  }
  step_ = step;
  encode_start(task_.dynamics(), state, outlook_.state);
  outlook_.horizon = std::clamp(setup_.horizon - step, 1, warm ? outlook_.horizon : setup_.look_ahead);
  ++epoch_;
  if (!warm) {
    population_.reset(outlook_);
    champion_.reset();
  }
}

std::span<const double> Search::step(int index) const {
  return setup_.options.mode == Mode::Hindsight ? std::span(steps_).first(task_.slots().size())
                                                : champion_.step(index);
}

bool Search::is_over(const Run& run) const {
  if (run.last_round || cancelled_ || task_.slots().empty() || now() >= run.deadline) {
    return true;
  }
  if (run.budget.epochs || run.budget.seconds) {
    return run.budget.epochs && run.epochs >= *run.budget.epochs;
  }
  return run.rounds - run.rounds_at_gain >= (step_ > 0 ? kWarmPatienceRounds : kPatienceRounds) &&
         run.epochs >= 3 * run.epochs_at_gain / 2;
}

std::int64_t Search::round_epochs(Run& run) const {
  if (run.budget.epochs) {
    const std::int64_t each =
        std::max<std::int64_t>((*run.budget.epochs + kFixedRounds - 1) / kFixedRounds, 16);
    return std::min(each, *run.budget.epochs - run.epochs);
  }
  // Rounds lengthen, since late gains are slow to show.
  double epochs = std::clamp(static_cast<double>(run.epochs) / 16, kLeastRoundEpochs, kMostRoundEpochs);
  const double epoch_seconds = epoch_step_seconds_ * outlook_.horizon;
  if (epoch_seconds > 0) {
    const double affordable = (run.deadline - now() - judging_seconds_) / epoch_seconds;
    run.last_round = affordable < 1.5 * epochs;
    epochs = run.last_round ? affordable : epochs;
  }
  return std::max<std::int64_t>(static_cast<std::int64_t>(epochs), 1);
}

double Search::cooling(const Run& run) const {
  if (!run.budget.epochs && population_.size() >= kLeastRacers && setup_.options.mode != Mode::Hindsight) {
    return 1;
  }
  double spent = run.budget.seconds ? (now() - run.start) / (run.deadline - run.start) : 0;
  if (run.budget.epochs) {
    spent = std::max(spent, static_cast<double>(run.epochs) / static_cast<double>(*run.budget.epochs));
  } else if (!run.budget.seconds) {
    spent = static_cast<double>(run.rounds - run.rounds_at_gain) /
            (step_ > 0 ? kWarmPatienceRounds : kPatienceRounds);
  }
  return std::pow(0.01, std::min(spent * spent, 1.0));
}

/// Judging a sample costs about a third of training on one.
int Search::judging_samples(std::int64_t epochs) const {
  constexpr int kMostJudged = 1 << 18;
  const double affordable =
      std::min(0.5 * static_cast<double>(epochs) * setup_.samples, 1.0 * kMostJudged / population_.size());
  const double least = setup_.options.objective.kind == Objective::Kind::Mean ? 4 : 32;
  return task_.is_stochastic() ? static_cast<int>(std::clamp(affordable, least, 1024.0)) : 1;
}

void Search::train(Run& run, std::int64_t epochs) {
  const double factor = cooling(run);
  const bool tied = setup_.options.mode == Mode::Hindsight;
  for (const std::int64_t end = run.epochs + epochs; run.epochs < end && !cancelled_;) {
    const double start = now();
    const double epoch_seconds = epoch_step_seconds_ * outlook_.horizon;
    const double left = run.deadline - start - judging_seconds_;
    if (run.epochs > 0 && left < epoch_seconds / 2) {
      run.last_round = true;
      break;
    }
    const double fitting =
        epoch_seconds > 0 ? std::max(std::min(kLaunchSeconds, left) / epoch_seconds, 1.0) : 1;
    const int count = static_cast<int>(std::min(fitting, static_cast<double>(end - run.epochs)));
    population_.train(outlook_, epoch_, count, factor);
    epoch_ += tied ? 0 : count;
    run.epochs += count;
    epoch_step_seconds_ = (now() - start) / count / outlook_.horizon;
  }
}

void Search::restart_faulty(std::span<const Score> scores) {
  for (int plan = 0; plan < population_.size(); ++plan) {
    // A gradient that is lost in one sample does little harm, so that alone ends no plan of a stochastic
    // problem.
    const bool lost_gradient = population_.take_fault(plan) && !task_.is_stochastic();
    if (scores[plan].is_number() && !lost_gradient) {
      continue;
    }
    if (!nan_reported_) {
      population_.read(plan, buffer());
      const int width = static_cast<int>(task_.slots().size());
      const Program step =
          scores[plan].is_number() ? task_.training({setup_.options.relax}).program : task_.judging();
      const CheckedModel& model = task_.model();
      const std::optional<Span> origin = nan_origin(step, outlook_, buffer(), width);
      setup_.warn(
          model.quote(origin.value_or(model[model.reward].span),
                      std::string("warning: some plans were restarted because ") +
                          (origin ? "this was not finite under them" : "this reward's gradient overflowed")));
      nan_reported_ = true;
    }
    population_.restart(plan, outlook_);
  }
}

void Search::add_multipliers(Run& run) {
  const double seconds = seconds_of([&] {
    auto trainer =
        std::make_unique<Trainer>(kernels_.backend, task_.training({setup_.options.relax, true}).program,
                                  setup_.job(task_, task_.multipliers()));
    trainer->load();
    population_.add_multipliers(std::move(trainer), outlook_.horizon);
  });
  late_compile_seconds_ += seconds;
  run.start += seconds;
  run.deadline += seconds;
  run.rounds_at_gain = run.rounds;
}

double Search::contest(Run& run, int samples) {
  const Champion::Verdict verdict = champion_.contest(outlook_, samples);
  if (verdict.milestone) {
    run.epochs_at_gain = run.epochs;
    run.rounds_at_gain = run.rounds;
  }
  return verdict.gain;
}

void Search::judge(Run& run, int samples) {
  const double start = now();
  kernels_.judge->redraw();
  const std::span<const Score> scores = population_.score(*kernels_.judge, outlook_, samples);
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
  training_gain_ += contest(run, task_.is_stochastic() ? std::max(8 * samples, 64) / 16 * 16 : 1);
  restart_faulty(scores_);
  if (!run.budget.epochs && population_.size() >= kLeastRacers) {
    population_.select(scores_, outlook_);
  }
  judging_seconds_ = now() - start;

  // Most constraints never bind. Multipliers are compiled in once the most rewarding plan breaks one.
  const Score& richest = *std::ranges::max_element(scores_, {}, &Score::value);
  if (richest.is_number() && !richest.is_feasible() && !population_.has_multipliers() &&
      task_.multipliers() > 0 && !is_over(run)) {
    add_multipliers(run);
  }
}

void Search::climb(Run& run, std::int64_t epochs) {
  constexpr double kLeastClimbing = 0.15;
  constexpr double kMostClimbing = 2;
  const int samples = task_.is_stochastic() ? knob("CS", 16) : 1;
  climbing_credit_ += climbing_ * static_cast<double>(epochs) * setup_.samples / samples * knob("CM", 1);
  if (climbing_credit_ < 6) {
    return;
  }
  if (!climber_) {
    climber_.emplace(task_, *kernels_.judge, std::min(population_.size(), 256), setup_.look_ahead, random_);
  }
  climber_->start(champion_.steps(outlook_.horizon), outlook_, samples);
  const auto has_time = [&] { return !cancelled_ && now() + 3 * judging_seconds_ < run.deadline; };
  for (; climbing_credit_ >= 1 && has_time(); --climbing_credit_) {
    climber_->climb(outlook_, samples, population_.trainer());
  }
  climbing_credit_ = 0;
  double gain = 0;
  if (climber_->take_best(buffer())) {
    champion_.challenge(buffer());
    gain = contest(run, task_.is_stochastic() ? 128 : 1);
    population_.adopt(champion_.steps(outlook_.horizon));
  }
  // Effort goes to whichever gained more for it.
  const double trained = std::exchange(training_gain_, 0);
  const double factor = gain > trained * climbing_ ? 1.4 : (trained > 0 ? 0.6 : 1);
  climbing_ = std::clamp(climbing_ * factor, kLeastClimbing, kMostClimbing);
}

Progress Search::progress(const Run& run) const {
  return {step_, run.epochs, now() - run.start, champion_.score().value};
}

Progress Search::improve(const Budget& budget) {
  Run run{budget, now()};
  const bool hindsight = setup_.options.mode == Mode::Hindsight;
  if (hindsight && !budget.epochs && !budget.seconds) {
    run.budget.epochs = kHindsightEpochs;
  }
  const double cap = setup_.is_online() ? kOnlineCapSeconds : kOfflineCapSeconds;
  run.deadline = run.start + budget.seconds.value_or(run.budget.epochs ? kInfinity : cap);
  if (setup_.options.objective.kind != Objective::Kind::Mean && !is_over(run)) {
    population_.calibrate(population_.score(*kernels_.judge, outlook_, judging_samples(0)), outlook_);
  }
  if (hindsight && !population_.has_multipliers() && task_.multipliers() > 0) {
    add_multipliers(run);
  }
  for (; !is_over(run); ++run.rounds) {
    const std::int64_t epochs = round_epochs(run);
    const std::int64_t before = run.epochs;
    train(run, epochs);
    if (!hindsight) {
      judge(run, judging_samples(run.epochs - before));
    }
    if (!hindsight && !run.budget.epochs && !is_over(run)) {
      climb(run, epochs);
    }
    if (setup_.options.on_progress) {
      setup_.options.on_progress(progress(run));
    }
  }
  if (hindsight) {
    population_.read(0, buffer().first(task_.slots().size()));
  }
  return progress(run);
}

} // namespace gradplan
