#include "planner/population/network_population.hpp"

#include "core/trace_range.hpp"
#include "planner/policy/policy_data.hpp"
#include "planner/population/search_spaces.hpp"
#include "planner/search/batch_size.hpp"

#include <algorithm>
#include <numeric>

namespace gradplan {

NetworkPopulation::NetworkPopulation(Search& search, const NetworkDesign& design,
                                     std::unique_ptr<Trainer> trainer)
    : Population(search, std::move(trainer)), design_(design), edits_(*trainer_, design.flags()),
      values_(size_ + 1), incumbent_is_trained_(setup_.options.start != nullptr) {
  const PolicyData* saved = incumbent_is_trained_ ? &policy_data(*setup_.options.start) : nullptr;
  values_[0] =
      saved != nullptr ? from_saved(spaces::kNetworks, saved->training) : standard_values(spaces::kNetworks);
  if (saved != nullptr) {
    const auto& network = std::get<Network>(saved->content);
    write(0, design.adapt(network));
    if (saved->optimizer && design.has_same_slots(network)) {
      trainer_->restore_optimizer(0, parameter_slots(), *saved->optimizer);
    }
  } else {
    write(0, design.no_op());
  }
  search.incumbent.set(policy_, score(1, normalising_samples())[0]);
  set_reward_scale(search.incumbent.score());
  first_value_ = search.incumbent.score().value;
  copy(0, incumbent_row(), false);
  size_ = 0;
  // Rounds count their noise up from 0, and comparisons must draw other noise.
  search.state.noise = 1U << 31U;
}

Network NetworkPopulation::network(std::span<const double> policy) const {
  Network result = design_.no_op();
  unflatten(policy, edits_.layout(), result);
  return result;
}

std::map<std::string, double> NetworkPopulation::saved_hyper_parameters(int row) const {
  return to_saved(spaces::kNetworks, values_[row]);
}

std::vector<std::int64_t> NetworkPopulation::parameter_slots() const {
  return slots_of_weights(edits_.layout(), design_.no_op().layers);
}

std::span<const double> NetworkPopulation::policy(int member) {
  edits_.read(member, policy_);
  return policy_;
}

void NetworkPopulation::write(int row, const Network& network) {
  flatten(network, edits_.layout(), policy_);
  edits_.write(row, policy_);
}

void NetworkPopulation::take_in(NetworkPopulation& other) {
  size_ = std::min(other.size_, setup_.members);
  std::vector<int> best(other.size_);
  std::iota(best.begin(), best.end(), 0);
  std::ranges::stable_sort(best, {}, [&](int row) { return std::ranges::find(other.ranking_, row); });
  for (int row = 0; row < size_; ++row) {
    write(row, design_.adapt(other.network(other.policy(best[row]))));
    values_[row] = other.values_[best[row]];
  }
  // In a loop of their own, since they download all the rows, and each `write` would upload them again.
  if (design_.has_same_slots(other.design_.no_op())) {
    const std::vector<std::int64_t> slots = parameter_slots();
    for (int row = 0; row < size_; ++row) {
      trainer_->restore_optimizer(row, slots, other.optimizer_state(best[row]));
    }
  }
  reward_scale_ = other.reward_scale_;
  first_value_ = other.first_value_;
  has_broken_ |= other.has_broken_;
  if (size_ > 0) {
    score(size_, normalising_samples()); // For a risk objective's levels.
  }
}

void NetworkPopulation::copy(int from, int to, bool mutates) {
  edits_.copy(from, to);
  HyperParameters& values = values_[to] = values_[from];
  for (const Dimension& dimension : mutates ? spaces::kNetworks : SearchSpace()) {
    values[dimension.setting] =
        dimension.resample(dimension.perturb(values[dimension.setting], random_), random_);
  }
}

std::span<const Score> NetworkPopulation::score(int count, int samples) {
  const std::span<const Score> scores =
      trainer_->evaluate(search_.evaluator, {search_.start, count, samples, round_, true});
  for (int row = 0; row < count; ++row) {
    has_broken_ |= scores[row].is_number() && !scores[row].is_feasible();
    if (scores[row].is_number() && trainer_->job().has_risk()) {
      trainer_->settings().set(row, kernel::Level, scores[row].level);
      trainer_->settings().set(row, kernel::Spread, scores[row].spread);
    }
  }
  return scores;
}

std::span<const int> NetworkPopulation::evaluate(int samples) {
  const TraceRange range("evaluate");
  ++round_;
  return rank(score(size_, samples * pooled_));
}

std::span<const int> NetworkPopulation::rank(std::span<const Score> scores) {
  scores_.assign(scores.begin(), scores.end());
  ranking_.resize(scores.size());
  std::iota(ranking_.begin(), ranking_.end(), 0);
  std::ranges::stable_sort(ranking_, [&](int a, int b) { return scores[a].beats(scores[b]); });
  return ranking_;
}

/// Of the members from `first` on, by what they read when they were last scored.
void NetworkPopulation::normalise_inputs(int first, bool trained) {
  edits_.normalise(dynamic_cast<const NetworkEvaluator&>(search_.evaluator), first, size_ - first, trained);
}

void NetworkPopulation::begin(Pacer& pacer) {
  const TraceRange range("draw networks");
  const double affordable =
      (pacer.seconds_left() + kDeadline.grace_seconds) / likely_network_seconds(*trainer_);
  if (size_ == 0 && affordable < (setup_.chooses_batch() ? 1 : setup_.members)) {
    pacer.end_stage();
    return;
  }
  const double most = setup_.chooses_batch() ? affordable / kFit.least_epochs : kInfinity;
  full_size_ = static_cast<int>(std::clamp<double>(most, std::max(size_, 1), setup_.members));
  widening_ = 1;
  refill(size_, incumbent_is_trained_ ? (full_size_ - size_ + 1) / 2 : 0);
  pacer.set_members(size_);
}

/// Keeps the first members, and follows them with copies of the incumbent and then with new networks.
void NetworkPopulation::refill(int kept, int copies) {
  size_ = full_size_;
  pooled_ = 1;
  tied_rounds_ = 0;
  has_led_ = false;
  output_factor_ = 1;
  for (int row = kept; row < kept + copies; ++row) {
    copy(incumbent_row(), row, row > kept);
  }
  for (int row = kept + copies; row < size_; ++row) {
    double offset = std::min(
        random_.log_between(widening_ * kNetworkSelection.least_offset, kNetworkSelection.most_offset), 1.0);
    double reach =
        random_.log_between(widening_ * kNetworkSelection.least_reach, kNetworkSelection.most_reach);
    if (row == 0 && search_.state.epoch == 0) {
      offset = kNetworkSelection.usual_offset;
      reach = 1;
      values_[row] = standard_values(spaces::kNetworks);
      for (const auto& [setting, value] : spaces::kDiscreteNetworkStandard) {
        values_[row][setting] = setup_.discrete ? value : values_[row][setting];
      }
    } else {
      draw_values(spaces::kNetworks, values_[row], random_);
    }
    write(row, design_.draw(offset, reach, random_));
  }
  if (kept < size_) {
    score(size_, normalising_samples());
  }
  normalise_inputs(kept + copies, false);
}

void NetworkPopulation::apply(double annealing) {
  const std::vector<int>& hidden = design_.job().network->shape.hidden;
  const double factor =
      hidden.empty() ? annealing
                     : annealing * std::min(kNetworkSelection.usual_width / std::ranges::max(hidden), 1.0);
  const auto [last_leak, leak_power] =
      pools() ? std::pair(kNetworkSelection.pooled_last_leak, kNetworkSelection.pooled_leak_power)
              : std::pair(kNetworkSelection.last_leak, kNetworkSelection.leak_power);
  const double leak = std::lerp(last_leak, 1.0, std::pow(annealing, leak_power));
  // What is small beside the first rewards would rule a network that has learned to avoid most of those
  // costs.
  const double left = std::abs(search_.incumbent.score().value / first_value_);
  const double saturation = setup_.tunes_itself() && !setup_.discrete && left < 1 ? left : 1;
  TiledArray& settings = trainer_->settings();
  for (int row = 0; row < size_; ++row) {
    HyperParameters values = values_[row];
    values[kernel::Rate] =
        setup_.options.learning_rate.value_or(factor * values[kernel::Rate] / std::sqrt(output_factor_));
    values[kernel::SaturationPenalty] *= saturation;
    // A state that the model clips often lies at its invariant, where a margin's penalty would swamp the
    // reward.
    values[kernel::Margin] *= has_broken_ ? 1 : 0;
    write_settings(spaces::kNetworks, values, settings, row, reward_scale_, annealing);
    settings.set(row, kernel::Leak, leak);
    settings.set(row, kernel::OutputBoost, output_factor_ - 1);
    settings.set(row, kernel::Discount, search_.start.discount);
  }
}

/// Whether, next to the noise, the better half score alike and no better than the last incumbent.
bool NetworkPopulation::is_tied(const RoundResult& result) const {
  const Score& leader = scores_[ranking_[0]];
  const double tolerance =
      kNetworkSelection.tie_spread * leader.spread + kNetworkSelection.tie_value * std::abs(leader.value);
  return size_ > 1 && std::abs(leader.value - scores_[ranking_[size_ / 2]].value) <= tolerance &&
         result.comparison.lead <= tolerance;
}

/// Where fewer networks would be no faster, those that remain get the samples of the others. On the CPU that
/// takes a core for each, and whole tiles.
bool NetworkPopulation::pools() const {
  const Backend& backend = trainer_->backend();
  const bool fills_cores = backend.device->info().processors >= std::max(full_size_, kBatch.networks) &&
                           setup_.samples % trainer_->code().plan.lanes() == 0;
  return setup_.stochastic && setup_.can_widen() && trainer_->can_pool() &&
         (backend.kind == DeviceKind::Gpu || fills_cores);
}

/// Unless they pool, a multiple of what the device runs side by side, so that no core idles.
int NetworkPopulation::size_at(double spent) const {
  if (pools()) {
    const double halvings = std::log2(std::max(1.0 * full_size_ / kFill.pooled_networks, 1.0));
    return full_size_ >> static_cast<int>(halvings * std::min(spent / kFill.networks_pooled_by, 1.0));
  }
  const int side_by_side =
      trainer_->backend().device->info().processors / trainer_->code().plan.tiles(setup_.samples);
  const double smallest = std::min(std::max(side_by_side, kNetworkSelection.least_members), setup_.members);
  const double groups =
      std::pow(setup_.members / smallest, 1 - std::min(spent / kNetworkSelection.shrunk, 1.0));
  return static_cast<int>(std::round(groups) * smallest);
}

/// Keeps the best `count` in the first rows. If it `mutates`, their worse half become copies of the better.
void NetworkPopulation::replace_losers(int count, bool mutates) {
  const int kept = mutates ? (count + 1) / 2 : count;
  std::vector<bool> taken(count);
  for (const int row : std::span(ranking_).first(kept)) {
    if (row < count) {
      taken[row] = true;
    }
  }
  for (int place = 0; place < count; ++place) {
    if (place >= kept || ranking_[place] >= count) {
      const int row = static_cast<int>(std::ranges::find(taken, false) - taken.begin());
      taken[row] = true;
      // The better ones are parents more often.
      copy(ranking_[place < kept ? place : random_.below(random_.below(kept) + 1)], row, place >= kept);
      ranking_[place] = row;
    }
  }
  size_ = count;
  for (int row = 0; mutates && row < size_; ++row) {
    values_[row][kernel::ExplorationBonus] = 0;
  }
}

void NetworkPopulation::scale_rate(int row, double factor) {
  const Dimension::Range limits = spaces::kNetworks.front().limits;
  values_[row][kernel::Rate] = std::clamp(factor * values_[row][kernel::Rate], limits.low, limits.high);
}

/// One round favours a low rate, which gains less in the end, so rates rise while rounds gain.
void NetworkPopulation::adapt_rates(bool has_gained) {
  if (!setup_.tunes_itself()) {
    return;
  }
  for (const int row : std::span(ranking_).first(size_).subspan((size_ + 1) / 2)) {
    scale_rate(row, has_gained ? kNetworkSelection.rate_rise : 1);
  }
  output_factor_ *= has_gained ? kNetworkSelection.output_rise : kNetworkSelection.output_fall;
  output_factor_ = std::clamp(output_factor_, 1.0, kNetworkSelection.most_output_factor);
}

/// A rate that is too high can ruin every network in one round. The best is then replaced by the incumbent.
void NetworkPopulation::recover_if_diverged(const Score& leader) {
  const Score& best = search_.incumbent.score();
  const double tolerance = kNetworkSelection.diverged * std::abs(best.value - first_value_) + best.spread;
  if (has_led_ && best.beats(leader) && !(leader.value >= best.value - tolerance)) {
    scale_rate(incumbent_row(), 0.5);
    copy(incumbent_row(), ranking_[0], false);
  }
}

void NetworkPopulation::select(const RoundResult& result, Pacer& pacer) {
  const TraceRange range("select");
  tied_rounds_ = is_tied(result) ? tied_rounds_ + 1 : 0;
  if (result.promoted >= 0) {
    copy(result.promoted, incumbent_row(), false);
    incumbent_is_trained_ = has_led_ = true;
  }
  normalise_inputs(0, true);
  if (!pacer.round().selects || pacer.is_cancelled()) {
    return;
  }
  if (tied_rounds_ >= kNetworkSelection.stalled_rounds &&
      pacer.restart_stage(kNetworkSelection.least_time_to_restart)) {
    // Where the usual draws have found something, they tend to find more than wide ones.
    widening_ = has_led_ ? 1 : std::min(widening_ * kRestarts.widening, kRestarts.most_widening);
    refill(0, 0);
    for (HyperParameters& values : std::span(values_).first(setup_.explores ? size_ : 0)) {
      if (random_.chance(kExploration.chance)) {
        values[kernel::ExplorationBonus] = random_.log_between(1, kExploration.most_for_networks);
        values[kernel::ExplorationSeed] = random_.uniform();
      }
    }
  } else {
    const double spent = pacer.stage_spent();
    recover_if_diverged(scores_[ranking_[0]]);
    // The next budget would only have to refill what its last round dropped.
    replace_losers(pacer.is_over() ? size_ : std::min(size_at(spent), size_),
                   spent > kNetworkSelection.grace);
    adapt_rates(result.promoted >= 0);
    pooled_ = pools() ? full_size_ / size_ : 1;
  }
}

} // namespace gradplan
