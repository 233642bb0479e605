#include "planner/belief/particle_filter.hpp"

#include "compiler/programs/decision_step.hpp"
#include "compiler/programs/episode.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace gradplan {
namespace {

constexpr struct {
  /// More particles lose less, and take more of a decision's time: about this share.
  double least = 256;
  double most = 4096;
  double time_share = 0.04;
  /// What one costs for each of its values, and for each addition of its step.
  double value_seconds = 4e-9;
  double work_seconds = 1e-10;
  /// Of all draws together. A huge state has fewer particles, down to `fewest`.
  double most_values = 8e6;
  double fewest = 32;
  /// One spare for so many, and the logarithm of its weight.
  int per_spare = 8;
  double spare_log = -7;
  /// What each impossible value of an observation adds to it. The nearest particles then win if none fits.
  double miss_log = -50;
  /// Each particle is drawn up to so often while the effective size is below this share.
  int most_draws = 16;
  double least_share = 0.125;
  /// Where there is no density, this share of the samples fits: the nearest, and none whose distance's
  /// logarithm is so far above the least, as it is where some are exact. The others lose less than a miss
  /// does.
  double near_share = 1.0 / 32;
  double widest_gap = 8;
  double far_log = -25;
} kFilter;

int action_and_observation(const Dynamics& dynamics) {
  return dynamics.action_encoding.size() + dynamics.observation_encoding.size();
}

} // namespace

int ParticleFilter::affordable(const Task& task, double seconds) {
  const double size = task.dynamics().state_encoding.size() + 1;
  const double each = kFilter.value_seconds * size + kFilter.work_seconds * work(task.exact_step());
  const double wanted = std::clamp(kFilter.time_share * seconds / each, kFilter.least, kFilter.most);
  return static_cast<int>(std::bit_floor(
      static_cast<unsigned>(std::max(std::min(wanted, kFilter.most_values / size), kFilter.fewest))));
}

ParticleFilter::ParticleFilter(const Task& task, const Backend& backend, int count, std::uint64_t seed)
    : step_(filter_program(task.dynamics())), count_(count),
      rollouts_(backend, step_, action_and_observation(task.dynamics()), {.batch = count}), random_(seed),
      parameters_(backend, 1, kernel::kPlanHeader + action_and_observation(task.dynamics())),
      start_(encode_start(task.dynamics(), task.model().initial_state)), row_(start_.size() - 1) {
  rollouts_.load();
  const int lanes = rollouts_.plan().lanes();
  const int rows = rollouts_.plan().tiles(count + count / kFilter.per_spare) * lanes;
  particles_ = TiledArray(backend, rows, std::ssize(row_), lanes);
  before_ = TiledArray(backend, rows, std::ssize(row_), lanes);
  most_draws_ = static_cast<int>(std::clamp<double>(
      kFilter.most_values / rows / static_cast<double>(start_.size()), 1, kFilter.most_draws));
  reset();
  // The largest update takes now all the memory that any needs.
  weigh(most_draws_);
}

void ParticleFilter::reset() {
  for (int row = 0; row < particles_.rows(); ++row) {
    particles_.write(row, 0, std::span(start_).first(row_.size()));
  }
}

void ParticleFilter::continue_from(const ParticleFilter& other) {
  random_ = other.random_; // Or each update of the model would repeat the same draws.
  const std::int64_t slots = std::min(particles_.slots(), other.particles_.slots()); // One may have a clock.
  for (int row = 0; row < particles_.rows(); ++row) {
    const int spares = other.particles_.rows() - other.count_;
    const int from = row < count_ ? row % other.count_ : other.count_ + row % spares;
    particles_.write(row, 0, other.particles_, from, 0, slots);
    before_.write(row, 0, other.before_, from, 0, slots);
  }
}

void ParticleFilter::set_clock(int slot, double clock) {
  for (int row = 0; row < particles_.rows(); ++row) {
    particles_.set(row, slot, clock);
  }
}

