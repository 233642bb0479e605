#pragma once

// The moves of the local search. A chain's workers all draw the same numbers, and share the slots that a move
// changes: on a GPU they are a warp, and on the host there is one.

#include "kernel/round_plans.hpp"

namespace gradplan::kernel {

template <class Number, class Workers> class Chain {
public:
  Chain(const MoveArguments& arguments, int chain)
      : arguments_(arguments), chances_(arguments.chances), chain_(chain), horizon_(arguments.horizon),
        width_(arguments.actions), plan_(arguments.plans, chain), candidate_(arguments.candidates, chain),
        random_(arguments.seed + chain) {}

  /// Makes one random move in the candidate.
  void propose() {
    const double choice = random_.uniform();
    if (choice < chances_.takeover + chances_.merge) {
      take_from_rival(choice < chances_.takeover);
    } else if (random_.chance(chances_.crossover)) {
      cross_over();
    } else {
      move();
    }
    if (Workers::index() == 0) {
      arguments_.patches[chain_].count = patch_count_;
    }
  }

  /// Keeps the move unless it made the plan worse.
  void settle() const {
    const Score tried = arguments_.tried[chain_];
    const bool keeps = !arguments_.scores[chain_].beats(tried);
    const PlanRow<Number>& from = keeps ? candidate_ : plan_;
    const PlanRow<Number>& to = keeps ? plan_ : candidate_;
    const Patches& patches = arguments_.patches[chain_];
    for (int index = 0; index < patches.count; ++index) {
      assign<kCopiedSteps>(to, patches.items[index], from);
    }
    Workers::sync();
    if (keeps && Workers::index() == 0) {
      arguments_.scores[chain_] = tried;
    }
  }

private:
  static constexpr int kAllSlots = -1;
  /// For the moves that copy much of a plan.
  static constexpr int kCopiedSteps = Workers::kCount > 1 ? 8 : 1;

  /// Sets a part of `to`. A worker loads for `AtOnce` steps before it stores, since a store holds up later
  /// loads.
  template <int AtOnce, class Value>
  void assign(const PlanRow<Number>& to, Patch patch, const Value& value) const {
    const int first_slot = patch.slot == kAllSlots ? 0 : patch.slot;
    const int end_slot = patch.slot == kAllSlots ? width_ : first_slot + 1;
    // Workers run along the slots, or along the steps if there are few slots.
    const bool along_slots = 2 * (end_slot - first_slot) >= Workers::kCount;
    const int stride = along_slots ? 1 : Workers::kCount;
    GRADPLAN_ROLLED
    for (int step = patch.first + (along_slots ? 0 : Workers::index()); step < patch.last;
         step += AtOnce * stride) {
      GRADPLAN_ROLLED
      for (int slot = first_slot + (along_slots ? Workers::index() : 0); slot < end_slot;
           slot += along_slots ? Workers::kCount : 1) {
        Number values[AtOnce];
        for (int i = 0; i < AtOnce; ++i) {
          values[i] =
              static_cast<Number>(value(step + i * stride < patch.last ? step + i * stride : step, slot));
        }
        for (int i = 0; i < AtOnce; ++i) {
          if (step + i * stride < patch.last) {
            to(step + i * stride, slot) = values[i];
          }
        }
      }
    }
  }

  /// Sets a part of the candidate to `value(step, slot)`, and notes that part.
  template <int AtOnce = 1, class Value> void write(Patch patch, const Value& value) {
    Workers::sync();
    assign<AtOnce>(candidate_, patch, value);
    const bool is_full = patch_count_ == Patches::kMost;
    patch_count_ += is_full ? 0 : 1;
    if (Workers::index() == 0) {
      arguments_.patches[chain_].items[patch_count_ - 1] = is_full ? Patch{0, horizon_, kAllSlots} : patch;
    }
    Workers::sync();
  }

  [[nodiscard]] int before_end(int step) const { return step < horizon_ ? step : horizon_; }

  /// Early steps decide the most, and are the ones that are executed.
  int pick_step() {
    return random_.chance(0.5) ? random_.below(horizon_)
                               : before_end(static_cast<int>(random_.log_between(1, horizon_ + 1))) - 1;
  }

  /// Half the time one that is away from its default, since in a sparse plan chance would rarely hit it.
  int pick_slot(int step) {
    constexpr int kMostProbes = 256;
    const int first = random_.below(width_);
    const int probes = random_.chance(0.5) ? within(width_, 0, kMostProbes) : 0;
    const int found = Workers::find(probes, [&](int probe) {
      const int index = (first + probe) % width_;
      const ActionSlot& slot = arguments_.slots[index];
      return fabs(candidate_(step, index) - slot.default_value) > 0.5 * slot.range;
    });
    return found < probes ? (first + found) % width_ : first;
  }

  /// Its rivals are lowered a little: it then wins where only some may be set, and if it is lowered later,
  /// one of them takes its place.
  void flip_run(int first, int last, int index) {
    constexpr double kLowered = 0.9;
    const ActionSlot& slot = arguments_.slots[index];
    const bool is_enum = slot.kind == ActionSlot::Kind::Object;
    const bool raises = candidate_(first, index) <= 0.5;
    const bool is_exclusive = raises && (is_enum || random_.chance(0.5));
    write({first, last, is_exclusive ? kAllSlots : index}, [&](int step, int other) {
      const ActionSlot& rival = arguments_.slots[other];
      const bool is_rival = is_enum ? rival.field == slot.field && rival.object == slot.object
                                    : rival.kind == ActionSlot::Kind::Bool;
      const double value = candidate_(step, other);
      const double lowered = is_rival && value > kLowered ? kLowered : value;
      return within(other == index ? (raises ? 1.0 : 0.0) : lowered, rival.lower, rival.upper);
    });
  }

  GRADPLAN_OUTLINED void change_run(int first, int last) {
    const int index = pick_slot(first);
    const ActionSlot& slot = arguments_.slots[index];
    if (slot.kind == ActionSlot::Kind::Bool || slot.kind == ActionSlot::Kind::Object) {
      flip_run(first, last, index);
      return;
    }
    const int choice = random_.below(8);
    const double size = fmax(slot.range, fabs(static_cast<double>(candidate_(first, index))));
    double shift = random_.normal();
    shift *= random_.log_between(chances_.least_shift, 1) * size;
    shift = slot.kind == ActionSlot::Kind::Int ? copysign(ceil(fabs(shift)), shift) : shift;
    const double drawn = random_.between(slot.start_lower, slot.start_upper);
    const double end = choice == 0 ? slot.start_lower : slot.start_upper;
    const double target = choice < 2 ? end : (choice == 2 ? slot.default_value : drawn);
    write({first, last, index}, [&](int step, int /*slot*/) {
      return within(choice < 4 ? target : candidate_(step, index) + shift, slot.lower, slot.upper);
    });
  }

  void move() {
    const int first = pick_step();
    const int length = random_.chance(0.5) ? 1 : static_cast<int>(random_.log_between(1, horizon_ + 1));
    const int last = before_end(first + length);
    const int end = random_.chance(0.5) ? horizon_ : before_end(last + 1);
    const double choice = random_.uniform();
    if (choice < chances_.change) {
      change_run(first, last);
      while (random_.chance(chances_.further_change)) {
        const int near =
            within(first + static_cast<int>(floor(random_.normal() * 1.5 + 0.5)), 0, horizon_ - 1);
        change_run(near, before_end(near + length));
      }
    } else if (choice < chances_.skip) {
      write<kCopiedSteps>({first, end - 1, kAllSlots},
                          [&](int step, int slot) { return plan_(step + 1, slot); });
    } else if (choice < chances_.insert) {
      write<kCopiedSteps>({first + 1, end, kAllSlots},
                          [&](int step, int slot) { return plan_(step - 1, slot); });
      change_run(first, first + 1);
    } else {
      const int other = before_end(last + 1) - 1;
      write({first, first + 1, kAllSlots}, [&](int /*step*/, int slot) { return plan_(other, slot); });
      write({other, other + 1, kAllSlots}, [&](int /*step*/, int slot) { return plan_(first, slot); });
    }
  }

  /// Takes one object's actions from a donor, since objects are often nearly independent; or from another
  /// object of the same plan; or whole steps from a donor.
  void cross_over() {
    const PlanRow<Number> donor(arguments_.donors, random_.below(arguments_.donor_count));
    const int index = random_.below(width_);
    const int source = random_.below(width_);
    const ActionSlot& picked = arguments_.slots[index];
    const int first = random_.chance(chances_.from_first_step) ? 0 : pick_step();
    if (arguments_.slots[source].field == picked.field && source != index &&
        random_.chance(chances_.within_plan)) {
      write({first, horizon_, index}, [&](int step, int /*slot*/) {
        return within<double>(plan_(step, source), picked.lower, picked.upper);
      });
    } else if (random_.chance(chances_.whole_steps)) {
      write<kCopiedSteps>({first, first + 1 + random_.below(horizon_ - first), kAllSlots}, donor);
    } else {
      for (int next = 0; next < width_; ++next) {
        next += Workers::find(width_ - next, [&](int ahead) {
          const ActionSlot& slot = arguments_.slots[next + ahead];
          return slot.objects == picked.objects && slot.object == picked.object;
        });
        if (next < width_) {
          write<kCopiedSteps>({first, horizon_, next}, donor);
        }
      }
    }
  }

  /// From the winner of a tournament: its whole plan, or only what it has changed. Gains in parts that do not
  /// interact then add up, whichever chains found them.
  void take_from_rival(bool whole) {
    int best = random_.below(arguments_.chains);
    GRADPLAN_ROLLED
    for (int round = 1; round < chances_.tournament; ++round) {
      const int other = random_.below(arguments_.chains);
      best = arguments_.scores[other].beats(arguments_.scores[best]) ? other : best;
    }
    const PlanRow<Number> rival(arguments_.plans, best);
    const PlanRow<Number> start(arguments_.start, 0);
    write<kCopiedSteps>({0, horizon_, kAllSlots}, [&](int step, int slot) {
      const Number value = rival(step, slot);
      const Number before = start(step, slot);
      const Number own = plan_(step, slot);
      return whole || value != before ? value : own;
    });
  }

  const MoveArguments& arguments_;
  const MoveChances& chances_;
  int chain_;
  int horizon_;
  int width_;
  PlanRow<Number> plan_;
  PlanRow<Number> candidate_;
  Random random_;
  int patch_count_ = 0;
};

} // namespace gradplan::kernel
