#pragma once

#include "engine/shards/message.hpp"

#include <exception>
#include <memory>
#include <span>

namespace gradplan {

/// How one shard reaches the others, which are threads or processes. Rank 0 leads, and the rest follow.
class Link {
public:
  virtual ~Link() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;

  /// One end of a message is always rank 0. Messages arrive in the order in which they were sent.
  virtual void send(int to, Message message) = 0;
  virtual Message receive(int from) = 0;
  /// Each of the first so many ranks calls this, and all get the same sums.
  virtual void sum(std::span<float> values, int ranks) = 0;
  virtual void sum(std::span<double> values, int ranks) = 0;

  /// Gives up for all ranks, so that none waits for this one. The link cannot be used again.
  virtual void fail(std::exception_ptr reason) noexcept = 0;
  [[nodiscard]] virtual bool has_failed() const = 0;
};

/// Links for as many threads. After a failure, each throws the first reason that was given.
std::vector<std::unique_ptr<Link>> link_threads(int count);

} // namespace gradplan
