#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace gradplan::cli {

/// Where some text lies in a file.
struct FileRange {
  std::int64_t offset = 0;
  std::size_t size = 0;
};

/// A file that text is added to and read back from. Failures are `Error::Kind::Resource`.
class RecordFile {
public:
  /// Creates it if need be, and keeps other runs out. With no name, it is a temporary file.
  explicit RecordFile(const std::string& name = "");

  /// Flushes, so that the text survives a kill.
  FileRange append(std::string_view text);
  [[nodiscard]] std::string read(const FileRange& range) const;
  void truncate(std::int64_t size);

private:
  [[noreturn]] void fail(const char* action) const;

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

} // namespace gradplan::cli
