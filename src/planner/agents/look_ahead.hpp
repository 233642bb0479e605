#pragma once

#include "planner/search/search.hpp"

namespace gradplan {

/// The longest look-ahead at which a few rounds fit in a decision's time.
int affordable_horizon(const Setup& setup, const Budget& budget, const Costs& costs);

/// Chooses how far each online decision looks. With discrete actions under noise, a plan's later steps will
/// be replanned anyway, and only add variance to the first step's score. A sparse, late reward needs them
/// all.
class LookAhead {
public:
  explicit LookAhead(Search& search);

  /// From the incumbent's returns. The search's start has the most steps that may be looked at.
  int choose();

private:
  struct Gain {
    /// Over the no-op.
    double value = 0;
    double spread = 0;
    bool is_clear = false;
  };

  Gain measure(int horizon);

  Search& search_;
  bool may_shorten_;
  /// The incumbent and the no-op.
  ParameterStore pair_;
};

} // namespace gradplan
