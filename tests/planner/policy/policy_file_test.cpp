#include "planner/policy/policy_file.hpp"

#include "cli/program.hpp"
#include "support/models.hpp"
#include "support/policies.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

namespace gradplan::testing {
namespace {

using Catch::Contains;
using Table = std::vector<std::vector<double>>;

const Table kiln_states = {{20, 20, 1, 0, 2}, {55, 31, 4, 1, 1}, {5, 9000, 0, 0, 0}};
const Table kiln_observations = {{}, {70, 0}, {140, 1}};

std::string text_of(const std::string& name) {
  return read_bytes(version_1_file(name)).value();
}

void check_actions(Policy policy, const Table& inputs, const Table& expected) {
  for (int step = 0; step < std::ssize(expected); ++step) {
    const std::span<const double> action = policy.act(step, inputs[step]);
    CHECK_THAT(std::vector(action.begin(), action.end()), Catch::Approx(expected[step]).margin(1e-5));
  }
}

struct Kiln {
  [[nodiscard]] Policy load(const std::string& text, const Model& model) const {
    std::filesystem::remove(file); // Overwriting would wait for the disk.
    write_bytes(file, text);
    return Policy::load(model, file);
  }

  [[nodiscard]] std::string refusal(const std::string& text, const Model& model) const {
    const std::string message = error_from([&] { std::ignore = load(text, model); });
    return message.starts_with(file.string() + ":1:1: ") ? message : "(the file is not named)";
  }

