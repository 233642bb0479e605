#include "planner/network/network_race.hpp"

#include "planner/network/normalise.hpp"
#include "planner/policy/policy_data.hpp"
#include "planner/search/score_returns.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace gradplan {
namespace {

constexpr int kWatchedSamples = 16;
constexpr int kStuckRounds = 3;
constexpr double kUsualBoldness = 0.3;

} // namespace

NetworkRace::NetworkRace(const Blueprint& blueprint, const Setup& setup,
                         std::unique_ptr<NetworkKernels> kernels)
    : blueprint_(blueprint), setup_(setup), kernels_(std::move(kernels)),
      random_(stream_seed(setup.options.execution.seed, Stream::Choices)), recipes_(champion_row() + 1),
      scores_(recipes_.size()), champion_(blueprint.idle()), is_trained_(setup.options.start != nullptr) {
  if (is_trained_) {
    const PolicyData& saved = policy_data(*setup.options.start);
    champion_ = blueprint.adapt(std::get<Network>(saved.content));
    recipes_.back() = NetworkRecipe::from_names(saved.training);
  }
  enter(champion_row(), champion_);
  score(champion_row(), 1, watched_samples(), false);
  best_ = scores_.back();
  reward_scale_ = best_.is_number() ? std::max(std::abs(best_.value) / setup_.horizon, 0.01) : 1;
}

void NetworkRace::enter(int row, const Network& network) {
  kernels_->bank.write(row, network);
  kernels_->bank.forget(row);
}

void NetworkRace::copy(int from, int to) {
  if (from != to) {
    kernels_->bank.copy(from, to);
    recipes_[to] = recipes_[from];
    scores_[to] = scores_[from];
  }
}

void NetworkRace::score(int first, int count, int samples, bool watches) {
  NetworkRollouts& rollouts = kernels_->rollouts;
  rollouts.run(kernels_->bank, {first, count, samples, blueprint_.task().model().discount, round_, watches});
  returns_.resize(samples);
  for (int network = 0; network < count; ++network) {
    double illegal = 0;
    double broken = 0;
    for (int sample = 0; sample < samples; ++sample) {
      returns_[sample] = rollouts.total(network, sample, kernel::Reward);
      illegal += rollouts.total(network, sample, kernel::Illegal) / samples;
      broken += rollouts.total(network, sample, kernel::Broken) / samples;
    }
    const Score& score = scores_[first + network] =
        score_returns(returns_, illegal, broken, setup_.options.objective);
    if (score.is_number() && blueprint_.job().risk != kernel::Risk::Mean) {
      kernels_->bank.settings().set(first + network, kernel::Level, score.level);
      kernels_->bank.settings().set(first + network, kernel::Spread, score.spread);
    }
  }
}

void NetworkRace::renormalise(int row, int samples, bool trained) {
  Network network = blueprint_.idle();
  kernels_->bank.read(row, network);
  normalise(network, blueprint_, kernels_->rollouts, row, samples, trained);
  kernels_->bank.write(row, network);
}

int NetworkRace::watched_samples() const {
  return blueprint_.task().is_stochastic() ? kWatchedSamples : 1;
}

void NetworkRace::line_up() {
  fill(runners_, is_trained_ ? (champion_row() - runners_ + 1) / 2 : 0);
}

void NetworkRace::start_over() {
  fill(0, 0);
  for (int row = 0; setup_.training.exploration && row < runners_; ++row) {
    recipes_[row].wanderlust = random_.chance(0.7) ? random_.log_between(1, 100) : 0;
    recipes_[row].whim = random_.uniform();
  }
}

bool NetworkRace::is_stuck() const {
  return tied_rounds_ >= kStuckRounds;
}

