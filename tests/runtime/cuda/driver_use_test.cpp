#include "runtime/cuda/gpu_device.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "support/skip.hpp"

#include <catch2/catch.hpp>

#include <array>

// How the GPU device treats the driver, including failures that a real card cannot be made to show.
namespace gradplan::cuda {
namespace {

using Catch::Contains;

constexpr std::size_t card_bytes = 1 << 20;
constexpr int card_shared_bytes = 100'000;
constexpr int static_shared_bytes = 1000;
constexpr Result invalid_context{201};
constexpr Result illegal_address{700};
constexpr const char* empty_kernel = R"(extern "C" __global__ void gradplan_kernel(int) {})";

struct Card {
  int contexts_pushed = 0;
  int handles = 0;
  int dynamic_shared_limit = 0;
  /// Blocks, threads, shared bytes and the argument.
  std::array<unsigned, 4> launched{};
  Result outcome = Result::Success;
} card;

/// Succeeds, as the driver's calls do, only while a context is current.
Result in_context(int handles_made = 0) {
  card.handles += handles_made;
  return card.contexts_pushed > 0 ? Result::Success : invalid_context;
}

template <typename Value, typename Given> Result answer(Value* out, Given value) {
  *out = value;
  return Result::Success;
}

void add_device_calls(Driver& driver) {
  driver.init = [](unsigned) { return Result::Success; };
  driver.version = [](int* version) { return answer(version, 13000); };
  driver.error_name = [](Result, const char** name) { return answer(name, "ITS_NAME"); };
  driver.error_string = [](Result, const char** text) { return answer(text, "its text"); };
  driver.device_count = [](int* count) { return answer(count, 1); };
  driver.device_get = [](int* device, int ordinal) { return answer(device, ordinal); };
  driver.device_name = [](char* name, int, int) { return answer(name, 'G'); };
  driver.device_attribute = [](int* value, DeviceAttribute attribute, int) {
    switch (attribute) {
    case DeviceAttribute::Multiprocessors: return answer(value, 10);
    case DeviceAttribute::CapabilityMajor: return answer(value, 9);
    case DeviceAttribute::CapabilityMinor: return answer(value, 0);
    case DeviceAttribute::ResidentBlocks: return answer(value, 24);
    default: return answer(value, card_shared_bytes);
    }
  };
  driver.retain_primary_context = [](Context*, int) { return Result::Success; };
  driver.push_context = [](Context) { return answer(&card.contexts_pushed, card.contexts_pushed + 1); };
  driver.pop_context = [](Context*) { return answer(&card.contexts_pushed, card.contexts_pushed - 1); };
  driver.create_stream = [](Stream*, unsigned) { return in_context(1); };
  driver.destroy_stream = [](Stream) { return in_context(-1); };
  driver.synchronize = [](Stream) { return card.outcome; };
}

void add_memory_calls(Driver& driver) {
  driver.memory_info = [](std::size_t* free, std::size_t*) { return answer(free, card_bytes); };
  driver.allocate = [](Address*, std::size_t bytes) {
    return bytes > card_bytes ? Result::OutOfMemory : in_context(1);
  };
  driver.release = [](Address) { return in_context(-1); };
  driver.fill = [](Address, unsigned char, std::size_t, Stream) { return in_context(); };
}

void add_kernel_calls(Driver& driver) {
  driver.load_module = [](Module*, const void*) { return in_context(1); };
  driver.unload_module = [](Module) { return in_context(-1); };
  driver.module_function = [](Function*, Module, const char*) { return in_context(); };
  driver.function_attribute = [](int* value, FunctionAttribute attribute, Function) {
    return answer(value, attribute == FunctionAttribute::MaxThreads ? 512 : static_shared_bytes);
  };
  driver.set_function_attribute = [](Function, FunctionAttribute, int bytes) {
    return answer(&card.dynamic_shared_limit, bytes);
  };
  driver.occupancy = [](int* blocks, Function, int threads, std::size_t) {
    return answer(blocks, 1024 / threads);
  };
  driver.launch = [](Function, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                     unsigned shared_bytes, Stream, void** parameters, void**) {
    card.launched = {blocks, threads, shared_bytes, *static_cast<unsigned*>(parameters[0])};
    return in_context();
  };
}

std::shared_ptr<Device> open_fake_card() {
  card = {};
  Driver driver{};
  add_device_calls(driver);
  add_memory_calls(driver);
  add_kernel_calls(driver);
  return open_device(driver, 0);
}

} // namespace

TEST_CASE("A launch reaches the driver in a context, with its shape and arguments", "[cuda]") {
  SKIP_IF(why_no_nvrtc());
  CHECK(open_fake_card()->info().resident_blocks == 24);
  const auto kernel = open_fake_card()->load(empty_kernel);
  CHECK(card.dynamic_shared_limit == card_shared_bytes - static_shared_bytes);
  CHECK(kernel->resident_teams({.team_threads = 256}) == 4 * 10);
  CHECK(kernel->resident_teams({.team_threads = 1024}) == 0);
  CHECK(kernel->resident_teams({.shared_bytes = card_shared_bytes}) == 0);

  const unsigned argument = 42;
  kernel->launch({.teams = 3, .team_threads = 64, .shared_bytes = 60'000}, &argument);
  CHECK(card.launched == std::array<unsigned, 4>{3, 64, 60'000, 42});
  CHECK(card.contexts_pushed == 0);
}

TEST_CASE("A full or failing GPU says why, and nothing leaks", "[cuda]") {
  SKIP_IF(why_no_nvrtc());
  {
    const auto device = open_fake_card();
    const auto kernel = device->load(empty_kernel);
    CHECK_THROWS_WITH(device->allocate(3 * card_bytes),
                      "out of memory on the GPU: 3.0 MiB wanted, and 1.0 MiB free");
    card.outcome = illegal_address;
    const unsigned argument = 0;
    CHECK_THROWS_WITH(kernel->launch({}, &argument), "cannot run a kernel on the GPU: its text (ITS_NAME)");
    CHECK_THROWS_WITH(device->allocate(100), Contains("cannot clear memory"));
  }
  CHECK(card.handles == 0);
  CHECK(card.contexts_pushed == 0);
}

} // namespace gradplan::cuda
