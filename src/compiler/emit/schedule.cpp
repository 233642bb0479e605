#include "compiler/emit/schedule.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace gradplan {
namespace {

/// A loop: that of a stage, or a reduction's inner loop in it. Depth counts back from the last stage.
struct Loop {
  int depth = 0;
  int stage_size = 1;
  const IndexMap* inner = nullptr;

  auto operator<=>(const Loop&) const = default;
};

struct Demand {
  std::set<Loop> loops;
  /// The least depth at which it is ready for the gathers that read it; -1 without any.
  int gathered = -1;
  bool root = false;
};

/// In instructions.
constexpr int kBarrierCost = 40;
/// More would crowd a block's shared memory.
constexpr int kMostSpreadTerms = 4096;

/// Up to this many terms, each worker sums them all rather than wait for the others twice.
constexpr int kMostUnsharedTerms = 8;
/// Each try at moving a reduction schedules the whole step again.
constexpr int kMostMergeTries = 16;

/// A contraction has so many terms to a row, of at most so many instructions.
constexpr int kLeastContractedTerms = 12;
constexpr int kMostContractedCost = 4;
/// A tile's totals stay in registers, and each of a GPU thread's lanes has its own.
constexpr int kMostTileRows = 8;
constexpr int kMostThreadTotals = 16;

/// One instruction on values that are only read.
bool is_nearly_a_read(Value node) {
  return is_rowwise(node->op) && operation(node->op).cost == 1 && node->operands.size() <= 2 &&
         std::ranges::all_of(node->operands, [](Value x) { return x.is_constant() || x->op == Op::Gather; });
}

/// The least depths of some nodes, by id.
using LeastDepths = std::map<int, int>;

class Scheduler {
public:
  Scheduler(const Program& program, const Mapping& mapping, bool prefetch, LeastDepths least = {})
      : mapping_(mapping), least_depths_(std::move(least)) {
    const std::vector<Value> roots = program.roots();
    for (const Value root : roots) {
      demands_[root].root = true;
      widest_ = std::max(widest_, 4 * root->size);
    }
    const std::vector<Value> nodes = ancestors(roots);
    for (const Value node : std::views::reverse(nodes)) {
      if (node->op != Op::Constant && (node->op != Op::Input || is_in_registers(node, mapping, prefetch))) {
        place(node);
      }
    }
    for (std::size_t i = 0; i < roots.size(); ++i) {
      stage(depths_[roots[i]], roots[i]->size).roots.push_back(static_cast<int>(i));
    }
  }

  /// For each reduction that could share the loop of an earlier one, the depths that would make it.
  [[nodiscard]] std::vector<std::pair<int, int>> merges() {
    std::vector<std::pair<int, int>> found;
    for (const Value node : reductions_) {
      const auto earlier = std::ranges::find_if(reductions_, [&](Value other) {
        return other->map == node->map && depths_[other] == depths_[node] + 1;
      });
      if (earlier != reductions_.end()) {
        found.emplace_back(node->id, depths_[*earlier]);
      }
    }
    return found;
  }

  /// Whether it has fewer loops, with no more barriers or stores.
  [[nodiscard]] bool improves_on(const Scheduler& other) const {
    return loops() < other.loops() && deepest() <= other.deepest() && stored_rows_ <= other.stored_rows_;
  }

  Schedule finish() {
    for (Stage& stage : std::views::values(stages_)) {
      std::ranges::reverse(stage.nodes);
      result_.stages.push_back(std::move(stage));
    }
    return std::move(result_);
  }

private:
  [[nodiscard]] std::size_t loops() const { return stages_.size() + inner_loops_.size(); }
  [[nodiscard]] int deepest() const { return -stages_.begin()->first.first; }

  /// Deepest first, and at one depth the scalars first, which the loops may read.
  Stage& stage(int depth, int size) {
    Stage& found = stages_[{-depth, size}];
    found.size = size;
    return found;
  }

  [[nodiscard]] bool needs_stage(Value node, const Demand& demand) const {
    if (demand.root || demand.gathered >= 0 || is_reduction(node->op) || node->op == Op::Input) {
      return true;
    }
    // Computing again is cheaper than a store for a mere read, and than memory for a great many terms.
    const bool repeatable = node->op == Op::Gather || (node->size > widest_ && node->op != Op::Stop) ||
                            (!mapping_.owns(node->size) && is_nearly_a_read(node));
    return demand.loops.size() > 1 && !repeatable;
  }

  void place(Value node) {
    const Demand demand = demands_[node];
    std::set<Loop> loops = demand.loops;
    if (needs_stage(node, demand)) {
      const auto least = least_depths_.find(node->id);
      int depth = std::max(demand.gathered, least != least_depths_.end() ? least->second : 0);
      for (const Loop& loop : demand.loops) {
        depth = std::max(depth, loop.depth + (loop.inner != nullptr ? 1 : 0));
      }
      const auto elsewhere = [&](const Loop& loop) {
        return loop.inner != nullptr || (loop.depth != depth && !mapping_.owns(node->size));
      };
      result_.stored[node] =
          node->size > 1 && (demand.gathered >= 0 || std::ranges::any_of(demand.loops, elsewhere));
      stored_rows_ += result_.stored[node] ? node->size : 0;
      depths_[node] = depth;
      if (is_reduction(node->op)) {
        reductions_.push_back(node);
        inner_loops_.insert({depth, node->size, node->map.get()});
      }
      stage(depth, node->size).nodes.push_back(node);
      loops = {{depth, node->size, nullptr}};
    }
    for (const Value operand : node->operands) {
      for (const Loop& loop : loops) {
        require(node, operand, loop);
      }
    }
  }

