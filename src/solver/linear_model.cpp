#include "solver/linear_model.hpp"

#include <algorithm>
#include <map>

namespace gradplan {
namespace {

constexpr std::size_t kMostEntries = 300000;
constexpr std::size_t kMostIntegers = 6000;
/// What a strict comparison of reals must hold by, as a share of its size.
constexpr double kStrictness = 1e-6;
/// Models write such numbers for no limit at all.
constexpr double kHuge = 1e15;
constexpr double kLargestOrdinary = 1e8;

struct Literal {
  Value condition;
  bool wanted = true;
};

/// The alternatives of a condition, of which one must hold.
std::vector<Literal> clause_of(Value condition) {
  std::vector<Literal> literals;
  for (std::vector<Literal> pending{{condition}}; !pending.empty();) {
    const auto [x, wanted] = pending.back();
    pending.pop_back();
    if (x->op == Op::Not) {
      pending.push_back({x[0], !wanted});
    } else if (x->op == (wanted ? Op::Or : Op::And)) {
      pending.insert(pending.end(), {{x[0], wanted}, {x[1], wanted}});
    } else {
      literals.push_back({x, wanted});
    }
  }
  return literals;
}

class Unroller {
public:
  /// With `only_legality`, it takes the preconditions alone.
  Unroller(const GroundModel& ground, const LinearRequest& request, bool only_legality)
      : ground_(ground), request_(request), values_(ground.graph->size()), references_(values_.size()),
        is_next_(values_.size()), is_scheduled_(values_.size()) {
    for (const GroundState& state : ground.states) {
      is_next_[state.next->id] = true;
      states_.push_back({request.state[state.slot]});
      state_references_.push_back(request.state[state.slot]);
    }
    // Comparisons come first, since the bounds that they set keep the later rows tight.
    for (const bool compares : {true, false}) {
      for (int i = 0; i < std::ssize(ground.constraints); ++i) {
        const GroundConstraint& constraint = ground.constraints[i];
        if (static_cast<bool>(constraint.margin) == compares && !(only_legality && constraint.invariant)) {
          Stage stage{
              i, compares ? std::vector<Literal>{{constraint.margin}} : clause_of(constraint.holds), {}};
          std::vector<Value> roots = map_to_vector(stage.literals, &Literal::condition);
          roots.push_back(constraint.guard);
          stage.nodes = schedule(roots);
          stages_.push_back(std::move(stage));
        }
      }
    }
    if (!only_legality) {
      std::vector<Value> roots = map_to_vector(ground.states, &GroundState::next);
      roots.insert(roots.end(), {ground.reward, ground.terminal});
      stages_.push_back({-1, {}, schedule(roots)});
    }
    find_choices();
    builder_.assumed_limit = std::max(builder_.assumed_limit, 2 * request.horizon * largest_number());
  }

  std::optional<UnrolledModel> unroll() {
    for (step_ = 0; step_ < request_.horizon && !(alive_.is_constant() && alive_.constant == 0); ++step_) {
      add_actions();
      positive_parts_.clear();
      for (const Stage& stage : stages_) {
        if (!std::ranges::all_of(stage.nodes, [&](Value node) { return evaluate(node); })) {
          return std::nullopt;
        }
        stage.constraint >= 0 ? add_constraint(stage) : end_step();
      }
      const LinearProgram& program = builder_.program;
      if (program.entries.size() + program.cost.size() > kMostEntries ||
          program.integers.size() > kMostIntegers) {
        return std::nullopt;
      }
    }
    builder_.is_restricted = builder_.is_restricted || request_.reach < kInfinity;
    const auto is_sane = [](double x) { return std::abs(x) < kHuge; };
    if (!std::ranges::all_of(builder_.program.entries, is_sane) ||
        !std::ranges::all_of(builder_.program.cost, is_sane)) {
      return std::nullopt;
    }
    return std::move(model_);
  }

private:
  /// A constraint, or -1 for the reward and the next state, with the nodes that no earlier one needs.
  struct Stage {
    int constraint = -1;
    std::vector<Literal> literals;
    std::vector<Value> nodes;
  };

