#pragma once

#include "engine/parameter_store.hpp"
#include "engine/round/round_kernel.hpp"
#include "engine/score.hpp"
#include "engine/training_job.hpp"
#include "runtime/loaded_kernel.hpp"

namespace gradplan {

struct EvaluationRequest {
  const Start& start;
  /// The store's first so many rows are scored.
  int count = 1;
  int samples = 1;
  /// Keys the noise, which all rows share.
  unsigned noise = 0;
  /// For networks, whether to keep what they read; see `NetworkEvaluator::input_moments`.
  bool records_inputs = false;
};

/// Scores plans or networks in the exact model, on common random numbers.
class Evaluator {
public:
  /// Prepares the source, but compiles nothing.
  static std::unique_ptr<Evaluator> make(const Backend& backend, const TrainingJob& job);
  virtual ~Evaluator() = default;

  [[nodiscard]] const Backend& backend() const { return round_.backend(); }
  /// Runs where `score_for_round` leaves its scores.
  [[nodiscard]] RoundKernel& round() { return round_; }
  /// Over all rollouts so far, counted to their horizon.
  [[nodiscard]] std::int64_t steps() const { return steps_; }
  [[nodiscard]] virtual const KernelPlan& plan() const = 0;
  /// Compiles, if that has not been done.
  void load();
  /// Room on its device for so many policies that are scored but not trained.
  [[nodiscard]] virtual ParameterStore make_store(int rows) const = 0;
  /// Allocates now what scoring so many rows on so many samples needs.
  virtual void reserve(int count, int samples);
  /// Valid until the next call. Plans may be on another device.
  std::span<const Score> score(ParameterStore& store, const EvaluationRequest& request);
  /// The same, but the scores may stay on a GPU.
  const Score* score_for_round(ParameterStore& store, const EvaluationRequest& request);

protected:
  /// A row for each episode of a run.
  struct Totals {
    const TiledArray& rows;
    /// Whether a tile's lanes are members, rather than samples of one.
    bool across_members = false;
  };

  Evaluator(const Backend& backend, const TrainingJob& job)
      : round_(backend, job.rounds_on_device), objective_(job.objective) {}

  virtual void load_rollouts() = 0;
  virtual Totals run(ParameterStore& store, const EvaluationRequest& request) = 0;

private:
  RoundKernel round_;
  Objective objective_;
  std::int64_t steps_ = 0;
  RoundArray<Score> scores_;
};

} // namespace gradplan
