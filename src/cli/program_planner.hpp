#pragma once

#include "core/background_work.hpp"

#include <gradplan/planner.hpp>

namespace gradplan::cli {

struct DeleteUnlessBusy {
  void operator()(const Planner* planner) const {
    if (!BackgroundWork::is_running()) {
      delete planner;
    }
  }
};

/// Destroying a planner waits for a GPU that is still starting, so then it is left to `end_program`.
using ProgramPlanner = std::unique_ptr<Planner, DeleteUnlessBusy>;

} // namespace gradplan::cli