  std::vector<Value> schedule(std::vector<Value> pending) {
    std::vector<Value> nodes;
    while (!pending.empty()) {
      const Value node = pending.back();
      pending.pop_back();
      if (!is_scheduled_[node->id]) {
        is_scheduled_[node->id] = true;
        nodes.push_back(node);
        pending.insert(pending.end(), node->operands.begin(), node->operands.end());
      }
    }
    std::ranges::sort(nodes, {}, [](Value node) { return node->id; });
    return nodes;
  }

  /// Of the data, the state and the constants. A total over the horizon is seldom more than a multiple of it.
  [[nodiscard]] double largest_number() const {
    double largest = 0;
    const auto note = [&](double value) {
      largest = std::abs(value) < kLargestOrdinary ? std::max(largest, std::abs(value)) : largest;
    };
    std::ranges::for_each(state_references_, note);
    for (const Stage& stage : stages_) {
      for (const Value node : stage.nodes) {
        if (node.is_constant()) {
          note(node->value(0));
        } else if (node->is_input(Array::Tape)) {
          std::for_each_n((*request_.data)[node->offset], request_.horizon, note);
        }
      }
    }
    return largest;
  }

  /// A comparison that a number among the actions reaches is a choice of its own. Others follow from the
  /// flags.
  void find_choices() {
    if (request_.reference == nullptr) {
      return;
    }
    const std::vector<Value> nodes = ancestors(ground_.roots());
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for (const Value node : nodes) {
        const bool is_reached =
            node->is_input(Array::Action) ||
            (node->is_input(Array::State) && is_numeric_[ground_.states[node->offset].next]) ||
            std::ranges::any_of(node->operands, [&](Value x) { return is_numeric_[x]; });
        has_grown |= is_reached && node->type != ValueKind::Bool && !std::exchange(is_numeric_[node], true);
        has_choices_ |= is_reached && node->type == ValueKind::Bool && node->op != Op::Input;
      }
    }
  }

  [[nodiscard]] bool is_kept() const {
    return request_.reference != nullptr &&
           (step_ < request_.first_free_step || step_ > request_.last_free_step);
  }

  void add_actions() {
    for (std::size_t i = 0; i < ground_.slots.size(); ++i) {
      const PlanSlot& slot = ground_.slots[i];
      const bool is_choice = slot.is_categorical() || (slot.kind == ValueKind::Int && !has_choices_);
      const bool is_fixed =
          is_kept() && is_choice && (request_.free_slots.empty() || request_.free_slots[i] == 0);
      model_.actions.push_back(
          is_fixed ? Linear{(*request_.reference)[i][step_]}
                   : builder_.variable(std::min(std::max(slot.lower, -request_.reach), slot.upper),
                                       std::max(std::min(slot.upper, request_.reach), slot.lower),
                                       slot.kind != ValueKind::Real));
    }
    for (const std::vector<int>& group : ground_.one_hot) {
      Linear sum;
      for (const int slot : group) {
        sum = sum + action(slot);
      }
      builder_.require(sum, 1, 1);
    }
  }

  [[nodiscard]] const Linear& action(int slot) const {
    return model_.actions[step_ * ground_.slots.size() + slot];
  }

  [[nodiscard]] double size_of(const Linear& x) const {
    const auto [lower, upper] = builder_.range(x);
    return std::abs(x.constant) + (std::isfinite(upper - lower) ? std::min(upper - lower, 1e3) : 1);
  }

  /// Whether `x`, which is `reference` under the reference plan, is above zero or, unless `strict`, at it.
  Linear is_positive(const Linear& x, double reference, bool strict, bool is_whole, bool is_choice) {
    const auto [lower, upper] = builder_.range(x);
    const auto holds = [&](double value) { return strict ? value > 0 : value >= 0; };
    if (holds(lower) == holds(upper)) {
      return {holds(lower) ? 1.0 : 0.0};
    }
    const double gap = is_whole ? 1 : std::max(kStrictness, request_.safety) * size_of(x);
    const double safety = is_whole ? 0 : request_.safety * size_of(x);
    const double above = std::min(strict ? gap : safety, upper);
    const double below = std::max(strict ? -safety : -gap, lower);
    if (!is_kept() || !is_choice) {
      return builder_.indicator(x, below, above);
    }
    holds(reference) ? builder_.require(x, above) : builder_.require(-1 * x, -below);
    return {holds(reference) ? 1.0 : 0.0};
  }

