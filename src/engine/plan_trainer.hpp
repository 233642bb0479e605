#pragma once

#include "engine/trainer.hpp"

namespace gradplan {

/// Trains plans on one device, many epochs to a launch.
class PlanTrainer final : public Trainer {
public:
  PlanTrainer(const Backend& backend, TrainingJob given, const Assignment& assignment);

  [[nodiscard]] const TrainerCode& code() const override { return code_; }
  [[nodiscard]] bool can_pool() const override { return code_.form.shared_plan; }
  void load() override;
  void train(const Launch& launch) override;
  ParameterStore& store(ParameterStore::Parts /*parts*/) override { return store_; }

private:
  [[nodiscard]] std::int64_t plan_slots() const;
  void map_to(const Mapping& mapping);
  void plan_memory(KernelBody body);
  [[nodiscard]] kernel::TrainArguments arguments_for(const Launch& launch);
  void divide(int pooled);
  void add_age(int epochs);
  void run_alone(const Launch& launch);
  void run_with_sums(const Launch& launch);
  void update_first_step();

  Assignment assignment_;
  RoundKernel round_;
  TrainerCode code_;
  /// Steps between checkpoints.
  int segment_ = 0;
  int pooled_ = 1;
  int chunks_ = 1;
  int teams_ = 1;

  std::optional<LoadedKernel> kernel_;
  ParameterStore store_;
  TiledArray lower_;
  TiledArray upper_;
  TiledArray partial_;
  TiledArray prepared_;
  /// What is summed over shards: the plans' gradient, or that of the scenarios' first step.
  TiledArray gradient_;
  std::vector<double> first_step_;
};

} // namespace gradplan
