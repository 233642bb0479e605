#include "compiler/passes/continuity.hpp"

#include "compiler/ir/step_evaluator.hpp"
#include "kernel/arguments.hpp"
#include "kernel/special.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

constexpr int kProbes = 8;
constexpr double kNudge = 1e-9;
constexpr double kLargestGap = 1e-4;
/// In additions. Past it comparisons are relaxed untested.
constexpr double kMostWork = 5e7;

using Users = NodeTable<std::vector<Value>>;

struct Candidate {
  Value comparison;
  /// The outermost selects that it steers.
  std::vector<Value> choices;
  bool crossed = false;
  bool jumps = false;
};

/// False if the condition is used for anything but choosing between reals.
bool collect_choices(Value condition, Users& users, std::vector<Value>& choices) {
  return std::ranges::all_of(users[condition], [&](Value user) {
    if (user && (user->op == Op::And || user->op == Op::Or || user->op == Op::Not)) {
      return collect_choices(user, users, choices);
    }
    if (!user || user->op != Op::Select || user->type != ValueKind::Real || user[1] == condition ||
        user[2] == condition) {
      return false;
    }
    while (users[user].size() == 1 && users[user][0] && users[user][0]->op == Op::Select) {
      user = users[user][0];
    }
    choices.push_back(user);
    return true;
  });
}

std::vector<Candidate> find_candidates(const Program& program) {
  Users users;
  const std::vector<Value> nodes = program.nodes();
  for (const Value node : nodes) {
    for (const Value operand : node->operands) {
      users[operand].push_back(node);
    }
  }
  for (const Value root : program.roots()) {
    users[root].emplace_back();
  }
  std::vector<Candidate> candidates;
  for (const Value node : nodes) {
    Candidate candidate{node, {}};
    if ((node->op == Op::Less || node->op == Op::LessEqual) &&
        std::max(node[0]->type, node[1]->type) == ValueKind::Real &&
        collect_choices(node, users, candidate.choices)) {
      candidates.push_back(std::move(candidate));
    }
  }
  return candidates;
}

/// The value of each row of each choice, and the branch that gave it.
std::vector<std::pair<double, Value>> outcomes(const StepEvaluator& evaluator, const Candidate& candidate) {
  std::vector<std::pair<double, Value>> result;
  for (const Value choice : candidate.choices) {
    for (int row = 0; row < choice->size; ++row) {
      Value branch = choice;
      while (branch->op == Op::Select) {
        branch = branch[evaluator.at(branch[0], row) != 0 ? 1 : 2];
      }
      result.emplace_back(evaluator.at(choice, row), branch);
    }
  }
  return result;
}

void cross(StepEvaluator& evaluator, Candidate& candidate) {
  const int moved = candidate.comparison[0].is_constant() ? 1 : 0;
  std::vector<double> below(candidate.comparison->size);
  std::vector<double> above(below.size());
  evaluator.run();
  for (int row = 0; row < candidate.comparison->size; ++row) {
    const double threshold = evaluator.at(candidate.comparison[1 - moved], row);
    below[row] = threshold - kNudge * (1 + std::abs(threshold));
    above[row] = threshold + kNudge * (1 + std::abs(threshold));
  }
  evaluator.run(candidate.comparison[moved], below);
  const auto before = outcomes(evaluator, candidate);
  evaluator.run(candidate.comparison[moved], above);
  const auto after = outcomes(evaluator, candidate);
  for (std::size_t i = 0; i < before.size(); ++i) {
    candidate.crossed |= before[i].second != after[i].second;
    candidate.jumps |=
        !(std::abs(before[i].first - after[i].first) <= kLargestGap * (1 + std::abs(after[i].first)));
  }
}

} // namespace

NodeTable<bool> continuous_comparisons(const Program& program, const ProbeRegion& region) {
  NodeTable<bool> continuous;
  std::vector<Candidate> candidates = find_candidates(program);
  if (candidates.empty() ||
      work(program) * static_cast<double>(candidates.size()) * 3 * kProbes > kMostWork) {
    return continuous;
  }
  std::vector<double> parameters(
      std::max<std::size_t>(region.lower.size(), program.extent(Array::Parameter)));
  std::vector<double> uniform(program.extent(Array::Uniform));
  std::vector<double> normal(program.extent(Array::Normal));
  std::vector<double> settings(kernel::kSettingCount, 1);
  settings[kernel::ProbabilityFloor] = 0;
  StepEvaluator evaluator(program);
  evaluator.bind(Array::Parameter, parameters.data());
  evaluator.bind(Array::Uniform, uniform.data());
  evaluator.bind(Array::Normal, normal.data());
  evaluator.bind(Array::Setting, settings.data());
  evaluator.start(region.state.data());
  kernel::special::Substream random(0.5);
  for (int probe = 0; probe < kProbes; ++probe) {
    for (std::size_t i = 0; i < region.lower.size(); ++i) {
      parameters[i] = std::lerp(region.lower[i], region.upper[i], random.uniform());
    }
    std::ranges::generate(uniform, [&] { return random.uniform(); });
    std::ranges::generate(normal, [&] { return random.normal(); });
    for (Candidate& candidate : candidates) {
      cross(evaluator, candidate);
    }
    evaluator.run();
    evaluator.commit();
  }
  for (const Candidate& candidate : candidates) {
    continuous[candidate.comparison] = candidate.crossed && !candidate.jumps;
  }
  return continuous;
}

} // namespace gradplan
