#pragma once

#include "planner/search/pacer.hpp"

namespace gradplan {

/// One way of improving a search's incumbent. The methods of a search take turns, once a round, and offer
/// what they find through `Incumbent::add_challenger` and `Search::compare`.
class Method {
public:
  virtual ~Method() = default;

  /// Allocates now what rounds up to this shape need, so that online decisions allocate nothing.
  virtual void reserve(const RoundShape& /*largest*/) {}
  /// A budget, or a stage of one, begins. The search's start may have changed since the last.
  virtual void begin(Pacer& /*pacer*/) {}
  /// Spends its part of one round.
  virtual void improve(Pacer& pacer) = 0;
  /// The search has stalled. Returns whether the method starts afresh, to see if that finds more.
  virtual bool restart() { return false; }
  /// The budget is spent.
  virtual void finish() {}
  /// For a method that reacts to the state: the parameters for this encoded state, so many steps after the
  /// start. With none, the incumbent plan's step is taken.
  virtual std::span<const double> act(int /*steps*/, std::span<const double> /*state*/) { return {}; }
};

} // namespace gradplan
