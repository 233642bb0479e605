#include "engine/network/network_evaluator.hpp"
#include "engine/network/network_trainer.hpp"
#include "planner/population/network_design.hpp"
#include "planner/population/search_spaces.hpp"
#include "planner/search/search.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "support/fake_gpu.hpp"
#include "support/gpu.hpp"
#include "support/models.hpp"
#include "support/problems.hpp"
#include "support/stand_ins.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

/// Carts that are seen only through noise, with an action of each shape of head.
Model carts_in_fog(int carts = 2) {
  return model_of(R"(
    types { cart : object; };
    pvariables {
      place(cart) : { state-fluent, real, default = 1.0 };
      glimpse(cart) : { observ-fluent, real };
      push(cart) : { action-fluent, real, default = 0.0 };
      brake : { action-fluent, real, default = 0.0 };
      lamp : { action-fluent, real, default = 0.0 };
    };
    cpfs {
      place'(?c) = place(?c) / (1 + 0.2 * brake) + 0.3 * push(?c) + Normal(0, 0.04);
      glimpse(?c) = sin[place'(?c)] + (1.5 - lamp) * Normal(0, 0.04);
    };
    reward = -(sum_{?c : cart} [pow[place'(?c), 2] + 0.1 * pow[push(?c), 2]]) - 0.1 * brake;
    action-preconditions { brake >= 0; lamp >= 0; lamp <= 1; };)",
                  "objects { cart : {" + object_list(carts) +
                      "}; }; init-state { place(o1) = -0.5; }; discount = 0.9;");
}

struct Case {
  Model model;
  NetworkOptions network;
  Objective objective = {};
};

/// No bound that reads the state binds in them: the slope there is not the true one, on purpose.
Case make_case(int index) {
  switch (index) {
  case 0: return {network(3), {{40, 7}, Activation::Tanh}};
  case 1: return {carts_in_fog(), {{5}, Activation::Elu, 3}};
  case 2: return {carts_in_fog(34), {{3, 70, 33}, Activation::Relu, 1}, {Objective::Kind::MeanVariance, 0.1}};
  default: return {carts_in_fog(), {{}, Activation::Tanh, 1}};
  }
}

constexpr int kCases = 4;
constexpr int kSampleCount = 37;
constexpr double kLevel = -20;

/// Two random networks, of which the second is looked at.
class Lab {
public:
  explicit Lab(const Case& given)
      : task_(checked_model(given.model), false, true), setup_(task_, options(given)),
        design_(task_, setup_) {
    Random random(1);
    for (Network& network : networks_) {
      network = design_.draw(0.7, 1, random);
      for (float& weight : network.layers.back().weights) {
        weight *= 5;
      }
    }
  }

  [[nodiscard]] const NetworkDesign& design() const { return design_; }

  std::vector<Layer> gradient(const Backend& backend, std::optional<bool> stepwise = std::nullopt,
                              std::optional<Mapping> mapping = std::nullopt) {
    TrainingJob job = design_.job();
    job.network->stepwise = stepwise;
    job.mapping = mapping;
    NetworkTrainer trainer(backend, job, {{0, 2, 0, kSampleCount}, 2});
    trainer.load();
    fill(trainer.store({}), backend, networks_[1]);
    // At a rate of zero the second epoch is a replay that differs in its noise alone.
    trainer.train({initial_start(task_, setup_), 2, 0, 2});
    return layers_of(trainer, 1);
  }

  /// Of the first network on twice the samples: by pooling those of both, or in a job that has so many.
  std::vector<Layer> gradient_of_double_batch(const Backend& backend, bool pools) {
    TrainingJob job = design_.job();
    job.samples *= pools ? 1 : 2;
    NetworkTrainer trainer(backend, job, {{0, 2, 0, job.samples}, 2});
    trainer.load();
    fill(trainer.store({}), backend, networks_[1]);
    // This leaves rows that the next epoch must not count.
    trainer.train({initial_start(task_, setup_), 2, 0, 1});
    trainer.train({initial_start(task_, setup_), 1, 1, 1, kernel::Cut::None, pools ? 2 : 1});
    return layers_of(trainer, 0);
  }

  /// Checks the slope along a random direction in each layer's weights, and in its biases.
  void check_finite_differences(const Backend& backend, const std::vector<Layer>& gradient) {
    // The evaluator runs the relaxed step, on the noise of training.
    TrainingJob job = design_.job();
    job.exact_step = job.step;
    job.exact_step.outputs.push_back(
        {Array::Result, kernel::Alive, job.step.outputs[0].value->graph->literal(1)});
    job.evaluation_seed = job.seed;
    NetworkEvaluator evaluator(backend, job);
    Random random(2);
    for (std::size_t layer = 0; layer < gradient.size(); ++layer) {
      for (const auto part : {&Layer::weights, &Layer::biases}) {
        std::array<Network, 2> sides{networks_[1], networks_[1]};
        double expected = 0;
        for (std::size_t i = 0; i < (gradient[layer].*part).size(); ++i) {
          const auto change = static_cast<float>(random.between(-1e-7, 1e-7));
          const double high = (sides[0].layers[layer].*part)[i] += change;
          const double low = (sides[1].layers[layer].*part)[i] -= change;
          expected += (high - low) * (gradient[layer].*part)[i];
        }
        CAPTURE(layer, part == &Layer::weights);
        REQUIRE(expected != 0);
        CHECK(objective(backend, evaluator, sides[0]) - objective(backend, evaluator, sides[1]) ==
              Approx(expected).epsilon(1e-3).margin(1e-13));
      }
    }
  }

private:
  static PlanOptions options(const Case& given) {
    PlanOptions options;
    options.policy = PolicyKind::Network;
    options.network = given.network;
    options.objective = given.objective;
    options.plans = 2;
    options.samples = kSampleCount;
    options.relax = false;
    return options;
  }

  [[nodiscard]] std::vector<Layer> layers_of(const NetworkTrainer& trainer, int row) const {
    std::vector<double> weights(trainer.gradients().slots());
    trainer.gradients().read(row, 0, weights);
    std::vector<Layer> layers = networks_[row].layers;
    unflatten(weights, lay_out(trainer.job().network->shape, trainer.backend()), layers);
    return layers;
  }

  void fill(ParameterStore& store, const Backend& backend, const Network& second) {
    HyperParameters values = standard_values(spaces::kNetworks);
    values[kernel::Rate] = values[kernel::GradientDiscount] = values[kernel::SaturationPenalty] = 0;
    TiledArray& settings = store[ParameterStore::Settings];
    for (int row = 0; row < 2; ++row) {
      std::vector<double> policy;
      flatten(row == 0 ? networks_[0] : second, lay_out(design_.job().network->shape, backend), policy);
      store.write(row, policy);
      write_settings(spaces::kNetworks, values, settings, row);
      settings.set(row, kernel::Discount, task_.model().discount);
      settings.set(row, kernel::Level, kLevel);
    }
  }

  /// The mean and variance objective measures against its level, which the first epoch has moved.
  double objective(const Backend& backend, NetworkEvaluator& evaluator, const Network& network) {
    ParameterStore store = evaluator.make_store(2);
    fill(store, backend, networks_[1]);
    const auto score = [&](unsigned epoch) {
      return evaluator.score(store, {initial_start(task_, setup_), 2, kSampleCount, epoch})[1];
    };
    const double level = std::lerp(kLevel, score(0).level, 0.2);
    fill(store, backend, network);
    const Score last = score(1);
    return last.value - setup_.options.objective.parameter * (last.level - level) * (last.level - level);
  }

  Task task_;
  Setup setup_;
  NetworkDesign design_;
  std::array<Network, 2> networks_;
};

Backend open(DeviceKind kind, Precision precision, int threads = 0) {
  return Backend::open(kind, {.precision = precision, .threads = threads, .on_warning = {}});
}

/// The size of the difference, as a share of the size of `expected`, in the layer where that is greatest.
double disagreement(const std::vector<Layer>& found, const std::vector<Layer>& expected) {
  double worst = 0;
  for (std::size_t layer = 0; layer < expected.size(); ++layer) {
    double gap = 0;
    double size = 0;
    for (const auto part : {&Layer::weights, &Layer::biases}) {
      for (std::size_t i = 0; i < (expected[layer].*part).size(); ++i) {
        gap += std::pow((found[layer].*part)[i] - (expected[layer].*part)[i], 2);
        size += std::pow((expected[layer].*part)[i], 2);
      }
    }
    worst = gap / size <= worst ? worst : gap / size;
  }
  return std::sqrt(worst);
}

TEST_CASE("A network's gradient matches finite differences on the reference and the CPU", "[network]") {
  const int index = GENERATE(range(0, kCases));
  CAPTURE(index);
  Lab lab(make_case(index));
  const Backend reference = open(DeviceKind::Reference, Precision::F64);
  const std::vector<Layer> expected = lab.gradient(reference);
  lab.check_finite_differences(reference, expected);
  if (index == 0) {
    const Backend cpu = open(DeviceKind::Cpu, Precision::F64);
    lab.check_finite_differences(cpu, lab.gradient(cpu));
    CHECK(disagreement(lab.gradient(open(DeviceKind::Cpu, Precision::F32), true), expected) < 1e-3);
  }
  const std::vector<Layer> alone = lab.gradient(open(DeviceKind::Cpu, Precision::F32, 1));
  CHECK(disagreement(alone, expected) < 1e-3);
  CHECK(disagreement(lab.gradient(open(DeviceKind::Cpu, Precision::F32, 3)), alone) == 0);
}

void check_pooling(DeviceKind kind) {
  Lab lab(make_case(1));
  const Backend reference = open(DeviceKind::Reference, Precision::F64);
  CHECK(disagreement(lab.gradient_of_double_batch(open(kind, Precision::F32), true),
                     lab.gradient_of_double_batch(reference, false)) < 1e-3);
}

TEST_CASE("A network trains on the samples of those that are dropped", "[network]") {
  check_pooling(GENERATE(DeviceKind::Reference, DeviceKind::Cpu));
}

TEST_CASE("A network trains on the samples of those that are dropped, on the GPU", "[gpu][network]") {
  SKIP_WITHOUT_GPU();
  check_pooling(DeviceKind::Gpu);
}

TEST_CASE("NVRTC compiles a network's kernels", "[nvrtc][network]") {
  SKIP_IF(why_no_nvrtc());
  const Lab lab(make_case(1));
  FakeGpu fake;
  const Backend gpu = fake.opener()(DeviceKind::Gpu, {});
  TrainingJob job = lab.design().job();
  for (const auto& [trains, stepwise] : {std::pair{true, false}, {true, true}, {false, false}}) {
    job.network->stepwise = stepwise;
    const NetworkKernel kernel(gpu, job, job.samples, trains);
    CHECK(compile_for_gpu(kernel.plan().source, 90).starts_with("\177ELF"));
  }
}

void check_on_gpu(int index, int lanes) {
  SKIP_WITHOUT_GPU();
  Lab lab(make_case(index));
  const std::vector<Layer> expected = lab.gradient(open(DeviceKind::Reference, Precision::F64));
  const Backend exact = open(DeviceKind::Gpu, Precision::F64);
  const Backend quick = open(DeviceKind::Gpu, Precision::F32);
  for (const bool stepwise : {false, true}) {
    CAPTURE(stepwise);
    lab.check_finite_differences(exact, lab.gradient(exact, stepwise));
    CHECK(disagreement(lab.gradient(quick, stepwise, Mapping{true, false, lanes, 256 / lanes}), expected) <
          1e-3);
  }
}

TEST_CASE("A network's gradient matches finite differences on the GPU: tanh", "[gpu][kernels][network]") {
  check_on_gpu(0, 32);
}

TEST_CASE("A network's gradient matches finite differences on the GPU: a window", "[gpu][kernels][network]") {
  check_on_gpu(1, 2);
}

TEST_CASE("A network's gradient matches finite differences on the GPU: one lane", "[gpu][network]") {
  check_on_gpu(2, 1);
}

TEST_CASE("A network's gradient matches finite differences on the GPU: too many weights for registers",
          "[gpu][network]") {
  SKIP_WITHOUT_GPU();
  Lab lab({network(3), {{200, 190}, Activation::Tanh}});
  const int lanes = GENERATE(1, 2, 8);
  CHECK(disagreement(lab.gradient(open(DeviceKind::Gpu, Precision::F32), false,
                                  Mapping{true, false, lanes, 256 / lanes}),
                     lab.gradient(open(DeviceKind::Cpu, Precision::F32))) < 1e-3);
}

TEST_CASE("A network's gradient matches finite differences on a GPU with little room",
          "[gpu][kernels][network]") {
  SKIP_WITHOUT_GPU();
  Lab lab(make_case(0));
  const Backend gpu = cramped_gpu(Precision::F64);
  lab.check_finite_differences(gpu, lab.gradient(gpu));
}

TEST_CASE("A network's gradient matches finite differences on the GPU: a risk", "[gpu][network]") {
  check_on_gpu(2, 16);
}

TEST_CASE("A network's gradient matches finite differences on the GPU: no hidden layer", "[gpu][network]") {
  check_on_gpu(3, 4);
}

} // namespace
} // namespace gradplan::testing