  void require(Value user, Value operand, const Loop& loop) {
    Demand& demand = demands_[operand];
    if (user->op == Op::Gather) {
      const bool ready_in_time = operand->size == 1 && loop.stage_size > 1;
      demand.gathered = std::max(demand.gathered, loop.depth + (ready_in_time ? 0 : 1));
    } else if (!is_reduction(user->op)) {
      demand.loops.insert(loop);
    } else if (operand->size == 1 || spreads_terms(user, mapping_) || reduces_alone(user, mapping_)) {
      demand.gathered = std::max(demand.gathered, loop.depth + 1);
    } else if (reduces_registers(user, mapping_)) {
      demand.loops.insert({loop.depth + 1, operand->size, nullptr});
      demand.root = true;
    } else {
      demand.loops.insert({loop.depth, loop.stage_size, user->map.get()});
    }
  }

  Mapping mapping_;
  LeastDepths least_depths_;
  int widest_ = 1024;
  NodeTable<Demand> demands_;
  NodeTable<int> depths_;
  std::map<std::pair<int, int>, Stage> stages_;
  std::vector<Value> reductions_;
  std::set<Loop> inner_loops_;
  long long stored_rows_ = 0;
  Schedule result_;
};

} // namespace

bool is_in_registers(Value input, const Mapping& mapping, bool prefetch) {
  const bool carried = input->array == Array::State || input->array == Array::Adjoint;
  const bool fetched = prefetch && (input->array == Array::Parameter || input->array == Array::Prepared ||
                                    input->array == Array::Tape);
  return mapping.owns(input->size) && (carried || fetched);
}

int cost_of_term(Value term) {
  int cost = 0;
  std::set<int> seen;
  for (std::vector<Value> open{term}; !open.empty() && cost < 10 * kBarrierCost;) {
    const Value node = open.back();
    open.pop_back();
    if (seen.insert(node->id).second && node->op != Op::Gather && !is_reduction(node->op) &&
        !node->operands.empty()) {
      cost += operation(node->op).cost;
      open.insert(open.end(), node->operands.begin(), node->operands.end());
    }
  }
  return cost;
}

bool spreads_terms(Value reduction, const Mapping& mapping) {
  const auto turns = [&](int rows) { return (rows + mapping.workers - 1) / mapping.workers; };
  const Value terms = reduction[0];
  if (mapping.workers == 1 || mapping.grid || reduction->size == 1 || terms->size > kMostSpreadTerms) {
    return false;
  }
  const int in_loop = turns(reduction->size) * ((terms->size + reduction->size - 1) / reduction->size);
  return (in_loop - 2 * turns(terms->size)) * cost_of_term(terms) > kBarrierCost + in_loop;
}

bool is_contraction(Value reduction) {
  return reduction->size > 1 && reduction->map->is_projection() &&
         reduction[0]->size / reduction->size >= kLeastContractedTerms &&
         cost_of_term(reduction[0]) <= kMostContractedCost;
}

int tile_rows(Value reduction, const Mapping& mapping) {
  if (!is_contraction(reduction)) {
    return 1;
  }
  const int most = std::min(kMostTileRows, kMostThreadTotals / mapping.thread_lanes);
  // Tiles of about equal height, so that the last wastes little.
  const int turns = (reduction->size + mapping.workers - 1) / mapping.workers;
  const int tiles = (turns + most - 1) / most;
  return (turns + tiles - 1) / tiles;
}

bool reduces_alone(Value reduction, const Mapping& mapping) {
  return reduction->size == 1 && reduction[0]->size <= kMostUnsharedTerms && mapping.workers > 1 &&
         mapping.block_threads() > kWarp;
}

bool reduces_registers(Value reduction, const Mapping& mapping) {
  return reduction->size == 1 && mapping.owns(reduction[0]->size);
}

Schedule schedule(const Program& program, const Mapping& mapping, bool prefetch) {
  Scheduler best(program, mapping, prefetch);
  // While a few workers go through a reduction's loop the others wait, so two should share one if they can.
  auto merges = mapping.workers > 1 ? best.merges() : std::vector<std::pair<int, int>>();
  merges.resize(std::min<std::size_t>(merges.size(), kMostMergeTries));
  LeastDepths kept;
  for (const auto& merge : merges) {
    LeastDepths least = kept;
    least.insert(merge);
    if (Scheduler tried(program, mapping, prefetch, least); tried.improves_on(best)) {
      best = std::move(tried);
      kept = std::move(least);
    }
  }
  return best.finish();
}

} // namespace gradplan
