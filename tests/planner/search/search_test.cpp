#include "planner/population/network_population.hpp"
#include "support/searches.hpp"

#include <catch2/catch.hpp>

#include <set>

namespace gradplan::testing {
namespace {

/// Proposes one step of the optimum a round, takes a second over it, and answers with minus the state.
class ScriptedMethod final : public Method {
public:
  ScriptedMethod(Search& search, FakeClock& clock, std::string& calls)
      : search_(search), clock_(clock), calls_(calls) {}

  void begin(Pacer& /*pacer*/) override { calls_ += 'b'; }
  void improve(Pacer& pacer) override {
    calls_ += 'i';
    plan_.at(round_++) = 1;
    search_.incumbent.add_challenger(plan_);
    search_.compare(pacer, "test");
    clock_.advance(1);
  }
  void finish() override { calls_ += 'f'; }
  std::span<const double> act(int steps, std::span<const double> state) override {
    answer_ = -state[0];
    return {&answer_, steps == 2 ? 1U : 0U};
  }

private:
  Search& search_;
  FakeClock& clock_;
  std::string& calls_;
  std::array<double, 3> plan_{};
  std::size_t round_ = 0;
  double answer_ = 0;
};

/// Decorates a trainer, and notes the noise that its members are ranked on.
class NoiseLog final : public Trainer {
public:
  NoiseLog(std::unique_ptr<Trainer> inner, std::vector<unsigned>& noises)
      : Trainer(inner->devices(), inner->job()), inner_(std::move(inner)), noises_(noises) {}

  [[nodiscard]] const TrainerCode& code() const override { return inner_->code(); }
  void load() override { inner_->load(); }
  void train(const Launch& launch) override { inner_->train(launch); }
  ParameterStore& store(ParameterStore::Parts parts) override { return inner_->store(parts); }
  std::span<const Score> evaluate(Evaluator& evaluator, const EvaluationRequest& request) override {
    noises_.push_back(request.noise);
    return inner_->evaluate(evaluator, request);
  }

private:
  std::unique_ptr<Trainer> inner_;
  std::vector<unsigned>& noises_;
};

} // namespace

TEST_CASE("A method takes turns until the budget is spent, and may answer for the plan", "[search]") {
  std::vector<double> reported;
  TestSearch test(
      bowl(), {.on_progress = [&](const Progress& progress) { reported.push_back(progress.best_return); }});
  std::string calls;
  test.search.add<ScriptedMethod>(test.clock, calls);
  const Progress progress = test.search.improve({.seconds = 1.5});
  CHECK(calls == "biif");
  CHECK(reported == std::vector{-2.0, -1.0});
  CHECK(progress.seconds == 2);
  CHECK(test.search.act(1, std::array{7.0})[0] == 1);
  CHECK(test.search.act(2, std::array{7.0})[0] == -7);
}

TEST_CASE("Plans and networks alike confirm a winner on noise that no ranking has used", "[search]") {
  const bool networks = GENERATE(false, true);
  std::vector<unsigned> ranked;
  std::vector<unsigned> compared;
  const Task task(checked_model(bowl("Normal(0, 0.01) * u")), true, networks);
  Setup setup(task, {.policy = networks ? PolicyKind::Network : PolicyKind::Plan,
                     .network = {{4}},
                     .plans = 2,
                     .samples = 2,
                     .learning_rate = 0.05});
  const std::optional<NetworkDesign> design =
      networks ? std::optional<NetworkDesign>(std::in_place, task, setup) : std::nullopt;
  Kernels kernels = Kernels::make({Backend::open(DeviceKind::Reference, {})},
                                  design ? design->job() : plan_job(task, setup));
  kernels.load();
  const std::atomic<bool> cancelled = false;
  const FakeClock clock;
  const PlannerContext context{cancelled, open_backend, clock};
  Search search(task, setup, context, *kernels.evaluator);
  setup.options.on_progress = [&](const Progress& /*progress*/) { compared.push_back(search.state.noise); };
  auto trainer = std::make_unique<NoiseLog>(std::move(kernels.trainer), ranked);
  std::unique_ptr<Population> population;
  if (design) {
    population = std::make_unique<NetworkPopulation>(search, *design, std::move(trainer));
  } else {
    auto plans = std::make_unique<PlanPopulation>(search, std::move(trainer));
    plans->reset();
    population = std::move(plans);
  }
  search.add<PopulationSearch>(*population);
  CHECK(search.improve({.epochs = 75}).best_return > -0.2);
  CHECK(std::set(compared.begin(), compared.end()).size() == 5);
  CHECK(ranked.size() >= 5);
  CHECK(std::ranges::find_first_of(ranked, compared) == ranked.end());
}

} // namespace gradplan::testing
