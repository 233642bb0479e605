// An interior point's first iterate, and what can be read of its last.

#include "solver/interior_constants.hpp"
#include "solver/interior_point.hpp"

namespace gradplan {
namespace {

constexpr std::size_t kFilterSize = 64;
/// A box with no interior is widened by this share.
constexpr double kLeastWidth = 1e-9;

} // namespace

InteriorPoint::InteriorPoint(const SmoothPart& part, const std::vector<PlanSlot>& slots, int steps)
    : part_(part), actions_(part.actions.size()), first_row_(part.first_row()), functions_of_(part.functions),
      derivatives_of_(part.derivatives), point_(part.variables(), steps),
      functions_(part.functions.size(), steps), trial_point_(point_), trial_functions_(functions_),
      change_(point_), multipliers_(functions_), costates_(part.states.size(), steps), smoothing_(1, steps),
      rows_(part.rows.size() * point_.stride()), row_sums_(part.rows.size(), steps), system_(part, steps),
      riccati_(part, steps), scaling_(part), damping_(part.variables()), stage_(damping_) {
  for (int i = 0; i < std::ssize(part.actions); ++i) {
    const PlanSlot& slot = slots[part.actions[i]];
    const double least = kLeastWidth * std::max(std::abs(slot.lower), 1.0);
    const double widening = slot.upper - slot.lower < least ? least : 0;
    scaling_.variables[i] = std::max(slot.range(), widening);
    for (const Side side : {Side{i, 1, slot.lower - widening}, Side{i, -1, slot.upper + widening}}) {
      if (std::isfinite(side.limit)) {
        sides_.push_back(side);
      }
    }
  }
  side_multipliers_ = Columns(sides_.size(), steps);
  filter_.reserve(kFilterSize);
}

void InteriorPoint::bind(LaneEvaluator& evaluator, const Columns& point, int lane) const {
  evaluator.bind(Array::Action, point, lane);
  evaluator.bind(Array::State, point[actions_] + lane, point.stride());
  evaluator.bind(Array::Tape, *parameters_, lane);
  evaluator.bind(Array::Setting, smoothing_, lane);
  evaluator.bind(Array::Adjoint, multipliers_, lane);
}

void InteriorPoint::evaluate(const Columns& point, Columns& functions) {
  bind(functions_of_, point);
  functions_of_.run(horizon_, functions);
}

void InteriorPoint::differentiate() {
  bind(derivatives_of_, point_);
  derivatives_of_.run(horizon_, system_.derivatives);
}

void InteriorPoint::keep_inside(int step, double share) {
  for (const Side& side : sides_) {
    double& value = point_[side.action][step];
    const double least = share * scaling_.variables[side.action];
    value = side.slack(value) >= least ? value : side.limit + side.sign * least;
  }
}

/// A simulation that runs away leaves the later states as they were.
void InteriorPoint::simulate(bool with_gains) {
  constexpr double kFurthest = 1e3;
  for (int step = 0; step + 1 < horizon_; ++step) {
    bind(functions_of_, point_, step);
    functions_of_.run(1, functions_, step);
    for (std::size_t i = actions_; i < stage_.size(); ++i) {
      stage_[i] = functions_[1 + i - actions_][step] - point_[i][step + 1];
      if (!(std::abs(stage_[i]) < kFurthest * scaling_.variables[i])) {
        return;
      }
    }
    if (with_gains) {
      riccati_.follow_gains(step + 1, stage_, false);
    }
    for (std::size_t i = with_gains ? 0 : actions_; i < stage_.size(); ++i) {
      point_[i][step + 1] += stage_[i];
    }
    keep_inside(step + 1, std::min(barrier_, 1e-3));
  }
}

void InteriorPoint::choose_scales(const SmoothStart& start) {
  evaluate(point_, functions_);
  differentiate();
  scaling_.measure(part_, point_, functions_, system_.derivatives, horizon_);
  unit_ = scaling_.functions[0];
  for (std::size_t entry = part_.jacobian.size(); const auto [i, j] : part_.hessian) {
    const double curvature = std::abs(system_.derivatives[entry++][horizon_ / 2]);
    unit_ = unit_ == 0 && std::isfinite(curvature) ? curvature * scaling_.variables[i] * scaling_.variables[j]
                                                   : unit_;
  }
  for (std::size_t i = 0; i < part_.rows.size(); ++i) {
    double& size = scaling_.functions[first_row_ + i];
    // A row that starts far off would otherwise outweigh the cost by as much.
    for (int step = 0; step < horizon_ && part_.rows[i].kind != SmoothRow::Kind::Hinge; ++step) {
      const double value =
          (*start.parameters)[part_.rows[i].weight][step] != 0 ? functions_[first_row_ + i][step] : 0;
      size = std::isfinite(value) ? std::max(size, part_.rows[i].equality ? std::abs(value) : -value) : size;
    }
    size = size > 0 ? size : 1;
    for (int step = 0; step < horizon_ && part_.rows[i].kind == SmoothRow::Kind::Hinge; ++step) {
      unit_ = std::max(unit_, size * (*start.parameters)[part_.rows[i].weight][step] / horizon_);
    }
  }
  unit_ = unit_ > 0 && std::isfinite(unit_) ? unit_ : 1;
  double weight = 1 / unit_;
  for (int step = 0; step < horizon_; ++step, weight *= start.discount) {
    multipliers_[0][step] = weight;
  }
}

void InteriorPoint::set_prices(const SmoothStart& start) {
  price_ = kInterior.first_price;
  terms_ = static_cast<double>(sides_.size()) * horizon_;
  for (std::size_t i = 0; i < part_.rows.size(); ++i) {
    const SmoothRow& kind = part_.rows[i];
    const bool is_hinge = kind.kind == SmoothRow::Kind::Hinge;
    const double price =
        price_ * (kind.kind == SmoothRow::Kind::Precondition ? kInterior.precondition_factor : 1);
    const double* weights = (*start.parameters)[kind.weight];
    const double safety =
        std::min(kInterior.safety * row_size(i), std::max(kInterior.most_safety, 1e-14 * row_size(i)));
    const bool backs_off = start.backoffs != nullptr && kind.constraint >= 0 && !kind.equality;
    for (int step = 0; ElasticRow & each : row(i)) {
      each.price =
          is_hinge ? weights[step] * multipliers_[0][step] : (weights[step] != 0 ? price / row_size(i) : 0);
      // A price too low to matter would put the row's slacks out of all scale.
      each.price = each.price * row_size(i) > 1e-14 ? each.price : 0;
      each.surplus_price = kind.equality ? each.price : 0;
      each.shift = is_hinge || kind.equality ? 0 : safety;
      each.shift += backs_off ? (*start.backoffs)[kind.constraint][step] : 0;
      terms_ += each.price > 0 ? 2 : 0;
      ++step;
    }
  }
}

void InteriorPoint::set_barrier(double barrier) {
  barrier_ = barrier;
  filter_.clear();
  std::fill_n(smoothing_[0], horizon_, std::pow(barrier, 0.75));
  if (has_kinks()) {
    evaluate(point_, functions_);
  }
}

void InteriorPoint::centre() {
  evaluate(point_, functions_);
  for (std::size_t i = 0; i < sides_.size(); ++i) {
    for (int step = 0; step < horizon_; ++step) {
      side_multipliers_[i][step] = barrier_ / sides_[i].slack(point_[sides_[i].action][step]);
    }
  }
  for (std::size_t i = 0; i < part_.rows.size(); ++i) {
    for (int step = 0; ElasticRow & each : row(i)) {
      if (each.price > 0) {
        each.centre(functions_[first_row_ + i][step], barrier_);
      }
      multipliers_[first_row_ + i][step++] = each.price > 0 ? -each.multiplier : 0;
    }
  }
  filter_.clear();
}

void InteriorPoint::start(const SmoothStart& start) {
  parameters_ = start.parameters;
  horizon_ = start.horizon;
  is_concave_ = std::ranges::any_of(part_.concave_factors, [&](int factor) {
    return std::ranges::any_of(std::span((*parameters_)[factor], horizon_), [](double x) { return x != 0; });
  });
  for (std::size_t i = 0; i < stage_.size(); ++i) {
    std::copy_n(i < actions_ ? (*start.actions)[part_.actions[i]]
                             : (*start.states)[part_.states[i - actions_]],
                horizon_, point_[i]);
  }
  for (int step = 0; step < horizon_; ++step) {
    keep_inside(step, std::min(std::sqrt(start.barrier) / 10, 0.01));
  }
  std::ranges::fill(multipliers_.all(), 0);
  std::fill_n(multipliers_[0], horizon_, 1);
  set_barrier(start.barrier);
  choose_scales(start);
  if (start.simulates) {
    simulate(false);
  }
  set_prices(start);
  if (terms_ == 0 && !has_kinks()) {
    barrier_ = 0;
  }
  most_barrier_ = kInterior.most_barrier_growth * barrier_;
  terms_ = std::max<double>(terms_, horizon_);
  centre();
  first_infeasibility_ = std::max(merit(point_, functions_, 0).infeasibility, 1.0);
  last_damping_ = least_damping_ = 0;
  iterations_ = failures_ = idle_iterations_ = 0;
  residual_ = kInfinity;
  has_converged_ = is_convex_ = has_gains_ = false;
  if (part_.is_quadratic && !is_concave_) {
    differentiate();
    for (Columns* unused : {&system_.gradient, &system_.diagonal, &system_.stiffness, &system_.defects}) {
      std::ranges::fill(unused->all(), 0);
    }
    std::ranges::transform(scaling_.variables, damping_.begin(),
                           [](double size) { return 1e-9 / (size * size); });
    is_convex_ = riccati_.factor(system_, damping_, horizon_);
  }
}

double InteriorPoint::cost() const {
  double total = 0;
  for (int step = 0; step < horizon_; ++step) {
    total += multipliers_[0][step] * functions_[0][step];
  }
  for (std::size_t i = 0; i < part_.rows.size(); ++i) {
    for (int step = 0; step < horizon_ && part_.rows[i].kind == SmoothRow::Kind::Hinge; ++step) {
      total += row(i)[step].price * std::max(-functions_[first_row_ + i][step], 0.0);
    }
  }
  return total * unit_;
}

double InteriorPoint::violation() const {
  double most = 0;
  for (std::size_t i = 0; i < part_.rows.size(); ++i) {
    for (int step = 0; step < horizon_ && part_.rows[i].kind != SmoothRow::Kind::Hinge; ++step) {
      const ElasticRow& each = row(i)[step];
      const double value = (functions_[first_row_ + i][step] - each.shift) / row_size(i);
      most = each.price > 0 ? std::max(most, part_.rows[i].equality ? std::abs(value) : -value) : most;
    }
  }
  return most;
}

bool InteriorPoint::meets_equalities() const {
  for (std::size_t i = 0; i < part_.rows.size(); ++i) {
    for (int step = 0; step < horizon_ && part_.rows[i].equality; ++step) {
      if (row(i)[step].price > 0 &&
          std::abs(functions_[first_row_ + i][step]) > std::max(kInterior.most_safety, 1e-14 * row_size(i))) {
        return false;
      }
    }
  }
  return true;
}

bool InteriorPoint::is_consistent() const {
  return has_converged_ || merit(point_, functions_, 0).infeasibility < kInterior.consistent;
}

bool InteriorPoint::is_idle(int action, int step) const {
  for (std::size_t entry = 0; entry < part_.jacobian.size(); ++entry) {
    const auto [function, column] = part_.jacobian[entry];
    if (column == action && system_.derivatives[entry][step] != 0) {
      const bool is_row = function >= part_.first_row();
      if (is_row ? row(function - first_row_)[step].price > 0 : function == 0 || step + 1 < horizon_) {
        return false;
      }
    }
  }
  for (std::size_t entry = part_.jacobian.size(); const auto [i, j] : part_.hessian) {
    if (const double curvature = system_.derivatives[entry++][step];
        (i == action || j == action) && curvature != 0) {
      return false;
    }
  }
  return true;
}

void InteriorPoint::write(Columns& states, Columns& actions) const {
  for (std::size_t i = 0; i < stage_.size(); ++i) {
    std::copy_n(point_[i], horizon_,
                i < actions_ ? actions[part_.actions[i]] : states[part_.states[i - actions_]]);
  }
}

std::span<const double> InteriorPoint::gains(int step, int state) {
  std::ranges::fill(stage_, 0);
  stage_[actions_ + state] = 1;
  if (has_gains_) {
    riccati_.follow_gains(step, stage_, false);
  }
  return std::span(stage_).first(actions_);
}

} // namespace gradplan
