#pragma once

#include "options.hpp"

namespace gradplan::cli {

/// One instance of `many`.
struct Input {
  std::filesystem::path file;
  /// Null if the file must hold its own.
  std::shared_ptr<const Source> domain;
  /// What its policy and its logs are called. Other files have other names.
  std::string name;
};

/// The files, with each folder replaced by its RDDL files. Throws if a domain cannot be read, or nothing is
/// left.
std::vector<Input> list_inputs(const Options& options);

/// Tells whether a result still holds: a digest of all that it depends on.
class ResultKeys {
public:
  explicit ResultKeys(const Options& options);

  [[nodiscard]] std::string of(const Input& input, std::string_view text) const;

private:
  std::string settings_;
};

} // namespace gradplan::cli
