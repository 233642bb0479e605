#include "solver/lbfgs.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace gradplan {
namespace {

constexpr std::size_t kPairs = 12;
/// It has converged when so many steps in a row expect less than this share of the cost.
constexpr int kIdleSteps = 10;
constexpr double kTolerance = 1e-10;
constexpr double kShortestStep = 1e-8;
constexpr double kBacktracking = 0.3;

} // namespace

Lbfgs::Lbfgs(Eigen::VectorXd start, Eigen::VectorXd lower, Eigen::VectorXd upper, Eigen::VectorXd scales)
    : lower_(std::move(lower)), upper_(std::move(upper)), squared_scales_(std::move(scales)),
      point_(std::move(start)), trial_(point_) {
  squared_scales_.array() *= squared_scales_.array();
}

void Lbfgs::choose_direction() {
  const Eigen::ArrayXd is_free = 1 - ((point_.array() <= lower_.array() && gradient_.array() > 0) ||
                                      (point_.array() >= upper_.array() && gradient_.array() < 0))
                                         .cast<double>();
  direction_ = -gradient_.array() * is_free;
  std::array<double, kPairs> shares{};
  for (std::size_t i = pairs_.size(); i-- > 0;) {
    shares[i] = pairs_[i].step.dot(direction_) / pairs_[i].curvature;
    direction_ -= shares[i] * pairs_[i].change;
  }
  // With no curvature yet, the first step moves no variable by more than a hundredth of its size.
  const double inverse_curvature =
      pairs_.empty()
          ? 0.01 / std::max((direction_.array().abs() * squared_scales_.array().sqrt()).maxCoeff(), 1e-300)
          : pairs_.back().curvature / pairs_.back().change.cwiseAbs2().dot(squared_scales_);
  direction_.array() *= inverse_curvature * squared_scales_.array() * is_free;
  for (std::size_t i = 0; i < pairs_.size(); ++i) {
    direction_ += (shares[i] - pairs_[i].change.dot(direction_) / pairs_[i].curvature) * pairs_[i].step;
  }
  direction_.array() *= is_free;
  length_ = 1;
}

bool Lbfgs::tell(double cost, const Eigen::VectorXd& gradient) {
  const bool is_first = gradient_.size() == 0;
  const bool is_usable = std::isfinite(cost) && gradient.allFinite();
  if (is_usable && (is_first || cost <= cost_ + 1e-4 * std::min(gradient_.dot(trial_ - point_), 0.0))) {
    if (!is_first) {
      Pair pair{trial_ - point_, gradient - gradient_};
      // A variable that stayed at its bound says nothing of the free ones' curvature.
      pair.change = (pair.step.array() == 0).select(0, pair.change);
      pair.curvature = pair.step.dot(pair.change);
      if (pair.curvature > 0) {
        pairs_.push_back(std::move(pair));
      }
      if (pairs_.size() > kPairs) {
        pairs_.pop_front();
      }
    }
    point_ = trial_;
    cost_ = cost;
    gradient_ = gradient;
    choose_direction();
    const double expected = std::abs(gradient_.dot(direction_)) / std::max(std::abs(cost_), 1e-12);
    idle_steps_ = expected < kTolerance ? idle_steps_ + 1 : 0;
    if (idle_steps_ >= kIdleSteps || expected < 1e-4 * kTolerance) {
      residual_ = expected;
      return false;
    }
  } else if (!is_first && kBacktracking * length_ >= kShortestStep) {
    length_ *= kBacktracking;
  } else {
    if (pairs_.empty()) {
      return false;
    }
    pairs_.clear();
    choose_direction();
  }
  trial_ = (point_ + length_ * direction_).cwiseMax(lower_).cwiseMin(upper_);
  return true;
}

} // namespace gradplan
