#pragma once

#include <stdexcept>
#include <string>

namespace gradplan {

/// What the library throws. Messages about RDDL text start with `FILE:LINE:COLUMN:`.
class Error : public std::runtime_error {
public:
  enum class Kind {
    Internal,   ///< A fault of gradplan's own.
    Usage,      ///< Options or arguments that make no sense.
    Input,      ///< RDDL, a state or an action that is wrong.
    Infeasible, ///< No legal action was found.
    Resource,   ///< A device, memory or a stated limit.
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] Kind kind() const noexcept { return kind_; }

private:
  Kind kind_;
};

} // namespace gradplan