  /// Whether `low` is below `high`. Without a `low` it is zero.
  Linear compare(Value low, Value high, bool strict, double sign = 1) {
    const bool is_whole = high->type != ValueKind::Real && (!low || low->type != ValueKind::Real);
    return is_positive(sign * (values_[high->id] - (low ? values_[low->id] : Linear())),
                       sign * (references_[high->id] - (low ? references_[low->id] : 0)), strict, is_whole,
                       is_numeric_[high] || (low && is_numeric_[low]));
  }

  /// `max(x, 0)`. It shares its variable with `max(-x, 0)`, since often only their sum is convex.
  Linear positive_part(Value node, const Linear& x, double reference) {
    if (const auto [lower, upper] = builder_.range(x); lower >= 0 || upper <= 0) {
      return lower >= 0 ? x : Linear();
    }
    if (x.terms[0].second < 0) {
      Linear result = positive_part(node, -1 * x, -reference) + x;
      result.lower = 0;
      return result;
    }
    const auto [entry, is_new] = positive_parts_.try_emplace({x.terms, x.constant});
    const bool is_exact = request_.exact_kinks == nullptr || request_.exact_kinks->contains(node->id);
    if (is_new && is_exact && is_kept() && is_numeric_[node]) {
      builder_.require(reference > 0 ? x : -1 * x, 0);
      entry->second = reference > 0 ? x : Linear();
    } else if (is_new) {
      entry->second = builder_.positive_part(x, is_exact);
      if (!is_exact) {
        model_.kinks.push_back({node->id, x, entry->second});
      }
    }
    return entry->second;
  }

  /// The maximum if `sign` is 1, and the minimum if it is -1.
  Linear extremum(Value node, const Linear& a, const Linear& b, double lead, double sign) {
    if (b.is_constant() && std::abs(b.constant) > kHuge) {
      return sign * b.constant > 0 ? b : a;
    }
    const auto [a_lower, a_upper] = builder_.range(a);
    const auto [b_lower, b_upper] = builder_.range(b);
    Linear result = a + sign * positive_part(node, sign * (b - a), -sign * lead);
    result.lower = sign > 0 ? std::max(a_lower, b_lower) : std::min(a_lower, b_lower);
    result.upper = sign > 0 ? std::max(a_upper, b_upper) : std::min(a_upper, b_upper);
    return result;
  }

  Linear both(const Linear& a, const Linear& b) { return builder_.product(as_flag(a), as_flag(b)); }

  static Linear as_flag(Linear x) {
    x.lower = 0;
    x.upper = 1;
    return x;
  }

  Linear choose(const Linear& flag, const Linear& a, const Linear& b) {
    if (flag.is_constant()) {
      return flag.constant != 0 ? a : b;
    }
    Linear result = b + builder_.product(flag, a - b);
    result.lower = std::min(builder_.range(a).first, builder_.range(b).first);
    result.upper = std::max(builder_.range(a).second, builder_.range(b).second);
    return result;
  }

  Linear rounded(const Linear& x, double offset) {
    const auto [lower, upper] = builder_.range(x);
    const Linear whole = builder_.variable(std::floor(lower + offset), std::floor(upper + offset), true);
    builder_.require(x - whole, -offset, 1 - offset - kStrictness);
    builder_.is_restricted = builder_.is_restricted || offset != 0; // Ties go to the even side.
    return whole;
  }

