#pragma once

// Copying and drawing plans. Each function handles one slot of one step, and a plan's steps must come in
// order.

#include "kernel/random.hpp"
#include "kernel/round_arguments.hpp"

namespace gradplan::kernel {

/// One row of a `PlanArray`.
template <class Number> class PlanRow {
public:
  PlanRow(const PlanArray& array, int row)
      : first_(static_cast<Number*>(array.data) + (row & -array.lanes) * array.slots +
               (row & (array.lanes - 1))),
        lanes_(array.lanes), step_slots_(array.step_slots) {}

  [[nodiscard]] Number& slot(long long index) const { return first_[index * lanes_]; }
  Number& operator()(int step, int index) const {
    return slot(kPlanHeader + 1LL * step * step_slots_ + index);
  }

private:
  Number* first_;
  int lanes_;
  int step_slots_;
};

/// For one slot, at every step.
template <class Number> void write_rate(const PlanRates& rates, int plan, int index, double rate) {
  const PlanRow<Number> row(rates.rows, plan);
  if (rates.steps == 0) {
    row.slot(index) = static_cast<Number>(rate);
    return;
  }
  if (index == 0) {
    row.slot(0) = static_cast<Number>(rates.level_rate);
  }
  for (int step = 0; step < rates.steps; ++step) {
    row(step, index) = static_cast<Number>(rate);
  }
}

/// Carries out one plan's edit.
template <class Number> class PlanEditor {
public:
  PlanEditor(const EditArguments& arguments, int plan)
      : arguments_(arguments), edit_(arguments.edits[plan]), plan_(plan),
        factors_(arguments.rate_factors + 1LL * plan * arguments.fields),
        parameters_(arguments.parameters, plan), first_(arguments.first_moments, plan),
        second_(arguments.second_moments, plan), parent_(arguments.parameters, edit_.from),
        parent_first_(arguments.first_moments, edit_.from),
        parent_second_(arguments.second_moments, edit_.from), has_first_(arguments.first_moments.slots > 0) {}

  [[nodiscard]] bool copies() const { return edit_.kind == PlanEdit::Kind::Copy; }
  [[nodiscard]] bool draws() const { return edit_.kind == PlanEdit::Kind::Draw; }
  [[nodiscard]] bool clears() const { return draws() || edit_.kind == PlanEdit::Kind::ClearMoments; }
  [[nodiscard]] bool sets_rates() const { return edit_.sets_rates != 0; }

  /// `at` counts from the start of the row, so that the header is copied too.
  void copy(long long at) const {
    parameters_.slot(at) = parent_.slot(at);
    second_.slot(at) = parent_second_.slot(at);
    if (has_first_) {
      first_.slot(at) = parent_first_.slot(at);
    }
  }

  void clear_moments(long long at) const {
    second_.slot(at) = 0;
    if (has_first_) {
      first_.slot(at) = 0;
    }
  }

  /// Values are held for a random number of steps, which reaches states that independent draws never do.
  void draw(int step, int index) const {
    if (index >= arguments_.actions) {
      parameters_(step, index) = 0;
      return;
    }
    Random random(edit_.seed + 1ULL * step * arguments_.actions + index);
    if (step > 0 && (edit_.reach == 0 || !random.chance(edit_.change))) {
      parameters_(step, index) = parameters_(step - 1, index);
      return;
    }
    const ActionSlot& slot = arguments_.slots[index];
    const double stretch = slot.unbounded != 0 && edit_.stretches != 0 ? factors_[slot.field] : 1;
    const double offset = random.between(slot.start_lower, slot.start_upper) - slot.default_value;
    parameters_(step, index) = static_cast<Number>(
        within(slot.default_value + edit_.reach * stretch * offset, slot.lower, slot.upper));
  }

  void take_given(int step, int index) const {
    if (index < arguments_.actions) {
      parameters_(step, index) = PlanRow<Number>(arguments_.given, 0)(step, index);
    }
  }

  /// What a plan has besides its steps.
  void edit_header() const {
    const PlanRow<Number> settings(arguments_.settings, plan_);
    if (copies()) {
      copy(0);
      const PlanRow<Number> parent(arguments_.settings, edit_.from);
      settings.slot(Age) = parent.slot(Age);
      settings.slot(Spread) = parent.slot(Spread);
    } else if (clears()) {
      clear_moments(0);
      settings.slot(Age) = 0;
    }
    if (edit_.sets_level != 0) {
      parameters_.slot(0) = static_cast<Number>(edit_.level);
      settings.slot(Spread) = static_cast<Number>(edit_.spread);
    }
  }

  void set_rate(int index) const {
    double rate = -edit_.multiplier_rate;
    if (index < arguments_.actions) {
      const ActionSlot& slot = arguments_.slots[index];
      rate =
          arguments_.fixed_rate > 0 ? arguments_.fixed_rate : edit_.rate * factors_[slot.field] * slot.range;
    }
    write_rate<Number>(arguments_.rates, plan_, index, rate);
  }

private:
  const EditArguments& arguments_;
  PlanEdit edit_;
  int plan_;
  const double* factors_;
  PlanRow<Number> parameters_;
  PlanRow<Number> first_;
  PlanRow<Number> second_;
  PlanRow<Number> parent_;
  PlanRow<Number> parent_first_;
  PlanRow<Number> parent_second_;
  bool has_first_;
};

/// The slots of a step from `first` to before `last`: all of them on the host, and one on a GPU.
template <class Number> void copy_plan(const CopyArguments& arguments, int index, int first, int last) {
  const int row = arguments.first_row + index * arguments.row_step;
  const PlanRow<Number> to(arguments.to, row);
  const PlanRow<Number> from(arguments.from, arguments.from_row < 0 ? row : arguments.from_row);
  const ActionSlot* bounds = arguments.bounds;
  for (int step = 0; step < arguments.horizon; ++step) {
    for (int slot = first; slot < last; ++slot) {
      const Number value = from(arguments.from_step + step, slot);
      to(step, slot) =
          bounds == nullptr
              ? value
              : static_cast<Number>(within<double>(value, bounds[slot].lower, bounds[slot].upper));
    }
  }
}

template <class Number> void edit_plan(const EditArguments& arguments, int plan, int first, int last) {
  const PlanEdit& edit = arguments.edits[plan];
  if (edit.kind == PlanEdit::Kind::Keep && edit.sets_rates == 0 && edit.sets_level == 0) {
    return;
  }
  const PlanEditor<Number> editor(arguments, plan);
  const auto for_each_slot = [&](int horizon, const auto& visit) {
    for (int step = 0; step < horizon; ++step) {
      for (int slot = first; slot < last; ++slot) {
        visit(step, slot, kPlanHeader + 1LL * step * arguments.parameters.step_slots + slot);
      }
    }
  };
  if (editor.copies()) {
    for_each_slot(arguments.horizon, [&](int /*step*/, int /*slot*/, long long at) { editor.copy(at); });
  } else if (editor.draws()) {
    for_each_slot(arguments.horizon, [&](int step, int slot, long long /*at*/) { editor.draw(step, slot); });
  } else if (edit.kind == PlanEdit::Kind::TakeGiven) {
    for_each_slot(arguments.horizon,
                  [&](int step, int slot, long long /*at*/) { editor.take_given(step, slot); });
  }
  if (editor.clears()) {
    for_each_slot(arguments.longest_horizon,
                  [&](int /*step*/, int /*slot*/, long long at) { editor.clear_moments(at); });
  }
  if (first == 0) {
    editor.edit_header();
  }
  for (int slot = first; slot < last && editor.sets_rates(); ++slot) {
    editor.set_rate(slot);
  }
}

template <class Number> void age_plan(const AgeArguments& arguments, int plan) {
  PlanRow<Number>(arguments.settings, plan).slot(Age) += static_cast<Number>(arguments.epochs);
}

} // namespace gradplan::kernel
