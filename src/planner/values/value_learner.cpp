#include "planner/values/value_learner.hpp"

#include "planner/values/constants.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace gradplan {

ValueLearner::ValueLearner(DecisionModel& model, int workers, int threads, double confidence,
                           std::uint64_t seed)
    : model_(model), random_(seed), pool_(std::min(workers, threads)), mean_(model.transition.parts),
      average_(mean_), break_price_(confidence), steps_(model.lanes()), state_(model.size()),
      refined_(TileStep::kFirstParameter + model.actions.parameters(), model.lanes()),
      own_totals_(workers, std::vector<double>(kRollouts.candidates + 1)) {
  candidates_.reserve(own_totals_[0].size() * model.actions.parameters());
  totals_.reserve(own_totals_[0].size());
  for (int worker = 0; worker < workers; ++worker) {
    workers_.emplace_back(model, random_.seed());
  }
  ranking_.resize(workers_.front().values().count());
  for (int tile = 0; tile < kRollouts.particles / model.lanes(); ++tile) {
    tiles_.emplace_back(model.size(), model.lanes());
  }
}

template <class Work> void ValueLearner::on_all(const Work& work) {
  const auto call = [&](int team) { work(workers_[team], team); };
  pool_.run([](const void* given, int team, int /*teams*/) { (*static_cast<decltype(call)*>(given))(team); },
            &call, static_cast<int>(workers_.size()));
}

void ValueLearner::continue_from(const ValueFunction& function, int most_windows) {
  if (function.windows > 0) {
    mean_ = average_ = model_.adopt(function);
    break_price_.set(function.break_price);
    windows_ = std::min(function.windows, most_windows);
  }
}

ValueFunction ValueLearner::function() const {
  return {model_.transition.slots, model_.origin, model_.units,
          average_.weights(),      windows_,      break_price_.value()};
}

void ValueLearner::begin(const Root& root) {
  root_ = &root;
  std::ranges::for_each(workers_, &ValueWorker::begin);
}

int ValueLearner::window() const {
  return std::clamp(windows_ / kLearner.window_growth, kLearner.least_window, kLearner.most_window);
}

void ValueLearner::train() {
  const int steps = window();
  // The first policies are poor, and improving on their whole returns would overshoot.
  const double discount =
      model_.discount *
      (1 - kLearner.myopia * std::exp(-windows_ / kLearner.myopic_windows.at(model_.numbers)));
  if (windows_++ == 0) {
    workers_.front().play(*root_, steps, discount);
    const WindowTotals& totals = workers_.front().totals();
    break_price_.update(totals);
    mean_.reset(random_, totals.rewards / totals.steps, discount);
    average_ = mean_;
    return;
  }
  const auto rate = static_cast<float>(kLearner.rate.at(model_.numbers) /
                                       std::sqrt(1 + windows_ / kLearner.steady_windows));
  on_all([&](ValueWorker& worker, int /*thread*/) {
    worker.network = mean_;
    worker.break_price = static_cast<float>(break_price_.value());
    worker.play(*root_, steps, discount);
    worker.fit(rate);
  });
  for (int i = 0; i < std::ssize(workers_); ++i) {
    mean_.approach(workers_[i].network, 1 / static_cast<float>(i + 1));
    break_price_.update(workers_[i].totals());
  }
  average_.approach(mean_, static_cast<float>(1 / std::clamp(kLearner.averaged_share * windows_, 1.0,
                                                             kLearner.most_averaged)));
}

bool ValueLearner::test(int episodes) {
  std::atomic<bool> is_done = true;
  on_all([&](ValueWorker& worker, int /*thread*/) {
    if (!worker.test(average_, *root_, episodes)) {
      is_done = false;
    }
  });
  return is_done;
}

Returns ValueLearner::returns() const {
  Returns all;
  for (const ValueWorker& worker : workers_) {
    all.add(worker.returns());
  }
  return all;
}

