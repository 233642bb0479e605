#include "planner/local_search/local_moves.hpp"

#include "planner/search/constants.hpp"

#include <algorithm>
#include <ranges>

namespace gradplan {

LocalMoves::LocalMoves(const Task& task, Evaluator& evaluator, int count, Random& random)
    : slots_(task.slots()), fields_(task.dynamics().action_encoding.fields()), evaluator_(evaluator),
      random_(random), store_(evaluator.make_store(count)), plans_(store_[ParameterStore::Parameters]),
      scores_(count) {
  constexpr std::int64_t kFewestChanges = 1 << 12;
  constexpr std::int64_t kMostChanges = 1 << 24;
  changes_.reserve(std::clamp(2 * plans_.slots() * count, kFewestChanges, kMostChanges));
}

double LocalMoves::get(int plan, int step, int slot) const {
  return plans_.get(plan, kernel::kPlanHeader + step * std::ssize(slots_) + slot);
}

void LocalMoves::set(int plan, int step, int slot, double value) {
  const int at = kernel::kPlanHeader + step * static_cast<int>(slots_.size()) + slot;
  const double before = plans_.get(plan, at);
  // A move that could not be undone is cut short.
  if (before != value && changes_.size() < changes_.capacity()) {
    changes_.push_back({plan, at, before});
    plans_.set(plan, at, std::clamp(value, slots_[slot].lower, slots_[slot].upper));
  }
}

void LocalMoves::start(std::span<const double> steps, EvaluationRequest request) {
  for (int plan = 0; plan < plans_.rows(); ++plan) {
    plans_.write(plan, kernel::kPlanHeader, steps);
  }
  request.count = 1;
  first_ = evaluator_.score(store_, request)[0];
  std::ranges::fill(scores_, first_);
}

/// Early steps decide the most, and are the ones that are executed.
int LocalMoves::pick_step(int horizon) {
  return random_.chance(0.5) ? random_.below(horizon)
                             : static_cast<int>(random_.log_between(1, horizon + 1)) - 1;
}

/// Half the time one that is away from its default, since in a sparse plan chance would rarely hit it.
int LocalMoves::pick_slot(int plan, int step) {
  constexpr int kMostProbes = 256;
  const int width = static_cast<int>(slots_.size());
  const int first = random_.below(width);
  const int probes = random_.chance(0.5) ? std::min(width, kMostProbes) : 0;
  for (int i = 0; i < probes; ++i) {
    const int slot = (first + i) % width;
    if (std::abs(get(plan, step, slot) - slots_[slot].default_value) > 0.5 * slots_[slot].range()) {
      return slot;
    }
  }
  return first;
}

void LocalMoves::change_run(int plan, int first, int last) {
  const int index = pick_slot(plan, first);
  const PlanSlot& slot = slots_[index];
  if (slot.is_categorical()) {
    // Its rivals are lowered a little: it then wins where only some may be set, and if it is lowered later,
    // one of them takes its place.
    const bool raise = get(plan, first, index) <= 0.5;
    const bool exclusive = raise && (slot.kind == ValueKind::Object || random_.chance(0.5));
    const int width = fields_[slot.field].width;
    const int group = (slot.slot - fields_[slot.field].offset) / width;
    for (int step = first; step < last; ++step) {
      for (int other = 0; exclusive && other < static_cast<int>(slots_.size()); ++other) {
        const PlanSlot& rival = slots_[other];
        const bool same_enum =
            rival.field == slot.field && (rival.slot - fields_[slot.field].offset) / width == group;
        if (slot.kind == ValueKind::Object ? same_enum : rival.kind == ValueKind::Bool) {
          set(plan, step, other, std::min(get(plan, step, other), 0.9));
        }
      }
      set(plan, step, index, raise ? 1 : 0);
    }
    return;
  }
  const auto [lower, upper] = slot.start_range();
  const double choice = random_.uniform();
  double shift = random_.normal() * random_.log_between(kLocalSearch.least_shift, 1) *
                 std::max(slot.range(), std::abs(get(plan, first, index)));
  shift = slot.kind == ValueKind::Int ? std::copysign(std::ceil(std::abs(shift)), shift) : shift;
  const std::array<double, 4> targets{lower, upper, slot.default_value, random_.between(lower, upper)};
  for (int step = first; step < last; ++step) {
    set(plan, step, index,
        choice < 0.5 ? targets[static_cast<int>(choice * 8)] : get(plan, step, index) + shift);
  }
}

void LocalMoves::copy_step(int plan, int from, int to) {
  for (int slot = 0; slot < static_cast<int>(slots_.size()); ++slot) {
    set(plan, to, slot, get(plan, from, slot));
  }
}

void LocalMoves::move(int plan, int horizon) {
  const int first = pick_step(horizon);
  const int length = random_.chance(0.5) ? 1 : static_cast<int>(random_.log_between(1, horizon + 1));
  const int last = std::min(first + length, horizon);
  const int end = random_.chance(0.5) ? horizon : std::min(last + 1, horizon);
  const double choice = random_.uniform();
  if (choice < kLocalSearch.change) {
    change_run(plan, first, last);
    while (random_.chance(kLocalSearch.further_change)) {
      const int near =
          std::clamp(first + static_cast<int>(std::lround(random_.normal() * 1.5)), 0, horizon - 1);
      change_run(plan, near, std::min(near + length, horizon));
    }
  } else if (choice < kLocalSearch.skip) { // Skip a step.
    for (int step = first; step + 1 < end; ++step) {
      copy_step(plan, step + 1, step);
    }
  } else if (choice < kLocalSearch.insert) { // Insert one.
    for (int step = end - 1; step > first; --step) {
      copy_step(plan, step - 1, step);
    }
    change_run(plan, first, first + 1);
  } else { // Swap two.
    const int other = std::min(last, horizon - 1);
    for (int slot = 0; slot < static_cast<int>(slots_.size()); ++slot) {
      const double value = get(plan, first, slot);
      set(plan, first, slot, get(plan, other, slot));
      set(plan, other, slot, value);
    }
  }
}

/// Takes one object's actions from a donor, since objects are often nearly independent; or from another
/// object of the same plan; or whole steps from a donor.
void LocalMoves::cross_over(int plan, int horizon, Trainer& donors) {
  const int width = static_cast<int>(slots_.size());
  const int donor = random_.below(donors.job().members);
  const int picked = random_.below(width);
  const Field& field = fields_[slots_[picked].field];
  const int source = random_.below(width);
  const bool within_plan = slots_[source].field == slots_[picked].field && source != picked &&
                           random_.chance(kLocalSearch.within_plan);
  const bool whole = !within_plan && random_.chance(kLocalSearch.whole_steps);
  const int first = random_.chance(kLocalSearch.from_first_step) ? 0 : pick_step(horizon);
  const int last = whole ? first + 1 + random_.below(horizon - first) : horizon;
  for (int index = 0; index < width; ++index) {
    const Field& own = fields_[slots_[index].field];
    const bool same_object =
        own.count == field.count &&
        (slots_[index].slot - own.offset) / own.width == (slots_[picked].slot - field.offset) / field.width;
    for (int step = first; step < last && (whole || (within_plan ? index == picked : same_object)); ++step) {
      set(plan, step, index,
          within_plan ? get(plan, step, source)
                      : donors.parameters().get(donor, donors.job().slot_of(step) + index));
    }
  }
}

void LocalMoves::try_moves(EvaluationRequest request, Trainer& donors) {
  const int horizon = request.start.horizon;
  request.count = plans_.rows();
  changes_.clear();
  for (int plan = 0; plan < plans_.rows(); ++plan) {
    random_.chance(kLocalSearch.crossover) ? cross_over(plan, horizon, donors) : move(plan, horizon);
  }
  const std::span<const Score> tried = evaluator_.score(store_, request);
  for (const Change& change : std::views::reverse(changes_)) {
    if (scores_[change.plan].beats(tried[change.plan])) {
      plans_.set(change.plan, change.at, change.before);
    }
  }
  for (int plan = 0; plan < plans_.rows(); ++plan) {
    scores_[plan] = scores_[plan].beats(tried[plan]) ? scores_[plan] : tried[plan];
  }
  // One plan a batch is replaced by the best, which spreads improvements and keeps some diversity.
  const int replaced = random_.below(plans_.rows());
  const int best = static_cast<int>(std::ranges::min_element(scores_, &Score::beats) - scores_.begin());
  if (scores_[best].beats(scores_[replaced])) {
    plans_.copy_row(best, replaced, kernel::kPlanHeader + std::ssize(slots_) * horizon);
    scores_[replaced] = scores_[best];
  }
}

bool LocalMoves::take_best(std::span<double> steps) const {
  const auto best = std::ranges::min_element(scores_, &Score::beats);
  plans_.read(static_cast<int>(best - scores_.begin()), kernel::kPlanHeader, steps);
  return best->beats(first_);
}

} // namespace gradplan
