#include "runtime/reference/interpreted_kernels.hpp"

#include "compiler/ir/step_evaluator.hpp"
#include "kernel/network_evaluate.hpp"
#include "kernel/network_train.hpp"
#include "kernel/simulate.hpp"
#include "kernel/train.hpp"

namespace gradplan {
namespace {

using kernel::Frame;
using kernel::Slots;

/// Stands in for a generated step.
class InterpretedStep {
public:
  InterpretedStep(const Program& program, const KernelSizes& sizes)
      : evaluator_(program), uniforms_(sizes.uniforms), gradient_(program.extent(Array::Gradient)) {}

  void start(const Frame& frame) {
    evaluator_.start(frame.starts.first != nullptr ? frame.starts.first : frame.initial);
  }
  void save(Slots checkpoint) const { evaluator_.save(checkpoint.first); }
  void restore(Slots checkpoint) { evaluator_.restore(checkpoint.first); }
  static void fetch(const Frame& /*frame*/) {}
  void commit() { evaluator_.commit(); }

  void step(const Frame& frame) {
    evaluator_.bind(Array::Parameter, frame.parameters.first);
    evaluator_.bind(Array::Uniform, frame.noise.first);
    evaluator_.bind(Array::Normal, frame.noise.first + uniforms_);
    evaluator_.bind(Array::Setting, frame.settings);
    evaluator_.bind(Array::Tape, frame.tape.first);
    evaluator_.bind(Array::Feedback, frame.feedback.first);
    evaluator_.run();
    evaluator_.write(Array::Result, results);
    evaluator_.write(Array::Tape, frame.tape.first);
    evaluator_.write(Array::Gradient, gradient_.data());
    for (int slot = 0; slot < static_cast<int>(gradient_.size()); ++slot) {
      frame.put_gradient(slot, gradient_[slot]);
    }
    if (frame.recording != kernel::Recording::None) {
      evaluator_.write(Array::Record, frame.record.first);
    }
  }

  double results[kernel::kResultCount] = {};

private:
  StepEvaluator evaluator_;
  int uniforms_;
  std::vector<double> gradient_;
};

template <bool Gradients = true> struct InterpretedModel : KernelSizes, TrainingForm {
  static constexpr bool kGradients = Gradients;
  static constexpr bool kCheckpoints = true;

  InterpretedStep& forward(const Frame& /*frame*/) { return forward_step; }
  InterpretedStep& backward(const Frame& /*frame*/) { return backward_step; }

  InterpretedStep forward_step;
  InterpretedStep backward_step;
};

template <bool Training, bool Gradients> class InterpretedKernel final : public Kernel {
public:
  InterpretedKernel(const Sweeps& sweeps, const KernelSizes& sizes, const TrainingForm& form)
      : model_{sizes, form, {sweeps.forward, sizes}, {sweeps.backward, sizes}} {}

  void launch(const LaunchShape& /*shape*/, const void* arguments) override {
    const Slots work = kernel::tiled(static_cast<const kernel::CommonArguments*>(arguments)->scratch);
    if constexpr (Training) {
      train(model_, *static_cast<const kernel::TrainArguments*>(arguments), kernel::Team{}, work,
            work + model_.work_with_inputs(true));
    } else {
      simulate(model_, *static_cast<const kernel::RolloutArguments*>(arguments), kernel::Team{}, work,
               work + model_.work_with_inputs(false));
    }
  }

  [[nodiscard]] int resident_teams(const LaunchShape& /*shape*/) const override { return 1; }

private:
  InterpretedModel<Gradients> model_;
};

struct InterpretedNetwork : InterpretedModel<> {
  static constexpr bool kStepwise = true;

  [[nodiscard]] const kernel::NetworkLayout& layout() const { return network; }

  kernel::NetworkLayout network;
};

class InterpretedNetworkKernel final : public Kernel {
public:
  explicit InterpretedNetworkKernel(InterpretedNetwork model) : model_(std::move(model)) {}

  void launch(const LaunchShape& /*shape*/, const void* given) override {
    const auto& arguments = *static_cast<const kernel::NetworkArguments*>(given);
    const Slots near = kernel::tiled(arguments.common.scratch);
    if (arguments.phase == kernel::Phase::Evaluate) {
      evaluate_networks(model_, arguments, kernel::Team{}, near.first, near + arguments.near_slots);
    } else {
      train_networks(model_, arguments, kernel::Team{}, near.first, near + arguments.near_slots, {});
    }
  }

  [[nodiscard]] int resident_teams(const LaunchShape& /*shape*/) const override { return 1; }

private:
  InterpretedNetwork model_;
};

} // namespace

std::unique_ptr<Kernel> interpret_training(const Sweeps& sweeps, const KernelSizes& sizes,
                                           const TrainingForm& form) {
  return std::make_unique<InterpretedKernel<true, true>>(sweeps, sizes, form);
}

std::unique_ptr<Kernel> interpret_rollouts(const Sweeps& sweeps, const KernelSizes& sizes, bool gradients) {
  if (gradients) {
    return std::make_unique<InterpretedKernel<false, true>>(sweeps, sizes, TrainingForm{});
  }
  return std::make_unique<InterpretedKernel<false, false>>(sweeps, sizes, TrainingForm{});
}

std::unique_ptr<Kernel> interpret_network(const Sweeps& sweeps, const KernelSizes& sizes,
                                          const TrainingForm& form, const kernel::NetworkLayout& layout) {
  return std::make_unique<InterpretedNetworkKernel>(
      InterpretedNetwork{{sizes, form, {sweeps.forward, sizes}, {sweeps.backward, sizes}}, layout});
}

} // namespace gradplan
