#include "planner/execution/repair.hpp"

#include "compiler/ground/known_data.hpp"
#include "compiler/programs/simulation.hpp"
#include "planner/execution/projector.hpp"
#include "solver/linear_model.hpp"

#include <algorithm>

namespace gradplan {

struct Repair::Solvers {
  explicit Solvers(const Task& shared)
      : task(shared.shared_model(), shared.keeps_invariants()), projector(task, false),
        ground(ground_task(task)) {}

  /// Its own, since they add to its graph, and other threads may be using the shared one.
  Task task;
  Projector projector;
  std::unique_ptr<GroundModel> ground;
};

Repair::~Repair() = default;

Repair::Repair(const Task& task, HostStep& legality, std::uint64_t seed)
    : task_(task), legality_(legality), random_(seed),
      usual_(task.dynamics().action_encoding.encoded(task.model().default_action)),
      most_tries_(static_cast<int>(
          std::clamp(1e9 / (work(legality_program(task.model(), task.dynamics())) + 1), 100.0, 2e5))),
      wanted_(usual_), trial_(usual_) {
  const std::vector<Field>& fields = task.dynamics().action_encoding.fields();
  for (std::size_t i = 0; i < fields.size(); ++i) {
    before_.reserve(fields[i].width);
    const Interval& box = task.constraints().bounds[i].box;
    for (int row = 0; row < fields[i].size(); row += fields[i].width) {
      const Ground& ground =
          grounds_.emplace_back(Ground{fields[i].offset + row, fields[i].width, fields[i].kind,
                                       box.lower->value(row), box.upper->value(row)});
      if (ground.kind != ValueKind::Object) {
        usual_[ground.slot] = std::min(std::max(usual_[ground.slot], ground.lower), ground.upper);
      }
    }
  }
  order_.reserve(grounds_.size());
}

double Repair::violation(std::span<const double> action) {
  legality_.run(state_, action);
  const double amount = legality_.result(kernel::Illegal);
  if (legality_.result(kernel::IllegalCode) == 0) {
    return 0;
  }
  return amount > 0 ? amount : 1;
}

bool Repair::project(std::span<double> action) {
  if (!solvers_) {
    solvers_ = std::make_unique<Solvers>(task_);
  }
  std::ranges::copy(action, trial_.begin());
  solvers_->projector.project(state_, trial_);
  legality_.run(state_, trial_);
  if (legality_.record()[0] != 0) {
    return false;
  }
  std::ranges::copy(trial_, action.begin());
  return true;
}

/// It finds an action whenever there is one, if the preconditions are piecewise linear. `project` comes
/// first.
bool Repair::solve_linear(std::span<double> action) {
  const std::unique_ptr<GroundModel>& ground = solvers_->ground;
  if (!ground) {
    return false;
  }
  Columns data(ground->data.size(), 1);
  KnownData(*ground).fill(state_, 1, data);
  const std::vector<double> wanted =
      map_to_vector(ground->slots, [&](const PlanSlot& slot) { return wanted_[slot.slot]; });
  const std::vector<double> nearest = nearest_legal_action(*ground, state_, data, wanted);
  std::vector<double> found = wanted_;
  for (std::size_t i = 0; i < nearest.size(); ++i) {
    found[ground->slots[i].slot] = std::clamp(nearest[i], ground->slots[i].lower, ground->slots[i].upper);
  }
  if (nearest.empty() || !project(found)) {
    return false;
  }
  std::ranges::copy(found, action.begin());
  return true;
}

/// Newton steps on the violation over the real actions, each a little too long so as to land inside.
bool Repair::descend_gradient(std::span<double> action) {
  constexpr int kSteps = 30;
  double gap = violation(action);
  for (int step = 0; step < kSteps && gap > 0 && std::ssize(grounds_) * step < most_tries_; ++step) {
    double norm = 0;
    for (const Ground& ground : grounds_) {
      double& slope = trial_[ground.slot] = 0;
      const double value = action[ground.slot];
      if (ground.kind == ValueKind::Real && std::ssize(grounds_) < most_tries_) {
        const double nudge = 1e-7 * (1 + std::abs(value));
        action[ground.slot] = value + nudge;
        const double above = violation(action);
        action[ground.slot] = value - nudge;
        const double below = violation(action);
        action[ground.slot] = value;
        // The steeper side, since the violation is flat past the boundary.
        slope = std::min(above, below) >= gap ? 0 : (above < below ? gap - below : above - gap) / nudge;
        norm += slope * slope;
      }
    }
    if (norm == 0) {
      return false;
    }
    const double length = (gap * (1 + 1e-6) + 1e-15 * std::pow(3.0, step)) / norm;
    for (const Ground& ground : grounds_) {
      if (ground.kind == ValueKind::Real) {
        action[ground.slot] =
            std::clamp(action[ground.slot] - length * trial_[ground.slot], ground.lower, ground.upper);
      }
    }
    gap = violation(action);
  }
  return gap == 0;
}

void Repair::move(const Ground& ground, double gap, std::span<double> action) {
  double& value = action[ground.slot];
  if (ground.kind == ValueKind::Object) {
    std::fill_n(&value, ground.width, 0);
    action[ground.slot + random_.below(ground.width)] = 1;
    return;
  }
  if (ground.kind == ValueKind::Bool) {
    value = 1 - value;
  } else if (random_.chance(0.2)) {
    const bool boxed = std::isfinite(ground.upper - ground.lower) && random_.chance(0.5);
    value = boxed ? random_.between(ground.lower, ground.upper) : usual_[ground.slot];
  } else {
    // The violation itself is the step that meets an equality with a coefficient of one.
    const double step = random_.chance(0.4) ? gap
                                            : random_.log_between(0.01, 10) *
                                                  (random_.chance(0.5) ? gap : 1 + std::abs(value));
    value += (random_.chance(0.5) ? 1 : -1) * (ground.kind == ValueKind::Int ? std::ceil(step) : step);
  }
  value = std::clamp(ground.kind == ValueKind::Int ? std::round(value) : value, ground.lower, ground.upper);
}

/// A random walk that accepts moves which do not increase the violation, and occasionally one that does.
bool Repair::walk(std::span<double> action) {
  double gap = violation(action);
  double least = gap;
  std::ranges::copy(action, trial_.begin());
  const double uphill_chance = 0.1 / static_cast<double>(grounds_.size() + 1);
  for (int tries = 0; tries < most_tries_ && gap > 0 && !grounds_.empty(); ++tries) {
    const Ground& ground = grounds_[random_.below(static_cast<int>(grounds_.size()))];
    const std::span<double> slots = std::span(trial_).subspan(ground.slot, ground.width);
    before_.assign(slots.begin(), slots.end());
    move(ground, gap, trial_);
    const double after = violation(trial_);
    const bool sideways =
        after == gap && (random_.chance(0.1) ||
                         std::ranges::equal(slots, std::span(usual_).subspan(ground.slot, ground.width)));
    if (after < gap || sideways || random_.chance(uphill_chance)) {
      gap = after;
    } else {
      std::ranges::copy(before_, slots.begin());
    }
    if (gap < least) {
      least = gap;
      std::ranges::copy(trial_, action.begin());
    }
  }
  return gap == 0;
}

/// From a legal action, copies as much of the wanted one as stays legal, the strongest preferences first.
void Repair::approach(std::span<const double> preferences, std::span<double> action) {
  constexpr int kHalvings = 20;
  order_.clear();
  for (int i = 0; i < static_cast<int>(grounds_.size()) && std::ssize(order_) < most_tries_; ++i) {
    const int slot = grounds_[i].slot;
    if (!std::equal(&action[slot], &action[slot] + grounds_[i].width, &wanted_[slot])) {
      order_.push_back(i);
    }
  }
  std::ranges::sort(order_, {}, [&](int i) {
    return std::pair(-std::abs(preferences[grounds_[i].slot] - usual_[grounds_[i].slot]), i);
  });
  std::ranges::copy(action, trial_.begin());
  for (const int i : order_) {
    const Ground& ground = grounds_[i];
    std::copy_n(&wanted_[ground.slot], ground.width, &trial_[ground.slot]);
    bool legal = violation(trial_) == 0;
    const bool number = ground.kind == ValueKind::Real || ground.kind == ValueKind::Int;
    for (int halving = 0; !legal && number && halving < kHalvings; ++halving) {
      const double middle = (trial_[ground.slot] + action[ground.slot]) / 2;
      trial_[ground.slot] = ground.kind == ValueKind::Int
                                ? action[ground.slot] + std::trunc(middle - action[ground.slot])
                                : middle;
      legal = violation(trial_) == 0;
    }
    std::copy_n(legal ? &trial_[ground.slot] : &action[ground.slot], ground.width,
                legal ? &action[ground.slot] : &trial_[ground.slot]);
  }
}

bool Repair::search(std::span<const double> preferences, std::span<double> action) {
  std::ranges::copy(violation(usual_) == 0 ? usual_ : wanted_, action.begin());
  if (!walk(action)) {
    std::ranges::copy(usual_, action.begin());
    if (!walk(action)) {
      return false;
    }
  }
  approach(preferences, action);
  return true;
}

bool Repair::make_legal(std::span<const double> state, std::span<const double> preferences,
                        std::span<double> action) {
  state_ = state;
  std::ranges::copy(action, wanted_.begin());
  const auto search_nearby = [&] { return descend_gradient(action) || search(preferences, action); };
  const auto solve = [&] { return project(action) || solve_linear(action); };
  // Trying actions is quick and allocates nothing, but it seldom meets an equality.
  return task_.constraints().has_equalities ? solve() || search_nearby() : search_nearby() || solve();
}

} // namespace gradplan
