#include "support/policies.hpp"

#include "compiler/lower/encoding.hpp"
#include "core/random.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace gradplan::testing {

Network random_network(const Model& model, const std::vector<int>& hidden, Activation activation) {
  Random random(1);
  Network network;
  network.activation = activation;
  for (int slot = 0; slot < Encoding(*checked_model(model), Role::State).size(); ++slot) {
    network.features.push_back(slot);
  }
  for (int input = 0; input < network.inputs(); ++input) {
    network.means.push_back(random.normal());
    network.scales.push_back(random.between(0.5, 2));
  }
  for (int slot = 0; slot < Encoding(*checked_model(model), Role::Action).size(); ++slot) {
    network.heads.push_back(
        {slot, static_cast<Head::Shape>(slot % 3), random.normal(), random.between(1, 3)});
  }
  std::vector<int> widths = hidden;
  widths.push_back(static_cast<int>(network.heads.size()));
  int inputs = network.inputs();
  for (const int outputs : widths) {
    Layer& layer = network.layers.emplace_back(
        Layer{inputs, outputs, std::vector<float>(inputs * outputs), std::vector<float>(outputs)});
    std::ranges::generate(layer.weights, [&] { return random.normal() / std::sqrt(inputs); });
    std::ranges::generate(layer.biases, [&] { return random.normal(); });
    inputs = outputs;
  }
  return network;
}

std::filesystem::path version_1_file(const std::string& name) {
  return source_file("tests/planner/policy/version-1/" + name);
}

std::filesystem::path version_2_file(const std::string& name) {
  return source_file("tests/planner/policy/version-2/" + name);
}

} // namespace gradplan::testing
