#pragma once

#include "options.hpp"

#include <gradplan/error.hpp>

namespace gradplan::cli {

/// What `--series` and `--set` make of a problem.
class Changes {
public:
  /// Reads the series' file, once, since it may be a pipe.
  explicit Changes(const Options& options);

  /// A setting that does not fit the model is an error of this kind.
  [[nodiscard]] Model apply(Model model, Error::Kind kind,
                            const std::function<void(const std::string&)>& on_warning) const;

private:
  std::optional<Source> series_;
  std::vector<std::string> settings_;
};

/// The index of an object or enum value, whose `@` may be left out as pyRDDLGym does, or nothing.
std::optional<double> find_value(std::span<const std::string> names, std::string_view name);

} // namespace gradplan::cli
