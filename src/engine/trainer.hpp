#pragma once

#include "engine/evaluator.hpp"
#include "engine/optimizer_state.hpp"
#include "engine/shards/division.hpp"

#include <gradplan/statistics.hpp>

namespace gradplan {

class DeviceGroup;

/// A back end, and the group of devices that it leads, if any.
struct Devices {
  Backend backend;
  std::shared_ptr<DeviceGroup> group = nullptr;
};

struct Launch {
  const Start& start;
  /// The first so many networks train. Plans all do.
  int members = 1;
  /// Epochs are numbered from here, which keys their noise.
  unsigned first_epoch = 0;
  int epochs = 0;
  /// For timing only: a cut epoch improves nothing.
  kernel::Cut cut = kernel::Cut::None;
  /// Where `can_pool`: only the first of so many equal parts of the members trains, on the samples of all.
  int pooled = 1;
};

/// A trainer's kernel, as far as it is known before it is compiled.
struct TrainerCode {
  Sweeps sweeps;
  KernelPlan plan;
  TrainingForm form;
  /// What the lanes hold, and what else is notable of the mapping, in words.
  const char* lanes = "";
  std::string notes;
  /// Equal for trainers whose rows are laid out alike.
  std::string row_layout;
};

/// The members of a job on their devices, and the kernel that improves them by gradient ascent.
class Trainer {
public:
  using Part = ParameterStore::Part;

  /// Prepares the source, but compiles nothing. On a group of devices, it is sharded.
  static std::unique_ptr<Trainer> make(const Devices& devices, TrainingJob job);
  /// The same for one shard of a job.
  static std::unique_ptr<Trainer> make_shard(const Backend& backend, TrainingJob job,
                                             const Assignment& assignment);
  virtual ~Trainer() = default;

  [[nodiscard]] const TrainingJob& job() const { return job_; }
  [[nodiscard]] const Devices& devices() const { return devices_; }
  [[nodiscard]] const Backend& backend() const { return devices_.backend; }
  [[nodiscard]] virtual const TrainerCode& code() const = 0;
  /// What each device has of the batch.
  [[nodiscard]] std::vector<DeviceShare> shares() const;

  /// Shards exchange their members through the host.
  [[nodiscard]] bool rounds_on_device() const { return job_.rounds_on_device && !devices_.group; }
  [[nodiscard]] virtual bool can_pool() const { return false; }

  /// Checks that the job fits, compiles and allocates. The members below need it.
  virtual void load() = 0;
  virtual void train(const Launch& launch) = 0;
  virtual std::span<const Score> evaluate(Evaluator& evaluator, const EvaluationRequest& request);
  /// With these parts up to date, for the host to read or change. Ask again after `train` or `evaluate`.
  virtual ParameterStore& store(ParameterStore::Parts parts) = 0;
  /// Puts every part back as `load` left it.
  virtual void clear();

  TiledArray& array(Part part) { return store(1 << part)[part]; }
  TiledArray& parameters() { return array(Part::Parameters); }
  /// Indexed by `kernel::Setting`.
  TiledArray& settings() { return array(Part::Settings); }
  /// All of a member but its rates. Of its parameters and moments, only the first `slots`.
  void copy(int from, int to, std::int64_t slots = INT64_MAX);
  /// The moments in these slots of the parameters.
  OptimizerState optimizer_state(int member, std::span<const std::int64_t> slots);
  /// Does nothing if the state is another optimizer's, or of another size.
  void restore_optimizer(int member, std::span<const std::int64_t> slots, const OptimizerState& state);
  /// Takes parameters, moments and settings from a trainer with as many members of the same shape.
  void take_over(Trainer& other);
  void take_part(Trainer& other, Part part);

protected:
  Trainer(Devices devices, TrainingJob job) : devices_(std::move(devices)), job_(std::move(job)) {}

  /// Gives the settings that scale something the value 1.
  static void set_neutral(TiledArray& settings);

private:
  Devices devices_;
  TrainingJob job_;
};

/// A job's two kernels.
struct Kernels {
  /// Prepares both on the same devices.
  static Kernels make(const Devices& devices, const TrainingJob& job);
  /// Loaded on the devices of two others. A device shares the kernels that those still hold, so the same
  /// source is not compiled twice.
  static Kernels like(const TrainingJob& job, const Trainer& trainer, const Evaluator& evaluator);
  /// Compiles the two side by side.
  void load() const;

  std::unique_ptr<Trainer> trainer;
  std::unique_ptr<Evaluator> evaluator;
};

} // namespace gradplan
