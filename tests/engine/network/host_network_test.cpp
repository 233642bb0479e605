#include "engine/network/host_network.hpp"

#include "support/policies.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

#include <cmath>

namespace gradplan::testing {
namespace {

double activated(Activation activation, double x) {
  if (activation == Activation::Tanh) {
    return std::tanh(x);
  }
  return x > 0 ? x : (activation == Activation::Elu ? std::expm1(x) : 0);
}

std::vector<double> by_definition(const Network& network, std::vector<double> x) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    x[i] = std::isnan(x[i]) ? 0 : std::clamp((x[i] - network.means[i]) * network.scales[i], -30.0, 30.0);
  }
  for (const Layer& layer : network.layers) {
    std::vector<double> y(layer.biases.begin(), layer.biases.end());
    for (int output = 0; output < layer.outputs; ++output) {
      for (int input = 0; input < layer.inputs; ++input) {
        y[output] += x[input] * layer.weights[input * layer.outputs + output];
      }
      y[output] = &layer == &network.layers.back() ? y[output] : activated(network.activation, y[output]);
    }
    x = y;
  }
  for (std::size_t i = 0; i < x.size(); ++i) {
    const Head& head = network.heads[i];
    const std::array shapes = {x[i], 1 / (1 + std::exp(-x[i])), std::log(1 + std::exp(x[i]))};
    x[i] = head.offset + head.scale * shapes[static_cast<int>(head.shape)];
  }
  return x;
}

} // namespace

TEST_CASE("A network on the host computes its definition, at any width", "[policy]") {
  const Activation activation = GENERATE(Activation::Tanh, Activation::Relu, Activation::Elu);
  const std::vector<int> hidden = GENERATE(values<std::vector<int>>({{}, {1}, {32}, {33, 7}, {128, 64, 95}}));
  const Network layers = random_network(network(40), hidden, activation);
  std::vector<double> inputs(layers.inputs());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = 2 * std::sin(i);
  }
  inputs[1] = std::nan("");
  inputs[2] = 1e300;
  inputs[3] = -HUGE_VAL;
  HostNetwork host(layers);
  const std::span<const double> found = host.run(inputs);
  CHECK_THAT(std::vector(found.begin(), found.end()),
             Catch::Approx(by_definition(layers, inputs)).epsilon(1e-5).margin(1e-4));
  CHECK(std::ranges::equal(HostNetwork(layers, true).run(inputs), found));
}

TEST_CASE("The activations are accurate to f32 from tiny inputs to huge ones", "[policy]") {
  Network unit;
  unit.activation = GENERATE(Activation::Tanh, Activation::Elu);
  unit.means = {0};
  unit.scales = {1};
  unit.layers = {{1, 1, {1024}, {0}}, {1, 1, {1}, {0}}};
  unit.heads = {{}};
  HostNetwork host(unit);
  double worst = 0;
  for (int power = -2000; power < 1000; ++power) {
    for (const double sign : {-1, 1}) {
      const double x = static_cast<float>(sign * std::exp2(power / 70.0));
      worst =
          std::max(worst, std::abs(host.run(std::array{x / 1024})[0] / activated(unit.activation, x) - 1));
    }
  }
  CHECK(worst < 4e-7);
}

} // namespace gradplan::testing
