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
      : evaluator_(program, StepEvaluator::Keep::Roots), uniforms_(sizes.uniforms),
        gradient_(program.extent(Array::Gradient)) {}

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

  InterpretedModel(const Sweeps& sweeps, const KernelSizes& sizes, const TrainingForm& form)
      : KernelSizes(sizes), TrainingForm(form), forward_step(sweeps.forward, sizes),
        backward_step(sweeps.backward, sizes) {}

  InterpretedStep& forward(const Frame& /*frame*/) { return forward_step; }
  InterpretedStep& backward(const Frame& /*frame*/) { return backward_step; }

  InterpretedStep forward_step;
  InterpretedStep backward_step;
};

/// A kernel of one team, whose entry point is `run(model, arguments, scratch)`.
template <class Arguments, class Model, class Run> std::unique_ptr<Kernel> host_kernel(Model model, Run run) {
  struct HostKernel final : Kernel {
    HostKernel(Model given, Run entry) : model(std::move(given)), run(entry) {}

    void launch(const LaunchShape& /*shape*/, const void* given) override {
      const auto& arguments = *static_cast<const Arguments*>(given);
      run(model, arguments, kernel::tiled(arguments.common.scratch));
    }

    [[nodiscard]] int resident_teams(const LaunchShape& /*shape*/) const override { return 1; }

    Model model;
    Run run;
  };
  return std::make_unique<HostKernel>(std::move(model), run);
}

struct InterpretedNetwork : InterpretedModel<> {
  static constexpr bool kStepwise = true;

  [[nodiscard]] const kernel::NetworkLayout& layout() const { return network; }

  kernel::NetworkLayout network;
};

} // namespace

std::unique_ptr<Kernel> interpret_training(const Sweeps& sweeps, const KernelSizes& sizes,
                                           const TrainingForm& form) {
  const auto run = [](auto& model, const auto& arguments, Slots work) {
    train(model, arguments, kernel::Team{}, work, work + model.work_with_inputs(true));
  };
  return host_kernel<kernel::TrainArguments>(InterpretedModel<>(sweeps, sizes, form), run);
}

std::unique_ptr<Kernel> interpret_rollouts(const Sweeps& sweeps, const KernelSizes& sizes, bool gradients) {
  const auto run = [](auto& model, const auto& arguments, Slots work) {
    simulate(model, arguments, kernel::Team{}, work, work + model.work_with_inputs(false));
  };
  return gradients ? host_kernel<kernel::RolloutArguments>(InterpretedModel<true>(sweeps, sizes, {}), run)
                   : host_kernel<kernel::RolloutArguments>(InterpretedModel<false>(sweeps, sizes, {}), run);
}

std::unique_ptr<Kernel> interpret_network(const Sweeps& sweeps, const KernelSizes& sizes,
                                          const TrainingForm& form, const kernel::NetworkLayout& layout) {
  const auto run = [](auto& model, const auto& arguments, Slots near) {
    if (arguments.phase == kernel::Phase::Evaluate) {
      evaluate_networks(model, arguments, kernel::Team{}, near.first, near + arguments.near_slots);
    } else {
      train_networks(model, arguments, kernel::Team{}, near.first, near + arguments.near_slots, {});
    }
  };
  return host_kernel<kernel::NetworkArguments>(InterpretedNetwork{{sweeps, sizes, form}, layout}, run);
}

} // namespace gradplan
