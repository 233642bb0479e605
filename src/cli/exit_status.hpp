#pragma once

namespace gradplan::cli {

enum class ExitStatus {
  Done = 0,
  Internal = 1,
  Usage = 2,
  Input = 3,
  Infeasible = 4,
  Resource = 5,
  Interrupted = 130,
};

} // namespace gradplan::cli
