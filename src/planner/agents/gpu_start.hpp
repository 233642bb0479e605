#pragma once

#include "core/thread.hpp"
#include "placement/joining.hpp"
#include "planner/search/search.hpp"

#include <condition_variable>
#include <future>
#include <mutex>

namespace gradplan {

/// A search that is ready on another device. `adopt` owns it, and makes the agent continue in it.
struct PreparedSearch {
  const Search& search;
  std::function<void()> adopt;
};

/// Opens a GPU and compiles for it on a thread of its own, while the CPU compiles and plans. Destroying it
/// waits for that thread.
class GpuStart {
public:
  /// After a delay it first asks `why_no_gpu`, and gives up with no failure if there is a reason.
  GpuStart(std::function<PreparedSearch()> prepare, const GpuJoin& join, WhyNoGpu why_no_gpu);
  GpuStart(const GpuStart&) = delete;
  GpuStart& operator=(const GpuStart&) = delete;
  ~GpuStart();

  /// Makes it give up if it is still waiting to begin, and says whether it was.
  bool withdraw();
  /// Says what runs meanwhile. It is not ready before that, since it must be the better.
  void compare_with(const Search& on_cpu);

  /// Set when the search should move.
  [[nodiscard]] const std::atomic<bool>& is_ready() const { return is_ready_; }
  /// Once it is ready.
  void adopt() const { adopt_(); }
  /// Whether it will never be ready, and then the failure, which is empty if the GPU was only slower.
  [[nodiscard]] bool has_given_up() const { return has_given_up_; }
  [[nodiscard]] const std::string& failure() const { return failure_; }

private:
  bool outlasts(double seconds);

  ProcessOrigin origin_;
  std::mutex mutex_;
  std::condition_variable withdrawn_;
  bool is_withdrawn_ = false;
  bool has_begun_ = false;
  std::function<void()> adopt_;
  std::string failure_;
  std::atomic<bool> is_ready_ = false;
  std::atomic<bool> has_given_up_ = false;
  std::optional<Thread> thread_;
  /// It ends before the thread is joined, which releases a thread that still waits for it.
  std::promise<EpochSize> on_cpu_;
};

} // namespace gradplan
