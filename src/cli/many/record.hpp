#pragma once

#include "exit_status.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace gradplan::cli {

/// What the table shows of a result.
struct Totals {
  double mean = 0;
  double standard_error = 0;
  std::int64_t violations = 0;
  std::int64_t epochs = 0;
  std::int64_t rollout_steps = 0;
};

/// The result or the error of one file, ready to be printed, kept, or sent to another rank.
struct Record {
  /// Its place among the files.
  std::size_t index = 0;
  /// `Interrupted` if it has only the best so far.
  ExitStatus status = ExitStatus::Done;
  Totals totals{};
  /// Such as `cpu` or `gpu 1`; empty if it was not planned in this run.
  std::string device{};
  /// Empty if the file could not be read.
  std::string key{};
  /// Its JSON document, but for `file`.
  std::string document{};
  std::string error{};
  std::vector<std::string> warnings{};
};

/// A record with an error in the place of a result.
Record failed_record(std::size_t index, ExitStatus status, const std::string& error);

/// For another process of the same program.
std::string serialized(const Record& record);
Record deserialized(const std::string& bytes);

} // namespace gradplan::cli
