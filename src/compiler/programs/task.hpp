#pragma once

#include "compiler/constraints/constraints.hpp"
#include "compiler/passes/dataflow.hpp"
#include "compiler/passes/relax.hpp"
#include "compiler/programs/features.hpp"

namespace gradplan {

/// One parameter of a step of a plan.
struct PlanSlot {
  /// Its place in the encoded action, and the field there.
  int slot = 0;
  int field = 0;
  ValueKind kind = ValueKind::Real;
  double lower = 0;
  double upper = 0;
  /// What stands for the default action, as far as the box allows.
  double default_value = 0;

  [[nodiscard]] bool is_categorical() const { return kind == ValueKind::Bool || kind == ValueKind::Object; }
  /// The width of the box, or a guess at a natural step where it is open.
  [[nodiscard]] double range() const;
  /// A finite interval of the box around the default.
  [[nodiscard]] std::pair<double, double> start_range() const;
};

struct TrainingOptions {
  bool relax = true;
  /// Whether the constraints that decoding does not meet are penalised, and whether they also get
  /// multipliers, which follow the slots.
  bool penalties = false;
  bool multipliers = penalties;
  /// Whether gradients may leak through clips.
  bool leaks = false;
  /// If given, they replace the step's reward and each decoded action fluent.
  Value (*shape_reward)(const Dynamics& dynamics, Value reward) = nullptr;
  Value (*shape_action)(const Field& field, Value action) = nullptr;
};

/// A model made ready for planning: what a plan's parameters are, and the programs that train,
/// evaluate and execute them. Parameters that cannot matter are left out.
class Task {
public:
  /// A `reactive` task's parameters come from a network, and its steps record the next step's features. For
  /// a network or an `online` planner on a POMDP, an action matters if it changes what is observed.
  Task(std::shared_ptr<const CheckedModel> model, bool with_invariants, bool reactive = false,
       bool online = false);

  [[nodiscard]] const CheckedModel& model() const { return *model_; }
  [[nodiscard]] const std::shared_ptr<const CheckedModel>& shared_model() const { return model_; }
  [[nodiscard]] const Dynamics& dynamics() const { return dynamics_; }
  [[nodiscard]] const Constraints& constraints() const { return constraints_; }
  [[nodiscard]] const std::vector<PlanSlot>& slots() const { return slots_; }
  [[nodiscard]] bool is_stochastic() const { return stochastic_; }
  [[nodiscard]] bool keeps_invariants() const { return with_invariants_; }
  /// What a network reads: slots of the encoded state, or on a POMDP, of the encoded observation followed by
  /// the last encoded action.
  [[nodiscard]] const std::vector<int>& features() const { return features_.slots; }
  /// How many multipliers a step has under `TrainingOptions::multipliers`.
  [[nodiscard]] int multipliers() const;
  /// Whether each distribution has a parameter out of range, if an action sets a number. No plan may do that.
  [[nodiscard]] std::vector<Value> range_faults() const;

  /// The exact step under a plan. `Illegal` and `Broken` are how far constraints are missed.
  [[nodiscard]] const Program& exact_step() const { return exact_step_; }
  /// The smooth step under a plan, whose first output is its reward.
  [[nodiscard]] Relaxed training(const TrainingOptions& options) const;
  /// From the state and a parameter for every slot of the encoded action, records that action.
  [[nodiscard]] Program decoding() const;
  /// The results of `exact_step` from the action inputs, with the means of its draws still there.
  [[nodiscard]] Program step_by_actions() const;
  /// Makes such a program one of a plan's parameters, over the rows that its outputs need.
  [[nodiscard]] Program by_parameters(const Program& program) const;

private:
  [[nodiscard]] Program decoded(const Program& program) const;
  [[nodiscard]] Program whole_exact_step() const;
  [[nodiscard]] Program finish(const Program& program) const;
  [[nodiscard]] std::vector<Value> parameters() const;
  void choose_slots(const Program& exact, bool must_prune);

  std::shared_ptr<const CheckedModel> model_;
  bool with_invariants_;
  bool reactive_;
  std::unique_ptr<Graph> graph_;
  Dynamics dynamics_;
  Constraints constraints_;
  std::vector<PlanSlot> slots_;
  Features features_;
  /// Empty if nothing is pruned.
  RowMask kept_;
  bool stochastic_ = false;
  Program exact_step_;
};

} // namespace gradplan
