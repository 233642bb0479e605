#pragma once

#include "planner/network/network_kernels.hpp"
#include "planner/network/network_recipe.hpp"
#include "planner/search/judge.hpp"

namespace gradplan {

/// The networks in training, and the champion: the best that any of them has been, in the exact model.
class NetworkRace {
public:
  /// The champion is at first the options' `start`, or else a network that does nothing.
  NetworkRace(const Blueprint& blueprint, const Setup& setup, std::unique_ptr<NetworkKernels> kernels);

  [[nodiscard]] const NetworkKernels& kernels() const { return *kernels_; }
  [[nodiscard]] int runners() const { return runners_; }
  [[nodiscard]] const Score& best() const { return best_; }
  [[nodiscard]] const Network& champion() const { return champion_; }
  [[nodiscard]] const NetworkRecipe& champion_recipe() const { return recipes_.back(); }

  /// Fills the field around the runners that are left. Once there is a champion worth the name, half the
  /// newcomers are copies of it.
  void line_up();
  /// Replaces all the runners by new ones. Where the task allows, most are paid for exploring until they
  /// are first varied.
  void start_over();
  /// Whether the runners have for some rounds acted alike and gained nothing.
  [[nodiscard]] bool is_stuck() const;
  /// `cooling` scales the rates that the user has not fixed.
  void train(int epochs, double cooling);
  /// Ranks the runners, on noise that the champion meets too, and crowns one that beats it.
  void judge(int samples);
  /// Keeps the best `count` runners, and replaces the worst of those by variations of the best.
  void select(int count, bool varies);

private:
  void score(int first, int count, int samples, bool watches);
  void fill(int left, int heirs);
  void enter(int row, const Network& network);
  void copy(int from, int to);
  void renormalise(int row, int samples, bool trained);
  [[nodiscard]] bool is_tied() const;
  [[nodiscard]] int watched_samples() const;
  [[nodiscard]] int champion_row() const { return blueprint_.job().networks; }

  const Blueprint& blueprint_;
  const Setup& setup_;
  std::unique_ptr<NetworkKernels> kernels_;
  Random random_;
  /// For each row of the bank.
  std::vector<NetworkRecipe> recipes_;
  std::vector<Score> scores_;
  std::vector<int> ranking_;
  std::vector<double> returns_;
  Network champion_;
  Score best_;
  bool is_trained_ = false;
  int runners_ = 0;
  int tied_rounds_ = 0;

  unsigned epoch_ = 0;
  unsigned round_ = 0;
  double reward_scale_ = 1;
};

} // namespace gradplan
