#include "planner/network/network_kernels.hpp"

#include "planner/network/network_recipe.hpp"

#include <future>

namespace gradplan {
namespace {

/// Networks are judged on more samples than they train on.
NetworkJob judging_job(const Blueprint& blueprint) {
  constexpr int kUsualSamples = 64;
  NetworkJob job = blueprint.job();
  job.samples = blueprint.task().is_stochastic() ? std::max(job.samples, kUsualSamples) : 1;
  job.seed = stream_seed(job.seed, Stream::Judging);
  job.parameters = job.shape.heads;
  return job;
}

} // namespace

NetworkKernels::NetworkKernels(const Blueprint& blueprint, const Backend& on)
    : backend(on), bank(on, blueprint.job().shape, blueprint.job().networks + 1, blueprint.first_features()),
      trainer(on, blueprint.training(), blueprint.job(), blueprint.start()),
      rollouts(on, blueprint.judging(), judging_job(blueprint), blueprint.start()) {}

void NetworkKernels::load() {
  auto judge = std::async(std::launch::async, [&] { rollouts.load(); });
  trainer.load(bank);
  judge.get();
}

void NetworkKernels::fill_for_timing(const Blueprint& blueprint) {
  constexpr double kRate = 1e-4;
  Random random(0);
  const Network network = blueprint.draw(1, 1, random);
  for (int row = 0; row <= blueprint.job().networks; ++row) {
    bank.write(row, network);
    NetworkRecipe().apply(bank.settings(), row, kRate, blueprint.task().model().discount, 1);
  }
}

} // namespace gradplan
