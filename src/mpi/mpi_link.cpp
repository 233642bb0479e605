#include "mpi/mpi_link.hpp"

#include "cli/program.hpp"
#include "core/clock.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <array>
#include <limits>
#include <thread>

namespace gradplan::mpi {
namespace {

/// MPI counts in `int`. A message goes in pieces of this size, and ends with a shorter one.
constexpr std::size_t kPieceBytes = std::size_t{1} << 30;

/// MPI's own waits spin, and a follower may wait for minutes, on a core that others could use.
MPI_Status wait_for_message(int from, Channel channel) {
  constexpr double kSpinSeconds = 0.002;
  constexpr double kLongestSleep = 0.005;
  const double start = kWallClock.now();
  MPI_Status status;
  for (int found = 0;;) {
    MPI_Iprobe(from, static_cast<int>(channel), MPI_COMM_WORLD, &found, &status);
    if (found != 0) {
      return status;
    }
    if (const double waited = kWallClock.now() - start; waited > kSpinSeconds) {
      std::this_thread::sleep_for(std::chrono::duration<double>(std::min(waited / 50, kLongestSleep)));
    }
  }
}

std::string machine_name() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  return {name.data(), static_cast<std::size_t>(length)};
}

} // namespace

void abort_job(int status) {
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

MpiLink::MpiLink() {
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  groups_[size_] = MPI_COMM_WORLD;
}

void MpiLink::throw_if_failed() const {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
}

void MpiLink::send(int to, const Message& message, Channel channel) const {
  throw_if_failed();
  const std::string& bytes = message.bytes();
  for (std::size_t sent = 0; sent <= bytes.size(); sent += kPieceBytes) {
    MPI_Send(bytes.data() + sent, static_cast<int>(std::min(bytes.size() - sent, kPieceBytes)), MPI_BYTE, to,
             static_cast<int>(channel), MPI_COMM_WORLD);
  }
}

Message MpiLink::receive(int from, Channel channel) const {
  throw_if_failed();
  std::string bytes;
  for (int count = kPieceBytes; count == kPieceBytes;) {
    const MPI_Status status = wait_for_message(from, channel);
    from = status.MPI_SOURCE;
    MPI_Get_count(&status, MPI_BYTE, &count);
    const std::size_t received = bytes.size();
    bytes.resize(received + count);
    MPI_Recv(bytes.data() + received, count, MPI_BYTE, from, status.MPI_TAG, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
  }
  return Message(std::move(bytes));
}

bool MpiLink::has_message(int from, Channel channel) {
  int found = 0;
  MPI_Iprobe(from, static_cast<int>(channel), MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  return found != 0;
}

/// Only those ranks take part in making it.
MPI_Comm MpiLink::first_ranks(int count) {
  const auto [entry, is_new] = groups_.try_emplace(count);
  if (is_new) {
    MPI_Group all{};
    MPI_Group some{};
    int range[1][3] = {{0, count - 1, 1}}; // NOLINT(*-c-arrays): MPI's own type.
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_range_incl(all, 1, range, &some);
    // Open MPI sends this under its tag on the parent, where a channel's receiver must not find it.
    constexpr int kGroupTag = 100;
    MPI_Comm_create_group(MPI_COMM_WORLD, some, kGroupTag, &entry->second);
    MPI_Group_free(&some);
    MPI_Group_free(&all);
  }
  return entry->second;
}

void MpiLink::sum(void* values, std::size_t count, MPI_Datatype type, int members) {
  if (count > std::numeric_limits<int>::max()) {
    throw Error(Error::Kind::Resource, "a gradient has more numbers than MPI can sum at once");
  }
  MPI_Allreduce(MPI_IN_PLACE, values, static_cast<int>(count), type, MPI_SUM, first_ranks(members));
}

void MpiLink::sum(std::span<float> values, int members) {
  sum(values.data(), values.size(), MPI_FLOAT, members);
}

void MpiLink::sum(std::span<double> values, int members) {
  sum(values.data(), values.size(), MPI_DOUBLE, members);
}

void MpiLink::fail(std::exception_ptr reason) noexcept {
  if (rank_ > 0) {
    const std::string who = "rank " + std::to_string(rank_) + ", on " + machine_name() + ", failed: ";
    abort_job(static_cast<int>(cli::report_failure(reason, who)));
  }
  failure_ = failure_ ? failure_ : reason;
}

} // namespace gradplan::mpi
