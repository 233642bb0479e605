#include "core/atomic_file.hpp"
#include "core/files.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "support/environment.hpp"
#include "support/gpu.hpp"
#include "support/paths.hpp"
#include "support/planning.hpp"
#include "support/problems.hpp"
#include "support/tracking.hpp"

#include <gradplan/bundle.hpp>
#include <gradplan/many.hpp>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <array>

namespace gradplan::testing {
namespace {

struct BundleFolder {
  /// Makes the bundle, and then leaves the process with no compiler and no cache.
  void make(const Model& model, const BundleTarget& target = {}) {
    write_bundle(model, options, folder.path(), target);
    options.bundle = folder.path();
    no_compiler.emplace("GRADPLAN_CXX", "/nonexistent");
    no_cache.emplace("GRADPLAN_CACHE_DIR", cache.path());
  }

  void edit(const char* key, const nlohmann::json& value) const {
    const std::filesystem::path file = folder.path() / "bundle.json";
    auto manifest = nlohmann::json::parse(read_bytes(file).value_or(""));
    manifest[key] = value;
    write_atomically(file, manifest.dump());
  }

  [[nodiscard]] std::string refusal(const Model& model) const {
    return error_from([&] { return Planner(model, options); });
  }

  ScratchFolder folder;
  ScratchFolder cache;
  PlanOptions options = cpu_options(Mode::Online, 200);
  std::optional<ScopedVariable> no_compiler;
  std::optional<ScopedVariable> no_cache;
};

void check_forecasts(const PlanOptions& options, DeviceKind device) {
  Planner planner(tracking(), options);
  CHECK(planner.act(0, std::array{0.0})[0] == Approx(1).margin(0.05));
  planner.forecast(1, kGoal, std::array{3.0, 0.0, 0.0});
  planner.update(planner.model().with_non_fluent("FLOOR", -8));
  CHECK(planner.act(1, std::array{0.0})[0] == Approx(3).margin(0.05));
  CHECK(planner.evaluate({.episodes = 2}).mean > -0.05);
  CHECK(planner.statistics().device == device);
}

} // namespace

TEST_CASE_METHOD(BundleFolder, "A bundle plans with no compiler and no cache, through forecasts and updates",
                 "[bundle]") {
  options.execution.device = DeviceKind::Auto;
#ifdef __x86_64__
  make(tracking(), {GENERATE("", "x86-64")});
#else
  make(tracking());
#endif
  check_forecasts(options, DeviceKind::Cpu);
  CHECK(std::filesystem::is_empty(cache.path()));
}

TEST_CASE_METHOD(BundleFolder, "A bundle has the kernels of every method and of every smaller batch",
                 "[bundle]") {
  options = cpu_options(Mode::Online);
  options.budget.seconds = 0.02;
  const Model model = workshop(2);
  make(model);
  for (const double seconds : {0.02, 1e-5}) {
    options.budget.seconds = seconds;
    Planner planner(model, options);
    CHECK(planner.act(0, model.initial_state()).size() == model.default_action().size());
  }
  CHECK(std::filesystem::is_empty(cache.path()));
}

TEST_CASE_METHOD(BundleFolder, "A bundle trains offline too", "[bundle]") {
  options = cpu_options(Mode::Offline, 300);
  options.policy = GENERATE(PolicyKind::Plan, PolicyKind::Network, PolicyKind::Value);
  options.network.hidden = {8};
  const Model model = model_from(tracking_text("x + u")).with_series({{kGoal, {1, -2, 3, 0.5}}});
  make(model);
  CHECK(Planner(model, options).evaluate().mean > -1);
}

TEST_CASE_METHOD(BundleFolder, "A bundle that does not fit is refused with the reason", "[bundle]") {
  using Catch::Contains;
  make(tracking());
  CHECK_THAT(refusal(workshop(2)), Contains("another problem"));
  CHECK_THAT(refusal(model_from(tracking_text())), Contains("this one has no series"));
  CHECK_THAT(refusal(model_from(tracking_text("2 * u")).with_series(tracking().series())),
             Contains("lacks a kernel"));
  CHECK_THAT(error_from(
                 [&] {
                   return ManyPlanner({.plan = options})
                       .solve(
                           1, [](std::size_t) { return Instance(tracking()); },
                           [](const InstanceResult& result) {
                             throw result.error.value_or(Error(Error::Kind::Input, ""));
                           });
                 },
                 Error::Kind::Usage),
             Contains("single planner"));
  SECTION("Options") {
    options.policy = PolicyKind::Network;
    options.mode = Mode::Offline;
    CHECK_THAT(refusal(tracking()),
               Contains("mode online instead of offline, and for policy plan instead of network"));
    options.execution.precision = Precision::F64;
    CHECK_THAT(refusal(tracking()), Contains("made for f32"));
    options.execution = {.device = DeviceKind::Gpu};
    CHECK_THAT(refusal(tracking()), Contains("no kernels for a GPU"));
  }
  SECTION("Another machine or release") {
#ifdef __x86_64__
    edit("processor", "aarch64");
#else
    edit("processor", "x86-64");
#endif
    CHECK_THAT(refusal(tracking()), Contains("another processor"));
    edit("release", "0.0.9");
    CHECK_THAT(refusal(tracking()), Contains("release 0.0.9"));
    edit("version", 2);
    CHECK_THAT(refusal(tracking()), Contains("format version 2"));
    edit("version", "one");
    CHECK_THAT(refusal(tracking()), Contains("damaged"));
  }
  SECTION("Damage") {
    for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
      if (entry.path().extension() == ".kernel") {
        resize_file(entry.path(), 100);
      }
    }
    CHECK_THAT(refusal(tracking()), Contains("has changed"));
    remove(folder.path() / "bundle.json");
    CHECK_THAT(refusal(tracking()), Contains("no bundle"));
  }
}

