#include "compiler/constraints/projection.hpp"

#include "kernel/arguments.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

/// Each round of picking is a stage, so a kernel gets few. Past them, a row over its limit keeps fewer
/// flags than it could.
constexpr int kMostKernelRounds = 8;
constexpr int kMostCarefulRounds = 64;
constexpr double kTiny = 1e-9;

/// One term of a coupling, with values for each of its rows.
struct Item {
  const AffineTerm* term;
  Choice* choice;
  Value value;
  /// The value that leaves the constraint the most slack, and how much of that slack `value` uses.
  Value base;
  Value use;
  /// From 0 to 1: how strongly the plan prefers its value to the base.
  Value priority;
};

bool is_flag(const Item& item) {
  return item.choice->input->type == ValueKind::Bool;
}

template <class Part> Value total(const std::vector<Item>& items, Part part) {
  Value result = 0;
  for (const Item& item : items) {
    result = result + sum(part(item), item.term->to_row);
  }
  return result;
}

Value slackest_end(const AffineTerm& term, const Interval& interval) {
  return select(less(term.coefficient, 0), gather(interval.lower, term.to_action),
                gather(interval.upper, term.to_action));
}

/// Whether a bound is finite in every state. Infinities enter one only as constants and as empty extrema.
bool is_finite_bound(Value bound) {
  return std::ranges::none_of(ancestors({bound}), [](Value node) {
    const bool extremum = node->op == Op::Minimum || node->op == Op::Maximum;
    const std::vector<int> starts = extremum ? transpose(*node->map).starts : std::vector<int>();
    return (node.is_constant() && node->risky) || std::ranges::adjacent_find(starts) != starts.end();
  });
}

Item make_item(const AffineTerm& term, Choice& choice, bool counts) {
  Item item{&term, &choice, gather(choice.value, term.to_action), slackest_end(term, choice.bounds.now),
            {},    {}};
  if (counts && !is_flag(item)) {
    const Interval& now = choice.bounds.now;
    item.base = gather(min(max(now.lower, choice.usual), now.upper), term.to_action);
    item.use = ~equal(stop(item.value), stop(item.base));
    item.priority = 1 - 1 / (1 + abs(item.value - item.base));
    return item;
  }
  const Value preference = gather(choice.parameter, term.to_action);
  item.use = term.coefficient * (item.base - item.value);
  item.priority = select(less(term.coefficient, 0), preference, 1 - preference);
  return item;
}

void assign(const Item& item, Value values) {
  const MapPtr& slots = item.term->to_action;
  const Value member = reduce(Op::Any, values->graph->literal(1, slots->from, ValueKind::Bool), slots);
  const Value merged = select(member, sum(values, slots), item.choice->value);
  item.choice->value = is_flag(item) ? apply(Op::AsBool, merged) : merged;
}

/// A whole number is rounded towards the feasible side.
Value rounded(const Item& item, Value value, Decoding decoding) {
  if (item.choice->input->type != ValueKind::Int || decoding == Decoding::Smooth) {
    return value;
  }
  return select(less(item.term->coefficient, 0), apply(Op::Floor, value + kTiny),
                -apply(Op::Floor, kTiny - value));
}

void scale(const std::vector<Item>& items, Value room, Value guard, Decoding decoding) {
  const Value use = total(items, [](const Item& item) { return item.use; });
  const Value kept = apply(Op::Clamp, use, -kInfinity, max(room, 0));
  const Value lost = select(guard, (use - kept) / max(use, kTiny), 0);
  for (const Item& item : items) {
    assign(item,
           rounded(item, item.value + (item.base - item.value) * gather(lost, item.term->to_row), decoding));
  }
}

/// With no bound to move towards, the nearest point of the half-space.
void shift(const std::vector<Item>& items, Value constant, Value guard, Decoding decoding) {
  const Value use = total(items, [](const Item& item) { return -item.term->coefficient * item.value; });
  const Value norm =
      total(items, [](const Item& item) { return item.term->coefficient * item.term->coefficient; });
  const Value step = select(guard, (use - apply(Op::Clamp, use, -kInfinity, constant)) / max(norm, kTiny), 0);
  for (const Item& item : items) {
    const Interval& now = item.choice->bounds.now;
    const MapPtr& slots = item.term->to_action;
    const Value moved =
        rounded(item, item.value + item.term->coefficient * gather(step, item.term->to_row), decoding);
    assign(item, min(max(moved, gather(now.lower, slots)), gather(now.upper, slots)));
  }
}

/// Whole numbers in the order of priority, or its reverse, that differ within a row and are exact in f32.
std::vector<Value> ranking_keys(const std::vector<Item>& items, bool highest_first) {
  std::vector<int> seen(items[0].term->to_row->to);
  std::vector<std::vector<double>> ranks;
  for (const Item& item : items) {
    std::vector<double>& own = ranks.emplace_back();
    for (const int row : item.term->to_row->targets()) {
      own.push_back(++seen[row]);
    }
  }
  const int widest = std::ranges::max(seen);
  const int levels = std::clamp((1 << 23) / widest, 2, 4096);
  std::vector<Value> keys;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Value priority = min(max(stop(items[i].priority), 0), 1);
    const Value level = apply(Op::Floor, (highest_first ? priority : 1 - priority) * levels);
    keys.push_back(stop((level + 1) * widest - level->graph->constant(std::move(ranks[i]), ValueKind::Int)));
  }
  return keys;
}

