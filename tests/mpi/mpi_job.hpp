#pragma once

#include "cli/program.hpp"
#include "support/skip.hpp"

namespace gradplan::testing {

/// Why `gradplan-mpi` cannot be run, or nothing if it can.
std::string why_no_mpi();

#define SKIP_WITHOUT_MPI() SKIP_IF(::gradplan::testing::why_no_mpi())

/// `gradplan-mpi` on this machine, over shared memory. A job that hangs is ended after two minutes.
class MpiJob {
public:
  /// A shell runs `prelude` before each rank, with its number in `$rank`.
  MpiJob(int ranks, const Words& arguments, const std::string& prelude = ":", const std::string& input = "");

  /// Sends a signal to one rank once `text` has appeared on stderr.
  void signal_after(const std::string& text, int rank, int signal);
  Outcome finish();

private:
  ScratchFolder folder_;
  Redirection streams_;
  Process process_;
};

} // namespace gradplan::testing
