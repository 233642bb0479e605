#pragma once

#include "engine/shards/link.hpp"

#include <mpi.h>

#include <map>

namespace gradplan::mpi {

/// Requests to shards and their replies never mix with the results of whole problems.
enum class Channel : int { Requests, Results };

/// A link over all ranks. MPI itself ends the job, with a message, if a call fails or a rank dies.
class MpiLink final : public Link {
public:
  MpiLink();

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  void send(int to, Message message) override { send(to, message, Channel::Requests); }
  Message receive(int from) override { return receive(from, Channel::Requests); }
  void send(int to, const Message& message, Channel channel) const;
  /// `from` may be `MPI_ANY_SOURCE`.
  [[nodiscard]] Message receive(int from, Channel channel) const;
  [[nodiscard]] static bool has_message(int from, Channel channel);

  void sum(std::span<float> values, int members) override;
  void sum(std::span<double> values, int members) override;

  /// A follower reports the reason and ends the job. The leader's is reported by its command.
  void fail(std::exception_ptr reason) noexcept override;
  [[nodiscard]] bool has_failed() const override { return failure_ != nullptr; }

private:
  void sum(void* values, std::size_t count, MPI_Datatype type, int members);
  MPI_Comm first_ranks(int count);
  void throw_if_failed() const;

  int rank_ = 0;
  int size_ = 1;
  std::map<int, MPI_Comm> groups_;
  std::exception_ptr failure_;
};

/// Ends every rank.
[[noreturn]] void abort_job(int status);

} // namespace gradplan::mpi
