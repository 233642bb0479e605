#pragma once

#include "runtime/cuda/session.hpp"

#include <functional>
#include <memory>

namespace gradplan::cuda {

/// Captures what `work` enqueues on the session's stream, without running it. The result enqueues all of it
/// with a single call of the driver.
std::function<void()> capture_graph(const std::shared_ptr<const Session>& session,
                                    const std::function<void()>& work);

} // namespace gradplan::cuda