struct Rounds {
  int count = 0;
  /// Whether a round picks an item to keep, or one to drop.
  bool keeps = true;
};

Rounds plan_rounds(const Coupling& coupling, const std::vector<Item>& items, Decoding decoding) {
  const auto weight = [](const Item& item) { return abs(item.term->coefficient); };
  const auto highest = [](Value x) { return std::ranges::max(x->values); };
  double lightest = kInfinity;
  for (const Item& item : items) {
    lightest = std::min(lightest, -highest(select(equal(weight(item), 0), -kInfinity, -weight(item))));
  }
  const double widest = highest(total(items, [&](const Item& item) { return less(0, weight(item)); }));
  double keeps = is_lower_limit(coupling) ? kInfinity : widest;
  double drops = widest;
  if (coupling.form.constant.is_constant()) {
    const Value room = coupling.form.constant +
                       total(items, [](const Item& item) { return max(item.term->coefficient, 0); });
    keeps = std::min(keeps, std::floor(highest(room) / lightest));
    drops = std::min(drops, std::ceil(highest(total(items, weight) - room) / lightest));
  }
  const double most = decoding == Decoding::Careful ? kMostCarefulRounds : kMostKernelRounds;
  const bool keep = !is_lower_limit(coupling) && (keeps <= drops || drops > most);
  return {static_cast<int>(std::clamp(keep ? keeps : drops, 0.0, most)), keep};
}

void pick(const std::vector<Item>& items, Value room, Value guard, Rounds rounds, Decoding decoding) {
  const std::vector<Value> keys = ranking_keys(items, rounds.keeps);
  const auto weight = [](const Item& item) { return abs(item.term->coefficient); };
  const auto in_use = [&](const Item& item) { return less(0.5 * weight(item), stop(item.use)); };
  const Value excess =
      total(items, [&](const Item& item) { return in_use(item) * weight(item); }) - stop(room);
  const Value over = less(0.5, stop(guard)) & less(0, excess);
  Value left = rounds.keeps ? stop(room) : excess;
  std::vector<Value> picked(items.size(), room->graph->literal(0, 1, ValueKind::Bool));
  for (int round = 0; round < rounds.count; ++round) {
    std::vector<Value> candidates;
    Value best = 0;
    for (std::size_t i = 0; i < items.size(); ++i) {
      const Value here = gather(left, items[i].term->to_row);
      const Value fits = rounds.keeps ? less_equal(weight(items[i]), here) : less(0, here);
      candidates.push_back(select(in_use(items[i]) & ~picked[i] & fits, keys[i], -1));
      best = max(best, reduce(Op::Maximum, candidates[i], items[i].term->to_row));
    }
    for (std::size_t i = 0; i < items.size(); ++i) {
      const Value wins = equal(candidates[i], gather(best, items[i].term->to_row));
      picked[i] = picked[i] | wins;
      left = left - sum(wins * weight(items[i]), items[i].term->to_row);
    }
  }
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Item& item = items[i];
    const Value dropped =
        gather(over, item.term->to_row) & in_use(item) & (rounds.keeps ? ~picked[i] : picked[i]);
    const Value value = select(dropped, item.base, item.value);
    assign(item, decoding == Decoding::Smooth ? through(value, item.value) : value);
  }
}

} // namespace

bool is_lower_limit(const Coupling& coupling) {
  return !coupling.counts && std::ranges::all_of(coupling.form.terms, [](const AffineTerm& term) {
    return less(term.coefficient, 0).is(0);
  });
}

void project(const Coupling& coupling, std::vector<Choice>& choices, Decoding decoding) {
  std::vector<Item> items;
  bool bounded = true;
  for (const AffineTerm& term : coupling.form.terms) {
    Choice& choice = *std::ranges::find(choices, term.action, &Choice::input);
    items.push_back(make_item(term, choice, coupling.counts));
    bounded = bounded &&
              (is_finite_bound(slackest_end(term, choice.bounds.box)) || is_finite_bound(items.back().base));
  }
  const bool flags = std::ranges::all_of(items, is_flag);
  Value constant = coupling.form.constant;
  if (decoding == Decoding::Careful && !flags && !coupling.counts) {
    const bool reals = std::ranges::any_of(
        items, [](const Item& item) { return item.choice->input->type == ValueKind::Real; });
    constant = constant - (reals ? 1 : 0) * constant->graph->input(Array::Setting, kernel::Margin, 1) *
                              (1 + abs(constant));
  }
  const Value room = constant + total(items, [&](const Item& item) {
                       return coupling.counts && !is_flag(item) ? -~equal(item.base, item.choice->usual)
                                                                : item.term->coefficient * item.base;
                     });
  if (flags ? decoding != Decoding::Smooth : coupling.counts) {
    pick(items, room, coupling.guard, plan_rounds(coupling, items, decoding), decoding);
  } else if (bounded) {
    scale(items, room, coupling.guard, decoding);
  } else {
    shift(items, constant, coupling.guard, decoding);
  }
}

} // namespace gradplan
