#pragma once

#include "runtime/backend.hpp"
#include "runtime/cpu/host_buffer.hpp"

#include <gradplan/error.hpp>

namespace gradplan::testing {

/// A card that takes any source and whose kernels do nothing, in no time.
class FakeGpu {
public:
  enum class Fault { None, Absent, Full, Crashes };

  Fault fault = Fault::None;
  int starts = 0;

  /// Opens it in the place of the real GPU, and the other devices as usual.
  OpenBackend opener() {
    return [this](DeviceKind kind, const Execution& execution) {
      if (kind != DeviceKind::Gpu) {
        return Backend::open(kind, execution);
      }
      ++starts;
      fail_if(Fault::Absent, "there is no card");
      return Backend{kind, std::make_shared<Card>(*this), execution.precision == Precision::F64};
    };
  }

private:
  void fail_if(Fault when, const char* message) const {
    if (fault == when) {
      throw Error(Error::Kind::Resource, message);
    }
  }

  struct IdleKernel final : Kernel {
    explicit IdleKernel(FakeGpu& gpu) : gpu(gpu) {}
    void launch(const LaunchShape& /*shape*/, const void* /*arguments*/) override {
      gpu.fail_if(Fault::Crashes, "the card crashed");
    }
    [[nodiscard]] int resident_teams(const LaunchShape& /*shape*/) const override { return 64; }

    FakeGpu& gpu;
  };

  struct Card final : Device {
    explicit Card(FakeGpu& gpu) : gpu(gpu) {}
    [[nodiscard]] const DeviceInfo& info() const override { return facts; }
    [[nodiscard]] std::size_t free_bytes() const override { return std::size_t{1} << 30; }
    std::unique_ptr<Buffer> allocate(std::size_t bytes) override {
      gpu.fail_if(Fault::Full, "the card is full");
      return allocate_host_buffer(bytes);
    }
    std::unique_ptr<Kernel> load(const std::string& /*source*/) override {
      return std::make_unique<IdleKernel>(gpu);
    }
    [[nodiscard]] bool is_cached(const std::string& /*source*/) const override { return false; }

    FakeGpu& gpu;
    DeviceInfo facts{.gpu = true, .name = "fake", .processors = 16, .shared_bytes = 100'000};
  };
};

} // namespace gradplan::testing
