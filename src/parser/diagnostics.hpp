#pragma once

#include "parser/span.hpp"

#include <gradplan/model.hpp>

#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gradplan {

/// `FILE:LINE:COLUMN`
std::string format_place(const Source& source, const Span& span);
/// `FILE:LINE:COLUMN: message`, then the source line with a caret under the span.
std::string format_quote(const Source& source, const Span& span, const std::string& message);
/// `'text'`, shortened if it is very long.
std::string ticked(std::string_view text);
/// `1 argument`, `2 arguments`
std::string counted(std::size_t count, const std::string& noun);
/// `; did you mean 'x'?` for the candidate nearest to `name`, or nothing if none is near.
std::string did_you_mean(std::string_view name, std::span<const std::string_view> candidates);

/// Collects errors and warnings, so that one run can report several.
class Diagnostics {
public:
  explicit Diagnostics(std::span<const Source> sources) : sources_(sources) {}

  /// Throws what has been collected once there are 20 errors.
  void error(const Span& span, const std::string& message);
  /// Reports an error and abandons the enclosing `attempt`.
  [[noreturn]] void fail(const Span& span, const std::string& message);
  /// Abandons the enclosing `attempt` because of an error that was already reported.
  [[noreturn]] static void abandon() { throw Abandoned(); }
  /// Stops at once: `what` is past one of the stated limits.
  [[noreturn]] void exceed(const Span& span, const std::string& what, std::int64_t limit) const;
  void warn(const Span& span, const std::string& message);

  /// Runs `work` up to its first `fail`, and says whether it got to the end.
  template <class Work> static bool attempt(const Work& work) {
    try {
      work();
      return true;
    } catch (const Abandoned&) {
      return false;
    }
  }

  /// Throws the errors so far, if any, as one input error in the order of the text.
  void throw_errors();
  std::vector<std::string> take_warnings() { return std::move(warnings_); }

private:
  struct Abandoned : std::exception {};

  std::span<const Source> sources_;
  std::vector<std::pair<Span, std::string>> errors_;
  std::vector<std::string> warnings_;
};

} // namespace gradplan
