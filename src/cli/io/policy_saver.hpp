#pragma once

#include <gradplan/policy.hpp>

#include <functional>
#include <optional>

namespace gradplan::cli {

/// Keeps the file of `--save` up to date while planning goes on.
class PolicySaver {
public:
  /// With an empty path, nothing is saved.
  explicit PolicySaver(std::filesystem::path file) : file_(std::move(file)) {}

  /// For `on_checkpoint`; empty if nothing is saved.
  std::function<void(Policy)> listener();
  /// Writes it now, unless the file is a stream. A failure is only a warning, so that planning goes on.
  void update(Policy policy);
  /// Writes the last policy if it is not in the file yet, and throws if that fails.
  void finish();
  /// The same for a command that has failed. Says where the policy is, and throws nothing.
  void finish_after_failure();

private:
  std::filesystem::path file_;
  std::optional<Policy> unwritten_;
  bool has_policy_ = false;
  bool has_failed_ = false;
};

} // namespace gradplan::cli
