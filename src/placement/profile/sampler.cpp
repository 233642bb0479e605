#include "placement/profile/sampler.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

constexpr double kRunSeconds = 0.01;
constexpr double kMostUnits = 1e6;
constexpr std::size_t kLeastRepeats = 5;

double quantile(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], place - std::floor(place));
}

} // namespace

Timing summarize_samples(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  return {quantile(seconds, 0.5), quantile(seconds, 0.1), quantile(seconds, 0.9),
          static_cast<int>(seconds.size())};
}

bool overlap(const Timing& a, const Timing& b) {
  return a.p10 <= b.p90 && b.p10 <= a.p90;
}

bool is_unsteady(const Timing& timing) {
  return timing.p90 > 1.5 * timing.p10;
}

double Sampler::once(const std::string& name, const std::function<void()>& work) {
  const double start = kWallClock.now();
  const double seconds = kWallClock.seconds_of(work);
  trace_.push_back({name, device_, start - origin_, seconds});
  return seconds;
}

Timing Sampler::steady(const std::string& name, const std::function<void(int)>& work, int* count) {
  const double wanted = std::min(kRunSeconds, sample_seconds_ / kLeastRepeats);
  int units = 1;
  // Each size is timed with less of a launch's overhead in it than the last.
  for (int attempt = 0; attempt < 3; ++attempt) {
    const double seconds = once(name + " (warm-up)", [&] { work(units); });
    units = static_cast<int>(std::clamp(units * wanted / seconds, 1.0, kMostUnits));
    if (seconds > sample_seconds_) {
      break;
    }
  }
  std::vector<double> samples;
  for (const double end = kWallClock.now() + sample_seconds_;
       samples.size() < kLeastRepeats || kWallClock.now() < end;) {
    samples.push_back(once(name, [&] { work(units); }) / units);
  }
  if (count != nullptr) {
    *count = units;
  }
  return summarize_samples(std::move(samples));
}

double Sampler::median(const std::string& name, const std::function<void()>& work) {
  const auto repeated = [&](int count) {
    for (int done = 0; done < count; ++done) {
      work();
    }
  };
  return steady(name, repeated).median;
}

} // namespace gradplan
