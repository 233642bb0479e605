#include "engine/round/plan_edits.hpp"

#include "engine/round/action_slots.hpp"
#include "engine/round/plan_rates.hpp"

#include <algorithm>
#include <array>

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
      // Shards exchange their plans through the host.
      round_(trainer->backend(), trainer->job().rounds_on_device && !trainer->devices().group),
      transfer_(round_, trainer->job().actions, trainer->job().horizon), slots_(round_, action_slots(task)),
      edits_(round_, std::vector<kernel::PlanEdit>(trainer->job().members)),
      rate_factors_(round_, std::vector<double>(edits_.items.size() * fields_)),
      is_parent_(edits_.items.size()) {
  round_.load();
}

kernel::PlanEdit& PlanEdits::replace(int plan) {
  if (is_parent_[plan] || edits_.items[plan].kind != kernel::PlanEdit::Kind::Keep) {
    flush();
  }
  replaces_plans_ = true;
  return edits_.items[plan];
}

void PlanEdits::copy(int from, int to) {
  if (edits_.items[from].kind != kernel::PlanEdit::Kind::Keep) {
    flush();
  }
  kernel::PlanEdit& edit = replace(to);
  edit.kind = kernel::PlanEdit::Kind::Copy;
  edit.from = from;
  is_parent_[from] = true;
  std::ranges::copy(rate_factors(from), rate_factors(to).begin());
  TiledArray& settings = trainer_->settings();
  settings.copy_row(from, to, settings.slots());
}

void PlanEdits::draw(int plan, const PlanDraw& how) {
  kernel::PlanEdit& edit = replace(plan);
  edit.kind = kernel::PlanEdit::Kind::Draw;
  edit.change = how.change;
  edit.reach = how.reach;
  edit.stretches = how.stretches ? 1 : 0;
  edit.seed = how.seed;
  trainer_->settings().set(plan, kernel::Age, 0);
}

void PlanEdits::clear_moments(int plan) {
  replace(plan).kind = kernel::PlanEdit::Kind::ClearMoments;
  trainer_->settings().set(plan, kernel::Age, 0);
}

void PlanEdits::set_rates(int plan, double rate, double multiplier_rate) {
  kernel::PlanEdit& edit = edits_.items[plan];
  edit.sets_rates = 1;
  edit.rate = rate;
  edit.multiplier_rate = multiplier_rate;
  sets_rates_ = true;
}

void PlanEdits::set_levels(std::span<const Score> scores) {
  flush();
  for (int plan = 0; plan < std::ssize(scores); ++plan) {
    if (scores[plan].is_number()) {
      edits_.items[plan].sets_level = 1;
      edits_.items[plan].level = scores[plan].level;
      trainer_->settings().set(plan, kernel::Spread, scores[plan].spread);
      sets_levels_ = true;
    }
  }
  flush();
}

void PlanEdits::flush() {
  if (!replaces_plans_ && !sets_rates_ && !sets_levels_) {
    return;
  }
  const TrainingJob& job = trainer_->job();
  // A part that is not asked for need not be fetched from other shards, or sent to a GPU.
  const auto part = [&](ParameterStore::Part which, bool is_needed) {
    return is_needed ? round_.writes(trainer_->array(which), job.step_slots())
                     : kernel::PlanArray{nullptr, 0, 1, job.step_slots()};
  };
  round_.edit({.parameters = part(ParameterStore::Parameters, replaces_plans_ || sets_levels_),
               .first_moments = part(ParameterStore::FirstMoments, replaces_plans_),
               .second_moments = part(ParameterStore::SecondMoments, replaces_plans_),
               .rates = plan_rates(*trainer_, part(ParameterStore::Rates, sets_rates_)),
               .edits = edits_.send(),
               .rate_factors = rate_factors_.send(),
               .fields = fields_,
               .slots = slots_.address(),
               .actions = job.actions,
               .plans = job.members,
               .horizon = start_.horizon,
               .longest_horizon = job.horizon,
               .fixed_rate = fixed_rate_});
  std::ranges::fill(edits_.items, kernel::PlanEdit{});
  std::fill(is_parent_.begin(), is_parent_.end(), false);
  replaces_plans_ = sets_rates_ = sets_levels_ = false;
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
