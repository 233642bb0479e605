#pragma once

#include "compiler/ground/ground_constraints.hpp"
#include "compiler/programs/task.hpp"

namespace gradplan {

struct GroundState {
  Value current;
  Value next;
  /// Its place in the encoded state.
  int slot = 0;
};

/// A step of a task with one node for each number, which is the form that solvers need. It holds only what an
/// action can change. The rest, such as clocks, forecasts and noise, is data, which `known` computes.
/// Inputs are numbered consecutively in `Array::State`, `Array::Action` and, for data, `Array::Tape`.
struct GroundModel {
  std::unique_ptr<Graph> graph = std::make_unique<Graph>();
  std::vector<GroundState> states;
  /// Both have one for each of `Task::slots`.
  std::vector<Value> actions;
  std::vector<PlanSlot> slots;
  Value reward;
  /// Of the next state.
  Value terminal;
  /// All but the actions' boxes.
  std::vector<GroundConstraint> constraints;
  /// Only if asked for: the actions that a step's parameters decode to, which are in `Array::Parameter`.
  std::vector<Value> decoded;
  /// An enum's slots, of which exactly one is set.
  std::vector<std::vector<int>> one_hot;

  /// A program in the task's graph, and where it records each datum.
  Program known;
  std::vector<int> data;

  /// The next states, the reward, the termination and the constraints.
  [[nodiscard]] std::vector<Value> roots() const;
};

/// Null if it would be too large for a solver. It adds to the task's graph, which must outlive it.
std::unique_ptr<GroundModel> ground_task(const Task& task, bool with_decoding = false);

} // namespace gradplan
