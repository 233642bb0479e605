#pragma once

#include <cfenv>

namespace gradplan {

/// Rounds to nearest, keeps denormals and traps nothing while it lives, and then puts the caller's mode and
/// flags back. Every public function that computes begins with one; threads started meanwhile inherit it.
class DefaultFloatMode {
public:
  DefaultFloatMode() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() { std::fesetenv(&callers_); }

private:
  std::fenv_t callers_{};
};

} // namespace gradplan
