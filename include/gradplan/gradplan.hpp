#pragma once

// The whole API.

#include <gradplan/bundle.hpp>
#include <gradplan/devices.hpp>
#include <gradplan/error.hpp>
#include <gradplan/execution.hpp>
#include <gradplan/many.hpp>
#include <gradplan/model.hpp>
#include <gradplan/planner.hpp>
#include <gradplan/policy.hpp>
#include <gradplan/problems.hpp>
#include <gradplan/profile.hpp>
#include <gradplan/rollouts.hpp>
#include <gradplan/simulator.hpp>
#include <gradplan/statistics.hpp>
#include <gradplan/summary.hpp>
