#pragma once

#include "options.hpp"

namespace gradplan::cli {

/// A new `runN` under `--logdir`, numbered on from those that are there. It is removed again if nothing is
/// written. tf-plan's commands have a folder for each setting in between, and log even when not asked.
class RunFolder {
public:
  /// Throws if the folder that was asked for cannot be written.
  explicit RunFolder(const Options& options);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  /// Empty if nothing is logged.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Writes the trajectories and `config.json`.
  void write(const Model& model, const Evaluation& evaluation) const;

private:
  const Options& options_;
  std::filesystem::path path_;
};

} // namespace gradplan::cli