  std::string rddl = text_of("kiln.rddl");
  Model kiln = model_from(rddl);
  ScratchFolder folder;
  std::filesystem::path file = folder.path() / "saved.json";
};

} // namespace

// The expected actions were worked out from docs/policy-format.md, by a reader in another language.
TEST_CASE_METHOD(Kiln, "Files of format version 1 act as they always did", "[policy]") {
  check_actions(load(text_of("plan.json"), kiln), kiln_states,
                {{0.5, 0.1, 2, 1, 1}, {0.5, 0.333333, 0, 0, 0}, {0.5, 4, 5, 1, 2}});
  check_actions(load(text_of("network.json"), kiln), kiln_states,
                {{3.087804, 1.780592, 1, 0, 1}, {3.254706, 1.84299, 0, 0, 1}, {3.699628, 1.958769, 0, 1, 2}});
  check_actions(
      load(text_of("observer.json"), kiln), kiln_observations,
      {{3.712081, 3.496821, 1, 1, 2}, {3.315129, 3.030328, 2, 1, 1}, {3.054694, 2.532737, 1, 0, 1}});
}

TEST_CASE_METHOD(Kiln, "A checkpoint of format version 1 acts, and keeps its moments", "[policy]") {
  const std::string text = text_of("checkpoint.json");
  const Policy policy = load(text, kiln);
  check_actions(policy, kiln_observations,
                {{3.998083, 3.998084, 5, 0, 1}, {2.366693, 2.366345, 5, 0, 1}, {1.54228, 1.533323, 3, 0, 1}});
  const OptimizerState state = policy_data(policy).optimizer.value();
  CHECK(state.optimizer == Optimizer::Adam);
  CHECK(state.epochs == 39640);
  CHECK(state.first_moments.at(12) == 0.15384704F);
  CHECK(state.second_moments.at(32) == 7.81097e-07F);
  CHECK(policy_text(kiln, policy_data(policy)) == text);
  CHECK_THAT(refusal(replaced(text, "97.73394", "97.73395"), kiln), Contains("damaged"));
}

TEST_CASE_METHOD(Kiln, "Edited optimizer state is checked part by part", "[policy]") {
  nlohmann::json document = nlohmann::json::parse(text_of("checkpoint.json"));
  document["checksum"] = nullptr;
  const auto [place, value, reason] = GENERATE(table<std::string, const char*, const char*>({
      {"", "{}", "'optimizer_state' lacks 'kind'"},
      {"/kind", R"("lion")", "'optimizer_state.kind' has a value that"},
      {"/epochs", "-1", "has negative epochs"},
      {"/epochs", R"("many")", "'optimizer_state.epochs' is not a number"},
      {"/first_moments", "[0]", "'optimizer_state.first_moments' has 1 item, but needs 33"},
      {"/first_moments", "null", "'optimizer_state.first_moments' is not a list"},
      {"/first_moments/3", "1e39", "'optimizer_state.first_moments[3]' is too large"},
      {"/second_moments", "[]", "'optimizer_state.second_moments' has 0 items, but needs 33"},
      {"/second_moments/3", "null", "'optimizer_state.second_moments[3]' is not a number"},
      {"/second_moments/32", "-1e-9", "negative epochs or second moments"},
  }));
  document[nlohmann::json::json_pointer("/optimizer_state" + place)] = nlohmann::json::parse(value);
  CHECK_THAT(refusal(document.dump(), kiln), Contains(reason));
}

TEST_CASE_METHOD(Kiln, "A file is matched by names, and obeys the constraints of the problem at hand",
                 "[policy]") {
  std::string other = replaced(rddl, "{top, low}", "{low, top}");
  other = replaced(other, "{@matt, @gloss, @bare}", "{@bare, @matt, @gloss}");
  other =
      replaced(other, "horizon = 3;", "non-fluents { FUEL = 3.2; }; init-state { pots = 9; }; horizon = 7;");
  check_actions(load(text_of("network.json"), model_from(other)),
                {{20, 20, 1, 0, 0}, {31, 55, 4, 1, 2}, {9000, 5, 0, 0, 1}},
                {{1.780592, 3.087804, 1, 0, 2}, {1.84299, 3.2, 0, 0, 2}, {1.958769, 3.2, 0, 1, 0}});
}

TEST_CASE_METHOD(Kiln, "Saving and loading changes no bit", "[policy]") {
  const Model model = workshop(3);
  Network network = random_network(model, {9, 5}, Activation::Relu);
  // The shortest text of the first rounds to its neighbour when it is read through a double.
  std::ranges::copy(std::array{7.038531e-26F, 1e-45F, 3.4028235e38F, -0.0F},
                    network.layers[0].weights.begin());
  make_policy(model, {7, false, network, {{"rate", 0.1 + 0.2}}}).save(file);
  const PolicyData data = read_policy(model, file);
  CHECK(data.horizon == 7);
  CHECK_FALSE(data.keeps_invariants);
  CHECK(data.training.at("rate") == 0.1 + 0.2);
  const auto& loaded = std::get<Network>(data.content);
  CHECK(loaded.activation == Activation::Relu);
  CHECK(loaded.means == network.means);
  CHECK(loaded.layers[0].weights == network.layers[0].weights);
  CHECK(std::signbit(loaded.layers[0].weights[3]));
  CHECK(policy_text(model, data) == read_bytes(file));

  for (const StepPlan& plan : {StepPlan{{5, 1}, {5e-324, -1.0 / 3, 1e308, 1e22}}, StepPlan()}) {
    make_policy(model, {2, true, plan, {}}).save(file);
    const StepPlan back = std::get<StepPlan>(read_policy(model, file).content);
    CHECK(back.slots == plan.slots);
    CHECK(back.parameters == plan.parameters);
  }

  const std::string before = read_bytes(file).value();
  network.layers[1].biases[0] = HUGE_VALF;
  CHECK_THROWS_WITH(make_policy(model, {7, false, network, {}}).save(file), Contains("not finite"));
  CHECK(read_bytes(file) == before);
}

TEST_CASE_METHOD(Kiln, "A file for another problem is refused with the difference", "[policy]") {
  const auto [before, after, reason] = GENERATE(table<const char*, const char*, const char*>({
      {"{top, low}", "{top, mid}", "state fluent 'heat(low)' is in the file, but not here"},
      {"{top, low}", "{top, low, mid}", "state fluent 'heat(mid)' is here, but not in the file"},
      {"state-fluent, int", "state-fluent, real", "'pots' is of kind int in the file, but real here"},
      {"@matt, ", "", "'coat' has the value '@matt' in the file, but not here"},
      {"@matt, ", "@matt, @salt, ", "'coat' has the value '@salt' here, but not in the file"},
      {"dip : {", "fan : { action-fluent, bool, default = false }; dip : {", "action fluent 'fan' is here"},
  }));
  CHECK_THAT(refusal(text_of("plan.json"), model_from(replaced(rddl, before, after))),
             Contains("another problem (domain 'kiln', instance 'firing')") && Contains(reason));
}

TEST_CASE_METHOD(Kiln, "A truncation or a changed digit is noticed, wherever it is", "[policy]") {
  const std::string text = text_of("observer.json");
  int unnoticed = 0;
  for (std::size_t at = 1; at + 1 < text.size(); at += 5) {
    unnoticed += refusal(text.substr(0, at), kiln).ends_with("cut off") ? 0 : 1;
    if (text[at] >= '0' && text[at] <= '9') {
      std::string changed = text;
      changed[at] ^= 1;
      unnoticed += refusal(changed, kiln).find("damaged") == std::string::npos ? 1 : 0;
    }
  }
  CHECK(unnoticed == 0);
}

TEST_CASE_METHOD(Kiln, "What is not a policy of a known version is refused as such", "[policy]") {
  const std::string text = text_of("plan.json");
  CHECK_THAT(refusal(replaced(text, R"("version": 1)", R"("version": 3)"), kiln),
             Contains("format version 3"));
  CHECK_THAT(refusal("", kiln), Contains("is empty"));
  CHECK_THAT(refusal(text + text, kiln), Contains("stops being JSON"));
  CHECK_THAT(refusal(replaced(text, "2.4", "1e999"), kiln), Contains("too large"));
  CHECK_THAT(refusal(replaced(text, "2.4", std::string(100'000, '[') + std::string(100'000, ']')), kiln),
             Contains("nested"));
  for (const std::string& other : {rddl, std::string("[1]"), std::string(R"({"format": 1})")}) {
    CHECK_THAT(refusal(other, kiln), Contains("not a saved plan or network"));
  }
  CHECK_THAT(error_from([&] { Policy::load(kiln, "/dev/zero"); }), Contains("not a saved plan or network"));
  CHECK_THAT(error_from([&] { Policy::load(kiln, folder.path()); }), Contains("cannot read"));
  CHECK_THAT(error_from([&] { Policy::load(kiln, folder.path() / "absent"); }), Contains("cannot read"));
}

TEST_CASE_METHOD(Kiln, "A file may be reformatted, and an edited one is checked part by part", "[policy]") {
  nlohmann::json document = nlohmann::json::parse(text_of("observer.json"));
  CHECK(load("\xEF\xBB\xBF" + replaced(document.dump(), "50.0", "5e1") + "\r\n", kiln).horizon() == 3);
  document["checksum"] = nullptr;
  document["note"] = "members that are not known are ignored";
  CHECK(load(document.dump(), kiln).horizon() == 3);
  const auto [place, value, reason] = GENERATE(table<const char*, const char*, const char*>({
      {"/horizon", "0", "'horizon' is not a whole number from 1"},
      {"/kind", R"("plan")", "lacks 'plan'"},
      {"/fluents/state/1/name", R"x("heat(top)")x", "repeats 'heat(top)'"},
      {"/network/activation", R"("gelu")", "'network.activation' has a value that"},
      {"/network/window", "1000000", "'network.means' has 9 items, but needs 4000001"},
      {"/network/reads", R"("state")", "is not among the state fluents"},
      {"/network/features/1/value", R"("@salt")", "is not a value of 'sheen'"},
      {"/network/layers", "[]", "is empty"},
      {"/network/layers/0/weights/2", "[1]", "has 1 item, but needs 3"},
      {"/network/layers/1/biases/0", "1e39", "'network.layers[1].biases[0]' is too large"},
      {"/network/scales/4", "null", "'network.scales[4]' is not a number"},
      {"/network/outputs", "[]", "has 0 items, but needs 7"},
      {"/network/outputs/3/fluent", R"("load")", "repeats an earlier item"},
  }));
  document[nlohmann::json::json_pointer(place)] = nlohmann::json::parse(value);
  CHECK_THAT(refusal(document.dump(), kiln), Contains(reason));
}

} // namespace gradplan::testing
