#pragma once

#include "core/thread.hpp"
#include "many/record.hpp"
#include "peers.hpp"

#include <atomic>
#include <exception>
#include <mutex>

namespace gradplan::cli {

/// On rank 0, takes the other ranks' results as they come. A rank waits until its result is taken, so this
/// cannot be left until rank 0 has one of its own.
class Collector {
public:
  /// `deliver` is called by one thread at a time.
  Collector(Peers& peers, std::function<void(const Record&)> deliver);
  ~Collector();

  /// Delivers one of rank 0's own. Throws if another could not be delivered.
  void add(const Record& record);
  /// Waits until all the other ranks have ended.
  void finish();

private:
  void listen() noexcept;
  void stop();

  Peers& peers_;
  std::function<void(const Record&)> deliver_;
  std::mutex mutex_;
  std::exception_ptr failure_;
  std::atomic<bool> stopped_ = false;
  std::optional<Thread> listener_;
};

} // namespace gradplan::cli
