#pragma once

#include "engine/trainer.hpp"
#include "planner/search/search.hpp"

namespace gradplan {

/// What became of a round's best members.
struct RoundResult {
  Incumbent::Comparison comparison;
  /// The member that became the incumbent, or -1.
  int promoted = -1;
};

/// The best member, in the middle of a round too.
struct Leader {
  int member = 0;
  bool beats_incumbent = false;
};

/// Plans or networks that train side by side, each with its own hyper-parameters. A kind of member says how
/// it starts and which ones are replaced; `PopulationSearch` runs the rounds.
class Population {
public:
  virtual ~Population() = default;

  [[nodiscard]] Trainer& trainer() const { return *trainer_; }
  /// The members that train, which are the first ones.
  [[nodiscard]] int size() const { return size_; }

  /// A budget, or a stage of one, begins.
  virtual void begin(Pacer& pacer) = 0;
  /// As `Method::restart`.
  virtual bool restart() { return false; }
  /// It is spent.
  virtual void finish() {}
  /// Runs one round's epochs.
  void train(Pacer& pacer);
  /// On noise that they share, and that the incumbent has not been compared on. It returns the best few
  /// members, best first.
  virtual std::span<const int> evaluate(int samples) = 0;
  /// As the incumbent holds one. Valid until the next call.
  virtual std::span<const double> policy(int member) = 0;
  /// Makes it a challenger of the incumbent.
  virtual void challenge(int member) { search_.incumbent.add_challenger(policy(member)); }
  /// Ends a round. It replaces losers if the round selects.
  virtual void select(const RoundResult& result, Pacer& pacer) = 0;

  /// Evaluates on noise of its own, and changes nothing.
  Leader leader();
  OptimizerState optimizer_state(int row) { return trainer_->optimizer_state(row, parameter_slots()); }

protected:
  Population(Search& search, std::unique_ptr<Trainer> trainer);

  /// Gives the trainer the members' hyper-parameters. `annealing` scales the rates that the user has not
  /// fixed.
  virtual void apply(double annealing) = 0;
  /// Where the trainer has each parameter of a saved policy.
  [[nodiscard]] virtual std::vector<std::int64_t> parameter_slots() const = 0;
  void set_reward_scale(const Score& score);

  Search& search_;
  const Setup& setup_;
  Random& random_;
  std::unique_ptr<Trainer> trainer_;
  int size_;
  /// How many members' samples each of those has.
  int pooled_ = 1;
  /// The size of a step's reward; 0 until it is known.
  double reward_scale_ = 0;
};

/// Population-based training: train, evaluate, challenge the incumbent with the best, and select.
class PopulationSearch final : public Method {
public:
  PopulationSearch(Search& search, Population& population) : search_(search), population_(population) {}

  void reserve(const RoundShape& largest) override {
    search_.evaluator.reserve(population_.size(), largest.evaluation_samples);
  }
  void begin(Pacer& pacer) override { population_.begin(pacer); }
  void improve(Pacer& pacer) override;
  bool restart() override { return population_.restart(); }
  void finish() override { population_.finish(); }

private:
  Search& search_;
  Population& population_;
};

} // namespace gradplan
