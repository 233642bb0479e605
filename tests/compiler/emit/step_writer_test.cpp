#include "compiler/programs/simulation.hpp"
#include "runtime/mapping_choice.hpp"
#include "support/models.hpp"
#include "support/probes.hpp"
#include "support/random_programs.hpp"

#include <catch2/catch.hpp>

#include <cctype>
#include <set>
#include <utility>

namespace gradplan::testing {
namespace {

/// The first local, such as `v12`, that is used outside the block that declares it. This is far cheaper
/// than compiling, and so can see many more programs.
std::string stray_local(const std::string& steps) {
  std::vector<std::set<std::string>> blocks(1);
  std::string word;
  std::string previous;
  for (const char c : steps) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_') {
      word += c;
      continue;
    }
    if (word.size() > 1 && word[0] == 'v' && std::isdigit(static_cast<unsigned char>(word[1])) != 0) {
      if (previous == "Real" || previous == "Mask" || previous == "int" || previous == "Index") {
        blocks.back().insert(word);
      } else if (std::ranges::none_of(blocks, [&](const auto& block) { return block.contains(word); })) {
        return word;
      }
    }
    previous = std::exchange(word, {});
    blocks.resize(blocks.size() + (c == '{' ? 1 : 0) - (c == '}' ? 1 : 0));
  }
  return {};
}

} // namespace

TEST_CASE("Generated steps use their locals only in scope", "[emit][property]") {
  REQUIRE(stray_local("{ Real v1 = 0; { Real v2 = v1; } f(v2); }") == "v2");
  const Backend cpu = backend_of(DeviceKind::Cpu);
  const Backend gpu = paper_gpu(Precision::F32);
  for (unsigned seed = 1000; seed < 1000 + seed_count(60); ++seed) {
    const std::string text = random_program(seed, true);
    INFO("seed " << seed << ":\n" << text);
    const Task task(checked_model(model_from(text)), true);
    const Program training = task.training({}).program;
    const Program exact = simulation_program(task.model(), task.dynamics());
    const Mapping team = gpu_mapping(gpu, 8, 8, 4 << (seed % 4), false);
    for (const auto& [backend, mapping] : {std::pair{cpu, choose_mapping(training, cpu, 8)}, {gpu, team}}) {
      const auto trainer =
          Trainer::make({backend}, descent_job(training, task.slots().size(), {.mapping = mapping}));
      const Rollouts rollouts(backend, exact, task.dynamics().action_encoding.size(), {8, 0, mapping});
      CHECK_THAT(stray_local(trainer->code().plan.body.steps + rollouts.plan().body.steps),
                 Catch::Equals(""));
    }
  }
}

} // namespace gradplan::testing
