#include "planner/execution/executor.hpp"

#include "compiler/programs/simulation.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <bit>
#include <charconv>
#include <numeric>
#include <utility>

namespace gradplan {
namespace {

std::string describe_value(const CheckedModel& model, const Field& field, double value) {
  if (field.kind == ValueKind::Object) {
    return model.types[model.fluents[field.fluent].type.object_type].objects[static_cast<int>(value)];
  }
  if (field.kind == ValueKind::Bool) {
    return value != 0 ? "true" : "false";
  }
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

/// The state's values, or if they are many, the first that differ from their defaults.
std::string describe_state(const CheckedModel& model, const Encoding& encoding,
                           std::span<const double> encoded) {
  constexpr int kMostShown = 24;
  std::vector<double> flat(encoding.flat_size());
  encoding.decode(encoded, flat);
  std::string text;
  int shown = 0;
  for (const Field& field : encoding.fields()) {
    for (int ground = 0; ground < field.count; ++ground) {
      const double value = flat[field.flat_offset + ground];
      if ((encoding.flat_size() <= kMostShown || value != model.fluents[field.fluent].default_value) &&
          shown++ < kMostShown) {
        text += (shown > 1 ? ", " : "") + model.ground_name(field.fluent, ground) + " = " +
                describe_value(model, field, value);
      }
    }
  }
  return text.empty() ? "every fluent has its default" : text + (shown > kMostShown ? ", ..." : "");
}

} // namespace

Executor::Executor(const Task& task, std::uint64_t seed)
    : task_(task), decoding_(task.decoding()), legality_(legality_program(task.model(), task.dynamics())),
      repair_(task, legality_, seed), slots_(map_to_vector(task.slots(), &PlanSlot::slot)),
      parameters_(task.dynamics().action_encoding.encoded(task.model().default_action)), action_(parameters_),
      nearby_(action_), flat_(task.model().default_action) {
  if (const auto& contradiction = task.constraints().contradiction) {
    const Field& field = task.dynamics().action_encoding.field_at(contradiction->second);
    const std::string name =
        task.model().ground_name(field.fluent, (contradiction->second - field.offset) / field.width);
    throw Error(Error::Kind::Infeasible,
                task.model().quote(contradiction->first, "no value of '" + name + "' is legal in any state"));
  }
  const auto bounds_action = [](const Check& check) { return check.invariant && check.projected; };
  decodes_invariants_ = std::ranges::any_of(task.constraints().checks, bounds_action);
  if (decodes_invariants_ ||
      (!task.is_stochastic() && std::ranges::any_of(task.constraints().checks, &Check::invariant))) {
    invariants_.emplace(invariant_program(task.dynamics()));
  }
  if (invariants_ && (!task.is_stochastic() || !invariants_->is_noisy())) {
    projector_.emplace(task, true);
  }
}

bool Executor::decode(std::span<const double> state) {
  double least_broken = kInfinity;
  // A limit computed in f64 may itself lie just outside its constraint.
  for (const double margin : {0.0, 1e-14, 1e-12, 1e-9, 1e-6}) {
    decoding_.setting(kernel::Margin) = margin;
    decoding_.run(state, parameters_);
    legality_.run(state, decoding_.record());
    if (margin == 0) {
      std::ranges::copy(decoding_.record(), action_.begin());
    }
    if (legality_.result(kernel::IllegalCode) != 0) {
      continue;
    }
    if (decodes_invariants_) {
      invariants_->run(state, decoding_.record());
    }
    const double broken = decodes_invariants_ ? invariants_->result(kernel::Broken) : 0;
    if (!(broken >= least_broken)) {
      least_broken = std::isnan(broken) ? 0 : broken;
      if (margin > 0) {
        std::ranges::copy(decoding_.record(), action_.begin());
      }
    }
    if (least_broken == 0) {
      break;
    }
  }
  return least_broken < kInfinity;
}

void Executor::keep_invariants(std::span<const double> state) {
  // Larger misses and moves are the plan's own doing.
  constexpr double kRounding = 1e-7;
  invariants_->run(state, action_);
  const double missed = invariants_->result(kernel::Broken);
  const auto magnitude = [](std::span<const double> values) {
    return std::transform_reduce(values.begin(), values.end(), 1.0, std::plus(),
                                 [](double x) { return std::abs(x); });
  };
  if (missed > 0 && missed <= kRounding * (magnitude(state) + magnitude(action_))) {
    nearby_ = action_;
    const auto is_near = [&](double a, double b) {
      return std::abs(a - b) <= 100 * kRounding * (1 + std::abs(a));
    };
    if (projector_->project(state, nearby_) && std::ranges::equal(action_, nearby_, is_near)) {
      legality_.run(state, nearby_);
      action_ = legality_.record()[0] == 0 ? nearby_ : action_;
      invariants_->run(state, action_);
    }
  }
  broken_ = invariants_->record()[0];
  const int code = static_cast<int>(invariants_->result(kernel::BrokenCode));
  broken_invariant_ = broken_ > 0 ? code - 1 : -1;
  if (code > 0 && broken_ == 0) {
    inexact_equality_ = inexact_equality_.value_or(task_.dynamics().invariants[code - 1].span);
  }
}

void Executor::fail(std::span<const double> state, int step) {
  legality_.run(state, action_);
  const CheckedModel& model = task_.model();
  const Span place =
      illegal_place(model, task_.dynamics(), static_cast<int>(legality_.result(kernel::IllegalCode)));
  throw Error(
      Error::Kind::Infeasible,
      model.quote(place, "no action was found that meets this constraint at step " + std::to_string(step)) +
          "\nthe state: " + describe_state(model, task_.dynamics().state_encoding, state));
}

std::span<const double> Executor::act(std::span<const double> state, std::span<const double> parameters,
                                      int step) {
  if (!try_act(state, parameters)) {
    fail(state, step);
  }
  return flat_;
}

bool Executor::try_act(std::span<const double> state, std::span<const double> parameters) {
  std::uint64_t changed_bits = 0;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const double value = std::isfinite(parameters[i]) ? parameters[i] : task_.slots()[i].default_value;
    const double last = std::exchange(parameters_[slots_[i]], value);
    changed_bits |= std::bit_cast<std::uint64_t>(value) ^ std::bit_cast<std::uint64_t>(last);
  }
  if (holds_in_any_state_ && changed_bits == 0) {
    return true;
  }
  const bool is_legal = decode(state);
  holds_in_any_state_ = is_legal && !decoding_.reads_state() && !legality_.reads_state() && !invariants_;
  if (!is_legal && !repair_.make_legal(state, parameters_, action_)) {
    return false;
  }
  if (projector_) {
    keep_invariants(state);
  }
  if (!is_legal && !inexact_equality_) {
    legality_.run(state, action_);
    if (const int code = static_cast<int>(legality_.result(kernel::IllegalCode)); code > 0) {
      inexact_equality_ = illegal_place(task_.model(), task_.dynamics(), code);
    }
  }
  task_.dynamics().action_encoding.decode(action_, flat_);
  return true;
}

} // namespace gradplan
