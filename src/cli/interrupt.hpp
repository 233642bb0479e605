#pragma once

#include <gradplan/planner.hpp>

namespace gradplan::cli {

/// From now on Ctrl-C ends the program with its own exit status, unless a `GracefulInterrupt` is alive.
void handle_interrupts();
/// Whether there has been a Ctrl-C.
bool interrupted();

/// While it lives, Ctrl-C cancels the planner, so that its best plan can be reported. A second one
/// still ends the program.
class GracefulInterrupt {
public:
  explicit GracefulInterrupt(Planner& planner);
  GracefulInterrupt(const GracefulInterrupt&) = delete;
  GracefulInterrupt& operator=(const GracefulInterrupt&) = delete;
  ~GracefulInterrupt();
};

} // namespace gradplan::cli
