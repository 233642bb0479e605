// A control loop: at each step the planner chooses an action by a deadline, and a simulator plays the world.

#include <gradplan/error.hpp>
#include <gradplan/planner.hpp>

#include <iostream>

namespace {

/// For a problem with no horizon of its own.
constexpr int kDefaultSteps = 100;

void print_step(const gradplan::Model& model, int step, std::span<const double> action, double reward) {
  using gradplan::Vector;
  std::cout << "step " << step << ':';
  for (std::size_t i = 0; i < action.size(); ++i) {
    if (action[i] == model.default_action()[i]) {
      continue;
    }
    std::cout << ' ' << model.name(Vector::Action, i) << " = ";
    if (const auto names = model.value_names(Vector::Action, i); !names.empty()) {
      std::cout << names[static_cast<std::size_t>(action[i])] << ',';
    } else {
      std::cout << action[i] << ',';
    }
  }
  std::cout << " reward " << reward << '\n';
}

void run_episode(const gradplan::Model& model, gradplan::PlanOptions options) {
  options.mode = gradplan::Mode::Online;
  options.horizon = model.horizon().value_or(kDefaultSteps);
  options.budget = {.epochs = 500, .seconds = 0.1}; // For each decision, whichever ends first.
  options.execution.on_warning = [](const auto& warning) { std::cerr << warning << '\n'; };
  gradplan::Planner planner(model, options);

  gradplan::Simulator world(model, {.device = gradplan::DeviceKind::Reference}); // It needs no compiler.
  std::vector<double> state(model.initial_state().begin(), model.initial_state().end());
  double total = 0;
  double weight = 1;
  for (int step = 0; step < options.horizon; ++step, weight *= model.discount()) {
    const std::span<const double> action = planner.act(step, state);

    // A real agent would send the action to its actuators here, and read the state from its sensors.
    const gradplan::TransitionSample outcome = world.step(state, action);
    for (std::size_t i = 0; i < state.size(); ++i) {
      state[i] = outcome.next[i].mean;
    }

    print_step(model, step, action, outcome.reward.mean);
    total += weight * outcome.reward.mean;
    if (outcome.terminal > 0) {
      break;
    }
  }
  std::cout << "return " << total << '\n';
}

} // namespace

int main(int argc, char** argv) {
  gradplan::PlanOptions options;
  int first = 1;
  if (first < argc && std::string_view(argv[first]) == "--gpu") {
    options.execution.device = gradplan::DeviceKind::Gpu;
    ++first;
  }
  if (first + 1 < argc && std::string_view(argv[first]) == "--bundle") {
    // From `gradplan bundle PROBLEM -m online -e 500 --time 0.1 --precision f32`.
    options.bundle = argv[first + 1];
    first += 2;
  }
  if (argc <= first) {
    std::cerr << "usage: agent [--gpu] [--bundle DIR] [DOMAIN.rddl] PROBLEM.rddl\n";
    return 2;
  }
  try {
    run_episode(gradplan::Model::load({argv + first, argv + argc}), options);
  } catch (const gradplan::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