  /// A product whose factors move together, which is a multiple of a square and something linear.
  std::optional<Linear> square(const Linear& x, const Linear& y, double reference) {
    const double ratio = y.terms[0].second / x.terms[0].second;
    const Linear rest = y - ratio * x;
    const auto is_rounding = [&](const auto& term) {
      return std::abs(term.second) < 1e-12 * std::abs(y.terms[0].second);
    };
    if (!request_.allows_squares || !std::ranges::all_of(rest.terms, is_rounding)) {
      return std::nullopt;
    }
    // Squares are mostly of errors, which a good plan keeps small beside their range.
    const auto [lower, upper] = builder_.range(x);
    const double width =
        std::isfinite(upper - lower) ? std::max(-lower, upper) : 10 * (1 + std::abs(reference));
    std::vector<double> points;
    for (const double share : {1.0, 0.6, 0.35, 0.2, 0.1, 0.05, 0.02}) {
      points.insert(points.end(), {share * width, -share * width});
    }
    for (const double share :
         request_.reference != nullptr ? std::vector{0.0, -0.01, 0.01, -0.04, 0.04} : std::vector<double>()) {
      points.push_back(reference + share * width);
    }
    std::erase_if(points, [&, range = builder_.range(x)](double point) {
      return point < range.first || point > range.second;
    });
    points.insert(points.end(), {std::max(lower, -width), std::min(upper, width)});
    return ratio * builder_.square(x, points) + rest.constant * x;
  }

  std::optional<Linear> multiply(Value a, Value b) {
    const Linear& x = values_[a->id];
    const Linear& y = values_[b->id];
    if (x.is_constant() || y.is_constant()) {
      return x.is_constant() ? x.constant * y : y.constant * x;
    }
    if (a->type != ValueKind::Bool && b->type != ValueKind::Bool) {
      return square(x, y, references_[a->id]);
    }
    return a->type == ValueKind::Bool ? builder_.product(x, y) : builder_.product(y, x);
  }

  std::optional<Linear> combine(Value node) {
    const auto x = [&](int i) -> const Linear& { return values_[node[i]->id]; };
    const auto reference = [&](int i) { return references_[node[i]->id]; };
    switch (node->op) {
    case Op::AsBool: return x(0);
    case Op::Negate: return -1 * x(0);
    case Op::Add: return x(0) + x(1);
    case Op::Subtract: return x(0) - x(1);
    case Op::Multiply:
    case Op::Gate: return multiply(node[0], node[1]);
    case Op::Divide: return x(1).is_constant() ? std::optional(1 / x(1).constant * x(0)) : std::nullopt;
    case Op::Not: return Linear{1} - x(0);
    case Op::And: return both(x(0), x(1));
    case Op::Or: return x(0) + x(1) - both(x(0), x(1));
    case Op::Less:
    case Op::LessEqual: return compare(node[0], node[1], node->op == Op::Less);
    case Op::Equal:
      return node[0]->type == ValueKind::Bool && node[1]->type == ValueKind::Bool
                 ? Linear{1} - x(0) - x(1) + 2 * both(x(0), x(1))
                 : compare(node[0], node[1], false) + compare(node[1], node[0], false) - Linear{1};
    case Op::Sign: return compare({}, node[0], true) - compare({}, node[0], true, -1);
    case Op::Select: return choose(x(0), x(1), x(2));
    case Op::Abs: return extremum(node, -1 * x(0), x(0), -reference(0), 1);
    case Op::Max:
    case Op::Min: {
      const int first = x(0).is_constant() ? 1 : 0;
      return extremum(node, x(first), x(1 - first), reference(first) - reference(1 - first),
                      node->op == Op::Max ? 1 : -1);
    }
    case Op::Floor:
    case Op::Round: return rounded(x(0), node->op == Op::Round ? 0.5 : 0);
    default: return std::nullopt;
    }
  }

  void read_leaf(Value node, Linear& value, double& reference) const {
    if (node->is_input(Array::State)) {
      value = states_[node->offset];
      reference = state_references_[node->offset];
    } else if (node->is_input(Array::Action)) {
      value = action(node->offset);
      reference = request_.reference != nullptr ? (*request_.reference)[node->offset][step_] : 0;
    } else {
      reference = node.is_constant() ? node->value(0) : (*request_.data)[node->offset][step_];
      value = {reference};
    }
  }

