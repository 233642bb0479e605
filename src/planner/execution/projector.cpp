#include "planner/execution/projector.hpp"

#include "compiler/programs/simulation.hpp"

#include <Eigen/QR>

#include <algorithm>

namespace gradplan {
namespace {

constexpr std::size_t kMostVariables = 600;
constexpr int kMostNewtonSteps = 30;
/// The first tries move only the variables that are solved for. The rest take ever coarser grids.
constexpr int kPlainTries = 8;
constexpr int kMostRoundingTries = 72;
/// Below this share of its size, what a row is missed by is left to the search among neighbouring doubles.
constexpr double kRoundingError = 1e-12;

} // namespace

class Projector::Attempt {
public:
  Attempt(Projector& owner, std::span<const double> state, std::span<const double> action)
      : owner_(owner), state_(state), action_(action.begin(), action.end()), rows_(owner.is_equality_.size()),
        is_active_(rows_), weights_(Eigen::VectorXd::Ones(std::ssize(owner.variables_))) {}

  /// Rows that are missed join those that are held at zero, and variables that meet a bound stay there.
  bool approach() {
    for (int step = 0; step < kMostNewtonSteps; ++step) {
      const Misses misses = measure();
      if (misses.largest_share <= kRoundingError) {
        return true;
      }
      differentiate();
      if (!std::isfinite(misses.largest_share) || !slopes_.allFinite()) {
        return false;
      }
      move(decompose(weights_).solve(shortfalls(0)), weights_);
    }
    return false;
  }

  /// Puts some variables on a grid, where sums are exact, and solves for the others.
  bool round_off() {
    Misses least = measure();
    if (least.count > 0) {
      differentiate();
    }
    std::vector<double> best = action_;
    Random random(0);
    for (int attempt = 0; attempt < kMostRoundingTries && least.count > 0; ++attempt) {
      action_ = best;
      const Eigen::VectorXd weights = perturb(attempt, random);
      const Eigen::ColPivHouseholderQR<Eigen::MatrixXd> basis = pivot(weights);
      for (int step = 0; step < 4 && least.count > 0; ++step) {
        move(basic_solution(basis, shortfalls(attempt % 2 == 0 ? 0 : attempt * 2e-16)), weights);
        const Misses misses = measure();
        if (std::pair(misses.intolerable, misses.count) < std::pair(least.intolerable, least.count) &&
            misses.largest_share < 1e3 * kRoundingError) {
          least = misses;
          best = action_;
        }
        if (std::ssize(active_) != slopes_.rows()) {
          differentiate();
          break;
        }
      }
    }
    action_ = best;
    return least.intolerable == 0;
  }

  [[nodiscard]] std::span<const double> action() const { return action_; }

private:
  struct Misses {
    int count = 0;
    int intolerable = 0;
    double largest_share = 0;
  };

  [[nodiscard]] double margin(std::size_t row) const { return owner_.margins_.record()[row]; }
  [[nodiscard]] double size(std::size_t row) const { return owner_.margins_.record()[rows_ + row]; }

  Misses measure() {
    owner_.margins_.run(state_, action_);
    Misses misses;
    for (std::size_t row = 0; row < rows_; ++row) {
      const bool is_equality = owner_.is_equality_[row] != 0;
      const bool is_missed = !(margin(row) >= 0);
      if ((is_missed || (is_equality && margin(row) == 0)) && std::exchange(is_active_[row], 1) == 0) {
        active_.push_back(row);
      }
      if (is_missed) {
        ++misses.count;
        misses.intolerable += is_equality && -margin(row) <= equality_tolerance(size(row)) ? 0 : 1;
        const double share = -margin(row) / (1 + size(row));
        misses.largest_share = std::isnan(share) ? kInfinity : std::max(misses.largest_share, share);
      }
    }
    return misses;
  }

  /// What the active rows lack, if inequalities are to hold by this share of their size.
  [[nodiscard]] Eigen::VectorXd shortfalls(double spare) const {
    Eigen::VectorXd values(std::ssize(active_));
    for (Eigen::Index i = 0; const std::size_t row : active_) {
      values[i++] = (owner_.is_equality_[row] != 0 ? 0 : spare * size(row)) - margin(row);
    }
    return values;
  }

  void differentiate() {
    slopes_.resize(std::ssize(active_), weights_.size());
    for (Eigen::Index column = 0; const Variable& variable : owner_.variables_) {
      const double value = action_[variable.slot];
      const double nudge = 1e-6 * (1 + std::abs(value)) * (value < variable.upper ? 1 : -1);
      action_[variable.slot] = value + nudge;
      owner_.margins_.run(state_, action_);
      slopes_.col(column++) = -shortfalls(0) / nudge;
      action_[variable.slot] = value;
    }
    owner_.margins_.run(state_, action_);
    const Eigen::VectorXd here = shortfalls(0);
    for (Eigen::Index column = 0; const Variable& variable : owner_.variables_) {
      const double value = action_[variable.slot];
      slopes_.col(column++) += here / (1e-6 * (1 + std::abs(value)) * (value < variable.upper ? 1 : -1));
    }
  }

