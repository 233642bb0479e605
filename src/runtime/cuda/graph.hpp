#pragma once

#include "runtime/cuda/session.hpp"

#include <functional>
#include <memory>

namespace gradplan::cuda {

/// Work on a session's stream, captured once and replayed with a single call.
class Graph {
public:
  /// `work` must only enqueue, and none of it runs yet.
  Graph(std::shared_ptr<const Session> session, const std::function<void()>& work);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  void enqueue() const;

private:
  std::shared_ptr<const Session> session_;
  struct OpaqueExecutable* executable_ = nullptr;
};

} // namespace gradplan::cuda
