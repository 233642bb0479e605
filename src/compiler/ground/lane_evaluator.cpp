#include "compiler/ground/lane_evaluator.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// Enough to hide the cost of a call, and few enough that the live blocks stay in the cache.
constexpr int kBlockLanes = 56;

} // namespace

LaneEvaluator::LaneEvaluator(const std::vector<Value>& outputs) {
  const std::vector<Value> nodes = ancestors(outputs);
  const int count = static_cast<int>(nodes.size());
  NodeTable<int> place;
  std::vector<int> last_use(count);
  for (int i = 0; i < count; ++i) {
    place[nodes[i]] = i;
    for (const Value operand : nodes[i]->operands) {
      last_use[place[operand]] = i;
    }
  }
  for (const Value output : outputs) {
    outputs_.push_back(place[output]);
    last_use[place[output]] = count;
  }

  std::vector<int> block_of(count, -1);
  std::vector<int> spare;
  int blocks = 0;
  for (int i = 0; i < count; ++i) {
    if (nodes[i]->op == Op::Input) {
      inputs_.push_back({i, static_cast<int>(nodes[i]->array), static_cast<std::size_t>(nodes[i]->offset)});
    } else if (nodes[i].is_constant() || spare.empty()) {
      block_of[i] = blocks++;
    } else {
      block_of[i] = spare.back();
      spare.pop_back();
    }
    for (const Value operand : nodes[i]->operands) {
      if (int& last = last_use[place[operand]]; last == i && is_rowwise(operand->op)) {
        spare.push_back(block_of[place[operand]]);
        last = -1;
      }
    }
  }

  blocks_.resize(static_cast<std::size_t>(blocks) * kBlockLanes);
  places_.resize(count);
  for (int i = 0; i < count; ++i) {
    if (block_of[i] < 0) {
      continue;
    }
    double* block = &blocks_[static_cast<std::size_t>(block_of[i]) * kBlockLanes];
    places_[i] = block;
    if (nodes[i].is_constant()) {
      std::fill_n(block, kBlockLanes, nodes[i]->value(0));
      continue;
    }
    Instruction& instruction =
        instructions_.emplace_back(Instruction{operation(nodes[i]->op).evaluate, block});
    std::ranges::transform(nodes[i]->operands, instruction.operands.begin(),
                           [&](Value x) { return place[x]; });
  }
}

void LaneEvaluator::run(int lanes, Columns& results, int first) {
  for (int done = 0; done < lanes; done += kBlockLanes) {
    const int count = std::min(kBlockLanes, lanes - done);
    for (const Input& input : inputs_) {
      const Source& source = sources_[input.array];
      places_[input.place] = source.first + input.column * source.stride + done;
    }
    for (const Instruction& instruction : instructions_) {
      const std::array operands{places_[instruction.operands[0]], places_[instruction.operands[1]],
                                places_[instruction.operands[2]]};
      instruction.evaluate(instruction.result, count, operands.data());
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      std::copy_n(places_[outputs_[i]], count, results[i] + first + done);
    }
  }
}

} // namespace gradplan