  /// Differences leave dependent rows slightly independent, so the threshold is well above rounding.
  [[nodiscard]] Eigen::CompleteOrthogonalDecomposition<Eigen::MatrixXd>
  decompose(const Eigen::VectorXd& weights) const {
    Eigen::CompleteOrthogonalDecomposition<Eigen::MatrixXd> decomposition;
    return decomposition.setThreshold(1e-7).compute(slopes_ * weights.asDiagonal());
  }

  [[nodiscard]] Eigen::ColPivHouseholderQR<Eigen::MatrixXd> pivot(const Eigen::VectorXd& weights) const {
    Eigen::ColPivHouseholderQR<Eigen::MatrixXd> decomposition;
    return decomposition.setThreshold(1e-7).compute(slopes_ * weights.asDiagonal());
  }

  /// It moves only as many variables as there are independent rows.
  static Eigen::VectorXd basic_solution(const Eigen::ColPivHouseholderQR<Eigen::MatrixXd>& basis,
                                        const Eigen::VectorXd& wanted) {
    const Eigen::Index rank = basis.rank();
    const Eigen::VectorXd rotated = basis.householderQ().transpose() * wanted;
    Eigen::VectorXd change = Eigen::VectorXd::Zero(basis.cols());
    change.head(rank) =
        basis.matrixR().topLeftCorner(rank, rank).triangularView<Eigen::Upper>().solve(rotated.head(rank));
    return basis.colsPermutation() * change;
  }

  void move(const Eigen::VectorXd& change, const Eigen::VectorXd& weights) {
    for (Eigen::Index i = 0; i < change.size(); ++i) {
      const Variable& variable = owner_.variables_[i];
      const double wanted = action_[variable.slot] + weights[i] * change[i];
      action_[variable.slot] = std::clamp(wanted, variable.lower, variable.upper);
      weights_[i] = action_[variable.slot] == wanted ? weights_[i] : 0;
    }
  }

  /// Moves the variables of the missed rows to a point of a grid nearby.
  /// Returns weights that choose which variables are solved for: last of all, those at a bound.
  Eigen::VectorXd perturb(int attempt, Random& random) {
    owner_.margins_.run(state_, action_);
    const Eigen::VectorXd missed = (shortfalls(0).array() > 0).cast<double>();
    Eigen::VectorXd weights(weights_.size());
    for (Eigen::Index i = 0; i < weights.size(); ++i) {
      const Variable& variable = owner_.variables_[i];
      double& value = action_[variable.slot];
      const bool is_inside = value > variable.lower && value < variable.upper;
      if (attempt >= kPlainTries && is_inside && slopes_.col(i).cwiseAbs().dot(missed) > 0) {
        const int coarseness = (attempt - kPlainTries) / 3;
        const double grid = std::ldexp(1.0, std::ilogb(1 + std::abs(value)) - 50 + coarseness);
        const double offset = random.chance(0.5) ? 0 : random.below(9) - 4;
        value = std::clamp((std::round(value / grid) + offset) * grid, variable.lower, variable.upper);
      }
      // The smaller a variable's slope, the more finely it sets a row, so all get their turn.
      const double size = attempt % 4 < 2 ? 1 : std::max(slopes_.col(i).norm(), 1e-9);
      weights[i] = (is_inside ? 1 : 1e-3) * (attempt == 0 ? 1 : random.between(0.1, 1)) / size;
    }
    owner_.margins_.run(state_, action_);
    return weights;
  }

  Projector& owner_;
  std::span<const double> state_;
  std::vector<double> action_;
  std::size_t rows_;
  std::vector<char> is_active_;
  std::vector<std::size_t> active_;
  /// 1 for each variable that may move, and otherwise 0.
  Eigen::VectorXd weights_;
  /// Of the active rows.
  Eigen::MatrixXd slopes_;
};

Projector::Projector(const Task& task, bool with_invariants)
    : margins_(margins_program(task.dynamics(), with_invariants, is_equality_)) {
  for (const PlanSlot& slot : task.slots()) {
    if (slot.kind == ValueKind::Real && slot.lower < slot.upper) {
      variables_.push_back({slot.slot, slot.lower, slot.upper});
    }
  }
}

bool Projector::project(std::span<const double> state, std::span<double> action) {
  if (variables_.empty() || variables_.size() > kMostVariables) {
    return false;
  }
  Attempt attempt(*this, state, action);
  if (!attempt.approach() || !attempt.round_off()) {
    return false;
  }
  std::ranges::copy(attempt.action(), action.begin());
  return true;
}

} // namespace gradplan