  bool evaluate(Value node) {
    Linear& value = values_[node->id];
    double& reference = references_[node->id];
    if (node->operands.empty()) {
      read_leaf(node, value, reference);
      return true;
    }
    std::array<const double*, 3> operands{};
    std::ranges::transform(node->operands, operands.begin(), [&](Value x) { return &references_[x->id]; });
    operation(node->op).evaluate(&reference, 1, operands.data());
    if (std::ranges::all_of(node->operands, [&](Value x) { return values_[x->id].is_constant(); })) {
      std::ranges::transform(node->operands, operands.begin(),
                             [&](Value x) { return &values_[x->id].constant; });
      value = {};
      operation(node->op).evaluate(&value.constant, 1, operands.data());
      return true;
    }
    std::optional<Linear> result = combine(node);
    if (!result || !std::isfinite(result->constant)) {
      return false;
    }
    value = node->type == ValueKind::Bool ? as_flag(std::move(*result)) : std::move(*result);
    if (is_next_[node->id]) {
      value = builder_.named(value);
    }
    return true;
  }

  void add_constraint(const Stage& stage) {
    const GroundConstraint& constraint = ground_.constraints[stage.constraint];
    const Linear guard = both(alive_, values_[constraint.guard->id]);
    if (!constraint.margin) {
      Linear count;
      for (const auto& [condition, wanted] : stage.literals) {
        count = count + (wanted ? values_[condition->id] : Linear{1} - values_[condition->id]);
      }
      builder_.require(count - guard, 0);
      return;
    }
    const Linear& margin = values_[constraint.margin->id];
    if (constraint.equality) {
      builder_.require_if(guard, margin, 0);
      builder_.require_if(guard, -1 * margin, 0);
      return;
    }
    double least = constraint.strict ? 1 : 0;
    if (constraint.margin->type == ValueKind::Real) {
      least = std::max(request_.safety, constraint.strict ? kStrictness : 0) * size_of(margin);
      // A row that can only just hold gets no room to spare.
      least = std::clamp(builder_.range(margin).second, 0.0, least);
    }
    const double backoff = request_.backoffs != nullptr ? (*request_.backoffs)[stage.constraint][step_] : 0;
    if (!(margin.is_constant() && std::isinf(margin.constant) && margin.constant > 0)) {
      builder_.require_if(guard, margin, least + backoff);
    }
  }

  void end_step() {
    builder_.add_cost(-weight_ * builder_.product(alive_, values_[ground_.reward->id]));
    weight_ *= request_.discount;
    alive_ = both(alive_, Linear{1} - values_[ground_.terminal->id]);
    for (std::size_t i = 0; i < states_.size(); ++i) {
      states_[i] = values_[ground_.states[i].next->id];
      state_references_[i] = references_[ground_.states[i].next->id];
    }
  }

  const GroundModel& ground_;
  const LinearRequest& request_;
  UnrolledModel model_;
  LinearBuilder& builder_ = model_.builder;
  /// These four are by a node's id. A reference is the value under the reference plan.
  std::vector<Linear> values_;
  std::vector<double> references_;
  std::vector<bool> is_next_;
  std::vector<bool> is_scheduled_;
  NodeTable<bool> is_numeric_;
  bool has_choices_ = false;
  std::vector<Stage> stages_;
  std::vector<Linear> states_;
  std::vector<double> state_references_;
  std::map<std::pair<std::vector<std::pair<int, double>>, double>, Linear> positive_parts_;
  Linear alive_{1};
  double weight_ = 1;
  int step_ = 0;
};

} // namespace

std::optional<UnrolledModel> unroll_linear(const GroundModel& ground, const LinearRequest& request) {
  return Unroller(ground, request, false).unroll();
}

std::vector<double> nearest_legal_action(const GroundModel& ground, std::span<const double> state,
                                         const Columns& data, std::span<const double> wanted) {
  constexpr int kMostNodes = 20000;
  const LinearRequest request{.state = state, .data = &data};
  std::optional<UnrolledModel> model = Unroller(ground, request, true).unroll();
  if (!model || model->builder.is_infeasible) {
    return {};
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const Linear change = model->actions[i] - Linear{wanted[i]};
    model->builder.add_cost(1 / std::max(ground.slots[i].range(), 1e-9) *
                            (2 * model->builder.positive_part(change, false) - change));
  }
  const LinearResult result = solve(model->builder.program, {.nodes = kMostNodes});
  if (result.status != LinearResult::Status::Optimal && result.values.empty()) {
    return {};
  }
  return map_to_vector(model->actions, [&](const Linear& action) { return action.at(result.values); });
}

} // namespace gradplan
