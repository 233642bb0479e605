#include "compiler/programs/simulation.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/mapping_choice.hpp"
#include "support/agreement.hpp"
#include "support/gpu.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

enum class Shape { Looped, Unrolled, Grid };

/// A forced mapping, and a problem with enough objects that its workers take several rows each.
struct Layout {
  int lanes;
  int workers;
  Shape shape;
  int objects;
  Precision precision = Precision::F32;
  int thread_lanes = 1;

  [[nodiscard]] Task task(bool discrete) const {
    return {checked_model(discrete ? workshop(objects) : network(objects)), false};
  }

  /// No count of plans or samples fills its last tile.
  [[nodiscard]] Experiment experiment(const Backend& gpu, bool shared_plan, bool checkpoints) const {
    const int batch = 2 * lanes + 1;
    Mapping mapping = gpu_mapping(gpu, batch, lanes, workers, shape == Shape::Unrolled, thread_lanes);
    if (shape == Shape::Grid) {
      mapping = {true, gpu.f64, lanes, workers, true, 2, false, true, thread_lanes};
    }
    return {.plans = shared_plan ? 2 : batch,
            .samples = shared_plan ? batch : 1,
            .horizon = 10,
            .checkpoints = checkpoints,
            .discount = 0.9,
            .sampling = 0.5,
            .mapping = mapping};
  }
};

void check_gpu(const Layout& layout, bool discrete) {
  const Backend gpu = backend_of(DeviceKind::Gpu, layout.precision);
  const Task task = layout.task(discrete);
  for (const bool shared_plan : {false, true}) {
    CAPTURE(shared_plan);
    const Experiment experiment = layout.experiment(gpu, shared_plan, shared_plan == discrete);
    check_episodes(gpu, task, experiment);
    check_gradients(gpu, task, experiment);
  }
}

/// The simulation kernel of `check_gpu`, or one of its training kernels.
void check_compiles(const Layout& layout, bool discrete, std::optional<bool> shared_plan) {
  const Backend gpu = paper_gpu(layout.precision);
  const Task task = layout.task(discrete);
  const Experiment experiment = layout.experiment(gpu, shared_plan.value_or(false), shared_plan == discrete);
  const std::string source =
      shared_plan ? Trainer::make({gpu}, descent_job(task, experiment))->code().plan.source
                  : Rollouts(gpu, simulation_program(task.model(), task.dynamics()),
                             task.dynamics().action_encoding.size(), {1, 0, experiment.mapping})
                        .plan()
                        .source;
  CHECK(compile_for_gpu(source, 90).starts_with("\177ELF"));
}

const std::vector<Layout> kLayouts = {
    {32, 1, Shape::Unrolled, 3},
    {32, 1, Shape::Looped, 7, Precision::F64},
    {4, 8, Shape::Unrolled, 3, Precision::F64},
    {4, 8, Shape::Looped, 23},
    {1, 32, Shape::Looped, 23},
    {1, 128, Shape::Looped, 150, Precision::F64},
    {8, 16, Shape::Looped, 23},
    {32, 8, Shape::Looped, 7},
    {4, 3 * Mapping::kGridBlockThreads / 4, Shape::Grid, 70},
    {16, 32, Shape::Looped, 23, Precision::F32, 4},
    {8, 8, Shape::Looped, 23, Precision::F64, 2},
    {4, 128, Shape::Looped, 7, Precision::F32, 4},
    {8, 3 * Mapping::kGridBlockThreads / 2, Shape::Grid, 70, Precision::F32, 4},
};

} // namespace

// Separate cases, so that they can run side by side.
#define GPU_LAYOUT_CASES(name, index)                                                                        \
  TEST_CASE("GPU kernels agree with the reference on reals: " name, "[gpu][kernels]") {                      \
    SKIP_WITHOUT_GPU();                                                                                      \
    check_gpu(kLayouts[index], false);                                                                       \
  }                                                                                                          \
  TEST_CASE("GPU kernels agree with the reference on discrete values: " name, "[gpu][kernels]") {            \
    SKIP_WITHOUT_GPU();                                                                                      \
    check_gpu(kLayouts[index], true);                                                                        \
  }

GPU_LAYOUT_CASES("an unrolled thread", 0)
GPU_LAYOUT_CASES("a looping thread", 1)
GPU_LAYOUT_CASES("an unrolled part of a warp", 2)
GPU_LAYOUT_CASES("a part of a warp", 3)
GPU_LAYOUT_CASES("a warp", 4)
GPU_LAYOUT_CASES("a block for one rollout", 5)
GPU_LAYOUT_CASES("a block for 8 rollouts", 6)
GPU_LAYOUT_CASES("a block for 32 rollouts", 7)
GPU_LAYOUT_CASES("the grid", 8)
GPU_LAYOUT_CASES("threads of four lanes", 9)
GPU_LAYOUT_CASES("threads of two lanes", 10)
GPU_LAYOUT_CASES("threads of all the lanes", 11)
GPU_LAYOUT_CASES("the grid, in threads of four lanes", 12)

TEST_CASE("A GPU's tiled contractions agree with the reference", "[gpu][kernels]") {
  SKIP_WITHOUT_GPU();
  const Backend gpu = backend_of(DeviceKind::Gpu, Precision::F32);
  const auto [objects, lanes, workers, thread_lanes] =
      GENERATE(table<int, int, int, int>({{32, 16, 8, 4}, {43, 8, 8, 1}, {43, 4, 32, 2}}));
  check_contractions(gpu, objects, gpu_mapping(gpu, 2 * lanes + 1, lanes, workers, false, thread_lanes));
}

TEST_CASE("A GPU's workers share the sum of a gradient's many chunks", "[gpu][kernels]") {
  SKIP_WITHOUT_GPU();
  const Backend gpu = backend_of(DeviceKind::Gpu, Precision::F32);
  const int thread_lanes = GENERATE(1, 4);
  check_gradients(gpu, Task(checked_model(network(3)), false),
                  {.plans = 2,
                   .samples = 1001,
                   .horizon = 10,
                   .mapping = gpu_mapping(gpu, 2002, 8, 32, false, thread_lanes)});
}

TEST_CASE("A prologue leaves a GPU's gradient as it is", "[gpu][kernels]") {
  SKIP_WITHOUT_GPU();
  check_prologue(backend_of(DeviceKind::Gpu));
}

TEST_CASE("Tiny steps in blocks leave a GPU's gradient as it is", "[gpu][kernels]") {
  SKIP_WITHOUT_GPU();
  check_tiny_steps(backend_of(DeviceKind::Gpu));
}

TEST_CASE("NVRTC compiles a kernel of each GPU mapping", "[nvrtc][kernels]") {
  SKIP_IF(why_no_nvrtc());
  const int index = GENERATE(range(0, static_cast<int>(kLayouts.size())));
  CAPTURE(index);
  check_compiles(kLayouts[index], index % 2 == 1,
                 index % 3 == 0 ? std::nullopt : std::optional(index % 3 == 2));
}

// Hidden because it takes a minute.
TEST_CASE("NVRTC compiles every kernel of the GPU tests", "[.][exhaustive]") {
  SKIP_IF(why_no_nvrtc());
  const int index = GENERATE(range(0, static_cast<int>(kLayouts.size())));
  const bool discrete = GENERATE(false, true);
  CAPTURE(index, discrete);
  for (const std::optional<bool> shared_plan : {std::optional<bool>(), {false}, {true}}) {
    check_compiles(kLayouts[index], discrete, shared_plan);
  }
}

} // namespace gradplan::testing
