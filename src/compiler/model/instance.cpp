#include "compiler/model/instance.hpp"

#include "parser/limits.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gradplan {
namespace {

/// The value that an instance gives to one ground fluent.
struct Setting {
  FluentId fluent = -1;
  std::int64_t ground = 0;
  std::size_t order = 0;
  double value = 0;
  const syntax::Assignment* assignment = nullptr;
};

class InstanceReader {
public:
  InstanceReader(const Symbols& symbols, CheckedModel& model, Diagnostics& diagnostics)
      : symbols_(symbols), model_(model), diagnostics_(diagnostics) {}

  void read_assignments(const Problem& problem) {
    for (const syntax::Block* block : problem.data) {
      for (const syntax::Assignment& assignment : block->non_fluents) {
        Diagnostics::attempt([&] { read_assignment(assignment, Role::NonFluent); });
      }
    }
    for (const syntax::Assignment& assignment : problem.instance->initial_state) {
      Diagnostics::attempt([&] { read_assignment(assignment, Role::State); });
    }
    store_settings();
  }

  void read_horizon(const syntax::Block& instance) {
    if (!instance.horizon) {
      diagnostics_.fail(instance.name.span, "the instance has no horizon; add a line like 'horizon = 40;'");
    }
    if (horizon_condition(instance) != nullptr) {
      return;
    }
    const double steps = count(*instance.horizon, "horizon", 1);
    if (std::isinf(steps)) {
      return;
    }
    if (steps > limits::horizon) {
      diagnostics_.exceed(instance.horizon->span, "the horizon is too long", limits::horizon);
    }
    model_.horizon = static_cast<int>(steps);
  }

  void read_discount(const syntax::Expr& discount) {
    const std::optional<double> value = number(discount);
    if (!value || *value < 0 || *value > 1) {
      diagnostics_.fail(discount.span, "the discount must be a number from 0 to 1");
    }
    model_.discount = *value;
  }

  void read_max_nondef_actions(const syntax::Expr& most) {
    const double value = count(most, "max-nondef-actions", 0);
    model_.max_nondef_span = most.span;
    if (value <= limits::ground_fluents) { // Any more could never bind.
      model_.max_nondef_actions = static_cast<std::int64_t>(value);
    }
  }

private:
  [[nodiscard]] std::optional<double> number(const syntax::Expr& expr) const {
    const std::optional<Constant> constant =
        expr.operands.empty() ? symbols_.constant(expr.word) : std::nullopt;
    return constant && constant->type != bool_type ? std::optional(constant->value) : std::nullopt;
  }

  [[nodiscard]] double count(const syntax::Expr& expr, const std::string& what, int least) const {
    const std::optional<double> value = number(expr);
    if (!value || *value < least || *value != std::floor(*value)) {
      diagnostics_.fail(expr.span, what + " must be a whole number of at least " + std::to_string(least) +
                                       ", or pos-inf");
    }
    return *value;
  }

  void read_assignment(const syntax::Assignment& assignment, Role section) {
    const syntax::Word& name = assignment.name;
    const FluentId id = symbols_.fluent(name);
    const Fluent& fluent = model_.fluents[id];
    symbols_.require_arity(name, fluent.parameters.size(), assignment.objects.size());
    std::int64_t ground = 0;
    for (std::size_t i = 0; i < fluent.parameters.size(); ++i) {
      const TypeId type = fluent.parameters[i];
      ground = (ground * model_.type_size(type)) + symbols_.object(type, assignment.objects[i]);
    }
    const double value = symbols_.value(assignment.value, fluent);
    if (fluent.role == section) {
      settings_.push_back({.fluent = id,
                           .ground = ground,
                           .order = settings_.size(),
                           .value = value,
                           .assignment = &assignment});
    } else if (fluent.role == Role::Action && section == Role::State) {
      diagnostics_.warn(name.span,
                        ticked(name.text) + " is an action, so setting it in init-state has no effect");
    } else if (fluent.role == Role::State) {
      diagnostics_.fail(name.span, ticked(name.text) + " is a state fluent; set it in init-state");
    } else if (fluent.role == Role::NonFluent) {
      diagnostics_.fail(name.span, ticked(name.text) + " is a non-fluent; set it under non-fluents");
    } else {
      diagnostics_.fail(name.span,
                        ticked(name.text) + " cannot be set: it is neither state nor a non-fluent");
    }
  }

  /// Of several values for one ground fluent the last counts, as in the other simulators.
  void store_settings() {
    const auto key = [](const Setting& setting) { return std::pair(setting.fluent, setting.ground); };
    std::ranges::sort(settings_, {},
                      [&](const Setting& setting) { return std::pair(key(setting), setting.order); });
    for (std::size_t i = 0; i < settings_.size(); ++i) {
      const Setting& setting = settings_[i];
      Fluent& fluent = model_.fluents[setting.fluent];
      if (i + 1 < settings_.size() && key(settings_[i + 1]) == key(setting)) {
        warn_if_changed(setting, settings_[i + 1]);
      } else if (fluent.role == Role::State) {
        model_.initial_state[fluent.offset + setting.ground] = setting.value;
      } else if (setting.value != fluent.default_value) {
        fluent.assigned.emplace_back(setting.ground, setting.value);
      }
    }
  }

  void warn_if_changed(const Setting& earlier, const Setting& later) {
    if (earlier.value != later.value) {
      diagnostics_.warn(later.assignment->name.span,
                        "this replaces the value that " +
                            ticked(model_.ground_name(later.fluent, later.ground)) + " was given on line " +
                            std::to_string(earlier.assignment->name.span.line));
    }
  }

  const Symbols& symbols_;
  CheckedModel& model_;
  Diagnostics& diagnostics_;
  std::vector<Setting> settings_;
};

} // namespace

void apply_instance(const Problem& problem, const Symbols& symbols, CheckedModel& model,
                    Diagnostics& diagnostics) {
  const syntax::Block& instance = *problem.instance;
  InstanceReader reader(symbols, model, diagnostics);
  reader.read_assignments(problem);
  Diagnostics::attempt([&] { reader.read_horizon(instance); });
  if (instance.discount) {
    Diagnostics::attempt([&] { reader.read_discount(*instance.discount); });
  }
  if (instance.max_nondef_actions) {
    Diagnostics::attempt([&] { reader.read_max_nondef_actions(*instance.max_nondef_actions); });
  }
}

const syntax::Expr* horizon_condition(const syntax::Block& instance) {
  const std::optional<syntax::Expr>& horizon = instance.horizon;
  const bool conditional = horizon && horizon->word.text == "terminate-when" && horizon->operands.size() == 1;
  return conditional ? horizon->operands.data() : nullptr;
}

} // namespace gradplan
