#include "planner/pack/episode_scorer.hpp"
#include "planner/population/training_jobs.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/pack/member_device.hpp"
#include "support/fake_gpu.hpp"
#include "support/family.hpp"
#include "support/planning.hpp"
#include "support/skip.hpp"

#include <catch2/catch.hpp>

#include <cstring>
#include <latch>
#include <list>

namespace gradplan::testing {
namespace {

/// Carries out packed launches on the CPU, behind memory that the host only reaches by transfers.
class StandIn final : public Device {
public:
  StandIn() { facts_.gpu = true; }

  [[nodiscard]] const DeviceInfo& info() const override { return facts_; }
  [[nodiscard]] std::size_t free_bytes() const override { return cpu_->free_bytes(); }
  std::unique_ptr<Buffer> allocate(std::size_t bytes) override { return cpu_->allocate(bytes); }
  [[nodiscard]] bool is_cached(const std::string& /*source*/) const override { return false; }

  std::unique_ptr<Kernel> load(const std::string& source) override {
    if (source == mover_source()) {
      return std::make_unique<Mover>();
    }
    ++loads;
    return std::make_unique<Unpacker>(*this, cpu_->load(source.substr(packed_source("").size())));
  }

  std::atomic<int> loads = 0;
  int most_members = 0;
  bool crashes = false;

private:
  struct Mover final : Kernel {
    void launch(const LaunchShape& shape, const void* arguments) override {
      for (const kernel::Move& move :
           std::span(*static_cast<const kernel::Move* const*>(arguments), shape.teams)) {
        std::memcpy(move.to, move.from, move.bytes);
        std::memset(static_cast<char*>(move.to) + move.bytes, 0, move.end - move.bytes);
      }
    }
    [[nodiscard]] int resident_teams(const LaunchShape& /*shape*/) const override { return 1; }
  };

  struct Unpacker final : Kernel {
    Unpacker(StandIn& card, std::unique_ptr<Kernel> kernel) : card(card), kernel(std::move(kernel)) {}

    void launch(const LaunchShape& shape, const void* arguments) override {
      if (card.crashes || (shape.cooperative && shape.teams > resident_teams(shape))) {
        throw Error(Error::Kind::Resource, "the launch failed");
      }
      int members = 0;
      for (const auto& block :
           std::span(*static_cast<const kernel::PackedBlock* const*>(arguments), shape.teams)) {
        *block.seconds = 1e-6F;
        if (block.index == 0) {
          kernel->launch({}, block.arguments);
          ++members;
        }
      }
      card.most_members = std::max(card.most_members, members);
    }
    [[nodiscard]] int resident_teams(const LaunchShape& /*shape*/) const override { return 4; }

    StandIn& card;
    std::unique_ptr<Kernel> kernel;
  };

  std::shared_ptr<Device> cpu_ = open_cpu(1);
  DeviceInfo facts_ = cpu_->info();
};

/// Runs `work` for each member on its own thread, with its own view of the card.
template <class Work> void pack(const std::shared_ptr<StandIn>& card, std::size_t members, const Work& work) {
  card->keep_kernels();
  Semaphore cores(2);
  Packer packer(card, cores);
  std::latch all_joined(static_cast<std::ptrdiff_t>(members));
  std::list<Thread> threads;
  for (std::size_t member = 0; member < members; ++member) {
    threads.emplace_back([&, member] {
      Clock clock;
      const std::shared_ptr<Device> device = open_member_device(packer, clock);
      all_joined.arrive_and_wait();
      const std::lock_guard turn(cores);
      work(member, device);
    });
  }
}

double packed_return(const Model& model, const PlanOptions& options, const std::shared_ptr<Device>& device) {
  const std::atomic<bool> cancelled = false;
  const OpenBackend open = [&](DeviceKind kind, const Execution& /*execution*/) {
    return Backend{kind, device, false};
  };
  return EpisodeScorer({cancelled}).evaluate(model, *make_agent(model, options, {cancelled, open}), {}).mean;
}

} // namespace

TEST_CASE("Planners whose launches are packed find the same plans as when they run alone", "[pack]") {
  const bool noisy = GENERATE(false, true);
  PlanOptions options = cpu_options(Mode::Offline, 60);
  options.batch = 16;
  const auto card = std::make_shared<StandIn>();
  std::vector<double> returns(12);
  pack(card, returns.size(), [&](std::size_t member, const std::shared_ptr<Device>& device) {
    returns[member] = packed_return(cart(member, noisy), options, device);
  });
  for (std::size_t member = 0; member < returns.size(); ++member) {
    CHECK(returns[member] == Planner(cart(member, noisy), options).evaluate().mean);
  }
  CHECK(card->loads == 2);
  CHECK(card->most_members > 1);
}

TEST_CASE("A member's buffers start as zeros and keep what was sent, though their memory is reused",
          "[pack]") {
  std::vector<std::string> seen;
  pack(std::make_shared<StandIn>(), 1, [&](std::size_t /*member*/, const std::shared_ptr<Device>& device) {
    for (const std::string sent : {"abcde", "xy", ""}) {
      const std::unique_ptr<Buffer> buffer = device->allocate(5);
      buffer->upload(sent.data(), sent.size());
      buffer->download(seen.emplace_back(5, '?').data(), 5);
    }
  });
  CHECK(seen == std::vector<std::string>{"abcde", {"xy\0\0\0", 5}, std::string(5, '\0')});
}

TEST_CASE("A packed launch that fails is an error of each of its members", "[pack]") {
  const auto card = std::make_shared<StandIn>();
  card->crashes = true;
  PlanOptions options = cpu_options(Mode::Offline, 60);
  options.batch = 16;
  std::vector<std::string> errors(3);
  pack(card, errors.size(), [&](std::size_t member, const std::shared_ptr<Device>& device) {
    errors[member] = error_from([&] { packed_return(cart(member), options, device); }, Error::Kind::Resource);
  });
  CHECK(errors == std::vector<std::string>(3, "the launch failed"));
}

TEST_CASE("The packed kernels and the mover compile for a GPU", "[pack][cuda]") {
  SKIP_IF(why_no_nvrtc());
  FakeGpu gpu;
  const Task task(checked_model(cart(0, true)), true);
  PlanOptions options;
  options.batch = 64;
  const Setup setup(task, options);
  const Kernels kernels = Kernels::make({gpu.opener()(DeviceKind::Gpu, {})}, plan_job(task, setup));
  for (const std::string& source : {packed_source(kernels.trainer->code().plan.source),
                                    packed_source(kernels.evaluator->plan().source), mover_source()}) {
    CHECK_THAT(compile_for_gpu(source, 90), Catch::Contains("gradplan_kernel"));
  }
}

} // namespace gradplan::testing
