#pragma once

#include "planner/population/plan_population.hpp"

namespace gradplan {

/// Offline, grows a graph of states and offers the likeliest path of its best policy as a plan. Its novel
/// states get through long chains that have no reward on the way, where a gradient is zero. Null unless the
/// actions and their outcomes can be listed. It compiles for `host`.
std::unique_ptr<Method> make_graph_plans(Search& search, PlanPopulation& population, const Backend& host);

} // namespace gradplan
