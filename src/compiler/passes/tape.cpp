#include "compiler/passes/tape.hpp"

#include "compiler/passes/min_cut.hpp"
#include "compiler/passes/seeds.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace gradplan {
namespace {

constexpr int kCheapest = 8;
/// The bools that one slot holds, as a whole number that is exact in f32.
constexpr int kBitsInSlot = 24;
/// Setting and testing bits is work, so only this many are worth a real.
constexpr int kBitsWorthReal = 10;
/// Below this many slots a step, the tape's size matters less than that work.
constexpr int kLeastPackedTape = 16;

bool is_transient(Value node) {
  return node->is_input(Array::State) || node->is_input(Array::Uniform) || node->is_input(Array::Normal);
}

/// A stopped value is compared with its own maximum, so it must not be rounded in two ways.
bool is_costly(Value node) {
  return is_reduction(node->op) || node->op == Op::Stop || operation(node->op).cost > kCheapest;
}

std::vector<Value> choose_tape(const Program& forward, const Program& backward, bool packs) {
  // Values over terms can far outnumber the state; they are computed again whatever they cost.
  int widest = std::max(forward.extent(Array::Parameter), 8);
  for (const Carried& state : forward.states) {
    widest = std::max(widest, 2 * state.current->size);
  }
  NodeTable<bool> in_forward;
  std::set<MapPtr> forward_loops;
  for (const Value node : forward.nodes()) {
    in_forward[node] = true;
    widest = std::max(widest, node->is_input(Array::Prepared) ? node->size : 0);
    if (is_reduction(node->op)) {
      forward_loops.insert(node->map);
    }
  }
  const std::vector<Value> nodes = backward.nodes();
  MinCut cut(static_cast<int>(nodes.size()));
  NodeTable<int> vertex;
  NodeTable<bool> seeded = seeded_nodes(backward);
  for (int i = 0; i < static_cast<int>(nodes.size()); ++i) {
    const Value node = nodes[i];
    vertex[node] = i;
    const std::int64_t weight = packs && node->type == ValueKind::Bool ? 1 : kBitsWorthReal;
    cut.set_weight(i, seeded[node] ? MinCut::kUncuttable : weight * node->size);
    // A derivative's sum shares its loop, and most of its terms' work, with the value's.
    const bool is_early = in_forward[node] || (node->op == Op::Sum && forward_loops.contains(node->map));
    for (const Value operand : node->operands) {
      cut.connect(vertex[operand], i);
    }
    if (seeded[node]) {
      cut.add_sink(i);
    } else if (is_transient(node) || (is_early && is_costly(node) && node->size <= widest)) {
      cut.add_source(i);
    }
  }
  return map_to_vector(cut.solve(), [&](int i) { return nodes[i]; });
}

/// The values in each stretch of the tape: one, or several bools of the same size.
std::vector<std::vector<Value>> lay_out_tape(const std::vector<Value>& taped, bool packs) {
  std::vector<std::vector<Value>> words;
  std::map<int, std::size_t> open_words;
  for (const Value node : taped) {
    std::size_t word = words.size();
    if (packs && node->type == ValueKind::Bool) {
      std::size_t& open = open_words.try_emplace(node->size, word).first->second;
      word = open = open < word && words[open].size() < kBitsInSlot ? open : word;
    }
    (word < words.size() ? words[word] : words.emplace_back()).push_back(node);
  }
  return words;
}

Sweeps split_sweeps(const Program& forward, const Program& backward, bool packs) {
  Program recording = forward;
  NodeTable<Value> from_tape;
  int offset = 0;
  for (const std::vector<Value>& values : lay_out_tape(choose_tape(forward, backward, packs), packs)) {
    Value word = values[0];
    const bool alone = values.size() == 1;
    const Value loaded =
        word->graph->input(Array::Tape, offset, word->size, alone ? word->type : ValueKind::Int);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const int bit = static_cast<int>(1U << i);
      word = i == 0 ? word : select(values[i], word + bit, word);
      const Value read = alone ? loaded : apply(Op::HasBit, loaded, bit);
      from_tape[values[i]] = read;
    }
    recording.outputs.push_back({Array::Tape, offset, word});
    offset += word->size;
  }
  return {drop_unused_states(recording), substitute(backward, from_tape)};
}

} // namespace

Sweeps split_at_tape(const Program& forward, const Program& backward) {
  Sweeps plain = split_sweeps(forward, backward, false);
  const int slots = plain.forward.extent(Array::Tape);
  if (slots < kLeastPackedTape) {
    return plain;
  }
  Sweeps packed = split_sweeps(forward, backward, true);
  return 4LL * packed.forward.extent(Array::Tape) <= 3LL * slots ? packed : plain;
}

} // namespace gradplan
