#include "planner/network/network_search.hpp"

#include "planner/network/knob.hpp"
#include "planner/pacing.hpp"
#include "runtime/clock.hpp"

#include <algorithm>
#include <ctime>

namespace gradplan {
namespace {

constexpr double kLaunchSeconds = 0.01;
// TEMP
double cpu_now() {
  return KNOB("KCPU", 0) ? clock() / (1.0 * CLOCKS_PER_SEC) / KNOB("KCPU", 0) : now();
}

double share_spent(const Budget& budget, std::int64_t epochs, double seconds) {
  const auto share = [](double used, double all) { return used < all ? used / all : 1; };
  return std::max(budget.epochs ? share(static_cast<double>(epochs), static_cast<double>(*budget.epochs)) : 0,
                  budget.seconds ? share(seconds, *budget.seconds) : 0);
}

double cooling_at(double spent) {
  const double hot = KNOB("KHOT", 0.5);
  return std::clamp((1 - spent) / (1 - hot), 0.02, 1.0);
}

} // namespace

Progress NetworkSearch::progress() const {
  const double seconds = now() - start_;
  const Budget limit = budget_.epochs || budget_.seconds ? budget_ : Budget{{}, kOfflineCapSeconds};
  return {0, epochs_, seconds, race_.best().value, share_spent(limit, epochs_, seconds)};
}

int NetworkSearch::finalists() const {
  const NetworkKernels& kernels = race_.kernels();
  return std::max(kernels.backend.device->info().processors / kernels.trainer.kernel().tiles(setup_.samples),
                  2);
}

/// About a tenth of what the epochs cost.
int NetworkSearch::judged_samples(std::int64_t epochs) const {
  constexpr std::int64_t kTile = 16;
  const auto tiles =
      std::clamp<std::int64_t>(epochs * std::max<std::int64_t>(setup_.samples, 8) / 4 / kTile, 1, 256);
  return blueprint_.task().is_stochastic() ? static_cast<int>(tiles * kTile) : 1;
}

void NetworkSearch::run_heat(const Budget& budget) {
  const int kRounds = KNOB("KROUNDS", 30);
  const std::int64_t kLeastRoundEpochs = KNOB("KLEAST", 15);
  const double start = cpu_now();
  const std::int64_t before = epochs_;
  // The last judging must fit too.
  const auto spent = [&] {
    return cancelled_ ? 1 : share_spent(budget, epochs_ - before, cpu_now() - start + judging_seconds_);
  };
  if (share_spent(budget, 0, 0) >= 1 || cancelled_) {
    return;
  }
  race_.line_up();
  const int field = race_.runners();
  judging_seconds_ = cpu_now() - start;
  do {
    const std::int64_t first = epochs_;
    const double end = spent() + 1.0 / kRounds;
    while (spent() < 1 && (spent() < end || epochs_ - first < kLeastRoundEpochs)) {
      double count = epoch_seconds_ > 0 ? kLaunchSeconds / (epoch_seconds_ * race_.runners()) : 1;
      if (budget.epochs) {
        count = std::min<double>(count, *budget.epochs - (epochs_ - before));
      }
      const int epochs = static_cast<int>(std::clamp(count, 1.0, 1e3));
      const double t0 = cpu_now();
      race_.train(epochs, cooling_at(spent()));
      epoch_seconds_ = (cpu_now() - t0) / epochs / race_.runners();
      epochs_ += epochs;
      rollout_steps_ += std::int64_t{epochs} * race_.runners() * setup_.samples * setup_.horizon;
    }
    const double t0 = cpu_now();
    race_.judge(judged_samples(epochs_ - first));
    judging_seconds_ = cpu_now() - t0;
    if (!budget.epochs) {
      const double thinning = std::clamp(spent() / KNOB("KTHIN", 0.4), 0.0, 1.0);
      const int last = std::min(KNOB("KCPU", 0) ? 2 : finalists(), field);
      const int count = static_cast<int>(field * std::pow(1.0 * last / field, thinning) / last + 0.5) * last;
      race_.select(count, spent() > KNOB("KGRACE", 0.1));
    }
    if (setup_.options.on_progress) {
      setup_.options.on_progress(progress());
    }
  } while (spent() < 1);
}

/// Heats of twice the length follow each other until one gains little.
void NetworkSearch::converge() {
  constexpr double kLittle = 0.01;
  double gained = 0;
  for (double seconds = kOfflineCapSeconds / 15; now() - start_ + seconds / 2 < kOfflineCapSeconds;
       seconds *= 2) {
    const Score before = race_.best();
    run_heat({{}, std::min(seconds, kOfflineCapSeconds - (now() - start_))});
    const double gain = race_.best().value - before.value;
    if (cancelled_ || (before.is_feasible() && gain < kLittle * std::abs(before.value))) {
      break;
    }
    gained += gain;
  }
}

Progress NetworkSearch::improve(const Budget& budget) {
  budget_ = budget;
  start_ = now();
  epochs_ = 0;
  if (!blueprint_.task().slots().empty()) {
    budget.epochs || budget.seconds ? run_heat(budget) : converge();
  }
  return progress();
}

} // namespace gradplan
