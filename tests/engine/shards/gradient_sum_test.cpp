#include "core/files.hpp"
#include "engine/shards/gradient_sum.hpp"
#include "runtime/cuda/gpu_device.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "support/environment.hpp"
#include "support/skip.hpp"
#include "support/stand_ins.hpp"

#include <gradplan/error.hpp>

#include <catch2/catch.hpp>

#include <array>
#include <atomic>
#include <cstring>
#include <future>

// NCCL's failures, with stand-ins for it and for the driver.
namespace gradplan::testing {
namespace {

/// Its streams are flags, which say that a sum is stuck on them. As the real one does, it waits for ever for
/// a rank that has failed. Its sums are ten times a rank's own values, to tell them from the host's.
constexpr const char* kNccl = R"(
  int pause();
  struct Id { char bytes[128]; };
  struct Rank { int number, sums, error; int* stuck; } ranks[2];
  enum { None, NoId, NoneJoins, OneDoesNotJoin, FirstSumFails, LinkBreaks };
  const char* ncclGetErrorString(int) { return "the stand-in failed"; }
  int ncclGetUniqueId(Id*) { return fault == NoId; }
  int ncclCommInitRank(Rank** out, int, Id, int rank) {
    while (fault == OneDoesNotJoin && rank != culprit) pause();
    ranks[rank].number = rank;
    *out = ranks + rank;
    return fault == NoneJoins || fault == OneDoesNotJoin;
  }
  int ncclAllReduce(const void*, void* to, unsigned long, int type, int, Rank* rank, int* stream) {
    ++rank->sums;
    if (fault == FirstSumFails && rank->number == culprit) return 2;
    if (fault == FirstSumFails || (fault == LinkBreaks && rank->sums > 1)) {
      __atomic_store_n(rank->stuck = stream, 1, __ATOMIC_SEQ_CST);
      rank->error = rank->number == culprit ? 6 : 0;
    }
    if (type == 8) *static_cast<double*>(to) *= 10;
    return 0;
  }
  int ncclCommGetAsyncError(Rank* rank, int* error) { *error = rank->error; return 0; }
  int ncclCommAbort(Rank* rank) { if (rank->stuck) __atomic_store_n(rank->stuck, 0, __ATOMIC_SEQ_CST); return 0; }
  int ncclCommDestroy(Rank*) { return 0; })";

enum class NcclFault : int { None, NoId, NoneJoins, OneDoesNotJoin, FirstSumFails, LinkBreaks };

/// Its cards compute nothing, and keep their memory on the host.
cuda::Driver driver_of_two_cards() {
  using namespace cuda;
  constexpr auto succeed = [](auto...) { return Result::Success; };
  static constexpr auto give = [](auto* out, auto value) {
    *out = value;
    return Result::Success;
  };
  static constexpr auto copy = [](void* to, const void* from, std::size_t bytes) {
    std::memcpy(to, from, bytes);
    return Result::Success;
  };
  static constexpr auto flag = [](cuda::Stream stream) {
    return reinterpret_cast<std::atomic<int>*>(stream);
  };
  Driver driver{};
  driver.init = succeed;
  driver.device_name = succeed;
  driver.retain_primary_context = succeed;
  driver.push_context = succeed;
  driver.pop_context = succeed;
  driver.fill = succeed;
  driver.version = [](int* out) { return give(out, 13000); };
  driver.device_count = [](int* out) { return give(out, 2); };
  driver.device_get = [](int* out, int ordinal) { return give(out, ordinal); };
  driver.device_uuid = [](char* out, int device) { return give(out, 'a' + device); };
  driver.device_attribute = [](int* out, DeviceAttribute which, int) {
    return give(out, which == DeviceAttribute::CapabilityMinor ? 0 : 9);
  };
  driver.create_stream = [](cuda::Stream* out, unsigned) {
    return give(out, reinterpret_cast<cuda::Stream>(new std::atomic<int>(0)));
  };
  driver.destroy_stream = [](cuda::Stream stream) {
    delete flag(stream);
    return Result::Success;
  };
  driver.query_stream = [](cuda::Stream stream) {
    return *flag(stream) != 0 ? Result::NotReady : Result::Success;
  };
  driver.synchronize = [](cuda::Stream stream) {
    while (*flag(stream) != 0) {
      std::this_thread::yield();
    }
    return Result::Success;
  };
  driver.allocate = [](Address* out, std::size_t bytes) {
    return give(out, reinterpret_cast<Address>(std::calloc(bytes, 1)));
  };
  driver.release = [](Address address) {
    std::free(reinterpret_cast<void*>(address));
    return Result::Success;
  };
  driver.upload = [](Address to, const void* from, std::size_t bytes, cuda::Stream) {
    return copy(reinterpret_cast<void*>(to), from, bytes);
  };
  driver.download = [](void* to, Address from, std::size_t bytes, cuda::Stream) {
    return copy(to, reinterpret_cast<const void*>(from), bytes);
  };
  return driver;
}

struct RankOutcome {
  double sum = 0;
  std::string trouble;
  std::string error;
};

/// Two ranks sum 1 and 2.
std::array<RankOutcome, 2> sum_with(NcclFault fault, int culprit) {
  const ScratchFolder toolkit;
  const ScopedVariable home("CUDA_HOME", toolkit.path());
  build_library(toolkit.path() / "lib/libnccl.so.2",
                "static int fault = " + std::to_string(static_cast<int>(fault)) +
                    ", culprit = " + std::to_string(culprit) + ';' + kNccl);
  const auto links = link_threads(2);
  const auto take_part = [&](int rank) {
    RankOutcome outcome;
    const Backend gpu{DeviceKind::Gpu, cuda::open_device(driver_of_two_cards(), rank), true};
    TiledArray values(gpu, std::array{rank + 1.0});
    try {
      GradientSum sum(*links[rank], gpu, 2);
      outcome.trouble = sum.trouble();
      sum.add_up(values, 1);
      outcome.sum = values.get(0, 0);
    } catch (const Error& error) {
      outcome.error = error.what();
    }
    // Nothing is left stuck on the card.
    gpu.device->finish();
    return outcome;
  };
  auto follower = std::async(std::launch::async, take_part, 1);
  return {take_part(0), follower.get()};
}

} // namespace

TEST_CASE("Cards of their own sum through NCCL", "[shards][cuda]") {
  SKIP_IF(why_no_nvrtc());
  const auto [leader, follower] = sum_with(NcclFault::None, 0);
  CHECK(leader.trouble.empty());
  CHECK(leader.sum == 10);
  CHECK(follower.sum == 20);
}

TEST_CASE("If NCCL does not start on every rank, the host sums", "[shards][cuda]") {
  SKIP_IF(why_no_nvrtc());
  const NcclFault fault =
      GENERATE(NcclFault::NoId, NcclFault::NoneJoins, NcclFault::OneDoesNotJoin, NcclFault::FirstSumFails);
  const int culprit = GENERATE(0, 1);
  CAPTURE(fault, culprit);
  const auto [leader, follower] = sum_with(fault, culprit);
  CHECK_THAT(leader.trouble, Catch::Contains("the stand-in failed"));
  CHECK(leader.sum == 3);
  CHECK(follower.sum == 3);
}

TEST_CASE("A link that breaks in a sum releases every rank, with the reason", "[shards][cuda]") {
  SKIP_IF(why_no_nvrtc());
  for (const RankOutcome& outcome : sum_with(NcclFault::LinkBreaks, GENERATE(0, 1))) {
    CHECK(outcome.error == "NCCL cannot sum the gradients: the stand-in failed");
  }
}

} // namespace gradplan::testing
