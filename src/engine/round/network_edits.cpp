#include "engine/round/network_edits.hpp"

namespace gradplan {
namespace {

using enum ParameterStore::Part;

constexpr std::array kCopiedParts{Parameters, FirstMoments, SecondMoments, Norms, Heads};
const ParameterStore::Parts kAllParts = ParameterStore::Parts().set();

} // namespace

NetworkEdits::NetworkEdits(Trainer& trainer, const std::vector<bool>& is_flag)
    : trainer_(trainer), layout_(lay_out(trainer.job().network->shape, trainer.backend())),
      round_(trainer.backend(), trainer.rounds_on_device()),
      is_flag_(round_, {is_flag.begin(), is_flag.end()}) {
  round_.load();
  for (const ParameterStore::Part part : ParameterStore::kPolicyParts) {
    staged_[part] = {trainer.backend(), 1, trainer.array(part).slots()};
  }
}

void NetworkEdits::copy_parts(ParameterStore& from, int from_row, ParameterStore& to, int to_row) {
  kernel::NetworkCopyArguments arguments{{}, from_row, to_row};
  for (std::size_t index = 0; index < kCopiedParts.size(); ++index) {
    if (const ParameterStore::Part part = kCopiedParts[index]; to[part].slots() > 0) {
      arguments.parts[index] = {from[part].slots() > 0 ? round_.reads(from[part]) : kernel::PlanArray{},
                                round_.writes(to[part])};
    }
  }
  round_.copy_network(arguments);
}

void NetworkEdits::read(int row, std::span<double> policy) {
  copy_parts(trainer_.store(ParameterStore::kPolicy), row, staged_, 0);
  staged_.read(0, policy);
}

void NetworkEdits::write(int row, std::span<const double> policy) {
  staged_.write(0, policy);
  copy_parts(staged_, 0, trainer_.store(kAllParts), row);
  trainer_.settings().set(row, kernel::Age, 0);
}

void NetworkEdits::copy(int from, int to) {
  ParameterStore& store = trainer_.store(kAllParts);
  copy_parts(store, from, store, to);
  store[Settings].copy_row(from, to, store[Settings].slots());
}

void NetworkEdits::normalise(const NetworkEvaluator& evaluator, int first, int count, bool trained) {
  if (count > 0 && evaluator.recorded_samples() > 0) {
    round_.normalise({.weights = round_.writes(trainer_.parameters()),
                      .norms = round_.writes(trainer_.array(Norms)),
                      .moments = round_.reads(evaluator.input_moments()),
                      .samples = evaluator.recorded_samples(),
                      .is_flag = is_flag_.address(),
                      .features = layout_.features,
                      .layer = layout_.layers[0],
                      .trained = trained ? 1 : 0,
                      .first_row = first,
                      .rows = count});
  }
}

} // namespace gradplan
