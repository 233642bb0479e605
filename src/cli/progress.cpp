#include "progress.hpp"

#include "output.hpp"
#include "stopwatch.hpp"

#include <fmt/format.h>

namespace gradplan::cli {

PlanOptions with_progress(const Options& options) {
  PlanOptions plan = options.plan;
  if (options.verbose) {
    plan.on_progress = [since_line = std::optional<Stopwatch>()](const Progress& progress) mutable {
      if (!since_line || since_line->seconds() >= 1) {
        since_line.emplace();
        log_message(fmt::format("step {}, epoch {}, {:.2f} s: best return {:.6g}", progress.step,
                                progress.epochs, progress.seconds, progress.best_return));
      }
    };
  }
  return plan;
}

} // namespace gradplan::cli
