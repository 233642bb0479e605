#pragma once

#include <gradplan/execution.hpp>

#include <optional>
#include <string>

namespace gradplan::cli {

/// The processes of an MPI job, for a command that shares out whole problems. Only rank 0 runs a command at
/// first. Its `broadcast` makes the others run the same command line, and from then on each plans alone.
class Peers {
public:
  virtual ~Peers() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// With this rank's own cores and GPU.
  [[nodiscard]] virtual Execution own_share(Execution execution) const = 0;
  /// Gives every rank what rank 0 passes. Call it once.
  virtual std::string broadcast(std::string text) = 0;
  /// To rank 0, from any thread, one at a time.
  virtual void send(const std::string& text) = 0;
  /// On rank 0, from any thread, one at a time. With `wait`, nothing means that all the others have ended.
  virtual std::optional<std::string> receive(bool wait) = 0;
};

} // namespace gradplan::cli
