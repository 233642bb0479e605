#include "solver/interior_point.hpp"

#include "solver/interior_constants.hpp"

namespace gradplan {

double InteriorPoint::final_barrier() const {
  const double size = std::clamp(std::abs(cost()) / unit_, 1e-6, 1.0 * horizon_);
  return kInterior.tolerance * size / terms_ / 3;
}

void InteriorPoint::build_system() {
  std::ranges::fill(system_.gradient.all(), 0);
  std::ranges::fill(system_.diagonal.all(), 0);
  for (std::size_t i = 0; i < sides_.size(); ++i) {
    const Side& side = sides_[i];
    for (int step = 0; step < horizon_; ++step) {
      const double inverse = 1 / side.slack(point_[side.action][step]);
      system_.gradient[side.action][step] -= side.sign * barrier_ * inverse;
      system_.diagonal[side.action][step] += side_multipliers_[i][step] * inverse;
    }
  }
  for (std::size_t i = 0; i < part_.rows.size(); ++i) {
    const double least = kInterior.compliance * row_size(i) * row_size(i);
    for (int step = 0; const ElasticRow& each : row(i)) {
      const double stiffness = system_.stiffness[i][step] =
          each.price > 0 ? 1 / (each.compliance() + least) : 0;
      row_sums_[i][step] =
          each.price > 0 ? stiffness * each.gap(functions_[first_row_ + i][step], barrier_) - each.multiplier
                         : 0;
      ++step;
    }
  }
  for (std::size_t entry = 0; entry < part_.jacobian.size(); ++entry) {
    const auto [function, column] = part_.jacobian[entry];
    if (function == 0 || function >= part_.first_row()) {
      const double* factors = function == 0 ? multipliers_[0] : row_sums_[function - first_row_];
      for (int step = 0; step < horizon_; ++step) {
        system_.gradient[column][step] += factors[step] * system_.derivatives[entry][step];
      }
    }
  }
  for (std::size_t i = 0; i + 1 < first_row_; ++i) {
    for (int step = 0; step < horizon_; ++step) {
      system_.defects[i][step] =
          step + 1 < horizon_ ? functions_[i + 1][step] - point_[actions_ + i][step + 1] : 0;
    }
  }
}

bool InteriorPoint::factor() {
  for (double damping = least_damping_; damping < kInterior.most_damping;) {
    std::ranges::transform(scaling_.variables, damping_.begin(),
                           [&](double size) { return (kInterior.base_damping + damping) / (size * size); });
    if (riccati_.factor(system_, damping_, horizon_)) {
      is_damped_ = damping > 0;
      last_damping_ = is_damped_ ? damping : last_damping_;
      return true;
    }
    const double first = last_damping_ > 0 ? last_damping_ / 4 : kInterior.first_damping;
    damping = damping > 0 ? damping * (last_damping_ > 0 ? 6 : 30) : std::max(first, kInterior.base_damping);
  }
  return false;
}

StepLimits InteriorPoint::find_step() {
  riccati_.solve(system_, horizon_, change_, costates_);
  StepLimits limits{.error = riccati_.decrement()};
  std::ranges::fill(row_sums_.all(), 0);
  for (std::size_t entry = 0; entry < part_.jacobian.size(); ++entry) {
    const auto [function, column] = part_.jacobian[entry];
    const double* slopes = system_.derivatives[entry];
    for (int step = 0; step < horizon_ && function == 0; ++step) {
      limits.slope += multipliers_[0][step] * slopes[step] * change_[column][step];
    }
    for (int step = 0; step < horizon_ && function >= part_.first_row(); ++step) {
      row_sums_[function - first_row_][step] += slopes[step] * change_[column][step];
    }
  }
  for (std::size_t i = 0; i + 1 < first_row_; ++i) {
    for (int step = 0; step < horizon_; ++step) {
      limits.error += std::abs(costates_[i][step] * system_.defects[i][step]);
    }
  }
  for (std::size_t i = 0; i < sides_.size(); ++i) {
    const Side& side = sides_[i];
    for (int step = 0; step < horizon_; ++step) {
      const double slack = side.slack(point_[side.action][step]);
      const double change = side.sign * change_[side.action][step];
      const double multiplier = side_multipliers_[i][step];
      limits.add(slack, change, multiplier, multiplier_change(slack, change, multiplier, barrier_), barrier_);
    }
  }
  for (std::size_t i = 0; i < part_.rows.size(); ++i) {
    for (int step = 0; step < horizon_; ++step) {
      ElasticRow& each = row(i)[step];
      if (each.price == 0) {
        continue;
      }
      const double function = functions_[first_row_ + i][step];
      each.change = -(each.gap(function, barrier_) + row_sums_[i][step]) * system_.stiffness[i][step];
      // Slacks and their multipliers play the same part.
      each.shortfall_change = multiplier_change(each.shortfall_dual, -each.change, each.shortfall, barrier_);
      each.surplus_change = multiplier_change(each.surplus_dual, each.change, each.surplus, barrier_);
      limits.add(each.shortfall, each.shortfall_change, each.shortfall_dual, -each.change, barrier_);
      limits.add(each.surplus, each.surplus_change, each.surplus_dual, each.change, barrier_);
      limits.slope += each.price * each.shortfall_change + each.surplus_price * each.surplus_change;
      limits.error +=
          std::abs((each.multiplier + each.change) * (function - each.shift + each.shortfall - each.surplus));
    }
  }
  return limits;
}

InteriorPoint::Merit InteriorPoint::merit(const Columns& point, const Columns& functions,
                                          double share) const {
  Merit total;
  LogSum logarithms;
  for (int step = 0; step < horizon_; ++step) {
    total.objective += multipliers_[0][step] * functions[0][step];
  }
  for (std::size_t i = 0; i + 1 < first_row_; ++i) {
    double sum = 0;
    for (int step = 0; step + 1 < horizon_; ++step) {
      sum += std::abs(functions[i + 1][step] - point[actions_ + i][step + 1]);
    }
    total.infeasibility += sum / scaling_.variables[actions_ + i];
  }
  for (const Side& side : sides_) {
    for (int step = 0; step < horizon_; ++step) {
      logarithms.add(side.slack(point[side.action][step]));
    }
  }
  for (std::size_t i = 0; i < part_.rows.size(); ++i) {
    double sum = 0;
    for (int step = 0; step < horizon_; ++step) {
      if (const ElasticRow& each = row(i)[step]; each.price > 0) {
        const auto [shortfall, surplus] = each.slacks_after(share, functions[first_row_ + i][step]);
        logarithms.add(shortfall * surplus);
        total.objective += each.price * shortfall + each.surplus_price * surplus;
        sum += std::abs(functions[first_row_ + i][step] - each.shift + shortfall - surplus);
      }
    }
    total.infeasibility += sum / row_size(i);
  }
  total.objective -= barrier_ > 0 ? barrier_ * logarithms.total() : 0;
  return total;
}

/// The filter of Waechter and Biegler: a trial must lower the objective or the infeasibility, and when nearly
/// feasible, the objective.
bool InteriorPoint::is_acceptable(const Merit& trial, const Merit& now, double share, double slope) {
  const auto dominates = [&](const Merit& entry) {
    return trial.infeasibility >= entry.infeasibility && trial.objective >= entry.objective;
  };
  if (!std::isfinite(trial.objective) || !(trial.infeasibility < 1e3 * first_infeasibility_) ||
      std::ranges::any_of(filter_, dominates)) {
    return false;
  }
  const double rounding = 1e-14 * std::abs(now.objective);
  if (now.infeasibility < 1e-4 * first_infeasibility_ && slope < 0 &&
      share * std::pow(-slope, 2.3) > std::pow(now.infeasibility, 1.1)) {
    return trial.objective <= now.objective + 1e-4 * share * slope + rounding;
  }
  const Merit bar{(1 - 1e-5) * now.infeasibility, now.objective - 1e-8 * now.infeasibility + rounding};
  if (trial.infeasibility >= bar.infeasibility && trial.objective > bar.objective) {
    return false;
  }
  if (filter_.size() == filter_.capacity()) {
    filter_.erase(filter_.begin());
  }
  filter_.push_back(bar);
  return true;
}

void InteriorPoint::take_step(double share, double dual_share) {
  for (std::size_t i = 0; i < sides_.size(); ++i) {
    const Side& side = sides_[i];
    for (int step = 0; step < horizon_; ++step) {
      double& multiplier = side_multipliers_[i][step];
      multiplier +=
          dual_share * multiplier_change(side.slack(point_[side.action][step]),
                                         side.sign * change_[side.action][step], multiplier, barrier_);
    }
  }
  for (std::size_t i = 0; i + 1 < first_row_; ++i) {
    for (int step = 0; step < horizon_; ++step) {
      multipliers_[i + 1][step] += share * (costates_[i][step] - multipliers_[i + 1][step]);
    }
  }
  for (std::size_t i = 0; i < part_.rows.size(); ++i) {
    for (int step = 0; step < horizon_; ++step) {
      if (ElasticRow& each = row(i)[step]; each.price > 0) {
        std::tie(each.shortfall, each.surplus) =
            each.slacks_after(share, trial_functions_[first_row_ + i][step]);
        each.shortfall_dual -= dual_share * each.change;
        each.surplus_dual += dual_share * each.change;
        multipliers_[first_row_ + i][step] = -(each.multiplier += dual_share * each.change);
      }
    }
  }
  std::swap(point_, trial_point_);
  std::swap(functions_, trial_functions_);
}

double InteriorPoint::search_line(const StepLimits& limits) {
  constexpr int kMostHalvings = 14;
  const Merit now = merit(point_, functions_, 0);
  double share = 1 / std::max(limits.primal / kInterior.boundary_share, 1.0);
  for (int halving = 0; halving < kMostHalvings; ++halving, share /= 2) {
    for (std::size_t i = 0; i < stage_.size(); ++i) {
      for (int step = 0; step < horizon_; ++step) {
        trial_point_[i][step] = point_[i][step] + share * change_[i][step];
      }
    }
    evaluate(trial_point_, trial_functions_);
    if (is_acceptable(merit(trial_point_, trial_functions_, share), now, share, limits.slope)) {
      take_step(share, 1 / std::max(limits.dual / kInterior.boundary_share, 1.0));
      return share;
    }
  }
  return 0;
}

/// A row that is missed at the minimum is worth more than its price, or else cannot be met.
bool InteriorPoint::raise_prices() {
  if (price_ > kInterior.most_price || violation() <= std::max(kInterior.feasible, 10 * barrier_ / price_)) {
    return false;
  }
  price_ *= kInterior.price_growth;
  for (std::size_t i = 0; i < part_.rows.size(); ++i) {
    for (int step = 0; step < horizon_ && part_.rows[i].kind != SmoothRow::Kind::Hinge; ++step) {
      ElasticRow& each = row(i)[step];
      each.shortfall_dual += (kInterior.price_growth - 1) * each.price;
      each.surplus_dual += (kInterior.price_growth - 1) * each.surplus_price;
      each.price *= kInterior.price_growth;
      each.surplus_price *= kInterior.price_growth;
    }
  }
  filter_.clear();
  return true;
}

/// After a failed line search: a simulation under the gains removes the defects, and damping shortens the
/// steps.
bool InteriorPoint::recover() {
  if (++failures_ > kInterior.most_failures) {
    return false;
  }
  simulate(true);
  centre();
  least_damping_ = std::max(100 * last_damping_, kInterior.first_damping);
  return true;
}

/// The cost of a model that has no optimum falls without end.
bool InteriorPoint::has_diverged() const {
  for (std::size_t i = 0; i < actions_; ++i) {
    const double furthest = kInterior.diverged * scaling_.variables[i];
    if (std::any_of(point_[i], point_[i] + horizon_,
                    [&](double value) { return std::abs(value) > furthest; })) {
      return true;
    }
  }
  return false;
}

bool InteriorPoint::iterate() {
  differentiate();
  build_system();
  if (!factor()) {
    has_gains_ = false;
    return false;
  }
  has_gains_ = true;
  if (has_diverged()) {
    return false;
  }
  const StepLimits limits = find_step();
  const double final = final_barrier();
  const double size = 3 * final * terms_ / kInterior.tolerance;
  residual_ = (limits.error + barrier_ * terms_) / size;
  // Damping shrinks the estimate of what is left to gain.
  const bool is_solved = limits.error <= (is_damped_ ? 0.01 : 1) * std::max(barrier_, final) * terms_;
  const bool is_final = barrier_ <= 1.5 * final;
  if (is_solved && raise_prices()) {
    return true;
  }
  // A saddle point needs damping, and a step that leaves it starts out small.
  idle_iterations_ = is_solved && is_final ? idle_iterations_ + 1 : 0;
  const bool is_feasible =
      is_solved && merit(point_, functions_, 0).infeasibility <= kInterior.feasible && meets_equalities();
  if (idle_iterations_ > 10 || (is_final && is_feasible && !is_damped_) ||
      ++iterations_ > kInterior.most_iterations) {
    has_converged_ = is_final && is_solved && (!is_damped_ || last_damping_ < kInterior.first_damping);
    return false;
  }
  const double share = search_line(limits);
  least_damping_ = least_damping_ > kInterior.first_damping ? least_damping_ / 5 : 0;
  // Far from the minimum, a weak barrier lets every step run into a boundary.
  if (limits.primal > kInterior.jammed && limits.error > kInterior.far * barrier_ * terms_ &&
      barrier_ < most_barrier_) {
    set_barrier(barrier_ * kInterior.barrier_growth);
  }
  if (is_solved && !is_final) {
    set_barrier(
        std::max(barrier_ * (share == 1 ? kInterior.quick_barrier_decay : kInterior.barrier_decay), final));
  } else if (share == 0) {
    has_converged_ = residual_ < kInterior.acceptable && !is_damped_;
    return !has_converged_ && recover();
  }
  return true;
}

} // namespace gradplan
