#pragma once

#include "options.hpp"

#include <exception>
#include <functional>

namespace gradplan::cli {

inline constexpr const char* other_start_warning =
    "warning: the saved plan was made for another initial state, so it may do poorly from this one";

/// Makes a policy the start of planning, with a note if `--policy` asked for the other kind.
void start_from(Options& options, std::shared_ptr<const Policy> start);

/// Holds back the errors of writing a command's results, so that the rest are written, as on a full disk.
class DeferredErrors {
public:
  void attempt(const std::function<void()>& write);
  [[nodiscard]] bool is_empty() const { return !failure_; }
  /// Throws the first failure. Later ones were logged.
  void rethrow() const;

private:
  std::exception_ptr failure_;
};

} // namespace gradplan::cli
