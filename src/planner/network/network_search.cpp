#include "planner/network/network_search.hpp"

#include "planner/search/pacing.hpp"
#include "runtime/clock.hpp"

#include <algorithm>

namespace gradplan {
namespace {

constexpr double kLaunchSeconds = 0.01;
constexpr double kReportSeconds = 0.05;
constexpr int kRounds = 30;
/// Fewer epochs would not show what a recipe is worth.
constexpr std::int64_t kLeastRoundEpochs = 15;
/// As shares of a heat: when copies start to replace the losers, when only the finalists are left, and when
/// the rates start to cool.
constexpr double kGrace = 0.1;
constexpr double kThinned = 0.4;
constexpr double kHot = 0.5;

/// The share of the time after which a race that is stuck no longer starts over.
constexpr double kLastRestart = 0.8;

double share_spent(const Budget& budget, std::int64_t epochs, double seconds) {
  const auto share = [](double used, double all) { return used < all ? used / all : 1; };
  return std::max(budget.epochs ? share(static_cast<double>(epochs), static_cast<double>(*budget.epochs)) : 0,
                  budget.seconds ? share(seconds, *budget.seconds) : 0);
}

} // namespace

Progress NetworkSearch::progress() const {
  const double seconds = now() - start_;
  const Budget limit = budget_.epochs || budget_.seconds ? budget_ : Budget{{}, kOfflineCapSeconds};
  Progress result{0, epochs_, seconds, race_.best().value};
  result.spent = share_spent(limit, epochs_, seconds);
  return result;
}

void NetworkSearch::report() {
  reported_ = now();
  if (setup_.options.on_progress) {
    setup_.options.on_progress(progress());
  }
}

/// The last judging must fit too.
double NetworkSearch::spent(const Heat& heat) const {
  return cancelled_
             ? 1
             : share_spent(heat.budget, epochs_ - heat.first_epoch, now() - heat.start + judging_seconds_);
}

/// A multiple of what the device runs side by side, so that no core idles.
int NetworkSearch::runners_at(double spent) const {
  const NetworkKernels& kernels = race_.kernels();
  const int abreast =
      kernels.backend.device->info().processors / kernels.trainer.kernel().tiles(setup_.samples);
  const double finalists = std::min(std::max(abreast, 2), setup_.plans);
  const double groups = std::pow(setup_.plans / finalists, 1 - std::min(spent / kThinned, 1.0));
  return static_cast<int>(std::round(groups) * finalists);
}

/// About a tenth of what the epochs cost.
int NetworkSearch::judged_samples(std::int64_t epochs) const {
  constexpr std::int64_t kTile = 16;
  const std::int64_t tiles =
      std::clamp<std::int64_t>(epochs * std::max(setup_.samples, 8) / 4 / kTile, 1, 256);
  return blueprint_.task().is_stochastic() ? static_cast<int>(tiles * kTile) : 1;
}

/// With fixed epochs and no time limit, nothing that changes the result depends on the clock.
void NetworkSearch::train_round(const Heat& heat) {
  const std::int64_t first = epochs_;
  const double begun = spent(heat);
  const double cooling = std::clamp((1 - begun) / (1 - kHot), 0.02, 1.0);
  std::int64_t last = std::numeric_limits<std::int64_t>::max();
  if (const std::optional<std::int64_t> all = heat.budget.epochs) {
    last = first + std::min(std::max(*all / kRounds, kLeastRoundEpochs), *all - (first - heat.first_epoch));
  }
  const auto has_time = [&] {
    return !heat.budget.seconds || epochs_ - first < kLeastRoundEpochs || spent(heat) < begun + 1.0 / kRounds;
  };
  while (epochs_ < last && spent(heat) < 1 && has_time()) {
    const double left = heat.budget.seconds.value_or(kInfinity) * (1 - spent(heat));
    const double fitting =
        epoch_seconds_ > 0 ? std::min(kLaunchSeconds, left) / epoch_seconds_ / race_.runners() : 1;
    const int epochs = static_cast<int>(std::clamp(fitting, 1.0, static_cast<double>(last - epochs_)));
    epoch_seconds_ = seconds_of([&] { race_.train(epochs, cooling); }) / epochs / race_.runners();
    epochs_ += epochs;
    rollout_steps_ += std::int64_t{epochs} * race_.runners() * setup_.samples * setup_.horizon;
    if (now() > reported_ + kReportSeconds) {
      report();
    }
  }
}

void NetworkSearch::run_heat(const Budget& budget) {
  judging_seconds_ = 0;
  Heat heat{budget, now(), epochs_};
  const double seconds = budget.seconds.value_or(kInfinity);
  const double end = heat.start + seconds;
  if (spent(heat) < 1) {
    race_.line_up();
    judging_seconds_ = (now() - heat.start) / 2;
  }
  while (spent(heat) < 1) {
    const std::int64_t first = epochs_;
    train_round(heat);
    judging_seconds_ = seconds_of([&] { race_.judge(judged_samples(epochs_ - first)); });
    if (!budget.epochs && !cancelled_) {
      if (const double left = end - now(); race_.is_stuck() && left > (1 - kLastRestart) * seconds) {
        heat = {{{}, left}, now(), epochs_};
        race_.start_over();
      } else {
        race_.select(runners_at(spent(heat)), spent(heat) > kGrace);
      }
    }
    report();
  }
}

/// Heats of twice the length follow each other until one gains little.
void NetworkSearch::converge() {
  constexpr double kLittle = 0.01;
  constexpr int kHeats = 4;
  double seconds = kOfflineCapSeconds / ((1 << kHeats) - 1);
  for (int heat = 0; heat < kHeats && !cancelled_; ++heat, seconds *= 2) {
    const Score before = race_.best();
    run_heat({{}, std::min(seconds, kOfflineCapSeconds - (now() - start_))});
    // A slow problem's first heats end before they have shown anything.
    const bool was_tried = heat > 0 && epochs_ > kRounds * kLeastRoundEpochs;
    if (was_tried && before.is_feasible() &&
        race_.best().value - before.value <= kLittle * std::abs(before.value)) {
      break;
    }
  }
}

Progress NetworkSearch::improve(const Budget& budget) {
  budget_ = budget;
  reported_ = start_ = now();
  epochs_ = 0;
  if (blueprint_.task().slots().empty()) {
    return progress();
  }
  budget.epochs || budget.seconds ? run_heat(budget) : converge();
  if (epochs_ == 0 && budget.seconds > 0 && budget.epochs != 0 && !cancelled_) {
    setup_.warn("warning: the time was too short for even one epoch, so the network was not improved");
  }
  return progress();
}

} // namespace gradplan
