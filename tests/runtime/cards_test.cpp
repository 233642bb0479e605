#include "engine/trainer.hpp"
#include "planner/population/network_design.hpp"
#include "planner/population/training_jobs.hpp"
#include "runtime/cpu/host_buffer.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/mapping_choice.hpp"
#include "support/agreement.hpp"
#include "support/gpu.hpp"
#include "support/models.hpp"
#include "support/problems.hpp"
#include "support/stand_ins.hpp"

#include <catch2/catch.hpp>

#include <elf.h>

#include <cstring>

// Whether kernels fit cards that the tests do not run on.
namespace gradplan::testing {
namespace {

struct CardModel {
  int architecture;
  int multiprocessors;
  /// Of a block, and of a multiprocessor.
  std::size_t shared_kibibytes;
  int resident_blocks;
  int resident_threads;
};

constexpr CardModel kGtx1080{61, 20, 48, 32, 2048};
constexpr CardModel kTitanRtx{75, 72, 64, 16, 1024};
constexpr CardModel kRtx3090{86, 82, 99, 16, 1536};
constexpr CardModel kRtx4090{89, 128, 99, 24, 1536};
constexpr CardModel kH100{90, 132, 227, 32, 2048};
constexpr CardModel kRtx5090{120, 170, 99, 24, 1536};

/// Takes any source, and has room for the shapes that `room` says.
class ModelledCard final : public Device {
public:
  using Room = std::function<int(const LaunchShape&)>;

  ModelledCard(const CardModel& card, Room room)
      : info_{true, "modelled", card.multiprocessors, 16, card.shared_kibibytes * 1024, card.resident_blocks},
        room_(std::move(room)) {}

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] std::size_t free_bytes() const override { return std::size_t{8} << 30U; }
  [[nodiscard]] bool is_cached(const std::string& /*source*/) const override { return false; }
  std::unique_ptr<Buffer> allocate(std::size_t bytes) override { return allocate_host_buffer(bytes); }
  std::unique_ptr<Kernel> load(const std::string& /*source*/) override {
    return std::make_unique<Code>(room_);
  }

private:
  struct Code final : Kernel {
    explicit Code(Room given) : room(std::move(given)) {}
    void launch(const LaunchShape& shape, const void* /*arguments*/) override {
      CHECK(room(shape) >= (shape.cooperative ? shape.teams : 1));
    }
    [[nodiscard]] int resident_teams(const LaunchShape& shape) const override { return room(shape); }

    Room room;
  };

  DeviceInfo info_;
  Room room_;
};

Backend modelled(const CardModel& card, Precision precision, const ModelledCard::Room& room = {}) {
  return {DeviceKind::Gpu, std::make_shared<ModelledCard>(card, room), precision == Precision::F64};
}

/// Buoys whose heights are compared with many marks, each in a sum of its own.
Model buoys(int marks) {
  std::string reward = "0";
  for (int mark = 0; mark < marks; ++mark) {
    reward += " - pow[avg_{?b : buoy} abs[height(?b) - " + std::to_string(mark) + "], 2]";
  }
  return model_of(R"(
    types { buoy : object; };
    pvariables {
      height(buoy) : { state-fluent, real, default = 1.0 };
      winch(buoy) : { action-fluent, real, default = 0.0 };
    };
    cpfs { height'(?b) = 0.8 * height(?b) - winch(?b) + Normal(0, 0.2); };
    action-preconditions { forall_{?b : buoy} abs[winch(?b)] <= 1; };
    reward = )" + reward +
                      ";",
                  "objects { buoy : {" + object_list(96) + "}; };");
}

/// The job that a planner would give a card.
struct CardJob {
  CardJob(const Model& model, int batch, PolicyKind policy = PolicyKind::Plan)
      : task(checked_model(model), false, policy == PolicyKind::Network), setup(task, options(batch, policy)),
        job(policy == PolicyKind::Network ? NetworkDesign(task, setup).job() : plan_job(task, setup)) {}

  static PlanOptions options(int batch, PolicyKind policy) {
    PlanOptions options;
    options.batch = batch;
    options.policy = policy;
    return options;
  }

  Task task;
  Setup setup;
  TrainingJob job;
};

/// The size of a section of a CUBIN, or 0 if it has none.
std::size_t section_bytes(const std::string& image, std::string_view name) {
  Elf64_Ehdr header{};
  std::memcpy(&header, image.data(), sizeof header);
  std::vector<Elf64_Shdr> sections(header.e_shnum);
  std::memcpy(sections.data(), image.data() + header.e_shoff, sections.size() * sizeof(Elf64_Shdr));
  for (const Elf64_Shdr& section : sections) {
    if (image.c_str() + sections.at(header.e_shstrndx).sh_offset + section.sh_name == name) {
      return section.sh_size;
    }
  }
  return 0;
}

void check_residency(const CardModel& card, const Mapping& mapping) {
  CHECK(mapping.resident_blocks <= card.resident_blocks);
  CHECK(mapping.resident_blocks * mapping.block_threads() <= card.resident_threads);
}

/// Returns its static shared memory.
std::size_t check_fits(const CardModel& card, const KernelPlan& plan) {
  const Mapping& mapping = plan.body.mapping;
  CAPTURE(mapping.lanes, mapping.workers, mapping.f64, plan.shared_slots);
  check_residency(card, mapping);
  const std::size_t fixed =
      section_bytes(compile_for_gpu(plan.source, card.architecture), ".nv.shared.gradplan_kernel");
  const std::size_t slot_bytes = mapping.lanes * mapping.scalar_bytes();
  // From sm_90 on, the section includes the kibibyte that the driver keeps.
  CHECK(fixed <= 1024 + slot_bytes * mapping.block_threads() / 32 + 16);
  CHECK(fixed + plan.shared_slots * slot_bytes <= card.shared_kibibytes * 1024);
  return fixed;
}

std::string why_no_compiler_for(const CardModel& card) {
  const std::string why = error_from([&] { compile_for_gpu("", card.architecture); }, Error::Kind::Resource);
  return why == "(no error)" ? "" : why;
}

void check_card(const CardModel& card) {
  SKIP_IF(why_no_compiler_for(card));
  const auto training = [&](const CardJob& given, Precision precision) {
    return check_fits(card, Trainer::make({modelled(card, precision)}, given.job)->code().plan);
  };
  // The largest block. With an array for each, its sums would pass the 48 KiB of static shared memory.
  CardJob sums(buoys(8), 8192);
  sums.job.mapping = gpu_mapping(modelled(card, Precision::F64), 8192, 32, 32, false);
  CHECK(training(sums, Precision::F64) >= 8192);

  training(CardJob(network(23), 4096), Precision::F32);
  training(CardJob(workshop(2), 1 << 20), Precision::F32);
  const CardJob policy(network(3), 4096, PolicyKind::Network);
  training(policy, Precision::F32);
  check_fits(card, Evaluator::make(modelled(card, Precision::F32), CardJob(buoys(30), 4096).job)->plan());
}

} // namespace

