#pragma once

#include "many/inputs.hpp"
#include "many/record.hpp"
#include "many/record_file.hpp"

#include <map>
#include <set>

namespace gradplan::cli {

/// Prints the records of `many`: rows of a table as they come, or a JSON list in the order of the files.
class ResultTable {
public:
  ResultTable(const Options& options, const std::vector<Input>& inputs)
      : options_(options), inputs_(inputs), seen_(inputs.size()) {}

  void add(const Record& record);
  [[nodiscard]] bool has_begun() const { return count_ > 0; }
  /// Gives every file that has no record this status and reason, and ends the output.
  void finish(ExitStatus status, const std::string& reason, double seconds);
  /// That of the first file that failed.
  [[nodiscard]] ExitStatus status() const {
    return failures_.empty() ? ExitStatus::Done : failures_.begin()->second;
  }

private:
  void log_messages(const Record& record);
  void print_row(const Record& record) const;
  void print_in_order(const Record& record);
  void print_document(const std::string& document);
  [[nodiscard]] std::string summary(double seconds) const;

  const Options& options_;
  const std::vector<Input>& inputs_;
  std::vector<bool> seen_;
  std::int64_t count_ = 0;
  std::int64_t resumed_ = 0;
  std::int64_t interrupted_ = 0;
  std::int64_t rollout_steps_ = 0;
  std::map<std::size_t, ExitStatus> failures_;
  /// How many files each device planned.
  std::map<std::string, std::int64_t> devices_;
  std::set<std::string> warned_;
  std::int64_t suppressed_ = 0;

  /// The next document of the list, and those that came early: in memory, or past a limit in a file.
  std::size_t next_ = 0;
  std::map<std::size_t, std::string> held_;
  std::size_t held_bytes_ = 0;
  std::map<std::size_t, FileRange> spilled_;
  std::optional<RecordFile> spill_;
};

} // namespace gradplan::cli
