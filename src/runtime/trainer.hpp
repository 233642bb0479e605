#pragma once

#include "runtime/loaded_kernel.hpp"
#include "runtime/shards/division.hpp"

#include <array>

namespace gradplan {

class PlanSquad;

/// The size and the method of a training job.
struct TrainingJob {
  int plans = 1;
  int samples = 1;
  /// The longest that a launch may look ahead.
  int horizon = 1;
  /// The box of a step's parameters, multipliers included.
  std::vector<double> lower;
  std::vector<double> upper;
  kernel::Rule rule = kernel::Rule::RmsProp;
  kernel::Risk risk = kernel::Risk::Mean;
  double risk_parameter = 0;
  bool multipliers = false;
  /// Whether the plans are scenarios that share their first step, each with noise that stays fixed.
  bool tied = false;
  unsigned seed = 0;
  /// A team's tape is cut into segments past this size.
  double tape_bytes = 256e6;
  std::optional<Mapping> mapping = std::nullopt;
};

struct Launch {
  std::span<const double> start;
  int horizon = 1;
  unsigned first_epoch = 0;
  int epochs = 0;
};

/// A batch of plans on a device, and the kernel that improves them. On a back end with a fleet it leads
/// a trainer on each of the other devices, and behaves as if it trained alone.
class Trainer {
public:
  enum Part : int { Parameters, FirstMoments, SecondMoments, Settings, Rates, kParts };

  /// Prepares the source for a step whose only output is its reward. Its graph must outlive this.
  Trainer(const Backend& backend, const Program& step, TrainingJob job);
  /// A follower, which has rows for its own plans only.
  Trainer(const Backend& backend, const Program& step, TrainingJob job, const Posting& posting);
  Trainer(Trainer&& other) noexcept;
  ~Trainer();

  [[nodiscard]] const TrainingJob& job() const { return job_; }
  [[nodiscard]] const KernelPlan& plan() const { return plan_; }
  [[nodiscard]] const Sweeps& sweeps() const { return sweeps_; }
  [[nodiscard]] const TrainingForm& form() const { return form_; }
  [[nodiscard]] int step_slots() const { return static_cast<int>(job_.lower.size()); }
  /// The first slot of a step in a plan.
  [[nodiscard]] std::int64_t slot_of(int step) const {
    return kernel::kPlanHeader + std::int64_t{step} * step_slots();
  }

  /// Checks that the job fits, compiles and allocates. The members below need it.
  void load();
  /// Epochs are numbered from `first_epoch`, which keys their noise.
  void run(std::span<const double> start, int horizon, unsigned first_epoch, int epochs);

  /// For timing only: a cut epoch improves nothing.
  void cut_epochs(kernel::Cut cut) { cut_ = cut; }
  /// Puts plans, moments, rates and settings back as `load` left them.
  void clear();

  /// Ask again after every `run`.
  TiledArray& parameters() { return array(Parameters); }
  TiledArray& settings() { return array(Settings); }
  /// One for each slot of a step.
  void set_rates(int plan, std::span<const double> rates);
  /// Clears the optimizer's moments.
  void forget(int plan);
  /// Parameters and moments.
  void copy_plan(int from, int to, int horizon);
  /// Drops the first of `horizon` steps of every plan; the last stays.
  void shift(int horizon);
  /// Takes plans, moments and settings from a trainer with as many plans and the same steps.
  void take_over(Trainer& other);

private:
  friend class PlanSquad;
  friend class PlanWorker;

  /// Up to date, for the host to read or change.
  TiledArray& array(Part part);
  void prepare(const Program& step);
  void load_shard();
  void run_shard(const Launch& launch);
  void run_with_sums(const Launch& launch);
  [[nodiscard]] kernel::TrainArguments arguments_for(const Launch& launch);
  void add_age(int epochs);
  [[nodiscard]] int tiles(int count) const;
  [[nodiscard]] std::int64_t plan_slots() const;
  void plan_memory(KernelBody body);
  void run_alone(const Launch& launch);
  void update_first_step();
  void set_neutral_settings();

  Backend backend_;
  TrainingJob job_;
  Posting posting_;
  /// The plans that it has rows for.
  int rows_ = 0;
  TrainingForm form_;
  Sweeps sweeps_;
  KernelPlan plan_;
  int segment_ = 0;
  int chunks_ = 1;
  int teams_ = 1;
  kernel::Cut cut_ = kernel::Cut::None;

  std::optional<LoadedKernel> kernel_;
  std::array<TiledArray, kParts> arrays_;
  TiledArray lower_;
  TiledArray upper_;
  TiledArray partial_;
  /// What is summed over shards: the plans' gradient, or that of the scenarios' first step.
  TiledArray gradient_;
  std::vector<double> first_step_;
  std::unique_ptr<PlanSquad> squad_;
};

} // namespace gradplan