TEST_CASE("A manifest of format version 1 is read as far as its release", "[bundle]") {
  PlanOptions options = cpu_options();
  options.bundle = source_file("tests/api/bundle-version-1");
  CHECK_THAT(error_from([&] { return Planner(tracking(), options); }),
             Catch::Contains("made by release 0.0.0"));
}

TEST_CASE_METHOD(BundleFolder, "A new bundle replaces the old one's kernels, and leaves other files",
                 "[bundle]") {
  const auto count_files = [&] {
    return std::ranges::distance(std::filesystem::directory_iterator(folder.path()));
  };
  write_bytes(folder.path() / "mine.kernel", "");
  write_bundle(model_from(tracking_text("2 * u")), options, folder.path());
  const auto files = count_files();
  CHECK_THAT(
      error_from([&] { write_bundle(tracking(), options, folder.path(), {"z80"}); }, Error::Kind::Usage),
      Catch::Contains("x86-64-v3"));
  make(tracking());
  CHECK(count_files() == files);
  CHECK(exists(folder.path() / "mine.kernel"));
}

TEST_CASE_METHOD(BundleFolder, "A bundle for a GPU is made without one, and plans on the CPU without one",
                 "[bundle][nvrtc]") {
  SKIP_IF(why_no_nvrtc());
  options.execution.device = DeviceKind::Auto;
  std::string warnings;
  options.execution.on_warning = [&](const std::string& warning) { warnings += warning; };
  make(tracking(), {.gpu = "sm_80"});
  const ScopedVariable no_gpu("CUDA_VISIBLE_DEVICES", "");
  check_forecasts(options, DeviceKind::Cpu);
  CHECK_THAT(warnings, Catch::Contains("though the bundle is for a GPU"));
}

TEST_CASE_METHOD(BundleFolder, "A GPU plans from a bundle", "[bundle][gpu]") {
  SKIP_WITHOUT_GPU();
  options.execution.device = DeviceKind::Gpu;
  options.budget = GENERATE(Budget{.epochs = 200}, Budget{.seconds = 0.05});
  const std::string own = "sm_" + std::to_string(open_gpu(0)->info().architecture);
  make(tracking(), {.gpu = GENERATE_COPY(std::string(), own)});
  check_forecasts(options, DeviceKind::Gpu);
  CHECK(std::filesystem::is_empty(cache.path()));
  edit("gpu", {{"name", ""},
               {"architecture", 61},
               {"multiprocessors", 1},
               {"shared_bytes", 1},
               {"resident_blocks", 1}});
  CHECK_THAT(refusal(tracking()), Catch::Contains("another GPU, sm_61"));
}

TEST_CASE_METHOD(BundleFolder, "A GPU trains its wider batch of networks from a bundle", "[bundle][gpu]") {
  SKIP_WITHOUT_GPU();
  options = {.execution = {.device = DeviceKind::Gpu}, .budget = {.seconds = 1}};
  options.policy = PolicyKind::Network;
  options.network.hidden = {8};
  const Model model =
      model_from(tracking_text("x + u + Normal(0, 0.0001)")).with_series({{kGoal, {1, -2, 3, 0.5}}});
  make(model);
  Planner planner(model, options);
  CHECK(planner.evaluate().mean > -1);
  CHECK(planner.statistics().device == DeviceKind::Gpu);
  CHECK(planner.statistics().samples > 8);
  CHECK(std::filesystem::is_empty(cache.path()));
}

} // namespace gradplan::testing
