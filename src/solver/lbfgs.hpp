#pragma once

#include <Eigen/Core>

#include <deque>
#include <limits>
#include <optional>

namespace gradplan {

/// Limited-memory BFGS in a box. The caller evaluates, so that many can share one launch.
class Lbfgs {
public:
  /// `scales` are the variables' usual sizes.
  Lbfgs(Eigen::VectorXd start, Eigen::VectorXd lower, Eigen::VectorXd upper, Eigen::VectorXd scales);

  /// Where it wants the cost and its gradient next.
  [[nodiscard]] const Eigen::VectorXd& trial() const { return trial_; }
  /// An infinite cost rules the point out. Returns false once it has converged or can go no further.
  bool tell(double cost, const Eigen::VectorXd& gradient);

  [[nodiscard]] const Eigen::VectorXd& best() const { return point_; }
  [[nodiscard]] double cost() const { return cost_; }
  /// Once it has converged: what it still expects to gain, as a share of the cost.
  [[nodiscard]] std::optional<double> residual() const { return residual_; }

private:
  struct Pair {
    Eigen::VectorXd step;
    Eigen::VectorXd change;
    double curvature = 0;
  };

  void choose_direction();

  Eigen::VectorXd lower_;
  Eigen::VectorXd upper_;
  Eigen::VectorXd squared_scales_;
  Eigen::VectorXd point_;
  Eigen::VectorXd gradient_;
  Eigen::VectorXd direction_;
  Eigen::VectorXd trial_;
  std::deque<Pair> pairs_;
  double cost_ = std::numeric_limits<double>::infinity();
  double length_ = 1;
  /// How many steps in a row were expected to gain next to nothing.
  int idle_steps_ = 0;
  std::optional<double> residual_;
};

} // namespace gradplan