// clang-format off
TEST_CASE("Kernels compile for sm_61, and fit it", "[nvrtc][cards]") { check_card(kGtx1080); }
TEST_CASE("Kernels compile for sm_75, and fit it", "[nvrtc][cards]") { check_card(kTitanRtx); }
TEST_CASE("Kernels compile for sm_86, and fit it", "[nvrtc][cards]") { check_card(kRtx3090); }
TEST_CASE("Kernels compile for sm_89, and fit it", "[nvrtc][cards]") { check_card(kRtx4090); }
TEST_CASE("Kernels compile for sm_90, and fit it", "[nvrtc][cards]") { check_card(kH100); }
TEST_CASE("Kernels compile for sm_120, and fit it", "[nvrtc][cards]") { check_card(kRtx5090); }
// clang-format on

TEST_CASE("No batch asks a card for more resident blocks than it holds", "[cards]") {
  const CardModel card = GENERATE(kTitanRtx, kRtx3090, kRtx4090, kH100, kRtx5090);
  const Backend gpu = modelled(card, Precision::F32);
  const CardJob small(network(2), 1);
  int most = 0;
  for (int batch = 1; batch <= 1 << 22; batch *= 4) {
    const Mapping mapping = choose_mapping(small.job.step, gpu, batch);
    check_residency(card, mapping);
    most = std::max(most, mapping.resident_blocks);
  }
  CHECK(most == card.resident_blocks);
}

TEST_CASE("A mapping that does not fit gives way to one that does", "[cards]") {
  const bool is_grid = GENERATE(false, true);
  const int threads = GENERATE(64, 512);
  const Backend gpu = modelled(kRtx3090, Precision::F32, [&](const LaunchShape& shape) {
    return shape.team_threads <= threads && shape.shared_bytes == 0 ? 2 : 0;
  });
  CardJob plans(network(23), 64);
  plans.job.mapping = is_grid ? Mapping{true, false, 4, 192, true, 2} : gpu_mapping(gpu, 64, 4, 256, false);
  plans.job.rounds_on_device = false; // The round kernel has no mapping, and fits every real card.
  const Kernels kernels = Kernels::make({gpu}, plans.job);
  REQUIRE((is_grid || kernels.trainer->code().plan.shared_slots > 0));
  kernels.trainer->load();
  kernels.evaluator->load();
  train(*kernels.trainer, start_of(plans.task), 3, 0, 1);
  const Mapping& mapping = kernels.trainer->code().plan.body.mapping;
  CHECK(mapping.lanes == 4);
  CHECK(mapping.block_threads() == std::min(threads, is_grid ? 256 : 1024));
  CHECK_FALSE(mapping.grid);
  CHECK(kernels.trainer->code().plan.shared_slots == 0);
  CHECK(kernels.evaluator->plan().shared_slots == 0);
}

TEST_CASE("A network's mapping gives way too, and a card that fits none is refused", "[cards]") {
  const CardJob policy(network(3), 64, PolicyKind::Network);
  const auto cramped = [](const LaunchShape& shape) {
    return shape.team_threads <= 64 && shape.shared_bytes == 0 ? 2 : 0;
  };
  const auto evaluator = Evaluator::make(modelled(kTitanRtx, Precision::F32, cramped), policy.job);
  REQUIRE(evaluator->plan().shared_slots > 0);
  evaluator->load();
  CHECK(evaluator->plan().body.mapping.block_threads() == 64);
  CHECK(evaluator->plan().shared_slots == 0);

  const Backend full = modelled(kTitanRtx, Precision::F32, [](const LaunchShape&) { return 0; });
  CHECK_THROWS_WITH(Evaluator::make(full, policy.job)->load(),
                    Catch::Contains("more registers or shared memory"));
}

TEST_CASE("A mapping that has given way agrees with the reference", "[gpu][kernels]") {
  SKIP_WITHOUT_GPU();
  const Backend gpu = cramped_gpu(Precision::F64);
  const Task task(checked_model(network(23)), false);
  const Experiment experiment{.plans = 9, .horizon = 10, .mapping = gpu_mapping(gpu, 9, 4, 64, false)};
  check_episodes(gpu, task, experiment);
  check_gradients(gpu, task, experiment);
}

} // namespace gradplan::testing
