#include "api/batch_kernel.hpp"
#include "compiler/programs/task.hpp"
#include "core/float_mode.hpp"
#include "core/require.hpp"
#include "planner/execution/episodes.hpp"
#include "planner/execution/precision.hpp"

#include <gradplan/error.hpp>

#include <cmath>
#include <list>

namespace gradplan {
namespace {

/// A caller who goes through many sets of non-fluents must not keep a kernel for each.
constexpr std::size_t kMostBatchKernels = 8;

void check_size(std::size_t size, std::size_t wanted, const std::string& what) {
  if (size != wanted) {
    throw Error(Error::Kind::Usage, "the batch needs " + std::to_string(wanted) + " values as " + what +
                                        ", but has " + std::to_string(size));
  }
}

/// For an array that may be left out.
void check_numbers(std::span<const double> values, std::size_t wanted, const std::string& what) {
  check_size(values.size(), values.empty() ? 0 : wanted, what);
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
    throw Error(Error::Kind::Input, "the batch's " + what + " must be finite");
  }
}

void check_batch(const CheckedModel& model, const RolloutBatch& batch) {
  require(batch.count > 0 && batch.horizon > 0, "a batch needs at least one rollout and one step");
  const auto count = static_cast<std::size_t>(batch.count);
  const std::size_t steps = count * batch.horizon;
  check_size(batch.actions.size(), steps * model.default_action.size(), "actions");
  check_size(batch.starts.size(), batch.starts.empty() ? 0 : count * model.initial_state.size(), "starts");
  check_size(batch.first_steps.size(), batch.first_steps.empty() ? 0 : count, "first steps");
  const int last = std::numeric_limits<int>::max() - batch.horizon;
  require(std::ranges::all_of(batch.first_steps, [&](int step) { return step >= 0 && step <= last; }),
          "a rollout cannot start before step 0, or end past the largest int");
  check_numbers(batch.non_fluent_values, steps * batch.non_fluents.size(), "non-fluent values");
  check_numbers(batch.reward_seeds, steps, "reward seeds");
  check_numbers(batch.state_seeds, steps * model.initial_state.size(), "state seeds");
  check_numbers(batch.observation_seeds, steps * model.observation_size, "observation seeds");
  require(batch.gradients || !BatchForm(batch).seeded, "seeds are for a batch with gradients");
  const auto [sharpness, hardness, sampling] = batch.relaxation.value_or(Relaxation());
  require(sharpness > 0 && std::isfinite(sharpness), "a relaxation's sharpness must be a positive number");
  require(hardness >= 0 && hardness <= 1 && sampling >= 0 && sampling <= 1,
          "a relaxation's hardness and sampling must be from 0 to 1");
}

} // namespace

struct BatchSimulator::Impl {
  Impl(const Model& problem, Execution execution)
      : model(checked_model(with_own_series(problem))), seed(stream_seed(execution.seed, Stream::Scoring)) {
    if (execution.precision == Precision::Auto) {
      execution.precision = choose_precision(Task(model, false), execution);
    }
    const DeviceKind named = named_device(execution);
    backend = Backend::open(named == DeviceKind::Auto ? DeviceKind::Cpu : named, execution);
  }

  BatchKernel& kernel_for(const RolloutBatch& batch) {
    const BatchForm form(batch);
    kernels.remove_if(
        [&](const BatchKernel& kernel) { return kernel.form() == form && !kernel.fits(batch); });
    if (const auto found = std::ranges::find(kernels, form, &BatchKernel::form); found != kernels.end()) {
      kernels.splice(kernels.begin(), kernels, found);
    } else {
      kernels.emplace_front(*model, backend, batch);
    }
    if (kernels.size() > kMostBatchKernels) {
      kernels.pop_back();
    }
    return kernels.front();
  }

  std::shared_ptr<const CheckedModel> model;
  unsigned seed;
  Backend backend;
  /// The last one used comes first.
  std::list<BatchKernel> kernels;
};

BatchSimulator::BatchSimulator(const Model& model, const Execution& execution) {
  const DefaultFloatMode mode;
  impl_ = std::make_unique<Impl>(model, execution);
}

BatchSimulator::BatchSimulator(BatchSimulator&& other) noexcept = default;
BatchSimulator& BatchSimulator::operator=(BatchSimulator&& other) noexcept = default;
BatchSimulator::~BatchSimulator() = default;

RolloutResults BatchSimulator::run(const RolloutBatch& batch) {
  const DefaultFloatMode mode;
  check_batch(*impl_->model, batch);
  return impl_->kernel_for(batch).run(batch, impl_->seed);
}

} // namespace gradplan