void ParticleFilter::keep_nearest() {
  weights_ = distances_;
  const auto last = weights_.begin() +
                    static_cast<std::ptrdiff_t>(kFilter.near_share * static_cast<double>(weights_.size()));
  std::ranges::nth_element(weights_, last);
  const double limit = std::min(*last, std::ranges::min(weights_) + kFilter.widest_gap);
  std::ranges::transform(logs_, distances_, logs_.begin(), [&](double log, double distance) {
    return distance > limit ? log + kFilter.far_log : log;
  });
}

double ParticleFilter::normalise() {
  weights_ = logs_;
  const double highest = std::ranges::max(weights_);
  double total = 0;
  double squares = 0;
  double spare = 0;
  for (int sample = 0; sample < std::ssize(weights_); ++sample) {
    double& weight = weights_[sample];
    weight = std::isfinite(highest) ? std::exp(weight - highest) : 1;
    total += weight;
    squares += weight * weight;
    spare += is_spare(sample) ? weight : 0;
  }
  std::ranges::for_each(weights_, [&](double& weight) { weight /= total; });
  return (total - spare) * (total - spare) / squares;
}

double ParticleFilter::weigh(int draws) {
  const int samples = draws * particles_.rows();
  rollouts_.run({.start = start_,
                 .sample_starts = &particles_,
                 .actions = &parameters_,
                 .samples = samples,
                 .seed = static_cast<unsigned>(random_.seed()),
                 .recording = kernel::Recording::AllRollouts});
  for (std::vector<double>* values : {&logs_, &distances_, &weights_}) {
    values->resize(samples);
  }
  fits_ = false;
  bool has_distances = false;
  for (int sample = 0; sample < samples; ++sample) {
    const double misses = rollouts_.total(0, sample, kernel::Illegal);
    const double distance = rollouts_.total(0, sample, kernel::Broken);
    const double log = rollouts_.total(0, sample, kernel::Reward) + kFilter.miss_log * misses;
    const bool is_number = std::isfinite(log + distance);
    logs_[sample] = is_number ? log + (is_spare(sample) ? kFilter.spare_log : 0) : -kInfinity;
    distances_[sample] = is_number ? distance : kInfinity;
    has_distances |= distance != 0;
    fits_ |= is_number && misses == 0;
  }
  if (has_distances) {
    keep_nearest();
  }
  return normalise();
}

void ParticleFilter::resample() {
  const auto copy = [&](int sample, int row) {
    rollouts_.read_record(0, sample, 0, row_);
    before_.write(row, 0, row_);
  };
  double due = random_.uniform();
  const int last = static_cast<int>(weights_.size()) - 1;
  for (int sample = 0, row = 0; row < count_; ++sample) {
    for (due -= weights_[sample] * count_; (due < 0 || sample == last) && row < count_; due += 1) {
      copy(sample, row++);
    }
  }
  for (int row = count_; row < particles_.rows(); ++row) {
    copy(row, row);
  }
  std::swap(particles_, before_);
}

bool ParticleFilter::update(std::span<const double> action, std::span<const double> observation,
                            const std::function<bool()>& has_time) {
  parameters_.write(0, kernel::kPlanHeader, action);
  parameters_.write(0, kernel::kPlanHeader + std::ssize(action), observation);
  for (int draws = 1;
       (weigh(draws) < kFilter.least_share * count_ || !fits_) && draws < most_draws_ && has_time();) {
    draws = std::min(4 * draws, most_draws_);
  }
  resample();
  return fits_;
}

void ParticleFilter::sample(std::span<double> states) const {
  // Copies of a particle are neighbours, and steps of the golden ratio spread over them evenly.
  const unsigned stride = static_cast<unsigned>(0.618034 * count_) | 1U;
  for (unsigned i = 0; i < states.size() / start_.size(); ++i) {
    const std::span<double> state = states.subspan(i * start_.size(), start_.size());
    particles_.read(static_cast<int>(i * stride % count_), 0, state.first(row_.size()));
    state.back() = 1;
  }
}

} // namespace gradplan
