#pragma once

#include <gradplan/error.hpp>

namespace gradplan::cli {

enum class ExitStatus {
  Done = 0,
  Internal = 1,
  Usage = 2,
  Input = 3,
  Infeasible = 4,
  Resource = 5,
  Interrupted = 130,
  /// What a shell reports for a program that SIGPIPE ended.
  ClosedPipe = 141,
};

constexpr ExitStatus status_of(Error::Kind kind) {
  switch (kind) {
  case Error::Kind::Usage: return ExitStatus::Usage;
  case Error::Kind::Input: return ExitStatus::Input;
  case Error::Kind::Infeasible: return ExitStatus::Infeasible;
  case Error::Kind::Resource: return ExitStatus::Resource;
  case Error::Kind::Internal: break;
  }
  return ExitStatus::Internal;
}

} // namespace gradplan::cli
