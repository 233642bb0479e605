#pragma once

#include <atomic>

namespace gradplan::cli {

/// From now on Ctrl-C ends the program with its own exit status, unless a `GracefulInterrupt` is alive; and
/// a closed pipe or a limit on a file's size is an error of the write, not a signal.
void handle_signals();
/// Whether there has been a Ctrl-C.
bool interrupted();
/// From now on the first Ctrl-C never ends the program, so that results are reported and saved.
void defer_interrupts();

/// While it lives, Ctrl-C calls the planner's `cancel`, so that its best plan can be reported. A second one
/// still ends the program. Several may live at once, on any threads.
class GracefulInterrupt {
public:
  template <typename Cancellable>
  explicit GracefulInterrupt(Cancellable& planner)
      : planner_(&planner), cancel_([](void* which) { static_cast<Cancellable*>(which)->cancel(); }) {
    enlist();
  }
  GracefulInterrupt(const GracefulInterrupt&) = delete;
  GracefulInterrupt& operator=(const GracefulInterrupt&) = delete;
  ~GracefulInterrupt();

  void cancel() const { cancel_(planner_); }

  static constexpr int most_at_once = 256;

private:
  void enlist();

  void* planner_;
  void (*cancel_)(void*);
  std::atomic<const GracefulInterrupt*>* slot_ = nullptr;
};

} // namespace gradplan::cli
