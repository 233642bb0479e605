#pragma once

#include "engine/round/network_edits.hpp"
#include "planner/population/hyper_parameters.hpp"
#include "planner/population/network_design.hpp"
#include "planner/population/population.hpp"

namespace gradplan {

/// A stage starts with all the networks, and shrinks to a few.
class NetworkPopulation final : public Population {
public:
  /// Makes the options' `start` the search's incumbent, or else a network that does nothing.
  NetworkPopulation(Search& search, const NetworkDesign& design, std::unique_ptr<Trainer> trainer);

  [[nodiscard]] bool incumbent_is_trained() const { return incumbent_is_trained_; }
  /// The trainer's row that keeps the incumbent's optimizer and hyper-parameters, for its copies.
  [[nodiscard]] int incumbent_row() const { return setup_.members; }
  /// As many as the last budget afforded, or 0.
  [[nodiscard]] int full_size() const { return full_size_; }
  [[nodiscard]] Network network(std::span<const double> policy) const;
  [[nodiscard]] const HyperParameters& hyper_parameters(int member) const { return values_[member]; }
  /// By their saved keys.
  [[nodiscard]] std::map<std::string, double> saved_hyper_parameters(int row) const;

  /// Before a budget: goes on with the best members of a population on another device.
  void take_in(NetworkPopulation& other);
  /// Refills the population. Once there is a trained incumbent, half the new members are copies of it.
  void begin(Pacer& pacer) override;
  std::span<const int> evaluate(int samples) override;
  /// Takes these as the members' scores.
  std::span<const int> rank(std::span<const Score> scores);
  std::span<const double> policy(int member) override;
  void select(const RoundResult& result, Pacer& pacer) override;

private:
  [[nodiscard]] int normalising_samples() const {
    return setup_.stochastic ? kSamples.normalising_samples : 1;
  }
  void apply(double annealing) override;
  [[nodiscard]] std::vector<std::int64_t> parameter_slots() const override;
  std::span<const Score> score(int count, int samples);
  void write(int row, const Network& network);
  void copy(int from, int to, bool mutates);
  void normalise_inputs(int first, bool trained);
  void refill(int kept, int copies);
  [[nodiscard]] bool is_tied(const RoundResult& result) const;
  [[nodiscard]] bool pools() const;
  [[nodiscard]] int size_at(double spent) const;
  void scale_rate(int row, double factor);
  void adapt_rates(bool has_gained);
  void recover_if_diverged(const Score& leader);
  void replace_losers(int count, bool mutates);

  const NetworkDesign& design_;
  NetworkEdits edits_;
  std::vector<double> policy_;
  std::vector<HyperParameters> values_;
  std::vector<Score> scores_;
  /// Best first.
  std::vector<int> ranking_;
  int full_size_ = 0;
  bool incumbent_is_trained_;
  /// Whether the incumbent is from the members since they were last drawn, and the first incumbent's value.
  bool has_led_ = false;
  double first_value_ = 0;
  /// The last layer's rate over the others'.
  double output_factor_ = 1;
  /// As `RestartSchedule::widening`.
  double widening_ = 1;
  /// Whether any network has broken a constraint.
  bool has_broken_ = false;
  /// Keys the noise that members are ranked on.
  unsigned round_ = 0;
  int tied_rounds_ = 0;
};

} // namespace gradplan
