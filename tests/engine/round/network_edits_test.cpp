#include "engine/round/network_edits.hpp"
#include "planner/population/network_design.hpp"
#include "planner/population/search_spaces.hpp"
#include "planner/search/search.hpp"
#include "support/gpu.hpp"
#include "support/models.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

constexpr int kNetworks = 3;
/// More than a warp has threads.
constexpr int kClocks = 35;

/// Each clock reads 1000, 1001, 1002 and 1003, and then the episode ends. The lamp is on at every other step.
Model clocks() {
  return model_of(R"(
    types { tower : object; };
    pvariables {
      lamp : { state-fluent, bool, default = false };
      clock(tower) : { state-fluent, real, default = 1000.0 };
      push : { action-fluent, real, default = 0.0 };
    };
    cpfs { lamp' = ~lamp; clock'(?t) = clock(?t) + 1; };
    reward = (lamp + avg_{?t : tower} [clock(?t) - 999]) * push * Uniform(0, 1);
    termination { exists_{?t : tower} [clock(?t) > 1003.5]; };)",
                  "objects { tower : {" + object_list(kClocks) + "}; };");
}

/// Random networks that have trained for a few epochs.
struct Trained {
  explicit Trained(DeviceKind kind, Precision precision = Precision::F64) : kernels(loaded(kind, precision)) {
    Random random(1);
    for (int row = 0; row < kNetworks; ++row) {
      flatten(design.draw(0.7, 1, random), edits.layout(), policy);
      edits.write(row, policy);
      write_settings(spaces::kNetworks, standard_values(spaces::kNetworks), trainer.settings(), row);
    }
    trainer.train({start, kNetworks, 0, 3});
  }

  [[nodiscard]] Kernels loaded(DeviceKind kind, Precision precision) const {
    Kernels made = Kernels::make({Backend::open(kind, {.precision = precision})}, design.job());
    made.load();
    return made;
  }

  Network network(int row) {
    Network result = design.no_op();
    edits.read(row, policy);
    unflatten(policy, edits.layout(), result);
    return result;
  }

  /// Through the host's copy, and so without the round kernel.
  [[nodiscard]] std::vector<double> row_of(ParameterStore::Part part, int row) const {
    std::vector<double> values(trainer.array(part).slots());
    trainer.array(part).read(row, 0, values);
    return values;
  }

  double value(int row) { return trainer.evaluate(evaluator, {start, kNetworks, 3, 0, true})[row].value; }

  Task task{checked_model(clocks()), false, true};
  Setup setup{task, {.policy = PolicyKind::Network, .network = {{5}}, .plans = kNetworks, .samples = 4}};
  NetworkDesign design{task, setup};
  Start start = initial_start(task, setup);
  Kernels kernels;
  Trainer& trainer = *kernels.trainer;
  NetworkEvaluator& evaluator = dynamic_cast<NetworkEvaluator&>(*kernels.evaluator);
  NetworkEdits edits{trainer, design.flags()};
  std::vector<double> policy;
};

void check_copies(DeviceKind kind) {
  using enum ParameterStore::Part;
  Trained lab(kind);
  const std::vector<double> bystander = lab.row_of(Parameters, 1);
  REQUIRE(lab.row_of(Parameters, 0) != lab.row_of(Parameters, 2));
  lab.edits.copy(2, 0);
  for (const auto part : {Parameters, FirstMoments, SecondMoments, Settings, Norms, Heads}) {
    CHECK(lab.row_of(part, 0) == lab.row_of(part, 2));
  }
  lab.edits.read(1, lab.policy);
  lab.edits.write(2, lab.policy);
  CHECK(lab.row_of(Parameters, 1) == bystander);
  CHECK(lab.row_of(Parameters, 2) == bystander);
  CHECK(std::ranges::max(lab.row_of(SecondMoments, 0)) > 0);
  CHECK(std::ranges::max(lab.row_of(SecondMoments, 2)) == 0);
  CHECK(lab.row_of(Settings, 0)[kernel::Age] == 3);
  CHECK(lab.row_of(Settings, 2)[kernel::Age] == 0);
}

void check_normalising(DeviceKind kind, Precision precision) {
  Trained lab(kind, precision);
  const auto& flags = lab.design.flags();
  const auto lamp = std::ranges::find(flags, true) - flags.begin();
  const int last_clock = lamp == kClocks ? kClocks - 1 : kClocks;
  const double first_value = lab.value(1);
  lab.edits.normalise(lab.evaluator, 1, 1, false);
  Network fresh = lab.network(1);
  CHECK(fresh.means[last_clock] == 1001.5);
  CHECK(fresh.scales[last_clock] == Approx(1 / std::sqrt(1.25)));
  CHECK(fresh.means[lamp] == Approx(0.5));
  CHECK(fresh.scales[lamp] == 1);
  CHECK(lab.network(2).means[last_clock] == 1000);
  CHECK(lab.value(1) != Approx(first_value));

  // A trained network's scales only fall, and it acts as it did.
  std::ranges::fill(fresh.means, 1000);
  fresh.means[lamp] = 0;
  fresh.scales[last_clock] = 2;
  fresh.scales[last_clock - 1] = 0.25;
  flatten(fresh, lab.edits.layout(), lab.policy);
  lab.edits.write(2, lab.policy);
  const double before = lab.value(2);
  lab.edits.normalise(lab.evaluator, 1, 2, true);
  CHECK(lab.network(2).means[last_clock] == 1001.5);
  CHECK(lab.network(2).scales[last_clock] == Approx(1 / std::sqrt(1.25)));
  CHECK(lab.network(2).scales[last_clock - 1] == 0.25);
  CHECK(lab.value(2) == Approx(before).epsilon(precision == Precision::F64 ? 1e-9 : 1e-4));
}

} // namespace

TEST_CASE("A copy of a network has its optimizer, and a written one starts afresh", "[round][network]") {
  check_copies(DeviceKind::Reference);
}

TEST_CASE("A network's inputs are normalised by what it read until the episode ended", "[round][network]") {
  const DeviceKind kind = GENERATE(DeviceKind::Reference, DeviceKind::Cpu);
  check_normalising(kind, GENERATE(Precision::F32, Precision::F64));
}

TEST_CASE("A GPU copies and normalises networks", "[gpu][kernels]") {
  SKIP_WITHOUT_GPU();
  check_copies(DeviceKind::Gpu);
  check_normalising(DeviceKind::Gpu, GENERATE(Precision::F32, Precision::F64));
}

} // namespace gradplan::testing
