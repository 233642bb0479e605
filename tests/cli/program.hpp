#pragma once

#include "core/files.hpp"
#include "core/process.hpp"

#include <nlohmann/json_fwd.hpp>

#include <csignal>
#include <functional>
#include <string>
#include <vector>

namespace gradplan::testing {

using Words = std::vector<std::string>;

/// What a run of the program left behind.
struct Outcome {
  int status = 0;
  std::string output;
  std::string errors;

  /// The whole of stdout as one document. Fails the test unless the run succeeded.
  [[nodiscard]] nlohmann::json document() const;
  /// The same for JSON Lines, as an array.
  [[nodiscard]] nlohmann::json lines() const;
};

/// The built program, running with its streams in files.
class Program {
public:
  explicit Program(const Words& arguments, const std::string& input = "");

  /// Sends the signal once `text` has appeared on stderr.
  void interrupt_after(const std::string& text, int signal = SIGINT);
  /// Sends it once `is_due`, or the program has ended.
  void interrupt_when(const std::function<bool()>& is_due, int signal);
  Outcome finish();

private:
  ScratchFolder folder_;
  Redirection streams_;
  Process process_;
};

Outcome run(const Words& arguments, const std::string& input = "");

/// The path of an example domain.
std::string example(const std::string& name);

/// RDDL text in a file, whose name has what a shell would trip over.
class ProblemFile {
public:
  explicit ProblemFile(const std::string& text);
  [[nodiscard]] std::string path() const { return folder_.path() / "it's a $problem.rddl"; }

private:
  ScratchFolder folder_;
};

/// Has a fluent of every kind. The best plan presses and pours 2 at each of its 3 steps, and earns 9.
extern const std::string vending_machine;

/// `text` with the first `before` changed to `after`.
std::string replaced(std::string text, const std::string& before, const std::string& after);

} // namespace gradplan::testing
