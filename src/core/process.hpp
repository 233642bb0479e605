#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace gradplan {

/// The executable that a name stands for: a path as it is, a bare name by a search of PATH.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// The files that stand in for a program's standard streams. `output` and `errors` may be the same.
struct Redirection {
  std::filesystem::path input = "/dev/null";
  std::filesystem::path output = "/dev/null";
  std::filesystem::path errors = "/dev/null";
};

/// A running program, started from an argument list with no shell in between.
class Process {
public:
  /// It gets a process group of its own, so that a Ctrl-C which the host handles does not kill it.
  Process(const std::vector<std::string>& arguments, const Redirection& streams);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] int id() const { return id_; }
  /// The exit status, or 128 plus the signal that ended it. 0 if the host reaped the program itself.
  int wait();

private:
  int id_ = 0;
  std::optional<int> status_;
};

} // namespace gradplan
