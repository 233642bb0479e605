#include "engine/round/plan_edits.hpp"

#include "engine/round/action_slots.hpp"
#include "engine/round/plan_rates.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace gradplan {
namespace {

/// Those that are laid out as a plan's steps.
constexpr std::array kStepParts{ParameterStore::Parameters, ParameterStore::FirstMoments,
                                ParameterStore::SecondMoments};

} // namespace

PlanEdits::PlanEdits(const Task& task, const std::unique_ptr<Trainer>& trainer, const Start& start,
                     std::optional<double> fixed_rate)
    : trainer_(trainer), start_(start), fixed_rate_(fixed_rate.value_or(0)),
      fields_(static_cast<int>(task.dynamics().actions.size())),
      round_(trainer->backend(), trainer->rounds_on_device()),
      transfer_(round_, trainer->job().actions, trainer->job().horizon), slots_(round_, action_slots(task)),
      edits_(round_, std::vector<kernel::PlanEdit>(trainer->job().members)),
      rate_factors_(round_, std::vector<double>(edits_.items.size() * fields_)) {
  round_.load();
}

RoundArray<kernel::PlanEdit>& PlanEdits::next_edits(int plans) {
  flush();
  waiting_ = plans;
  return edits_;
}

void PlanEdits::give(std::span<const double> steps) {
  flush();
  transfer_.stage(steps);
}

void PlanEdits::flush() {
  using kernel::PlanEdit;
  const std::span<const PlanEdit> edits = std::span(edits_.items).first(std::exchange(waiting_, 0));
  if (edits.empty()) {
    return;
  }
  // A part that no edit touches need not be fetched from other shards. Only a GPU knows its own edits.
  const auto any = [&](const auto& test) { return round_.is_on_gpu() || std::ranges::any_of(edits, test); };
  const bool replaces = any([](const PlanEdit& edit) { return edit.kind != PlanEdit::Kind::Keep; });
  const bool sets_levels = any(&PlanEdit::sets_level);
  const TrainingJob& job = trainer_->job();
  const auto part = [&](ParameterStore::Part which, bool is_needed) {
    return is_needed ? round_.writes(trainer_->array(which), job.step_slots())
                     : kernel::PlanArray{nullptr, 0, 1, job.step_slots()};
  };
  round_.edit({.parameters = part(ParameterStore::Parameters, replaces || sets_levels),
               .first_moments = part(ParameterStore::FirstMoments, replaces),
               .second_moments = part(ParameterStore::SecondMoments, replaces),
               .settings = part(ParameterStore::Settings, replaces || sets_levels),
               .rates = plan_rates(*trainer_, part(ParameterStore::Rates, any(&PlanEdit::sets_rates))),
               .given = round_.reads(transfer_.staged(), job.actions),
               .edits = edits_.address(),
               .rate_factors = rate_factors_.address(),
               .fields = fields_,
               .slots = slots_.address(),
               .actions = job.actions,
               .plans = static_cast<int>(edits.size()),
               .horizon = start_.horizon,
               .longest_horizon = job.horizon,
               .fixed_rate = fixed_rate_});
}

void PlanEdits::read(int plan, std::span<double> steps) {
  flush();
  transfer_.read(trainer_->parameters(), trainer_->job().step_slots(), plan, steps);
}

void PlanEdits::read(int plan, TiledArray& to, int row) {
  flush();
  transfer_.read(trainer_->parameters(), trainer_->job().step_slots(), plan, start_.horizon, to, row);
}

void PlanEdits::write(Rows plans, std::span<const double> steps) {
  flush();
  transfer_.write(trainer_->parameters(), trainer_->job().step_slots(), plans, steps);
}

void PlanEdits::shift() {
  flush();
  const TrainingJob& job = trainer_->job();
  for (const auto part : kStepParts) {
    TiledArray& rows = trainer_->array(part);
    if (rows.slots() == 0 || start_.horizon < 2) {
      continue;
    }
    if (round_.is_on_gpu()) {
      const kernel::PlanArray plans = round_.writes(rows, job.step_slots());
      round_.copy({plans, plans, -1, 1, 0, 1, job.members, job.step_slots(), start_.horizon - 1, nullptr});
    } else { // Whole tiles move as one block.
      rows.move_back(job.slot_of(1), job.slot_of(0), job.slot_of(start_.horizon) - job.slot_of(1));
    }
  }
}

void PlanEdits::take_steps(Trainer& other, ParameterStore::Part part, int width, int horizon) {
  const TrainingJob& job = trainer_->job();
  round_.copy({round_.reads(other.array(part), other.job().step_slots()),
               round_.writes(trainer_->array(part), job.step_slots()), -1, 0, 0, 1, job.members, width,
               horizon, nullptr});
}

void PlanEdits::take_actions(Trainer& other) {
  take_steps(other, ParameterStore::Parameters, trainer_->job().actions, start_.horizon);
  trainer_->backend().device->finish(); // The other may be freed next.
}

void PlanEdits::take_over(Trainer& other) {
  const TrainingJob& job = trainer_->job();
  // A risk's level lies outside the steps that the kernel copies.
  if (!round_.is_on_gpu() || job.has_risk()) {
    trainer_->take_over(other);
    return;
  }
  for (const auto part : kStepParts) {
    if (trainer_->array(part).slots() > 0) {
      take_steps(other, part, job.step_slots(), job.horizon);
    }
  }
  trainer_->take_part(other, ParameterStore::Settings);
  trainer_->backend().device->finish(); // The other may be freed next.
}

void PlanEdits::clamp() {
  flush();
  const TrainingJob& job = trainer_->job();
  const kernel::PlanArray plans = round_.writes(trainer_->parameters(), job.step_slots());
  round_.copy({plans, plans, -1, 0, 0, 1, job.members, job.actions, job.horizon, slots_.address()});
}

} // namespace gradplan
