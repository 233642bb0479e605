#include "runtime/reference/random.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace gradplan::reference {
namespace {

/// Counts up to about this are drawn one event at a time.
constexpr double few_events = 16;

} // namespace

double Random::exponential() {
  return -std::log(uniform());
}

double Random::normal() {
  const double radius = std::sqrt(2 * exponential());
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

double Random::student(double degrees) {
  const double numerator = normal() * std::sqrt(degrees / 2);
  return numerator * std::exp(-log_gamma(degrees / 2) / 2);
}

// Marsaglia and Tsang's rejection from a cubed normal.
double Random::gamma(double shape) {
  if (shape < 1) {
    return std::exp(log_gamma(shape));
  }
  const double d = shape - (1.0 / 3);
  const double c = 1 / (3 * std::sqrt(d));
  while (true) {
    const double z = normal();
    const double root = 1 + (c * z);
    const double v = root * root * root;
    if (v > 0 && -exponential() < (z * z / 2) + (d * (1 - v + std::log(v)))) {
      return d * v;
    }
  }
}

double Random::log_gamma(double shape) {
  if (shape >= 1) {
    return std::log(gamma(shape));
  }
  const double boosted = std::log(gamma(shape + 1));
  return boosted - (exponential() / shape);
}

double Random::beta(double a, double b) {
  const double first = log_gamma(a);
  return 1 / (1 + std::exp(log_gamma(b) - first));
}

// The median of n uniforms is a beta variate, and settles half of the trials at once.
double Random::binomial(double trials, double probability) {
  double successes = 0;
  while (trials > few_events && probability > 0 && probability < 1) {
    const double rank = std::floor(trials / 2) + 1;
    const double median = beta(rank, trials + 1 - rank);
    if (median < probability) {
      successes += rank;
      trials -= rank;
      probability = (probability - median) / (1 - median);
    } else {
      trials = rank - 1;
      probability /= median;
    }
  }
  if (trials > few_events) {
    return probability > 0 ? successes + trials : successes;
  }
  for (int i = 0; i < trials; ++i) {
    successes += uniform() < probability ? 1 : 0;
  }
  return successes;
}

// The time of a Poisson process's n-th event is a gamma variate, which skips most of the events.
double Random::poisson(double rate) {
  double events = 0;
  while (rate > few_events && std::isfinite(rate)) {
    const double skipped = std::floor(rate * 0.875);
    const double time = gamma(skipped);
    if (time >= rate) {
      return events + binomial(skipped - 1, rate / time);
    }
    events += skipped;
    rate -= time;
  }
  if (!std::isfinite(rate)) {
    return rate;
  }
  const double least = std::exp(-rate);
  double product = uniform();
  while (product > least) {
    product *= uniform();
    ++events;
  }
  return events;
}

int Random::pick(std::span<const double> weights, double total) {
  double rest = uniform() * total;
  int last_possible = 0;
  for (int i = 0; i < static_cast<int>(weights.size()) && rest >= 0; ++i) {
    last_possible = weights[i] > 0 ? i : last_possible;
    rest -= weights[i];
  }
  return last_possible;
}

} // namespace gradplan::reference