/// Keeps the first `left` runners, and follows them with `heirs` of the champion and then with new networks.
void NetworkRace::fill(int left, int heirs) {
  runners_ = champion_row();
  tied_rounds_ = 0;
  for (int row = left; row < left + heirs; ++row) {
    copy(champion_row(), row);
    if (row > left) {
      recipes_[row].vary(random_);
    }
  }
  for (int row = left + heirs; row < runners_; ++row) {
    const double boldness = std::min(random_.log_between(0.02, 2), 1.0);
    const double reach = random_.log_between(0.5, 30);
    const bool is_standard = row == 0 && epoch_ == 0;
    recipes_[row] = is_standard ? NetworkRecipe::standard(blueprint_.task()) : NetworkRecipe::drawn(random_);
    enter(row, is_standard ? blueprint_.draw(kUsualBoldness, 1, random_)
                           : blueprint_.draw(boldness, reach, random_));
  }
  if (left < runners_) {
    score(0, runners_, watched_samples(), true);
  }
  for (int row = left + heirs; row < runners_; ++row) {
    renormalise(row, watched_samples(), false);
  }
}

void NetworkRace::train(int epochs, double cooling) {
  // The steps of a wide layer's weights add up, so it takes smaller ones.
  constexpr double kUsualWidth = 128;
  const std::vector<int>& hidden = blueprint_.job().shape.hidden;
  const double pace =
      hidden.empty() ? cooling : cooling * std::min(kUsualWidth / std::ranges::max(hidden), 1.0);
  for (int row = 0; row < runners_; ++row) {
    recipes_[row].apply(kernels_->bank.settings(), row,
                        setup_.options.learning_rate.value_or(pace * recipes_[row].rate),
                        blueprint_.task().model().discount, reward_scale_, cooling);
  }
  kernels_->trainer.run(kernels_->bank, runners_, epoch_, epochs);
  epoch_ += epochs;
}

/// Whether, next to the noise, the better half of the runners score alike and no better than the champion.
bool NetworkRace::is_tied() const {
  const Score& leader = scores_[ranking_[0]];
  const double tolerance = 0.01 * leader.spread + 1e-6 * std::abs(leader.value);
  return runners_ > 1 && std::abs(leader.value - scores_[ranking_[runners_ / 2]].value) <= tolerance &&
         leader.value - scores_.back().value <= tolerance;
}

void NetworkRace::judge(int samples) {
  ++round_;
  if (blueprint_.task().is_stochastic()) {
    score(champion_row(), 1, samples, false);
  }
  score(0, runners_, samples, true);
  ranking_.resize(runners_);
  std::iota(ranking_.begin(), ranking_.end(), 0);
  std::ranges::stable_sort(ranking_, [&](int a, int b) { return scores_[a].beats(scores_[b]); });
  tied_rounds_ = is_tied() ? tied_rounds_ + 1 : 0;
  if (scores_[ranking_[0]].beats(scores_.back())) {
    copy(ranking_[0], champion_row());
    kernels_->bank.read(champion_row(), champion_);
    is_trained_ = true;
  }
  best_ = scores_.back();
  for (int row = 0; row < runners_; ++row) {
    renormalise(row, samples, true);
  }
}

void NetworkRace::select(int count, bool varies) {
  count = std::min(count, runners_);
  const int kept = varies ? (count + 1) / 2 : count;
  // The runners that stay move to the first rows, which are the ones that train.
  std::vector<bool> taken(count);
  for (int place = 0; place < kept; ++place) {
    if (ranking_[place] < count) {
      taken[ranking_[place]] = true;
    }
  }
  for (int place = 0; place < count; ++place) {
    if (place < kept && ranking_[place] < count) {
      continue;
    }
    const int row = static_cast<int>(std::ranges::find(taken, false) - taken.begin());
    taken[row] = true;
    copy(ranking_[place < kept ? place : random_.below(random_.below(kept) + 1)], row);
    ranking_[place] = row;
    if (place >= kept) {
      recipes_[row].vary(random_);
    }
  }
  runners_ = count;
  for (int row = 0; varies && row < runners_; ++row) {
    recipes_[row].wanderlust = 0;
  }
}

} // namespace gradplan
