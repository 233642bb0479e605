#include "solver/riccati.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

void add_multiple(double* __restrict to, const double* __restrict from, double factor, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    to[i] += factor * from[i];
  }
}

} // namespace

NewtonSystem::NewtonSystem(const SmoothPart& part, int steps)
    : derivatives(part.derivatives.size(), steps), gradient(part.variables(), steps), diagonal(gradient),
      stiffness(part.rows.size(), steps), defects(part.states.size(), steps) {}

Riccati::Riccati(const SmoothPart& part, int steps)
    : part_(part), actions_(part.actions.size()), states_(part.states.size()), width_(actions_ + states_ + 1),
      stage_(width_ * width_), products_(width_ * states_), transposed_(products_), change_(width_),
      factors_(steps * actions_ * width_), costs_to_go_(steps * states_ * (states_ + 1)) {
  for (int function = 0; function <= std::ssize(part.functions); ++function) {
    starts_.push_back(std::ranges::lower_bound(part.jacobian, function, {}, &MatrixEntry::row) -
                      part.jacobian.begin());
  }
}

void Riccati::load_stage(const NewtonSystem& system, std::span<const double> damping, int step) {
  std::ranges::fill(stage_, 0);
  for (std::size_t i = 0; i + 1 < width_; ++i) {
    stage_[i * width_ + i] = system.diagonal[i][step] + damping[i];
    stage_[i * width_ + width_ - 1] = system.gradient[i][step];
  }
  std::size_t entry = part_.jacobian.size();
  for (const auto [row, column] : part_.hessian) {
    stage_[row * width_ + column] += system.derivatives[entry++][step];
  }
  for (std::size_t row = 0; row < part_.rows.size(); ++row) {
    const double stiffness = system.stiffness[row][step];
    const std::size_t end = starts_[states_ + row + 2];
    for (std::size_t i = starts_[states_ + row + 1]; i < end && stiffness != 0; ++i) {
      const double scaled = stiffness * system.derivatives[i][step];
      for (std::size_t j = i; j < end; ++j) {
        const auto [low, high] = std::minmax(part_.jacobian[i].column, part_.jacobian[j].column);
        stage_[low * width_ + high] += scaled * system.derivatives[j][step];
      }
    }
  }
}

void Riccati::add_cost_to_go(const NewtonSystem& system, int step) {
  const double* next = &costs_to_go_[(step + 1) * states_ * (states_ + 1)];
  std::ranges::fill(products_, 0);
  double* slope = &products_[(width_ - 1) * states_];
  for (std::size_t i = 0; i < states_; ++i) {
    const double* row = next + i * (states_ + 1);
    slope[i] += row[states_];
    add_multiple(slope, row, system.defects[i][step], states_);
    for (std::size_t entry = starts_[i + 1]; entry < starts_[i + 2]; ++entry) {
      add_multiple(&products_[part_.jacobian[entry].column * states_], row, system.derivatives[entry][step],
                   states_);
    }
  }
  for (std::size_t column = 0; column < width_; ++column) {
    for (std::size_t i = 0; i < states_; ++i) {
      transposed_[i * width_ + column] = products_[column * states_ + i];
    }
  }
  for (std::size_t entry = starts_[1]; entry < starts_[states_ + 1]; ++entry) {
    const auto [row, column] = part_.jacobian[entry];
    add_multiple(&stage_[column * (width_ + 1)], &transposed_[(row - 1) * width_ + column],
                 system.derivatives[entry][step], width_ - column);
  }
}

bool Riccati::eliminate_actions(int step) {
  for (std::size_t k = 0; k < actions_; ++k) {
    const double* pivot = &stage_[k * width_];
    if (!(pivot[k] > 0) || !std::isfinite(pivot[k])) {
      return false;
    }
    double* factor = &factors_[(step * actions_ + k) * width_];
    const double inverse = -1 / pivot[k];
    for (std::size_t i = k + 1; i < width_; ++i) {
      factor[i] = pivot[i] * inverse;
      if (factor[i] != 0) {
        add_multiple(&stage_[i * (width_ + 1)], pivot + i, factor[i], width_ - i);
      }
    }
  }
  decrement_ -= stage_.back();
  double* cost = costs_to_go_.data() + step * states_ * (states_ + 1);
  for (std::size_t i = 0; i < states_; ++i) {
    const double* row = &stage_[(actions_ + i) * width_ + actions_];
    for (std::size_t j = i; j < states_; ++j) {
      cost[i * (states_ + 1) + j] = cost[j * (states_ + 1) + i] = row[j];
    }
    cost[i * (states_ + 1) + states_] = row[states_];
  }
  return true;
}

bool Riccati::factor(const NewtonSystem& system, std::span<const double> damping, int horizon) {
  decrement_ = 0;
  for (int step = horizon - 1; step >= 0; --step) {
    load_stage(system, damping, step);
    if (step + 1 < horizon && states_ > 0) {
      add_cost_to_go(system, step);
    }
    if (!eliminate_actions(step)) {
      return false;
    }
  }
  return std::isfinite(decrement_);
}

void Riccati::follow_gains(int step, std::span<double> change, bool with_offset) const {
  for (std::size_t k = actions_; k-- > 0;) {
    const double* factor = &factors_[(step * actions_ + k) * width_];
    double sum = with_offset ? factor[width_ - 1] : 0;
    for (std::size_t j = k + 1; j + 1 < width_; ++j) {
      sum += factor[j] * change[j];
    }
    change[k] = sum;
  }
}

void Riccati::solve(const NewtonSystem& system, int horizon, Columns& change, Columns& costates) {
  std::ranges::fill(change_, 0);
  for (int step = 0; step < horizon; ++step) {
    follow_gains(step, change_, true);
    for (std::size_t i = 0; i + 1 < width_; ++i) {
      change[i][step] = change_[i];
    }
    const bool is_last = step + 1 == horizon;
    for (std::size_t i = 0; i < states_; ++i) {
      double sum = system.defects[i][step];
      for (std::size_t entry = starts_[i + 1]; entry < starts_[i + 2]; ++entry) {
        sum += system.derivatives[entry][step] * change[part_.jacobian[entry].column][step];
      }
      change_[actions_ + i] = sum;
    }
    for (std::size_t i = 0; i < states_; ++i) {
      double sum = 0;
      if (!is_last) {
        const double* row = &costs_to_go_[((step + 1) * states_ + i) * (states_ + 1)];
        sum = row[states_];
        for (std::size_t j = 0; j < states_; ++j) {
          sum += row[j] * change_[actions_ + j];
        }
      }
      costates[i][step] = sum;
    }
  }
}

} // namespace gradplan
