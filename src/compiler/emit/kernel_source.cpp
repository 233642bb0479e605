#include "compiler/emit/kernel_source.hpp"

#include "compiler/emit/step_writer.hpp"
#include "compiler/emit/support.hpp"
#include "compiler/passes/split_reductions.hpp"

#include <algorithm>
#include <bit>
#include <set>

namespace gradplan {
namespace {

/// In nodes. A tile of one rollout waits for each instruction, so it also gains from unrolling a longer step.
constexpr std::size_t kTinyStep = 80;
constexpr std::size_t kShortStep = 300;
constexpr int kGpuStepBlock = 8;

/// A support file with those that it includes, each once, and only the ones for this platform.
void append_support(std::string_view name, const Mapping& mapping, std::set<std::string_view>& seen,
                    std::string& source) {
  const bool for_gpu =
      name.ends_with("_cuda.cuh") || name == "lanes_scalar.hpp" || name == "scalar_maths.hpp";
  const bool for_cpu = name.ends_with("_host.hpp") || name == "lanes_vector.hpp";
  if ((mapping.gpu ? for_cpu : for_gpu) || !seen.insert(name).second) {
    return;
  }
  constexpr std::string_view kInclude = "#include \"kernel/";
  for (std::string_view rest = kernel_support(name); !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n') + 1);
    rest.remove_prefix(line.size());
    if (line.starts_with(kInclude)) {
      append_support(line.substr(kInclude.size(), line.rfind('"') - kInclude.size()), mapping, seen, source);
    } else if (!line.starts_with("#pragma once")) {
      source += line;
    }
  }
}

std::string definitions(const KernelBody& body, const TrainingForm* form, const Harness& harness) {
  const Mapping& mapping = body.mapping;
  Lines lines(0);
  const auto define = [&](const char* name, long long value) {
    lines.add("#define GRADPLAN_", name, " ", value);
  };
  const auto flag = [&](const char* name, bool value) { define(name, value ? 1 : 0); };
  flag("GENERATED", true);
  flag("F64", mapping.f64);
  define("LANES", mapping.lanes);
  define("WORKERS", mapping.workers);
  define("WORK_SLOTS", harness.work_slots);
  flag("SHARED_PLAN", form != nullptr && form->shared_plan);
  flag("SUMS_SAMPLES", form != nullptr && form->sums_samples);
  if (form != nullptr) {
    flag("TRAINING", true);
    flag("STAGED", form->staged);
    define("STEP_UNROLL", body.unrolled_steps);
    define("STEP_BLOCK", body.step_block);
  }
  if (mapping.gpu) {
    flag("GRID", mapping.grid);
    flag("WORK_IS_SHARED", harness.work_is_shared);
    define("THREAD_LANES", mapping.thread_lanes);
    define("NOISE_BLOCKS", body.sizes.noise_blocks);
    define("BLOCK_THREADS", mapping.block_threads());
    define("RESIDENT_BLOCKS", mapping.resident_blocks);
  }
  return lines.str();
}

std::string model_struct(const KernelBody& body, const TrainingForm* form, const std::string& members) {
  const KernelSizes& sizes = body.sizes;
  Lines lines(0);
  lines.add("struct Model {");
  lines.add("static constexpr int parameters = ", sizes.parameters, ", uniforms = ", sizes.uniforms,
            ", normals = ", sizes.normals, ";");
  lines.add("static constexpr int tape = ", sizes.tape, ", state = ", sizes.state,
            ", record = ", sizes.record, ", work = ", sizes.work, ";");
  lines.add("GRADPLAN_INLINE Forward forward(const Frame& f) const { return Forward(f); }");
  lines.add("static constexpr bool kGradients = ", body.has_backward ? "true;" : "false;");
  if (body.has_backward) {
    lines.add("GRADPLAN_INLINE Backward backward(const Frame& f) const { return Backward(f); }");
  }
  if (sizes.prepared > 0) {
    lines.add("GRADPLAN_INLINE Prologue prologue(const Frame& f) const { return Prologue(f); }");
  }
  if (form != nullptr) {
    lines.add("static constexpr int prepared = ", sizes.prepared, ";");
    lines.add("static constexpr Rule rule = Rule(", static_cast<int>(form->rule), ");");
    lines.add("static constexpr Risk risk = Risk(", static_cast<int>(form->risk), ");");
    lines.add("static constexpr bool multipliers = ", form->multipliers ? "true;" : "false;");
    lines.add("static constexpr bool kCheckpoints = ", form->checkpoints ? "true;" : "false;");
  }
  return lines.str() + members + "};\n";
}

} // namespace

KernelBody emit_steps(const Program& forward, const Program* backward, int parameters, const Mapping& mapping,
                      bool prefetch, const Program& prologue) {
  KernelSizes sizes = sizes_of(forward, parameters);
  KernelLayout layout{mapping, prefetch, sizes.uniforms};
  const auto write = [&](const Program& program, const char* name, const char* frame = "Frame") {
    const Program split = mapping.grid ? split_reductions(program, mapping.workers) : program;
    return StepWriter(split, layout).write(name, frame);
  };
  std::string steps = write(forward, "Forward");
  std::size_t nodes = forward.nodes().size();
  if (backward != nullptr) {
    steps += write(*backward, "Backward");
    nodes += backward->nodes().size();
  }
  sizes.prepared = prologue.extent(Array::Record);
  if (sizes.prepared > 0) {
    layout.prefetch = false;
    steps += write(prologue, "Prologue", "PrologueFrame");
  }
  steps.insert(0, text("constexpr int kStageSlots = ", layout.stage_slots, ";\n\n"));
  sizes.work = layout.stage_slots + layout.state_slots;
  if (const int draws = sizes.uniforms + sizes.normals; draws > 0 && !mapping.grid) {
    sizes.noise_blocks =
        static_cast<int>(std::bit_floor<unsigned>(std::clamp(mapping.workers / draws, 1, kMostNoiseBlocks)));
  }
  const bool is_tiny = nodes <= kTinyStep && sizes.work == 0;
  const int unrolled = is_tiny ? 4 : (nodes <= kShortStep && mapping.lanes == 1 ? 2 : 1);
  // Each step of a block would hold a copy of the code that draws noise.
  const bool in_blocks = is_tiny && sizes.uniforms + sizes.normals == 0;
  return {mapping,
          sizes,
          std::move(layout.tables),
          std::move(steps),
          in_blocks ? 1 : unrolled,
          in_blocks ? (mapping.gpu ? kGpuStepBlock : 1) : 0,
          backward != nullptr};
}

KernelSizes sizes_of(const Program& forward, int parameters) {
  int state = 0;
  for (const Carried& carried : forward.states) {
    state += carried.current->size;
  }
  return {
      parameters, forward.extent(Array::Uniform), forward.extent(Array::Normal), forward.extent(Array::Tape),
      state,      forward.extent(Array::Record)};
}

std::string harnessed_source(const KernelBody& body, const TrainingForm* form, const Harness& harness) {
  std::string source = definitions(body, form, harness);
  std::set<std::string_view> seen;
  append_support(harness.loops, body.mapping, seen, source);
  source += text("\nnamespace gradplan::kernel {\n\n", body.steps, model_struct(body, form, harness.members),
                 "\n}\n");
  append_support(harness.entry, body.mapping, seen, source);
  return source;
}

std::string round_kernel_source(bool f64) {
  std::string source =
      text("#define GRADPLAN_GENERATED 1\n#define GRADPLAN_NUMBER ", f64 ? "double\n" : "float\n");
  std::set<std::string_view> seen;
  append_support("round_entry_cuda.cuh", {.gpu = true}, seen, source);
  return source;
}

std::string kernel_source(const KernelBody& body, const TrainingForm* form, bool work_is_shared) {
  return harnessed_source(body, form,
                          {form != nullptr ? "train.hpp" : "simulate.hpp", "entry.hpp", "",
                           body.sizes.work_with_inputs(form != nullptr), work_is_shared});
}

} // namespace gradplan