void ValueLearner::list_candidates() {
  const int lanes = model_.lanes();
  const std::span tiles =
      std::span(tiles_).first(std::clamp<std::size_t>(root_->count / lanes, 1, tiles_.size()));
  for (int i = 0; i < std::ssize(tiles) * lanes; ++i) {
    model_.transition.compact(root_->state(i % root_->count), state_);
    tiles[i / lanes].set_lane(i % lanes, state_);
  }
  std::ranges::fill(steps_, root_->steps);
  ActionValues& values = workers_.front().values();
  values.evaluate_mean(average_, tiles, steps_);
  std::iota(ranking_.begin(), ranking_.end(), 0);
  std::ranges::sort(ranking_, [&](int a, int b) {
    return values.at(a, 0).beats(values.at(b, 0)) || (!values.at(b, 0).beats(values.at(a, 0)) && a < b);
  });
  candidates_.clear();
  totals_.clear();
  for (int i = 0; i < std::ssize(ranking_) && std::ssize(totals_) < kRollouts.candidates; ++i) {
    const ActionValues::Entry& entry = values.at(ranking_[i], 0);
    const auto is_same = [&](int other) { return values.at(other, 0).effect == entry.effect; };
    if (i == 0 || (entry.fault == values.at(ranking_[0], 0).fault &&
                   std::none_of(ranking_.begin(), ranking_.begin() + i, is_same))) {
      std::ranges::copy(values.parameters(ranking_[i], 0), std::back_inserter(candidates_));
      totals_.push_back(0);
    }
  }
}

/// The lanes hold candidates, so they must all hold one state.
void ValueLearner::refine_candidates() {
  const std::size_t width = model_.actions.parameters();
  const auto candidate = [&](int lane) {
    return std::span(candidates_).subspan(lane % totals_.size() * width, width);
  };
  for (int lane = 0; lane < model_.lanes(); ++lane) {
    refined_.set_lane(lane, candidate(lane), TileStep::kFirstParameter);
  }
  workers_.front().values().refine(average_, tiles_.front(), steps_, refined_);
  for (int lane = 0; lane < model_.lanes(); ++lane) {
    refined_.get_lane(lane, candidate(lane), TileStep::kFirstParameter);
  }
}

void ValueLearner::drop_worst_candidate() {
  const std::ptrdiff_t width = model_.actions.parameters();
  // Of equals, the network's favourite stays.
  std::ptrdiff_t worst = std::ssize(totals_) - 1;
  for (std::ptrdiff_t i = worst; i >= 0; --i) {
    worst = totals_[i] < totals_[worst] || std::isnan(totals_[i]) ? i : worst;
  }
  totals_.erase(totals_.begin() + worst);
  candidates_.erase(candidates_.begin() + worst * width, candidates_.begin() + (worst + 1) * width);
}

std::span<const float> ValueLearner::best_action(std::span<const double> proposed,
                                                 const std::function<double()>& seconds_left) {
  list_candidates();
  if (root_->count == 1) {
    refine_candidates();
  }
  if (!proposed.empty()) {
    std::ranges::transform(proposed, std::back_inserter(candidates_),
                           [](double x) { return static_cast<float>(x); });
    totals_.push_back(0);
  }
  double round_seconds = 0;
  int rounds = 0;
  while (totals_.size() > 1) {
    const double halvings = std::ceil(std::log2(totals_.size()));
    const double end = seconds_left() * (1 - 1 / halvings);
    for (int round = 0; round < kRollouts.most_rounds; ++round, ++rounds) {
      const double left = seconds_left();
      if (left <= end || left <= round_seconds) {
        break;
      }
      on_all([&](ValueWorker& worker, int thread) {
        worker.break_price = static_cast<float>(break_price_.value());
        worker.roll_out(average_, *root_, candidates_, std::span(own_totals_[thread]).first(totals_.size()));
      });
      for (std::vector<double>& own : own_totals_) {
        for (std::size_t i = 0; i < totals_.size(); ++i) {
          totals_[i] += std::exchange(own[i], 0);
        }
      }
      round_seconds = left - seconds_left();
    }
    // Too few rollouts are noisier than the network.
    if (rounds < kRollouts.least_rounds) {
      break;
    }
    for (const std::size_t kept = (totals_.size() + 1) / 2; totals_.size() > kept;) {
      drop_worst_candidate();
    }
    round_seconds /= 2;
  }
  return std::span(candidates_).first(model_.actions.parameters());
}

} // namespace gradplan
