#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace gradplan::testing {

/// Sets an environment variable, or with no value removes it, until the end of the scope.
class ScopedVariable {
public:
  ScopedVariable(const char* name, const std::optional<std::string>& value) : name_(name) {
    if (const char* previous = std::getenv(name)) {
      previous_ = previous;
    }
    assign(value);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { assign(previous_); }

private:
  void assign(const std::optional<std::string>& value) const {
    value ? setenv(name_, value->c_str(), 1) : unsetenv(name_);
  }

  const char* name_;
  std::optional<std::string> previous_;
};

} // namespace gradplan::testing
