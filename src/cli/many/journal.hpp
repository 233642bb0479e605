#pragma once

#include "many/record.hpp"
#include "many/record_file.hpp"

#include <filesystem>
#include <map>

namespace gradplan::cli {

/// The file of `--results`: a line of JSON for each file that was finished, in this run or an earlier one.
class Journal {
public:
  /// Drops a last line that a kill left unfinished. Throws, and changes nothing, if the file holds other
  /// things.
  explicit Journal(const std::filesystem::path& file);

  [[nodiscard]] bool is_empty() const { return results_.empty(); }
  /// Failures are written too, and withdraw an earlier result: they are tried again.
  [[nodiscard]] bool has(const std::string& key) const { return results_.contains(key); }
  [[nodiscard]] Record earlier_result(const std::string& key) const;
  void add(const std::filesystem::path& file, const Record& record);

private:
  struct Result {
    Totals totals;
    /// The document, after its opening brace.
    FileRange members;
  };

  void remember(const std::string& line, std::int64_t offset);

  RecordFile file_;
  std::map<std::string, Result> results_;
};

} // namespace gradplan::cli
