#pragma once

#include "options.hpp"

#include <exception>
#include <functional>

namespace gradplan::cli {

/// Makes a policy the start of planning, with a note if `--policy` asked for the other kind.
void start_from(Options& options, std::shared_ptr<const Policy> start);

/// Delivers each of a command's results even if another fails, as on a full disk.
class Deliveries {
public:
  void attempt(const std::function<void()>& deliver);
  [[nodiscard]] bool all_done() const { return !failure_; }
  /// Throws the first failure. Later ones were logged.
  void finish() const;

private:
  std::exception_ptr failure_;
};

} // namespace gradplan::cli
