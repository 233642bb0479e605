#pragma once

#include "core/files.hpp"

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
  /// An open descriptor that is read in place of `input`.
  std::optional<int> input_descriptor = std::nullopt;
};

/// A running program, started from an argument list with no shell in between.
class Process {
public:
  /// It joins `group`, or else leads a process group of its own, so that a Ctrl-C which the host handles does
  /// not kill it.
  Process(const std::vector<std::string>& arguments, const Redirection& streams, int group = 0);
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

/// Runs a program to its end, and gives its status. If this process dies first, even by SIGKILL, the program
/// and its children are ended and `scratch` is removed.
int run_supervised(const std::vector<std::string>& arguments, const Redirection& streams,
                   const ScratchFolder& scratch);

} // namespace gradplan
