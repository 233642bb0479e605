#pragma once

#include "core/background_work.hpp"

#include <gradplan/planner.hpp>

#include <cstdlib>

namespace gradplan::cli {

// Destroying a planner waits for a GPU that is still starting. The program has no reason to.

struct DeleteUnlessBusy {
  void operator()(const Planner* planner) const {
    if (!BackgroundWork::is_running()) {
      delete planner;
    }
  }
};

/// Left to the end of the process, if destroying it might wait.
using ProgramPlanner = std::unique_ptr<Planner, DeleteUnlessBusy>;

/// For `main` to return. Static destructors would pull CUDA's libraries from under a thread that uses them,
/// so then the process ends here. No output is buffered.
inline int end_program(int status) {
  if (BackgroundWork::is_running()) {
    std::_Exit(status);
  }
  return status;
}

} // namespace gradplan::cli
